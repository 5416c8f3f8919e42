"""checkpoints.toml: where checkpoints are off, how much they keep, and how a folder's copies are set up."""

import os
import tomllib
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from kaijutsu.cluster import config
from kaijutsu.cluster.home import Home, expanded
from kaijutsu.host.workspace import within
from kaijutsu.types.errors import KjError

_Folder = Annotated[str, Meta(pattern=r"\A[/~][^\0]*\Z")]
_Command = Annotated[str, Meta(pattern=r"\A[^\0]*\Z")]
_FORM = (
    'it takes off = ["/a/folder"], whole numbers for keep_days, largest_file_mib and cache_mib, and under [setup] '
    'lines like "~/project" = "make install"; each folder starts with / or ~'
)


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    off: list[_Folder] = []
    keep_days: Annotated[int, Meta(ge=1, le=36_500)] = 90
    largest_file_mib: Annotated[int, Meta(ge=1, le=64)] = 16
    # For all folders together.
    cache_mib: Annotated[int, Meta(ge=1, le=2**30)] = 2048
    # By project, the command that is run in each copy of it.
    setup: dict[_Folder, _Command] = {}

    def is_off(self, folder: str) -> bool:
        return any(within(folder, os.path.realpath(expanded(named))) for named in self.off)


def path(home: Home) -> Path:
    return home.config / "checkpoints.toml"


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
