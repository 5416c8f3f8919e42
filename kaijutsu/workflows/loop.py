"""The kernel's half of `kj loop`."""

import asyncio
import re
import shlex
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Annotated

from kaijutsu.host.environment import toolchain
from kaijutsu.host.worktrees import require_trusted
from kaijutsu.kernel import casts, loops
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import Exit, KjError, UsageError
from kaijutsu.types.loops import Loop, Pass, Progress
from kaijutsu.types.text import one_line
from kaijutsu.verbs import confinement
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, ContextRef, Effect, ModelRef, NoSandbox, Sandbox, Unfinished, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.first_run import NO_MODEL_HINT
from kaijutsu.verbs.start import Folder, fresh_label
from kaijutsu.verbs.waiting import warn_if_idle
from kaijutsu.workflows.checks import protect as protection
from kaijutsu.workflows.loops import repository
from kaijutsu.workflows.loops.plan import read_plan

CheckCommand = Annotated[str, Arg("exits with 0 once a task is done; it gets KJ_TASK and KJ_TASK_NUMBER", "CMD")]
CheckSeconds = Annotated[int, Arg("fail a check that takes longer", "SECONDS", least=1)]
MaxPasses = Annotated[int | None, Arg("give up after this many passes in all", "N", least=1)]
Patience = Annotated[int, Arg("give up after this many passes in a row that finish no task", "N", least=1)]
Allowance = Annotated[str | None, Arg("US dollars, as 5 or 0.50; or tokens, as 800k, 2m or 9000t", "X")]
PassType = Annotated[str, Arg("the context type of each pass", "TYPE")]
NoCommit = Annotated[bool, Arg("leave git alone")]
Workspace = Annotated[str | None, Arg("add its folders, and keep the passes and checks on its host", "NAME")]
Protect = Annotated[Sequence[str], Arg("put these files back as they were before each check", "GLOB")]
Afresh = Annotated[bool, Arg("go by the plan's ticks, not by what the last loop on it finished")]

_BUDGET = re.compile(r"(\$?)([0-9]{1,12}(?:\.[0-9]+)?|\.[0-9]+) *([km]?) *(t|tokens|usd|)")
_MARKS = {"done": "[x]", "in_progress": "[>]", "open": "[ ]"}


def read_budget(text: str | None) -> tuple[Decimal | None, int | None]:
    """Dollars or tokens."""
    if text is None:
        return None, None
    if found := _BUDGET.fullmatch(text.strip().lower()):
        sign, number, scale, unit = found.groups()
        is_money, is_tokens = bool(sign or unit == "usd"), bool(scale or unit.startswith("t"))
        if is_tokens and not is_money:
            return None, int(Decimal(number) * {"": 1, "k": 1000, "m": 1_000_000}[scale])
        # A bare 50000 is far more likely to mean tokens, and taking it for dollars would be dear.
        if not is_tokens and (is_money or Decimal(number) < 1000):
            return Decimal(number), None
    raise UsageError(
        f'the budget "{text}" is not clearly dollars or tokens', "write it like 5, 0.50, 1500usd, 800k, 2m or 9000t"
    )


def verdict(made: Pass, commits: bool) -> str:
    match made.state:
        case "passed" if commits:
            return f"passed, and committed as {made.commit[:8]}" if made.commit else "passed, with nothing to commit"
        case "failed":
            return "failed the check"
        case "unchecked":
            return f"was not checked: {made.output}"
    return made.state


def summary(loop: Loop) -> str:
    passes = f"{loop.passes} pass{'es' * (loop.passes != 1)}"
    return f"{loop.label}: {loop.state.replace('_', ' ')}, {loop.tasks_done} of {loop.tasks} tasks done in {passes}"


def _show(progress: Progress) -> str:
    loop = progress.loop
    lines = [summary(loop)]
    for task in progress.tasks:
        lines.append(f"{_MARKS[task.status]} {task.number}. {one_line(task.title, 200)}")
        lines += [f"      {p.context} {verdict(p, loop.commits)}" for p in progress.passes if p.task == task.number]
    return "\n".join([*lines, *[f"It ended because {loop.reason}."] * (loop.state not in ("running", "done"))])


def _table(loops: list[Loop]) -> Table:
    rows = [(k.label, k.state.replace("_", " "), f"{k.tasks_done}/{k.tasks}", k.passes, k.cwd) for k in loops]
    return table(["loop", "state", "tasks", "passes", "folder"], rows, "There are none. `kj loop PLAN` starts one.")


def judge(progress: Progress) -> Unfinished | None:
    loop = progress.loop
    again = "run the same command to go on from the tasks that are done"
    match loop.state:
        case "gave_up":
            hint = f"see `kj loop show {shlex.quote(loop.label)}`; {again}"
            return Unfinished(Exit.GAVE_UP, f"the loop gave up: {loop.reason}", hint)
        case "out_of_budget":
            return Unfinished(Exit.OUT_OF_BUDGET, str(loop.reason), f"{again}, with a new budget")
        case "stopped":
            return Unfinished(Exit.FAILED, f"the loop was stopped: {loop.reason}", again)
    return None


