"""Runs a write at most once for each Idempotency-Key. The kernel holds the keys, so any server may get the repeat."""

import hashlib
import re
from contextlib import suppress
from typing import Any

import msgspec
from litestar import Request
from litestar.enums import ScopeType
from litestar.middleware import ASGIMiddleware
from litestar.types import ASGIApp, Message, Receive, Scope, Send
from msgspec import Struct

from kaijutsu.kernel import visitors
from kaijutsu.types.errors import KjError
from kaijutsu_api.door import SAFE_METHODS
from kaijutsu_api.problems import Rejection
from kaijutsu_api.visit import visit_of

_KEY = re.compile(r"[ -~]{1,255}")
# Tokens and login codes, of which the kernel keeps only hashes.
_SECRET = re.compile(rb"kjl?_[0-9a-f]{64}")
_KEPT_BYTES = 1024 * 1024
_NOT_KEPT = b""


class _Reply(Struct):
    status: int = 0
    headers: list[tuple[bytes, bytes]] = []
    body: bytes = b""


class Idempotency(ASGIMiddleware):
    """A route's `opt` may say that it is `repeatable`, or give `only_reads`, which says so of a request's body."""

    scopes = (ScopeType.HTTP,)
    exclude_opt_key = "repeatable"

    async def handle(self, scope: Scope, receive: Receive, send: Send, next_app: ASGIApp) -> None:
        request: Request[Any, Any, Any] = Request(scope, receive)
        key = request.headers.get("idempotency-key")
        if key is None or request.method in SAFE_METHODS or "auth" not in scope or await _only_reads(request):
            await next_app(scope, receive, send)
            return
        if not _KEY.fullmatch(key):
            raise Rejection(400, "that is not an Idempotency-Key", "use 1 to 255 printable ASCII characters")
        # Litestar keeps the body in the scope, where the route finds it again.
        db, body = visit_of(scope).db, await request.body()
        asked = msgspec.msgpack.encode([request.method, scope["raw_path"], scope["query_string"], body])
        kept = await visitors.claim_request(db, key, hashlib.sha256(asked).digest())
        if kept == _NOT_KEPT:
            raise Rejection(410, "that request ran, but its reply held a secret or was too large to keep", "look it up")
        if kept:
            reply = msgspec.msgpack.decode(kept, type=_Reply)
            reply.headers.append((b"idempotent-replayed", b"true"))
        else:
            reply = await _recorded(scope, receive, next_app)
            may_keep = len(reply.body) <= _KEPT_BYTES and not _SECRET.search(reply.body)
            # The write is done either way, and its caller must hear so. A repeat would be told that it is in doubt.
            with suppress(KjError):
                await visitors.finish_request(db, key, msgspec.msgpack.encode(reply) if may_keep else _NOT_KEPT)
        # Only a write's reply names its key, so a client can tell which of its verbs wrote.
        reply.headers.append((b"idempotency-key", key.encode()))
        await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
        await send({"type": "http.response.body", "body": reply.body, "more_body": False})


async def _only_reads(request: Request[Any, Any, Any]) -> bool:
    judge = request.route_handler.opt.get("only_reads")
    return bool(judge and judge(await request.body()))


async def _recorded(scope: Scope, receive: Receive, app: ASGIApp) -> _Reply:
    reply = _Reply()

    async def record(message: Message) -> None:
        if message["type"] == "http.response.start":
            reply.status, reply.headers = message["status"], list(message["headers"])
        elif message["type"] == "http.response.body":
            reply.body += message["body"]

    await app(scope, receive, record)
    return reply
