"""Follows each line of a file through its recorded versions, to the change that wrote it."""

import asyncio
import hashlib
import io
import re
from collections.abc import Sequence
from itertools import pairwise

from kaijutsu.checkpoints import lines, restore
from kaijutsu.kernel import checkpoints
from kaijutsu.kernel.database import Database
from kaijutsu.types.checkpoints import FileVersion

# For each line, the change that wrote it. None where no context is known to have.
Authors = list[FileVersion | None]

_HUNK = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_WORK = ("tool", "call", "job")


def split(raw: bytes) -> list[bytes]:
    """As git does, only at line feeds."""
    return io.BytesIO(raw).readlines()


async def of_lines(db: Database, path: str, now: bytes, within: frozenset[str] = frozenset()) -> Authors:
    """`within` has the paths whose history led here, through a worktree that was copied or applied."""
    versions = await checkpoints.path_history(db, path)
    contents = await restore.contents_of(db, (hash for v in versions for hash in (v.before_hash, v.after_hash)))
    # Each text that the file held, with the change that led to it.
    steps: list[tuple[bytes, FileVersion | None]] = [(b"", None)]
    for version in versions:
        before, after = (contents.get(hash or "", b"") for hash in (version.before_hash, version.after_hash))
        # Two calls that overlapped both record the same change.
        if after != steps[-1][0]:
            is_known = version.before_hash is None or version.before_hash in contents
            steps += [(before, None), (after, version if is_known else None)]
    steps.append((now, None))

    texts = [text for text, _ in steps]
    diffs = await asyncio.to_thread(lines.hunks, list(pairwise(texts)), 0)
    original = _copied_from(path)
    authors: Authors = []
    earlier: dict[bytes, Authors] = {}
    for (text, change), hunks in zip(steps[1:], diffs, strict=True):
        key = hashlib.sha256(text).digest()
        fresh: Authors = [change if change and change.cause in _WORK else None] * len(split(text))
        if change and change.applied_from and change.applied_from not in within:
            fresh = await of_lines(db, change.applied_from, text, within | {path})
        elif original and original not in within and change is None and not earlier:
            fresh = await of_lines(db, original, text, within | {path})
        # A version that comes back, as after an undo or a `git stash pop`, has the authors that it had.
        authors = earlier[key] = earlier[key] if key in earlier else _carried_over(authors, hunks, fresh)
    return authors


def _copied_from(path: str) -> str | None:
    """For a file in a fork's own folder, the same file in its parent's."""
    found = re.fullmatch(r"(.*)/\.kj/worktrees/[^/]+(/.+)", path, re.DOTALL)
    return found[1] + found[2] if found else None


def _carried_over(old: Authors, hunks: bytes, fresh: Sequence[FileVersion | None]) -> Authors:
    """Lines that the hunks leave alone keep their authors, and the others take theirs from `fresh`."""
    new: Authors = []
    done = 0
    for hunk in _HUNK.finditer(hunks):
        removed, added = int(hunk[2] or 1), int(hunk[3] or 1)
        start = int(hunk[1]) - (removed > 0)
        new += old[done:start]
        new += fresh[len(new) : len(new) + added]
        done = start + removed
    return new + old[done:]
