"""The worker's side of the kernel: claiming jobs, and everything done under a lease."""

import asyncio
import os
import socket
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

import msgspec

from kaijutsu.kernel import guides
from kaijutsu.kernel.database import Database
from kaijutsu.types.checkpoints import Capture, Opening
from kaijutsu.types.cues import CueControl, CueNote
from kaijutsu.types.errors import Code, KjError, Refusal, Unreachable
from kaijutsu.types.guides import Briefing
from kaijutsu.types.hooks import Finding
from kaijutsu.types.messages import Conversation, Entry, ProviderFault, TooLarge, ToolDefinition, Usage
from kaijutsu.types.plans import Plan, PolicyRule
from kaijutsu.types.records import Preview
from kaijutsu.types.work import (
    Assignment,
    Delta,
    Job,
    Lease,
    PlannedCall,
    ProcessGroup,
    ReplyPart,
    ReviewStep,
    RunStep,
    Setting,
    Step,
)

_LOCKED_OUT_SECONDS = 0.5


class InDoubt(KjError):
    """A commit drew a warning, such as a cancelled wait for a standby, so it may not last."""


def is_beyond_us(error: Exception) -> bool:
    """Whether a job can no longer be finished or failed by this worker, and must be left to a takeover."""
    return isinstance(error, Unreachable) or (isinstance(error, Refusal) and error.code == Code.LEASE_LOST)


async def claim(db: Database, worker: str, lease: timedelta, most: int, working: Collection[Lease] = ()) -> list[Job]:
    sql, contexts = "select kj_worker.claim($1, $2, $3, $4)", [held.context for held in working]
    return msgspec.convert(await db.values(sql, worker, lease, most, contexts), list[Job])


async def heartbeat(db: Database, worker: str, lease: timedelta, working: Collection[Lease]) -> list[Lease]:
    contexts, fences = [held.context for held in working], [held.fence for held in working]
    sql = "select * from kj_worker.heartbeat($1, $2, $3, $4, $5, $6)"
    return await db.rows(Lease, sql, worker, socket.gethostname(), os.getpid(), lease, contexts, fences)


async def offer_tools(db: Database, tools: list[ToolDefinition], tagged: Sequence[ToolDefinition] = ()) -> None:
    definitions = [msgspec.json.encode(tool).decode() for tool in tools]
    names, variants = [tool.name for tool in tools], {t.name: msgspec.json.encode(t).decode() for t in tagged}
    await db.values("select kj_worker.offer_tools($1, $2, $3)", names, definitions, list(map(variants.get, names)))


async def retire(db: Database, worker: str) -> None:
    await db.values("select kj_worker.retire($1)", worker)


async def ring(db: Database, contexts: list[int]) -> None:
    await db.values("select kj_worker.ring_contexts($1)", contexts)


async def offer_rotations(db: Database) -> None:
    await db.values("select kj_worker.offer_rotations()")


async def prune_deltas(db: Database) -> int:
    return await db.value(int, "select kj.prune_deltas()")


async def append_deltas(db: Database, deltas: list[Delta]) -> list[int | None]:
    columns = zip(*((d.lease.context, d.lease.fence, d.block, d.kind, d.text) for d in deltas), strict=True)
    return await db.value(list[int | None], "select kj_worker.append_deltas($1, $2, $3, $4, $5)", *columns)


async def count_cut_call(db: Database, call: int | None, usage: Usage) -> None:
    await db.values("select kj_worker.count_cut_call($1, $2)", call, usage)


async def read_conversation(db: Database, conversation: int, after: int, upto: int) -> Conversation:
    return await db.value(Conversation, "select kj_worker.read_conversation($1, $2, $3)", conversation, after, upto)


async def read_entries(db: Database, conversation: int, after: int, upto: int) -> list[Entry]:
    return await db.value(list[Entry], "select kj_worker.read_entries($1, $2, $3)", conversation, after, upto)


