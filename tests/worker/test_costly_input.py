"""Whatever a model's input costs, the model is told, and the worker goes on."""

import asyncio
import json
import shlex
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from kaijutsu.host import child, planner
from kaijutsu.tools import change, external, fetch
from kaijutsu.types.errors import KjError
from kaijutsu.types.servers import ServerTool
from kaijutsu.types.work import PhraseJob
from kaijutsu.verbs.effects import kj_verb
from kaijutsu.worker import phrase

pytestmark = pytest.mark.slow


@pytest.fixture
def use(coder, use):
    return use


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setitem(child.run.__kwdefaults__, "seconds", 0.3)


def test_an_edit_that_is_slow_to_match_or_too_large_changes_nothing(use, project, monkeypatch):
    (file := project / "f").write_text(text := "a\n" * 1_000_000 + "z" * 1000)
    assert "would grow past 32 MiB" in use("edit", path="f", old_string="z", new_string="b" * 40_000, replace_all=True)
    monkeypatch.setattr(change, "LIMIT_SECONDS", 0.3)
    assert "the change took over 0.3 seconds" in use("edit", path="f", old_string="a\n" * 20_000 + "b", new_string="")
    assert file.read_text() == text


def test_a_read_of_millions_of_lines_finds_its_place(use, project):
    (project / "f").write_text("\n" * 10_000_000 + "here\nlast")
    line, more = use("read", path="f", offset=10_000_001, limit=1).splitlines()
    assert line.endswith("|here") and more == "[It has 10000002 lines; go on with offset 10000002]"


def test_a_page_that_is_slow_to_convert_is_given_up(use, project, monkeypatch):
    (project / "list.html").write_text("<ol>" + "<li>a</li>" * 200_000)
    monkeypatch.setattr(fetch, "_SECONDS", 2)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=project)) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        told = use("fetch", asks=True, url=f"http://127.0.0.1:{server.server_port}/list.html")
    assert "converting the page took over 2 seconds" in told


def test_a_command_that_is_slow_to_plan_is_not_run(use, project, monkeypatch):
    for number in range(40):
        (project / str(number)).symlink_to(".")
    monkeypatch.setattr(planner, "PLANNING_SECONDS", 0.3)
    assert "planning the command took over 0.3 seconds" in use("shell", command="ls */*/*/*/z*")


def test_everyday_calls_start_no_child(use, project, home, monkeypatch):
    monkeypatch.delattr(child, "run")
    (home.policy.parent / "hooks.toml").write_text('[before.note]\nsource = "^git push"\naction = "log"')
    (project / "long.py").write_text("".join(f"line_{number} = {number}\n" for number in range(3000)))
    assert "+seven = 7" in use("edit", path="long.py", old_string="line_7 =", new_string="seven =")
    assert "Created" in use("write", path="new.py", content="x = 1\n" * 500)
    assert "long.py:8:seven" in use("shell", command="grep -n seven *.py | head -5")
    assert "main" in use("kj", command="context list")


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "a" * 1000,
        "ls */*",
        "env psql -c 'select 1'",
        "a=aaaaaaaaaa; " + "a=$a$a; " * 8 + 'sed "$a"',
        "eval eval eval " + "a" * 400,
    ],
    ids=["long", "deep glob", "SQL", "growing variable", "read again and again"],
)
def test_a_command_that_could_be_slow_to_plan_is_left_to_a_child(home, project, command):
    assert planner.plan_if_quick(kj_verb, home, command, str(project), {}) is None


def test_planning_moves_to_a_child_once_it_has_had_its_moment(home, project, monkeypatch):
    assert planner.plan_if_quick(kj_verb, home, "ls", str(project), {})
    monkeypatch.setattr(planner, "_QUICK_SECONDS", -1)
    assert planner.plan_if_quick(kj_verb, home, "ls", str(project), {}) is None


def test_a_diff_of_many_changed_lines_is_made_in_a_child(use, project, monkeypatch):
    (project / "f").write_text("".join(f"a{number % 150}\n" for number in range(1900)))
    monkeypatch.setattr(change, "LIMIT_SECONDS", 0.0001)
    assert "There is no diff" in use("edit", path="f", old_string="a1", new_string="b", replace_all=True)


def test_input_that_is_slow_to_check_is_left_to_its_server(monkeypatch):
    monkeypatch.setattr(external, "_CHECK_SECONDS", 0.3)
    schema = {"anyOf": [{"type": "object", "properties": {"a": {"$ref": "#"}}}] * 2}
    tool = external.served(ServerTool("t", "s", "t", "read", "", schema, False), None)
    deep = tool.intent(json.loads('{"a":' * 40 + "1" + "}" * 40), None)
    assert asyncio.run(tool.vet(deep, None)) is None


def test_a_query_that_is_slow_to_translate_is_given_up(use, impatient):
    told = use("kj", command=shlex.join(["sql", "--dialect=sqlite", "select * from a " + "join a " * 40]))
    assert "reading the query took over 0.3 seconds" in told


def test_a_phrase_with_too_many_repeats_is_never_played_out():
    job = PhraseJob(None, 1, "C", "4/4", 4)
    with pytest.raises(KjError, match="bar 1 lasts 300 eighth notes"):
        phrase._read("X:1\nP:A99\nK:C\nP:A\n" + "a/8" * 2400, job)
    played, _ = phrase._read("X:1\nP:A99\nK:C\nP:A\n" + ("a/8" * 64 + "|") * 4, job)
    assert len(played.notes) == 256


def test_a_command_line_of_endless_flags_is_refused(use):
    assert "over 1,000 flags" in use("kj", command="ps " + "--x " * 30_000)
