"""Owns the terminal: prints above the band, and redraws the band in the same write, so that nothing flickers."""

import asyncio
import os
import signal
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Protocol, cast

from prompt_toolkit.application import Application, in_terminal
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.cursor_shapes import ModalCursorShapeConfig
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.filters import Condition, Filter, Never
from prompt_toolkit.formatted_text import ANSI
from prompt_toolkit.input.ansi_escape_sequences import ANSI_SEQUENCES
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import ConditionalContainer, Dimension, HSplit, Layout, Window
from prompt_toolkit.layout.controls import BufferControl, FormattedTextControl
from prompt_toolkit.layout.menus import CompletionsMenu
from prompt_toolkit.layout.processors import AfterInput, ConditionalProcessor, TabsProcessor
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar

from kaijutsu.seats.terminal.ink import MARK, Lines, ansi

_STYLE = {
    "mark": "ansicyan bold",
    "placeholder": "dim",
    "completion-menu": "bg:default fg:default",
    "completion-menu.completion.current": "bg:default fg:ansicyan bold noreverse",
    "completion-menu.meta.completion": "bg:default fg:default dim",
    "completion-menu.meta.completion.current": "bg:default fg:default nodim",
    "scrollbar.background": "bg:default",
    "scrollbar.button": "bg:default",
}
_REFLOWING = ("TMUX", "STY", "TERM_PROGRAM", "VTE_VERSION", "KITTY_WINDOW_ID", "WT_SESSION", "KONSOLE_VERSION")
_FRAME_SECONDS = 1 / 30
_CHORD_SECONDS = 60


class Parts(Protocol):
    """What the band shows. Each is asked afresh for every frame."""

    def settle(self) -> None: ...
    def live(self) -> Lines: ...
    def above(self) -> Lines: ...
    def below(self) -> Lines: ...
    def placeholder(self) -> str: ...


class _Output(Vt100_Output):
    is_in_frame = False

    def flush(self) -> None:
        if not self.is_in_frame:
            super().flush()

    def disable_bracketed_paste(self) -> None:
        # A paste that came between two frames would be taken for typing, and each of its lines sent.
        if not self.is_in_frame:
            super().disable_bracketed_paste()


class _Band(HSplit):
    # The band keeps the rows that it has had until the transcript fills them, so the draft never jumps up.
    floor = 0

    def preferred_height(self, width: int, max_available_height: int) -> Dimension:
        natural = super().preferred_height(width, max_available_height)
        return Dimension(preferred=max(natural.preferred, self.floor))


