"""Runs a verb, from words or typed arguments. Every surface comes through here, so each rule is stated once."""

import json
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol, TypeVar

import msgspec

from kaijutsu.client.base import Client
from kaijutsu.kernel import presets
from kaijutsu.kernel.database import Database
from kaijutsu.types.calls import Answer, Failure, Verbatim
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Preset
from kaijutsu.types.text import escape_json, storable
from kaijutsu.types.work import Setting
from kaijutsu.verbs.declare import Bound, Effect, Side, Verb
from kaijutsu.verbs.nouns import Nouns
from kaijutsu.verbs.parse import Help, Named, arg_of, find_verb, parse_arguments, take_flag, take_presets

R = TypeVar("R")


class CallerLike(Protocol):
    """What this module needs of a `Caller`, which stands above it because a caller's client runs verbs."""

    nouns: Nouns
    notify: Callable[[str], None]
    read_input: Callable[[], str]
    wants_json: bool
    acting: Setting | None
    is_aside: bool
    url: str | None
    media: str | None

    def aside(
        self, notify: Callable[[str], None], read_input: Callable[[], str], wants_json: bool
    ) -> AbstractAsyncContextManager["CallerLike"]: ...

    def anchor(self, ref: str) -> str: ...

    async def client(self) -> Client: ...

    async def db(self) -> Database: ...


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


async def dispatch(words: Sequence[str], caller: CallerLike) -> Answer:
    try:
        unconfirmed, is_confirmed = take_flag(words, "--confirm")
        named = find_verb(caller.nouns, unconfirmed)
        if isinstance(named, Help):
            return Answer(named.text)
        verb = named.verb
        _require_side(verb, caller)
        if verb.side is Side.KERNEL and caller.url:
            piped = caller.read_input() if wants_input(words) else ""
            return await (await caller.client()).answer([*["--json"] * caller.wants_json, *words], piped)
        arguments = parse_arguments(verb, await _with_presets(named, caller))
        is_preview = not is_confirmed and verb.previews and verb.effect(arguments) is Effect.DESTROY
        if is_preview:
            arguments |= {"dry_run": True}
        elif not is_confirmed:
            _refuse_to_destroy(verb, arguments)
        result = await verb.run(caller, **_with_input(verb, _anchored(verb, arguments, caller), caller))
    except KjError as error:
        return Answer(failure=failure(error))
    except BrokenPipeError:
        raise
    except OSError as error:
        return Answer(failure=failure(refusal_of(error)))
    display = as_json(result) if caller.wants_json else verb.show(result)
    unfinished = _needs_confirming(verb) if is_preview else verb.judge(result)
    return Answer(display, failure(unfinished) if unfinished else None, media=caller.media)


async def answer(argv: Sequence[str], input: str, caller: CallerLike) -> Answer:
    """Run a kernel-side verb for a caller, collecting its notices instead of printing them."""
    words, wants_json = take_flag(argv, "--json")
    notices: list[str] = []
    async with caller.aside(notices.append, lambda: input, wants_json) as aside:
        return msgspec.structs.replace(await dispatch(words, aside), notices=notices)


async def call(bound: Bound[R], caller: CallerLike) -> R:
    """Run a kernel-side verb here, with the result, notices and errors that it would have through an API."""
    verb = bound.verb
    notices: list[str] = []
    try:
        async with caller.aside(notices.append, lambda: "", True) as aside:
            _require_side(verb, aside)
            _refuse_to_destroy(verb, bound.arguments)
            result = await verb.run(aside, **_anchored(verb, bound.arguments, aside))
    except KjError as error:
        raise failure(error).error() from error
    except BrokenPipeError:
        raise
    except OSError as error:
        raise refusal_of(error) from error
    finally:
        for notice in notices:
            caller.notify(notice)
    return result


def _require_side(verb: Verb[Any], caller: CallerLike) -> None:
    if verb.side is Side.CALLER and caller.acting:
        raise needs_own_machine(verb.name)
    if verb.side is Side.CALLER and caller.is_aside:
        raise KjError(f"`kj {verb.name}` needs the caller's own machine or terminal", "run it with the kj command")


def _refuse_to_destroy(verb: Verb[Any], arguments: dict[str, Any]) -> None:
    if verb.effect(arguments) is Effect.DESTROY:
        raise _needs_confirming(verb)


def _needs_confirming(verb: Verb[Any]) -> KjError:
    return KjError(f"`kj {verb.name}` needs confirming. {verb.summary}", "run it again with --confirm")


async def _with_presets(named: Named, caller: CallerLike) -> list[str]:
    """A preset's flags go first, so that the same flag given outright replaces or adds to them."""
    given, names = take_presets(named.words)
    saved = [await _preset(caller, named.verb.name, name) for name in names]
    return [word for preset in saved for word in as_words(preset.arguments)] + given


async def _preset(caller: CallerLike, verb: str, name: str) -> Preset:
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


def _anchored(verb: Verb[Any], arguments: dict[str, Any], caller: CallerLike) -> dict[str, Any]:
    refs = [p.name for p in verb.parameters if arg_of(p).is_context and arguments[p.name] is not None]
    return arguments | {name: caller.anchor(arguments[name]) for name in refs}


def _with_input(verb: Verb[Any], arguments: dict[str, Any], caller: CallerLike) -> dict[str, Any]:
    piped = [p.name for p in verb.parameters if arg_of(p).reads_input and arguments[p.name] == "-"]
    return arguments | {name: caller.read_input() for name in piped}
