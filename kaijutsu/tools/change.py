"""What write and edit share: refuse a stale file, keep its before-image, replace it, and show the difference."""

import asyncio
import difflib
import itertools
from collections.abc import Callable
from pathlib import Path

from kaijutsu.host import files
from kaijutsu.host.text_file import TextFile, lines_of
from kaijutsu.kernel import files as kernel_files
from kaijutsu.kernel import objects
from kaijutsu.tools import mounts, peers, shares
from kaijutsu.tools.tool import Begin, Result, Site
from kaijutsu.types.errors import KjError
from kaijutsu.types.work import PlannedChange, RunStep

_DIFF_LINES = 120
# difflib is quadratic at worst.
_LONGEST_COMPARED = 2000


async def change_file(
    step: RunStep, site: Site, begin: Begin, transform: Callable[[TextFile | None], bytes], needs_reading: bool
) -> Result:
    """`transform` is given None where there is no file yet."""
    if is_shared := shares.is_shared(step.options["located"], site):
        path = Path(step.options["located"])
        before = await shares.load(str(path), site)
    else:
        path = mounts.planned_path(step)
        before = await asyncio.to_thread(files.load, path)
    name = mounts.shown(path, site)
    seen = await kernel_files.seen_hash(site.db, site.context_id, str(path))
    if before is not None and seen != files.digest(before) and (seen or needs_reading):
        raise KjError(
            f"{name} has {'changed since you read it' if seen else 'not been read'}", "read it, then try again"
        )
    old = None if before is None else TextFile.of(before)
    if before is not None and old is None:
        raise KjError(f"{name} is binary", "change it with a command")

    after = await asyncio.to_thread(transform, old)
    if after == before:
        raise KjError(f"{name} already reads like that")
    if is_shared:
        await begin()
        try:
            await shares.replace(str(path), before, after, site)
        except peers.Unanswered as error:
            return peers.unknown(error)
    else:
        image = None if before is None else await objects.put_bytes(site.db, before, "application/octet-stream")
        await begin(change=PlannedChange(str(path), image.hash if image else None, files.digest(after) or ""))
        await asyncio.to_thread(files.replace, path, before, after)

    # An edit to a file that was never read is no licence to overwrite the rest of it.
    detail = {"path": str(path), "sha256": files.digest(after)} if seen or before is None else {}
    new = lines_of((TextFile.of(after) or TextFile("")).text)
    if old is None:
        return Result(f"Created {name} with {len(new)} lines.", 0, detail)
    return Result(await asyncio.to_thread(_diff, name, lines_of(old.text), new), 0, detail)


def _diff(name: str, old: list[str], new: list[str]) -> str:
    same = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))
    start = max(0, same - 2)
    end = start + _LONGEST_COMPARED
    shown = [f"--- {name}", f"+++ {name}"]
    for group in difflib.SequenceMatcher(None, old[start:end], new[start:end]).get_grouped_opcodes(2):
        # Where both were cut short, the last difference is only that of the cut.
        if max(len(old), len(new)) > end and group[-1][2] == _LONGEST_COMPARED:
            shown.append("[The rest was not compared.]")
            break
        (_, i, _, j, _), (_, _, last_i, _, last_j) = group[0], group[-1]
        shown.append(f"@@ -{start + i + 1},{last_i - i} +{start + j + 1},{last_j - j} @@")
        for kind, i, stop_i, j, stop_j in group:
            shown += [(" " if kind == "equal" else "-") + line for line in old[start + i : start + stop_i]]
            shown += ["+" + line for line in new[start + j : start + stop_j] if kind != "equal"]
    more = [f"[{len(shown) - _DIFF_LINES} more lines of diff]"] * (len(shown) > _DIFF_LINES)
    return "\n".join([line.rstrip("\r\n")[:500] for line in shown[:_DIFF_LINES]] + more)
