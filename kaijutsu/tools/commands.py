"""Lets the layers above build on the shell, without a second way to run a command."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.tools import metrics, shell
from kaijutsu.tools.tool import Begin, Intent, Result, Site, Tool
from kaijutsu.tools.tool import Run as Run
from kaijutsu.types.errors import UsageError
from kaijutsu.types.work import RunStep
from kaijutsu.verbs import NOUNS
from kaijutsu.verbs.parse import Help, find_verb, parse_arguments, split_line, without_switches


class ShellWrapper(Struct, frozen=True):
    """Makes a model's `kj` call of one verb a shell call, so the gate judges its command and the sandbox confines it.

    `kaijutsu.cli.worker_parts` lists them.
    """

    verb: str
    # From the verb's arguments: the shell's arguments, and more options to keep with the ask.
    call: Callable[[dict[str, Any]], tuple[dict[str, Any], dict[str, Any]]]
    # One of those options. Only a shell call that has it runs through `around`.
    option: str
    around: Callable[[Run, RunStep, Site, Begin], Awaitable[Result]]


def wrapped_shell(wrappers: Sequence[ShellWrapper] = ()) -> Tool:
    async def run(step: RunStep, site: Site, begin: Begin) -> Result:
        inner = shell.TOOL.run
        for wrapper in wrappers:
            if wrapper.option in step.options:
                inner = partial(wrapper.around, inner)
        return await metrics.around(inner, step, site, begin)

    return replace(shell.TOOL, run=run)


def standing_in(tool: str, arguments: dict[str, Any], wrappers: Sequence[ShellWrapper] = ()) -> Tool | None:
    """The shell, if this is a `kj` call of a verb that runs a command."""
    if tool != "kj" or not isinstance(arguments.get("command"), str):
        return None
    words = without_switches(split_line(arguments["command"]))
    try:
        named = find_verb(NOUNS, words)
        if isinstance(named, Help):
            return None
        if not (wrapper := next((each for each in wrappers if each.verb == named.verb.name), None)):
            return None
        given, options = wrapper.call(parse_arguments(named.verb, named.words))
    except UsageError as error:
        raise ValueError(error.in_one_line) from error

    def intent(_: dict[str, Any], site: Site) -> Intent:
        plain = shell.TOOL.intent(given, site)
        return Intent(plain.source, plain.options | options)

    return replace(shell.TOOL, intent=intent)
