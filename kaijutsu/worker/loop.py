"""One worker: claims jobs, keeps their leases alive, and runs them all on one event loop."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from kaijutsu.cluster import rc, servers
from kaijutsu.cluster.home import Home
from kaijutsu.kernel import release, telemetry, work
from kaijutsu.kernel.database import Database
from kaijutsu.kernel.doorbell import WORK_CHANNEL, Doorbell, pause, until_next_poll
from kaijutsu.tools import TOOLS
from kaijutsu.tools.broker import Broker
from kaijutsu.tools.commands import ShellWrapper
from kaijutsu.types.errors import KjError, Refusal, Unreachable
from kaijutsu.types.work import Job, Lease, PhraseJob, RcJob, SummaryJob, TurnJob
from kaijutsu.worker import events
from kaijutsu.worker.chore_runner import Chore, keep_running
from kaijutsu.worker.chores import CORE
from kaijutsu.worker.conversations import Conversations
from kaijutsu.worker.deltas import DeltaWriter
from kaijutsu.worker.phrase import judge_phrase
from kaijutsu.worker.rc import run_rc
from kaijutsu.worker.ringer import Ringer
from kaijutsu.worker.stage import Stage
from kaijutsu.worker.turn import play_turn

log = logging.getLogger(__name__)

SLOTS = 256
_SPARE_THREADS = 32
_CONNECTIONS = 6
_GRACE_SECONDS = 5
_LEAST_SLEEP_SECONDS = 2


async def serve(
    home: Home,
    worker_id: str,
    lease_seconds: float,
    stop: asyncio.Event,
    slots: int = SLOTS,
    drain_seconds: float = _GRACE_SECONDS,
    hurry: asyncio.Event | None = None,
    chores: Mapping[str, Chore] = CORE,
    pulse: Callable[[], None] = lambda: None,
    shell_wrappers: Sequence[ShellWrapper] = (),
) -> None:
    """After `stop`, steps under way have until `drain_seconds` have passed or `hurry` is set.

    `pulse` is called about once a second for as long as the worker heartbeats, or tries to.
    """
    # A job waits on one thread at most, such as for git, so slow ones never take the thread that another needs.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(slots + _SPARE_THREADS))
    url = home.database_url
    rc.seed(home.rc)
    servers.seed(home)
    # Leases are kept on a connection of their own, so that busy turns cannot starve the heartbeat.
    async with Database(url, _CONNECTIONS) as db, Database(url, 1) as leases, Doorbell(url, WORK_CHANNEL) as doorbell:
        await release.require_match(leases)
        tagged = [tool.tagged for tool in TOOLS.values() if tool.tagged]
        await work.offer_tools(leases, [tool.definition for tool in TOOLS.values()], tagged)
        async with Broker(home, db) as broker:
            worker = _Worker(
                home, db, leases, broker, worker_id, timedelta(seconds=lease_seconds), slots, shell_wrappers
            )
            with telemetry.exporting("kaijutsu-worker"):
                await worker.serve(doorbell, stop, drain_seconds, hurry or asyncio.Event(), chores, pulse)


class _Worker:
    def __init__(
        self,
        home: Home,
        db: Database,
        leases: Database,
        broker: Broker,
        worker_id: str,
        lease: timedelta,
        slots: int,
        shell_wrappers: Sequence[ShellWrapper],
    ) -> None:
        self._home = home
        self._db = db
        self._leases = leases
        self._id = worker_id
        self._lease = lease
        self._slots = slots
        self._jobs: dict[Lease, asyncio.Task[None]] = {}
        self._wake = asyncio.Event()
        self._beat_due = 0.0
        self._ringer = Ringer(db)
        deltas = DeltaWriter(db, self._ringer.changed)
        self._stage = Stage(
            home, db, deltas, Conversations(db), self._wake_in, broker, worker_id, shell_wrappers=shell_wrappers
        )

    async def serve(
        self,
        doorbell: Doorbell,
        stop: asyncio.Event,
        drain_seconds: float,
        hurry: asyncio.Event,
        chores: Mapping[str, Chore],
        pulse: Callable[[], None],
    ) -> None:
        with (
            doorbell.hearing("", self._wake.set),
            doorbell.hearing("revoked", self._beat_now),
            doorbell.hearing("chores", self._stage.chores_due.set),
            doorbell.hearing("schedules", self._stage.schedules_due.set),
            doorbell.hearing("prompts", self._stage.broker.prompts_due.set),
        ):
            running = [self._tend(pulse), self._ringer.run(), self._stage.deltas.run(), stop.wait()]
            tasks: list[asyncio.Task[object]] = [asyncio.create_task(each) for each in running]
            tasks += [asyncio.create_task(keep_running(self._stage, *chore)) for chore in chores.items()]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                done.pop().result()
                endings = [asyncio.create_task(self._drain()), asyncio.create_task(hurry.wait())]
                tasks += endings
                await asyncio.wait(endings, timeout=drain_seconds, return_when=asyncio.FIRST_COMPLETED)
            finally:
                tasks += [*self._jobs.values(), *self._stage.detached]
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)
                await asyncio.to_thread(self._stage.trackers.close)
        await work.retire(self._leases, self._id)

    async def _drain(self) -> None:
        self._stage.draining.set()
        while self._jobs:
            await asyncio.wait(self._jobs.values())

    async def _tend(self, pulse: Callable[[], None]) -> None:
        interval = self._lease.total_seconds() / 3
        was_failing, beat_at = False, time.time()
        while True:
            pulse()
            try:
                # A sleep moves the wall clock alone. Until the next heartbeat, this worker looks dead.
                if time.monotonic() >= self._beat_due or time.time() - beat_at > interval + _LEAST_SLEEP_SECONDS:
                    self._beat_due, beat_at = time.monotonic() + interval, time.time()
                    await self._heartbeat()
                if not self._stage.draining.is_set() and len(self._jobs) < self._slots:
                    room = self._slots - len(self._jobs)
                    claimed = await work.claim(self._leases, self._id, self._lease, room, self._jobs)
                    # What was claimed as the drain began is given back on retiring, with no step to cut short.
                    for job in () if self._stage.draining.is_set() else claimed:
                        self._jobs[job.lease] = asyncio.create_task(self._do(job))
                was_failing = False
            except (Unreachable, Refusal) as error:
                if not was_failing:
                    log.warning("%s", error)
                was_failing = True
                self._beat_due = 0
            await pause(self._wake, min(until_next_poll(), interval / 4))

    async def _heartbeat(self) -> None:
        await release.require_match(self._leases)
        held = await work.heartbeat(self._leases, self._id, self._lease, list(self._jobs))
        for lost in self._jobs.keys() - set(held):
            self._jobs[lost].cancel()

    async def _do(self, job: Job) -> None:
        holder = work.Holder(self._db, job.lease, self._ringer.changing, lambda: not self._stage.draining.is_set())
        try:
            with events.of_job(job):
                if failure := await self._attempt(holder, job):
                    telemetry.note(error=type(failure).__name__)
                    await holder.fail_job(failure)
        except KjError as error:
            # Its lease is no longer renewed, so unless the job has ended it is soon claimed again.
            log.warning("context %d: left its job: %s", job.lease.context, error)
        finally:
            del self._jobs[job.lease]
            self._wake.set()

    async def _attempt(self, holder: work.Holder, job: Job) -> KjError | None:
        """Returns what the job should be failed with. Raises where it is no longer ours to fail."""
        try:
            match job:
                case TurnJob():
                    if job.context.cwd:
                        await self._stage.broker.until_listed()
                    await play_turn(self._stage, holder, job)
                case RcJob():
                    await run_rc(self._home, holder, job)
                case SummaryJob():
                    await holder.finish_summary()
                case PhraseJob():
                    await judge_phrase(self._db, holder, job)
        except KjError as error:
            if work.is_beyond_us(error):
                raise
            return error
        except Exception as error:
            log.exception("context %d: its job met a bug", job.lease.context)
            return KjError(f"the worker met a bug: {error!r}", "please report it, with the log that `kj status` names")
        return None

    def _wake_in(self, seconds: float) -> None:
        asyncio.get_running_loop().call_later(seconds, self._wake.set)

    def _beat_now(self) -> None:
        self._beat_due = 0
        self._wake.set()
