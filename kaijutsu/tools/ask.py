"""A question for the person. It waits in the ledger as an ask, and its answer is that ask's decision."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from kaijutsu.kernel import ledger
from kaijutsu.tools.tool import Begin, Intent, Result, Site, Tool, define
from kaijutsu.types.plans import Plan, Statement
from kaijutsu.types.work import RunStep

_DEFINITION = define(
    "ask",
    "Ask the person what only they can decide, and wait for the answer.",
    ["question"],
    question="string",
    choices="array",
)


class _Arguments(Struct):
    question: Annotated[str, Meta(pattern=r"\S", max_length=4000)]
    choices: Annotated[list[Annotated[str, Meta(pattern=r"\S", max_length=500)]], Meta(max_length=20)] | None = None


def _intent(arguments: dict[str, Any], _: Site) -> Intent:
    given = msgspec.convert(arguments, _Arguments)
    return worded(given.question.strip(), given.choices or [])


def worded(question: str, offered: list[str], takes_number: bool = False) -> Intent:
    choices = list(dict.fromkeys(" ".join(choice.split()) for choice in offered))
    # Among the choices 2, 4 and 8, the answer "2" must not mean the second.
    is_numbered = not (takes_number or any(choice[0].isdigit() for choice in choices))
    lines = [f"{number}. {choice}" if is_numbered else f"- {choice}" for number, choice in enumerate(choices, 1)]
    return Intent("\n".join([question, *lines]), {"question": question, "choices": choices, "is_numbered": is_numbered})


def _plan(intent: Intent, _: Site) -> Plan:
    return Plan([Statement(intent.options["question"], "puts a question", "read", ["ask"])])


async def _run(step: RunStep, site: Site, begin: Begin) -> Result:
    answered = await ledger.find(site.db, step.ask)
    await begin()
    return Result(f"{answered.decided_by} answers: {answered.reason}")


TOOL = Tool(_DEFINITION, _intent, _plan, _run, changes_files=False)
