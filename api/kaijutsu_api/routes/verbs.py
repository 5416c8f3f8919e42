"""Any kernel-side verb, by its own declaration."""

import asyncio
import json
from collections.abc import Coroutine
from datetime import timedelta, timezone
from functools import cache
from typing import Any

import msgspec
from litestar import MediaType, Request, Response, get, post
from litestar.params import JSONBody
from msgspec import Struct

from kaijutsu.types.calls import Answer, Failure, Verbatim
from kaijutsu.types.errors import Code, Unreachable, UsageError
from kaijutsu.types.text import one_line
from kaijutsu.types.wire import Command
from kaijutsu.verbs import NOUNS, dispatch, display
from kaijutsu.verbs.declare import Side
from kaijutsu.verbs.effects import kj_verb
from kaijutsu.verbs.parse import Help, find_verb, verbs_of
from kaijutsu_api.problems import Rejection, problem_of
from kaijutsu_api.visit import caller_of

_NOTICES_IN_HEADER = 4


class Described(Struct, frozen=True):
    name: str
    summary: str
    usage: str


def _only_reads(argv: list[str]) -> bool:
    planned = kj_verb(argv)
    return planned is not None and planned.effect == "read"


def _body_only_reads(body: bytes) -> bool:
    try:
        return _only_reads(msgspec.json.decode(body, type=Command).argv)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return True


@post("/v1/kj", status_code=200, opt={"only_reads": _body_only_reads})
async def run_verb(request: Request[Any, Any, Any], data: JSONBody[Command]) -> Response[Any]:
    """Run a verb, and reply with its --json result. Kj-Exit holds its exit code, and Kj-Notices its notices."""
    answer = await _answer(request, data, ["--json", *data.argv])
    if not isinstance(answer.display, Verbatim):
        if answer.failure:
            raise answer.failure.error()
        return Response({"help": answer.display})
    headers = {
        "kj-exit": str(int(answer.failure.exit if answer.failure else 0)),
        "kj-notices": json.dumps([one_line(n, 150) for n in answer.notices[:_NOTICES_IN_HEADER]]).replace("\x7f", ""),
    }
    return Response(answer.display.text.encode(), media_type=MediaType.JSON, headers=headers)


@post("/v1/kj/display", status_code=200, opt={"only_reads": _body_only_reads})
async def display_verb(request: Request[Any, Any, Any], data: JSONBody[Command]) -> Answer:
    """Run a verb, and reply with what a terminal would show, even if it failed."""
    answer = await _answer(request, data, data.argv)
    if answer.failure and answer.failure.code in (Code.UNREACHABLE, Code.TOKEN_ENDED):
        raise answer.failure.error()
    if answer.failure and answer.failure.code == Code.LOCK_TIMEOUT:
        problem = problem_of(answer.failure.error())
        return Answer(failure=Failure(answer.failure.exit, problem.detail, problem.hint, problem.code))
    return answer


@get("/v1/verbs")
async def list_verbs() -> list[Described]:
    """The verbs that /v1/kj runs."""
    return await asyncio.to_thread(_described)


@cache
def _described() -> list[Described]:
    def usage(name: str) -> str:
        found = find_verb(NOUNS, [*name.split(), "--help"])
        assert isinstance(found, Help)
        return " ".join(found.text.partition("\n\n")[0].split()[1:])

    served = [verb for noun in NOUNS for verb in verbs_of(NOUNS, noun) if verb.side is Side.KERNEL]
    return [Described(verb.name, verb.summary, usage(verb.name)) for verb in served]


async def _answer(request: Request[Any, Any, Any], command: Command, argv: list[str]) -> Answer:
    if any("\0" in word for word in argv):
        raise UsageError("no word of a command line can hold a NUL", "leave it out")
    display.ZONE.set(timezone(timedelta(seconds=command.utc_offset)))
    running = dispatch.answer(argv, command.input, caller_of(request.scope, command))
    # A write is never cut short. A read, such as `wait`, could otherwise outlive its client for ever.
    return await (_while_connected(request, running) if _only_reads(argv) else running)


async def _while_connected(request: Request[Any, Any, Any], work: Coroutine[Any, Any, Answer]) -> Answer:
    # The body has been read, so the next event can only be the client's leaving.
    working, leaving = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise Rejection(408, "the client left before the answer", "wait for it")
        return working.result()
    except asyncio.CancelledError:
        # The server is stopping, and would otherwise send a bare 500, after which no client asks again.
        raise Unreachable("the API is stopping", "ask again once it is back") from None
    finally:
        working.cancel()
        leaving.cancel()
