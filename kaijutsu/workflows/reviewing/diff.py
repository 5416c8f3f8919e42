"""Reads what `git diff` prints."""

import codecs
import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from kaijutsu.types.errors import KjError
from kaijutsu.types.text import storable

Side = Literal["old", "new"]

_HUNK = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_QUOTED = re.compile(rb'"((?:[^"\\]|\\.)*)"')
_HINT = "give it whole, as `git diff` prints it with no colour"


class Line(Struct, array_like=True):
    """A removed line has no new number, and an added one no old."""

    old: int | None
    new: int | None
    text: str
    ends_bare: bool = False

    def number(self, side: Side) -> int | None:
        return self.old if side == "old" else self.new

    @property
    def signed(self) -> str:
        return ("+" if self.old is None else "-" if self.new is None else " ") + self.text


class Hunk(Struct):
    header: str
    lines: list[Line]


class File(Struct):
    path: str
    status: str = "changed"
    old_path: str | None = None
    is_binary: bool = False
    new_mode: str | None = None
    added: int = 0
    removed: int = 0
    hunks: list[Hunk] = []

    def span(self, side: Side, first: int, last: int, end_side: Side | None = None) -> list[Line]:
        """The lines from one number to another, or none unless one hunk holds both."""
        for hunk in self.hunks:
            starts, ends = ([line.number(each) for line in hunk.lines] for each in (side, end_side or side))
            if first in starts and last in ends:
                return hunk.lines[starts.index(first) : ends.index(last) + 1]
        return []

    @property
    def summary(self) -> str:
        facts = [
            f"{self.status} from {self.old_path}" if self.old_path else self.status,
            "binary" * self.is_binary,
            f"mode {self.new_mode}" if self.new_mode else "",
            f"+{self.added} -{self.removed}" * bool(self.hunks),
        ]
        return ", ".join(filter(None, facts))


def read_diff(raw: bytes, skips_merges: bool = False) -> list[File]:
    files: list[File] = []
    is_merge = False
    # Only a line feed ends a line. Carriage returns and form feeds are content.
    lines = iter(raw.removesuffix(b"\n").split(b"\n"))
    for line in (line.removesuffix(b"\r") for line in lines):
        if line.startswith(b"diff --"):
            is_merge = line.startswith((b"diff --cc ", b"diff --combined "))
        if is_merge and skips_merges:
            continue
        if is_merge:
            raise KjError("that is the combined diff of a merge", "compare with one parent, as `git diff HEAD` does")
        if line.startswith(b"diff --git "):
            path = _header_path(line[11:])
            # A file that becomes a link is printed twice: deleted, then added.
            if files and files[-1].path == path and files[-1].status == "deleted":
                files[-1].status = "replaced"
            else:
                files.append(File(path))
        elif not files:
            continue
        elif counts := _HUNK.match(line):
            _read_hunk(files[-1], counts, lines)
        elif line.startswith(b"\\") and files[-1].hunks:
            files[-1].hunks[-1].lines[-1].ends_bare = True
        else:
            _read_header(files[-1], line)
    if not files:
        raise KjError("that is not a git diff", _HINT)
    return files


def _name(raw: bytes) -> str:
    quoted = _QUOTED.match(raw)
    name = codecs.decode(quoted[1], "unicode_escape", "replace").encode("latin-1", "replace") if quoted else raw
    return storable(name.decode(errors="backslashreplace"))


def _header_path(both: bytes) -> str:
    """Spaces are not quoted here, but the two names are the same unless a later line gives them."""
    old, new = _name(both[: len(both) // 2]), _name(both[len(both) // 2 + 1 :])
    # The prefix is b/ unless git is set to use another, or none.
    return new if old == new else new.partition("/")[2]


def _read_header(file: File, line: bytes) -> None:
    if moved := re.match(rb"(rename|copy) (from|to) (.*)", line):
        file.status = "renamed" if moved[1] == b"rename" else "copied"
        setattr(file, "old_path" if moved[2] == b"from" else "path", _name(moved[3]))
    elif line.startswith((b"new file mode", b"deleted file mode")) and file.status == "changed":
        file.status = "added" if line.startswith(b"new") else "deleted"
    elif line.startswith(b"+++ ") and (name := _name(line[4:].partition(b"\t")[0])) not in (file.path, "/dev/null"):
        file.path = name.partition("/")[2] or name
    elif line.startswith(b"new mode "):
        file.new_mode = _name(line[9:])
    elif line.startswith((b"Binary files ", b"GIT binary patch")):
        file.is_binary = True


def _read_hunk(file: File, counts: re.Match[bytes], lines: Iterator[bytes]) -> None:
    """The counts say where it ends, since a removed line can look like a header."""
    old, new = int(counts[1]), int(counts[3])
    old_end, new_end = old + int(counts[2] or 1), new + int(counts[4] or 1)
    hunk = Hunk(storable(counts.string.decode(errors="replace")), [])
    while old < old_end or new < new_end or not hunk.lines:
        line = next(lines, b"?")
        sign = line[:1] or b" "
        if sign == b"\\" and hunk.lines:
            hunk.lines[-1].ends_bare = True
            continue
        if sign not in b" +-":
            raise KjError(f"the diff of {file.path} is cut short at {hunk.header}", _HINT)
        text = storable(line[1:].removesuffix(b"\r").decode(errors="replace"))
        hunk.lines.append(Line(None if sign == b"+" else old, None if sign == b"-" else new, text))
        old, new = old + (sign != b"+"), new + (sign != b"-")
        file.added, file.removed = file.added + (sign == b"+"), file.removed + (sign == b"-")
    file.hunks.append(hunk)
