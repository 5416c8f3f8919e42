from typing import Any

from litestar import MediaType, Request, Response, get, post
from litestar.datastructures import Cookie
from litestar.params import FromPath

from kaijutsu.kernel import characters, visitors
from kaijutsu.types.errors import Code, KjError, Refusal
from kaijutsu.types.records import Character, Credential
from kaijutsu.types.text import one_line
from kaijutsu_api.door import ANONYMOUS, cookie_name
from kaijutsu_api.visit import Db, Shared, visit_of


@get("/health", opt=ANONYMOUS, security=[{}])
async def health(service: Shared) -> Response[dict[str, str]]:
    """Whether the kernel's database answers and has the schema that this release expects."""
    try:
        await service.require_schema(at_most_seconds_ago=0)
    except KjError:
        return Response({"status": "unavailable"}, status_code=503)
    return Response({"status": "ok"})


@get("/login/{code:str}", opt=ANONYMOUS, security=[{}], status_code=303, media_type=MediaType.TEXT)
async def login(request: Request[Any, Any, Any], service: Shared, code: FromPath[str]) -> Response[str]:
    """Trade the code of a login link, once, for a session's cookie, and go on to the console."""
    note = f"login from {one_line(request.headers.get('user-agent', 'a browser'), 120)}"
    try:
        session = await visitors.redeem_login(service.db, code, note)
    except Refusal as refusal:
        if refusal.code != Code.BAD_LOGIN:
            raise
        return Response(refusal.in_one_line, headers={"location": "/?login=failed"})
    cookie = Cookie(
        cookie_name(request),
        value=session.token,
        max_age=session.seconds,
        httponly=True,
        samesite="strict",
        secure=bool(service.address.tls_cert or service.address.proxy),
    )
    return Response("", headers={"location": "/"}, cookies=[cookie])


@post("/v1/logout", status_code=200, opt={"repeatable": True})
async def logout(request: Request[Any, Any, Any], db: Db) -> Response[Credential]:
    """Revoke the credential that this request carries."""
    revoked = await characters.revoke_key(db, str(visit_of(request.scope).token_id))
    return Response(revoked, cookies=[Cookie(cookie_name(request), value="", max_age=0)])


@get("/v1/me")
async def me(db: Db) -> Character:
    """The character that you act as."""
    return await characters.whoami(db)
