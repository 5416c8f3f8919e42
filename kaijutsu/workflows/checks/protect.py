"""--protect: saves some files before a model works, and puts them back before its work is checked."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from kaijutsu.checkpoints import disk, outcome, restore, reversal, survey
from kaijutsu.checkpoints.ignores import patterns
from kaijutsu.checkpoints.writing import Writing
from kaijutsu.cluster.bounded import MIB
from kaijutsu.kernel.database import Database
from kaijutsu.types.checkpoints import ABSENT, Change, State
from kaijutsu.types.checks import Originals
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.text import storable

_MOST_BYTES = 256 * MIB
_NEVER_ENTERED = ("__pycache__", "node_modules", ".venv")


def read_globs(given: Sequence[str]) -> list[str]:
    """In the syntax of .gitignore, but that a shell's ./ stands for the top."""
    globs = [glob[1:] if glob.startswith("./") else glob for glob in given]
    for glob in globs:
        if not glob.strip() or not glob.isprintable() or ".." in glob.split("/") or glob.startswith("#"):
            raise UsageError(
                f'--protect "{glob}" is no pattern for files in the folder', "write it like tests/ or '*_test.go'"
            )
    return globs


def _matches(globs: Sequence[str], name: str, is_folder: bool = False) -> bool:
    verdict = patterns(tuple(globs)).verdict(name + "/" * is_folder)
    above = name.rpartition("/")[0]
    return bool(above) and _matches(globs, above, True) if verdict is None else verdict


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def unmatched(top: Path, globs: Sequence[str]) -> list[str]:
    """A sentence on each glob that names nothing, which is most likely a slip."""
    names = survey.listing(top)[0] if globs else set()
    idle = [glob for glob in globs if glob[0] != "!" and not any(_matches([glob], name) for name in names)]
    return [f"--protect {glob} matches no file, so it only keeps such files from being added." for glob in idle]


async def save(db: Database, folder: str, globs: Sequence[str]) -> Originals | None:
    if not globs:
        return None
    originals, contents = await asyncio.to_thread(_read, Path(folder), list(globs))
    await restore.store(db, contents)
    return originals


def _read(top: Path, globs: list[str]) -> tuple[Originals, list[bytes]]:
    covered, ignored = survey.listing(top)
    files, contents, size = {}, {}, 0
    for name in sorted(name for name in covered if _matches(globs, name)):
        state, raw = disk.present(f"{top}/{name}", reversal.LARGEST)
        if why := state.skipped or ("its name is not UTF-8" if storable(name) != name else None):
            raise KjError(f"{storable(name)} cannot be protected, since {why}", "leave it out, with --protect '!GLOB'")
        if state.hash and raw is not None:
            files[name], contents[state.hash], size = state, raw, size + len(raw)
        if size > _MOST_BYTES:
            raise KjError("the files to protect come to over 256 MiB", "name fewer with --protect")
    spared = [storable(name) for name in sorted(ignored) if _is_folder(top / name) or _matches(globs, name)]
    return Originals(globs, files, spared), list(contents.values())


def altered(folder: str, originals: Originals) -> str:
    """Names those that are not as they were."""
    changed = (name for name, state in originals.files.items() if survey.state_of(Path(folder, name)) != state)
    return outcome.named(list(changed), None)


async def put_back(db: Database, folder: str, originals: Originals, aside: Path) -> list[str]:
    """What is displaced is first copied into `aside`. Returns a sentence on that, if anything was."""
    plan = await asyncio.to_thread(_plan, Path(folder), originals)
    if not plan.changes:
        return []
    changes = list(plan.changes.values())
    contents = await restore.contents_of(db, (change.after.hash for change in changes))
    await asyncio.to_thread(_write, changes, contents, folder, aside)
    names = outcome.named(sorted(c.path for c in changes if c.before.hash or c.after.hash), folder)
    kept = f" What they held is in {aside}." if any(change.before.hash for change in changes) else ""
    return [storable(f"Protected files were put back as they were: {names}.{kept}")]


def _plan(top: Path, originals: Originals) -> reversal.Plan:
    spared = set(originals.ignored)
    above = {str(folder) for name in originals.files for folder in Path(name).parents[:-1]}

    def enters(name: str) -> bool:
        return name in above or not (name in spared or name.rpartition("/")[2] in _NEVER_ENTERED)

    wanted: dict[str, State] = {}
    for name, is_folder in survey.walk(top, enters):
        # A link may stand for a protected folder, and a folder may be in the way of a protected file.
        is_displaced = any(str(folder) in originals.files for folder in Path(name).parents[:-1])
        if is_displaced or (
            not is_folder and (name in above or (name not in spared and _matches(originals.globs, name)))
        ):
            wanted[name] = ABSENT
    plan = reversal.Plan()
    for name, then in (wanted | originals.files).items():
        if (now := survey.state_of(top / name)) == then:
            continue
        if now.skipped:
            raise KjError(f"the protected path {storable(name)} cannot be put back, since {now.skipped}")
        # Any mode serves for a folder that has to be made again.
        is_folder_again = name in above and then == ABSENT
        plan.changes[f"{top}/{name}"] = Change(f"{top}/{name}", now, State(0o40755) if is_folder_again else then)
    reversal.fit_to_folders(plan)
    for path, why in plan.left.items():
        raise KjError(f"the protected path {storable(path)} cannot be put back, since {why}")
    return plan


def _write(changes: list[Change], contents: dict[str, bytes], folder: str, aside: Path) -> None:
    for change in changes:
        if change.before.hash and (raw := disk.present(change.path, reversal.LARGEST)[1]) is not None:
            copy = aside / os.path.relpath(change.path, folder)
            copy.parent.mkdir(0o700, parents=True, exist_ok=True)
            copy.write_bytes(raw)
    writing = Writing(changes)
    try:
        writing.stage([change for change in changes if change.after.hash], contents)
        writing.commit()
    finally:
        writing.clear_up()
