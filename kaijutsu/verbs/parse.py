"""From words to a verb and its arguments, and the help for both."""

import argparse
import difflib
import importlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NoReturn, get_args, get_origin

from kaijutsu.types.errors import UsageError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Verb

_HELP = ("-h", "--help", "help")
_ABOUT = "Kaijutsu: durable contexts that people and language models work in together, kept in Postgres."
_EPILOGUE = """\
`kj VERB --help` says more. --json, before or after any verb, prints its result as one JSON value.
Exit codes: 0 done, 1 refused or failed, 2 wrong usage, 3 waiting on an ask, 4 timed out."""


@dataclass(frozen=True)
class Help:
    text: str


@dataclass(frozen=True)
class Invocation:
    verb: Verb[Any]
    arguments: dict[str, Any]

    async def run(self, caller: Caller) -> Any:
        arguments = dict(self.arguments)
        for parameter in self.verb.parameters:
            arg, value = _arg(parameter), arguments[parameter.name]
            if arg.is_context and value is not None:
                arguments[parameter.name] = caller.anchor(value)
            elif arg.reads_input and value == "-":
                arguments[parameter.name] = caller.read_input()
        return await self.verb.run(caller, **arguments)


def split_json_flag(argv: Sequence[str]) -> tuple[list[str], bool]:
    end = argv.index("--") if "--" in argv else len(argv)
    return [word for word in argv[:end] if word != "--json"] + list(argv[end:]), "--json" in argv[:end]


def verbs_of(nouns: Mapping[str, str], noun: str) -> list[Verb[Any]]:
    declared = vars(importlib.import_module(nouns[noun])).values()
    return [found for found in declared if isinstance(found, Verb) and found.name.split()[0] == noun]


def parse(nouns: Mapping[str, str], words: Sequence[str]) -> Invocation | Help:
    if not words or words[0] in _HELP:
        if words[1:]:
            return parse(nouns, [*words[1:], "--help"])
        return Help(f"{_ABOUT}\n\n{_listing([found for noun in nouns for found in verbs_of(nouns, noun)])}")
    if words[0] not in nouns:
        raise _unknown("kj", words[0], list(nouns))

    verbs = verbs_of(nouns, words[0])
    for found in sorted(verbs, key=lambda found: -len(found.name)):
        name = found.name.split()
        if list(words[: len(name)]) == name:
            return _parse_arguments(found, list(words[len(name) :]))
    if words[1:] and words[1] in _HELP:
        return Help(_listing(verbs))
    choices = [found.name.split()[1] for found in verbs]
    if not words[1:]:
        raise UsageError(f"`kj {words[0]}` needs a verb", f"use one of: {', '.join(choices)}")
    raise _unknown(f"kj {words[0]}", words[1], choices)


def _listing(verbs: list[Verb[Any]]) -> str:
    width = max(len(found.name) for found in verbs) + 2
    return "\n".join(f"  kj {found.name.ljust(width)}{found.summary}" for found in verbs) + f"\n\n{_EPILOGUE}"


def _unknown(command: str, word: str, choices: list[str]) -> UsageError:
    close = difflib.get_close_matches(word, choices, n=1)
    hint = f"did you mean `{command} {close[0]}`?" if close else f"see `{command} --help`"
    return UsageError(f'`{command}` has no verb "{word}"', hint)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message, " ".join(self.format_usage().split()))


def _parse_arguments(found: Verb[Any], words: list[str]) -> Invocation | Help:
    parser = _parser(found)
    if {"-h", "--help"} & set(words[: words.index("--")] if "--" in words else words):
        return Help(parser.format_help().rstrip())
    if found.parameters and _arg(found.parameters[0]).takes_rest:
        return Invocation(found, {found.parameters[0].name: words[words[:1] == ["--"] :]})
    # Intermixed parsing lets flags stand between positional words, but mishandles "--".
    parsed = parser.parse_args(words) if "--" in words else parser.parse_intermixed_args(words)
    return Invocation(found, vars(parsed))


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


def _arg(parameter: inspect.Parameter) -> Arg:
    arg: Arg = get_args(parameter.annotation)[1]
    return arg


def _add(parser: _Parser, parameter: inspect.Parameter) -> None:
    arg, declared = _arg(parameter), get_args(parameter.annotation)[0]
    if type(None) in get_args(declared):
        declared = get_args(declared)[0]
    is_required = parameter.default is parameter.empty
    default = None if is_required else parameter.default
    shown = f"{arg.help} (default: {default})" if default else arg.help
    options: dict[str, Any] = {"help": shown.replace("%", "%%"), "default": default, "metavar": arg.metavar}
    is_list = get_origin(declared) is Sequence

    if declared is bool:
        options = {"help": options["help"], "action": "store_true"}
    elif get_origin(declared) is Literal:
        options["choices"] = get_args(declared)
    elif declared in (int, float):
        options["type"] = _number(declared, arg)

    if parameter.kind is parameter.KEYWORD_ONLY:
        if is_list:
            options |= {"action": "append", "default": []}
        flag = arg.flag or "--" + parameter.name.replace("_", "-")
        parser.add_argument(flag, dest=parameter.name, required=is_required, **options)
    else:
        if is_list or not is_required:
            options["nargs"] = "?" if not is_list else "+" if is_required else "*"
        options["metavar"] = arg.metavar or parameter.name.upper()
        parser.add_argument(parameter.name, **options)


def _number(kind: Callable[[str], float], arg: Arg) -> Callable[[str], float]:
    def read(word: str) -> float:
        try:
            if arg.least <= (number := kind(word)) <= arg.most:
                return number
        except ValueError:
            pass
        noun = "a whole number" if kind is int else "a number"
        raise argparse.ArgumentTypeError(f'"{word}" is not {noun} from {arg.least} to {arg.most}')

    return read
