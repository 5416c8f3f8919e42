"""Runs one command line. Every surface comes through here, so each of these rules is stated once."""

from collections.abc import Sequence
from typing import Any

import msgspec

from kaijutsu.kernel import presets
from kaijutsu.types.calls import Answer, Failure, Verbatim
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import escape_json
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Effect, Side
from kaijutsu.verbs.parse import Help, Named, arg_of, find_verb, parse_arguments, take_flag, take_presets


def failure(error: KjError) -> Failure:
    return Failure(error.exit, error.message, error.hint)


def needs_own_machine(name: str) -> KjError:
    return KjError(
        f"`kj {name}` is not available to a model's shell or an rc script", "a person can run it at a terminal"
    )


async def dispatch(words: Sequence[str], caller: Caller) -> Answer:
    try:
        words, is_confirmed = take_flag(words, "--confirm")
        named = find_verb(caller.nouns, words)
        if isinstance(named, Help):
            return Answer(named.text)
        verb = named.verb
        if verb.side is Side.CALLER and caller.acting:
            raise needs_own_machine(verb.name)
        arguments = parse_arguments(verb, await _with_presets(named, caller))
        if verb.effect(arguments) is Effect.DESTROY and not is_confirmed:
            raise KjError(f"`kj {verb.name}` needs confirming. {verb.summary}", "run it again with --confirm")
        result = await verb.run(caller, **_completed(named, arguments, caller))
    except KjError as error:
        return Answer(failure=failure(error))
    display = (
        Verbatim(escape_json(msgspec.json.encode(result).decode()) + "\n") if caller.wants_json else verb.show(result)
    )
    unfinished = verb.judge(result)
    return Answer(display, failure(unfinished) if unfinished else None)


async def _with_presets(named: Named, caller: Caller) -> list[str]:
    """A preset's flags go first, so that the same flag given outright replaces or adds to them."""
    given, names = take_presets(named.words)
    saved = [await presets.find(await caller.db(), named.verb.name, name) for name in names]
    return [word for preset in saved for word in as_words(preset.arguments)] + given


def as_words(flags: dict[str, Any]) -> list[str]:
    return [
        f"--{flag}" if value is True else f"--{flag}={value}"
        for flag, values in flags.items()
        for value in (values if isinstance(values, list) else [values])
        if value is not False and value is not None
    ]


def _completed(named: Named, arguments: dict[str, Any], caller: Caller) -> dict[str, Any]:
    for parameter in named.verb.parameters:
        arg, value = arg_of(parameter), arguments[parameter.name]
        if arg.is_context and value is not None:
            arguments[parameter.name] = caller.anchor(value)
        elif arg.reads_input and value == "-":
            arguments[parameter.name] = caller.read_input()
    return arguments
