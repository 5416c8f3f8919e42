"""Holds the database, once all is quiet, against what clients were told and what actions really did."""

import hashlib
import re
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from tests.faults.clients import TYPE, Replay
from tests.faults.model import ACTION, REPLY

WRITES = "every acknowledged write is there"
ONCE = "no write is stored twice"
VERSIONS = "versions have no gap"
REPLAYS = "every follower's replay equals the snapshot"
TWICE = "no action started twice"
APPROVED = "no action started without approval"
LEDGER = "the ledger says what happened"
FILES = "each finished call's changes were recorded"
READS = "each read saw the change before it"
TURNS = "every turn reached an end or a pending ask"
FENCED = "a worker that lost its lease wrote nothing"
REQUESTS = "no request was invalid"
BUDGETS = "budgets hold nothing back and miss no call"
PHRASES = "each phrase is cued once"
ATTEMPTS = "each try has one set of attempts, and each of those one true result"
CHILDREN = "each delegated job has at most one child, whose end its parent hears of once"
SCHEDULES = "each due time has one row, and each run one turn, which overlaps no other"
CALM = "no process or client met a surprise"

_IS_ASKING = """with recursive family (id) as (
      select %s::uuid union all select c.id from family join kj.contexts c on c.parent_id = family.id
    )
    select exists (select from kj.asks a join family on family.id = a.context_id where a.state = 'pending')"""
_WRITTEN = re.compile(r"(note|prompt|edit)-\d+")


def check(kernel, journal, started, written):
    """Yields each broken promise with its evidence.

    `started` is the lines of the file that actions append to, and `written` the files that they left in their folders.
    """
    followers = {follower.context: follower for follower in journal.followers}
    contexts = {str(context.id): context for context in kernel.rows("select * from kj.contexts")}
    for lost in journal.texts.keys() - contexts.keys():
        yield WRITES, f"context {lost}"
    for id, context in contexts.items():
        if context.type == TYPE:
            found = _context(kernel, id, context.version, journal.texts.get(id, []), followers.get(id))
            yield from ((promise, f"{context.label}: {evidence}") for promise, evidence in found)
    # Stopping a parent stops its children.
    for child in kernel.rows("select id, parent_id from kj.contexts where label ~ %s order by created_at", f"^{TYPE}-"):
        if str(child.parent_id) in journal.meant_to_stop:
            journal.meant_to_stop.add(str(child.id))
    yield from _ledger(kernel, journal, Counter(started))
    yield from _files(kernel, written)
    yield from _reads(kernel)
    yield from _turns(kernel, journal)
    yield from _children(kernel)
    yield from _attempts(kernel, journal)
    yield from _schedules(kernel)
    yield from _budgets(kernel)
    yield from _phrases(kernel)


def _snapshot(kernel, context, version):
    return [tuple(b) for b in kernel.rows("select id, status, content from kj.blocks(%s, %s)", context, version)]


def _context(kernel, context, version, acknowledged, follower):
    replay, blocks = Replay(), _snapshot(kernel, context, version)
    for change in kernel.rows("select * from kj.changes(%s)", context):
        replay.apply(change)
    if replay.gaps or replay.version != version:
        yield VERSIONS, f"{replay.gaps}, ending at {replay.version} of {version}"
    if replay.blocks() != blocks:
        yield REPLAYS, "the whole feed gives other blocks"

    if follower and follower.gaps:
        yield VERSIONS, f"its follower found that {follower.gaps}"
    if follower and follower.history != replay.history[: follower.version]:
        yield REPLAYS, "its follower saw changes that the feed no longer has"
    elif follower and follower.blocks() != _snapshot(kernel, context, follower.version):
        yield REPLAYS, f"its follower has other blocks at {follower.version}"

    stored = defaultdict(list)
    for _, block, text in replay.history:
        if _WRITTEN.fullmatch(text or ""):
            stored[text].append(block)
    for block, text in acknowledged:
        if not stored.get(text) or block not in (None, *stored[text]):
            yield WRITES, text
    yield from ((ONCE, text) for text, where in stored.items() if len(where) > 1)

    last = "0"
    for reply in filter(None, (REPLY.fullmatch(text) for _, status, text in blocks if status == "done")):
        if reply[2] != last:
            yield FENCED, f"reply {reply[1]} follows {reply[2]}, and stands after {last}"
        last = reply[1]


