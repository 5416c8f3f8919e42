"""Tells who wrote a file that no checkpoint follows, from when it was written."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from kaijutsu.types.artefacts import WritingTime

# A file's time comes from a coarse clock, which lags the database's by up to one tick.
TICK_SECONDS = 0.01


class Timetable:
    """Which calls were running at a moment."""

    def __init__(self, times: Sequence[WritingTime]) -> None:
        self._times = times
        self._starts = [time.began_at.timestamp() - TICK_SECONDS for time in times]
        self._ends = [time.ended_at.timestamp() if time.ended_at else float("inf") for time in times]
        self._latest_ends = list(accumulate(self._ends, max))
        self.has_own = any(time.is_own for time in times)

    def author(self, moment: float) -> tuple[WritingTime, bool] | None:
        """The context's call that wrote a file then, if one did, and whether that is unsure."""
        running, n = [], bisect_right(self._starts, moment) - 1
        while n >= 0 and self._latest_ends[n] >= moment:
            if self._ends[n] >= moment:
                running.append(self._times[n])
            n -= 1
        # A server can run in the background for hours, so a command in the foreground is the likelier author.
        likely = [time for time in running if not time.is_job] or running
        own = next((time for time in likely if time.is_own), None)
        return (own, own.is_job or not all(time.is_own for time in likely)) if own else None