class Holder:
    """Writes to one context under one lease. Each write is refused once the lease is lost."""

    def __init__(
        self, db: Database, lease: Lease, changed: Callable[[int], None], goes_on: Callable[[], bool] = lambda: False
    ) -> None:
        """While `goes_on`, a write that ends a step also begins the next, in one commit."""
        self.lease = lease
        # A turn waits on one ask at a time, though several of its calls may be running.
        self.questioning = asyncio.Lock()
        self._goes_on = goes_on
        self._begun: Any = None
        self._db = db
        self._changed = changed

    async def finish_rc_file(self, file: str, instruction: str | None = None, error: str | None = None) -> None:
        await self._write("select kj_worker.finish_rc_file($1, $2, $3, $4, $5)", file, instruction, error)

    async def finish_rc_instructions(self, files: Mapping[str, str], ends_step: bool) -> None:
        sql = "select kj_worker.finish_rc_files($1, $2, $3, $4, $5)"
        await self._write(sql, list(files), list(files.values()), ends_step)

    async def run_rc_sql(self, setting: Setting, file: str, statements: str, seconds: float) -> None:
        await self.run_rc_sql_files(setting, {file: statements}, seconds)

    async def run_rc_sql_files(
        self, setting: Setting, files: Mapping[str, str], seconds: float, ends_step: bool = False
    ) -> None:
        """The files and the record that they ran commit together, so each takes effect exactly once."""

        async def commit() -> None:
            async with self._db.acting(setting) as connection:
                limits = "select set_config('statement_timeout', $1, true), set_config('lock_timeout', '100ms', true)"
                await connection.execute(limits, f"{seconds}s")
                for statements in files.values():
                    await connection.execute(statements)
                done = "select kj_worker.finish_rc_files($1, $2, $3, '{}', $4)"
                await connection.execute(done, self.lease.context, self.lease.fence, list(files), ends_step)

        await self._when_unlocked(commit)

    async def finish_rc_guides(self, file: str, briefing: Briefing) -> None:
        await self._write(
            "select kj_worker.finish_rc_guides($1, $2, $3, $4, $5, $6, $7)", file, *guides.arguments(briefing)
        )

    async def join_guides(self, folders: list[str], texts: list[str], problems: list[str]) -> None:
        await self._write("select kj_worker.join_guides($1, $2, $3, $4, $5)", folders, texts, problems)

    async def finish_rc(self) -> None:
        await self._write("select kj_worker.finish_rc($1, $2)")

    async def finish_summary(self) -> None:
        await self._write("select kj_worker.finish_summary($1, $2)")

    async def finish_phrase(
        self,
        notes: list[CueNote] | None,
        beats: float | None,
        abc_or_problem: str,
        repairs: list[str] | None = None,
        pickup: list[CueNote] | None = None,
        controls: list[CueControl] | None = None,
    ) -> None:
        sql = "select kj_worker.finish_phrase($1, $2, $3, $4, $5, $6, $7, $8)"
        await self._write(sql, notes, beats, abc_or_problem, repairs or [], pickup or [], controls or [])

    @property
    def has_begun_step(self) -> bool:
        return self._begun is not None

    async def next_step(self) -> Step | None:
        step, self._begun = self._begun or await self._write("select kj_worker.next_step($1, $2)"), None
        return None if step is None else msgspec.convert([step], list[Step])[0]

    async def finish_call(self, parts: list[ReplyPart], stop_reason: str, usage: Usage, error: KjError | None) -> bool:
        """Returns whether the turn goes on."""
        why = (error.message, error.hint) if error else (None, None)
        sql = "select kj_worker.go_on($1, $2, kj_worker.finish_call($1, $2, $3, $4, $5, $6, $7), $8)"
        return await self._end_step(sql, parts, stop_reason, usage, *why)

    async def fail_call(self, fault: ProviderFault, usage: Usage) -> timedelta | None:
        """Returns how long until the retry, if there is to be one."""
        retry_after = None if fault.retry_after is None else timedelta(seconds=fault.retry_after)
        sql = "select kj_worker.fail_call($1, $2, $3, $4, $5, $6, $7)"
        delay: timedelta | None = await self._write(sql, fault.fault, fault.message, fault.hint, retry_after, usage)
        return delay

    async def shrink_call(self, refusal: TooLarge) -> bool:
        """Returns whether the turn goes on, with a smaller request."""
        return bool(await self._write("select kj_worker.shrink_call($1, $2, $3, $4)", refusal.message, refusal.excess))

    async def note_omissions(self, fields: list[str]) -> None:
        await self._write("select kj_worker.note_omissions($1, $2, $3)", fields)

    async def withdraw_parts(self, fault: ProviderFault) -> bool:
        """Returns whether the request held what the fault blames. If so, the turn goes on without it."""
        return bool(await self._write("select kj_worker.withdraw_parts($1, $2, $3, $4)", fault.message, fault.blames))

    async def fail_job(self, error: KjError) -> None:
        await self._write("select kj_worker.fail_job($1, $2, $3, $4)", error.message, error.hint)

    async def hand_back(self) -> None:
        await self._write("select kj_worker.hand_back($1, $2)")

    async def reject_call(self, block: int, cause: str) -> None:
        await self._write("select kj_worker.reject_call($1, $2, $3, $4)", block, cause)

    async def review_call(
        self,
        call: ReviewStep,
        source: str,
        options: dict[str, Any],
        plan: Plan,
        policy: list[PolicyRule],
        problem: str | None,
        findings: Sequence[Finding] = (),
        previews: Sequence[Preview] = (),
    ) -> bool:
        """Returns whether the turn goes on without waiting. A `problem` is why the call could not be planned."""
        sql = """select kj_worker.go_on(
            $1, $2, kj_worker.review_call($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12), $13
        )"""
        planned = (call.block, call.tool, source, call.cwd, options, plan, policy)
        return await self._end_step(sql, *planned, problem, findings, previews)

    async def admit_reads(self, cwd: str, calls: Sequence[PlannedCall], policy: list[PolicyRule]) -> list[RunStep]:
        """Those that may run together. The rest are left as they were."""
        sql = "select array(select kj_worker.admit_reads($1, $2, $3, $4, $5))"
        return msgspec.convert(await self._write(sql, cwd, calls, policy), list[RunStep])

    async def await_score(
        self, call: ReviewStep, source: str, options: dict[str, Any], plan: Plan, policy: list[PolicyRule]
    ) -> bool:
        """Returns whether the job has been put back to wait for the risk scorer."""
        sql = "select kj_worker.await_score($1, $2, $3, $4, $5, $6, $7, $8)"
        return bool(await self._write(sql, call.block, call.tool, source, options, plan, policy))

    async def await_turn(self, ref: str, seconds: float | None) -> bool:
        """Returns whether the job has been put back to wait."""
        return await self.await_turns([ref], seconds)

    async def await_turns(self, refs: Sequence[str], seconds: float | None) -> bool:
        """For the first of several."""
        timeout = None if seconds is None else timedelta(seconds=seconds)
        return bool(await self._write("select kj_worker.await_turns($1, $2, $3, $4)", refs, timeout))

    async def assign(self, ask: str, job: Assignment) -> None:
        await self._write("select kj_worker.assign($1, $2, $3, $4)", ask, job)

    async def put_question(self, during: str, source: str, options: dict[str, Any]) -> str | None:
        """The id of a server's question, or None if no person would answer it."""
        sql = "select kj_worker.put_question($1, $2, $3, $4, $5)::text"
        question: str | None = await self._write(sql, during, source, options)
        return question

    async def drop_question(self) -> None:
        await self._write("select kj_worker.drop_question($1, $2)")

    async def redeem(self, ask: str, process: ProcessGroup | None, change: Opening | None) -> int:
        """Use up an approval and return the block for its output. If this raises, nothing may start."""

        async def commit() -> int:
            warnings: list[object] = []

            def heard(_connection: object, message: object) -> None:
                if getattr(message, "severity_en", None) == "WARNING":
                    warnings.append(message)

            async with self._db.connection() as connection:
                connection.add_log_listener(heard)
                try:
                    sql = "select kj_worker.redeem($1, $2, $3, $4, $5)"
                    block = await connection.fetchval(sql, self.lease.context, self.lease.fence, ask, process, change)
                    await asyncio.sleep(0)  # asyncpg calls listeners on the loop's next pass.
                finally:
                    connection.remove_log_listener(heard)
            if warnings:
                raise InDoubt(f"the redemption's commit warned: {warnings[0]}")
            return int(block)

        return int(await self._when_unlocked(commit))

    async def finish_action(
        self,
        ask: str,
        exit_code: int | None,
        output: str,
        detail: dict[str, Any],
        findings: Sequence[Finding] = (),
        capture: Capture | None = None,
        contents: Sequence[bytes] = (),
        *,
        others_run: bool = False,
    ) -> bool:
        """Returns whether the turn goes on without waiting."""
        sql = "select kj_worker.go_on($1, $2, kj_worker.finish_action($1, $2, $3, $4, $5, $6, $7, $8, $9), $10)"
        told = (ask, exit_code, output, detail, findings, capture, contents)
        return bool(await (self._write(sql, *told, False) if others_run else self._end_step(sql, *told)))

    async def _end_step(self, sql: str, *arguments: object) -> bool:
        """Returns whether the turn goes on. If the next step is refused, this one is still recorded, by itself."""
        if self._goes_on():
            try:
                with suppress(Refusal):
                    [step] = await self._db.values(sql, self.lease.context, self.lease.fence, *arguments, True)
                    self._begun = step or None
                    return self.has_begun_step
            finally:
                self._changed(self.lease.context)
        return bool(await self._write(sql, *arguments, False))

    async def _write(self, sql: str, *arguments: object) -> Any:
        [result] = await self._when_unlocked(
            lambda: self._db.values(sql, self.lease.context, self.lease.fence, *arguments)
        )
        return result

    async def _when_unlocked(self, write: Callable[[], Awaitable[Any]]) -> Any:
        try:
            while True:
                try:
                    return await write()
                except Refusal as refusal:
                    if refusal.code != Code.LOCK_TIMEOUT:
                        raise
                await asyncio.sleep(_LOCKED_OUT_SECONDS)
        finally:
            self._changed(self.lease.context)
