"""Every error as problem+json, and the one table of which status a refusal gets."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from litestar import Request, Response
from litestar.exceptions import HTTPException, SerializationException

from kaijutsu.types.calls import Failure
from kaijutsu.types.errors import Code, Exit, KjError
from kaijutsu.types.wire import Problem

log = logging.getLogger("kaijutsu.api")

MEDIA_TYPE = "application/problem+json"

_CODES = {
    401: "KJ112 KJW39 KJA01",
    403: "KJ101 KJ106 KJ109 KJ319 KJ604 KJ609 KJ615 KJA04 KJC13 KJS01 KJS02 KJS07 42501",
    404: "KJ103 KJ111 KJ302 KJ303 KJ401 KJ404 KJ502 KJ505 KJ601 KJ614 KJ708 KJ851 KJB01 KJC04 KJC06 KJC11",
    409: "KJ104 KJ305 KJ307 KJ309 KJ311 KJ313 KJ408 KJ409 KJ504 KJ603 KJ606 KJ705 KJ803 KJA03 KJA05 KJC02 "
    "KJA20 KJA21 23505 40001 40P01",
    410: "KJ308",
    413: "KJ403 KJ853 KJW38",
    423: Code.LOCK_TIMEOUT,
    500: "KJ854",
    503: Code.UNREACHABLE,
}
_STATUS = {code: status for status, codes in _CODES.items() for code in codes.split()}
# The kernel's own, and the classes of SQLSTATE that a caller's data causes: bad values, constraints and limits.
_CALLERS_FAULT = ("KJ", "22", "23", "54")


class Rejection(KjError):
    """A refusal that is HTTP's own, and none of the kernel's."""

    def __init__(self, status: int, message: str, hint: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message, hint)
        self.status = status
        self.headers = headers or {}


def problem_of(error: BaseException) -> Problem:
    match error:
        case Rejection():
            return _problem(error.status, error.message, error.hint)
        case KjError():
            return _refused(Failure.of(error))
        case SerializationException() | RecursionError() | UnicodeError():
            return _problem(400, str(error), "send JSON in UTF-8; see /schema/openapi.json")
        # Litestar counts this as the server's fault, and has no other sign for it.
        case HTTPException(detail="client disconnected prematurely"):
            return _problem(400, "the connection closed before the request's body had come", "send it again")
        case HTTPException() if error.status_code < 500:
            causes = error.extra if isinstance(error.extra, list) else []
            detail = "; ".join(": ".join(filter(None, [c.get("key"), c["message"]])) for c in causes) or error.detail
            return _problem(error.status_code, detail, "see /schema/openapi.json, and the limits in docs/api.md")
    log.error("a request met a bug", exc_info=error)
    return _problem(500, "the API met a bug", "see the kernel's log, and please report it")


def _refused(failure: Failure) -> Problem:
    if failure.code == Code.UNREACHABLE:
        # The cause names the database's address, which is no business of a visitor's.
        log.warning("%s", failure.message)
        hint = "try again soon; a write that was under way may or may not have happened"
        return _problem(503, "the kernel's database does not answer", hint, failure.code)
    if failure.code == Code.LOCK_TIMEOUT:
        hint = "try again; if it lasts, someone has left a transaction open in psql"
        return _problem(423, "another transaction has held what this needs for too long", hint, failure.code)
    if failure.code is None:
        return _problem(400 if failure.exit is Exit.USAGE else 422, failure.message, failure.hint)
    status = _STATUS.get(failure.code, 422 if failure.code.startswith(_CALLERS_FAULT) else 500)
    # Postgres's own errors seldom have a hint.
    hint = failure.hint or ("check the values that you sent" if status < 500 else "please report it")
    return _problem(status, failure.message, hint, failure.code)


def _problem(status: int, detail: str, hint: str | None, code: str | None = None) -> Problem:
    return Problem(status, HTTPStatus(status).phrase, detail, hint, code)


def respond(_request: Request[Any, Any, Any], error: Exception) -> Response[Problem]:
    problem = problem_of(error)
    headers = dict(error.headers or {}) if isinstance(error, Rejection | HTTPException) else {}
    if problem.status == 401:
        headers["www-authenticate"] = "Bearer"
    return Response(problem, status_code=problem.status, media_type=MEDIA_TYPE, headers=headers)
