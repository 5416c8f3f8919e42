"""Runs the reads of one reply together. The kernel says which may, and all else goes through the gate one by one."""

import asyncio
from contextlib import suppress

from msgspec.structs import replace

from kaijutsu.checkpoints.recorder import Recorder
from kaijutsu.host.planner import load_policy
from kaijutsu.kernel.work import Holder
from kaijutsu.tools import shell
from kaijutsu.types.errors import KjError
from kaijutsu.types.work import PlannedCall, ReviewStep, RunStep, Setting, WrittenCall
from kaijutsu.worker.action import Declined, run_action, understand
from kaijutsu.worker.events import of_step
from kaijutsu.worker.hooks import Hooks
from kaijutsu.worker.places import Place
from kaijutsu.worker.stage import Stage


async def admit_reads(stage: Stage, holder: Holder, setting: Setting, step: ReviewStep) -> list[RunStep]:
    if not (step.later and step.cwd):
        return []
    planned: list[PlannedCall] = []
    # Whatever is wrong with a call is met again, and told, when its own turn comes.
    with suppress(Declined, KjError, OSError):
        policy = load_policy(stage.home)
        for written in [WrittenCall(step.block, step.tool, step.input), *step.later]:
            alone = replace(step, block=written.block, tool=written.tool, input=written.input)
            call = await understand(stage, setting, alone)
            # A hook may stop the turn, which would cut off whatever ran beside its call.
            if Hooks(stage.home, setting, "before", call.name) or Hooks(stage.home, setting, "after", call.name):
                break
            plan = await call.plan()
            if not all(each.effect == "read" or (each.outside and call.name != "shell") for each in plan.statements):
                break
            # It would move the calls after it, and also any before it that is passed over to wait for a reviewer.
            if call.name == "shell" and shell.may_move(call.intent, plan, call.site):
                break
            planned.append(PlannedCall(written.block, call.name, call.intent.source, call.intent.options, plan))
    return await holder.admit_reads(step.cwd, planned, policy) if planned[1:] else []


async def run_together(
    stage: Stage, holder: Holder, setting: Setting, reads: list[RunStep], recorder: Recorder
) -> bool:
    """Returns whether the turn goes on. If one is cut off, as by a lost lease, all are."""

    async def run(step: RunStep, place: Place) -> bool:
        with of_step(setting, step):
            return await run_action(stage, holder, setting, step, recorder, place)

    place = None
    try:
        async with asyncio.TaskGroup() as together:
            runs = [together.create_task(run(step, place := Place(place))) for step in reads]
    except* Exception as failures:
        raise failures.exceptions[0] from None
    return runs[-1].result()
