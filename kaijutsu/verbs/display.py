"""The forms that a result can take for people. They hold plain text; whoever prints them escapes it."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
from msgspec import Struct


class Table(Struct, frozen=True):
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    if_empty: str


Display = str | Table


def cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case datetime():
            return value.astimezone().strftime("%Y-%m-%d %H:%M:%S")
    return str(value)


def fields(result: Struct) -> str:
    """One line for each field that has a value."""
    present = {name: value for name, value in msgspec.structs.asdict(result).items() if value is not None}
    width = max(map(len, present), default=0) + 2
    return "\n".join(
        name.replace("_", " ").ljust(width) + cell(value).replace("\n", "\n" + " " * width)
        for name, value in present.items()
    )
