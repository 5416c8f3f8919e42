from collections.abc import Sequence
from typing import Annotated

from msgspec import Struct

from kaijutsu.cluster import rc
from kaijutsu.kernel import contexts
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import Exit, KjError
from kaijutsu.verbs import waiting
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, ContextRef, Effect, Side, Unfinished, verb
from kaijutsu.verbs.display import table


class RcRun(Struct, frozen=True):
    context: str
    step: str
    errors: list[str]
    is_finished: bool


def show_rc(run: RcRun) -> str:
    return f"{'ran' if run.is_finished else 'queued'} the {run.step} rc of {run.context}"


def judge_rc(run: RcRun) -> Unfinished | None:
    return Unfinished(Exit.FAILED, "\n".join(run.errors), None) if run.errors else None


def _table(files: list[rc.RcFile]) -> Table:
    rows = [(file.path, file.status, file.problem or (file.link and f"links to {file.link}") or "") for file in files]
    return table(["file", "status", "note"], rows, "There are no rc files.")


def _reseeded(done: rc.Reseeded) -> str:
    last = [f"what they replaced is in {done.backup}"] if done.backup else []
    return "\n".join([*(f"installed {path}" for path in done.installed), *last]) or "every shipped file is in sync"


def keep_up(caller: Caller) -> None:
    """Once the database matches this release. A folder that cannot be changed is no reason not to start."""
    try:
        done = rc.upgrade(caller.home.rc)
    except (KjError, OSError) as error:
        caller.notify(f"The rc files were not brought up to date: {error}. `kj rc list` shows how they stand.")
        return
    if done.changed:
        caller.notify(f"Brought up to date in {caller.home.rc}: {', '.join(done.changed)}")
    for path in done.kept:
        caller.notify(f"Your {path} is kept, though a newer one ships; `kj rc reseed {path}` takes that.")


@verb("rc list", Effect.READ, show=_table)
async def list_files(caller: Caller) -> list[rc.RcFile]:
    """List the files that set up each type of context, and how each compares with what ships."""
    return rc.survey(caller.home.rc)


@verb("rc reseed", Effect.WRITE, side=Side.CALLER, show=_reseeded)
async def reseed(
    caller: Caller, paths: Annotated[Sequence[str], Arg("only this type, folder or file", "PATH")] = ()
) -> rc.Reseeded:
    """Put back the shipped rc files. Those that differ are moved to a backup, and local ones stay."""
    caller.home.create()
    if paths:
        rc.seed(caller.home.rc)  # Or a folder with only these in it would pass for one that was seeded.
    return rc.reseed(caller.home.rc, list(paths))


@verb("rc run", Effect.WRITE, show=show_rc, judge=judge_rc)
async def run_step(caller: Caller, context: ContextRef, step: Annotated[str, Arg(", ".join(rc.STEPS))]) -> RcRun:
    """Run one step of a context's rc now."""
    db = await caller.db()
    found = await contexts.find(db, context)
    await contexts.run_rc(db, found.id, step)
    errors = await waiting.for_rc(caller, found.id, found.version)
    return RcRun(found.label, step, errors, is_finished=not await contexts.has_rc_queued(db, found.id))