class _Application(Application[None]):
    def _on_resize(self) -> None:
        """Most terminals rewrap the band's old lines, which then start higher up than they were drawn."""
        old, columns = self.renderer.last_rendered_screen, self.output.get_size().columns
        names = ("tmux", "screen", "alacritty", "foot")
        if old and (any(map(os.environ.get, _REFLOWING)) or os.environ.get("TERM", "").startswith(names)):
            cursor = old.get_cursor_position(self.layout.current_window)
            rows = (old.data_buffer[y] for y in range(cursor.y))
            ends = [max((x for x, cell in row.items() if cell.char != " "), default=0) for row in rows]
            self.output.cursor_up(sum(end // columns for end in [*ends, cursor.x]))
        super()._on_resize()


class Screen:
    def __init__(self, parts: Parts, draft: Buffer, keys: KeyBindings, editing: str) -> None:
        # Terminals that can tell Shift+Enter from Enter send one of these.
        ANSI_SEQUENCES.update({"\x1b[13;2u": Keys.ControlJ, "\x1b[27;2;13~": Keys.ControlJ})
        self.draft = draft
        # Where a menu's filter or a reason is typed, so that the draft is left alone.
        self.field = Buffer(multiline=True)
        self.last_key_at = 0.0
        # When Escape alone does something, and so must not wait to become Alt with the next key.
        self.escape_acts: Filter = Never()
        self._parts = parts
        self._unprinted: Lines = []
        self._frame_began = 0.0
        self._output = cast(_Output, _Output.from_pty(sys.stdout, os.environ.get("TERM")))
        self._output.enable_cpr = False
        search = SearchToolbar(backward_search_prompt="earlier: ", forward_search_prompt="later: ", ignore_case=True)
        self._inputs = {"draft": self._input(draft, search), "field": self._input(self.field, None)}
        self._focus = "draft"
        self._lower = HSplit(
            [
                _lines(parts.above),
                ConditionalContainer(self._inputs["draft"], Condition(lambda: self._focus == "draft")),
                ConditionalContainer(self._inputs["field"], Condition(lambda: self._focus == "field")),
                search,
                CompletionsMenu(max_height=8, scroll_offset=1),
                _lines(parts.below),
            ]
        )
        self._band = _Band([_lines(self._live), Window(height=Dimension(preferred=0)), self._lower])
        self.app = _Application(
            Layout(self._band, self._inputs["draft"]),
            Style.from_dict(_STYLE),
            key_bindings=keys,
            editing_mode=EditingMode.VI if editing == "vi" else EditingMode.EMACS,
            cursor=ModalCursorShapeConfig() if editing == "vi" else None,
            erase_when_done=True,
            min_redraw_interval=_FRAME_SECONDS,
            before_render=self._begin_frame,
            after_render=self._end_frame,
            output=self._output,
        )
        self.app.ttimeoutlen = 0.05
        self.app.key_processor.after_key_press += self._after_key

    @property
    def width(self) -> int:
        """A full last column would wrap on some terminals."""
        return max(10, self._output.get_size().columns - 1)

    @property
    def height(self) -> int:
        return self._output.get_size().rows

    @property
    def is_open(self) -> bool:
        return self.app.is_running and not self.app.is_done

    @property
    def is_mid_paste(self) -> bool:
        """Whether more text came together with this key. Not every terminal marks a paste as one."""
        return any(len(press.key) == 1 for press in self.app.key_processor.input_queue)

    def print(self, lines: Lines) -> None:
        self._unprinted += lines
        self.app.invalidate()

    def flush(self) -> None:
        """Print at once, while the band is not on the screen."""
        self._output.write_raw(ansi(self._unprinted))
        self._unprinted = []
        self._output.flush()

    @asynccontextmanager
    async def lent(self) -> AsyncIterator[None]:
        """The terminal is another program's meanwhile, and so is Ctrl+C."""
        async with in_terminal():
            self.flush()
            asyncio.get_running_loop().add_signal_handler(signal.SIGINT, lambda: None)
            yield

    def close(self) -> None:
        if self.is_open:
            self.app.exit()

    def ring(self) -> None:
        self._output.bell()

    def focus(self, where: str) -> None:
        """Keys go to the "draft" or to the "field"."""
        self._focus = where
        self.field.reset()
        self.app.vi_state.reset()
        self.app.layout.focus(self._inputs[where])
        self.app.invalidate()

    def _input(self, buffer: Buffer, search: SearchToolbar | None) -> Window:
        hint = AfterInput(lambda: self._parts.placeholder()[: self.width - 3], "class:placeholder")
        return Window(
            BufferControl(
                buffer,
                [TabsProcessor(4, " ", " "), ConditionalProcessor(hint, Condition(lambda: not buffer.text))],
                search_buffer_control=search.control if search else None,
                preview_search=True,
            ),
            height=lambda: Dimension(min=1, max=max(1, self.height // 3)),
            dont_extend_height=True,
            wrap_lines=True,
            get_line_prefix=lambda line, wraps: [("class:mark", "  " if line or wraps else MARK)],
        )

    def _live(self) -> Lines:
        # One row is left over, since some terminals copy the whole screen to the scrollback if its top is erased.
        room = self.height - 1 - self._lower.preferred_height(self.width + 1, self.height).preferred
        return self._parts.live()[-room:] if room > 0 else []

    def _begin_frame(self, _: object) -> None:
        self._frame_began = time.monotonic()
        self._parts.settle()
        self._output.is_in_frame = True
        self._output.write_raw("\x1b[?2026h")
        drawn = self.app.renderer.last_rendered_screen
        self._band.floor = 0
        if self._unprinted:
            rows = sum(1 + max(0, line.cell_len - 1) // (self.width + 1) for line in self._unprinted)
            self._band.floor = drawn.height - rows if drawn else 0
            self.app.renderer.erase()
            self.flush()

    def _end_frame(self, _: object) -> None:
        self._output.write_raw("\x1b[?2026l")
        if self.app.is_done:
            self._output.write_raw("\x1b[?2004l")
        self._output.is_in_frame = False
        self._output.flush()
        # However long a reply grows, drawing it leaves most of the time for keys.
        self.app.min_redraw_interval = min(0.5, max(_FRAME_SECONDS, 3 * (time.monotonic() - self._frame_began)))

    def _after_key(self, _: object) -> None:
        self.last_key_at = time.monotonic()
        # A chord waits for someone to read its hints, but Escape alone must act.
        is_escape = [press.key for press in self.app.key_processor.key_buffer] == [Keys.Escape]
        is_meta = self.app.editing_mode is EditingMode.EMACS and self._focus == "draft" and not self.escape_acts()
        self.app.timeoutlen = (1 if is_meta else 0.01) if is_escape else _CHORD_SECONDS
        self.app.invalidate()


def _lines(lines: Callable[[], Lines]) -> Window:
    def text() -> ANSI:
        shown = lines()
        counted[0] = len(shown)
        return ANSI(ansi(shown).removesuffix("\n"))

    def height() -> Dimension:
        control.preferred_width(0)
        return Dimension(min=0, preferred=counted[0], max=counted[0])

    counted = [0]
    control = FormattedTextControl(text, show_cursor=False)
    return Window(control, height=height)
