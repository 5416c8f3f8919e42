"""`client.call`: a verb's own function gives the arguments and the result, near or far."""

import asyncio
import subprocess
import sys
from collections.abc import Sequence
from contextlib import aclosing
from typing import Literal, get_args, get_origin

import pytest

from kaijutsu.types.errors import KjError, Refusal, UsageError
from kaijutsu.verbs import NOUNS, block, context, dispatch, ledger, recent, turn
from kaijutsu.verbs.clients import connect
from kaijutsu.verbs.declare import Side
from kaijutsu.verbs.parse import arg_of, find_verb, parse_arguments, type_of, verbs_of
from tests.api.test_clients import go_remote
from tests.support.sources import ROOT

VERBS = [verb for noun in NOUNS for verb in verbs_of(NOUNS, noun) if verb.side is Side.KERNEL]


@pytest.mark.parametrize("way", ["postgres", "http"])
def test_a_call_does_the_same_either_way(way, request, kj, kernel, monkeypatch):
    kernel.create()
    monkeypatch.setenv("KJ_CONTEXT", "main")
    if way == "http":
        go_remote(request.getfixturevalue("api"), monkeypatch)
    else:
        monkeypatch.setattr(dispatch, "parse_arguments", None)
        monkeypatch.setattr(dispatch, "as_json", None)
    destroying = next(verb for verb in VERBS if verb.may_destroy and not verb.effect_varies)

    async def sit():
        async with asyncio.timeout(60), connect() as client:
            found = await client.call(context.info, ".")
            assert (type(found), found.label) == (context.Described, "main")
            async with client.attached("run", found.id), aclosing(client.follow(found.id)) as feed:
                assert (await anext(feed)).version == found.version
            for text in ("-", "--json", "--", "two\nlines"):
                await client.call(block.create, "main", content=text)
                assert (await client.call(recent.recent, "main", last=1)).blocks[0].content == text
            with pytest.raises(Refusal) as refused:
                await client.call(context.info, "--help")
            assert refused.value.code == "KJ303"
            with pytest.raises(KjError, match="needs confirming"):
                await client.call(destroying, **{p.name: sample(p) for p in destroying.parameters})

    asyncio.run(sit())


def sample(parameter):
    declared = type_of(parameter)
    if get_origin(declared) is Literal:
        return get_args(declared)[-1]
    if get_origin(declared) is Sequence:
        return ["--help", "a b"]
    return {bool: True, str: "--json"}.get(declared) or declared(arg_of(parameter).least)


def test_the_words_that_are_sent_give_every_verb_the_arguments_that_it_was_called_with():
    for verb in VERBS:
        bound = verb.bind(**{parameter.name: sample(parameter) for parameter in verb.parameters})
        words, input = bound.as_command()
        named = find_verb(NOUNS, words)
        parsed = parse_arguments(named.verb, named.words)
        assert named.verb is verb
        assert {name: input if value == "-" else value for name, value in parsed.items()} == bound.arguments, verb.name


@pytest.mark.parametrize(
    ("verb", "arguments", "complaint"),
    [
        (turn.show, {"id": -1}, "not a whole number"),
        (context.info, {"context": ""}, "it is empty"),
        (ledger.allow, {"ask": "a", "remember": "ever"}, "not one of session"),
    ],
)
def test_a_call_is_refused_what_the_command_line_is(verb, arguments, complaint):
    with pytest.raises(UsageError, match=complaint):
        verb.bind(**arguments)


MISTAKES = """
from kaijutsu.client.base import Client
from kaijutsu.verbs import turn

async def mistakes(client: Client) -> str:
    await client.call(turn.drive, "main", prompt="right")
    await client.call(turn.show, "7")
    await client.call(turn.interrupt, "main", gently=True)
    await client.call(turn.drive, "main")
    turns = await client.call(turn.ps)
    return turns
"""


@pytest.mark.slow
def test_mypy_catches_a_wrong_argument_or_result(tmp_path):
    (program := tmp_path / "mistakes.py").write_text(MISTAKES)
    checked = subprocess.run([sys.executable, "-m", "mypy", program], cwd=ROOT, capture_output=True, text=True)
    errors = [(line.split(":")[1], line.split()[-1]) for line in checked.stdout.splitlines() if ": error:" in line]
    expected = [("7", "[arg-type]"), ("8", "[call-arg]"), ("9", "[call-arg]"), ("11", "[return-value]")]
    assert errors == expected, checked.stdout + checked.stderr
