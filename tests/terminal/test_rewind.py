"""Going back to a prompt in `kj chat`, in a real pty."""

import pytest

from tests.checkpoints.conftest import coder, play  # noqa: F401
from tests.support.anthropic import stream, uses
from tests.support.terminal import CTRL_C, ESCAPE, UP
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

DOWN, LIST = "\x1b[B", "Go back to before which prompt?"


@pytest.fixture
def prompts(play):  # noqa: F811
    return [
        play(uses("edit", path="a.py", old_string="one", new_string="1"), prompt="first"),
        play("echo 2 > b.py; touch c.py", prompt=":second"),
    ]


def seated(terminal, environ):
    chat = terminal("chat", "main", **environ)
    chat.until("Changed b.py, c.py (new).")
    chat.until("hajime · main")
    return chat


def preview(chat, way=0, earlier=0):
    chat.type(ESCAPE * 2)
    chat.until(LIST)
    chat.type(UP * earlier + "\r")
    chat.until("Fork with its own files")
    chat.type(DOWN * way + "\r")
    chat.until("▸ Cancel")


def restores(kernel):
    return kernel.value("select count(*) from kj.events where detail ->> 'state' = 'restored'")


def test_esc_esc_previews_rewinds_follows_and_is_taken_back(terminal, way, prompts, kernel, project):
    chat = seated(terminal, way)
    chat.type(ESCAPE * 2)
    chat.until("▸ :second")
    assert "2 files: b.py, c.py" in chat.shown
    chat.type("\r\r")
    chat.until("▸ Cancel")
    assert "would restore b.py" in chat.shown and "would remove c.py" in chat.shown and "stays done" in chat.shown
    chat.type("\r")
    chat.until(lambda: "Cancel" not in chat.shown)
    assert restores(kernel) == 0

    preview(chat)
    chat.type(DOWN + "\r")
    # With one colon it would be a command.
    chat.until(lambda: chat.draft == "::second" and "── main-" in chat.shown)
    assert (project / "b.py").read_text() == "two\n" and not (project / "c.py").exists()

    chat.type(CTRL_C + ":rewind --take-back\r")
    chat.until(lambda: "── main coder" in chat.everything.partition("--take-back")[2])
    assert (project / "c.py").exists()

    chat.type(f":rewind --before {prompts[0]}\r")
    chat.until(lambda: chat.draft == "first")
    assert (project / "a.py").read_text() == "one\n" and restores(kernel) == 3


def test_a_conflict_needs_force_to_be_chosen_and_then_confirmed(terminal, near, prompts, kernel, project):
    (project / "b.py").write_text("mine\n")
    chat = seated(terminal, near)
    preview(chat, way=2)
    assert "b.py has been changed since" in chat.shown and "It cannot go ahead" in chat.shown
    chat.type(DOWN + "\r")
    chat.until("Go ahead?")
    assert "▸ Cancel" in chat.shown and (project / "b.py").read_text() == "mine\n"
    chat.type(DOWN + "\r")
    chat.until("Go on in main.")
    assert (project / "b.py").read_text() == "two\n" and kernel.value("select count(*) from kj.contexts") == 1


@pytest.mark.parametrize("editing", ["emacs", "vi"])
def test_prose_at_any_step_goes_to_the_draft(terminal, near, prompts, kernel, home, editing):
    (home.config / "bindings.toml").write_text(f'editing = "{editing}"')
    chat = seated(terminal, near)
    chat.type(ESCAPE)
    if editing == "vi":
        chat.until(lambda: b"\x1b[2 q" in chat.raw)
    chat.type(ESCAPE)
    chat.until(LIST)
    chat.type("\r\r")
    chat.until("▸ Cancel")
    chat.type(DOWN + "yes, but wait\r")
    eventually(lambda: kernel.column("select content from kj.prompts('main')")[-1] == "yes, but wait")
    assert restores(kernel) == 0


def test_esc_esc_leaves_a_draft_alone_and_a_rewind_from_elsewhere_waits_for_it(terminal, near, prompts, kj):
    chat = seated(terminal, near)
    chat.type("half" + ESCAPE * 2 + " a thought")
    chat.until(lambda: chat.draft == "half a thought")
    fork = kj.json("rewind", "main", "--before", prompts[1], "--only", "conversation")["label"]
    chat.until(f"the conversation goes on in {fork}")
    chat.type("!")
    chat.until(lambda: chat.draft == "half a thought!")
    assert "── main-" not in chat.everything

    chat.type(CTRL_C)
    chat.until(lambda: not chat.draft)
    kj.json("rewind", "main", "--before", prompts[0], "--only", "conversation")
    chat.until(lambda: chat.draft == "first")


@pytest.mark.parametrize("choice", [3, 4])
def test_a_fork_from_a_prompt(terminal, far, prompts, kernel, project, choice):
    chat = seated(terminal, far)
    preview(chat, way=choice, earlier=1)
    chat.type(DOWN + "\r")
    chat.until(lambda: chat.draft == "first")
    folder = project / kernel.value("select cwd from kj.contexts where parent = 'main'")
    assert (project / "a.py").read_text() == "1\n"
    assert folder == project if choice == 3 else (folder / "a.py").read_text() == "one\n"


def test_diff_blame_and_undo_are_of_the_context_on_the_screen(
    terminal, near, prompts, kj, project, anthropic, monkeypatch
):
    kj.json("context", "create", "later", "--type", "coder", "--model", "fake/claude-sonnet-5")
    assert kj.turn("hello", "later").code == 0
    monkeypatch.chdir(project.parent)
    chat = seated(terminal, near)
    chat.type(":diff\r")
    chat.until("+2")
    assert b"\x1b[32m+2" in chat.raw and b"\x1b[31m-two" in chat.raw
    chat.type(":blame a.py\r")
    chat.until("claude-sonnet-5  ")
    chat.type(":undo\r")
    chat.until("c.py\n")
    eventually(lambda: not (project / "c.py").exists())

    chat.until("undid the edits")
    anthropic.will(stream(uses("write", path="d.py", content="4")))
    chat.type("more\r")
    chat.until("Changed d.py (new).")
    assert chat.everything.count("· Changed a.py.") == 1


def test_a_chat_that_opens_after_a_rewind_has_the_prompt_as_it_was_typed(terminal, near, play, kj):  # noqa: F811
    block = play(prompt='fix @a.py\n\n<file path="a.py">\none\n</file>')
    kj.json("rewind", "main", "--before", block)
    chat = terminal("chat", "--continue", **near)
    chat.until(lambda: chat.draft == "fix @a.py")
    assert "── main-" in chat.everything and "<file" not in chat.everything
