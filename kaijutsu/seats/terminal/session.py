"""Which context a person is in, and all that passes between them and the kernel. It draws nothing."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace
from rich.text import Text

from kaijutsu.client.base import Client
from kaijutsu.seats import contexts
from kaijutsu.seats.terminal.compose import Compose, may_be_command
from kaijutsu.seats.terminal.ink import ACCENT, QUIET, Lines, clip, complaint, ink
from kaijutsu.seats.terminal.overview import Overview
from kaijutsu.seats.terminal.scroll import Scroll
from kaijutsu.seats.terminal.visit import Visit
from kaijutsu.seats.transcript import fork_of_rewind
from kaijutsu.types.commands import Command
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu.types.records import Ask, Change, Context, Turn
from kaijutsu.verbs import command as command_verbs
from kaijutsu.verbs import context as context_verbs
from kaijutsu.verbs.context import Described

_RECENT_BLOCKS = 60
_SAVE_SECONDS = 0.4


class NewContext(Struct, frozen=True):
    # What its label is made from, its flags for `kj context create`, and the model that will play it.
    name: str
    flags: list[str]
    model: str | None
    folder: str = "."
    planning: bool = False


class Front(Protocol):
    def width(self) -> int: ...
    def print(self, lines: Lines) -> None: ...
    def notify(self, text: str) -> None: ...
    def changed(self) -> None: ...
    def calls(self, caller: Ask | Turn | None) -> None: ...
    def rewound(self, context_id: str, fork: str, prompt: int) -> None: ...
    def keep(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]: ...


class Session:
    def __init__(
        self,
        client: Client,
        me: str,
        compose: Compose,
        front: Front,
        new: NewContext,
    ) -> None:
        self.new = new
        self.overview = Overview(client, me)
        # None until something is typed, so that looking around leaves no empty context behind.
        self.visit: Visit | None = None
        self.came_from: str | None = None
        self.outages: set[str] = set()
        self._client = client
        self._me = me
        self._compose = compose
        self._front = front
        self._visits: dict[str, Visit] = {}
        self._prompted: set[str] = set()
        self._following: asyncio.Task[None] | None = None
        # Sends, saves and moves happen in the order in which they were typed.
        self._in_order = asyncio.Lock()
        self._typed, self._stale = asyncio.Event(), asyncio.Event()
        compose.buffer.on_text_changed += lambda _: self._typed.set()

    @property
    def here(self) -> str | None:
        return self.visit.id if self.visit else None

    @property
    def folder(self) -> str | None:
        return self.visit.info.cwd if self.visit else self.new.folder

    def begin(self) -> None:
        self._front.keep(self._patiently("news", lambda: self.overview.follow(self._calls, self._heard_news)))
        self._front.keep(self._patiently("draft", self._save_drafts))
        self._front.keep(self._patiently("figures", self._refresh))

    async def go(self, choose: Callable[[], Awaitable[str | None]], draft: str, is_on_screen: bool = False) -> None:
        """To the context that `choose` names, or with None to a new one. The draft stays with the one that is left."""
        async with self._holding(draft):
            ref = await choose()
            info = await self._client.call(context_verbs.info, ref) if ref else None
            if (info and info.id) == self.here:
                self._compose.put_back(draft)
                return
            await self._save(draft)
            await self._enter(info, is_on_screen=is_on_screen)

    async def send(self, typed: str, attach: Callable[[str], Awaitable[tuple[list[str], list[str]]]]) -> None:
        async with self._holding(typed):
            prompt = await self._expanded(typed) if typed.startswith("/") else typed.removeprefix(":")
            # Only what was typed attaches files. A command may come from anyone.
            texts, pictures = await attach(typed)
            visit = await self._opened()
            if visit.id not in self._prompted:
                # As `kj run --continue` does, so that the model has today's date and the project's latest notes.
                await self._client.answer(["rc", "run", visit.id, "attach"])
                self._prompted.add(visit.id)
            await self._compose.send("\n\n".join([prompt, *texts]), pictures)
            visit.is_stopping = False

    async def commands(self, quiet: bool = True) -> list[Command]:
        return await self._client.call(command_verbs.list_commands, context=self.here, cwd=self.new.folder, quiet=quiet)

    async def set_model(self, name: str, is_known: bool) -> str:
        """Here and in the new contexts of this chat. An unknown name needs a context, for the kernel to judge it."""
        async with self._in_order:
            model = name
            if self.visit or not is_known:
                visit = await self._opened()
                model = (await self._client.call(context_verbs.change, visit.id, model=name)).model or name
            # The last of a flag is the one that counts.
            self.new = replace(self.new, flags=[*self.new.flags, f"--model={name}"], model=model)
            return model

    async def set_planning(self, on: bool | None) -> bool:
        """With None, to whichever it is not."""
        async with self._in_order:
            if self.visit is None:
                self.new = replace(self.new, planning=not self.new.planning if on is None else on)
                return self.new.planning
            await self.visit.refresh()
            is_off = self.visit.info.planning if on is None else not on
            await self._client.call(context_verbs.plan, self.visit.id, off=is_off)
            await self.visit.refresh()
            return not is_off

    async def opened(self) -> Visit:
        """The context, which is made if need be."""
        async with self._in_order:
            return await self._opened()

    async def settled(self) -> str | None:
        """Where things stand once the moves typed so far are made."""
        async with self._in_order:
            return self.here

    async def interrupt(self, visit: Visit, soft: bool) -> None:
        stopping = None
        try:
            stopping = await contexts.interrupt(self._client, visit.id, soft)
        finally:
            visit.is_stopping &= stopping is not None

    async def save(self) -> None:
        async with self._in_order:
            await self._save(self._compose.buffer.text)

    @asynccontextmanager
    async def _holding(self, draft: str) -> AsyncIterator[None]:
        try:
            async with self._in_order:
                yield
        except BaseException:
            self._compose.put_back(draft)
            raise
        finally:
            self._typed.set()

    async def _expanded(self, typed: str) -> str:
        expansion = await self._client.call(command_verbs.expand, typed, context=self.here, cwd=self.new.folder)
        for caveat in expansion.caveats:
            self._front.notify(caveat)
        return expansion.prompt

    async def _save(self, draft: str) -> None:
        if draft.strip() and not may_be_command(draft):
            await self._opened()
        await self._compose.save(draft)

    async def _opened(self) -> Visit:
        while self.visit is None:
            made = await contexts.create(self._client, self.new.name, "--type=coder", *self.new.flags)
            self._prompted.add(made.id)
            if self.new.planning:
                await self._client.call(context_verbs.plan, made.id)
                self.new = replace(self.new, planning=False)
            await self._enter(await self._client.call(context_verbs.info, made.id), is_new=True)
        return self.visit

    async def _enter(self, info: Described | None, is_new: bool = False, is_on_screen: bool = False) -> None:
        visit, recap = None, []
        if info:
            visit = self._visits.get(info.id) or Visit(self._client, info, Scroll(self._me, self._front.width))
            visit.info, recap = info, visit.scroll.recap()
            await visit.catch_up(_RECENT_BLOCKS)
            if is_on_screen:
                visit.scroll.take()
            self._visits[info.id] = visit
        await self._compose.open(info.id if info else None)
        if self._following:
            self._following.cancel()
        self.came_from, self.visit = self.here or self.came_from, visit
        self.outages.discard("feed")
        self._stale.set()
        if not is_new:
            self._front.print([Text(), self._heading(info), *recap])
        if visit:
            self._following = self._front.keep(self._patiently("feed", lambda: self._follow(visit)))
        self._front.changed()

    def _heading(self, info: Context | None) -> Text:
        title = ink(("── ", QUIET), (info.label if info else "new context", f"bold {ACCENT}"), " ")
        about = f"{info.type} in {info.cwd} " if info and info.cwd else ""
        return clip(ink(title, (about + "──", QUIET)), self._front.width())

    async def _follow(self, visit: Visit) -> None:
        def heard(change: Change | None) -> None:
            self._front.changed()
            if change and change.change == "turn" and visit.turn is None:
                self._front.keep(self._mark_read(visit, (change.detail or {})["turn"]))
                self._front.calls(None)
            if change and (fork := fork_of_rewind(change)):
                self._front.rewound(visit.id, fork, (change.detail or {})["prompt"])
            if change is None or change.change in ("turn", "context") or change.kind == "tool_call" or visit.outdated:
                self._stale.set()

        async with self._client.attached("terminal", visit.id):
            self.outages.discard("feed")
            self._front.changed()
            await self._mark_read(visit)
            await visit.follow(heard)

    async def _mark_read(self, visit: Visit, turn: int | None = None) -> None:
        with suppress(Unreachable):
            await self.overview.mark_read(visit.id, turn)

    def _calls(self, caller: Ask | Turn) -> None:
        if isinstance(caller, Ask) or caller.context_id != self.here:
            self._front.calls(caller)

    def _heard_news(self) -> None:
        self.outages.discard("news")
        if self.visit and self.visit.id in self.overview.unread():
            self._front.keep(self._mark_read(self.visit))
        self._front.changed()

    async def _save_drafts(self) -> None:
        told = ""
        while True:
            try:
                await self.save()
            except Unreachable:
                raise
            except KjError as error:
                if told != (told := error.message):
                    self._front.print([Text(), *complaint(error, self._front.width())])
            if "draft" in self.outages:
                self.outages.remove("draft")
                self._front.changed()
            await self._typed.wait()
            await asyncio.sleep(_SAVE_SECONDS)
            self._typed.clear()

    async def _refresh(self) -> None:
        while True:
            self._stale.clear()
            if visit := self.visit:
                await visit.refresh()
                await visit.refresh_work()
            self.outages.discard("figures")
            self._front.changed()
            await asyncio.sleep(0.2)
            await self._stale.wait()

    async def _patiently(self, name: str, work: Callable[[], Awaitable[None]]) -> None:
        """A kernel that is away is waited for, however long that takes."""
        while True:
            try:
                await work()
            except Unreachable:
                self.outages.add(name)
                self._front.changed()
                await asyncio.sleep(1)
