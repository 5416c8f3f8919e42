import asyncio
from collections.abc import Awaitable, Callable
from typing import Annotated, TypeGuard

from msgspec import Struct

from kaijutsu.checkpoints import applying, discarding, fork_work, manifest, outcome, restore
from kaijutsu.checkpoints.history import relative
from kaijutsu.host.worktrees import UNSAVED_HINT, Place, Worktree, fingerprint, place_at
from kaijutsu.kernel import checkpoints, contexts, schedules
from kaijutsu.kernel.database import Database
from kaijutsu.types.calls import Display, Verbatim
from kaijutsu.types.checkpoints import IGNORED, Change
from kaijutsu.types.errors import Exit, KjError
from kaijutsu.types.records import Context
from kaijutsu.verbs import own_folder
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, ContextRef, Effect, Teamwork, Unfinished, verb
from kaijutsu.verbs.file_history import when_off

_ON_A_CHILD = Teamwork(on="context", needs_copy=True)
_MARKERS = "--markers applies the rest, and writes both sides' lines into those files"
# Gives the context in whose history an apply goes, once that is sure to be made.
Receiver = Callable[[], Awaitable[Context]]


class Diff(Struct, frozen=True):
    diff: str


class Merged(Struct, frozen=True):
    branch: str
    into: str
    conflicts: list[str]


class Removed(Struct, frozen=True):
    folder: str
    kept_branch: str | None
    # After --force, a sentence on each thing that was saved, or could not be.
    caveats: list[str] = []


class AppliedWork(Struct, frozen=True):
    into: str
    changed: list[str] = []
    removed: list[str] = []
    conflicts: list[str] = []
    # Whether it went on in spite of them.
    is_marked: bool = False
    # A sentence on each thing that is not applied.
    caveats: list[str] = []
    # Only a dry run has one.
    diff: str | None = None


def _judge(merged: Merged) -> Unfinished | None:
    if not merged.conflicts:
        return None
    return Unfinished(
        Exit.FAILED,
        f"nothing was merged, because these conflict: {', '.join(merged.conflicts)}",
        f"the work is safe on {merged.branch}; have its context merge your branch, resolve them and `git add` them",
    )


async def _require_as_shown(caller: Caller, context: str, done: str, diff: Callable[[], str]) -> None:
    shown = [merge.fingerprint for merge in caller.shown_merges if caller.anchor(merge.context) == context]
    if shown and fingerprint(await asyncio.to_thread(diff)) not in shown:
        raise KjError(
            f"nothing was {done}, because the change is no longer what the reviewer was shown",
            "ask for it again, as a command of its own",
        )


async def _place_of(context: Context) -> Place:
    return await asyncio.to_thread(place_at, context.cwd)


def _is_from_commit(place: Place) -> TypeGuard[Worktree]:
    return isinstance(place, Worktree) and manifest.read(place).start is None


@verb("worktree diff", Effect.READ, show=lambda found: Verbatim(found.diff, is_diff=True))
async def diff(caller: Caller, context: ContextRef) -> Diff:
    """Show all that has changed in a fork's own folder, committed or not."""
    db = await caller.db()
    place = await _place_of(await contexts.find(db, context))
    if _is_from_commit(place):
        return Diff(await asyncio.to_thread(place.diff))
    diffs = await (await asyncio.to_thread(fork_work.read, place)).diffs(db, caller.home)
    for caveat in outcome.by_reason("No patch", {diff.path: diff.skipped for diff in diffs if diff.skipped}):
        caller.notify(caveat)
    return Diff("".join(diff.patch for diff in diffs))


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
    async with contexts.held_idle_in_worktree(await caller.db(), context) as found:
        tree = await _place_of(found)
        if not _is_from_commit(tree):
            raise KjError(
                f"{found.label} was forked with --files, so a merge could commit its parent's uncommitted work too",
                "use `kj worktree apply`; or commit in its folder, and merge its branch with git",
            )
        await _require_as_shown(caller, context, "merged", tree.diff)
        conflicts = await asyncio.to_thread(tree.merge, found.performer, message or f"Work of {found.label}")
    return Merged(tree.branch, str(tree.home), conflicts)


def _show_applied(done: AppliedWork) -> Display:
    if done.diff is not None:
        return Verbatim(done.diff, is_diff=True)
    lines = [f"changed {name}" for name in done.changed] + [f"removed {name}" for name in done.removed]
    return "\n".join(lines or ([] if done.conflicts else [f"nothing new to apply to {done.into}"]))


def _judge_applied(done: AppliedWork) -> Unfinished | None:
    if not done.conflicts:
        return None
    names = outcome.named(done.conflicts, None)
    if done.diff is not None:
        return Unfinished(Exit.FAILED, f"these conflict: {names}", _MARKERS)
    if done.is_marked:
        hint = "resolve the markers; a binary file, or one that either side deleted, stays as the parent had it"
        return Unfinished(Exit.FAILED, f"the rest was applied, but these conflict: {names}", hint)
    return Unfinished(Exit.FAILED, f"nothing was applied, because these conflict: {names}", _MARKERS)


@verb(
    "worktree apply",
    lambda given: Effect.READ if given["dry_run"] else Effect.WRITE,
    show=_show_applied,
    judge=_judge_applied,
    teamwork=_ON_A_CHILD,
)
async def apply(
    caller: Caller,
    context: ContextRef,
    *,
    dry_run: Annotated[bool, Arg("show the patch that it would apply")] = False,
    markers: Annotated[bool, Arg("on a conflict, write markers and apply the rest")] = False,
) -> AppliedWork:
    """Bring a fork's changes, uncommitted, into the folder that it was forked from, merging three ways.

    On a conflict nothing is changed. Run it again after more work, and it brings only what is new.
    """
    if not dry_run:
        return await bring(caller, context, markers)
    db, private = await caller.db(), await own_folder.private_paths(caller)
    application = await _prepare(caller, await _place_of(await contexts.find(db, context)), private, markers)
    return _told(caller, application, markers, await asyncio.to_thread(application.patch))


