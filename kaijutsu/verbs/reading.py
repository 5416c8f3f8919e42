"""Reads what an argument stands for: a file, JSON or a time."""

import re
from datetime import UTC, datetime, timedelta
from io import BufferedReader
from typing import TypeVar

import msgspec

from kaijutsu.cluster.home import expanded
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.text import storable
from kaijutsu.verbs.display import ZONE

T = TypeVar("T")

_AGO = re.compile(r"(\d{1,6}) ?(m|h|d|w|mo|y)")
_HOURS = {"m": 1 / 60, "h": 1, "d": 24, "w": 24 * 7, "mo": 24 * 31, "y": 24 * 366}


def open_file(file: str) -> BufferedReader:
    try:
        return expanded(file).open("rb")
    except OSError as error:
        raise KjError(
            f"cannot read {file}: {error.strerror}", "name a file that exists, and that you may read"
        ) from error


def read_json(text: str, shape: type[T], problem: str, hint: str) -> T:
    try:
        return msgspec.json.decode(storable(text), type=shape)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{problem}: {error}", hint) from error


def read_moment(text: str | None, ends: bool = False) -> datetime | None:
    """A day is the caller's own, and `ends` asks for its end."""
    if text is None:
        return None
    try:
        if ago := _AGO.fullmatch(text):
            return datetime.now(UTC) - timedelta(hours=int(ago[1]) * _HOURS[ago[2]])
        given = datetime.fromisoformat(text) + timedelta(days=ends and len(text) <= len("2026-11-01"))
        return (given if given.tzinfo else given.replace(tzinfo=ZONE.get())).astimezone(UTC)
    except (ValueError, OverflowError):
        hint = 'write it like 2026-11-01 or "2026-11-01 14:30", or as a time ago: 30m, 12h, 3d, 2w, 6mo, 1y'
        raise UsageError(f'"{text}" is not a day or a time', hint) from None
