"""How attempts are shown to a person."""

import json
import shlex
from datetime import UTC, datetime

from kaijutsu.types.attempts import Attempt
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import Exit
from kaijutsu.types.text import one_line, visible
from kaijutsu.verbs.declare import Unfinished
from kaijutsu.verbs.display import table
from kaijutsu.verbs.money import dollars

_COLUMNS = ("attempt", "model", "state", "check", "files", "lines", "time", "cost")
_SCORE_COLUMN = _COLUMNS.index("files")
# What bash exits with when it cannot find a program, or cannot run it.
_NOT_STARTED = (126, 127)
_OUTPUT_LINES = 6
_BY_SIZE = "fewest lines changed, then lowest cost"


def check_of(attempt: Attempt) -> str | None:
    if attempt.state == "failed":
        if attempt.exit_code in _NOT_STARTED:
            return "could not start"
        return "failed" if attempt.exit_code is None else f"failed ({attempt.exit_code})"
    return {"passed": "passed", "unchecked": "not run", "checking": "running"}.get(attempt.state)


def _row(attempt: Attempt) -> tuple[object, ...]:
    state = {"passed": "done", "failed": "done", "unchecked": "stopped"}.get(attempt.state, attempt.state)
    seconds = attempt.seconds
    if seconds is None:
        seconds = max(0, (datetime.now(UTC) - attempt.created_at).total_seconds())
    lines = None if attempt.files is None else f"+{attempt.added} -{attempt.removed}"
    cost = f"{attempt.tokens:,} tokens" if attempt.cost is None else dollars(attempt.cost)
    time = f"{int(seconds) // 60}:{int(seconds) % 60:02}"
    return attempt.label, attempt.model, attempt.fate or state, check_of(attempt), attempt.files, lines, time, cost


def as_table(attempts: list[Attempt]) -> Table:
    columns, rows = list(_COLUMNS), [list(_row(attempt)) for attempt in attempts]
    if metrics := {attempt.metric for attempt in attempts if attempt.metric}:
        columns.insert(_SCORE_COLUMN, visible(min(metrics)) if len(metrics) == 1 else "score")
        for row, attempt in zip(rows, attempts, strict=True):
            row.insert(_SCORE_COLUMN, None if attempt.score is None else f"{attempt.score:.6g}")
    return table(columns, rows, 'There are none. `kj try "PROMPT" --check CMD` makes some.')


def as_lines(attempts: list[Attempt]) -> list[str]:
    shown = as_table(attempts)
    rows = [[column.upper() for column in shown.columns], *([visible(c) for c in row] for row in shown.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def show(attempts: list[Attempt]) -> str | Table:
    """One try's, with what there is to say of them, or a plain table of several tries'."""
    if len({attempt.try_id for attempt in attempts}) != 1:
        return as_table(attempts)
    notes = [*_failures(attempts), *_caveats(attempts), *_order(attempts), *_next_step(attempts)]
    return "\n".join([*as_lines(attempts), *["", *notes] * bool(notes)])


def _failures(attempts: list[Attempt]) -> list[str]:
    lines = []
    for attempt in attempts:
        if attempt.state == "unchecked":
            lines.append(f"{attempt.label} was not checked: {attempt.output}")
    if attempts[0].state == "failed":
        lines.append(f"The check of {attempts[0].label} said:")
        lines += [f"    {line}" for line in (attempts[0].output or "").splitlines()[-_OUTPUT_LINES:]]
    return lines


def _caveats(attempts: list[Attempt]) -> list[str]:
    filled = [attempt for attempt in attempts if attempt.start_digest]
    shared = [told for told in filled[0].caveats if all(told in other.caveats for other in filled)] if filled else []
    lines = [told for told in shared if not told.startswith("Setting up")]
    lines += [f"{attempt.label}: {told}" for attempt in filled for told in attempt.caveats if told not in shared]
    if len({attempt.start_digest for attempt in filled}) > 1:
        lines.append("They did not all start from the same files: the folder, or a set-up command's output, changed.")
    return lines


def _order(attempts: list[Attempt]) -> list[str]:
    first = attempts[0]
    if first.try_state != "done":
        return ["The judge is comparing those that passed."] * (first.try_state == "judging")
    if first.metric:
        return _order_by_metric(attempts, first.metric)
    comparisons = [comparison for attempt in attempts for comparison in attempt.comparisons]
    lines = [
        f"The judge put {pair.winner} over {pair.b if pair.winner == pair.a else pair.a}: "
        + one_line(pair.reason or "", 300)
        for pair in comparisons
        if pair.winner
    ]
    problems = {pair.reason or "" for pair in comparisons if not pair.winner} | {first.judge_problem or ""}
    lines += [f"The judge left a pair undecided: {one_line(problem, 300)}" for problem in sorted(problems) if problem]
    if any(pair.winner for pair in comparisons):
        lines.append(f"Those that passed are in order of pairs won, then {_BY_SIZE}.")
    elif sum(attempt.passed for attempt in attempts) > 1:
        offer = "" if lines else " `kj cast set judge MODEL` has a model compare them."
        lines.append(f"Those that passed are in order of {_BY_SIZE}, which says nothing of quality.{offer}")
    if idle := [attempt.label for attempt in attempts if attempt.passed and attempt.files == 0]:
        lines.append(f"{', '.join(idle)} passed without changing a file, so the check may prove nothing.")
    return lines


def _order_by_metric(attempts: list[Attempt], metric: str) -> list[str]:
    passed = [attempt for attempt in attempts if attempt.passed]
    unscored = [attempt.label for attempt in passed if attempt.score is None]
    if not passed:
        return []
    if len(unscored) == len(passed):
        printed = ", ".join(sorted({name for attempt in passed for name in attempt.metrics}))
        line = json.dumps({"step": 0, "metrics": {metric: 0.5}})
        advice = f"They printed {one_line(printed, 300)}." if printed else f"It must print a line like {line}."
        return [f"No check that passed printed {metric}, so they are in order of {_BY_SIZE}. {advice}"]
    best = "highest" if attempts[0].higher_is_better else "lowest"
    lines = [f"Those that passed are in order of {best} {metric}, as their checks printed it."]
    return lines + [f"These come last, since their checks printed no {metric}: {', '.join(unscored)}."] * bool(unscored)


def _next_step(attempts: list[Attempt]) -> list[str]:
    best = next((attempt for attempt in attempts if attempt.passed and not attempt.fate), None)
    if attempts[0].try_state != "done":
        return [f"To watch: kj try --rejoin {shlex.quote(attempts[0].try_label)}"]
    if best is None:
        return []
    label = shlex.quote(best.label)
    return [f"Read it with `kj attempt diff {label}`, and take it with `kj attempt keep {label}`."]


def judge(attempts: list[Attempt]) -> Unfinished | None:
    if attempts[0].try_state != "done" or attempts[0].passed:
        return None
    name = shlex.quote(attempts[0].try_label)
    hint = f"no work is lost: see `kj attempt diff`, then `kj attempt keep` one, or `kj attempt drop {name}`"
    checked = [attempt for attempt in attempts if attempt.state == "failed"]
    if checked and all(attempt.exit_code in _NOT_STARTED for attempt in checked):
        return Unfinished(Exit.FAILED, "the check could not start in any attempt's folder", hint)
    if any(attempt.is_over_budget for attempt in attempts):
        return Unfinished(Exit.OUT_OF_BUDGET, "the budget ran out before any attempt passed", hint)
    return Unfinished(Exit.FAILED, "no attempt passed the check", hint)
