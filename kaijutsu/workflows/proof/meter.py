"""The released path of `kaijutsu.host.meter`."""

from kaijutsu.host.meter import Meter, points_in
from kaijutsu.types.metrics import Point

__all__ = ["Meter", "Point", "points_in"]
