"""What a repository holds that a command may change: its refs, HEAD, stash and index."""

import os
import re
from typing import Protocol

from msgspec import Struct

from kaijutsu.host.git import GitFailed

STASH = "refs/stash"
OID = r"[0-9a-f]{40}(?:[0-9a-f]{24})?"


class RunGit(Protocol):
    def __call__(self, *arguments: str, input: bytes = b"", allowed: tuple[int, ...] = (0,)) -> bytes: ...


class Refs(Struct, frozen=True):
    by_name: dict[str, str]
    # A ref's name, or a commit if it is detached.
    head: str
    # Each entry's commit and message, newest first.
    stash: dict[str, str]

    @property
    def tips(self) -> set[str]:
        return {*self.by_name.values(), *self.stash, *([] if self.head.startswith("refs/") else [self.head])}


def read_refs(git: RunGit) -> Refs:
    by_name: dict[str, str] = {}
    for line in _lines(git("for-each-ref", "--format=%(objectname) %(refname) %(symref)")):
        oid, name, target = _parts(rf"({OID}) (refs/\S+) (\S*)", line)
        by_name |= {} if target else {name: oid}
    head = _lines(git("symbolic-ref", "-q", "HEAD", allowed=(0, 1))) or _lines(git("rev-parse", "HEAD"))
    stash = {}
    if by_name.pop(STASH, None):
        for line in _lines(git("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", STASH, "--")):
            oid, message = _parts(rf"({OID}) (.*)", line)
            stash[oid] = message
    return Refs(by_name, _parts(rf"({OID}|refs/\S+)", "".join(head))[0], stash)


def read_index(listed: bytes) -> dict[str, list[str]]:
    """From `ls-files --stage -z`: by path, the "MODE OID STAGE" of its entry, or of each side of its conflict."""
    index: dict[str, list[str]] = {}
    for line in os.fsdecode(listed).split("\0")[:-1]:
        entry, path = _parts(rf"(?s)(\d{{6}} {OID} [0-3])\t(.+)", line)
        index.setdefault(path, []).append(entry)
    return index


def _lines(output: bytes) -> list[str]:
    return output.decode(errors="replace").split("\n")[:-1]


def _parts(pattern: str, line: str) -> tuple[str, ...]:
    """A command can make git in its sandbox print anything, and none of that may become a flag outside."""
    if not (match := re.fullmatch(pattern, line, re.ASCII)) or "\0" in line:
        raise GitFailed(f"git printed {line[:100]!r}")
    return match.groups()
