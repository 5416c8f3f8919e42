"""The draft: its history, its completion, and its copy in the kernel."""

import re
from collections.abc import AsyncGenerator, Callable, Iterable
from pathlib import Path

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer, CompletionState
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, vi_navigation_mode
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.key_binding.vi_state import InputMode

from kaijutsu.client.base import Client
from kaijutsu.seats.terminal.entries import as_typed
from kaijutsu.seats.terminal.slash_menu import UNFINISHED, SlashMenu
from kaijutsu.types.commands import invocation_in
from kaijutsu.types.errors import Code, Refusal
from kaijutsu.types.presence import Draft
from kaijutsu.types.text import storable, visible
from kaijutsu.verbs import completion
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.completion import Candidate

_OWN_VERBS = {"go": "go to a context", "new": "start a new context", "help": "the keys", "quit": "leave"}


def is_command(text: str) -> bool:
    """Two colons stand for one that is only text."""
    return text.startswith(":") and not text.startswith("::")


def may_be_command(text: str) -> bool:
    """Whether it is a command of either kind, or the start of one."""
    return is_command(text) or text == "/" or invocation_in(text) is not None


def editing_keys() -> KeyBindings:
    """Mends prompt_toolkit, whose `cw` takes the space after the word too, and whose Backspace closes a menu."""
    keys = KeyBindings()

    @keys.add(
        "backspace",
        filter=Condition(lambda: bool(UNFINISHED.fullmatch(get_app().current_buffer.text))) & ~vi_navigation_mode,
    )
    def widen_menu(event: KeyPressEvent) -> None:
        event.current_buffer.delete_before_cursor()
        event.current_buffer.start_completion()

    @keys.add("c", "w", filter=vi_navigation_mode)
    def change_word(event: KeyPressEvent) -> None:
        after = event.current_buffer.document.current_line_after_cursor
        words = re.match(rf"\s+|(?:\s*(?:\w++|[^\w\s]++)){{1,{max(1, event.arg)}}}", after)
        event.app.clipboard.set_text(event.current_buffer.delete(words.end() if words else 0))
        event.app.vi_state.input_mode = InputMode.INSERT

    return keys


class Compose:
    def __init__(
        self,
        caller: Caller,
        client: Client,
        history: Path,
        notify: Callable[[str], None],
        menu: SlashMenu | None = None,
    ) -> None:
        history.touch(0o600)
        self.menu = menu or SlashMenu()
        self.buffer = Buffer(
            _Completer(caller, self.menu),
            history=FileHistory(history),
            complete_while_typing=True,
            tempfile_suffix=".md",
            multiline=True,
        )
        self._client = client
        self._notify = notify
        self._saved: Draft | None = None

    def take(self) -> str:
        text = storable(self.buffer.text)
        self.buffer.reset()
        # A reset alone tells nobody, and the kernel would keep the old draft.
        self.buffer.on_text_changed.fire()
        return text

    def put_back(self, text: str) -> None:
        """Before whatever has been typed since."""
        if text:
            whole = text + "\n" * bool(self.buffer.text) + self.buffer.text
            self.buffer.document = Document(whole)

    def remember(self, text: str) -> None:
        if text.strip() and self.buffer.history.get_strings()[-1:] != [text]:
            self.buffer.history.append_string(text)

    def remember_command(self) -> None:
        """An unsent command is no draft, so only the history can keep it."""
        if is_command(self.buffer.text) or (self._saved is None and may_be_command(self.buffer.text)):
            self.remember(storable(self.buffer.text))

    async def complete(self) -> None:
        """prompt_toolkit would drop a Tab that came while the menu was still being filled."""
        buffer, typed = self.buffer, self.buffer.document
        if buffer.complete_state and buffer.complete_state.completions[1:]:
            buffer.complete_next()
            return
        asked = CompleteEvent(completion_requested=True)
        found = [each async for each in buffer.completer.get_completions_async(typed, asked)]
        if buffer.document != typed:
            return
        if len(found) == 1:
            buffer.complete_state = None
            buffer.apply_completion(found[0])
        elif found:
            buffer.complete_state = CompletionState(typed, found)
            buffer.complete_next()

    async def open(self, context_id: str | None) -> None:
        self._saved = await self._client.draft(context_id) if context_id else None
        self.menu.forget()
        # A draft may be an old prompt, or come from another seat, and is never a command.
        text = as_typed(self._saved.content) if self._saved else ""
        self.put_back(":" * is_command(text) + text)

    async def save(self, text: str) -> None:
        """Another seat's newer draft is not lost: it goes into the history."""
        text, saved = "" if is_command(text) else storable(text), self._saved
        if saved is None or saved.content == text:
            return
        try:
            self._saved = await self._client.save_draft(saved.context_id, text, saved.version)
        except Refusal as refusal:
            if refusal.code != Code.DRAFT_CHANGED:
                raise
            self._saved = await self._client.draft(saved.context_id)
            if self._saved.content not in ("", text, saved.content):
                self.remember(self._saved.content)
                # Only a reset reads the history again.
                self.buffer.reset(self.buffer.document)
                self._notify("Your draft here had changed in another seat. That text is now in the history.")
            await self.save(text)

    async def send(self, text: str, pictures: list[str]) -> None:
        assert self._saved
        await self.save(":" + text if is_command(text) else text)
        self._saved = (await self._client.send_draft(self._saved.context_id, text, attachments=pictures)).draft


class _Completer(Completer):
    def __init__(self, caller: Caller, menu: SlashMenu) -> None:
        self._caller, self._menu = caller, menu

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        """Paths: after an @, or on request in a command."""
        before = document.text_before_cursor
        word = re.split(r"\s", before[-500:])[-1]
        if word.startswith("@") or (is_command(before) and " " in before and complete_event.completion_requested):
            for found in PathCompleter(expanduser=True).get_completions(Document(word.lstrip("@")), complete_event):
                if not found.display_text.startswith(".") or word.rpartition("/")[2].lstrip("@"):
                    slash = "/" * found.display_text.endswith("/")
                    yield Completion(found.text + slash, display=visible(found.display_text))

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion]:
        before, found = document.text_before_cursor, []
        if before == document.text and UNFINISHED.fullmatch(before):
            for command in await self._menu.completions(before):
                yield command
        if is_command(before) and not before.startswith(":!") and len(before) < 2000:
            line = completion.split(re.sub(r"^go\b(?= )", "context info", before[1:]))
            found = await completion.candidates(self._caller, line.words, line.current)
            if not line.words:
                own = [Candidate(name, about) for name, about in _OWN_VERBS.items() if name.startswith(line.current)]
                found = own + [candidate for candidate in found if candidate.value not in ("chat", "help")]
            for candidate in found:
                shown, about = visible(candidate.value), visible(candidate.about)
                yield Completion(completion.escaped(candidate.value), -line.length, shown, about)
        for path in () if found else self.get_completions(document, complete_event):
            yield path
