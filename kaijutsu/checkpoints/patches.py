"""Writes changes to files as patches that `git apply` takes."""

import base64
import hashlib
import os
import re
import string
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from kaijutsu.checkpoints import lines
from kaijutsu.checkpoints.cache import project_of
from kaijutsu.checkpoints.ignores import repository_of
from kaijutsu.types.checkpoints import ABSENT, Change, ChangeKind, FileDiff, State

_LINE_LENGTHS = string.ascii_uppercase + string.ascii_lowercase
_NEEDS_QUOTES = re.compile(r'["\\]|[^ -~\w]')
_NO_BLOB = "0" * 40


def of_changes(changes: Sequence[Change], contents: Mapping[str, bytes], folder: str | None) -> list[FileDiff]:
    """Each path starts at `folder`, or at the root. Folders are left out, as are modes that git does not keep."""
    prefix = _place_in_repository(folder) if folder else ""
    files = [Change(c.path, _as_file(c.before), _as_file(c.after)) for c in changes]
    files = [change for change in files if change.before != change.after or change.after.skipped]
    # To git, a file that becomes a link is one deletion and one addition.
    steps = [step for change in files if not _why_unsaved(change, contents) for step in _steps(change)]
    texts = [(contents.get(step.before.hash or "", b""), contents.get(step.after.hash or "", b"")) for step in steps]
    are_text = [_is_text(old) and _is_text(new) for old, new in texts]
    compared = lines.hunks([pair if is_text else (b"", b"") for pair, is_text in zip(texts, are_text, strict=True)])

    patches: dict[str, tuple[str, str]] = {}
    for step, (old, new), is_text, hunks in zip(steps, texts, are_text, compared, strict=True):
        body = hunks.decode()
        named = Change(str(Path(prefix, step.path)), step.before, step.after)
        patch = _header(named, old, new) + (_text(named, body) if is_text else _binary(old, new))
        earlier = patches.get(step.path, ("", ""))
        patches[step.path] = (earlier[0] + patch, earlier[1] + body)
    return [_file_diff(change, *patches.get(change.path, ("", "")), contents) for change in files]


def _place_in_repository(folder: str) -> str:
    """Run in a subfolder, `git apply` silently skips each name that does not start at the top of the repository."""
    project = project_of(folder)
    top = repository_of(project)
    return str(Path(project).relative_to(top)) if top else ""


def _file_diff(change: Change, patch: str, hunks: str, contents: Mapping[str, bytes]) -> FileDiff:
    kind: ChangeKind = "added" if change.before == ABSENT else "deleted" if change.after == ABSENT else "modified"
    return FileDiff(change.path, kind, patch, hunks.count("\n+"), hunks.count("\n-"), _why_unsaved(change, contents))


def _as_file(state: State) -> State:
    if state.skipped or state.is_link:
        return state
    return State(0o100755 if (state.mode or 0) & 0o100 else 0o100644, state.hash) if state.hash else ABSENT


def _why_unsaved(change: Change, contents: Mapping[str, bytes]) -> str | None:
    is_lost = any(state.hash and state.hash not in contents for state in (change.before, change.after))
    return change.before.skipped or change.after.skipped or ("its saved copy is gone" if is_lost else None)


def _steps(change: Change) -> list[Change]:
    if change.before.hash and change.after.hash and change.before.is_link != change.after.is_link:
        return [Change(change.path, change.before, ABSENT), Change(change.path, ABSENT, change.after)]
    return [change]


def _is_text(raw: bytes) -> bool:
    """A patch is UTF-8, so a file in any other encoding goes as bytes."""
    return b"\0" not in raw and raw.decode(errors="replace").encode() == raw


def _quoted(side: str, path: str) -> str:
    name = f"{side}/{path.lstrip('/')}"
    escaped = _NEEDS_QUOTES.sub(lambda odd: "".join(f"\\{byte:03o}" for byte in os.fsencode(odd[0])), name)
    return name if escaped == name else f'"{escaped}"'


def _header(step: Change, old: bytes, new: bytes) -> str:
    before, after = step.before, step.after
    header = f"diff --git {_quoted('a', step.path)} {_quoted('b', step.path)}\n"
    if before == ABSENT:
        header += f"new file mode {after.mode:o}\n"
    elif after == ABSENT:
        header += f"deleted file mode {before.mode:o}\n"
    elif before.mode != after.mode:
        header += f"old mode {before.mode:o}\nnew mode {after.mode:o}\n"
    if before.hash == after.hash:
        return header
    blobs = [_blob_id(raw) if state.hash else _NO_BLOB for state, raw in ((before, old), (after, new))]
    # git applies a binary patch only if it has the whole ids.
    width = 7 if _is_text(old) and _is_text(new) else None
    mode = f" {after.mode:o}" if before.mode == after.mode else ""
    return f"{header}index {blobs[0][:width]}..{blobs[1][:width]}{mode}\n"


def _blob_id(raw: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(raw) + raw, usedforsecurity=False).hexdigest()


def _text(step: Change, hunks: str) -> str:
    ending = "\t" if " " in step.path else ""
    old = _quoted("a", step.path) + ending if step.before.hash else "/dev/null"
    new = _quoted("b", step.path) + ending if step.after.hash else "/dev/null"
    return f"--- {old}\n+++ {new}\n{hunks}" if hunks else ""


def _binary(old: bytes, new: bytes) -> str:
    return "" if old == new else f"GIT binary patch\n{_literal(new)}{_literal(old)}"


def _literal(raw: bytes) -> str:
    packed, width = zlib.compress(raw), len(_LINE_LENGTHS)
    pieces = (packed[start : start + width] for start in range(0, len(packed), width))
    body = "".join(f"{_LINE_LENGTHS[len(p) - 1]}{base64.b85encode(p, pad=True).decode()}\n" for p in pieces)
    return f"literal {len(raw)}\n{body}\n"
