"""Checks a call's input against a server's JSON Schema, which can take exponential time."""

import json
from typing import Any

from kaijutsu.types.text import one_line


def misfit(written: str, schema: dict[str, Any]) -> str | None:
    """What is wrong with the input, if this can tell."""
    from jsonschema import Draft202012Validator, exceptions, validators
    from referencing import Registry

    # The server's patterns are not in Python's dialect, and an empty registry fetches no $ref.
    skipped = dict.fromkeys(("pattern", "patternProperties", "additionalProperties"), lambda *_: ())
    validator = validators.extend(Draft202012Validator, skipped)  # type: ignore[no-untyped-call]
    try:
        problem = exceptions.best_match(validator(schema, registry=Registry()).iter_errors(json.loads(written)))
    except Exception:
        return None
    if problem is None:
        return None
    return f"the input is not valid: {one_line(problem.message, 300)} (at {problem.json_path})"
