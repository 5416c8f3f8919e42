"""The lines of the band that keep the task list and the running jobs in view."""

from collections.abc import Sequence

from kaijutsu.seats.terminal.ink import ACCENT, GOOD, QUIET, Lines, ink
from kaijutsu.types.records import Task
from kaijutsu.types.work import BackgroundJob

_MARKS = {"done": ("✓ ", GOOD), "in_progress": ("▸ ", ACCENT), "open": ("○ ", QUIET)}
_MOST_JOBS = 3


def task_lines(tasks: Sequence[Task], most: int) -> Lines:
    """Up to `most` of them, around the one in hand. A list that is finished takes no room."""
    listed = [task for task in tasks if task.status in _MARKS]
    statuses = [task.status for task in listed]
    in_hand = next((statuses.index(status) for status in ("in_progress", "open") if status in statuses), None)
    if in_hand is None:
        return []
    start = max(0, min(in_hand - (most > 1), len(listed) - most))
    rest = " · :task list shows all" if len(listed) > most else ""
    return [
        ink((f"  Tasks: {statuses.count('done')} of {len(listed)} done{rest}", QUIET)),
        *(
            ink(
                "  " * (1 + task.depth),
                _MARKS[task.status],
                (task.title[:500], "" if task.status == "in_progress" else QUIET),
            )
            for task in listed[start : start + most]
        ),
    ]


def job_lines(jobs: Sequence[BackgroundJob]) -> Lines:
    lines = [
        ink(("  & ", ACCENT), (" · ".join([f"job {job.id}", *job.addresses.values(), _command(job)]), QUIET))
        for job in jobs[:_MOST_JOBS]
    ]
    if more := jobs[_MOST_JOBS:]:
        lines.append(ink((f"  & {len(more)} more · :job list shows all", QUIET)))
    return lines


def _command(job: BackgroundJob) -> str:
    """The first line of its source only says that it runs in the background."""
    return job.source.partition("\n")[2][:500]
