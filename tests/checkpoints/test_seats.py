"""A turn ends with one line of which files changed, wherever it is watched and when it is read again."""

import asyncio

import pytest

from tests.support.anthropic import Status, error, says, stream, uses
from tests.support.editor import Editor
from tests.support.guest import over_stdio, use

pytestmark = pytest.mark.slow

LINE = "Changed a.py."
EDIT = uses("edit", path="a.py", old_string="one", new_string="1")


@pytest.fixture(autouse=True)
def stop_the_kernel_that_a_run_starts(kj):
    yield
    kj.json("down")


def test_run_and_wait_keep_the_line_out_of_the_reply(kj, anthropic, coder):
    anthropic.will(stream(uses("write", path="x\u202ey", content="1")), stream(says("Done.")))
    for ran in (kj("run", "--context", "main", "go"), kj.wait()):
        assert (ran.code, ran.out, ran.err.splitlines()[-1]) == (0, "Done.\n", "Changed x\\u202ey (new)."), ran


@pytest.mark.parametrize("state", ["failed", "cancelled"])
def test_a_turn_that_did_not_finish_has_the_line_too(kj, anthropic, coder, state):
    if state == "failed":
        anthropic.will(stream(EDIT), Status(400, error("invalid_request_error")))
        assert LINE in kj("run", "--context", "main", "go").err
    else:
        anthropic.will(stream(EDIT), stream(uses("shell", command="rm b.py")))
        waiting = kj.turn("go")
        assert waiting.code == 3 and LINE not in waiting.err
        assert kj.json("interrupt", "main")["state"] == state
    ran = kj.wait()
    assert ran.code == 1 and LINE in ran.err
    assert kj("tail", "main").out.endswith(f"· {LINE}\n")


def test_history_has_each_line_in_its_place_and_a_fork_only_those_before_it(kj, play):
    play(EDIT, prompt="first")
    play(prompt="idle")
    last = play(uses("write", path="c.py", content="3"), prompt="last")
    lines = [line for line in kj("tail", "main").out.splitlines() if line.startswith("· ") or "hajime: " in line]
    assert [line[2:] for line in lines] == [
        "hajime: first",
        LINE,
        "hajime: idle",
        "hajime: last",
        "Changed c.py (new).",
    ]
    assert [each["changed"] for each in kj.json("turn", "changes", "main", "--last", 1)] == ["Changed c.py (new)."]

    fork = kj.json("rewind", "main", "--before", last)["label"]
    assert [each["changed"] for each in kj.json("turn", "changes", fork)] == [LINE]
    assert kj.json("draft", "show", fork)["content"] == "last"


def test_a_leading_model_hears_what_its_child_changed(kj, anthropic, play):
    kj.json("fork", "main", "--name", "child")
    play(EDIT, context="child")
    play(uses("kj", command="wait child"))
    assert LINE in str(anthropic.last_results())


def test_an_editor_gets_the_line_once_and_again_when_it_loads(anthropic, coder, project):
    anthropic.will(stream(uses("write", path="*a*", content="1")), stream(says("Done.")))
    told = "Done.\n\n> Changed \\*a\\* (new).\n\n"
    with Editor("--model", "fake/claude-sonnet-5") as editor:
        session = editor.new(project)
        assert editor.prompt(session, "go")() == "end_turn"
        assert editor.text() == told
    with Editor() as editor:
        editor.call("resume_session", session_id=session, cwd=str(project))
        assert editor.text() == ""
        editor.load(session, project)
        assert editor.text() == told


def test_an_outside_agent_gets_the_line(kj, play):
    play(EDIT)

    async def visit():
        async with over_stdio("--character", "claude") as agent:
            joined = await use(agent, "join", context="main")
            assert joined["text"].endswith(f"\n> {LINE}")
            assert LINE not in (await use(agent, "join", context="main", after=joined["version"]))["text"]
            assert (await agent.read_resource("kj://contexts/main")).contents[0].text.endswith(LINE)
            assert LINE in (await use(agent, "kj", command="wait main"))["text"]

            asked = await use(agent, "shell", command="echo hi; touch c.py")
            await asyncio.to_thread(kj.json, "ledger", "allow", asked["ask"])
            assert (await use(agent, "shell", command="echo hi; touch c.py"))["text"].endswith("[Changed c.py (new).]")

    asyncio.run(visit())
