"""A tool call's two steps: through the gate, and then, once it is allowed, its single run."""

import asyncio

from kaijutsu.cluster.home import Home
from kaijutsu.conversation.arguments import read_arguments
from kaijutsu.kernel.work import Holder, InDoubt
from kaijutsu.tools import TOOLS
from kaijutsu.tools.tool import Result, Show, Site
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu.types.plans import Plan
from kaijutsu.types.work import ProcessGroup, ReviewStep, RunStep, Setting
from kaijutsu.verbs.planner import load_policy
from kaijutsu.worker.deltas import DeltaWriter, Stream
from kaijutsu.worker.desk import Desk


async def review(home: Home, holder: Holder, setting: Setting, step: ReviewStep) -> bool:
    """Returns whether the turn goes on without waiting for a reviewer."""
    if step.tool not in TOOLS or step.cwd is None:
        await holder.reject_call(step.block, f"this context has no tool named {step.tool!r}")
        return True
    tool = TOOLS[step.tool]
    try:
        intent = tool.intent(read_arguments(step.input))
    except ValueError as problem:
        await holder.reject_call(step.block, f"the input is not valid: {problem}")
        return True
    site = Site(home, step.cwd, Desk(home, setting, str(step.block)).environment, step.sandbox)
    try:
        policy = load_policy(home)
        plan = await asyncio.to_thread(tool.plan, intent, site)
    except KjError as error:
        return await holder.review_call(
            step, intent.source, intent.options, Plan(), [], f"{error.message}; {error.hint}"
        )
    return await holder.review_call(step, intent.source, intent.options, plan, policy, None)


async def run_action(home: Home, deltas: DeltaWriter, holder: Holder, setting: Setting, step: RunStep) -> None:
    stream = Stream(holder.lease, "tool_result")

    async def begin(process: ProcessGroup | None) -> Show:
        stream.block = await holder.redeem(step.ask, process)
        return lambda text: deltas.append(stream, text)

    # A confined script that nobody read must not reach through kj what would have asked.
    desk = Desk(home, setting, str(step.block), is_gated=step.sandboxed and not step.is_reviewed)
    try:
        async with desk.serving():
            result = await TOOLS[step.tool].run(step, Site(home, step.cwd, desk.environment, step.sandboxed), begin)
    except InDoubt as doubt:
        result = Result(f"[Nothing ran: {doubt}]", None)
    finally:
        await deltas.close([stream])
    # The action cannot be repeated, so its result is offered for as long as the lease might be ours.
    while True:
        try:
            return await holder.finish_action(step.ask, result.exit_code, result.output)
        except Unreachable:
            await asyncio.sleep(1)
