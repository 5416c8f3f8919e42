"""Says what a restore does, and what it cannot do."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from kaijutsu.checkpoints.history import relative
from kaijutsu.checkpoints.ignores import repository_of
from kaijutsu.checkpoints.reversal import Plan
from kaijutsu.host.git import Git
from kaijutsu.types.checkpoints import IGNORED, History
from kaijutsu.types.errors import KjError

_MOST_NAMED = 20
_MOST_LISTED = 100
_CACHE = re.compile(r"(^|/)(__pycache__|\.(pytest|mypy|ruff)_cache)(/|$)")
_BEYOND_REACH = "Whatever commands did outside the folder, or inside an ignored one, stays done."


def named(paths: Sequence[str], folder: str | None) -> str:
    more = f" and {len(paths) - _MOST_NAMED:,} more" if len(paths) > _MOST_NAMED else ""
    return ", ".join(relative(path, folder) for path in paths[:_MOST_NAMED]) + more


def listed(fate: str, paths: Sequence[str]) -> list[str]:
    """A line for each."""
    more = [f"{fate} {len(paths) - _MOST_LISTED:,} more"] if len(paths) > _MOST_LISTED else []
    return [f"{fate} {path}" for path in paths[:_MOST_LISTED]] + more


def by_reason(fate: str, reasons: Mapping[str, str], folder: str | None = None) -> list[str]:
    """A sentence for each reason that some paths have. Ignored caches, which any test run leaves, go unnamed."""
    reasons = {path: why for path, why in reasons.items() if not (why == IGNORED and _CACHE.search(path))}
    return [
        f"{fate}, since {reason}: {named(sorted(path for path in reasons if reasons[path] == reason), folder)}."
        for reason in sorted(set(reasons.values()))
    ]


def restored(plan: Plan) -> list[str]:
    return sorted(path for path, change in plan.changes.items() if change.after.hash)


def removed(plan: Plan) -> list[str]:
    return sorted(path for path, change in plan.changes.items() if change.before.hash and not change.after.hash)


def require_no_conflict(plan: Plan, folder: str | None, done: str) -> None:
    if plan.conflicts:
        raise KjError(
            f"nothing was {done}, because these were made read-only or have changed since: "
            + named(plan.conflicts, folder),
            "--force overwrites them, and `kj rewind --take-back` would bring them back",
        )


def caveats(plan: Plan, history: History, folder: str | None, since: datetime | None) -> list[str]:
    """A sentence on each thing that is not put back."""
    told = history.problems + by_reason("Not put back", plan.left, folder)
    if plan.unsure:
        told.append(
            f"Not put back without --force, since someone else may be the author: {named(plan.unsure, folder)}."
        )
    if history.has_commands:
        told += [*_of_git(folder, since, plan.changes), _BEYOND_REACH] if folder and since else [_BEYOND_REACH]
    return told


def for_model(caveats: Sequence[str]) -> str | None:
    """Those that name something. The general warning would follow every command, and tell a model nothing."""
    return " ".join(caveat for caveat in caveats if caveat != _BEYOND_REACH) or None


def _of_git(folder: str, since: datetime, paths: Collection[str]) -> list[str]:
    if (top := repository_of(folder)) is None:
        return []
    try:
        git = Git(top, "")
        moves = _moves_of_head(git, top, since)
        differing = git.run("diff-index", "--cached", "--name-only", "-z", "HEAD", allowed=(0, 128))[1]
    except KjError as error:
        return [f"Commits stay as they are, and could not be listed: {error.message}."]
    told = [f"Commits and branches stay as they are. Since then: {named(moves, None)}."] if moves else []
    if staged := [path for name in os.fsdecode(differing).split("\0") if (path := f"{top}/{name}") in paths]:
        told.append(f"Git's index still has changes staged for {named(staged, folder)}; `git reset` unstages them.")
    return told


def _moves_of_head(git: Git, top: Path, since: datetime) -> list[str]:
    """The log's entries are dated only to the second, so the time of its file says whether there are any."""
    log = top / os.fsdecode(git.run("rev-parse", "--git-path", "logs/HEAD")[1]).removesuffix("\n")
    if not log.is_file() or log.stat().st_mtime < since.timestamp():
        return []
    listing = ("log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%gd %h %gs", "-100", "HEAD")
    entries = [line.split(" ", 2) for line in git.run(*listing)[1].decode(errors="replace").split("\n")[:-1]]
    return [f"{commit} ({what})" for when, commit, what in entries if int(when[6:-1]) >= int(since.timestamp())]
