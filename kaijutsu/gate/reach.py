"""Where a statement's words lead outside the context's folder, which a rule learned for that folder does not cover.

Most programs' flags are not known here, so every word is taken for a path, and so is every part of one that could be.
A word that is no path, such as `origin`, then simply names something in the folder.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from posixpath import basename, dirname, join, normpath

from kaijutsu.gate.finding import Finding, Word
from kaijutsu.gate.world import Files
from kaijutsu.types.plans import Outside
from kaijutsu.types.text import one_line

# Each part of a path costs a system call.
_MOST_PARTS = 12_000
_MOST_TREES = 20
_MOST_REPORTED = 20
_MOST_BASES = 32
_DEVICES = ("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr")
_URL = re.compile(r"\b(?!file:)[a-z][a-z0-9+]{1,15}(?<!file)://[^\s'\"]*")
_SEPARATORS = re.compile(r"[\s=:,;@'\"`()<>|&\[\]{}]+")
_ASSIGNED = re.compile(r"[\w.-]+=(.*)", re.S)
_SHORT_FLAGS = re.compile(r"-[A-Za-z0-9]{1,16}")
_CHANGES_FOLDER = re.compile(r"(?:-[A-Za-z]*C|--(?:directory|chdir|cwd|dir|prefix|work-tree)(?:=|\Z))(.*)", re.S)
_READS_NAMES = re.compile(r"--(files0?-from|pathspec-from-file)(=.*)?", re.S)
# Flags whose value is prose, and may hold anything.
_MESSAGE = {"git": re.compile(r"-[aqsnv]*m|--message"), "gh": re.compile(r"--title|--body")}
_WRITES_MESSAGES = ("commit", "tag", "merge", "stash", "notes", "pr", "issue")
_INSTALLERS = ("npm", "pnpm", "yarn", "bun")
_COPIERS = ("cp", "install", "rsync", "scp")
_FOLLOWS_LINKS = re.compile(r"-[A-Za-z]{0,16}[LH][A-Za-z]{0,16}|--(dereference|copy-links|copy-unsafe-links|follow)")
_WALKERS = (*_COPIERS, "chmod", "chown", "chgrp", "tar", "du", "rg")
_MOVES_LINKS = (*_COPIERS, "ln", "mv", "tar", "unzip", "git")
_REMOVERS = ("rm", "rmdir")
# To these a device is a file like any other, and not somewhere to send output.
_CHANGE_ENTRIES = (*_REMOVERS, "unlink", "mv", "chmod", "chown", "chgrp")
_TOO_MANY = Outside("unknown", "more paths than can be checked")


class Reach:
    """One for each plan, since a statement may leave a link for a later one to follow."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._parts_left = _MOST_PARTS
        self._trees_left = _MOST_TREES
        self._may_have_linked = False
        self._may_have_moved = False

    def of_command(self, folders: Iterable[str | None], words: Sequence[Word], finding: Finding) -> list[Outside]:
        program = basename(words[0].text or "")
        arguments = dict(_arguments(program, words))
        texts = [word.text for word in arguments.values() if word.text is not None]
        bases, found = self._starts(folders)
        bases = _with_named_folders(bases, texts)
        for place, word in arguments.items():
            found += self._of_word(bases, word.text, place)
        if self._parts_left < 0:
            return _summed_up([*found, _TOO_MANY])
        for base in bases:
            found += self._of_program(base, program, texts, finding)
        if self._may_have_linked and finding.effect != "read" and program != "git":
            found += self._through_new_folders(bases, texts)
        self._may_have_moved |= program in ("pushd", "popd")
        self._may_have_linked |= program in _MOVES_LINKS and finding.effect != "read"
        return _summed_up(found)

    def of_path(self, folders: Iterable[str | None], path: str | None) -> list[Outside]:
        """For a redirect or a `cd`, whose second word is a path and nothing else."""
        bases, found = self._starts(folders)
        if path is None:
            return [*found, _unknown("a path that is known only at run time")]
        found += [outside for base in bases if (outside := self._of_path(base, path, 1))]
        return _summed_up(found + (self._through_new_folders(bases, [path]) if self._may_have_linked else []))

    def of_texts(self, texts: Iterable[str]) -> list[Outside]:
        """For the strings in a tool's input, of which only some are paths."""
        paths = (part for text in texts if "\n" not in text for part in self._paths_in_prose(text))
        return _summed_up([outside for path in paths if (outside := self._of_path(self._files.root, path, None))])

    def _starts(self, folders: Iterable[str | None]) -> tuple[list[str], list[Outside]]:
        """The folders that relative paths may start from, and those of them that are outside already."""
        bases = sorted(folder for folder in folders if folder)
        is_lost = None in folders or self._may_have_moved
        found = [_unknown("a folder that is known only at run time")] if is_lost else []
        return bases, found + [outside for base in bases if (outside := self._of_path(self._files.root, base, None))]

    def _of_word(self, bases: list[str], text: str | None, place: int) -> list[Outside]:
        if text is None:
            return [_unknown("a word that is known only at run time")]
        if self._parts_left < 0:
            return [_TOO_MANY]
        paths = dict.fromkeys([*_whole_paths(text), *self._paths_in_prose(text)])
        return [outside for path in paths for base in bases if (outside := self._of_path(base, path, place))]

    def _paths_in_prose(self, text: str) -> Iterator[str]:
        """Among other words, `/api/users` is no path unless there is an `/api`."""
        for part in dict.fromkeys(_SEPARATORS.split(_URL.sub(" ", text))):
            if part.startswith("/"):
                self._parts_left -= 1
                if self._parts_left < 0 or self._files.is_folder("/" + part.lstrip("/").partition("/")[0]):
                    yield part
            elif "/" in part or part in ("..", "~"):
                yield part

    def _of_path(self, base: str, path: str, place: int | None) -> Outside | None:
        if path in _DEVICES:
            return None
        self._parts_left -= 1 + path.count("/")
        if self._parts_left < 0:
            return _TOO_MANY
        if re.match(r"~[A-Za-z_]*(/|\Z)", path):
            return Outside("named", one_line(path, 300), place)
        whole = join(base, path)
        if self._files.is_in_root(whole):
            return None
        real = self._files.real(whole)
        if real != normpath(whole) and normpath(whole).startswith(self._files.root.rstrip("/") + "/"):
            return Outside("linked", one_line(f"{real}, through the link in {path}", 600))
        return Outside("named", one_line(real, 300), place)

    def _of_program(self, base: str, program: str, texts: list[str], finding: Finding) -> Iterator[Outside]:
        """What some programs reach although no word of theirs is a path outside."""
        operands = [text for text in texts if not text.startswith("-")]
        if {"--global", "--system"} & set(texts) or (program in _INSTALLERS and "-g" in texts):
            yield Outside("named", "what is set or installed for the whole machine")
        if any(map(_READS_NAMES.fullmatch, texts)) or (program == "tar" and "-T" in texts):
            yield _unknown("paths that it reads from a file")
        if program in ("scp", "rsync") and any(re.match(r"[^/]+:", operand) for operand in operands):
            yield Outside("named", "another machine")
        if program in _REMOVERS and self._files.root in (self._files.real(join(base, path)) for path in operands):
            yield Outside("named", "the folder itself")
        if program in _CHANGE_ENTRIES:
            yield from (Outside("named", operand) for operand in operands if operand in _DEVICES)
        # A link's target is read from the folder that the link is in.
        if program == "ln" and operands[1:]:
            yield from filter(None, [self._of_path(join(base, dirname(operands[-1])), operands[0], None)])
        for tree in dict.fromkeys([*finding.trees, *_followed(program, texts, operands)]):
            if outside := self._of_path(base, tree, None):
                yield outside
            elif self._files.is_folder(join(base, tree)):
                self._trees_left -= 1
                if self._trees_left < 0 or not self._files.is_plain(join(base, tree)):
                    yield _unknown(f"whatever the links and odd names under {one_line(tree, 300)} lead to")

    def _through_new_folders(self, bases: list[str], texts: list[str]) -> list[Outside]:
        """A folder that is not there yet may turn out to be a link that an earlier statement made or moved."""
        return [
            _unknown(f"{one_line(text, 300)}, which an earlier statement may turn into a link")
            for text in texts
            for base in bases
            if not text.startswith("-") and not self._files.is_folder(dirname(join(base, text)))
        ]


