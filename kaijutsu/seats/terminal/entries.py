"""How each kind of block, and an ask, reads in the transcript."""

import json
import re
from contextlib import suppress
from itertools import accumulate

from rich.cells import chop_cells
from rich.text import Text

from kaijutsu.conversation.aliases import as_shown
from kaijutsu.seats.terminal.ink import ACCENT, BAD, GOOD, MARK, QUIET, URGENT, Lines, clip, ink, wrap
from kaijutsu.seats.terminal.markdown import Stream
from kaijutsu.seats.transcript import SUBJECTS
from kaijutsu.types.records import Ask, Block
from kaijutsu.verbs import stakes
from kaijutsu.verbs.ledger import consequences, decided

# What `:!` leaves in a context: a sentence, the command and its output.
SHELL_SESSION = "text/x-shell-session"
LONGEST = 200_000

_ATTACHED = re.compile(r'\n\n<file path="([^\n]*)">\n.*?\n</file>(?=\n\n<file path="|\Z)', re.S)
_PATCHED = re.compile(r"^\*\*\* \w+ File: (.+)", re.M)
_TASK_MARKS = {"done": ("✓ ", GOOD), "in_progress": ("▸ ", ACCENT), "cancelled": ("✗ ", QUIET)}
_STAKES = {"source": "bold", "destroys": f"bold reverse {BAD}", "added": GOOD, "removed": BAD}
# Tools whose results are for the model, so that a count says enough.
_LOOKUPS = ("read", "glob", "grep", "fetch")
_OUTPUT_LINES, _DIFF_LINES, _COMMAND_LINES, _PROMPT_LINES = 6, 40, 4, 30


