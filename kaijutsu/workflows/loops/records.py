"""The released path of `kaijutsu.types.loops`."""

from kaijutsu.types.loops import Check, Loop, LoopTask, Pass, Progress

__all__ = ["Check", "Loop", "LoopTask", "Pass", "Progress"]
