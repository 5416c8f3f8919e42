"""What may come next on a command line, from the verbs' own declarations. Shells and the chat both ask here."""

import asyncio
import inspect
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal, get_args, get_origin

from msgspec import Struct

from kaijutsu.types.errors import KjError
from kaijutsu.types.text import one_line
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Verb
from kaijutsu.verbs.parse import arg_of, flags_of, type_of, verbs_of

_KERNEL_SECONDS = 2
_TOKEN = re.compile(r"""\\(.?)|'([^']*)('?)|"((?:\\.|[^"\\])*\\?)("?)|(\s+)|([^\s\\'"]+)""", re.S)
_EVERYWHERE = {"--json": "print the result as JSON", "--help": "say more", "--preset": "recall saved flags"}
# By an argument's metavar: the verb that lists its values, and the fields that hold a value and its description.
_LISTED = {
    "CONTEXT": ("context list", "label", "type"),
    "CHARACTER": ("character list", "name", "kind"),
    "BACKEND/MODEL": ("model list", "name", "name"),
    "ASK": ("ledger list", "id", "source"),
    "PRESET": ("preset list", "name", "verb"),
}


class Candidate(Struct, frozen=True):
    value: str
    about: str = ""


class Line(Struct, frozen=True):
    words: list[str]
    # The word that is being typed, without its quoting; how long it is as typed; and the quote that is still open.
    current: str
    length: int
    quote: str


def split(line: str) -> Line:
    """As a shell would, though the line stops short, perhaps within quotes."""
    words, current, start, quote = [], "", 0, ""
    for token in _TOKEN.finditer(line):
        escape, single, single_end, double, double_end, space, bare = token.groups()
        quote = "'" if single_end == "" else '"' if double_end == "" else ""
        if space:
            words += [current] * (token.start() > start)
            current, start = "", token.end()
        else:
            current += escape or single or bare or re.sub(r'\\([\\"$`])', r"\1", double or "")
    return Line(words, current, len(line) - start, quote)


def escaped(value: str, quote: str = "") -> str:
    """To be read back as itself, within that quote or none."""
    if quote == "'":
        return value.replace("'", r"'\''")
    if quote:
        return re.sub(r'([\\"$`])', r"\\\1", value).replace("!", r'"\!"')
    return re.sub(r"([^\w@%+=:,./\x80-\U0010ffff-])", r"\\\1", value)


async def candidates(caller: Caller, words: Sequence[str], current: str) -> list[Candidate]:
    """`words` are those after `kj` and before the current one."""
    words = [word for word in words if word not in ("--json", "--confirm")]
    words = words[words[:1] == ["help"] :]
    if not words:
        found = [Candidate(noun) for noun in [*caller.nouns, *["--help", "--version"] * current.startswith("-")]]
    elif words[0] not in caller.nouns:
        found = []
    else:
        verbs = [(verb.name.split(), verb) for verb in verbs_of(caller.nouns, words[0])]
        longer = [(name, verb) for name, verb in verbs if name[: len(words)] == words and name != words]
        found = [Candidate(name[len(words)], verb.summary) for name, verb in longer]
        if named := [(name, verb) for name, verb in verbs if words[: len(name)] == name]:
            name, verb = max(named, key=lambda pair: len(pair[0]))
            found += await _arguments(caller, verb, words[len(name) :], current)
    unique = {candidate.value: candidate for candidate in reversed(found) if candidate.value.startswith(current)}
    return [candidate for _, candidate in sorted(unique.items()) if candidate.value.isprintable()]


async def _arguments(caller: Caller, verb: Verb[Any], words: Sequence[str], current: str) -> list[Candidate]:
    flags = flags_of(verb)
    places = [p for p in verb.parameters if p.kind is not p.KEYWORD_ONLY]
    given, awaited, has_flags = 0, "", True
    for word in words:
        if awaited:
            awaited = ""
        elif has_flags and (word.startswith("--") or word in flags):
            has_flags = word != "--"
            awaited = word if word == "--preset" or (word in flags and type_of(flags[word]) is not bool) else ""
        else:
            given += 1
    if awaited:
        return await (_values(caller, verb, flags[awaited]) if awaited in flags else _listed(caller, "PRESET"))
    if has_flags and current.startswith("-"):
        flag, has_value, _ = current.partition("=")
        if has_value and flag in flags:
            return [Candidate(f"{flag}={c.value}", c.about) for c in await _values(caller, verb, flags[flag])]
        named = {flag: arg_of(parameter).help for flag, parameter in flags.items()} | _EVERYWHERE
        named |= {"--confirm": "really do it"} if verb.may_destroy else {}
        return [Candidate(*pair) for pair in named.items()]
    return await _values(caller, verb, places[given]) if places[given:] else []


async def _values(caller: Caller, verb: Verb[Any], parameter: inspect.Parameter) -> list[Candidate]:
    arg, declared = arg_of(parameter), type_of(parameter)
    if get_origin(declared) is Literal:
        return [Candidate(choice) for choice in get_args(declared)]
    return await _listed(caller, "CONTEXT" if arg.is_context else "ASK" if parameter.name == "ask" else arg.metavar)


async def _listed(caller: Caller, kind: str | None) -> list[Candidate]:
    """A kernel that is down or slow has nothing to add, and a Tab is no place to say so."""
    if kind in _LISTED:
        words, value, about = _LISTED[kind]
        with suppress(KjError, TimeoutError):
            async with asyncio.timeout(_KERNEL_SECONDS):
                rows = await (await caller.client()).run(list[dict[str, Any]], *words.split())
            most = 8 if kind == "ASK" else None
            return [Candidate(row[value][:most], one_line(row[about], 60) * (about != value)) for row in rows]
    return []
