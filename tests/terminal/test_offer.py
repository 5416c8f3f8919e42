import pytest

from tests.support.anthropic import runs, stream
from tests.support.confinement import needs_bubblewrap
from tests.support.terminal import CTRL_C, CTRL_D

pytestmark = [needs_bubblewrap, pytest.mark.slow, pytest.mark.usefixtures("worker")]

QUESTION = "Trust it? [y]es, [n]o:"


@pytest.fixture(autouse=True)
def model(kernel, fake_backend):
    kernel.run("select kj.set_default_model('fake/model')")
    return fake_backend


def answers(kernel):
    return kernel.column("select answer from kj.trusted_folders")


def sandboxes(kernel):
    return kernel.column("select sandbox from kj.contexts order by created_at")


def test_yes_is_remembered_and_commands_run_unasked(terminal, way, kernel, model, project):
    model.will(stream(runs("touch made")))
    run = terminal("run", "go", **way)
    run.until(QUESTION)
    assert f"Trust {project}? Commands will then run unasked" in " ".join(run.shown.split())
    run.type("y\r")
    assert run.exit_code() == 0 and (project / "made").exists() and "· sandbox" in run.everything
    assert terminal("run", "again", **way).exit_code() == 0
    assert answers(kernel) == ["trusted"] and sandboxes(kernel) == [True, True]


@pytest.mark.parametrize(("typed", "answer"), [("Yes", "trusted"), ("n", "declined")])
def test_the_chat_asks_once(terminal, far, kernel, typed, answer):
    for is_first in (True, False):
        chat = terminal(**far)
        if is_first:
            chat.until(QUESTION)
            chat.type(f"{typed}\r")
        chat.until("Say what to do")
        chat.type("go\r")
        chat.until("\nok\n")
    assert answers(kernel) == [answer] and sandboxes(kernel) == [answer == "trusted"] * 2


def test_leaving_the_question_remembers_nothing(terminal, far, kernel):
    for keys, code, made in ((CTRL_C, 130, []), (f"y{CTRL_D}", 0, [False]), (CTRL_D, 0, [False, False])):
        run = terminal("run", "go", **far)
        run.until(QUESTION)
        run.type(keys)
        assert run.exit_code() == code and "Traceback" not in run.everything
        assert answers(kernel) == [] and sandboxes(kernel) == made


def test_what_is_typed_ahead_or_pasted_is_no_answer(terminal, far, kernel):
    run = terminal("run", "go", **far)
    run.type("y\rget read")
    run.until(QUESTION)
    assert "typed before the question" in run.shown
    for count, keys in enumerate(("y\r", "\r", "y\ris the axis\r", "yes please\r"), 2):
        run.type(keys)
        run.until(lambda count=count: run.everything.count(QUESTION) == count)
    assert answers(kernel) == []
    run.type("n\r")
    assert run.exit_code() == 0 and answers(kernel) == ["declined"]


def test_there_is_no_question_for_a_script_a_flag_a_model_or_a_context_that_exists(terminal, far, api, kernel):
    lines = [
        *("kj run --no-sandbox go", "kj run --continue go", "kj run --json go", "echo y | kj run go"),
        *("kj run go 2>/dev/null", "set -m; kj run go & wait $!", f"KJ_TOKEN={api.token('coder')} kj run go"),
        "kj run --sandbox go",
    ]
    for line in lines:
        shell = terminal("-c", line, program="bash", **far)
        shell.until(lambda shell=shell: shell.child.eof() or QUESTION in shell.shown)
        assert QUESTION not in shell.shown and shell.exit_code() == 0, (line, shell.everything)
    assert sandboxes(kernel) == [False] * 6 + [True]

    chat = terminal("chat", "--continue", "--no-sandbox", **far)
    chat.until("hajime · project")
    assert answers(kernel) == [] and not any(sandboxes(kernel))


def test_no_sandbox_holds_for_the_chats_new_context_in_a_trusted_folder(terminal, far, kj, kernel):
    kj.json("trust")
    chat = terminal("chat", "--no-sandbox", **far)
    chat.until("Say what to do")
    chat.type("go\r")
    chat.until("\nok\n")
    assert sandboxes(kernel) == [False]
