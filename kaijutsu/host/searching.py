"""A search of a folder, from the patterns to the text that the model reads. It is run in a child process.

ripgrep reads the tree and names the files that may match. Only those are walked and matched here, so the order,
the patterns' meanings and the encodings are the same with ripgrep and without it.
"""

import io
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import regex
from msgspec import Struct

from kaijutsu.host import files, listing, ripgrep
from kaijutsu.host.child_main import OutOfTime
from kaijutsu.host.lent import LentFolder
from kaijutsu.host.loose_pattern import loosened
from kaijutsu.host.text_file import TextFile, folded
from kaijutsu.types.errors import KjError
from kaijutsu.types.peers import Find

LIMIT_SECONDS = 20.0
_MOST_RESULTS = 200
_MOST_CHARACTERS = 100_000
_LONGEST_LINE = 300
_MOST_NAMED = 5
_NOTHING = "[Nothing matches.]"
# The rest of the time is for looking at what ripgrep found.
_RIPGREPS_SHARE = 0.8


class Means(Struct, frozen=True):
    # ripgrep, if there is one.
    program: str | None
    seconds: float


def in_project(find: Find, root: Path, private: Sequence[str], means: Means) -> str:
    """`find.path` is a real path. What is under `root` is named from there."""
    top = Path(find.path)
    if not top.exists():
        raise KjError(f"there is no {top}", "leave out path to search the whole project")
    search = _Search(find, means, lambda path: str(path.relative_to(root) if path.is_relative_to(root) else path))

    def results() -> Iterator[str]:
        glob = find.glob and find.glob.removeprefix(f"{top}/")
        guide = search.guide(top, root, private, glob)
        yield from search.through(listing.walk(top, root, glob, private, guide), files.load)

    return _explained(search.told(results()), find, lambda listed: in_project(listed, root, private, means))


def in_share(find: Find, lent: LentFolder, mount: str, means: Means) -> str:
    """Whatever ripgrep names, only the folder's own walk and reads reach the answer."""
    root = Path(lent.root)
    search = _Search(find, means, lambda path: f"{mount}/{path.relative_to(root)}")

    def results() -> Iterator[str]:
        guide = search.guide(lent.real_path(find.path), root, lent.private, find.glob)
        paths = (root / name for name in lent.walk(find.path, find.glob, guide))
        yield from search.through(paths, lambda path: lent.load(str(path.relative_to(root))))

    with lent:
        answer = search.told(results())
    return _explained(answer, find, lambda listed: in_share(listed, lent, mount, means))


def _explained(answer: str, find: Find, run: Callable[[Find], str]) -> str:
    """A glob that fits no file must not pass for proof that the text is nowhere."""
    if not find.glob or find.expression is None or not answer.startswith(_NOTHING):
        return answer
    if not run(Find(find.path, find.glob, None)).startswith(_NOTHING):
        return answer
    return f"{answer}\n[No file fits the glob, so none was searched. A glob with a slash starts at path.]"


def in_stored(find: Find, raw: bytes, seconds: float) -> str:
    """Its lines are numbered as the read tool numbers them."""
    if (file := TextFile.of(raw)) is None:
        raise KjError(f"{find.path} is not text", "see it with read")
    search = _Search(find, Means(None, seconds), str)
    return search.told(search.through(iter([Path(find.path)]), lambda _: folded(file.text).encode(errors="replace")))


