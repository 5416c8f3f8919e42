"""The turn loop. The kernel says what comes next, and this does it."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import aclosing

from msgspec import Struct

from kaijutsu import providers
from kaijutsu.cluster.home import Home
from kaijutsu.conversation.arguments import read_arguments
from kaijutsu.conversation.build import build_request
from kaijutsu.conversation.seals import seal
from kaijutsu.conversation.validate import validate
from kaijutsu.host.bash import end_stray
from kaijutsu.kernel.work import Holder, InDoubt
from kaijutsu.tools import TOOLS
from kaijutsu.tools.tool import Result, Show
from kaijutsu.types.errors import Unreachable
from kaijutsu.types.messages import ProviderFault
from kaijutsu.types.work import CallStep, ProcessGroup, ReviewStep, RunStep, Setting, TurnJob
from kaijutsu.worker.conversations import Conversations
from kaijutsu.worker.deltas import DeltaWriter, Stream
from kaijutsu.worker.desk import serve_kj
from kaijutsu.worker.reply import Reply

log = logging.getLogger(__name__)


class Stage(Struct, frozen=True):
    """What all the turns of one worker share."""

    home: Home
    deltas: DeltaWriter
    conversations: Conversations
    wake_in: Callable[[float], object]


async def play_turn(stage: Stage, holder: Holder, job: TurnJob) -> None:
    """Returns when the turn ends, waits on an ask, or is put back for a retry."""
    if job.stray:
        end_stray(job.stray)
    goes_on = True
    while goes_on and (step := await holder.next_step()):
        match step:
            case CallStep():
                goes_on = await _call_model(stage, holder, step)
            case ReviewStep():
                goes_on = await _review(holder, step)
            case RunStep():
                await _run_action(stage, holder, step, job.context)


async def _call_model(stage: Stage, holder: Holder, step: CallStep) -> bool:
    request = build_request(await stage.conversations.read(step.conversation, step.length))
    validate(request)
    provider = await providers.load(step.backend.kind)
    reply = Reply(stage.deltas, holder.lease)
    try:
        try:
            async with aclosing(provider(step.backend, request)) as events:
                async for event in events:
                    reply.take(event)
        finally:
            await reply.close()
        parts, stop_reason, error = reply.verdict()
    except ProviderFault as fault:
        log.warning("context %d: %s", holder.lease.context, fault)
        if delay := await holder.fail_call(fault, reply.usage):
            stage.wake_in(delay.total_seconds())
        return False
    return await holder.finish_call(list(seal(request.digest, parts)), stop_reason, reply.usage, error)


async def _review(holder: Holder, step: ReviewStep) -> bool:
    if step.tool not in TOOLS or step.cwd is None:
        await holder.reject_call(step.block, f"this context has no tool named {step.tool!r}")
        return True
    try:
        source = TOOLS[step.tool].source(read_arguments(step.input))
    except ValueError as problem:
        await holder.reject_call(step.block, f"the input is not valid: {problem}")
        return True
    return await holder.raise_ask(step, source)


async def _run_action(stage: Stage, holder: Holder, step: RunStep, setting: Setting) -> None:
    stream = Stream(holder.lease, "tool_result")

    async def begin(process: ProcessGroup | None) -> Show:
        stream.block = await holder.redeem(step.ask, process)
        return lambda text: stage.deltas.append(stream, text)

    try:
        async with serve_kj(stage.home, setting) as environment:
            result = await TOOLS[step.tool].run(step, environment, begin)
    except InDoubt as doubt:
        result = Result(f"[Nothing ran: {doubt}]", None)
    finally:
        await stage.deltas.close([stream])
    # The action cannot be repeated, so its result is offered for as long as the lease might be ours.
    while True:
        try:
            return await holder.finish_action(step.ask, result.exit_code, result.output)
        except Unreachable:
            await asyncio.sleep(1)
