"""From words to a verb and its arguments, and the help for both."""

import argparse
import importlib
import inspect
import itertools
import math
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, NoReturn, get_args, get_origin

from msgspec import Struct

from kaijutsu.types.errors import UsageError
from kaijutsu.types.text import one_line
from kaijutsu.verbs import manual
from kaijutsu.verbs.declare import Arg, Verb
from kaijutsu.verbs.nouns import Nouns, narrowed
from kaijutsu.verbs.parameters import arg_of as arg_of
from kaijutsu.verbs.parameters import flag_of as flag_of
from kaijutsu.verbs.parameters import is_never_empty, wrong_number
from kaijutsu.verbs.parameters import metavar_of as metavar_of
from kaijutsu.verbs.parameters import name_of as name_of
from kaijutsu.verbs.parameters import type_of as type_of

_HELP = ("-h", "--help", "help")
_QUOTED = re.compile(r"""\\(.)|'([^']*+)'|"((?>(?:[^"\\]++|\\.)*))\"""", re.S)
_WORD = re.compile(r"""((?>(?:[^ \t\r\n'"\\]++|\\.|'[^']*+'|"(?>(?:[^"\\]++|\\.)*)")+))[ \t\r\n]*+""", re.S)
# argparse takes quadratic time over them.
_MOST_FLAGS = 1000
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


class Help(Struct, frozen=True):
    text: str


class Named(Struct, frozen=True):
    """A verb, and the words that follow its name."""

    verb: Verb[Any]
    words: list[str]


def take_flag(words: Sequence[str], flag: str) -> tuple[list[str], bool]:
    """Remove a switch that every verb takes, wherever it stands before any "--"."""
    end = words.index("--") if "--" in words else len(words)
    return [word for word in words[:end] if word != flag] + list(words[end:]), flag in words[:end]


def without_switches(words: Sequence[str]) -> list[str]:
    """Those that every verb takes, which are no part of its own arguments."""
    return take_flag(take_flag(words, "--json")[0], "--confirm")[0]


def split_line(line: str) -> list[str]:
    """The words of a command line, with or without `kj` before them. Raises ValueError for an open quote."""
    words, end = [], len(line) - len(line.lstrip(" \t\r\n"))
    # As shlex.split does, but that takes quadratic time over a long word.
    while end < len(line):
        if not (word := _WORD.match(line, end)):
            raise ValueError("No escaped character" if line[end:] == "\\" else "No closing quotation")
        words.append(_QUOTED.sub(_unquoted, word[1]))
        end = word.end()
    return words[1:] if words[:1] == ["kj"] else words


def _unquoted(piece: re.Match[str]) -> str:
    escaped, single, double = piece.groups("")
    return escaped + single + re.sub(r'\\(["\\])', r"\1", double)


