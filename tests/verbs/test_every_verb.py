"""What holds for the whole tree of verbs, so that a new one is covered as soon as it is declared."""

import asyncio
import os
from typing import Literal, get_args, get_origin

import pytest

from kaijutsu.cli import launch
from kaijutsu.cli.main import NOUNS
from kaijutsu.types.errors import Exit, KjError, UsageError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.dispatch import dispatch
from kaijutsu.verbs.nouns import narrowed
from kaijutsu.verbs.parse import arg_of, find_verb, flag_of, parse_arguments, type_of, verbs_of
from tests.support import verb_tables

VERBS = [found for noun in NOUNS for found in verbs_of(NOUNS, noun)]

# Each becomes a server or another program, takes seconds whatever it is given, or waits for a worker.
LEFT_TO_THEIR_OWN_TESTS = {
    *("api", "worker", "psql", "mcp", "mirror", "share", "audio node", "backend local", "evidence desktop start"),
    *("doctor", "db backup", "drift pull", "context rotate", "backend check", "suggest"),
}
GOOD = {"track": "jam", "player": "bass", "model": "fake/model", "file": "tune.abc", "command": "true", "role": "coder"}


def is_flag(parameter):
    return parameter.kind is parameter.KEYWORD_ONLY


def good_value(parameter):
    declared = type_of(parameter)
    if get_origin(declared) is Literal:
        return get_args(declared)[0]
    if declared in (int, float):
        return str(int(arg_of(parameter).least) + 1)
    return "main" if arg_of(parameter).is_context else GOOD.get(parameter.name, "word")


def words_for(verb, tried=None, value=None):
    """The least that the verb needs, with one parameter given this value."""
    flags, places = [], []
    for place, parameter in enumerate(verb.parameters):
        stands_before = tried in verb.parameters[place:] and not is_flag(tried)
        if parameter == tried or parameter.default is parameter.empty or stands_before:
            word = value if parameter == tried else good_value(parameter)
            flags.append(f"{flag_of(parameter)}={word}") if is_flag(parameter) else places.append(word)
    return flags + ["--"] * bool(places) + places


def test_the_reference_is_what_the_declarations_say():
    assert verb_tables.PAGE.read_text() == verb_tables.page(), "run `make reference`"


def test_help_names_every_verb_and_explains_every_argument():
    overview, everything = find_verb(NOUNS, ["--help"]).text, find_verb(NOUNS, ["help", "all"]).text
    assert len(overview.splitlines()) < 36
    for verb in VERBS:
        assert verb.name.split()[0] in overview.replace(",", " ").split() and f"kj {verb.name} " in everything
        assert verb.summary.endswith("."), verb.name
        helped = find_verb(NOUNS, [*verb.name.split(), "--help"]).text
        assert helped.startswith(f"usage: kj {verb.name}") and ("--confirm" in helped or not verb.may_destroy)
        assert all(arg_of(parameter).help for parameter in verb.parameters), verb.name


def test_wrong_usage_of_any_verb_is_named():
    def refusal(verb, words):
        with pytest.raises(UsageError) as caught:
            parse_arguments(verb, words)
        assert caught.value.hint and "\n" not in caught.value.message
        return caught.value.message

    for verb in VERBS:
        if verb.parameters and arg_of(verb.parameters[0]).takes_rest:
            continue
        parse_arguments(verb, words_for(verb))
        assert "has no flag --nope" in refusal(verb, ["--nope", *words_for(verb)])
        if words_for(verb):
            assert f"`kj {verb.name}` needs " in refusal(verb, [])
        for parameter in verb.parameters:
            if type_of(parameter) in (int, float):
                for number in ("-999", "9" * 30, "nan"):
                    assert f'"{number}" is not a' in refusal(verb, words_for(verb, parameter, number))
            elif arg_of(parameter).is_context and parameter.default is parameter.empty:
                assert "it is empty" in refusal(verb, words_for(verb, parameter, ""))


def run_all(home, lines):
    """On one connection, as JSON. An exception that is not a refusal fails the test."""

    async def run():
        async with Caller(home, NOUNS, os.environ, lambda _: None, lambda: "", wants_json=True) as caller:
            for verb, words in lines:
                if verb.name not in LEFT_TO_THEIR_OWN_TESTS:
                    line = [*verb.name.split(), *["--timeout=0.01"] * verb.name.endswith("wait"), *words]
                    async with asyncio.timeout(60):
                        answers.append((line, (await dispatch(line, caller)).failure))

    answers = []
    asyncio.run(run())
    return [(line, failure) for line, failure in answers if failure]


@pytest.fixture
def nothing_starts(monkeypatch):
    async def refuse(*_):
        raise KjError("no kernel may be started here", "none is needed")

    monkeypatch.setattr(launch, "bring_up", refuse)
    monkeypatch.setenv("VISUAL", "true")


def test_any_verb_given_a_bad_value_refuses_it_in_its_own_words_with_a_way_out(kernel, home, project, nothing_starts):
    kernel.create("main", cwd=str(project))
    kernel.say("hello")
    kernel.run("select kj.create_track('jam')")
    kernel.run("select kj.attach_player('jam', 'bass')")
    (project / "tune.abc").write_text("CDEF")

    def bad_values(parameter):
        if type_of(parameter) in (int, float):
            return [] if parameter.name == "timeout" else [str(int(arg_of(parameter).most))]
        is_text = type_of(parameter) is not bool and get_origin(type_of(parameter)) is not Literal
        # The second is no UTF-8, and too long for a name or a path. The third is a folder.
        return ["", "\udce9" * 300, *["."] * (parameter.name in ("file", "output", "script"))] * is_text

    lines = [(v, words_for(v, p, value)) for v in VERBS for p in v.parameters for value in bad_values(p)]
    failures = run_all(home, lines)
    assert len(failures) > 500
    assert [(line, f) for line, f in failures if not f.hint or not (f.code or "KJ").startswith("KJ")] == []


def test_with_no_kernel_running_any_verb_that_needs_one_says_how_to_start_it(kj, home, nothing_starts):
    stopped = type(home)(home.path)
    failures = run_all(stopped, [(verb, ["--confirm", *words_for(verb)]) for verb in VERBS if verb.name != "down"])
    unreached = [(line, f) for line, f in failures if f.code]
    assert len(unreached) > 150
    assert [
        (line, f) for line, f in unreached if not (f.exit is Exit.FAILED and f.message.startswith("no kernel"))
    ] == []


def test_a_verb_is_found_without_the_other_modules_of_its_noun():
    assert narrowed(NOUNS, ["context", "list", "--all"]) == {"context": ["kaijutsu.verbs.context"]}
    assert narrowed(NOUNS, ["context", "lost"]) == narrowed(NOUNS, ["context"]) == {"context": NOUNS["context"]}
    assert all(find_verb(NOUNS, verb.name.split()).verb is verb for verb in VERBS)
