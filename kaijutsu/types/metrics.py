"""The metrics that commands print."""

from msgspec import Struct

# A metric, a step and a value.
Point = tuple[str, float, float]


class Series(Struct, frozen=True):
    run: int
    context: str
    metric: str
    points: list[tuple[float, float]]
