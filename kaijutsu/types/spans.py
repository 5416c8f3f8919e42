"""What a span of work and its exporter both know."""

from collections.abc import Callable

Facts = dict[str, str | int | bool | None]
# Given a span's facts and how many seconds it took.
Finish = Callable[[Facts, float], None]
