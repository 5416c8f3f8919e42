"""Compares and merges versions of a file line by line, with git. No repository is involved."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from kaijutsu.host.git import Git

_AS_STORED = {"core.autocrlf": "false", "core.attributesFile": os.devnull, "diff.suppressBlankEmpty": "false"}
_PLAIN = ("--no-index", "--text", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--no-prefix")


def _git(scratch: str, *arguments: str, allowed: tuple[int, ...]) -> tuple[int, bytes]:
    settings = [word for key, value in _AS_STORED.items() for word in ("-c", f"{key}={value}")]
    return Git(scratch, "check the disk of the temporary folder", "all").run(*settings, *arguments, allowed=allowed)


def hunks(pairs: Sequence[tuple[bytes, bytes]], context: int = 3) -> list[bytes]:
    """For each pair, the hunks of a unified diff from its first text to its second."""
    found = [b""] * len(pairs)
    if all(old == new for old, new in pairs):
        return found
    with tempfile.TemporaryDirectory(prefix="kj-diff-") as scratch:
        for side, texts in zip("ab", zip(*pairs, strict=True), strict=True):
            Path(scratch, side).mkdir()
            for n, text in enumerate(texts):
                Path(scratch, side, str(n)).write_bytes(text)
        _, diff = _git(scratch, "diff", *_PLAIN, "--inter-hunk-context=0", f"-U{context}", "a", "b", allowed=(0, 1))
    _, *parts = re.split(rb"(?m)^diff --git a/(\d+) .*\n(?:[^@\n].*\n)*", diff)
    for number, text in zip(parts[::2], parts[1::2], strict=True):
        found[int(number)] = text
    return found


def merge(base: bytes, ours: bytes, theirs: bytes, labels: tuple[str, str] = ("ours", "theirs")) -> tuple[bytes, bool]:
    """Both sides' changes to a base, and whether they merged with no conflict. Conflicts in text get markers."""
    if any(b"\0" in text for text in (base, ours, theirs)):
        return ours, False
    with tempfile.TemporaryDirectory(prefix="kj-merge-") as scratch:
        for name, text in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(scratch, name).write_bytes(text)
        named = ("-L", labels[0], "-L", "base", "-L", labels[1])
        conflicts, merged = _git(scratch, "merge-file", "-p", *named, "ours", "base", "theirs", allowed=(*range(128),))
    return merged, conflicts == 0
