"""One context as a seat sees it: its transcript, its turn and its ask."""

import time
from collections.abc import Callable
from contextlib import aclosing
from datetime import UTC, datetime

from kaijutsu.client.base import Client
from kaijutsu.seats import contexts
from kaijutsu.seats.terminal.scroll import Scroll
from kaijutsu.types.presence import Snapshot
from kaijutsu.types.records import LIVE_STATES, Ask, Change, Task
from kaijutsu.types.work import BackgroundJob
from kaijutsu.verbs import context as context_verbs
from kaijutsu.verbs import job as job_verbs
from kaijutsu.verbs import ledger as ledger_verbs
from kaijutsu.verbs import recent as recent_verbs
from kaijutsu.verbs import task as task_verbs
from kaijutsu.verbs import turn as turn_verbs
from kaijutsu.verbs.context import Described
from kaijutsu.verbs.ledger import passed_on
from kaijutsu.verbs.recent import Recent

# How many blocks are shown after a break in the feed, if none of them was seen before it.
_AFRESH = 200


class Visit:
    def __init__(self, client: Client, info: Described, scroll: Scroll) -> None:
        self.info = info
        self.scroll = scroll
        # The live turn, if there is one.
        self.turn: int | None = None
        self.state = ""
        self.began = 0.0
        self.is_stopping = False
        self.ask: Ask | None = None
        self.asked_at = 0.0
        # Whether a turn has ended with a plan that the person is yet to be asked about, and when.
        self.has_plan, self.planned_at = False, 0.0
        self.tasks: list[Task] = []
        # Those that are running in the background.
        self.jobs: list[BackgroundJob] = []
        # Which of the two may have changed since it was read.
        self.outdated = {"tasks", "jobs"}
        self._client = client

    @property
    def id(self) -> str:
        return self.info.id

    async def catch_up(self, most: int, says_more: bool = True) -> Recent:
        """Take up the newest blocks. What happened before them is passed over."""
        recent = await self._client.call(recent_verbs.recent, self.id, last=most)
        if says_more and recent.has_earlier and not self.scroll.has(recent.blocks[0]):
            self.scroll.note("Earlier blocks are left out; `kj tail -n N` shows more.")
        await self._load(recent)
        return recent

    async def follow(self, heard: Callable[[Change | None], None]) -> None:
        """Without end. `heard` is told of each change once it has been applied, and of None for a fresh start."""
        async with aclosing(self._client.follow(self.id, self.scroll.version)) as changes:
            async for change in changes:
                if isinstance(change, Snapshot):
                    first = next((n for n, block in enumerate(change.blocks) if self.scroll.has(block)), -_AFRESH)
                    await self._load(Snapshot(change.version, change.blocks[first:]))
                    heard(None)
                    continue
                detail = change.detail or {}
                if change.change == "ask" and "outcome" not in detail:
                    await self._asked(detail["ask"], detail["state"])
                if change.change == "turn":
                    self._moved(detail["turn"], detail["state"])
                if change.kind == "task" or change.change == "removed":
                    self.outdated.add("tasks")
                # A job begins with a call's result, and ends with a notification.
                if change.kind in ("tool_result", "notification") and change.status == "done":
                    self.outdated.add("jobs")
                self.scroll.apply(change)
                heard(change)

    async def refresh(self) -> None:
        self.info = await self._client.call(context_verbs.info, self.id)

    async def refresh_work(self) -> None:
        due, self.outdated = self.outdated, set()
        try:
            if "tasks" in due:
                self.tasks = await self._client.call(task_verbs.list_tasks, self.id)
            if "jobs" in due:
                jobs = await self._client.call(job_verbs.list_jobs, self.id)
                self.jobs = [job for job in jobs if job.state == "running"]
        except BaseException:
            self.outdated |= due
            raise

    async def _load(self, snapshot: Snapshot) -> None:
        self.outdated |= {"tasks", "jobs"}
        self.scroll.load(snapshot, await contexts.endings(self._client, self.id, snapshot))
        turn = next(
            (
                t
                for t in turn_verbs.turns_in(await self._client.call(turn_verbs.ps, no_schedules=True))
                if t.context_id == self.id
            ),
            None,
        )
        if self.ask and self.ask.id != (turn and turn.ask_id):
            await self._asked(self.ask.id, "answered")
        if turn is None or turn.state not in LIVE_STATES:
            self.turn, self.state = None, ""
            return
        self._moved(turn.id, turn.state)
        self.began = time.monotonic() - max(0, (datetime.now(UTC) - turn.created_at).total_seconds())
        self.ask = None
        if turn.ask_id:
            await self._asked(turn.ask_id, "pending")

    async def _asked(self, id: str, state: str) -> None:
        is_known = self.ask is not None and self.ask.id == id
        if state == "pending":
            self.ask, self.asked_at = await self._client.call(ledger_verbs.show, id), time.monotonic()
            if not is_known:
                self.scroll.show_ask(self.ask, self.ask.context_id != self.id)
            elif self.ask.referrals:
                self.scroll.note(passed_on(self.ask.referrals[-1]))
        elif is_known:
            self.scroll.show_verdict(await self._client.call(ledger_verbs.show, id))
            self.ask = None

    def _moved(self, turn: int, state: str) -> None:
        if turn != self.turn:
            self.began, self.is_stopping = time.monotonic(), False
        self.has_plan, self.planned_at = state == "completed" and self.info.planning, time.monotonic()
        if state == "cancelled":
            self.scroll.note("Stopped.")
        self.turn, self.state = (turn, state) if state in LIVE_STATES else (None, "")