def take_presets(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Remove each --preset NAME that stands before any "--", and return those names too."""
    rest: list[str] = []
    names: list[str] = []
    waiting = iter(words)
    for word in waiting:
        flag, has_value, value = word.partition("=")
        if word == "--":
            rest += [word, *waiting]
        elif flag != "--preset":
            rest.append(word)
        elif name := value if has_value else next(waiting, None):
            names.append(name)
        else:
            raise UsageError("--preset needs a name", "see `kj preset list`")
    return rest, names


def verbs_of(nouns: Nouns, noun: str) -> list[Verb[Any]]:
    declared = dict.fromkeys(
        found
        for module in nouns[noun]
        for found in vars(importlib.import_module(module)).values()
        if isinstance(found, Verb)
    )
    return [found for found in declared if found.name.split()[0] == noun]


def find_verb(nouns: Nouns, words: Sequence[str]) -> Named | Help:
    if not words or words[0] in _HELP:
        if list(words[1:]) in (["all"], ["--all"]):
            return Help(manual.page([found for noun in nouns for found in verbs_of(nouns, noun)]))
        about = list(itertools.dropwhile(_HELP.__contains__, words))
        return find_verb(nouns, [*about, "--help"]) if about else Help(manual.overview(nouns))
    if (noun := words[0]) not in nouns:
        raise UsageError(f'`kj` has no verb "{noun}"', manual.way_out(nouns, None, noun, list(nouns)))

    for found in sorted(verbs_of(narrowed(nouns, words), noun), key=lambda found: -len(found.name)):
        name = found.name.split()
        if list(words[: len(name)]) == name:
            rest = list(words[len(name) :])
            wants_help = take_flag(rest, "--help")[1] or take_flag(rest, "-h")[1]
            return Help(_help(found, verbs_of(nouns, noun))) if wants_help else Named(found, rest)
    verbs = verbs_of(nouns, noun)
    if words[1:] and words[1] in _HELP:
        return Help(manual.page(verbs))
    choices = list(dict.fromkeys(found.name.split()[1] for found in verbs))
    if not words[1:]:
        raise UsageError(f"`kj {noun}` needs a verb", f"use one of: {', '.join(choices)}")
    raise UsageError(f'`kj {noun}` has no verb "{words[1]}"', manual.way_out(nouns, noun, words[1], choices))


def _help(found: Verb[Any], siblings: list[Verb[Any]]) -> str:
    below = [other for other in siblings if other.name.startswith(f"{found.name} ")]
    paragraphs = [_parser(found).format_help().rstrip()]
    paragraphs += [f"other verbs:\n{manual.listing(below)}"] if below else []
    return "\n\n".join(paragraphs + ["It destroys nothing without --confirm."] * found.may_destroy)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message, " ".join(self.format_usage().split()))


def parse_arguments(found: Verb[Any], words: list[str]) -> dict[str, Any]:
    if found.parameters and arg_of(found.parameters[0]).takes_rest:
        return {found.parameters[0].name: words[words[:1] == ["--"] :]}
    if sum(word.startswith("-") for word in itertools.takewhile("--".__ne__, words)) > _MOST_FLAGS:
        raise UsageError(f"`kj {found.name}` was given over {_MOST_FLAGS:,} flags", "quote text that has spaces")
    try:
        return vars(_shared_parser(found).parse_args(words))
    except UsageError as error:
        # Intermixed parsing lets flags stand between positional words, but mishandles "--" and alters its parser.
        if "--" in words:
            raise _explained(error, found, words) from None
    try:
        return vars(_parser(found).parse_intermixed_args(words))
    except UsageError as error:
        raise _explained(error, found, words) from None


def _explained(error: UsageError, found: Verb[Any], words: list[str]) -> UsageError:
    """argparse's commonest complaints, with what would mend them."""
    command, usage = f"`kj {found.name}`", " ".join(_shared_parser(found).format_usage().split())
    flags = flags_of(found)
    given = words[: words.index("--")] if "--" in words else words
    for before, word in zip(["", *given], given, strict=False):
        flag = word.partition("=")[0]
        if re.fullmatch(r"--?[A-Za-z][\w-]*", flag) and flag not in flags:
            if before in flags and type_of(flags[before]) is not bool:
                return UsageError(f"{before} needs a value", f"if {word} is that value, write {before}={word}")
            close = manual.closest(flag.lstrip("-"), [name.lstrip("-") for name in [*flags, "json", "confirm"]])
            hint = f"did you mean {'-' * min(len(close), 2)}{close}?" if close else usage
            return UsageError(f"{command} has no flag {flag}", hint)
    problem, _, subject = error.message.partition(": ")
    if problem == "the following arguments are required":
        abouts = {name_of(parameter): _about(parameter) for parameter in found.parameters}
        missing = [name.partition("/")[0] if name.startswith("-") else name for name in subject.split(", ")]
        named = [f"{name} ({abouts[name]})" for name in missing if name in abouts]
        return UsageError(f"{command} needs {' and '.join(named or missing)}", usage)
    if problem == "unrecognized arguments":
        takes_words = any(parameter.kind is not parameter.KEYWORD_ONLY for parameter in found.parameters)
        advice = "quote text that has spaces" if takes_words else f"see `kj {found.name} --help`"
        return UsageError(f"{command} does not expect: {one_line(subject, 80)}", f"{advice}; {usage}")
    return UsageError(error.message, usage)


@cache
def _shared_parser(found: Verb[Any]) -> _Parser:
    """Building a parser takes longer than all else that the gate does with a `kj` command."""
    return _parser(found)


def parse_flags(found: Verb[Any], words: list[str]) -> dict[str, Any]:
    """The flags that these words set, by name without dashes. None is required, and nothing else is taken."""
    parser = _Parser(f"kj {found.name}", add_help=False, allow_abbrev=False)
    flags = [parameter for parameter in found.parameters if parameter.kind is parameter.KEYWORD_ONLY]
    for parameter in flags:
        _add(parser, parameter.replace(default=None))
    given = vars(parser.parse_args(words))
    return {flag_of(p)[2:]: value for p in flags if (value := given[p.name]) is not False and value not in (None, [])}


def flags_of(found: Verb[Any]) -> dict[str, inspect.Parameter]:
    """By every spelling."""
    flags = [parameter for parameter in found.parameters if parameter.kind is parameter.KEYWORD_ONLY]
    return {spelling: parameter for parameter in flags for spelling in (flag_of(parameter), *arg_of(parameter).also)}


def _parser(found: Verb[Any]) -> _Parser:
    parser = _Parser(
        f"kj {found.name}",
        description=found.description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        add_help=False,
        allow_abbrev=False,
    )
    for parameter in found.parameters:
        _add(parser, parameter)
    return parser


def _about(parameter: inspect.Parameter) -> str:
    """Its help, with whatever its declaration adds."""
    arg, declared = arg_of(parameter), type_of(parameter)
    is_flag, notes = parameter.kind is parameter.KEYWORD_ONLY, [arg.help]
    if get_origin(declared) is Literal and not is_flag and not all(each in arg.help for each in get_args(declared)):
        notes = [f"{arg.help}: {', '.join(get_args(declared))}"]
    if get_origin(declared) is Sequence and is_flag and "repeat" not in arg.help:
        notes.append("repeatable")
    if arg.reads_input and '"-"' not in arg.help:
        notes.append('"-" reads standard input')
    return "; ".join(notes)


def _add(parser: _Parser, parameter: inspect.Parameter) -> None:
    arg, declared = arg_of(parameter), type_of(parameter)
    is_required = parameter.default is parameter.empty
    default = None if is_required else parameter.default
    shown = _about(parameter) + f" (default: {default})" * bool(default)
    options: dict[str, Any] = {"help": shown.replace("%", "%%"), "default": default, "metavar": arg.metavar}
    is_list = get_origin(declared) is Sequence

    if declared is bool:
        options = {"help": options["help"], "action": "store_true"}
    elif get_origin(declared) is Literal:
        options["choices"] = get_args(declared)
    elif declared in (int, float):
        options["type"] = _number(declared, arg)
    elif is_never_empty(parameter):
        options["type"] = _not_empty

    if parameter.kind is parameter.KEYWORD_ONLY:
        if is_list:
            options |= {"action": "append", "default": []}
        parser.add_argument(flag_of(parameter), *arg.also, dest=parameter.name, required=is_required, **options)
    else:
        if is_list or not is_required:
            options["nargs"] = "?" if not is_list else "+" if is_required else "*"
        options["metavar"] = metavar_of(parameter)
        parser.add_argument(parameter.name, **options)


def _not_empty(word: str) -> str:
    if not word:
        raise argparse.ArgumentTypeError("it is empty")
    return word


def _number(kind: Callable[[str], float], arg: Arg) -> Callable[[str], float]:
    is_duration = arg.metavar == "SECONDS"

    def read(word: str) -> float:
        span = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)(ms|s|m|h|d)", word) if is_duration else None
        try:
            number = kind(f"{float(span[1]) * _SECONDS_IN[span[2]]:.15g}" if span else word)
        except ValueError:
            number = math.nan
        if objection := wrong_number(word, number, kind, arg):
            raise argparse.ArgumentTypeError(objection)
        return number

    return read
