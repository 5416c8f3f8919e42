"""The verb tree as a tool. Unlike `kj` in the shell, its `wait` holds no worker."""

import shlex
from collections.abc import Awaitable
from typing import Any

import msgspec
from msgspec import Struct

from kaijutsu.host.environment import without_libraries
from kaijutsu.host.planner import plan_if_quick, plan_in_child
from kaijutsu.tools.overflow import fitted, store_in
from kaijutsu.tools.tool import Awaited, Begin, Intent, Result, Site, Tool, define
from kaijutsu.types.calls import Answer, Display, Table, Verbatim
from kaijutsu.types.errors import Exit, UsageError
from kaijutsu.types.plans import Plan
from kaijutsu.types.work import RunStep
from kaijutsu.verbs import NOUNS, PROGRAMS
from kaijutsu.verbs.declare import Side
from kaijutsu.verbs.dispatch import needs_own_machine
from kaijutsu.verbs.effects import kj_verb
from kaijutsu.verbs.parse import Help, find_verb, parse_arguments, split_line, take_presets, without_switches

_MOST_CHARACTERS = 32_000

_DEFINITION = define(
    "kj",
    'Run a kj verb; "." is this context, and "help" lists the verbs. For example: wait CHILD...; worktree apply CHILD; '
    "worktree remove CHILD --force; search WORDS (all past work).",
    ["command"],
    command="string: quoted as in a shell, but with no pipes or variables",
)


class _Arguments(Struct):
    command: str


def _intent(arguments: dict[str, Any], _: Site) -> Intent:
    words = split_line(msgspec.convert(arguments, _Arguments).command)
    # A mistyped verb goes back to the model instead of to a reviewer.
    try:
        named = find_verb(NOUNS, without_switches(words))
        if isinstance(named, Help):
            return Intent(shlex.join(["kj", *words]))
        if named.verb.name in PROGRAMS:
            raise ValueError(f"run `kj {named.verb.name}` with the shell tool")
        if named.verb.side is Side.CALLER:
            raise ValueError(needs_own_machine(named.verb.name).message)
        given = parse_arguments(named.verb, take_presets(named.words)[0])
    except UsageError as error:
        raise ValueError(error.in_one_line) from error
    if named.verb.name != "wait":
        return Intent(shlex.join(["kj", *words]))
    waits = {"awaits": given["context"], "timeout": given["timeout"]}
    return Intent(shlex.join(["kj", *words]), waits | ({"others": given["others"]} if given["others"] else {}))


def _plan(intent: Intent, site: Site) -> Plan | Awaitable[Plan]:
    command = (kj_verb, site.home, intent.source, site.cwd, without_libraries(site.environment))
    return plan_if_quick(*command) or plan_in_child(*command)


def _awaits(step: RunStep, site: Site) -> Awaited | None:
    if (ref := step.options.get("awaits")) is None:
        return None
    first, *others = (
        site.context_id + each.removesuffix(".") if each == "." or each.startswith(".parent") else each
        for each in (ref, *step.options.get("others", ()))
    )
    return Awaited(first, step.options["timeout"], others)


async def _run(step: RunStep, site: Site, begin: Begin) -> Result:
    await begin()
    words = split_line(step.source)
    # The kernel has already done the waiting.
    answer = await site.kj([*words, "--timeout=0"] if "awaits" in step.options and "--" not in words else words)
    is_diff = isinstance(answer.display, Verbatim) and answer.display.is_diff
    remark = ". `kj diff CONTEXT --stat` lists only the files" if is_diff else ""
    return _result(answer, await fitted(_shown(answer), store_in(site.db), remark))


def told(answer: Answer) -> Result:
    """A verb's answer as a model reads it, where there is no store for the rest of a long one."""
    text = _shown(answer)
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[:_MOST_CHARACTERS]}\n[... {len(text) - _MOST_CHARACTERS} more characters]"
    return _result(answer, text)


def _shown(answer: Answer) -> str:
    return "\n".join(filter(None, [*answer.notices, _text(answer.display)]))


def _result(answer: Answer, shown: str) -> Result:
    """The failure comes after any cut, so that a long list cannot hide it."""
    lines = [shown]
    if answer.failure:
        lines += [answer.failure.message, f"hint: {answer.failure.hint}" if answer.failure.hint else ""]
    text = "\n".join(filter(None, lines))
    # A child that stops to ask is an answer, not a failure.
    return Result(text, 0 if answer.failure is None or answer.failure.exit is Exit.WAITING else answer.failure.exit)


def _text(display: Display) -> str:
    if isinstance(display, Table):
        return (
            "\n".join("\t".join(row) for row in (display.columns, *display.rows)) if display.rows else display.if_empty
        )
    return display.text if isinstance(display, Verbatim) else display


TOOL = Tool(_DEFINITION, _intent, _plan, _run, _awaits)
