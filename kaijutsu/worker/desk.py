"""Gives one command or rc script a working `kj`, which acts as its context's performer and no one else."""

import asyncio
import hashlib
import itertools
import logging
import os
import shlex
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path

import msgspec

from kaijutsu.client.socket import VARIABLE
from kaijutsu.cluster.home import Home
from kaijutsu.host.environment import command_environment, without_libraries
from kaijutsu.host.planner import load_policy, plan_with_limits
from kaijutsu.kernel import ledger
from kaijutsu.types.calls import Answer, Call
from kaijutsu.types.errors import Code, KjError, Refusal
from kaijutsu.types.records import ShownMerge
from kaijutsu.types.work import Setting
from kaijutsu.verbs import NOUNS
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.dispatch import dispatch, failure
from kaijutsu.verbs.effects import kj_verb
from kaijutsu.verbs.parse import take_flag
from kaijutsu.worker import model_help

log = logging.getLogger(__name__)

_LONGEST_CALL = 128 * 1024 * 1024


@cache
def _program() -> Path:
    [script] = [file for file in metadata.files("kaijutsu") or [] if file.name == "kj"]
    return Path(str(script.locate())).resolve()


def _is_as_read(words: list[str], read: Sequence[str | None]) -> bool:
    """From the first word that was known only at run time, any will do."""
    known = [word for word in itertools.takewhile(lambda word: word is not None, read) if word != "--json"]
    return (words[: len(known)] if None in read else words) == known


class Desk:
    def __init__(
        self,
        home: Home,
        setting: Setting,
        action: str,
        is_gated: bool = False,
        fence: int = 0,
        shown_merges: Sequence[ShownMerge] = (),
        reviewed: Sequence[Sequence[str | None]] = (),
    ) -> None:
        """With `is_gated`, it runs only the verbs that were `reviewed` or would have run unasked.

        It yields to a higher `fence`.
        """
        self._reviewed = reviewed
        self._fence = fence
        self._shown_merges = shown_merges
        self._home = home
        self._setting = setting
        self._is_gated = is_gated
        # The same for review and run, so that PATH is what the reviewer saw. TMPDIR may be too long for a socket.
        self._folder = Path(f"/tmp/kj-{hashlib.sha256(f'{setting.id} {action}'.encode()).hexdigest()[:20]}")
        inherited = command_environment(os.environ, setting.environment)
        self.for_commands = inherited | {
            "PATH": os.pathsep.join([str(self._folder), inherited.get("PATH", os.defpath)]),
            VARIABLE: str(self._folder / "socket"),
            "KJ_CONTEXT": setting.home or setting.id,
            "KJ_REQUESTER": setting.requester,
            "KJ_PERFORMER": setting.performer,
            "KJ_REVIEWER": setting.reviewer or "",
        }
        # For hooks and rc scripts, which pass no gate.
        self.environment = without_libraries(self.for_commands)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        """The socket, and any verb still running, ends with this."""
        calls: set[asyncio.Task[None]] = set()

        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            calls.add(call := asyncio.create_task(self._serve(reader, writer)))
            call.add_done_callback(calls.discard)

        if self._is_taken_over():
            raise Refusal(Code.LEASE_LOST, "another worker has taken this action over", "stop working on this job")
        shutil.rmtree(self._folder, ignore_errors=True)  # A dead worker's.
        self._folder.mkdir(mode=0o700)
        try:
            (self._folder / ".fence").write_text(str(self._fence))
            self._install_kj()
            server = await asyncio.start_unix_server(accept, self.environment[VARIABLE], limit=_LONGEST_CALL)
            try:
                yield
            finally:
                server.close()
                for call in calls:
                    call.cancel()
        finally:
            if not self._is_taken_over():
                shutil.rmtree(self._folder, ignore_errors=True)

    def _is_taken_over(self) -> bool:
        """A worker that wakes after losing its lease must not take the folder from under its successor's command."""
        try:
            return int((self._folder / ".fence").read_text()) > self._fence
        except (OSError, ValueError):
            return False

    def _install_kj(self) -> None:
        kj = self._folder / "kj"
        if "PYTHONPATH" not in self.environment:
            # A link works even where /tmp allows no programs.
            return kj.symlink_to(_program())
        # kj runs unasked, so it must not import what a model has written into the project.
        kj.write_text(f'#!/bin/sh\nunset PYTHONPATH\nexec {shlex.quote(str(_program()))} "$@"\n')
        return kj.chmod(0o700)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            try:
                answer = await self.answer(msgspec.json.decode(await reader.readline(), type=Call))
            except KjError as error:
                answer = Answer(failure=failure(error))
            except msgspec.DecodeError:
                answer = Answer(failure=failure(KjError("that is not a call that kj would make", "use the kj on PATH")))
            except Exception as error:
                log.exception("a verb met a bug")
                answer = Answer(failure=failure(KjError(f"kj met a bug: {error!r}", "please report it")))
            with suppress(ConnectionError):
                writer.write(msgspec.json.encode(answer))
                await writer.drain()
        finally:
            writer.close()

    async def answer(self, call: Call) -> Answer:
        words, wants_json = take_flag(call.argv, "--json")
        if list(words) in model_help.ASKED_WITH:
            return Answer(model_help.TEXT)
        notices: list[str] = []
        environ = {"KJ_CONTEXT": self.environment["KJ_CONTEXT"]}
        async with Caller(
            self._home,
            NOUNS,
            environ,
            notices.append,
            lambda: call.input,
            wants_json=wants_json,
            cwd=call.cwd,
            acting=self._setting,
        ) as caller:
            caller.shown_merges = self._shown_merges
            if self._is_gated:
                await self._require_unasked(caller, words)
            return msgspec.structs.replace(await dispatch(words, caller), notices=notices)

    async def _require_unasked(self, caller: Caller, words: list[str]) -> None:
        verb = kj_verb(words)
        if (verb and verb.effect == "read") or any(_is_as_read(["kj", *words], each) for each in self._reviewed):
            return
        source = shlex.join(["kj", *words])
        plan = await plan_with_limits(kj_verb, self._home, source, self._setting.cwd or "/", self.environment)
        judged = await ledger.check(await caller.db(), source, plan, load_policy(self._home), self._setting.id)
        if judged.verdict != "allow":
            raise KjError(
                f"this use of kj needs a reviewer, or is not valid ({judged.rule})",
                "check it with --help, and run it as a command of its own so that it can ask",
            )
