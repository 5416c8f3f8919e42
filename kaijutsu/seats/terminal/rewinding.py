"""Going back to a prompt: the list, the ways back, a preview, and the move to the fork."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Literal

from msgspec import Struct
from rich.text import Text

from kaijutsu.client.base import Client
from kaijutsu.seats.terminal import commands
from kaijutsu.seats.terminal.ink import BAD, QUIET, URGENT, Lines, clip, ink, wrap
from kaijutsu.seats.terminal.menus import Menu, Row
from kaijutsu.seats.terminal.overlay import Overlay
from kaijutsu.seats.terminal.screen import Screen
from kaijutsu.seats.terminal.session import Session
from kaijutsu.types.checkpoints import Prompt
from kaijutsu.types.errors import Code, Refusal
from kaijutsu.types.records import Block
from kaijutsu.types.text import one_line
from kaijutsu.verbs import fork as fork_verbs
from kaijutsu.verbs.rewind import Rewound, rewind

_HINT = "Up and Down move; Enter chooses; Esc closes"
_MOST_NAMED = 20


class _Way(Struct, frozen=True):
    name: str
    effect: str
    only: Literal["conversation", "files"] | None = None
    fork: Literal["shared folder", "own folder"] | None = None


_WAYS = (
    _Way("Rewind both", "The files are put back, and the conversation goes on in a fork."),
    _Way("Rewind the conversation only", "It goes on in a fork, and the files stay as they are.", "conversation"),
    _Way("Rewind the files only", "They are put back. The conversation stays, and the model is told.", "files"),
    _Way("Fork from here", "A new context shares this folder, and the files stay as they are.", fork="shared folder"),
    _Way("Fork with its own files", "A new context gets a folder with the files as they were.", fork="own folder"),
)


class Rewinding:
    """Typing closes any of its menus, and the last one opens on Cancel. So neither prose nor Enter alone rewinds."""

    def __init__(
        self,
        client: Client,
        session: Session,
        overlay: Overlay,
        screen: Screen,
        do: Callable[[Awaitable[None]], object],
    ) -> None:
        self._client, self._session, self._overlay, self._screen, self._do = client, session, overlay, screen, do

    def open(self) -> None:
        self._show_when_ready("Reading the prompts…", self._prompts)

    async def typed(self, arguments: dict[str, Any]) -> None:
        """A `:rewind` with flags says all that the menus would ask."""

        async def run() -> str | None:
            return self._told(await self._client.call(rewind, **arguments))

        await self._move(run)

    async def follow(self, context_id: str, fork: str, prompt: int) -> None:
        """After a rewind from any seat. Someone who is writing or choosing is not moved."""

        async def choose() -> str | None:
            if self._session.here != context_id or self._screen.draft.text or self._overlay.shown:
                return None
            await self._offer(fork, (await self._client.run(Block, "block", "cat", context_id, str(prompt))).content)
            return fork

        await self._move(choose)

    async def _prompts(self) -> Menu | None:
        here = await self._session.settled()
        prompts = (await self._client.call(rewind, here)).prompts if here else None
        if not (here and prompts):
            self._screen.print([Text(), ink(("· There is no prompt to go back to yet.", QUIET))])
            return None
        rows = [Row(prompt.block, self._line(prompt), partial(self._ways, here, prompt)) for prompt in prompts]
        return _menu(ink(("Go back to before which prompt?", "bold")), rows, prompts[-1].block)

    def _line(self, prompt: Prompt) -> Text:
        said = ink(one_line(prompt.content, 200))
        said.truncate(self._screen.width // 2, overflow="ellipsis", pad=True)
        count = f"{len(prompt.files)} files: " if prompt.files[1:] else ""
        return ink(said, "  ", (count + ", ".join(map(_name, prompt.files[:_MOST_NAMED])) or "no files", QUIET))

    def _ways(self, context: str, prompt: Prompt) -> None:
        rows = [Row(way, ink(way.name), partial(self._preview, context, prompt, way), way.effect) for way in _WAYS]
        self._overlay.show(_menu(_title("Before", prompt), rows))

    def _preview(self, context: str, prompt: Prompt, way: _Way, force: bool = False) -> None:
        async def confirming() -> Menu:
            width, plan = self._screen.width, Rewound("")
            if way.fork is None:
                plan = await self._client.call(
                    rewind, context, before=prompt.block, only=way.only, dry_run=True, force=force
                )
            title = _title(way.name + ", by force" * force + ", to before" * (way.fork is None), prompt)
            self._screen.print([Text(), clip(title, width), *_described(plan, way, width)])
            rows = [Row("cancel", ink("Cancel"), partial(self._overlay.show, None))]
            if not plan.conflicts:
                act = partial(self._carry_out, context, prompt, way, force)
                rows.append(Row("go", ink((way.name + ", by force" * force, BAD if force else "")), act))
            if not force and (plan.conflicts or any("--force" in caveat for caveat in plan.caveats)):
                forced = partial(self._preview, context, prompt, way, True)
                about = "It overwrites what someone else changed. `:rewind --take-back` would bring that back."
                rows.append(Row("force", ink(("Preview it with force", BAD)), forced, about))
            return _menu(ink(("It cannot go ahead as it is." if plan.conflicts else "Go ahead?", "bold")), rows)

        self._show_when_ready("Working out what it would do…", confirming)

    def _carry_out(self, context: str, prompt: Prompt, way: _Way, force: bool) -> None:
        async def run() -> str | None:
            if way.fork is None:
                return self._told(
                    await self._client.call(rewind, context, before=prompt.block, only=way.only, force=force)
                )
            child = await self._client.call(
                fork_verbs.fork, context, before=prompt.block, files=way.fork == "own folder"
            )
            await self._offer(child.id, prompt.content)
            return child.id

        self._overlay.show(None)
        self._screen.print([Text(), ink(("· Rewinding…" if way.fork is None else "· Forking…", QUIET))])
        self._do(self._move(run))

    def _told(self, rewound: Rewound) -> str | None:
        """Prints it, and gives the context to go on in."""
        self._screen.print(commands.displayed(rewind.show(rewound), self._screen.width))
        return None if rewound.is_dry_run or rewound.prompts is not None else rewound.label

    async def _move(self, choose: Callable[[], Awaitable[str | None]]) -> None:
        """What is typed meanwhile comes along, and what is sent meanwhile waits for the move."""

        async def chosen() -> str | None:
            return await choose() or self._session.here

        await self._session.go(chosen, "")

    async def _offer(self, fork: str, prompt: str) -> None:
        """As the draft there, unless the kernel or another seat has saved one."""
        try:
            await self._client.save_draft(fork, prompt, expect=0)
        except Refusal as refusal:
            if refusal.code != Code.DRAFT_CHANGED:
                raise

    def _show_when_ready(self, doing: str, make: Callable[[], Awaitable[Menu | None]]) -> None:
        """A menu that was closed while it waited stays closed."""
        waiting = _menu(ink((doing, QUIET)), [Row("waiting", Text(), lambda: None)])

        async def show() -> None:
            ready = None
            try:
                ready = await make()
            finally:
                if self._overlay.shown is waiting:
                    self._overlay.show(ready)

        self._overlay.show(waiting)
        self._do(show())


def _menu(title: Text, rows: list[Row], selected: object = None) -> Menu:
    return Menu(title, lambda _: rows, _HINT, None, selected, has_field=False)


def _title(words: str, prompt: Prompt) -> Text:
    return ink((f"{words}: ", "bold"), one_line(prompt.content, 200))


def _name(path: str) -> str:
    return path.replace("\n", "\\n")


def _described(plan: Rewound, way: _Way, width: int) -> Lines:
    """Every conflict is named, however many there are."""
    said = [(way.effect, "")]
    for doing, paths in (("restore", plan.restored), ("remove", plan.removed)):
        said += [(f"would {doing} {_name(path)}", "") for path in paths[:_MOST_NAMED]]
        said += [(f"and would {doing} {len(paths) - _MOST_NAMED:,} more", "")] * (len(paths) > _MOST_NAMED)
    if way.fork is None and way.only != "conversation" and not (plan.restored or plan.removed or plan.conflicts):
        said.append(("No file would change.", ""))
    said += [(caveat, URGENT) for caveat in plan.caveats]
    said += [(f"{_name(path)} has been changed since, by someone else", BAD) for path in plan.conflicts]
    return [line for words in said for line in wrap(ink(words), width, "  ", "    ")]
