"""Reads guides, which are AGENTS.md and CLAUDE.md files, with the files that they import."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from kaijutsu.cluster.bounded import MIB
from kaijutsu.cluster.home import expanded
from kaijutsu.host.project import PROSE, Project
from kaijutsu.host.prose import Unreadable, read_prose
from kaijutsu.types.text import storable

NAMES = ("AGENTS.md", "CLAUDE.md")
_MOST_FILES = 100
_FENCE = re.compile(r"[ \t>]*(`{3,}(?!.*`)|~{3,})(.*)")
_CODE = re.compile(r"``[^\n]{1,500}?``|`[^`\n]*`")
_MENTION = re.compile(r"(?<![^\s(*_\[])@((?:\\ |[^\s`#\"<>()\[\]]){1,1000})")
# Where there is no such file, @alice and @types/node are a person and a package, and not a mistake.
_LIKE_A_FILE = re.compile(r"(\.{0,2}|~)/.*|.*/.*\.[A-Za-z]\w{0,4}")

# Says why a file may not be read, if so, given the path that names it and the file in which that path is written.
Limit = Callable[[Path, Path], str | None]


class Reading:
    """No file is given twice, however many guides import it or link to it."""

    def __init__(self, project: Project | None, private: Sequence[str]) -> None:
        self.files: list[str] = []
        self.problems: list[str] = []
        self._project, self._private = project, private
        self._seen: set[Path] = set()
        self._characters = 0

    def own(self, file: Path) -> str:
        """The user's own guide may link anywhere, and import the prose that lies beside or below it."""
        real = _real(file)

        def limit(path: Path, _: Path) -> str | None:
            is_near = _real(path).is_relative_to(real.parent) and _real(path).suffix.lower() in PROSE
            return None if path == file or is_near else f"it is not a Markdown or text file in {real.parent}"

        if not os.path.lexists(file):
            return ""
        return "\n\n".join(self._sections(file, "The user's own guide says:", limit, []))

    def of_folder(self, folder: Path) -> str:
        """Its AGENTS.md, or its CLAUDE.md if there is none that can be used."""
        assert self._project
        sections: list[str] = []
        for file in (folder / name for name in NAMES if os.path.lexists(folder / name)):
            name = self._name(file)
            is_below = folder not in self._project.levels
            heading = (
                f"For work under {self._name(folder)}, {name} says:" if is_below else f"The project's {name} says:"
            )
            sections += self._sections(file, heading, self._outside_project, [])
            if _real(file) in self._seen:
                break
        return "\n\n".join(sections)

    def _outside_project(self, path: Path, named_in: Path) -> str | None:
        assert self._project
        if any(_real(path).is_relative_to(private) for private in self._private):
            return "it is one of the kernel's own files"
        return self._project.objection(path, named_in)

    def _sections(self, file: Path, heading: str, limit: Limit, importers: list[Path]) -> Iterator[str]:
        real, name = _real(file), self._name(file)
        subject = f"{name}, which {self._name(importers[-1])} imports," if importers else name
        if real in map(_real, importers):
            yield self._problem(f"{subject} closes a circle of imports, and is given only once.")
        if real in self._seen:
            return
        try:
            if objection := limit(file, _real(importers[-1]) if importers else file):
                raise Unreadable(objection)
            text = self._read(file)
        except Unreadable as error:
            yield self._problem(f"{subject} was left out: {error.in_one_line}.")
            return
        if not text:
            return
        self._seen.add(real)
        self.files.append(name)
        yield f"{heading or f'{subject} says:'}\n\n{text}"
        for imported in _imports(text, real.parent):
            if len(self.files) >= _MOST_FILES or len(self.problems) >= _MOST_FILES:
                yield self._problem(f"The further imports of {name} were left out: there are over {_MOST_FILES}.")
                break
            yield from self._sections(imported, "", limit, [*importers, file])

    def _read(self, file: Path) -> str:
        text = read_prose(file).strip()
        if self._characters + len(text) > MIB:
            raise Unreadable("with it, the guides would be over 1 MiB")
        self._characters += len(text)
        return text

    def _problem(self, sentence: str) -> str:
        self.problems.append(sentence := storable(sentence))
        return f"[{sentence}]"

    def _name(self, path: Path) -> str:
        return storable(self._project.name(path) if self._project else str(path))


def _imports(text: str, folder: Path) -> Iterator[Path]:
    mentions = (mention for line in _prose_lines(text) for mention in _MENTION.findall(_CODE.sub(" ", line)))
    for written in dict.fromkeys(mention.rstrip(".,;:!?*_'。、").replace("\\ ", " ") for mention in mentions):
        path = Path(os.path.normpath(folder / expanded(written)))
        # Path.is_file would raise for a name that is too long.
        if os.path.isfile(path) or path.suffix.lower() in PROSE or _LIKE_A_FILE.fullmatch(written):  # noqa: PTH113
            yield path


def _prose_lines(text: str) -> Iterator[str]:
    """Those that hold an @, outside fenced code."""
    opened = ""
    for line in text.split("\n") if "@" in text else ():
        fence = _FENCE.match(line)
        if opened:
            opened = "" if fence and fence[1].startswith(opened) and not fence[2].strip() else opened
        elif fence:
            opened = fence[1]
        elif "@" in line:
            yield line


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
