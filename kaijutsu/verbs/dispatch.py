"""Runs one command line. Every surface comes through here, so each of these rules is stated once."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec

from kaijutsu.kernel import presets
from kaijutsu.types.calls import Answer, Failure, Verbatim
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Preset
from kaijutsu.types.text import escape_json, storable
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Effect, Side
from kaijutsu.verbs.parse import Help, Named, arg_of, find_verb, parse_arguments, take_flag, take_presets


def failure(error: KjError) -> Failure:
    return Failure.of(error)


def refusal_of(error: OSError) -> KjError:
    """For what the system refused, where the verb had nothing better to say."""
    cause = error.strerror or str(error) or "it timed out"
    message = cause if error.filename is None else f"cannot use {error.filename}: {cause}"
    return KjError(storable(message), "check the path, its permissions and the free space")


def as_json(result: object) -> Verbatim:
    try:
        encoded = msgspec.json.encode(result).decode()
    except UnicodeEncodeError:
        # It names a file whose name is not UTF-8.
        encoded = storable(json.dumps(msgspec.to_builtins(result), ensure_ascii=False, separators=(",", ":")))
    return Verbatim(escape_json(encoded) + "\n")


def wants_input(words: Sequence[str]) -> bool:
    """Whether standard input must go along with a command that runs in another process."""
    return any(word == "-" or word.endswith("=-") for word in words)


def needs_own_machine(name: str) -> KjError:
    return KjError(
        f"`kj {name}` is not available to a model's shell or an rc script", "a person can run it at a terminal"
    )


async def dispatch(words: Sequence[str], caller: Caller) -> Answer:
    try:
        unconfirmed, is_confirmed = take_flag(words, "--confirm")
        named = find_verb(caller.nouns, unconfirmed)
        if isinstance(named, Help):
            return Answer(named.text)
        verb = named.verb
        if verb.side is Side.CALLER and caller.acting:
            raise needs_own_machine(verb.name)
        if verb.side is Side.CALLER and caller.is_aside:
            raise KjError(f"`kj {verb.name}` needs the caller's own machine or terminal", "run it with the kj command")
        if verb.side is Side.KERNEL and caller.url:
            piped = caller.read_input() if wants_input(words) else ""
            return await (await caller.client()).answer([*["--json"] * caller.wants_json, *words], piped)
        arguments = parse_arguments(verb, await _with_presets(named, caller))
        if verb.effect(arguments) is Effect.DESTROY and not is_confirmed:
            raise KjError(f"`kj {verb.name}` needs confirming. {verb.summary}", "run it again with --confirm")
        result = await verb.run(caller, **_completed(named, arguments, caller))
    except KjError as error:
        return Answer(failure=failure(error))
    except BrokenPipeError:
        raise
    except OSError as error:
        return Answer(failure=failure(refusal_of(error)))
    display = as_json(result) if caller.wants_json else verb.show(result)
    unfinished = verb.judge(result)
    return Answer(display, failure(unfinished) if unfinished else None, media=caller.media)


async def answer(argv: Sequence[str], input: str, caller: Caller) -> Answer:
    """Run a kernel-side verb for a caller, collecting its notices instead of printing them."""
    words, wants_json = take_flag(argv, "--json")
    notices: list[str] = []
    async with caller.aside(notices.append, lambda: input, wants_json) as aside:
        return msgspec.structs.replace(await dispatch(words, aside), notices=notices)


async def _with_presets(named: Named, caller: Caller) -> list[str]:
    """A preset's flags go first, so that the same flag given outright replaces or adds to them."""
    given, names = take_presets(named.words)
    saved = [await _preset(caller, named.verb.name, name) for name in names]
    return [word for preset in saved for word in as_words(preset.arguments)] + given


async def _preset(caller: Caller, verb: str, name: str) -> Preset:
    if not caller.url:
        return await presets.find(await caller.db(), verb, name)
    for preset in await (await caller.client()).run(list[Preset], "preset", "list"):
        if (preset.verb, preset.name) == (verb, name):
            return preset
    raise KjError(f'`kj {verb}` has no preset "{name}"', "see `kj preset list`")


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
