"""Lets the workflows build on the shell, without a second way to run a command.

Each module of `kaijutsu.workflows.commands` has `around(run, step, site, begin)`, through which every shell call runs.
One that has `VERB` also has `call(arguments)`, which gives the shell's arguments and some options of its own. A `kj`
call of that verb then is a shell call, so the gate judges its command and the sandbox confines it.
"""

import importlib
import pkgutil
from collections.abc import Awaitable, Callable
from functools import cache, partial
from types import ModuleType
from typing import Any

from msgspec.structs import replace

from kaijutsu.tools import shell
from kaijutsu.tools.tool import Begin, Intent, Result, Site, Tool
from kaijutsu.types.errors import UsageError
from kaijutsu.types.work import RunStep
from kaijutsu.verbs import NOUNS
from kaijutsu.verbs.parse import Help, find_verb, parse_arguments, split_line, without_switches

Run = Callable[[RunStep, Site, Begin], Awaitable[Result]]

_PACKAGE = "kaijutsu.workflows.commands"


@cache
def _modules() -> list[ModuleType]:
    found = pkgutil.iter_modules(importlib.import_module(_PACKAGE).__path__)
    return [importlib.import_module(f"{_PACKAGE}.{module.name}") for module in found]


@cache
def wrapped_shell() -> Tool:
    run = shell.TOOL.run
    for module in _modules():
        run = partial(module.around, run)
    return replace(shell.TOOL, run=run)


def standing_in(tool: str, arguments: dict[str, Any]) -> Tool | None:
    """The shell, if this is a `kj` call of a verb that runs a command."""
    if tool != "kj" or not isinstance(arguments.get("command"), str):
        return None
    words = without_switches(split_line(arguments["command"]))
    try:
        named = find_verb(NOUNS, words)
        if isinstance(named, Help):
            return None
        if not (module := next((m for m in _modules() if getattr(m, "VERB", None) == named.verb.name), None)):
            return None
        given, options = module.call(parse_arguments(named.verb, named.words))
    except UsageError as error:
        raise ValueError(error.in_one_line) from error

    def intent(_: dict[str, Any], site: Site) -> Intent:
        plain = shell.TOOL.intent(given, site)
        return Intent(plain.source, plain.options | options)

    return replace(shell.TOOL, intent=intent)
