"""What a verb's parameters declare, and how values for them are checked and written as words."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args, get_origin

from msgspec import Struct

_LARGEST_COUNT = 2**31 - 1
# Where one of these is needed, or is among several, an empty one is an unset shell variable and not this folder.
# An optional one is its verb's to read, since scripts pass --context "$MAYBE".
_NEVER_EMPTY = {"DIR", "FILE", "PATH", "URL", "VAR", "BLOCK|PATH"}


class Arg(Struct, frozen=True):
    help: str
    metavar: str | None = None
    # The flag, where that is not the parameter's name.
    flag: str | None = None
    # "." and ".parent" start from the caller's context.
    is_context: bool = False
    # "-" stands for standard input.
    reads_input: bool = False
    # Every later word is its value, flags included.
    takes_rest: bool = False
    least: float = 0
    most: float = _LARGEST_COUNT
    # Other spellings of its flag.
    also: tuple[str, ...] = ()

    @property
    def has_ceiling(self) -> bool:
        """Whether `most` means something to a person, beyond what a column holds."""
        return self.most < _LARGEST_COUNT


def arg_of(parameter: inspect.Parameter) -> Arg:
    arg: Arg = get_args(parameter.annotation)[1]
    return arg


def type_of(parameter: inspect.Parameter) -> Any:
    """Its declared type, without None."""
    declared = get_args(parameter.annotation)[0]
    return get_args(declared)[0] if type(None) in get_args(declared) else declared


def flag_of(parameter: inspect.Parameter) -> str:
    return arg_of(parameter).flag or "--" + parameter.name.replace("_", "-")


def name_of(parameter: inspect.Parameter) -> str:
    """As help shows it."""
    return flag_of(parameter) if parameter.kind is parameter.KEYWORD_ONLY else metavar_of(parameter)


def metavar_of(parameter: inspect.Parameter) -> str:
    return arg_of(parameter).metavar or parameter.name.upper()


def is_never_empty(parameter: inspect.Parameter) -> bool:
    is_needed = parameter.default is parameter.empty or get_origin(type_of(parameter)) is Sequence
    return is_needed and (arg_of(parameter).is_context or metavar_of(parameter) in _NEVER_EMPTY)


def wrong_number(word: str, number: float, kind: object, arg: Arg) -> str | None:
    """Why a number, which was written as `word`, is not one that the parameter takes."""
    if arg.least <= number <= arg.most:
        return None
    is_duration = arg.metavar == "SECONDS"
    wanted = ("a whole number" if kind is int else "a number") + " of seconds" * is_duration
    bounds = f" from {arg.least} to {arg.most}" if arg.has_ceiling or number > arg.most else f", {arg.least} or more"
    return f'"{word}" is not {wanted}{bounds}' + "; 90s, 5m and 2h work too" * is_duration


def objection_to(parameter: inspect.Parameter, value: Any) -> str | None:
    """Why the command line would refuse a value that is of the right type."""
    declared = type_of(parameter)
    if value is None or value == parameter.default:
        return None
    if declared in (int, float):
        return wrong_number(str(value), value, declared, arg_of(parameter))
    if get_origin(declared) is Literal:
        return None if value in get_args(declared) else f"it is not one of {', '.join(get_args(declared))}"
    values = value if isinstance(value, list) else [value]
    if (not values and parameter.default is parameter.empty) or ("" in values and is_never_empty(parameter)):
        return "it is empty"
    return None


def as_command(parameters: Sequence[inspect.Parameter], arguments: Mapping[str, Any]) -> tuple[list[str], str]:
    """The words and the input that give these arguments. No value can be taken for a flag, whatever it holds."""
    flags: list[str] = []
    placed: list[str] = []
    input = ""
    for parameter in parameters:
        value, is_flag = arguments[parameter.name], parameter.kind is parameter.KEYWORD_ONLY
        if value is None or (is_flag and value == parameter.default):
            continue
        if arg_of(parameter).reads_input:
            input, value = value, "-"
        for each in value if isinstance(value, list) else [value]:
            if is_flag:
                flags.append(flag_of(parameter) if each is True else f"{flag_of(parameter)}={each}")
            else:
                placed.append(str(each))
    return [*flags, "--", *placed] if placed else flags, input
