"""The turn loop. The kernel says what comes next, and this does it."""

import asyncio
from contextlib import aclosing, suppress

from msgspec.structs import asdict

from kaijutsu import providers
from kaijutsu.checkpoints.recorder import Recorder
from kaijutsu.conversation.seals import seal
from kaijutsu.host.bash import end_stray
from kaijutsu.kernel import casts, telemetry
from kaijutsu.kernel.work import Holder, count_cut_call
from kaijutsu.providers.catalogue import look_up
from kaijutsu.providers.server_limits import ask_server
from kaijutsu.providers.watched import with_omissions
from kaijutsu.types.casts import Listing
from kaijutsu.types.errors import KjError
from kaijutsu.types.messages import Excess, HungUp, ProviderFault, Request, TooLarge, Usage
from kaijutsu.types.work import CallStep, CopyStep, LookUpStep, ReviewStep, RunStep, TurnJob
from kaijutsu.worker.action import review, run_action
from kaijutsu.worker.copies import make_copies
from kaijutsu.worker.crash_points import Point, reach
from kaijutsu.worker.events import of_step
from kaijutsu.worker.reads import admit_reads, run_together
from kaijutsu.worker.reply import Reply
from kaijutsu.worker.stage import Stage

_COUNTING_SECONDS = 1
_HANG_UPS_BY_CHANCE = 3


async def play_turn(stage: Stage, holder: Holder, job: TurnJob) -> None:
    """Returns when the turn ends, waits on an ask or another turn, or is put back for a retry or another worker."""
    reach(Point.CLAIMED)
    for stray in filter(None, [job.stray, *job.more_strays]):
        end_stray(stray)
    recorder = Recorder(stage.home, stage.db, stage.trackers, job)
    await recorder.start(stage.detach)
    goes_on = True
    while goes_on and (step := await holder.next_step()):
        with of_step(job.context, step):
            match step:
                case CallStep():
                    goes_on = await _call_model(stage, holder, step, recorder)
                case CopyStep():
                    await make_copies(stage.db, step.objects)
                case LookUpStep():
                    await _look_up(stage, step)
                case ReviewStep():
                    if reads := await admit_reads(stage, holder, job.context, step):
                        goes_on = await run_together(stage, holder, job.context, reads, recorder)
                    else:
                        goes_on = await review(stage, holder, job.context, step)
                case RunStep():
                    goes_on = await run_action(stage, holder, job.context, step, recorder)
            telemetry.note(goes_on=goes_on)
        if goes_on and stage.draining.is_set() and not holder.has_begun_step:
            await holder.hand_back()
            return


async def _look_up(stage: Stage, step: LookUpStep) -> None:
    served = await ask_server(step.backend, step.model)
    listed = await asyncio.to_thread(look_up, step.backend, step.model)
    listings = [served] if listed == Listing() else [served, listed]
    await casts.note_listing(stage.db, f"{step.backend.name}/{step.model}", *listings)


async def _call_model(stage: Stage, holder: Holder, step: CallStep, recorder: Recorder) -> bool:
    reply = Reply(stage.deltas, holder.lease)
    try:
        return await _take_reply(stage, holder, step, reply, recorder)
    except (asyncio.CancelledError, KjError):
        # It was billed all the same. If this fails too, its usage stays unknown, and is shown so.
        if reply.usage.input is not None:
            with suppress(KjError, TimeoutError):
                async with asyncio.timeout(_COUNTING_SECONDS):
                    await count_cut_call(stage.db, step.id, reply.usage)
        raise


async def _take_reply(stage: Stage, holder: Holder, step: CallStep, reply: Reply, recorder: Recorder) -> bool:
    request = with_omissions(step.backend, await stage.conversations.request(step))
    if request.options.omitted:
        await holder.note_omissions(request.options.omitted)
    provider = await providers.load(step.backend.kind)
    telemetry.note(model=request.model)
    reach(Point.CALLING)
    try:
        try:
            async with aclosing(provider(step.backend, request)) as events:
                async for event in events:
                    reply.take(event)
        finally:
            await reply.close()
        parts, stop_reason, error = reply.verdict()
    except ProviderFault as fault:
        return await _recover(stage, holder, _as_meant(fault, step, request), reply.usage)
    telemetry.note(stop=stop_reason, **asdict(reply.usage))
    reach(Point.REPLIED)
    if all(part.kind != "tool_call" for part in parts):
        await recorder.end_turn()
    sealed = list(seal(request.digest, parts, request.maker))
    return await holder.finish_call(sealed, stop_reason, reply.usage, error)


def _as_meant(fault: ProviderFault, step: CallStep, request: Request) -> ProviderFault:
    if isinstance(fault, TooLarge) and fault.excess.of == "images" and not request.has_images:
        return fault.otherwise
    if fault.blames == "image" and not request.has_images:
        fault.blames = None
    if isinstance(fault, HungUp) and step.failures >= _HANG_UPS_BY_CHANCE:
        return TooLarge(fault.message, Excess("bytes"), fault)
    return fault


async def _recover(stage: Stage, holder: Holder, fault: ProviderFault, usage: Usage) -> bool:
    telemetry.note(error=fault.fault)
    if isinstance(fault, TooLarge):
        return await holder.shrink_call(fault)
    if fault.blames and await holder.withdraw_parts(fault):
        return True
    if (delay := await holder.fail_call(fault, usage)) is not None:
        stage.wake_in(delay.total_seconds())
    return False
