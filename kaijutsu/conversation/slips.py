"""Reads a call as its model meant it, by the tool's schema. An argument is obeyed or refused, and never dropped."""

import json
import math
import re
from pathlib import PurePosixPath
from typing import Any

from kaijutsu.conversation.aliases import Arguments, renamed, unquoted
from kaijutsu.types.text import one_line

Schema = dict[str, Any]

_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
# Arguments that hold a document, and files in which JSON is one.
_DOCUMENTS = ("content", "contents", "text", "body", "data", "json", "payload", "value", "new_string")
_JSON_FILE = re.compile(r"(?i)|\.(\w*json[c5]?|ipynb|webmanifest|ya?ml|map|lock|txt)")
# With one of these, a schema may take names that it does not list.
_UNLISTED = ("additionalProperties", "unevaluatedProperties", "patternProperties", "dependentSchemas", "if")
_MOST_BRANCHES = 200


def understood(tool: str, schema: Schema, arguments: Arguments) -> Arguments:
    """The arguments under the schema's names and in its types. Raises ValueError for any that the tool lacks.

    A value that cannot be read as its type is left as it is, for the tool to refuse.
    """
    try:
        return _Reader(schema).arguments(arguments, schema, tool, tool)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


class _Reader:
    def __init__(self, root: Schema) -> None:
        self._root = root

    def arguments(self, given: Arguments, schema: object, place: str, tool: str | None = None) -> Arguments:
        branches = self._branches(schema)
        properties = _properties(branches)
        is_open = _takes_any_name(branches)
        # Where any name will do, one is taken for an alias only if the call could not be made otherwise.
        names = [name for name in _required(branches) if name not in given] if is_open else list(properties)
        arguments = list(renamed(tool, given, names))
        if not is_open and (unknown := [written for written, name, _ in arguments if name not in properties]):
            offered = [name for name, described in properties.items() if not described.get("x-unlisted")]
            raise ValueError(
                f"{place} has no argument {one_line(', '.join(map(repr, unknown)), 300)}; "
                f"it takes {one_line(', '.join(offered), 1000) or 'none'}"
            )
        path = next((value for _, name, value in arguments if name == "path"), None)
        meant: Arguments = {}
        written_as: dict[str, str] = {}
        for written, name, value in arguments:
            described = properties.get(name) or _of_others(branches)
            # A number is no command, though it could be spelt as one.
            if name != "command" or isinstance(value, str | list | dict):
                value = self._value(value, described, f"{place}.{name}", name in _DOCUMENTS and _may_be_json(path))
            value = _in_seconds(value, described) if name.lower().startswith("timeout") else value
            if meant.get(name) is None:
                meant[name], written_as[name] = value, written
            elif value is not None and value != meant[name]:
                raise ValueError(f"{written_as[name]} and {written} both give {name}, and they disagree; send one")
        return meant

    def _value(self, value: Any, schema: object, place: str, is_document: bool = False) -> Any:
        branches = self._branches(schema)
        if (types := _types(branches)) and not _fits(value, types):
            value = _converted(value, types, is_document)
        if isinstance(value, dict) and (not types or "object" in types):
            return self.arguments(value, schema, place)
        items = [branch["items"] for branch in branches if "items" in branch and "prefixItems" not in branch]
        if isinstance(value, list) and items:
            return [self._value(item, {"anyOf": items}, f"{place}[{n}]") for n, item in enumerate(value)]
        return value

    def _branches(self, schema: object) -> list[Schema]:
        """A schema and all that it combines or refers to. One that cannot be followed allows anything."""
        found: list[Schema] = []
        waiting = [schema]
        while waiting and len(found) < _MOST_BRANCHES:
            if not isinstance(branch := waiting.pop(0), dict):
                branch = {}
            found.append(branch)
            waiting += [part for key in ("anyOf", "oneOf", "allOf") for part in _listed(branch.get(key))]
            waiting += [self._referred_to(branch["$ref"])] if "$ref" in branch else []
        return [{}] if waiting else found

    def _referred_to(self, reference: Any) -> Any:
        start, *steps = str(reference).split("/")
        target: Any = self._root if start == "#" else None
        for step in steps:
            target = target.get(step) if isinstance(target, dict) else None
        return target


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _is_leaf(branch: Schema) -> bool:
    return branch.keys().isdisjoint(("anyOf", "oneOf", "allOf", "$ref"))


