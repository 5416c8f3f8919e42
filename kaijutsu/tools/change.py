"""What changing a file takes: refuse a stale one, keep its before-image, replace it, and show the difference."""

import asyncio
import difflib
import itertools
import operator
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from kaijutsu.host import child, files
from kaijutsu.host.text_file import TextFile, lines_of
from kaijutsu.kernel import checkpoints
from kaijutsu.kernel import files as kernel_files
from kaijutsu.kernel.work import is_beyond_us
from kaijutsu.tools import mounts, peers, shares
from kaijutsu.tools.preview import bounded, counted
from kaijutsu.tools.tool import Begin, Intent, Result, Site
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Preview
from kaijutsu.types.work import PlannedChange, RunStep

T = TypeVar("T")
# It is given None where there is no file yet.
Transform = Callable[[TextFile | None], bytes]

LIMIT_SECONDS = 20.0
_MEMORY = 2**30
_DIFF_LINES = 120
# Within these, the work takes less time than sending it to a child would, or at worst a moment.
_QUICK_PASSES = 4000
_QUICK_BYTES = 2**17
_QUICK_LINES = 100
# difflib is quadratic at worst.
_LONGEST_COMPARED = 2000
_NOT_COMPARED = "[The rest was not compared.]"


async def change_file(
    step: RunStep, site: Site, begin: Begin, transform: Transform, needs_reading: bool, passes: int = 1
) -> Result:
    """`transform` may take as long as `passes` readings of the file. With more than one, it must be fit to pickle."""
    if is_shared := shares.is_shared(step.options["located"], site):
        path = Path(step.options["located"])
        before = await shares.load(str(path), site)
    else:
        path = mounts.planned_path(step)
        before = await asyncio.to_thread(files.load, path)
    name = mounts.shown(path, site)
    is_known = await require_fresh(site, path, before, needs_reading)
    after = await _transformed(name, before, transform, passes)
    if after == before:
        raise KjError(f"{name} already reads like that")
    if is_shared:
        await begin()
        try:
            await shares.replace(str(path), before, after, site)
        except peers.Unanswered as error:
            return peers.unknown(error)
    else:
        await checkpoints.put_contents(site.db, [after] if before is None else [before, after])
        await begin(change=PlannedChange(str(path), files.digest(before), files.digest(after) or ""))
        await asyncio.to_thread(files.replace, path, before, after)

    # An edit to a version that was never read is no licence to overwrite the rest of it.
    detail = {"path": str(path), "sha256": files.digest(after)} if is_known else {}
    return Result(await report(name, before, after), 0, detail)


async def require_fresh(site: Site, path: Path, before: bytes | None, needs_reading: bool) -> bool:
    """Refuses a file that the context may not know as it is. Returns whether it has read this very version."""
    name = mounts.shown(path, site)
    seen = await kernel_files.seen_hash(site.db, site.context_id, str(path))
    is_known = before is None or seen == files.digest(before)
    # After its own formatter or an undo, the model knows that the file has changed, so quoting the old text is enough.
    if not is_known and (needs_reading or (seen and not await _is_own(site, path, before))):
        raise KjError(
            f"{name} has {'changed since you read it' if seen else 'not been read'}", "read it, then try again"
        )
    return is_known


async def report(name: str, before: bytes | None, after: bytes | None) -> str:
    """What the model is told of a change that has been made."""
    if after is None:
        return f"Deleted {name}."
    try:
        return await _compared(_told, name, before, after)
    except child.TooCostly as error:
        return f"Changed {name}. There is no diff, since {error.message}."


async def _is_own(site: Site, path: Path, content: bytes | None) -> bool:
    return await kernel_files.own_hash(site.db, site.context_id, str(path)) == files.digest(content)


async def in_child(doing: str, function: Callable[..., T], *arguments: object) -> T:
    return await child.run(doing, function, *arguments, seconds=LIMIT_SECONDS, memory=_MEMORY)


async def _transformed(name: str, before: bytes | None, transform: Transform, passes: int) -> bytes:
    if passes <= _QUICK_PASSES and passes * len(before or b"") <= files.LARGEST:
        return await asyncio.to_thread(_transform, name, before, transform)
    return await in_child("the change", _transform, name, before, transform)


async def _compared(describe: Callable[..., T], name: str, before: bytes | None, after: bytes, *more: object) -> T:
    if max(len(before or b""), len(after)) <= _QUICK_BYTES:
        old, new = (before or b"").split(b"\n"), after.split(b"\n")
        if not before or max(len(old), len(new)) - sum(_same_ends(old, new)) <= _QUICK_LINES:
            return describe(name, before, after, *more)
    return await in_child("comparing the two", describe, name, before, after, *more)


