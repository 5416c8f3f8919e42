"""Reads a tool call's input, which is stored exactly as the model wrote it."""

import json
import math
from typing import Any

from kaijutsu.types.text import storable

_DEEPEST = 100


def read_arguments(source: str) -> dict[str, Any]:
    """The object in `source`, keys in their written order. Raises ValueError for anything else."""
    try:
        value = json.loads(source or "{}")
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    return {storable(key): _sendable(item, 1) for key, item in value.items()}


def _sendable(value: object, depth: int) -> object:
    if depth > _DEEPEST:
        raise ValueError("it is nested too deeply")
    match value:
        case str():
            return storable(value)
        case list():
            return [_sendable(item, depth + 1) for item in value]
        case dict():
            return {storable(key): _sendable(item, depth + 1) for key, item in value.items()}
        case float() if not math.isfinite(value):
            raise ValueError("it holds a number that JSON cannot")
    return value
