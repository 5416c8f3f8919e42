"""A model's question, answered in a real pty."""

import pytest

from tests.support.anthropic import stream, uses
from tests.support.terminal import ESCAPE

pytestmark = pytest.mark.slow

QUESTION = stream(uses("ask", question="Which store?", choices=["Postgres", "SQLite"]))


@pytest.fixture
def model(kernel, fake_backend, worker, near):
    kernel.run("select kj.set_default_model('fake/model')")
    return fake_backend


def test_kj_run_takes_a_choices_number(terminal, model):
    model.will(QUESTION)
    run = terminal("run", "--no-sandbox", "go")
    run.until("Your answer, or a number")
    run.type("/quit\r")
    run.until("/quit works only in the chat")
    run.type("2\r")
    assert run.exit_code() == 0 and model.last_results()[0].endswith("answers: SQLite")


def test_the_chat_takes_a_choice_or_words_and_escape_answers_nothing(terminal, model, kj):
    model.will(QUESTION, QUESTION, QUESTION)
    chat = terminal("chat", "--no-sandbox", size=(24, 80))
    chat.until("Say what to do")
    chat.type("go\r")
    for keys, answer in [("\x1b[B\r", "SQLite"), ("y\r", "y")]:
        chat.until("▸ 1. Postgres")
        chat.type(keys)
        chat.until(f": {answer}\n")
    chat.until("▸ 1. Postgres")
    chat.type(ESCAPE)
    chat.until(lambda: "▸ 1. Postgres" not in chat.shown)
    assert [ask["tool"] for ask in kj.json("ledger", "list")] == ["ask"]


def test_a_command_at_a_question_answers_nothing(terminal, model, kj, project):
    (project / ".claude/commands").mkdir(parents=True)
    (project / ".claude/commands/mend.md").write_text("Mend the heron.")
    model.will(QUESTION, QUESTION)
    chat = terminal("chat", "--no-sandbox", size=(24, 80))
    chat.until("Say what to do")
    chat.type("go\r")
    for typed, shown in {"/cost": "1 call", ":ps": "waiting on", "/mend": "Mend the heron."}.items():
        chat.until("▸ 1. Postgres")
        chat.type(typed + "\r")
        chat.until(shown)
    assert len(model.requests) == 1 and [ask["tool"] for ask in kj.json("ledger", "list")] == ["ask"]
    for typed in ("/build", " /review"):
        chat.until("▸ 1. Postgres")
        chat.type(typed + "\r")
        chat.until(f": {typed.strip()}\n")
    chat.until("\nok\n")
    chat.type("/compact the stores\r")
    chat.until("A summary stands in")
    assert "adds: the stores" in str(model.requests[-1])
