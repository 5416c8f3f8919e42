"""Reads hooks.toml. docs/hooks.md gives its form."""

import re
import tomllib
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from kaijutsu.cluster import config
from kaijutsu.cluster.home import Home
from kaijutsu.types.errors import KjError
from kaijutsu.types.hooks import Hook, Moment, Outcome

SCORER = "scorer"

_FORM = 'write [before.NAME] or [after.NAME], then action = "log", "warn", "ask" or "deny", or run = "COMMAND"'
_NAME = re.compile(r"[\w-]{1,64}")
_MOMENTS: tuple[Moment, ...] = ("before", "after")
_OUTCOMES: dict[str | None, Outcome] = {"log": "logged", "warn": "warned", "ask": "asked", "deny": "denied"}
# The regex package writes out each repeat's least count as it compiles, at about 100 bytes a part.
_MOST_PARTS = 500_000
_PATTERN_PART = re.compile(
    r"\{\s*(?P<least>\d{1,12})[\d,\s]*\}\+?|[*?+]\+?|\\.|\[\^?\]?(?>(?:\\.|[^]\\])*)\]|.", re.DOTALL
)

_Text = Annotated[str, Meta(pattern=r"^[^\0]*[^\0\s][^\0]*$")]
_Texts = _Text | Annotated[list[_Text], Meta(min_length=1)] | None


class _Entry(Struct, forbid_unknown_fields=True):
    tool: _Texts = None
    type: _Texts = None
    source: _Text | None = None
    output: _Text | None = None
    action: Literal["log", "warn", "ask", "deny"] | None = None
    run: _Text | None = None
    message: _Text | None = None
    timeout: Annotated[float, Meta(gt=0, le=600)] = 10
    enabled: bool = True


def path(home: Home) -> Path:
    return home.config / "hooks.toml"


def load(home: Home) -> config.InForce[Hook]:
    return config.load(home, path(home), parse)


def is_among(name: str, patterns: list[str]) -> bool:
    return not patterns or any(fnmatchcase(name, pattern) for pattern in patterns)


@lru_cache(maxsize=4)
def parse(text: str, file: str) -> list[Hook]:
    try:
        whole = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.fullmatch(r"(?s)(.*) \(at line (\d+).*", str(error))
        problem, line = found.groups() if found else (str(error), max(1, len(text.splitlines())))
        raise KjError(f"{file} line {line}: it is not valid TOML: {problem}", _FORM) from error
    except (RecursionError, ValueError) as error:
        raise KjError(f"{file} cannot be read as TOML: {error}", _FORM) from error

    def refuse(problem: str, *keys: str) -> KjError:
        return KjError(f"{file} line {_line_of(text, keys)}: {problem}", _FORM)

    hooks: dict[str, Hook] = {}
    for moment, table in whole.items():
        if moment not in _MOMENTS or not isinstance(table, dict):
            raise refuse(f'"{moment}" is not [before.NAME] or [after.NAME]', moment)
        for name, written in table.items():
            if not isinstance(written, dict):
                raise refuse(f"[{moment}] needs a name, as in [{moment}.NAME]", moment)
            if name in hooks or name == SCORER or not _NAME.fullmatch(name):
                raise refuse(f'the name "{name}" is taken, or is not letters, digits, - and _', moment, name)
            try:
                hooks[name] = _hook(moment, name, written)
            except _Wrong as wrong:
                raise refuse(f"{name}: {wrong.args[0]}", moment, name, *wrong.args[1:]) from None
    return list(hooks.values())


class _Wrong(Exception):
    """A problem with one hook, and then the key that it lies in."""


def _hook(moment: Moment, name: str, written: object) -> Hook:
    import regex  # Slow to import, and most homes have no hooks.

    try:
        entry = msgspec.convert(written, _Entry)
    except msgspec.ValidationError as error:
        if unknown := re.search(r"unknown field `(.*)`", str(error)):
            keys = ", ".join(_Entry.__struct_fields__)
            raise _Wrong(f'"{unknown[1]}" is not one of {keys}', unknown[1]) from error
        problem, _, key = str(error).partition(" - at `$.")
        key = re.split(r"\W", key)[0]
        raise _Wrong(f"{key} is blank" if "regex" in problem else f"{key}: {problem}", key) from error
    if (entry.action is None) == (entry.run is None):
        raise _Wrong("it needs either an action or a command to run")
    if entry.output and moment == "before":
        raise _Wrong("there is no output before a call", "output")
    for key, pattern in (("source", entry.source), ("output", entry.output)):
        # In double quotes, TOML reads \b as a backspace, and the guard would silently never match.
        if "\b" in (pattern or ""):
            raise _Wrong(f"put {key} in 'single quotes', where \\b is the edge of a word", key)
        if _parts(pattern or "") > _MOST_PARTS:
            raise _Wrong(f"{key} repeats too much: written out, it would have over {_MOST_PARTS:,} parts", key)
        try:
            regex.compile(pattern or "", regex.MULTILINE)
        except Exception as error:  # Beside its own error, regex raises ValueError, KeyError, RecursionError and more.
            raise _Wrong(f"{key} is not a regular expression: {error}", key) from error
    tools, types = ([given] if isinstance(given, str) else given or [] for given in (entry.tool, entry.type))
    outcome = _OUTCOMES.get(entry.action)
    return Hook(
        name,
        moment,
        tools,
        types,
        entry.source,
        entry.output,
        outcome,
        entry.run,
        entry.message,
        entry.timeout,
        entry.enabled,
    )


def _parts(pattern: str) -> int:
    """About how many it has once its repeats are written out. Compiling cannot be interrupted, so this comes first."""
    groups, last = [0], 0
    for part in _PATTERN_PART.finditer(pattern):
        if part[0] == "(":
            groups.append(0)
        elif part[0] == ")" and len(groups) > 1:
            last = groups.pop()
            groups[-1] += last
        elif part["least"] or part[0].startswith("+"):
            groups[-1] += last * int(part["least"] or 1)
        elif not part[0].isspace():
            groups[-1] += (last := 1)
    return sum(groups)


def _line_of(text: str, keys: tuple[str, ...]) -> int:
    """tomllib keeps no positions, so each key is found again after the one before it."""
    bare, place = re.sub(r"(?m)^[ \t]*#.*", "", text), 0
    for key in (r"[\"']?\s*\.\s*[\"']?".join(map(re.escape, keys[:2])), *map(re.escape, keys[2:])):
        if found := re.compile(rf"(?<![\w-]){key}[\"']?\s*[\].=]").search(bare, place):
            place = found.start()
    return bare.count("\n", 0, place) + 1
