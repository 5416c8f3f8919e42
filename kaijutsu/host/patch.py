"""The patch format that OpenAI trains its models on, read and applied as Codex does."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from kaijutsu.host.nearest import nearest_text
from kaijutsu.host.text_file import lines_of
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import one_line

BEGIN, END = "*** Begin Patch", "*** End Patch"
_HEADER = re.compile(r"\*\*\* (Add|Delete|Update) File: (.+)")
_MOVE, _END_OF_FILE = "*** Move to: ", "*** End of File"
_HEREDOC = re.compile(r"""(?:apply_patch +)?<<(['"]?)EOF\1\n(.*)\nEOF""", re.S)
_PLAIN = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u201a\u201b", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f", '"')
    | dict.fromkeys([*map(chr, range(0x2002, 0x200B)), "\u00a0", "\u202f", "\u205f", "\u3000"], " ")
)
# Lines are compared in each of these forms in turn, until they are found.
_FORMS: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip, lambda line: line.strip().translate(_PLAIN))


@dataclass
class Chunk:
    # Lines that come before it, such as those of its class and its function.
    landmarks: list[str] = field(default_factory=list)
    # Each with its sign: " ", "-" or "+".
    lines: list[tuple[str, str]] = field(default_factory=list)
    ends_file: bool = False


@dataclass
class Section:
    """What a patch does to one file."""

    action: str
    path: str
    moved_to: str | None = None
    chunks: list[Chunk] = field(default_factory=list)

    @property
    def added(self) -> str:
        return "".join(f"{text}\n" for chunk in self.chunks for _, text in chunk.lines)


def bare(patch: str) -> str:
    """Without the here-document that some models put around it."""
    patch = patch.replace("\r\n", "\n").strip()
    return wrapped[2].strip() if (wrapped := _HEREDOC.fullmatch(patch)) else patch


def is_command(command: str) -> bool:
    """Whether a shell command is only `apply_patch` with a here-document, which Codex takes as a call of the tool."""
    return command.lstrip().startswith("apply_patch ") and bare(command).startswith(BEGIN)


def parse(patch: str) -> list[Section]:
    """Raises ValueError, which names the line at fault."""
    lines = bare(patch).split("\n")
    if lines[0].strip() != BEGIN or lines[-1].strip() != END:
        raise ValueError(f"a patch begins with the line {BEGIN}, and ends with the line {END}")
    sections: list[Section] = []
    for number, line in enumerate(lines[1:-1], 2):
        # In an update, an indented header is a line of context.
        is_updating = bool(sections) and sections[-1].action == "Update"
        if header := _HEADER.fullmatch(line.rstrip() if is_updating else line.strip()):
            sections.append(Section(header[1], header[2].strip()))
        elif not (sections and _take(sections[-1], line)) and line.strip():
            raise ValueError(
                f"line {number} of the patch, {one_line(line, 80)!r}, is out of place; a file begins with "
                "*** Add File: PATH, *** Delete File: PATH or *** Update File: PATH, and its lines with +, - or a space"
            )
    if not sections:
        raise ValueError("the patch names no file")
    for section in sections:
        is_idle = not (section.chunks or section.moved_to)
        if section.action == "Update" and (is_idle or not all(chunk.lines for chunk in section.chunks)):
            raise ValueError(f"the update of {section.path} has a part with no lines")
    return sections


def _take(section: Section, line: str) -> bool:
    """Whether the line belongs in the section."""
    chunks = section.chunks
    if section.action == "Delete" or (section.action == "Add" and not line.startswith("+")):
        return False
    if line.startswith(_MOVE) and not (chunks or section.moved_to):
        section.moved_to = line.removeprefix(_MOVE).strip()
    elif line.rstrip() == "@@" or line.startswith("@@ "):
        if not chunks or chunks[-1].lines:
            chunks.append(Chunk())
        chunks[-1].landmarks += [line[3:]] if line[3:].strip() else []
    elif line.rstrip() == _END_OF_FILE and chunks:
        chunks[-1].ends_file = True
    elif line[:1] in (" ", "-", "+") or (not line and chunks):
        if chunks and chunks[-1].ends_file:
            return False
        chunks += [] if chunks else [Chunk()]
        chunks[-1].lines.append((line[:1] or " ", line[1:]))
    else:
        return False
    return True


def updated(text: str, chunks: list[Chunk]) -> str:
    """Lines of context stay as the file has them, and so do its line endings and the lack of a last one."""
    ending = "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"
    is_unended = bool(text) and not text.endswith("\n")
    old = lines_of(text + ending * is_unended)
    finder, new, appended, done = _Finder(old), list[str](), list[str](), 0
    for chunk in chunks:
        place, lines = _placed(chunk, finder, done, text)
        if place is None:
            appended += [line + ending for _, line in lines]
            continue
        new, done = new + old[done:place], place
        for sign, line in lines:
            new += [] if sign == "-" else [old[done] if sign == " " else line + ending]
            done += sign != "+"
    whole = "".join([*new, *old[done:], *appended])
    return whole.removesuffix(ending) if is_unended else whole


class _Finder:
    def __init__(self, lines: list[str]) -> None:
        self._forms = [[line.removesuffix("\n").removesuffix("\r") for line in lines]]

    def find(self, sought: list[str], start: int, ends_file: bool = False) -> int | None:
        last = len(self._forms[0]) - len(sought)
        for number, form in enumerate(_FORMS):
            if number == len(self._forms):
                self._forms.append(list(map(form, self._forms[0])))
            lines, wanted = self._forms[number], list(map(form, sought))
            for at in range(max(start, last) if ends_file else start, last + 1):
                if lines[at] == wanted[0] and lines[at : at + len(wanted)] == wanted:
                    return at
        return None


def _placed(chunk: Chunk, finder: _Finder, start: int, text: str) -> tuple[int | None, list[tuple[str, str]]]:
    """Where a chunk begins, and its lines. One that only adds goes at the file's end, which is None."""
    for landmark in chunk.landmarks:
        if (found := finder.find([landmark], start)) is None:
            hint = nearest_text(text, landmark) or "after @@ give a whole line of the file, or nothing"
            raise KjError(f"the line {landmark!r} is not in the file{_after(start)}", hint)
        start = found + 1
    lines = list(chunk.lines)
    while True:
        if not (sought := [line for sign, line in lines if sign != "+"]):
            return None, lines
        if (found := finder.find(sought, start, chunk.ends_file)) is not None:
            return found, lines
        # A blank line at the end may only part it from what follows.
        if lines[-1] != (" ", ""):
            hint = nearest_text(text, "\n".join(sought)) or "read the file again"
            raise KjError(f"the lines from {one_line(sought[0], 80)!r} are not in the file{_after(start)}", hint)
        lines.pop()


def _after(line: int) -> str:
    return f" after line {line}" if line else ""
