"""A child's ask is seen and answered wherever its parent is watched."""

import pytest

from tests.support.editor import Editor
from tests.support.teams import ASKS, ask_of, job, verb
from tests.support.terminal import Terminal
from tests.support.trees import tree
from tests.support.waiting import eventually

pytestmark = [pytest.mark.usefixtures("lead"), pytest.mark.slow]
CARD = "y once"


@pytest.fixture
def two_ask(will_call, scripted):
    will_call(*(job(name, scripted(("shell", {"command": f"touch {name}"}), "done")) for name in ("one", "two")))


@pytest.fixture
def terminal(kj):
    started = []
    yield lambda *words, **environ: started.append(Terminal(*words, **environ)) or started[-1]
    for each in started:
        each.close()


@pytest.fixture
def far(api):
    return {"KJ_URL": api.url, "KJ_TOKEN": api.token()}


def test_the_chat_offers_each_childs_ask(terminal, far, two_ask, project):
    chat = terminal("chat", "main", **far)
    chat.until("hajime · main")
    chat.type("go\r")
    for answered in range(2):
        chat.until(
            lambda n=answered: CARD in chat.shown and len(tree(project)) == n == chat.everything.count("allowed by")
        )
        chat.type("y\r")
    chat.until("\nok\n")
    assert chat.everything.count("one asks to run") == chat.everything.count("two asks to run") == 1
    assert sorted(tree(project)) == ["one", "two"]


def test_a_chat_that_opens_later_offers_it_too(kj, terminal, far, two_ask, project):
    assert kj.turn("go").code == 3
    chat = terminal("chat", "main", **far)
    chat.until(CARD)
    chat.type("y\r")
    eventually(lambda: len(tree(project)) == 1)


def test_run_asks_about_each_child_in_turn(terminal, far, two_ask, project):
    run = terminal("run", "--context", "main", "go", **far)
    for asked in (1, 2):
        run.until(lambda n=asked: run.everything.count("Run it?") == n)
        run.type("y\r")
    run.until("\nok")
    assert "one asks to run" in run.everything and "two asks to run" in run.everything
    assert sorted(tree(project)) == ["one", "two"]


def test_an_editor_is_asked_about_each_child_in_turn(kj, two_ask, project):
    kj.json("cast", "set", "coder", "fake/claude-sonnet-5")
    with Editor() as editor:
        stopped = editor.prompt(editor.new(project), "go")
        for _ in range(2):
            question = editor.question()
            command, effects = (part.content.text for part in question.subject.content[:2])
            assert f"{command.split()[2]} asks, in" in effects
            question.choose("once")
        assert stopped() == "end_turn" and sorted(tree(project)) == ["one", "two"]


def test_an_ask_that_the_parent_escalates_comes_to_its_chat(kj, terminal, far, will_call, scripted, project):
    kj.json("context", "create", "boss", "--type", "director", "--model", "fake/claude-sonnet-5")
    kj.json("ledger", "delegation", "grant", "director")
    will_call(job("kid", scripted(ASKS, "done")))
    assert kj.turn("go", "boss").code == 0
    will_call(verb(f"ledger escalate {ask_of(kj, 'kid')}"), verb("wait kid"))
    chat = terminal("chat", "boss", **far)
    chat.until("hajime · boss")
    chat.type("pass it on\r")
    chat.until(CARD)
    chat.type("y\r")
    chat.until("Changed asked")
    assert "kid asks to run" in chat.everything and list(tree(project)) == ["asked"]