class _Search:
    def __init__(self, find: Find, means: Means, shown: Callable[[Path], str]) -> None:
        self._find = find
        self._means = means
        self._shown = shown
        self._is_whole = True
        self._links: list[str] = []
        self._unloaded: list[str] = []
        self._notes: list[str] = []

    def guide(self, top: Path, root: Path, private: Sequence[str], glob: str | None) -> listing.Guide:
        is_wanted = listing.matcher(glob.removeprefix("./")) if glob else lambda _: True
        if (expression := self._find.expression) is not None:
            regex.compile(expression)

        def note_link(name: str) -> None:
            with suppress(OSError):
                if is_wanted(name) or (top / name).is_dir():
                    self._links.append(self._shown(top / name))

        if self._means.program and top.is_dir():
            seconds = self._means.seconds * _RIPGREPS_SHARE
            # If it finds the pattern too large, it can still list the files.
            for pattern in dict.fromkeys([expression and loosened(expression), None]):
                try:
                    found = ripgrep.shortlist(self._means.program, top, root, private, pattern, is_wanted, seconds)
                except ripgrep.Failed as failure:
                    if pattern is None:
                        self._notes.append(f"[Searched without ripgrep, which failed: {failure}]")
                else:
                    self._is_whole = found.is_whole
                    return listing.Guide(found.holds, note_link)
        return listing.Guide(note_link=note_link)

    def through(self, paths: Iterator[Path], load: Callable[[Path], bytes | None]) -> Iterator[str]:
        find = self._find
        if find.expression is None:
            yield from map(self._shown, paths)
        else:
            matching = line_finder(find.expression, before=find.before, after=find.after)
            gap = ""
            for path in paths:
                try:
                    raw = load(path)
                except (KjError, OSError):
                    self._unloaded.append(self._shown(path))
                    continue
                results = matching(name := self._shown(path), raw)
                if (first := next(results, None)) is None:
                    continue
                if find.files_only:
                    yield name
                elif find.count:
                    yield f"{name}:{1 + sum(1 for _ in results)}"
                else:
                    yield gap + first
                    yield from results
                    gap = "--\n" if find.before or find.after else ""
        if not self._is_whole:
            raise OutOfTime

    def told(self, results: Iterator[str]) -> str:
        text = gathered(results, self._means.seconds)
        passed_over = {
            "Links were passed over": self._links,
            "Files that are too large or cannot be read were passed over": self._unloaded,
        }
        for what, names in passed_over.items():
            if names:
                more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
                self._notes.append(f"[{what}: {', '.join(sorted(names)[:_MOST_NAMED])}{more}]")
        return "\n".join([text, *self._notes])


def line_finder(
    expression: str, deadline: float | None = None, *, before: int = 0, after: int = 0
) -> Callable[[str, bytes | None], Iterator[str]]:
    """Given a file's name and bytes, it gives each line that matches, with the lines around it as grep shows them."""
    pattern = regex.compile(expression)

    def matching(name: str, raw: bytes | None) -> Iterator[str]:
        def shown(number: int, line: str, mark: str) -> str:
            return f"{name}{mark}{number}{mark}{line[:_LONGEST_LINE]}" + " [line cut]" * (len(line) > _LONGEST_LINE)

        file = TextFile.of(raw or b"")
        earlier: deque[tuple[int, str]] = deque(maxlen=before)
        result: list[str] = []
        last_match = last_shown = 0
        for number, line in enumerate(io.StringIO(file.text if file else "", newline="\n"), 1):
            bare = line.rstrip("\r\n")
            if pattern.search(bare, timeout=deadline and max(deadline - time.monotonic(), 0.001)):
                if result:
                    yield "\n".join(result)
                is_apart = bool(before or after) and 0 < last_shown < number - len(earlier) - 1
                result = [*["--"] * is_apart, *(shown(*one, "-") for one in earlier), shown(number, bare, ":")]
                last_match = last_shown = number
                earlier.clear()
            elif result:
                result.append(shown(number, bare, "-"))
                last_shown = number
            else:
                earlier.append((number, bare))
            if result and number == last_match + after:
                yield "\n".join(result)
                result = []
        if result:
            yield "\n".join(result)

    return matching


def gathered(results: Iterator[str], seconds: float = LIMIT_SECONDS) -> str:
    found: list[str] = []
    room = _MOST_CHARACTERS
    try:
        for result in results:
            if len(found) == _MOST_RESULTS or room < 0:
                found.append("[There are more; narrow the search.]")
                break
            found.append(result)
            room -= len(result)
    except (OutOfTime, TimeoutError):
        found.append(f"[Stopped after {seconds:g} seconds; narrow the search.]")
    except (regex.error, ValueError, OverflowError, KeyError) as error:
        raise KjError(f"the pattern is not valid: {error}") from error
    except RecursionError as error:
        raise KjError("the pattern is not valid: it is nested too deeply") from error
    return "\n".join(found) or _NOTHING
