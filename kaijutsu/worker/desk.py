"""Gives one command or rc script a working `kj`, which acts as its context's performer and no one else."""

import asyncio
import logging
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path

import msgspec

from kaijutsu.client.socket import VARIABLE
from kaijutsu.cluster.home import Home
from kaijutsu.host.environment import command_environment
from kaijutsu.types.calls import Answer, Call
from kaijutsu.types.errors import KjError
from kaijutsu.types.work import Setting
from kaijutsu.verbs import NOUNS
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.dispatch import dispatch, failure
from kaijutsu.verbs.parse import take_flag

log = logging.getLogger(__name__)

_LONGEST_CALL = 128 * 1024 * 1024


@cache
def _program() -> Path:
    [script] = [file for file in metadata.files("kaijutsu") or [] if file.name == "kj"]
    return Path(str(script.locate())).resolve()


@asynccontextmanager
async def serve_kj(home: Home, setting: Setting) -> AsyncIterator[dict[str, str]]:
    """Yields the environment for the command. The socket, and any verb still running, ends with it."""
    calls: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        calls.add(call := asyncio.create_task(_serve(home, setting, reader, writer)))
        call.add_done_callback(calls.discard)

    # Not TMPDIR, which may be too long for a socket's path.
    with tempfile.TemporaryDirectory(prefix="kj-", dir="/tmp") as folder:
        Path(folder, "kj").symlink_to(_program())
        server = await asyncio.start_unix_server(accept, f"{folder}/socket", limit=_LONGEST_CALL)
        environment = command_environment(os.environ)
        path = os.pathsep.join([folder, environment.get("PATH", os.defpath)])
        try:
            yield environment | {"PATH": path, VARIABLE: f"{folder}/socket", "KJ_CONTEXT": setting.id}
        finally:
            server.close()
            for call in calls:
                call.cancel()


async def _serve(home: Home, setting: Setting, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        with suppress(ConnectionError):
            writer.write(msgspec.json.encode(await _answer(home, setting, reader)))
            await writer.drain()
    finally:
        writer.close()


async def _answer(home: Home, setting: Setting, reader: asyncio.StreamReader) -> Answer:
    try:
        call = msgspec.json.decode(await reader.readline(), type=Call)
    except (ValueError, msgspec.DecodeError):
        return Answer(failure=failure(KjError("that is not a call that kj would make", "use the kj on PATH")))
    words, wants_json = take_flag(call.argv, "--json")
    notices: list[str] = []
    environ = {"KJ_CONTEXT": setting.id}
    try:
        async with Caller(
            home,
            NOUNS,
            environ,
            notices.append,
            lambda: call.input,
            wants_json=wants_json,
            cwd=call.cwd,
            acting=setting,
        ) as caller:
            return msgspec.structs.replace(await dispatch(words, caller), notices=notices)
    except Exception as error:
        log.exception("kj %s met a bug", words[:2])
        return Answer(failure=failure(KjError(f"kj met a bug: {error!r}", "please report it")))
