"""The reads of one reply run together. Named pipes show it: a read of one ends only when the test lets it."""

import json
import os
import subprocess
from unittest.mock import AsyncMock

import pytest

from kaijutsu.cluster import hooks
from tests.support.anthropic import calls, stream
from tests.support.waiting import eventually, is_gone

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coder")]


@pytest.fixture
def reply(kj, anthropic):
    def drive(*made):
        made = [("shell", {"command": each}) if isinstance(each, str) else each for each in made]
        anthropic.will(stream(*(calls(json.dumps(given), f"toolu_{n}", tool) for n, (tool, given) in enumerate(made))))
        kj.json("drive", "main", "--prompt", "go")

    return drive


@pytest.fixture
def pipes(project):
    for name in "ab":
        os.mkfifo(project / name)
    return project / "a", project / "b"


def results(kernel):
    return [(block.status, block.content) for block in kernel.blocks() if block.kind == "tool_result"]


def test_a_later_read_runs_while_an_earlier_waits_and_results_keep_their_order(kj, kernel, anthropic, reply, pipes):
    reply("cat a", "cat b")
    pipes[1].write_text("second")
    assert results(kernel) == [("running", ""), ("running", "")]
    pipes[0].write_text("first")
    assert kj.wait().code == 0
    assert anthropic.last_results() == ["first", "second"]
    told = kernel.column("select text from kj.changes('main') where text in ('first', 'second')")
    assert told == ["first", "second"]


def test_a_read_after_a_change_sees_it(kj, anthropic, reply, project):
    (project / "f").write_text("old")
    reply("cat f", "cat f", "printf new > f", "cat f", "cat f")
    assert kj.wait().code == 3
    kj.allow()
    assert kj.wait().code == 0
    assert [told for n, told in enumerate(anthropic.last_results()) if n != 2] == ["old", "old", "new", "new"]


@pytest.mark.parametrize("asking", [("read", {"path": "../far"}), ("write", {"path": "../new", "content": "x"})])
def test_an_ask_that_cannot_change_the_folder_holds_up_no_read(kj, kernel, anthropic, reply, project, asking):
    (project / "f").write_text("near")
    (project / "../far").write_text("far")
    reply(asking, "cat f")
    assert kj.wait().code == 3
    assert results(kernel) == [("done", "near")]
    kj.allow()
    assert kj.wait().code == 0
    assert anthropic.last_results()[1] == "near"


def test_a_read_starts_in_the_folder_that_the_one_before_it_left(kj, anthropic, reply, project):
    (project / "sub").mkdir()
    (project / "sub/f").write_text("below")
    reply("ls", "cd sub", "cat f", "cat f")
    assert kj.wait().code == 0
    assert anthropic.last_results()[2:] == ["below", "below"]


def test_a_read_that_asks_is_not_moved_by_a_later_cd(kj, anthropic, reply, project):
    (project / "sub").mkdir()
    (project / "../far").write_text("far")
    reply("cat ../far", "ls", "cd sub")
    assert kj.wait().code == 3
    kj.allow()
    assert kj.wait().code == 0
    assert anthropic.last_results()[0] == "far"


@pytest.mark.parametrize(
    ("path", "reading"),
    [
        ("/config/note.toml", ("read", {"path": "/config/note.toml"})),
        ("../note.toml", "git status --short"),
    ],
)
def test_a_read_that_can_see_outside_waits_for_a_write_there(kj, anthropic, reply, project, path, reading):
    subprocess.run(["git", "init", "-q", project.parent], check=True)
    reply(("write", {"path": path, "content": "# note.toml"}), reading)
    assert kj.wait().code == 3
    kj.allow()
    assert kj.wait().code == 0
    assert "note.toml" in anthropic.last_results()[1] and "no file" not in anthropic.last_results()[1]


def test_a_read_that_the_scorer_would_see_does_not_slip_past_it(kj, kernel, reply, home, project):
    (project / "../far").write_text("far")
    home.policy.write_text('allow = ["cat"]')
    (script := home.path / "scorer.toml").write_text("pace = 60\n[[reply]]\ntext = 'still thinking'")
    kj.json("backend", "set", "slow", "--kind", "scripted", "--script", str(script))
    kj.json("cast", "set", "scorer", "slow/any")
    reply("cat ../far", "echo near")
    eventually(lambda: kernel.value("select count(*) from kernel.scoring"))
    assert results(kernel) == [("done", "near\n")]


def test_the_policy_and_hooks_hold_for_each_read(kj, home, anthropic, reply, project):
    (project / "f").write_text("text")
    home.policy.write_text('deny = ["head"]')
    reply("cat f", "head f", "cat f")
    assert kj.wait().code == 0
    assert [told.startswith("[Nothing ran") for told in anthropic.last_results()] == [False, True, False]
    hooks.path(home).write_text('before.no = {source = "tail", action = "deny"}')
    reply("cat f", "tail f")
    assert kj.wait().code == 0
    assert "hook no" in anthropic.last_results()[1]


def test_an_interrupt_ends_every_read(kj, kernel, reply, pipes):
    reply("cat a", "cat b")
    eventually(lambda: len(results(kernel)) == 2)
    pids = kernel.value("select jsonb_path_query_array(process, '$[*].pid') from kernel.job")
    kj.json("interrupt", "main")
    assert len(pids) == 2 and eventually(lambda: all(map(is_gone, pids)))
    assert kernel.column("select outcome from kj.asks") == ["unknown", "unknown"]


def test_a_result_is_recorded_though_the_next_call_must_wait_for_its_budget(kj, kernel, reply, pipes):
    kj.json("budget", "set", "main", "--tokens", "1000000")
    reply("cat a")
    eventually(lambda: results(kernel))
    other = kernel.another()
    with other.connection.transaction():
        other.run("select from kernel.budget for no key update")
        pipes[0].write_text("kept")
        eventually(lambda: results(kernel) == [("done", "kept")])
    assert kj.wait().code == 0


def test_kj_run_shows_each_read_just_above_its_output(kj, anthropic, project, monkeypatch):
    monkeypatch.setattr("kaijutsu.cli.launch.bring_up", AsyncMock())
    anthropic.will(stream(*(calls(json.dumps({"command": f"echo {n}"}), f"toolu_{n}") for n in range(3))))
    shown = kj("run", "--context", "main", "go").err.splitlines()
    assert [line.strip(" $") for line in shown[-6:]] == ["echo 0", "0", "echo 1", "1", "echo 2", "2"]