async def bring(caller: Caller, context: str, markers: bool, choose: Receiver | None = None) -> AppliedWork:
    db, private = await caller.db(), await own_folder.private_paths(caller)
    async with contexts.held_idle_in_worktree(db, context) as child:
        application = await _prepare(caller, await _place_of(child), private, markers)
        if application.conflicts and not markers:
            return AppliedWork(str(application.work.place.home), conflicts=application.conflicts)
        await _require_as_shown(caller, context, "applied", application.patch)
        await _write(caller, child, application, private, choose)
    return _told(caller, application, markers)


async def _prepare(caller: Caller, place: Place, private: set[str], markers: bool = False) -> applying.Application:
    work = await asyncio.to_thread(fork_work.read, place)
    return await applying.prepare(await caller.db(), caller.home, work, private, markers)


async def _write(
    caller: Caller, child: Context, application: applying.Application, private: set[str], choose: Receiver | None
) -> None:
    db, work, plan = await caller.db(), application.work, application.plan

    async def finish(db: Database, restoring: int, made: list[Change]) -> None:
        await checkpoints.finish_restore(db, restoring, made, other_context=child.id)

    # The child's own versions are kept too, as the base of the next apply.
    states = [change.after for change in plan.changes.values()] + [s[-1].taken for s in application.applied.values()]
    await restore.store(db, [work.contents[hash] for hash in {state.hash for state in states} if hash in work.contents])
    if plan.changes:
        receiver = await (choose() if choose else _receiver(caller, child, str(work.place.home)))
        await own_folder.catch_up(caller, work.place.home, private)
        await restore.carry_out(db, receiver, "apply", plan, finish)
    try:
        await asyncio.to_thread(manifest.write, work.place, application.manifest)
    except OSError as error:
        caller.notify(f"{work.place.manifest} cannot be written ({error.strerror}), so the next apply may conflict.")


async def _receiver(caller: Caller, child: Context, folder: str) -> Context:
    """The context in whose history an apply goes: whoever asked, or the child's forebear, if it works there."""
    db = await caller.db()
    if caller.acting and caller.acting.cwd == folder:
        return await contexts.find(db, caller.acting.id)
    forebear = child
    while forebear.parent_id:
        if (forebear := await contexts.find(db, forebear.parent_id)).cwd == folder:
            return forebear
    if latest := await contexts.latest_in(db, folder):
        return latest
    raise KjError(f"no context works in {folder}, to record the change in", "make one there with `kj context create`")


def _told(caller: Caller, application: applying.Application, markers: bool, patch: str | None = None) -> AppliedWork:
    plan, home = application.plan, str(application.work.place.home)
    changed, removed = ([relative(path, home) for path in some(plan)] for some in (outcome.restored, outcome.removed))
    caveats = outcome.by_reason("Not applied", application.left)
    for caveat in caveats:
        caller.notify(caveat)
    return AppliedWork(home, changed, removed, application.conflicts, markers, caveats, patch)


def _show_removed(removed: Removed) -> str:
    branch = f"; {removed.kept_branch} is unmerged, and stays" if removed.kept_branch else ""
    return "\n".join([f"removed {removed.folder}{branch}", *removed.caveats])


@verb("worktree remove", Effect.WRITE, show=_show_removed, teamwork=_ON_A_CHILD)
async def remove(
    caller: Caller,
    context: ContextRef,
    *,
    force: Annotated[bool, Arg("discard its work, after saving that for `kj diff`")] = False,
) -> Removed:
    """Remove a fork's folder, with the files that git ignores there.

    Work that is neither committed nor applied refuses it.
    """
    private = await own_folder.private_paths(caller)
    async with contexts.held_idle_in_worktree(await caller.db(), context) as found:
        place = await _place_of(found)
        place.require_no_forks_inside()
        at_stake = await asyncio.to_thread(discarding.unrecorded, place)
        caveats = []
        if force:
            caveats = await _save(caller, found, place, at_stake, private)
        else:
            await _require_nothing_lost(caller, place, at_stake, private)
        if isinstance(place, Worktree):
            branch = None if await asyncio.to_thread(place.remove, True) else place.branch
        else:
            branch = None
            await asyncio.to_thread(place.delete)
    await schedules.forget_folder(await caller.db(), found.id)
    return Removed(str(place.folder), branch, caveats)


async def _require_nothing_lost(
    caller: Caller, place: Place, at_stake: discarding.Unrecorded, private: set[str]
) -> None:
    if names := outcome.named([name or "." for name in at_stake.repositories], None):
        raise KjError(f"{place.folder} holds the only copy of commits in {names}", "push them, or --force bundles them")
    is_committed = isinstance(place, Worktree) and await asyncio.to_thread(place.is_clean)
    if not (is_committed or (await _prepare(caller, place, private)).is_needless):
        raise KjError(f"{place.folder} holds uncommitted work", UNSAVED_HINT)


async def _save(
    caller: Caller, context: Context, place: Place, at_stake: discarding.Unrecorded, private: set[str]
) -> list[str]:
    unsaved = dict.fromkeys(at_stake.ignored, IGNORED)
    if not (told := when_off(caller, context)):
        unsaved |= await discarding.save(await caller.db(), caller.home, context, place, private)
        told = [f"`kj diff {context.label}` still shows its work."]
    told += await asyncio.to_thread(discarding.keep_commits, place, at_stake.repositories)
    return told + outcome.by_reason("Not saved", unsaved)
