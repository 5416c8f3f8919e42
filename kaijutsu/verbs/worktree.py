import asyncio
from typing import Annotated

from msgspec import Struct

from kaijutsu.host.worktrees import Worktree, fingerprint
from kaijutsu.kernel import contexts
from kaijutsu.types.calls import Verbatim
from kaijutsu.types.errors import Exit, KjError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, ContextRef, Effect, Unfinished, verb


class Diff(Struct, frozen=True):
    diff: str


class Merged(Struct, frozen=True):
    branch: str
    into: str
    conflicts: list[str]


class Removed(Struct, frozen=True):
    folder: str
    kept_branch: str | None


def _judge(merged: Merged) -> Unfinished | None:
    if not merged.conflicts:
        return None
    return Unfinished(
        Exit.FAILED,
        f"nothing was merged, because these conflict: {', '.join(merged.conflicts)}",
        f"the work is safe on {merged.branch}; have its context merge your branch, resolve them and `git add` them",
    )


async def _require_as_shown(caller: Caller, context: str, tree: Worktree) -> None:
    shown = [merge.fingerprint for merge in caller.shown_merges if caller.anchor(merge.context) == context]
    if shown and fingerprint(await asyncio.to_thread(tree.diff)) not in shown:
        raise KjError(
            f"nothing was merged, because {tree.branch} is no longer what the reviewer was shown",
            "ask for the merge again, as a command of its own",
        )


@verb("worktree diff", Effect.READ, show=lambda found: Verbatim(found.diff, is_diff=True))
async def diff(caller: Caller, context: ContextRef) -> Diff:
    """Show all that a fork has changed in its worktree, committed or not."""
    return Diff(await asyncio.to_thread(Worktree.at((await contexts.find(await caller.db(), context)).cwd).diff))


@verb(
    "worktree merge",
    Effect.WRITE,
    show=lambda m: "" if m.conflicts else f"merged {m.branch} into {m.into}",
    judge=_judge,
)
async def merge(
    caller: Caller,
    context: ContextRef,
    *,
    message: Annotated[str | None, Arg("for the commit", "TEXT", also=("-m",))] = None,
) -> Merged:
    """Commit a fork's work and merge it into the folder that it was forked from.

    On a conflict that folder is left untouched. Git's hooks do not run.
    """
    async with contexts.held_idle(await caller.db(), context) as found:
        tree = Worktree.at(found.cwd)
        await _require_as_shown(caller, context, tree)
        conflicts = await asyncio.to_thread(tree.merge, found.performer, message or f"Work of {found.label}")
    return Merged(tree.branch, str(tree.home), conflicts)


@verb(
    "worktree remove",
    Effect.WRITE,
    show=lambda r: f"removed {r.folder}" + (f"; {r.kept_branch} is unmerged, and stays" if r.kept_branch else ""),
)
async def remove(caller: Caller, context: ContextRef) -> Removed:
    """Remove a fork's worktree, with the files that git ignores there. Uncommitted work refuses it."""
    async with contexts.held_idle(await caller.db(), context) as found:
        tree = Worktree.at(found.cwd)
        return Removed(str(tree.folder), None if await asyncio.to_thread(tree.remove) else tree.branch)
