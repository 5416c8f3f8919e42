"""The commands and keys that people bring from other agents, in a real pty."""

import base64
import io
import shlex

import pytest
from PIL import Image, ImageGrab

from kaijutsu.seats.terminal import pasting, work
from kaijutsu.seats.terminal.slash import quoted_job
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Task
from tests.support.anthropic import says, stream, uses
from tests.support.terminal import ESCAPE

SHIFT_TAB = "\x1b[Z"


@pytest.fixture
def model(kernel, fake_backend):
    kernel.run("select kj.set_default_model('fake/model')")
    return fake_backend


def prompts(kernel):
    return kernel.column(
        "select b.content from kj.contexts c, kj.blocks(c.label) b where (b.role, b.kind) = ('user', 'text')"
    )


@pytest.mark.slow
def test_the_menu_its_commands_and_a_plan(terminal, far, model, worker, kernel, project):
    (project / ".claude/commands").mkdir(parents=True)
    (project / ".claude/commands/mend.md").write_text(
        "---\ndescription: Mend it\nargument-hint: [x]\n---\nMend $1 @a.py"
    )
    (project / "a.py").write_text("heron")
    chat = terminal("chat", "--no-sandbox", size=(24, 80), SSH_TTY="/dev/pts/0", **far)
    chat.until("Say what to do")
    chat.type("/help\r")
    chat.until("and 1 more from files")
    assert len(chat.shown.partition("/help /model")[2].partition(":help")[0].splitlines()) == 3
    chat.type("/mnd\r")
    chat.until(lambda: "did you mean /mend?" in chat.shown and chat.draft == "/mnd")
    chat.type("\x15" + SHIFT_TAB)
    chat.until("new context · model · plan mode")
    assert kernel.rows("select from kj.contexts") == []

    model.will(stream(uses("kj", command="task add . Rename")), stream(says("My **plan**.")))
    chat.type("/men")
    chat.until("(project) Mend it")
    chat.type("\rthis\r")
    chat.until("Carry out this plan?")
    assert prompts(kernel) == ["Mend this @a.py"]
    chat.type("\r")
    chat.until(lambda: "\nok\n" in chat.shown and "plan mode" not in chat.shown.splitlines()[-1])
    assert prompts(kernel)[-1] == "Carry out the plan."
    chat.until("Tasks: 0 of 1 done")

    for typed, answer in {"/cost": "3 calls", "/context": "tool definitions", "/copy": "Asked your terminal"}.items():
        chat.type(typed + "\r")
        chat.until(answer)
    assert b"\x1b]52;c;" + base64.b64encode(b"ok") in chat.raw
    chat.type("/model\r")
    chat.until("Models")
    chat.type("fake/other\r")
    chat.until("The model is now fake/other.")
    chat.type("/fork twin\r")
    chat.until("hajime · twin · other")
    assert chat.everything.count("My plan.") == 1 and len(model.requests) == 3
    chat.type("/quit\r")
    assert chat.exit_code() == 0


@pytest.mark.slow
def test_escape_stops_at_once_and_a_dropped_file_is_attached(terminal, far, kernel, project):
    kernel.create(cwd=str(project))
    (project / "my notes.txt").write_text("heron")
    (project / "blob").write_bytes(b"\0\1\2\xff" * 99)
    chat = terminal("chat", "main", size=(24, 200), **far)
    chat.until("hajime · main")
    kernel.calling().append("Working on it")
    chat.until("escape stops")
    chat.type("/")
    chat.until("Choose the model")
    chat.type(ESCAPE)
    chat.until(lambda: "Choose the model" not in chat.shown)
    assert kernel.turn().state == "running"
    chat.type(ESCAPE)
    chat.until("Stopped.")
    assert kernel.turn().state == "cancelled"

    chat.type(f"\x15see\x1b[200~'{project}/my notes.txt' \x1b[201~\x1b[200~{project}/blob\x1b[201~\r")
    chat.until(lambda: "heron" in prompts(kernel)[-1])
    assert prompts(kernel)[-1].startswith(f'see @"{project}/my notes.txt" {project}/blob\n\n<file')


def test_a_drop_is_read_as_each_terminal_writes_it(tmp_path):
    spaced, plain = tmp_path / "it's 9\u202fAM.png", tmp_path / "b.txt"
    spaced.touch(), plain.touch()
    escaped = str(spaced).replace(" ", "\\ ").replace("'", "\\'")
    for pasted in (str(spaced), f'"{spaced}"', escaped + " ", spaced.as_uri() + "\n"):
        assert pasting.dropped(pasted) == [spaced]
    assert pasting.dropped(f"{escaped} {plain}") == [spaced, plain]
    for prose in (f"{plain} is wrong", str(tmp_path), "/" + "x" * 5000, "/a\0b", "", "'/"):
        assert pasting.dropped(prose) == []


def test_a_pasted_picture_is_kept_as_a_file_and_an_empty_clipboard_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(ImageGrab, "grabclipboard", lambda: Image.new("RGB", (3, 2)))
    [file] = pasting._from_clipboard(tmp_path / "pasted")
    assert Image.open(io.BytesIO(file.read_bytes())).size == (3, 2)
    monkeypatch.setattr(ImageGrab, "grabclipboard", lambda: None)
    with pytest.raises(KjError, match="no picture"):
        pasting._from_clipboard(tmp_path / "pasted")


def test_a_long_task_list_is_shown_around_the_task_in_hand():
    def shown(*statuses):
        tasks = [Task(n, f"step {n}", status, None, 0, "coder", 1) for n, status in enumerate(statuses)]
        return [line.plain.strip() for line in work.task_lines(tasks, 3)]

    assert shown("done", "done", "done", "cancelled", "in_progress", "open", "open") == [
        "Tasks: 3 of 6 done · :task list shows all",
        *("✓ step 2", "▸ step 4", "○ step 5"),
    ]
    assert shown("done", "cancelled") == []


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("""don't say "no" --check 'make test' -n 2""", ['don\'t say "no"', "--check", "make test", "-n", "2"]),
        ("it's slow -n 2", ["it's slow", "-n", "2"]),
        ('"add --dry-run" --check make', ["add --dry-run", "--check", "make"]),
        ("--check make fix it", ["--check", "make", "fix", "it"]),
        ("", []),
    ],
)
def test_the_job_of_a_try_is_prose(typed, words):
    assert shlex.split(quoted_job(typed)) == words
