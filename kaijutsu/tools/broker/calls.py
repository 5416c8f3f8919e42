"""The calls under way in one session, and the answers to what a server asks during them: roots, and questions."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from pathlib import Path

from mcp import types

from kaijutsu.tools.broker.elicitation import Interview
from kaijutsu.tools.tool import Question
from kaijutsu.types.servers import ServerConfig


class Call:
    def __init__(self, folder: str | None, question: Question | None, seconds: float) -> None:
        self.folder = folder
        self.question = question
        self.clock = asyncio.timeout(seconds)
        self.interviews: set[asyncio.Task[types.ElicitResult]] = set()
        # What the model is told with the result.
        self.notes: list[str] = []


# Since 2026 a server's requests come in its answer to a call, and so are handled in that call's task.
_CURRENT: ContextVar[Call | None] = ContextVar("call", default=None)


class Calls:
    def __init__(self, config: ServerConfig, folder: str | None, mask: Callable[[str], str]) -> None:
        self._config = config
        self._folder = folder
        self._mask = mask
        self._open: list[Call] = []
        # Each folder that the server has been given as its root. None stands for an empty list.
        self.roots_told: set[str | None] = set()

    def __bool__(self) -> bool:
        return bool(self._open)

    @asynccontextmanager
    async def making(self, folder: str | None, question: Question | None) -> AsyncIterator[Call]:
        """Raises TimeoutError if the server takes too long. A person may take as long as they like."""
        self._open.append(call := Call(folder, question, self._config.seconds))
        before = _CURRENT.set(call)
        try:
            async with call.clock:
                yield call
        finally:
            _CURRENT.reset(before)
            self._open.remove(call)
            for interview in call.interviews:
                interview.cancel()
            await asyncio.gather(*call.interviews, return_exceptions=True)

    async def list_roots(self, context: object) -> types.ListRootsResult:
        folders = {call.folder for call in self._suspects()}
        folder = self._folder or (folders.pop() if len(folders) == 1 else None)
        self.roots_told.add(folder)
        roots = [{"uri": Path(folder).as_uri(), "name": Path(folder).name}] if folder else []
        return types.ListRootsResult.model_validate({"roots": roots})

    async def elicit(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        suspects = self._suspects()
        if len(suspects) != 1:
            # A guess could show one context's question to the person of another.
            for call in suspects:
                call.notes.append("[The server put a question while it had several calls, so nobody was asked.]")
            return types.ElicitResult(action="cancel")
        [call] = suspects
        interview = Interview(self._config.name, call.question, self._mask, call.notes)
        # A task of its own can take its question back, though the SDK cancels every wait of this one.
        call.interviews.add(task := asyncio.create_task(interview.conduct(params)))
        task.add_done_callback(lambda _: self._wind(call))
        self._wind(call)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
        return types.ElicitResult(action="cancel") if task.cancelled() else task.result()

    def _wind(self, call: Call) -> None:
        if call in self._open and not call.clock.expired():
            is_paused = not all(interview.done() for interview in call.interviews)
            call.clock.reschedule(None if is_paused else asyncio.get_running_loop().time() + self._config.seconds)

    def _suspects(self) -> list[Call]:
        """The calls that a request from the server may belong to. An older server does not say which."""
        current = _CURRENT.get()
        return [current] if current and current in self._open else self._open
