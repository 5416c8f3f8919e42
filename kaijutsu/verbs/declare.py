"""How a verb is declared. Its signature is its command line, and its docstring is its help.

Parameters before the `*` are positional, those after it are flags, and a `bool` is a switch.
"""

import inspect
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from enum import StrEnum
from typing import Annotated, Any, Concatenate, Generic, ParamSpec, TypeVar, get_origin

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.types.calls import Display
from kaijutsu.types.errors import Exit, KjError, UsageError
from kaijutsu.verbs.display import fields
from kaijutsu.verbs.parameters import Arg as Arg
from kaijutsu.verbs.parameters import as_command, name_of, objection_to, type_of

P = ParamSpec("P")
R = TypeVar("R")

LARGEST_ID = 2**63 - 1


class Effect(StrEnum):
    READ = "read"
    WRITE = "write"
    # Refused without --confirm.
    DESTROY = "destroy"


class Side(StrEnum):
    KERNEL = "kernel"
    # Needs the caller's own machine or terminal.
    CALLER = "caller"


ContextRef = Annotated[
    str, Arg('a label, a unique label prefix, an id fragment, "." or ".parent"', "CONTEXT", is_context=True)
]
ModelRef = Annotated[str | None, Arg("the model that plays it, such as anthropic/claude-sonnet-5-5", "BACKEND/MODEL")]

Sandbox = Annotated[bool, Arg("run its commands unasked, confined to its folder; the network asks host by host")]
NoSandbox = Annotated[bool, Arg("do not confine its commands, even in a trusted folder; risky ones then ask")]
Version = Annotated[int | None, Arg("as of this version of the context", "VERSION", most=LARGEST_ID)]
Budget = Annotated[int | None, Arg("summarise from at most this many characters, 400000 unless given", "N")]
Timeout = Annotated[float | None, Arg("give up after this long", "SECONDS")]
Attached = Annotated[Sequence[str], Arg("an object from `kj cas put` to send with it", "HASH")]
Expected = Annotated[int | None, Arg("refuse if it has changed since this version", "VERSION", most=LARGEST_ID)]


class Teamwork(Struct, frozen=True):
    """Marks a verb that a model may use unasked. Each field names parameters."""

    # Only where this context is the model's own or its child.
    on: str | None = None
    # The label of the child that it makes.
    creates: str | None = None
    # Not where one of these is given.
    unless: tuple[str, ...] = ()
    # Only where that context is a child with its own copy of the model's folder.
    needs_copy: bool = False


TEAMWORK = Teamwork()


class Unfinished(KjError):
    """Why a verb that has a result to print still does not exit with 0."""

    def __init__(self, exit: Exit, message: str, hint: str | None) -> None:
        super().__init__(message, hint)
        self.exit = exit


class Verb(Struct, Generic[R], frozen=True):
    name: str
    run: Callable[..., Awaitable[R]]
    effect: Callable[[dict[str, Any]], Effect]
    side: Side
    show: Callable[[R], Display]
    judge: Callable[[R], Unfinished | None]
    teamwork: Teamwork | None
    effect_varies: bool = False
    # The verb of which this is another name.
    stands_for: str | None = None
    # Without --confirm, it is run with its `dry_run` to show what it would destroy.
    previews: bool = False

    @property
    def may_destroy(self) -> bool:
        return any(self.effect(defaultdict(given)) is Effect.DESTROY for given in (bool, lambda: True))

    @property
    def description(self) -> str:
        return inspect.getdoc(self.run) or ""

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @property
    def parameters(self) -> list[inspect.Parameter]:
        """All but the first, which is the caller."""
        return list(inspect.signature(self.run).parameters.values())[1:]


class TypedVerb(Verb[R], Generic[P, R], frozen=True):
    """What `@verb` makes. It keeps the function's parameters, so that mypy checks each `client.call` of it."""

    def bind(self, /, *args: P.args, **kwargs: P.kwargs) -> "Bound[R]":
        """Refuses what the command line would refuse, such as a number out of range."""
        given = inspect.signature(self.run).bind(None, *args, **kwargs)
        given.apply_defaults()
        arguments = {}
        for parameter in self.parameters:
            value = given.arguments[parameter.name]
            if get_origin(type_of(parameter)) is Sequence:
                if isinstance(value, str):
                    raise TypeError(f"{parameter.name} takes a list of strings, not one string")
                value = list(value)
            if objection := objection_to(parameter, value):
                raise UsageError(f"argument {name_of(parameter)}: {objection}", f"see `kj {self.name} --help`")
            arguments[parameter.name] = value
        return Bound(self, arguments)


class Bound(Struct, Generic[R], frozen=True):
    """A verb, with a value for each of its parameters."""

    verb: Verb[R]
    arguments: dict[str, Any]

    @property
    def result_type(self) -> type[R]:
        declared: type[R] = inspect.signature(self.verb.run).return_annotation
        return declared

    def as_command(self) -> tuple[list[str], str]:
        words, input = as_command(self.verb.parameters, self.arguments)
        return [*self.verb.name.split(), *words], input


def alias(name: str, declared: Verb[R]) -> Verb[R]:
    return replace(declared, name=name, stands_for=declared.name)


def verb(
    name: str,
    effect: Effect | Callable[[dict[str, Any]], Effect],
    *,
    side: Side = Side.KERNEL,
    show: Callable[[Any], Display] = fields,
    judge: Callable[[Any], Unfinished | None] = lambda _: None,
    teamwork: Teamwork | None = None,
    previews: bool = False,
) -> Callable[[Callable[Concatenate[Any, P], Awaitable[R]]], TypedVerb[P, R]]:
    """`effect` may depend on the parsed arguments. `show` gives the result's form for people."""
    effect_of = (lambda _: effect) if isinstance(effect, Effect) else effect
    return lambda run: TypedVerb(name, run, effect_of, side, show, judge, teamwork, callable(effect), None, previews)
