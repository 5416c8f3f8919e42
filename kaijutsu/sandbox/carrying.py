"""Brings what a command did to its copy of a repository over to the real one, as far as that is safe.

Git checks every object and path on the way. History only grows, and nothing comes that git would later run.
"""

import os
import re
import time
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from msgspec import Struct

from kaijutsu.host.git import GitFailed
from kaijutsu.sandbox.git_state import OID, STASH, Refs, RunGit, read_index, read_refs
from kaijutsu.sandbox.inside.mirror import UNDER_WAY
from kaijutsu.sandbox.repositories import GITLINK, Repository, gitlinks

KEPT = "refs/kj/kept"
_BRANCH, _TAG, _REMOTE = "refs/heads/", "refs/tags/", "refs/remotes/"
_REASON = "kj: from the sandbox"
_HEADS = [name for name in UNDER_WAY if name.endswith("_HEAD")]
_MOST_LOOSE = 100
_LOCK_SECONDS = 2
_NEW_SUBMODULE = "it adds a submodule, whose settings git would obey"


class State(Struct, frozen=True):
    refs: Refs
    # As `ls-files --stage -z` prints it.
    index: bytes
    # The files of a merge that is under way, and the settings, by name. One that is absent is None.
    files: dict[str, bytes | None]


class Carrier:
    def __init__(self, repository: Repository, inside: RunGit, old: State, new: State, own: set[str]) -> None:
        """`own` has the branches and stash entries that this sandbox made, and is kept up to date."""
        self._repository, self._git, self._inside = repository, repository.run, inside
        self._old, self._new, self._own = old, new, own
        self._submodules: set[str] | None = None
        self.refusals: list[str] = []

    def carry(self) -> None:
        old, new = self._old.refs, self._new.refs
        staged = self._staged()
        blobs = {entry.split()[1] for entries in staged.values() for entry in entries if not entry.startswith(GITLINK)}
        begun = [self._new.files[name] for name in _HEADS if self._new.files[name] != self._old.files[name]]
        merged = {oid for content in begun for oid in _oids_in(content)}
        self._bring_objects(((new.tips | merged) - old.tips) | blobs)
        if old != new:
            real = read_refs(self._git)
            for name in sorted(name for name, oid in new.by_name.items() if oid != old.by_name.get(name)):
                self._attempt(name, self._move, name, real)
            if new.head != old.head:
                self._attempt("HEAD", self._switch, real)
            for name in sorted(old.by_name.keys() - new.by_name.keys()):
                self._attempt(name, self._delete, name)
            self._attempt("the stash", self._stash)
        if staged:
            self._attempt("the index", self._stage, staged)
        self._under_way()

    def _attempt(self, what: str, step: Callable[..., str | None], *arguments: object) -> None:
        try:
            objection = step(*arguments)
        except GitFailed as error:
            objection = error.message
        if objection:
            self.refusals.append(f"the change to {what.removeprefix(_BRANCH)} was not kept, since {objection}")

    def _staged(self) -> dict[str, list[str]]:
        if self._old.index == self._new.index:
            return {}
        old, new = read_index(self._old.index), read_index(self._new.index)
        return {path: new.get(path, []) for path in sorted(old | new) if old.get(path) != new.get(path)}

    def _bring_objects(self, wanted: set[str]) -> None:
        if not wanted:
            return
        lines = _lines([*wanted, "--not", *self._old.refs.tips])
        pack = self._inside("pack-objects", "--quiet", "--revs", "--local", "--stdout", input=lines)
        if count := int.from_bytes(pack[8:12]):
            reader = ("unpack-objects", "-q") if count <= _MOST_LOOSE else ("index-pack", "--stdin")
            self._git(*reader, "--strict", input=pack)
        self._git("rev-list", "--objects", "--quiet", "--stdin", "--not", "--all", input=_lines(wanted))

    def _move(self, name: str, real: Refs) -> str | None:
        new, now = self._new.refs.by_name[name], real.by_name.get(name)
        if new == now:
            return None
        if not name.startswith((_BRANCH, _TAG, _REMOTE)) or (now and name.startswith(_TAG)):
            return "only branches can move, and only branches and tags can be made"
        if "\N{REPLACEMENT CHARACTER}" in name:
            return f"its name is not UTF-8{'' if self._adds_submodule(new) else self._keep(new)}"
        if self._adds_submodule(new):
            return _NEW_SUBMODULE
        if now and self._count(now, "--not", new):
            has_moved = now != self._old.refs.by_name.get(name)
            why = "someone else moved it meanwhile" if has_moved else "that would take commits off it"
            return f"{why}. It is still at {now[:10]}{self._keep(new)}"
        if name in self._checked_out_elsewhere():
            return f"another worktree has it checked out{self._keep(new)}"
        self._git("update-ref", "--no-deref", "-m", _REASON, name, new, now or "")
        self._own |= set() if now else {name}
        return None

    def _switch(self, real: Refs) -> str | None:
        old, new = self._old.refs.head, self._new.refs.head
        if real.head != old:
            return "someone else moved it meanwhile"
        if not new.startswith("refs/"):
            if self._adds_submodule(new):
                return _NEW_SUBMODULE
        elif not new.startswith(_BRANCH) or new in self._checked_out_elsewhere():
            return "that is not a branch that can be checked out here"
        elif new in self._new.refs.by_name and not self._git("for-each-ref", new):
            return "its branch was not kept"
        if not old.startswith("refs/") and self._count(old, "--not", "--branches", "--tags", "--remotes", *_oid(new)):
            self._git("update-ref", "-m", _REASON, f"{_BRANCH}kj/left-{old[:10]}", old)
        # `git checkout -` reads these words.
        reason = f"checkout: moving from {old.removeprefix(_BRANCH)} to {new.removeprefix(_BRANCH)}"
        command = ("symbolic-ref",) if new.startswith("refs/") else ("update-ref", "--no-deref")
        self._git(*command, "-m", reason, "HEAD", new)
        return None

    def _delete(self, name: str) -> str | None:
        tip = self._old.refs.by_name[name]
        others = _lines(f"^{oid}" for other, oid in read_refs(self._git).by_name.items() if other not in (name, KEPT))
        if name not in self._own or name in self._checked_out() or self._count(tip, "--stdin", input=others):
            return "only what was made in the sandbox can be deleted there, once it is merged"
        self._git("update-ref", "--no-deref", "-d", name, tip)
        self._own.discard(name)
        return None

    def _stash(self) -> str | None:
        old, new = self._old.refs.stash, self._new.refs.stash
        for oid in reversed([oid for oid in new if oid not in old]):
            if self._adds_submodule(oid):
                return _NEW_SUBMODULE
            self._git("update-ref", "--no-deref", "--create-reflog", "-m", new[oid] or _REASON, STASH, oid)
            self._own.add(oid)
        dropped = old.keys() - new.keys()
        for oid in dropped & self._own:
            if oid in (entries := list(read_refs(self._git).stash)):
                self._git("stash", "drop", "--quiet", f"{STASH}@{{{entries.index(oid)}}}")
        return "only entries that were made in the sandbox can be dropped there" if dropped - self._own else None

    def _stage(self, staged: dict[str, list[str]]) -> str | None:
        links = {path for path, entries in staged.items() if any(entry.startswith(GITLINK) for entry in entries)}
        refused = links - self._known_submodules() if links else links
        empty = self._git("hash-object", "--stdin").decode().strip()
        work, paths = self._repository.work, [path for path in staged if path not in refused]
        # An entry of `git add --intent-to-add` is listed as an empty file's is.
        intended = {p for p in paths if [entry[7:] for entry in staged[p]] == [f"{empty} 0"] and _has_content(work, p)}
        if intended:
            intended &= self._listed("diff-files", "--diff-filter=A", "--name-only")
        # Unless it is marked, a file that a sparse checkout leaves out looks deleted.
        left_out = {path for path in paths if staged[path] and not os.path.lexists(f"{work}/{path}")}
        if left_out:
            left_out &= {line[2:] for line in self._listed("ls-files", "-t") if line.startswith("S ")}
        lines = []
        for path in paths:
            lines.append(f"0 {'0' * len(empty)}\t{path}")
            lines += [] if path in intended else [f"{entry}\t{path}" for entry in staged[path]]
        self._write_index(lines, "update-index", "-z", "--index-info")
        self._write_index(intended, "add", "--intent-to-add", "-f", "--pathspec-file-nul", "--pathspec-from-file=-")
        self._write_index(left_out, "update-index", "--skip-worktree", "-z", "--stdin")
        self._git("update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh", allowed=(0, 1, 128))
        return f"{min(refused)!a} would become a submodule, whose settings git would obey" if refused else None

    def _listed(self, *arguments: str) -> set[str]:
        return set(os.fsdecode(self._inside(*arguments, "-z")).split("\0"))

    def _write_index(self, lines: Collection[str], *arguments: str) -> None:
        """An editor runs `git status` when files change, which locks the index for a moment."""
        deadline = time.monotonic() + _LOCK_SECONDS
        while lines:
            try:
                self._git(*arguments, input=_lines(lines, "\0"))
                return
            except GitFailed as error:
                if "index.lock" not in error.message or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    def _under_way(self) -> None:
        for name in UNDER_WAY:
            content, file = self._new.files[name], Path(self._repository.gitdir, name)
            if content == self._old.files[name]:
                continue
            if content is None:
                file.unlink(missing_ok=True)
            elif name not in _HEADS or _oids_in(content):
                file.write_bytes(content)

    def _count(self, *revisions: str, input: bytes = b"") -> int:
        """Of the commits that these select."""
        return int(self._git("rev-list", "--count", *revisions, "--", input=input))

    def _keep(self, oid: str) -> str:
        if not self._count(oid, "--not", "--branches", "--tags", "--remotes"):
            return ""
        self._git("update-ref", "--no-deref", "--create-reflog", "-m", _REASON, KEPT, oid)
        return f", and the commit {oid[:10]} is saved as {KEPT}"

    def _adds_submodule(self, tip: str) -> bool:
        commits = self._git("rev-list", tip, "--not", "--all", "--")
        flags = ("-r", "-m", "-z", "--root", "--no-commit-id", "--diff-filter=AT", "--ignore-submodules=none")
        listed = os.fsdecode(self._git("diff-tree", "--stdin", *flags, input=commits)).split("\0")
        added = {path for entry, path in zip(listed[::2], listed[1::2], strict=False) if entry[8:14] == GITLINK}
        return bool(added and added - self._known_submodules())

    def _known_submodules(self) -> set[str]:
        if self._submodules is None:
            self._submodules = set(gitlinks(self._repository))
        return self._submodules

    def _checked_out(self) -> list[str]:
        listed = os.fsdecode(self._git("worktree", "list", "--porcelain", "-z")).split("\0")
        return [line.removeprefix("branch ") for line in listed if line.startswith("branch ")]

    def _checked_out_elsewhere(self) -> list[str]:
        branches, here = self._checked_out(), self._git("symbolic-ref", "-q", "HEAD", allowed=(0, 1))
        if (name := os.fsdecode(here).removesuffix("\n")) in branches:
            branches.remove(name)
        return branches


def _oid(head: str) -> list[str]:
    return [] if head.startswith("refs/") else [head]


def _oids_in(content: bytes | None) -> list[str]:
    """Those of a file such as MERGE_HEAD, or none if it holds anything else."""
    return content.decode().split() if content and re.fullmatch(rf"({OID}\n)+".encode(), content) else []


def _lines(lines: Iterable[str], end: str = "\n") -> bytes:
    return os.fsencode("".join(line + end for line in lines))


def _has_content(work: str, path: str) -> bool:
    file = Path(work, path)
    return not file.is_symlink() and file.is_file() and file.stat().st_size > 0
