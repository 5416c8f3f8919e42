"""A tool call's two steps: through the gate, and then, once it is allowed, its single run."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from typing import NamedTuple, TypeVar

import msgspec

from kaijutsu.checkpoints.recorder import Recorder
from kaijutsu.conversation.arguments import read_arguments
from kaijutsu.host.planner import load_policy
from kaijutsu.kernel import telemetry
from kaijutsu.kernel.work import Holder, is_beyond_us
from kaijutsu.tools import apply_patch, commands, preview, registry
from kaijutsu.tools.external import unwrap
from kaijutsu.tools.tool import LEFT_OPEN, Intent, Result, Show, Site, Tool
from kaijutsu.types.calls import Call
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu.types.hooks import Finding
from kaijutsu.types.plans import Plan
from kaijutsu.types.text import storable
from kaijutsu.types.work import PlannedChanges, ProcessGroup, ReviewStep, RunStep, Setting, TurnJob
from kaijutsu.worker import nested_guides, questions
from kaijutsu.worker.crash_points import Point, reach
from kaijutsu.worker.deltas import Stream
from kaijutsu.worker.desk import Desk
from kaijutsu.worker.hooks import Event, Hooks
from kaijutsu.worker.places import Place
from kaijutsu.worker.stage import Stage

T = TypeVar("T")

_SETTLING_SECONDS = 5
_SHORT_INPUT = 2000


class Declined(Exception):
    """Why a call goes back to its model unreviewed."""


class Understood(NamedTuple):
    name: str
    tool: Tool
    intent: Intent
    site: Site

    async def plan(self) -> Plan:
        planning = await asyncio.to_thread(self.tool.plan, self.intent, self.site)
        return planning if isinstance(planning, Plan) else await planning


async def understand(stage: Stage, setting: Setting, step: ReviewStep) -> Understood:
    async def read(work: Callable[[], T]) -> T:
        # An input of megabytes takes seconds to go through, and a short one less than a thread's hand-over.
        return work() if len(step.input) < _SHORT_INPUT else await asyncio.to_thread(work)

    desk = Desk(stage.home, setting, str(step.block))
    try:
        name, arguments = await read(lambda: unwrap(step.tool, read_arguments(step.input)))
        tool = await registry.named(stage.db, stage.broker, name)
        if tool is not None:
            arguments = await read(partial(tool.understand, arguments))
        if stand_in := commands.standing_in(name, arguments, stage.shell_wrappers):
            name, tool = stand_in.definition.name, stand_in
        elif name == "shell" and not step.shell_folder and (meant := apply_patch.meant_by_shell(arguments)):
            name, tool, arguments = "apply_patch", apply_patch.TOOL, meant
        if step.cwd is None or tool is None:
            raise Declined(f"this context has no tool named {name!r}")
        site = _site(stage, desk, setting, step.cwd, step.sandbox, step.folders, step.shell_folder)
        intent = tool.intent(arguments, site)
        if tool.vet and (objection := await tool.vet(intent, site)):
            raise Declined(objection)
    except (ValueError, OSError, msgspec.ValidationError) as problem:
        raise Declined(f"the input is not valid: {problem}") from problem
    return Understood(name, tool, intent, site)


async def review(stage: Stage, holder: Holder, setting: Setting, step: ReviewStep) -> bool:
    """Returns whether the turn goes on without waiting for a reviewer or the risk scorer."""
    try:
        name, tool, intent, site = call = await understand(stage, setting, step)
    except Declined as cause:
        await holder.reject_call(step.block, str(cause))
        return True
    step = msgspec.structs.replace(step, tool=name)
    try:
        policy, plan = load_policy(stage.home), await call.plan()
    except (KjError, OSError) as error:
        return await holder.review_call(step, intent.source, intent.options, Plan(), [], _told(error))
    hooks = Hooks(stage.home, setting, "before", name)
    if hooks.has_scripts and await holder.await_score(step, intent.source, intent.options, plan, policy):
        return False
    findings = await hooks.run(Event("before", setting.id, setting.type, site.cwd, name, intent.source, intent.options))
    previews = [await tool.preview(intent, site)] if tool.preview else await preview.of_merges(plan, site)
    reach(Point.PLANNED)
    return await holder.review_call(step, intent.source, intent.options, plan, policy, None, findings, previews)


async def run_action(
    stage: Stage,
    holder: Holder,
    setting: Setting,
    step: RunStep,
    recorder: Recorder | None = None,
    place: Place | None = None,
) -> bool:
    """Returns whether the turn goes on without waiting for another, or for a reviewer to release the result."""
    recorder = recorder or Recorder(stage.home, stage.db, stage.trackers, TurnJob(holder.lease, setting, None))
    try:
        return await _run_recorded(stage, holder, setting, step, recorder, place or Place())
    finally:
        # A call that was interrupted has changed files too.
        with suppress(TimeoutError):
            async with asyncio.timeout(_SETTLING_SECONDS):
                await recorder.settle(step.ask)


async def _run_recorded(
    stage: Stage, holder: Holder, setting: Setting, step: RunStep, recorder: Recorder, place: Place
) -> bool:
    if step.result:
        result = Result(step.result.output, step.result.exit_code)
        return await _finish(holder, step, result, await _hooks_after(stage, setting, step, result), recorder, place)
    await nested_guides.join(stage.home, holder, setting, step)
    stream = Stream(holder.lease, "tool_result")

    async def begin(process: ProcessGroup | None = None, change: PlannedChanges | None = None) -> Show:
        # A server's word that its tool only reads is not relied on.
        may_write = tool.changes_files and (step.effect != "read" or step.tool.startswith("mcp__"))
        try:
            opening = await recorder.open(step.ask, step.cwd, step.folders, change) if may_write else None
            reach(Point.READY)
            async with place.beginning():
                stream.block = await holder.redeem(step.ask, process, opening)
        except BaseException:
            recorder.let_go(step.ask)
            raise
        reach(Point.REDEEMED)
        return place.in_turn(partial(stage.deltas.append, stream))

    # A confined script that nobody read must not reach through kj what would have asked.
    gating = (step.sandboxed, holder.lease.fence, step.shown_merges, step.reviewed_verbs)
    desk = Desk(stage.home, setting, str(step.block), *gating)
    tool = registry.allowed(stage.broker, step, stage.shell_wrappers)
    site = _site(stage, desk, setting, step.cwd, step.sandboxed, step.folders)
    question = partial(questions.put, stage.db, holder, step.ask)
    site = msgspec.structs.replace(site, job_endings=(recorder.catch_up,), assign=holder.assign, question=question)
    try:
        awaited = tool.awaits(step, site)
        if awaited and await holder.await_turns([awaited.context, *awaited.others], awaited.seconds):
            return False
        async with desk.serving() if step.tool == "shell" else nullcontext():
            result = await tool.run(step, site, begin)
    except (KjError, OSError) as error:
        if is_beyond_us(error):
            raise
        result = Result(f"[{'Nothing ran' if stream.block is None else 'Failed'}: {_told(error)}]", None)
    finally:
        await stage.deltas.close([stream])
    if result is LEFT_OPEN:
        reach(Point.RAN)
        return True
    telemetry.note(exit_code=result.exit_code)
    findings = [] if stream.block is None else await _hooks_after(stage, setting, step, result)
    reach(Point.RAN)
    return await _finish(holder, step, result, findings, recorder, place)


async def _finish(
    holder: Holder, step: RunStep, result: Result, findings: list[Finding], recorder: Recorder, place: Place
) -> bool:
    report = await recorder.close(step.ask) or ()
    # The action cannot be repeated, so its result is offered for as long as the lease might be ours.
    while True:
        try:
            told = (result.exit_code, result.output, result.detail)
            async with place.ending():
                goes_on = await holder.finish_action(step.ask, *told, findings, *report, others_run=not place.is_last)
        except Unreachable:
            await asyncio.sleep(1)
        else:
            recorder.forget(step.ask)
            return goes_on


async def _hooks_after(stage: Stage, setting: Setting, step: RunStep, result: Result) -> list[Finding]:
    call = (setting.id, setting.type, step.cwd, step.tool, step.source, step.options)
    event = Event("after", *call, storable(result.output), result.exit_code)
    return await Hooks(stage.home, setting, "after", step.tool).run(event)


def _site(
    stage: Stage,
    desk: Desk,
    setting: Setting,
    cwd: str,
    is_sandboxed: bool,
    folders: dict[str, bool],
    folder: str | None = None,
) -> Site:
    return Site(
        stage.home,
        stage.db,
        setting.id,
        cwd,
        desk.for_commands,
        is_sandboxed,
        lambda words: desk.answer(Call(words, cwd)),
        folders,
        stage.detach,
        folder,
        setting,
    )


def _told(error: KjError | OSError) -> str:
    return error.in_one_line if isinstance(error, KjError) else str(error)
