"""Prints a turn as it happens: the model's words on standard output, all else on standard error."""

import os
import sys
from collections import deque
from typing import TextIO

from kaijutsu.types.records import Change
from kaijutsu.types.text import one_line, visible

# Each with its style.
Lines = list[tuple[str, str]]

DIM, BOLD, YELLOW = "2", "1", "33"
# The argument that says most about a call of each tool.
SUBJECTS = {
    "shell": "command",
    "kj": "command",
    "glob": "pattern",
    "grep": "pattern",
    "fetch": "url",
    "delegate": "prompt",
}
SUBJECTS |= {"read": "path", "edit": "path", "write": "path", "find_tools": "query"}
SUBJECTS |= {"ask": "question", "web_search": "query"}
UNFINISHED = "(the reply above was not finished, and the model will not see it)"


def remark(change: Change) -> str | None:
    """What a person should be told of a change that touches no block."""
    detail = change.detail or {}
    if "retry_in" in detail:
        return f"{detail['error']}; trying again in {detail['retry_in']} s"
    if detail.get("piece", 1) > 1:
        return f"That is more than one request holds, so the summary goes on with part {detail['piece']}."
    if "compacting" in detail:
        return "The window is nearly full, so a summary will stand in for what came before."
    if fork_of_rewind(change):
        return f"This was rewound, and the conversation goes on in {detail['label']}."
    return None


def fork_of_rewind(change: Change) -> str | None:
    detail = change.detail or {}
    return detail.get("fork") if change.change == "context" and detail.get("state") == "restored" else None


def changed_files(change: Change) -> str | None:
    """The line with which a turn ends, if this is the end of one that changed files."""
    return (change.detail or {}).get("changed") if change.change == "turn" else None


def styled(text: str, style: str, stream: TextIO) -> str:
    is_plain = not stream.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return text if is_plain or not style else f"\x1b[{style}m{text}\x1b[0m"


class Transcript:
    def __init__(self, replies: TextIO, me: str) -> None:
        self._replies = replies
        self._me = me
        self._kinds: dict[int, str] = {}
        self._shown: dict[int, str] = {}
        self._calls: dict[int | None, str] = {}
        # The call whose result comes next, and the lines of any reads that run beside it.
        self._leading: int | None = None
        self._behind: deque[tuple[int, Lines]] = deque()
        self._begun: set[int | None] = set()
        self._last_block: int | None = None
        self._unfinished_line: TextIO | None = None

    def note(self, text: str, style: str = DIM) -> None:
        self.end_line()
        self._write(text + "\n", style, sys.stderr)

    def announce(self, call: int, lines: Lines) -> None:
        """Reads that run together are all allowed before the first begins, and each is shown just above its result."""
        self._calls.pop(call, None)
        if self._behind or (self._leading is not None and self._leading not in self._begun):
            self._behind.append((call, lines))
        else:
            self._lead(call, lines)

    def note_call(self, call: int, lines: Lines) -> None:
        self._calls.pop(call, None)
        self._lead(self._leading, lines)

    def _lead(self, call: int | None, lines: Lines) -> None:
        self._leading = call
        for line in lines:
            self.note(*line)

    def end_line(self) -> None:
        if self._unfinished_line:
            self._write("\n", "", self._unfinished_line)

    def show(self, change: Change) -> None:
        if change.block_id is None:
            if said := remark(change):
                self.note(said, YELLOW)
            return
        if change.change == "created":
            self._created(change.block_id, change)
        kind = self._kinds.get(change.block_id)
        if kind and change.text:
            self._grow(change.block_id, kind, change.text, is_whole=change.change == "replaced")
        if kind == "text" and change.status == "error":
            self.note(UNFINISHED, YELLOW)
        if change.block_id == self._leading and change.status in ("done", "error"):
            self._lead(*(self._behind.popleft() if self._behind else (None, [])))

    def _created(self, block: int, change: Change) -> None:
        if change.kind == "tool_result":
            self._begun.add(change.parent_id)
            if call := self._calls.pop(change.parent_id, None):
                self.note(f"  ● {call}", BOLD)
        if change.kind == "tool_call":
            self._calls[block] = one_line(f"{(change.detail or {}).get('tool', '')} {change.text or ''}", 200)
        elif change.role in ("model", "tool"):
            if change.kind != "thinking" or sys.stderr.isatty():
                self._kinds[block] = change.kind or ""
        elif {"rc_failed", "aside"} & (change.detail or {}).keys():
            self.note(change.text or "", YELLOW)
        elif change.role == "user" and change.author != self._me:
            self.note(f"[{change.author}] {change.text}")

    def _grow(self, block: int, kind: str, text: str, is_whole: bool) -> None:
        shown = self._shown.get(block, "")
        if is_whole:
            # A terminal cannot take back what it has printed, so go on from where the two part.
            text = text[next((n for n, (a, b) in enumerate(zip(shown, text, strict=False)) if a != b), len(shown)) :]
        self._shown[block] = shown + text
        if block != self._last_block:
            self.end_line()
            self._last_block = block
        text = text.replace("\r\n", "\n")
        if kind == "text":
            self._write(text, "", self._replies)
        else:
            self._write(text, DIM, sys.stderr)

    def _write(self, text: str, style: str, stream: TextIO) -> None:
        stream.write(styled(visible(text), style, stream))
        stream.flush()
        self._unfinished_line = None if text.endswith("\n") else stream