async def _account_for_changes(caller: Caller, folder: Path, plan: str | None, earlier: Loop | None) -> None:
    """Only what an unfinished loop left may join a task's commit."""
    if changed := await asyncio.to_thread(repository.uncommitted, folder, Path(plan) if plan else None):
        listed = ", ".join(changed[:3]) + ", ..." * (len(changed) > 3)
        if not earlier or earlier.state == "done":
            raise KjError(
                f"the folder holds uncommitted work, which would join the first task's commit: {listed}",
                "commit or stash it, or give --no-commit",
            )
        caller.notify(f"What is uncommitted will join the next commit: {listed}")


@verb("loop start", Effect.WRITE, show=summary)
async def start(
    caller: Caller,
    plan: Annotated[str, Arg('the text of the plan; "-" reads standard input', reads_input=True)],
    *,
    check: CheckCommand,
    name: Annotated[str | None, Arg("the plan's path, by which a later loop goes on from this one", "PATH")] = None,
    max_passes: MaxPasses = None,
    budget: Allowance = None,
    patience: Patience = 3,
    check_timeout: CheckSeconds = 600,
    cwd: Folder = ".",
    model: ModelRef = None,
    type: PassType = "coder",
    sandbox: Sandbox = False,
    no_sandbox: NoSandbox = False,
    no_commit: NoCommit = False,
    afresh: Afresh = False,
    workspace: Workspace = None,
    protect: Protect = (),
) -> Loop:
    """Start a loop as `kj loop` does, and return at once."""
    tasks, (dollars, tokens), folder = read_plan(plan), read_budget(budget), Path(caller.folder(cwd))
    globs = protection.read_globs(protect)
    db = await caller.db()
    earlier = await loops.latest_in(db, str(folder), name)
    is_busy = earlier is not None and earlier.state == "running"
    if not (is_busy or model or type != "coder" or await casts.model_for(db, type)):
        raise KjError("no model is configured", NO_MODEL_HINT)
    confined = await confinement.settle(db, str(folder), confinement.wanted(sandbox, no_sandbox), caller.environ)
    commits = not no_commit and await asyncio.to_thread(repository.is_tracked, folder)
    if commits and confined:
        require_trusted(folder, folder)
    # In a busy folder the changes are a running loop's, which the kernel rejoins or names in its refusal.
    if commits and not is_busy:
        await _account_for_changes(caller, folder, name, earlier)

    originals = None if is_busy else await protection.save(db, str(folder), globs)
    for sentence in await asyncio.to_thread(protection.unmatched, folder, globs):
        caller.notify(sentence)
    label = fresh_label(f"{folder.name[:34]}-loop")
    loop = await loops.start(
        db,
        label,
        tasks,
        check=check,
        cwd=str(folder),
        plan=name,
        max_passes=max_passes,
        patience=patience,
        dollars=dollars,
        tokens=tokens,
        model=model,
        type=type,
        sandbox=confined,
        commits=commits,
        check_seconds=check_timeout,
        environment=toolchain(caller.environ),
        afresh=afresh,
        workspace=workspace,
        originals=originals,
    )
    if loop.label != label:
        caller.notify(f"{loop.label} is already working on this plan, with the tasks and limits that it began with.")
    elif loop.goes_on_from:
        caller.notify(f"Going on from {loop.goes_on_from}; --afresh goes by the plan alone.")
    await warn_if_idle(caller)
    return loop


@verb("loop resume", Effect.WRITE, show=summary)
async def resume(caller: Caller, loop: ContextRef, *, budget: Allowance = None) -> Loop:
    """Go on from a loop that ended unfinished, with the same tasks, check and limits, and return at once."""
    db, (dollars, tokens) = await caller.db(), read_budget(budget)
    earlier = await loops.find(db, loop)
    folder = Path(earlier.cwd)
    await confinement.settle(db, earlier.cwd, earlier.sandbox, caller.environ)
    if earlier.commits and earlier.sandbox:
        require_trusted(folder, folder)
    if earlier.commits and earlier.state not in ("running", "done"):
        await _account_for_changes(caller, folder, earlier.plan, earlier)
    originals = await protection.save(db, earlier.cwd, earlier.protects)
    resumed = await loops.resume(db, earlier.id, fresh_label(f"{folder.name[:34]}-loop"), dollars, tokens, originals)
    await warn_if_idle(caller)
    return resumed


@verb("loop list", Effect.READ, show=_table)
async def list_loops(caller: Caller) -> list[Loop]:
    """List the loops that are running, then the latest that have ended."""
    return await loops.recent(await caller.db())


@verb("loop show", Effect.READ, show=_show)
async def show(caller: Caller, loop: ContextRef) -> Progress:
    """Show a loop's tasks, and how each pass went."""
    return await loops.progress(await caller.db(), loop)


@verb("loop stop", Effect.WRITE, show=summary)
async def stop(caller: Caller, loop: ContextRef) -> Loop:
    """End a loop now, with its turn or its check. The folder is left as it is."""
    return await loops.stop(await caller.db(), loop)