def _required(branches: list[Schema]) -> list[str]:
    return [name for branch in branches for name in _listed(branch.get("required")) if isinstance(name, str)]


def _properties(branches: list[Schema]) -> dict[str, Schema]:
    properties: dict[str, Schema] = {}
    for branch in branches:
        for name, given in listed.items() if isinstance(listed := branch.get("properties"), dict) else ():
            described = given if isinstance(given, dict) else {}
            properties[name] = {"anyOf": [properties[name], described]} if name in properties else described
    return properties | {name: {} for name in _required(branches) if name not in properties}


def _takes_any_name(branches: list[Schema]) -> bool:
    """JSON Schema allows more names unless it says otherwise, but servers drop them without a word. So a schema that
    lists its properties is taken to list them all."""
    if any(branch.get(key, False) is not False for branch in branches for key in _UNLISTED):
        return True
    if not any(branch.get("properties") for branch in branches):
        return not any(branch.get("additionalProperties") is False for branch in branches)
    return any(branch in ({}, {"type": "object"}) for branch in branches)


def _of_others(branches: list[Schema]) -> Schema:
    others = branches[0].get("additionalProperties")
    return others if isinstance(others, dict) and "patternProperties" not in branches[0] else {}


def _types(branches: list[Schema]) -> set[str]:
    """Empty if any will do."""
    types: set[str] = set()
    for branch in branches:
        named = [branch["type"]] if isinstance(branch.get("type"), str) else _listed(branch.get("type"))
        choices = [branch["const"]] if "const" in branch else _listed(branch.get("enum"))
        own = set(map(str, named)) or {_TYPES.get(type(choice), "null") for choice in choices}
        if not own and _is_leaf(branch) and "type" not in branches[0]:
            return set()
        types |= own
    return types


def _fits(value: object, types: set[str]) -> bool:
    own = _TYPES.get(type(value), "null")
    return own in types or (own == "integer" and "number" in types)


def _converted(value: Any, types: set[str], is_document: bool) -> Any:
    spelt = unquoted(value)
    if _fits(spelt, types):
        return spelt
    if "integer" in types and isinstance(spelt, float) and spelt.is_integer() and abs(spelt) < 2**53:
        return int(spelt)
    # With a comma or a space, it might be one item or several.
    if "array" in types and isinstance(value, str) and re.fullmatch(r"[^\s,\[\]]+", value):
        return [value]
    # Not a fraction, since 1.10 has already become 1.1.
    if "string" in types and type(value) is int:
        return str(value)
    if "string" in types and is_document and isinstance(value, dict | list):
        return json.dumps(value, indent=2, ensure_ascii=False) + "\n"
    return value


def _may_be_json(path: object) -> bool:
    """A list that is sent for a.py is more likely its lines."""
    return not isinstance(path, str) or bool(_JSON_FILE.fullmatch(PurePosixPath(path).suffix))


def _in_seconds(timeout: Any, described: Schema) -> Any:
    """More seconds than are allowed can only be milliseconds, unless they are whole hours such as 86400."""
    most = described.get("maximum")
    if not (isinstance(most, int | float) and isinstance(timeout, int | float) and most < timeout <= most * 1000):
        return timeout
    is_seconds = re.search(r"(?i)\bseconds\b", str(described.get("description")))
    is_hours = timeout % 3600 == 0 and timeout % 1000 != 0
    return math.ceil(timeout / 1000) if is_seconds and timeout >= 1000 and not is_hours else timeout