def _ledger(kernel, journal, started):
    asks = {str(ask.id): ask for ask in kernel.rows("select * from kj.asks")}
    for id, verdict in journal.answers:
        if id not in asks or asks[id].state != {"allow": "allowed", "deny": "denied"}[verdict]:
            yield WRITES, f"the answer {verdict} to ask {id}"
    yield from (
        (ONCE, f"ask {id} took two answers") for id, n in Counter(a for a, _ in journal.answers).items() if n > 1
    )
    yield from ((TWICE, f"{action} started {times} times") for action, times in started.items() if times > 1)

    approved = set()
    for id, ask in asks.items():
        if ask.tool in ("result", "delegate", "read"):
            continue
        action = ACTION.search(ask.source)[0]
        if ask.state == "allowed" and id in journal.meant_to_allow:
            approved.add(action)
        if action in started:
            possible = ("succeeded", "unknown")
        elif ask.state == "allowed":
            possible = ("unknown", None) if str(ask.context_id) in journal.meant_to_stop else ("unknown",)
        else:
            possible = (None,)
        # As when Postgres warns of its shutdown in the redemption's commit: the worker says that nothing ran.
        if (ask.outcome, ask.exit_code) == ("failed", None) and action not in started:
            continue
        if ask.outcome not in possible:
            yield (
                LEDGER,
                f"{action} in {ask.context} is {ask.state}, {ask.outcome}, and started {started[action]} times",
            )
    yield from ((APPROVED, action) for action in started.keys() - approved)


def _files(kernel, written):
    """Calls that overlapped in a folder each have a row for the file, but only its author's may be a sure one."""
    finished = {
        ACTION.search(ask.source)[0]: ask
        for ask in kernel.rows("select * from kj.asks where outcome = 'succeeded' and tool ~ '^shell|^mcp'")
    }
    excused = set(kernel.column("select ask_id from kj.checkpoints where problem is not null"))
    rows = defaultdict(list)
    for row in kernel.rows("select * from kj.file_changes"):
        rows[row.full_path].append(row)
    for file in written:
        if (ask := finished.get(file.name)) is None or ask.id in excused:
            continue
        own = [(row.context_id, row.after_hash) for row in rows[str(file)] if row.ask_id == ask.id]
        if own != [(ask.context_id, hashlib.sha256(file.read_bytes()).hexdigest())]:
            yield FILES, f"{file.name} in {ask.context} has the rows {own}"
        for row in rows[str(file)]:
            if row.ask_id != ask.id and not row.is_unsure:
                yield FILES, f"{file.name} in {ask.context} is also recorded as {row.cause} in {row.context}"


def _reads(kernel):
    """Each follows, in one reply, the call that writes its file."""
    commands = kernel.column("select source from kj.asks where tool = 'shell' and outcome = 'succeeded'")
    written = {ACTION.search(command)[0] for command in commands}
    for read in kernel.rows(
        """select a.source, a.outcome, a.context, b.content from kj.asks a
        join kernel.redemption r on r.ask_id = a.id, kj.blocks(a.context_id::text) b
        where a.tool = 'read' and b.id = r.result_block_id and a.outcome is distinct from 'unknown'"""
    ):
        action = ACTION.search(read.source)[0]
        was_right = read.content.startswith("[Nothing ran") or (read.outcome == "succeeded" and action in read.content)
        if action in written and not was_right:
            yield READS, f"a read of {action} in {read.context} is {read.outcome}: {read.content}"


def _turns(kernel, journal):
    turns = kernel.rows(
        """select t.*, a.state as ask, c.type, t.state = 'failed' and 10 = (
          select count(*) filter (where state <> 'done')
          from (select state from kj.model_calls m where m.turn_id = t.id order by m.id desc limit 10) latest
        ) as gave_up
        from kj.turns t
        join kj.contexts c on c.id = t.context_id left join kj.asks a on a.id = t.ask_id"""
    )
    yield from ((WRITES, f"turn {lost}") for lost in journal.turns - {turn.id for turn in turns})
    for turn in turns:
        was_stopped = turn.state == "cancelled" and (turn.type != TYPE or str(turn.context_id) in journal.meant_to_stop)
        has_ended = turn.state == "completed" or was_stopped or turn.gave_up
        if not (has_ended or (turn.state, turn.ask) == ("waiting", "pending")):
            yield TURNS, f"turn {turn.id} of {turn.context} is {turn.state}: {turn.error}"
    running = """select c.label, b.id from kj.contexts c, kj.blocks(c.id::text) b where b.status = 'running'
        and not exists (
          select from kernel.open_assignments j join kj.turns t on t.id = j.parent_turn_id
          where b.id in (j.call_block_id, j.result_block_id) and t.ask_id is not null
        )"""
    yield from ((TURNS, f"block {block.id} of {block.label} is still running") for block in kernel.rows(running))
    # Each whole reply has one text, and settles one call.
    for turn in kernel.rows(
        """select t.id, t.context, settled.calls, stored.replies
        from kj.turns t join kj.contexts c on c.id = t.context_id and c.type = %s,
          lateral (select count(*) calls from kj.model_calls m where m.turn_id = t.id and m.state = 'done') settled,
          lateral (
            select count(*) replies from kj.changes(c.id::text, t.start_version, t.end_version - t.start_version) f
            where f.role = 'model' and f.kind = 'text' and f.status = 'done'
          ) stored
        where settled.calls <> stored.replies""",
        TYPE,
    ):
        yield FENCED, f"turn {turn.id} of {turn.context} has {turn.replies} replies to {turn.calls} calls"


