"""Lays out the summary that `kj ps --since` gives."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from kaijutsu.types.calls import Table
from kaijutsu.types.schedules import Run, Schedule, Summary
from kaijutsu.types.text import one_line
from kaijutsu.verbs.display import cell


def _spent(tokens: int, cost: Decimal | None) -> str:
    return f"{tokens:,} tokens" + (f", ${cost:.{2 if cost >= 1 else 4}f}" if cost else "")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def run_cost(run: Run) -> str | None:
    return None if run.tokens is None else _spent(run.tokens, run.cost)


def run_note(run: Run) -> str:
    if run.ask_id:
        return f"`kj ledger show {run.ask_id[:8]}`"
    return one_line(" ".join(filter(None, [run.reason, run.changed, run.note])), 160)


def pause_note(schedule: Schedule) -> str:
    return f"{schedule.name} is paused: {one_line(schedule.reason or '', 200)}. See `kj schedule resume`."


def _section(title: str, lines: Sequence[Sequence[str | None]]) -> list[str]:
    return ["", title, *("  " + "  ".join(filter(None, line)) for line in lines)] if lines else []


def show(summary: Summary, waiting: Table) -> str:
    quiet = Counter(run.schedule for run in summary.runs if run.is_quiet)
    runs: list[Sequence[str | None]] = [
        *([r.context or r.schedule, r.state, run_cost(r), run_note(r)] for r in summary.runs if not r.is_quiet),
        *([name, f"{_count(times, 'run')} with nothing to report"] for name, times in quiet.items()),
        *([s.schedule, f"skipped {_count(s.times, 'time')}: {s.reason}"] for s in summary.skipped),
    ]
    work = [[w.context, w.state, _count(w.turns, "turn"), _spent(w.tokens, w.cost), w.changed] for w in summary.work]
    ran = f"{_count(len(summary.runs), 'scheduled run')} and {_count(sum(w.turns for w in summary.work), 'other turn')}"
    unpriced = f" ({_count(summary.unpriced_calls, 'call')} had no price)" if summary.unpriced_calls else ""
    return "\n".join(
        [
            f"Since {cell(summary.since)}: {ran}, for {_spent(summary.tokens, summary.cost)}{unpriced}.",
            *_section("Scheduled", runs),
            *_section("Other work", work),
            *_section("Paused", [[pause_note(schedule)] for schedule in summary.paused]),
            *(_section("Waiting for you, or still running", waiting.rows) or ["", "Nothing waits for you."]),
        ]
    )
