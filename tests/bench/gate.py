"""Times the gate, and the list of pending asks beside a long ledger."""

import os
import uuid
from datetime import timedelta

from kaijutsu.host.environment import command_environment
from kaijutsu.host.planner import load_policy, plan_command, plan_with_limits
from kaijutsu.kernel import backends, casts, contexts, ledger, turns, work
from kaijutsu.tools import TOOLS
from kaijutsu.types.casts import Listing
from kaijutsu.types.messages import Usage
from kaijutsu.types.work import RcJob, ReplyPart
from kaijutsu.verbs.effects import kj_verb
from tests.bench.harness import fresh_kernel, medians, report
from tests.support.nowhere import NOWHERE

COMMANDS = (
    "git status",
    "cd src && grep -rn 'def main' . 2>/dev/null | head -50",
    "python -m pytest -q tests",
    "kj task add . 'write the docs'",
)
POLICY = 'allow = ["make", "npm test", "cargo build"]\nask = ["git push"]\ndeny = ["sudo", "rm -rf /"]\n'

# The rows go straight into the tables: a million real turns would take hours.
HISTORY = """
with turns as (
  insert into kernel.turn (context_id, start_version, created_at, ended_at, requester_id, performer_id, state)
  select 1, 0, now(), now(), 1, 3, 'completed' from generate_series(1, 100000) returning id
), calls as (
  insert into kernel.block (created_at, author_id, role, kind, content_type)
  select now(), 3, 'model', 'tool_call', '' from generate_series(1, 1000000) returning id
), asks as (
  insert into kernel.ask
  select gen_random_uuid(), (select min(id) from turns) + id % 100000, id, 1, 3, 1, '', now(), 'shell', 'make', '/',
    '{}', '{}', false, 'unknown', '[]', '' from calls returning id
)
insert into kernel.decision select id, 3, 'allowed', 1, null, now() from asks
"""


async def leave_pending(home, db, count):
    await work.offer_tools(db, [tool.definition for tool in TOOLS.values()])
    await backends.store(db, "none", "anthropic", base_url=NOWHERE)
    await casts.note_listing(db, "none/m", Listing())
    for number in range(count):
        await turns.drive_new(db, f"c{number}", "coder", "none/m", "/project", False, "go")
        await contexts.bind(db, f"c{number}", "shell")
    while jobs := await work.claim(db, str(uuid.uuid4()), timedelta(minutes=1), count):
        for job in jobs:
            holder = work.Holder(db, job.lease, lambda _: None)
            if isinstance(job, RcJob):
                await holder.finish_rc()
                continue
            await holder.next_step()
            await holder.finish_call([ReplyPart("tool_call", "{}", {"tool": "shell"})], "tool_use", Usage(), None)
            await holder.review_call(
                await holder.next_step(), "make", {}, plan_command(kj_verb, home, "make", "/project", {}), [], None
            )


async def measure():
    async with fresh_kernel() as (home, short), fresh_kernel() as (_, long):
        project = home.path.parent / "project"
        (project / "src").mkdir(parents=True)
        home.policy.parent.mkdir()
        home.policy.write_text(POLICY)
        environment = command_environment(os.environ)

        def decide(command):
            async def once(_):
                plan = await plan_with_limits(kj_verb, home, command, str(project), environment)
                await ledger.check(short, command, plan, load_policy(home), None, cwd=str(project))

            return once

        times = await medians(*map(decide, COMMANDS), rounds=300)
        held = [report(command, f"{taken:.2f} ms", taken, 2) for command, taken in zip(COMMANDS, times, strict=True)]

        for db in (short, long):
            await leave_pending(home, db, 5)
        await long.values(HISTORY)
        for when in ("no statistics", "analysed"):
            assert len(await ledger.pending(short)) == len(await ledger.pending(long)) == 5
            few, many = await medians(lambda _: ledger.pending(short), lambda _: ledger.pending(long), rounds=300)
            what = f"5 pending asks alone / among 1,000,000, {when}"
            held.append(report(what, f"{few:.2f} / {many:.2f} ms: {many / few:.2f}x", many / few, 2))
            await long.values("analyze")
        return all(held)
