"""For the part of a verb whose cost is set by its input, such as parsing."""

from collections.abc import Callable
from typing import TypeVar

from kaijutsu.verbs.caller import Caller

T = TypeVar("T")


async def run(caller: Caller, doing: str, function: Callable[..., T], *arguments: object, **limits: int) -> T:
    """In a child with limits, where the verb shares its process, as in a worker or the API. At a terminal, here."""
    if not (caller.acting or caller.is_aside):
        return function(*arguments)
    from kaijutsu.host import child

    return await child.run(doing, function, *arguments, **limits)
