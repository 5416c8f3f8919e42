import asyncio
import shlex
from typing import Annotated

from kaijutsu.cli import launch
from kaijutsu.cluster.home import expanded
from kaijutsu.verbs import confinement
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, ModelRef, NoSandbox, Sandbox, Side, verb
from kaijutsu.verbs.start import Folder
from kaijutsu.workflows import loop as loops
from kaijutsu.workflows.loops.follow import follow
from kaijutsu.workflows.loops.plan import read_file, read_plan
from kaijutsu.workflows.loops.records import Progress


@verb("loop", Effect.WRITE, side=Side.CALLER, show=lambda progress: loops.summary(progress.loop), judge=loops.judge)
async def loop(
    caller: Caller,
    plan: Annotated[str, Arg("a Markdown checklist or a prd.json")],
    *,
    check: loops.CheckCommand,
    max_passes: loops.MaxPasses = None,
    budget: loops.Allowance = None,
    patience: loops.Patience = 3,
    check_timeout: loops.CheckSeconds = 600,
    cwd: Folder = ".",
    model: ModelRef = None,
    type: loops.PassType = "coder",
    sandbox: Sandbox = False,
    no_sandbox: NoSandbox = False,
    no_commit: loops.NoCommit = False,
    afresh: loops.Afresh = False,
    workspace: loops.Workspace = None,
    protect: loops.Protect = (),
    detach: Annotated[bool, Arg("start it and return")] = False,
) -> Progress:
    """Work through a plan while you are away: a fresh context for each pass, until the check passes.

    The kernel runs the check itself, and commits each task that passes. The loop goes on without this
    command, and the same command rejoins it. Exits with 0 when every task is done, 5 if the loop gave
    up, and 6 if it ran out of budget. See also `kj loop list`, `kj loop show` and `kj loop stop`.
    """
    path = expanded(plan).absolute()
    text = read_file(path)
    # Before a kernel is started for nothing.
    read_plan(text)
    loops.read_budget(budget)
    confinement.wanted(sandbox, no_sandbox)
    client = await launch.reach(caller)
    started = await client.call(
        loops.start,
        text,
        check=check,
        name=str(path.resolve()),
        max_passes=max_passes,
        budget=budget,
        patience=patience,
        check_timeout=check_timeout,
        cwd=cwd,
        model=model,
        type=type,
        sandbox=sandbox,
        no_sandbox=no_sandbox,
        no_commit=no_commit,
        afresh=afresh,
        workspace=workspace,
        protect=protect,
    )
    if detach:
        return await client.call(loops.show, started.id)
    caller.notify(f"loop {started.label} · {started.tasks - started.tasks_done} of {started.tasks} tasks to do")
    try:
        return await follow(client, started.id, caller.notify)
    except asyncio.CancelledError:
        caller.notify(f"The loop goes on. To end it: kj loop stop {shlex.quote(started.label)}")
        raise