def _arguments(program: str, words: Sequence[Word]) -> Iterator[tuple[int, Word]]:
    """Each argument with its place, but for the text of a message."""
    flag = _MESSAGE.get(program) if words[1:] and words[1].text in _WRITES_MESSAGES else None
    is_message = False
    for place, word in enumerate(words[1:], 1):
        if not (is_message and word.is_single):
            yield place, word
        flag = None if word.text == "--" else flag
        is_message = bool(flag and not is_message and flag.fullmatch(word.text or ""))


def _whole_paths(text: str) -> Iterator[str]:
    """The word, the value in `--out=PATH` or `of=PATH`, and whatever could be the value in `-xfPATH`."""
    yield text.removeprefix("file://").removeprefix("@")
    if assigned := _ASSIGNED.fullmatch(text):
        yield assigned[1]
    if flags := _SHORT_FLAGS.match(text):
        yield from (text[start:] for start in range(2, flags.end() + 1))


def _with_named_folders(bases: list[str], texts: list[str]) -> list[str]:
    """After `-C DIR`, a relative path may start from either folder."""
    for text, following in zip(texts, [*texts[1:], ""], strict=False):
        if (flag := _CHANGES_FOLDER.fullmatch(text)) and len(bases) < _MOST_BASES:
            bases = list(dict.fromkeys([*bases, *(join(base, flag[1] or following) for base in bases)]))
    return bases


def _followed(program: str, texts: list[str], operands: list[str]) -> list[str]:
    """The paths under which a program follows links."""
    follows = program == "zip" or (program in _WALKERS and any(map(_FOLLOWS_LINKS.fullmatch, texts)))
    follows |= program == "tar" and any(re.fullmatch(r"-?[a-zA-Z]{0,16}h[a-zA-Z]{0,16}", text) for text in texts[:3])
    trees = operands if follows else []
    if program in _COPIERS and operands:
        # A copy writes through a link that is already at its destination, which comes first after -t.
        named = [text.partition("=")[2] for text in texts if text.startswith("--target-directory=")]
        targets = named or [operands[0 if "-t" in texts else -1]]
        merges = any(re.fullmatch(r"-\w{0,16}T\w{0,16}|--no-target-directory", text) for text in texts)
        names = ["" if merges else basename(path.rstrip("/")) for path in operands if path not in targets]
        trees = [*trees, *(join(target, name) for target in targets[:1] for name in names)]
    return trees


def _unknown(what: str) -> Outside:
    return Outside("unknown", what)


def _summed_up(found: list[Outside]) -> list[Outside]:
    distinct = list(dict.fromkeys(found))
    if len(distinct) <= _MOST_REPORTED:
        return distinct
    return [*distinct[:_MOST_REPORTED], _TOO_MANY]
