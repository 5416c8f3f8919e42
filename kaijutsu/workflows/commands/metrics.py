"""The released path of `kaijutsu.tools.metrics`."""

from kaijutsu.tools.metrics import around

__all__ = ["around"]
