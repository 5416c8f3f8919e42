"""sandbox.toml: what a sandbox may use, and how long it lasts."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated

import msgspec
import psutil
from msgspec import Meta, Struct, field

from kaijutsu.cluster import config
from kaijutsu.cluster.home import Home
from kaijutsu.types.errors import KjError

_FORM = "it takes whole numbers for memory_mib, processes and idle_minutes"


@cache
def _half_of_memory() -> int:
    return psutil.virtual_memory().total // 2**21


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    memory_mib: Annotated[int, Meta(ge=64, le=2**30)] = field(default_factory=_half_of_memory)
    # Each thread counts as one.
    processes: Annotated[int, Meta(ge=16, le=2**22)] = 2048
    idle_minutes: Annotated[int, Meta(ge=1, le=525_600)] = 240


def path(home: Home) -> Path:
    return home.config / "sandbox.toml"


def load(home: Home) -> config.InForce[Settings]:
    return config.load(home, path(home), _parse)


def in_force(home: Home) -> Settings:
    """`kj doctor` reports a broken file, whose last good version holds meanwhile."""
    return next(iter(load(home).entries), Settings())


def _parse(text: str, name: str) -> list[Settings]:
    try:
        return [msgspec.convert(tomllib.loads(text), Settings)]
    except (ValueError, RecursionError) as error:
        raise KjError(f"{name}: {error}", _FORM) from error
