"""What a model most likely meant, when the text or the file that it named is not there."""

import difflib
import heapq
import itertools
import os
import re
import unicodedata
from contextlib import suppress
from pathlib import Path

_MOST_PROBES = 3
_MOST_PIECES = 16
_MOST_CANDIDATES = 6
_MOST_WORDS = 400
_MOST_LINES = 40
_LONGEST_LINE = 500
_MOST_ENTRIES = 5000
_LEAST_ALIKE = 0.5
_WORD = re.compile(r"\w{1,4}|\S")


def nearest_text(text: str, wanted: str) -> str | None:
    """The lines that are most like `wanted`, numbered as `read` gives them. None if none is much like it."""
    lines, sought = text.removesuffix("\n").split("\n"), wanted.strip("\r\n").split("\n")
    # Where a few of the longest lines might be, each found by the short pieces that a slip leaves whole.
    starts: set[int] = set()
    for place, probe in heapq.nlargest(_MOST_PROBES, enumerate(map(str.strip, sought)), lambda each: len(each[1])):
        pieces = {probe[at : at + 3] for at in range(0, len(probe) - 2, 1 + len(probe) // _MOST_PIECES)}
        counts = ((sum(map(line.__contains__, pieces)), -len(line), -at) for at, line in enumerate(lines))
        starts |= {max(0, -at - place) for count, _, at in heapq.nlargest(_MOST_CANDIDATES, counts) if count}

    def likeness(start: int) -> float:
        passage = "\n".join(_around(line, sought) for line in lines[start : start + min(len(sought), _MOST_WORDS)])
        ours, theirs = _words(wanted), _words(passage)
        blocks = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
        # It may be only part of a line, so what the passage has besides counts for little.
        return sum(block.size for block in blocks) / (0.9 * len(ours) + 0.1 * min(len(theirs), 4 * len(ours)))

    best, start = max(((likeness(start), -start) for start in starts), default=(0, 0))
    if best < _LEAST_ALIKE:
        return None
    # A line more on each side, since one may have been left out.
    first, end = max(0, -start - 1), min(len(lines), -start + len(sought) + 1)
    shown = [f"{at + 1}|{_around(lines[at], sought)}" for at in range(first, min(end, first + _MOST_LINES))]
    rest = [f"[and on to line {end}]"] * (end > first + _MOST_LINES)
    return "\n".join(["the nearest text is:", *shown, *rest, ""])


def _words(text: str) -> list[str]:
    return [word[0] for word in itertools.islice(_WORD.finditer(text), _MOST_WORDS)]


def _around(line: str, sought: list[str]) -> str:
    """Of a long line, the part where the sought text would be."""
    if len(line := line.rstrip("\r")) <= _LONGEST_LINE:
        return line
    probe = sought[0].strip()[:_LONGEST_LINE]
    found = (at for skip in range(0, len(probe), 8) if (at := line.find(probe[skip : skip + 16])) >= 0)
    start = max(0, next(found, 0) - _LONGEST_LINE // 4)
    return "…" * bool(start) + line[start : start + _LONGEST_LINE] + "…" * (start + _LONGEST_LINE < len(line))


def near_paths(missing: Path) -> list[Path]:
    """The paths that exist and differ from it a little, in its first part that does not exist."""
    folder = next(parent for parent in missing.parents if parent.is_dir())
    wrong, *rest = missing.relative_to(folder).parts
    names: dict[str, list[str]] = {}
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in itertools.islice(entries, _MOST_ENTRIES):
            names.setdefault(_plain(entry.name), []).append(entry.name)
    if (plain := _plain(wrong)) in names:
        alike = [plain]
    else:
        same_stem = sorted(name for name in names if name.partition(".")[0] == plain.partition(".")[0] != "")
        alike = list(dict.fromkeys([*same_stem, *difflib.get_close_matches(plain, names, cutoff=0.75)]))
    paths = (folder.joinpath(name, *rest) for key in alike for name in sorted(names[key]))
    return [path for path in paths if os.path.lexists(path)][:3]


def _plain(name: str) -> str:
    """Without the differences that cannot be seen, and those of case."""
    return unicodedata.normalize("NFKC", name).casefold().replace("\u2019", "'")


def odd_characters(name: str) -> list[str]:
    """Those that look like another, such as "U+202F"."""
    odd = (c for c in dict.fromkeys(name) if (c.isspace() and c != " ") or c == "\u2019" or unicodedata.combining(c))
    return [f"U+{ord(character):04X}" for character in odd]