class Pen:
    """Lays entries out at a width. Unless `whole`, it shortens what is long, and then `has_cut` is set."""

    def __init__(self, me: str, width: int, whole: bool = False) -> None:
        self._me = me
        self._width = width
        self._whole = whole
        self.has_cut = False

    def block(self, block: Block) -> Lines:
        """Any block but a tool call or its result."""
        text = block.content[:LONGEST].strip("\n")
        if block.content_type == SHELL_SESSION:
            command, _, output = text.partition("\n")[2].partition("\n")
            return [*self._signed(block, ink((command, "bold"))), *self._output(output, _DIFF_LINES, "")]
        match block.kind:
            case "text" if block.role == "model":
                return Stream().advance(text, self._width, is_whole=True)[0][1:] + beyond(block)
            case "text":
                names = _ATTACHED.findall(text)
                attached = [clip(ink((f"  + {name}", QUIET)), self._width) for name in names]
                return self._signed(block, ink((_ATTACHED.sub("", text), "bold"))) + attached + beyond(block)
            case "thinking" if not text.strip():
                return []
            case "thinking":
                thought = ink((text.strip(), "dim italic"))
                if self._whole:
                    return wrap(thought, self._width, ink(("∴ ", QUIET)))
                self.has_cut = True
                return [clip(ink(("∴ ", QUIET), thought), self._width)]
            case "task":
                mark = _TASK_MARKS.get((block.detail or {}).get("task", ""), ("○ ", QUIET))
                return wrap(ink(text), self._width, ink(mark))
            case "error":
                return wrap(ink((text, BAD)), self._width, ink(("✗ ", BAD)))
            case "media":
                about = f"{block.content_type} from {block.author}, block {block.id}"
                return wrap(ink(text and text + " ", (f"[{about}]", QUIET)), self._width, ink(("▣ ", QUIET)))
            case "drift":
                body = Stream().advance(text, self._width - 2, is_whole=True)[0][1:]
                heading = ink((f"⇢ drift from {block.author}", "magenta"))
                return [heading, *(ink(("│ ", "magenta"), line) for line in self._first(body, _PROMPT_LINES))]
        return self._first(wrap(ink((text, QUIET)), self._width, ink(("· ", QUIET))), _OUTPUT_LINES)

    def call(self, call: Block | None, result: Block, was_asked: bool = False) -> Lines:
        """A tool call with its result. An ask has already shown its call."""
        failed, tool = result.status == "error", ((call and call.detail) or {}).get("tool", "")
        # The question and its answer, or the tasks themselves, have been shown.
        if not failed and (tool == "tasks" or (tool == "ask" and was_asked)):
            return []
        mark = ink(("● ", BAD if failed else GOOD))
        heading = wrap(title(call), self._width, mark) if call and not was_asked else []
        heading = self._first(heading, _COMMAND_LINES)
        if tool in _LOOKUPS and not (failed or self._whole) and (count := len(result.content.splitlines())) > 1:
            self.has_cut = True
            return wrap(ink(title(call), (f"  {count:,} lines", QUIET)), self._width, mark) if call else []
        if result.content.startswith("--- ") and tool in ("edit", "write", "apply_patch"):
            return heading + self._first(_diff(result.content, self._width), _DIFF_LINES)
        return heading + self._output(result.content, _OUTPUT_LINES * (1 + failed), QUIET)

    def _output(self, output: str, most: int, style: str) -> Lines:
        # A line that redraws itself, as a progress bar does, reads as it was left.
        lines = [line.rstrip("\r").rpartition("\r")[2] for line in output[:LONGEST].rstrip().split("\n")]
        if lines == [""]:
            return []
        if self._whole:
            return [ink("  ", line) for line in lines]
        if len(lines) == 1:
            return self._first(wrap(ink((lines[0][:10_000], style)), self._width, "  "), most)
        head, tail = (lines, []) if len(lines) <= most else (lines[: most // 3], lines[-(most // 2) :])
        shown = [ink("  ", (line[: 4 * self._width], style)) for line in head + tail]
        if tail:
            shown.insert(len(head), ink((f"  … {len(lines) - len(shown):,} more lines", QUIET)))
        self.has_cut |= bool(tail) or any(line.cell_len > self._width for line in shown)
        return [clip(line, self._width) for line in shown]

    def _signed(self, block: Block, text: Text) -> Lines:
        name = "" if block.author == self._me else f"{block.author}: "
        return self._first(wrap(ink((name, "magenta"), text), self._width, ink((MARK, ACCENT))), _PROMPT_LINES)

    def _first(self, lines: Lines, most: int) -> Lines:
        if self._whole or len(lines) <= most + 1:
            return lines
        self.has_cut = True
        return [*lines[:most], ink((f"  … {len(lines) - most:,} more lines", QUIET))]


def as_typed(prompt: str) -> str:
    """Without the files that its own words would attach again."""
    words = _ATTACHED.sub("", prompt)
    return _ATTACHED.sub(lambda file: "" if f"@{file[1]}" in words else file[0], prompt)


def beyond(block: Block) -> Lines:
    left = len(block.content) - LONGEST
    return [ink((f"… {left:,} more characters, in block {block.id}", QUIET))] if left > 0 else []


def title(call: Block | None) -> Text:
    """What a tool call does, in the words that a person would use."""
    if call is None:
        return ink("a tool")
    tool, given = (call.detail or {}).get("tool", "a tool"), None
    with suppress(ValueError, RecursionError):
        given = json.loads(call.content)
    given = as_shown(tool, given) if isinstance(given, dict) else {}
    if tool == "apply_patch" and (paths := _PATCHED.findall(str(given.get("input")))):
        return ink((tool, "bold"), " ", ", ".join(paths)[:LONGEST])
    if (main := SUBJECTS.get(tool, "")) not in given:
        return ink((tool, "bold"), " ", call.content[:2000])
    folder = given.get("path" if main == "pattern" else "workdir")
    place = f" in {folder}" if folder else ""
    return ink(("$" if tool == "shell" else tool, "bold"), " ", str(given[main])[:LONGEST], (place, QUIET))


def request(ask: Ask, width: int, is_childs: bool = False) -> Lines:
    """Never shortened, since this is what a reviewer approves from. No line of the source can pass for one of ours."""
    bar = ink(("▌ ", URGENT))
    verb = "run" if ask.tool in ("shell", "kj") else f"use {ask.tool}"
    who = ask.context if is_childs else ask.performer
    if ask.is_question:
        asked = [ink((f"{who} asks", URGENT)), *map(ink, ask.source.replace("\r", "").split("\n"))]
        return [line for each in asked for line in wrap(each, width, bar, bar)]
    lines = wrap(ink((f"{who} asks to {verb}", URGENT), (f" in {ask.cwd}", QUIET)), width, bar, bar)
    for line in stakes.body(ask):
        mark = (line.mark, f"bold {BAD}" if line.kind == "destroys" else QUIET)
        # Every space may matter, so a long line is cut at the margin and not between words.
        for piece in _folded(ink((line.text.replace("\r", "\\r"), _STAKES.get(line.kind, ""))), width - 4):
            lines.append(ink(bar, mark, piece))
            mark = ("  ", "")
    for said in consequences(ask):
        lines += wrap(ink((said, BAD if said.startswith("destroy: ") else QUIET)), width, bar, ink(bar, "  "))
    return lines


def verdict(ask: Ask, width: int) -> Lines:
    mark = ("✓ ", GOOD) if ask.state == "allowed" else ("✗ ", BAD)
    words = "withdrawn" if ask.state == "void" else decided(ask)
    return wrap(ink((words + (f": {ask.reason}" if ask.reason else ""), QUIET)), width, ink(mark))


def _folded(line: Text, width: int) -> Lines:
    ends = accumulate(map(len, chop_cells(line.plain, max(8, width))))
    return list(line.divide(list(ends)[:-1]))


def _diff(diff: str, width: int) -> Lines:
    """A unified diff, with line numbers in place of its headings."""
    lines: Lines = []
    old = new = 0
    for line in diff.split("\n")[2:]:
        if hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            old, new = int(hunk[1]), int(hunk[2])
            lines += [ink(("     ⋮", QUIET))] * bool(lines)
            continue
        sign = line[:1]
        style = {"+": GOOD, "-": BAD}.get(sign, QUIET)
        margin = ink((f"{old if sign == '-' else new:>6} ", QUIET), (f"{sign} ", style))
        for piece in _folded(ink((line[1:], style)), width - 9) if sign in "+- " else []:
            lines.append(ink(margin, piece))
            margin = ink(" " * 9)
        lines += [ink("  ", (line, QUIET))] * (sign not in "+- ")
        old, new = old + (sign != "+"), new + (sign != "-")
    return lines