def _schedules(kernel):
    for schedule in kernel.rows("select * from kernel.schedule"):
        runs = kernel.rows("select * from kj.schedule_runs where schedule = %s order by due_at", schedule.name)
        due = [
            schedule.starts_at + n * schedule.every
            for n in range((schedule.next_at - schedule.starts_at) // schedule.every)
        ]
        if [run.due_at for run in runs] != due:
            yield SCHEDULES, f"{schedule.name} has {len(runs)} rows for {len(due)} due times"
        started = [run for run in runs if run.state != "skipped"]
        for run in started:
            turns = kernel.column("select state from kj.turns where context_id = %s", run.context_id)
            if (run.state, run.is_quiet, turns) != ("completed", True, ["completed"]):
                yield SCHEDULES, f"{run.context} is {run.state} ({run.reason}), with the turns {turns}"
        for earlier, later in pairwise(started):
            if not earlier.ended_at or later.created_at < earlier.ended_at:
                yield SCHEDULES, f"{later.context} overlaps {earlier.context}"
        yield from (
            (SCHEDULES, f"{left} is left") for left in Path(schedule.cwd).glob(f".kj/worktrees/{schedule.name}-*")
        )


def _children(kernel):
    for ask in kernel.rows("select * from kj.asks where tool = 'delegate'"):
        name = ask.options["name"]
        turns = kernel.column("select state from kj.turns where context = %s order by id", name)
        told = kernel.column("select content from kj.blocks(%s::text) where role <> 'model'", ask.context_id)
        reports = sum(f"[{name} has finished" in content for content in told)
        if len(turns) > 1 or (ask.outcome == "succeeded" and not turns) or reports != turns.count("completed"):
            yield CHILDREN, f"the job of {name} is {ask.outcome}, with the turns {turns} and {reports} reports"


def _attempts(kernel, journal):
    sets = defaultdict(list)
    for attempt in kernel.rows(
        "select a.*, t.state as turn_state from kj.attempts a join kj.turns t on t.id = a.turn_id order by a.number"
    ):
        sets[attempt.prompt].append(attempt.label)
        sql = "select count(*) from kj.blocks(%s) where starts_with(content, %s)"
        results = kernel.value(sql, str(attempt.try_id), f"Attempt {attempt.number} ")
        checked = "passed" if attempt.number == 2 else "failed"
        due = {"completed": checked, "failed": "unchecked"}.get(attempt.turn_state, "asking")
        # Its first turn may have left a child at work, whose report starts another. It is checked after all of them.
        if kernel.value(_IS_ASKING, attempt.id):
            due = "asking"
        if (attempt.state, results) != (due, int(due != "asking")):
            yield ATTEMPTS, f"{attempt.label} is {attempt.state}, with {results} results: {attempt.output}"
        # Its tool calls write files, and a copy that was made again after one of them would have lost it.
        sql = "select source from kj.asks where context_id = %s and outcome = 'succeeded' and tool = 'shell'"
        for name in [ACTION.search(source)[0] for source in kernel.column(sql, attempt.id)]:
            if not Path(attempt.folder, name).exists():
                yield ATTEMPTS, f"{attempt.label} has lost {name}"
    for prompt, label in journal.tries.items():
        if sets[prompt] != [f"{label}-{number}" for number in (1, 2, 3)]:
            yield ATTEMPTS, f"{prompt} has the attempts {sets[prompt]}"


def _budgets(kernel):
    for budget in kernel.rows(
        """with recursive below (root, id) as (
          select context_id, context_id from kj.budgets
          union all select root, c.id from below join kj.contexts c on c.parent_id = below.id
        ), used as (
          select root, sum(input_tokens + cache_write_tokens + cache_read_tokens + output_tokens) as tokens
          from below join kj.model_calls m on m.context_id = below.id and m.state = 'done' group by root
        )
        select b.context, b.held_tokens, b.spent_tokens, used.tokens as used
        from kj.budgets b left join used on root = b.context_id
        where b.held_tokens <> 0 or b.spent_tokens < used.tokens"""
    ):
        yield BUDGETS, str(budget)


def _phrases(kernel):
    for cell in kernel.rows(
        """select c.player, c.phrase, count(q.id) as cues
        from kj.cells c left join kj.cues q on (q.track, q.player, q.beat) = (c.track, c.player, c.beat)
        group by 1, 2 having count(q.id) <> 1"""
    ):
        yield PHRASES, str(cell)