def _transform(name: str, before: bytes | None, transform: Transform) -> bytes:
    old = None if before is None else TextFile.of(before)
    if before is not None and old is None:
        raise KjError(f"{name} is binary", "change it with a command")
    if len(after := transform(old)) > files.LARGEST:
        raise KjError(f"{name} would grow past {files.LARGEST >> 20} MiB", "change it with a command")
    return after


def _told(name: str, before: bytes | None, after: bytes) -> str:
    old, new = (lines_of((TextFile.of(raw or b"") or TextFile("")).text) for raw in (before, after))
    if before is None:
        return f"Created {name} with {counted(len(new), 'line')}."
    diff = _diff(name, old, new)
    more = [f"[{len(diff) - _DIFF_LINES} more lines of diff]"] * (len(diff) > _DIFF_LINES)
    return "\n".join([line[:500] for line in diff[:_DIFF_LINES]] + more)


async def preview_change(intent: Intent, site: Site, transform: Transform, verb: str, passes: int = 1) -> Preview:
    """`verb` is what the tool does to a file that exists and keeps some text."""
    path = intent.options["located"]
    try:
        is_shared = shares.is_shared(path, site)
        before = await (shares.load(path, site) if is_shared else asyncio.to_thread(files.load, Path(path)))
        after = await _transformed(path, before, transform, passes)
        return await preview_of(path, before, after, verb)
    except (KjError, OSError) as error:
        if is_beyond_us(error):
            raise
        return no_preview(error)


async def preview_of(path: str, before: bytes | None, after: bytes | None, verb: str) -> Preview:
    if after is None:
        return replace(
            await _compared(_preview, path, before, b"", verb), summary=f"removes {path}", is_destructive=True
        )
    return await _compared(_preview, path, before, after, verb)


def no_preview(error: KjError | OSError) -> Preview:
    if isinstance(error, child.TooCostly):
        return Preview(f"there is no diff, since {error.message}", is_whole=False)
    cause = error.message if isinstance(error, KjError) else error.strerror
    return Preview(f"there is no diff, since it would fail as things stand: {cause}", is_whole=False)


def _preview(path: str, before: bytes | None, raw: bytes, verb: str) -> Preview:
    file, after = None if before is None else TextFile.of(before), TextFile.of(raw)
    if after is None:
        return Preview(f"{verb if file else 'creates'} {path}, leaving it binary", "", False, file is not None)
    old, new = lines_of(file.text if file else ""), lines_of(after.text)
    is_emptied = bool(old) and not after.text.strip()
    if file is None:
        summary = f"creates {path}, with {counted(len(new), 'line')}"
    elif is_emptied:
        summary = f"empties {path}, which has {counted(len(old), 'line')}"
    else:
        summary = f"{verb} {path}, which has {counted(len(old), 'line')} and will have {len(new):,}"
    diff = _diff(path, old, new)[2:]
    return bounded(summary, diff, _NOT_COMPARED not in diff, is_emptied or (bool(old) and verb == "replaces"))


def _same_ends(old: list[T], new: list[T]) -> tuple[int, int]:
    """How many lines the two share at their start, and how many of the rest at their end."""
    first = sum(itertools.takewhile(bool, map(operator.eq, old, new)))
    return first, sum(itertools.takewhile(bool, map(operator.eq, reversed(old[first:]), reversed(new[first:]))))


def _diff(name: str, old: list[str], new: list[str]) -> list[str]:
    start, unneeded = (max(0, same - 2) for same in _same_ends(old, new))
    old, new = old[: len(old) - unneeded], new[: len(new) - unneeded]
    is_quick = (len(old) - start) * (len(new) - start) <= _LONGEST_COMPARED**2
    end = max(len(old), len(new)) if is_quick else start + _LONGEST_COMPARED
    shown, is_cut = [f"--- {name}", f"+++ {name}"], old[end:] != new[end:]
    for group in difflib.SequenceMatcher(None, old[start:end], new[start:end]).get_grouped_opcodes(2):
        # Where both were cut short, the last difference is only that of the cut.
        if max(len(old), len(new)) > end and group[-1][2] == _LONGEST_COMPARED:
            is_cut = True
            break
        (_, i, _, j, _), (_, _, last_i, _, last_j) = group[0], group[-1]
        shown.append(f"@@ -{start + i + 1},{last_i - i} +{start + j + 1},{last_j - j} @@")
        for kind, i, stop_i, j, stop_j in group:
            shown += [(" " if kind == "equal" else "-") + line for line in old[start + i : start + stop_i]]
            shown += ["+" + line for line in new[start + j : start + stop_j] if kind != "equal"]
    return [line.rstrip("\r\n") for line in shown] + [_NOT_COMPARED] * is_cut
