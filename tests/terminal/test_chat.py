"""`kj chat` in a real pty. Where a test needs to hold a turn still, it plays the worker itself."""

import json
import re
import signal
import sys

import psutil
import pytest

from kaijutsu.seats.terminal.ink import MARK
from tests.support.anthropic import calls, runs, says, stream, thinks
from tests.support.kernel import text
from tests.support.terminal import CTRL_A, CTRL_C, CTRL_D, CTRL_O, CTRL_Z, ESCAPE, UP
from tests.support.waiting import eventually, is_gone, pid_in

CARD = "y once  a always  n deny  d details  l later"


@pytest.fixture
def model(kernel, fake_backend):
    kernel.run("select kj.set_default_model('fake/model')")
    return fake_backend


def seated(terminal, environ, label="main", **options):
    chat = terminal("chat", label, **environ, **options)
    chat.until(f"hajime · {label}")
    return chat


def draft_in(kernel, context="main"):
    return kernel.value("select content from kj.draft(%s)", context)


@pytest.mark.slow
def test_what_sonnet_says_between_calls_is_shown_as_prose(terminal, near, model, worker, kernel):
    kernel.run("select kj.set_default_model('fake/claude-sonnet-5-5')")
    model.will(stream(thinks("", "hidden"), thinks("I will **look**.", "update"), runs("pwd")))
    chat = terminal("chat", "--no-sandbox")
    chat.until("Say what to do")
    chat.type("go\r")
    chat.until("\nok\n")
    assert chat.everything.count("\nI will look.\n") == 1 and "∴" not in chat.everything


def test_a_job_from_bare_kj_to_leaving(terminal, way, model, worker, kernel, project):
    (project / "total.py").write_text("total = 1\n")
    change = json.dumps({"path": "total.py", "old_string": "1", "new_string": "2"})
    model.will(
        stream(thinks("Let me see.", "s"), says("On it."), calls(change, name="edit")),
        stream(runs("seq 30 | tee ran", "t2")),
        stream(says("# Done\n\n- one **thing**\n- 会術\n\n\x1b]0;title\x07\x1b[2J")),
    )
    kernel.run("select kj.set_trust(%s, false)", str(project))
    chat = terminal(**way)
    chat.until("Say what to do")
    chat.type(":context list\r")
    chat.until("There are no contexts yet")

    chat.type("fix @total.py\nand say so\r")
    chat.until(CARD)
    assert "$ seq 30 | tee ran" in chat.shown and not (project / "ran").exists()
    chat.type("y\r")
    chat.until("\\x1b[2J")
    chat.until("50% cached · cost unknown")
    for once in ("and say so", "+ total.py", "∴ Let me see.", "1 - total = 1", "1 + total = 2", "allowed by hajime"):
        assert chat.everything.count(once) == 1, once
    assert "\nDone\n\n• one thing\n• 会術\n" in chat.everything and "… 25 more lines" in chat.everything
    assert b"\x1b]0;" not in chat.raw and b"\x1b[2J" not in chat.raw and b"\x1b[?1049h" not in chat.raw
    assert "total = 1" in json.dumps(model.requests[0])
    chat.type(CTRL_O)
    chat.until("  16\n  17\n")

    chat.type(":!echo from $((6*7)); exit 3\r")
    chat.until(lambda: "[Exit code 3]" in chat.shown and " stops" not in chat.shown)
    chat.type(":task add 'write the docs'\r")
    chat.until("○ write the docs")
    chat.type("::) thanks\r")
    chat.until("\nok\n")
    sent = json.dumps(model.requests[-1])
    assert "from 42" in sent and ":) thanks" in sent and "::)" not in sent

    chat.type("half a thought" + CTRL_A + "d")
    assert chat.exit_code() == 0
    [label] = kernel.column("select label from kj.contexts")
    assert chat.shown.endswith(f"To come back: kj chat {label}") and draft_in(kernel, label) == "half a thought"
    assert chat.raw.rfind(b"\x1b[?2004l") > chat.raw.rfind(b"\x1b[?2004h")


@pytest.mark.slow
def test_typing_never_answers_an_ask_and_the_card_offers_each_answer(terminal, far, kernel):
    kernel.create()
    chat = seated(terminal, far)
    chat.type("I was sa")
    chat.until("I was sa")
    first = kernel.asking("touch a #\x1b[2K\rharmless")
    chat.until("Waiting for your answer")
    assert "touch a #\\x1b[2K\\rharmless" in chat.shown
    chat.type("ying")
    chat.until(lambda: draft_in(kernel) == "I was saying")
    chat.until("1 ask")
    chat.type(CTRL_A + "y")
    chat.until(CARD)
    chat.type("\rd\r")
    chat.until("pending for hajime")
    chat.type("l\r")
    chat.until(lambda: chat.draft == "I was saying")
    chat.type(CTRL_C)
    chat.until(lambda: draft_in(kernel) == "")
    assert kernel.ask(first).state == "pending"
    chat.type(CTRL_A + "yn\ruse b\r")
    chat.until("denied by hajime: use b")

    kernel.run("select kj.interrupt('main')")
    kernel.asking("touch b")
    # The first ask may have been there before the chat first looked, and then did not ring.
    chat.until(lambda: CARD in chat.shown and b"\x07" in chat.raw)
    chat.type("a\r")
    chat.until("`touch …` · in this folder")
    chat.type(UP + UP)
    chat.until("Allows any command that begins `touch`, in every context that works in")
    chat.type("\r")
    chat.until("allowed by hajime")
    assert tuple(kernel.row("select scope, prefix from kj.rules")) == ("project", ["touch"])

    kernel.run("select kj.interrupt('main')")
    last = kernel.asking("mkdir c")
    chat.until(CARD)
    chat.type("n\rnot th")
    chat.until(lambda: chat.draft == "not th")
    kernel.run("select kj.deny(%s, 'from psql')", last)
    chat.until(lambda: "denied by hajime: from psql" in chat.shown and "Deny?" not in chat.shown)
    assert chat.draft == "not th"


@pytest.mark.slow
def test_the_card_waits_for_a_pause_in_typing(terminal, far, kernel):
    kernel.create()
    never = "import kaijutsu.seats.terminal.overlay as o, kaijutsu.cli.main as m; o._QUIET_SECONDS = 600; m.main()"
    chat = terminal("-c", never, "chat", "main", program=sys.executable, **far)
    chat.until("hajime · main")
    ask = kernel.asking()
    chat.until("1 ask")
    # Were the card free to open, it would by the time that a second bulletin has come.
    kernel.create("other")
    kernel.asking(context="other")
    chat.until("2 asks")
    chat.type("y")
    chat.until(lambda: chat.draft == "y")
    assert kernel.ask(ask).state == "pending"


@pytest.mark.slow
def test_chords_and_the_picker_lead_to_whoever_needs_attention(terminal, far, kernel):
    for label in ("main", "docs", "tests"):
        kernel.create(label)
    kernel.run("select kj.promote('tests', 3)")
    kernel.play("an old question", "an old answer")
    chat = seated(terminal, far)
    chat.type("stays here" + CTRL_A + "3")
    chat.until(lambda: "3:tests" in chat.shown and chat.draft == "")
    assert draft_in(kernel) == "stays here" and b"\x07" not in chat.raw
    chat.until(lambda: kernel.column("select context from kj.roster") == ["tests"])

    kernel.play("meanwhile", "a new answer")
    chat.until(lambda: "1 finished" in chat.shown and chat.raw.count(b"\x07") == 1)
    kernel.asking("touch x", context="docs")
    chat.until(lambda: "1 ask · 1 finished" in chat.shown and chat.raw.count(b"\x07") == 2)
    chat.type(CTRL_A + "w")
    chat.until("Type to filter")
    rows = [line.split()[:4] for line in chat.shown.partition("Contexts\n")[2].splitlines()[:3]]
    assert [rows[0], rows[1][:3], rows[2][:2]] == [
        ["▸", "docs", "◆", "asks"],
        ["main", "✓", "finished"],
        ["3", "tests"],
    ]
    chat.type("mai\r")
    chat.until(lambda: chat.draft == "stays here" and "a new answer" in chat.shown and "1 finished" not in chat.shown)
    assert chat.everything.count("\nan old answer") == 1
    chat.until(lambda: kernel.column("select context from kj.ps()") == ["docs"])

    for keys, status in (("n", "docs"), ("n", "3:tests"), ("p", "docs"), (CTRL_A, "3:tests"), ("y", "docs")):
        chat.type(CTRL_A + keys)
        chat.until(f"hajime · {status} ·")
    chat.until(CARD)
    chat.type(CTRL_A + "s")
    chat.until("hajime · 0:docs")
    chat.type(CTRL_A + "7")
    chat.until("Seat 7 is empty")
    chat.type(CTRL_A + "f")
    chat.until("hajime · docs-")
    chat.type(":go nowhere\r")
    chat.until('"nowhere"')


@pytest.mark.slow
def test_ctrl_c_stops_softly_then_hard_and_a_resize_loses_and_repeats_nothing(terminal, far, kernel, project):
    kernel.create(cwd=str(project))
    chat = seated(terminal, far, size=(12, 60))
    held = kernel.calling()
    block = held.append("".join(f"Paragraph {n}.\n\n" for n in range(20)) + "会術" * 40)
    chat.until(lambda: chat.shown.count("会術") >= 38 and "Writing" in chat.shown)
    chat.resize(12, 41)
    chat.until(lambda: "\n" + "会術" * 10 + "\n" + "会術" * 10 + "\n" in chat.shown)
    kernel.say("a note meanwhile")
    held.append(" the end", block)
    chat.type(CTRL_C)
    chat.until("Stopping after this step")
    chat.until(lambda: kernel.value("select stop_requested from kernel.turn"))
    assert kernel.turn().state == "running"
    chat.type(CTRL_C)
    chat.until("Stopped.")
    assert kernel.turn().state == "cancelled"
    page = chat.everything
    assert [page.count(f"Paragraph {n}.") for n in range(20)] == [1] * 20 and page.count("会術") == 40
    assert page.index("the end") < page.index("was not finished") < page.index("a note meanwhile")

    chat.type(":!echo $$ > pid; echo begun; sleep 600\r")
    chat.until("  begun")
    chat.type(CTRL_C)
    chat.until(lambda: "The model is not told" in chat.shown and is_gone(pid_in(project / "pid")))
    chat.type(CTRL_C + CTRL_C)
    assert chat.exit_code() == 0


@pytest.mark.slow
def test_composing_pastes_completes_recalls_and_survives_a_refusal_and_a_kill(terminal, far, kernel, project):
    kernel.create()
    (project / "notes.txt").write_text("")
    chat = seated(terminal, far)
    chat.type("\x1b[200~one\r:!two\r\x1b[201~see @no\t")
    chat.until(lambda: chat.draft == "see @notes.txt")
    chat.until(lambda: draft_in(kernel) == "one\n:!two\nsee @notes.txt")
    assert kernel.column("select id from kj.turns") == []

    kernel.run("select kj.save_draft('main', 'from the phone')")
    chat.type(" now")
    chat.until("changed in another seat")
    chat.until(lambda: draft_in(kernel).endswith(" now"))
    chat.type(CTRL_C + ":context inf\t")
    chat.until(lambda: chat.draft == ":context info")
    chat.type(CTRL_C + ":nonsense\r")
    chat.until(lambda: 'has no verb "nonsense"' in chat.shown and chat.draft == ":nonsense")
    chat.type(CTRL_C)
    chat.until(lambda: chat.draft == "")
    chat.type("\x12phone")
    chat.until(MARK + "from the phone")
    chat.type("\r")
    chat.until(lambda: "earlier:" not in chat.shown)
    chat.until(lambda: chat.draft == "from the phone")

    kernel.run("select kj.archive_context('main')")
    chat.type("\x05!\r")
    chat.until(lambda: "hint" not in chat.shown and "is archived" in chat.shown and chat.draft == "from the phone!")
    chat.until(lambda: draft_in(kernel) == "from the phone!")
    chat.child.kill(signal.SIGKILL)
    again = seated(terminal, far)
    again.until(lambda: again.draft == "from the phone!")


@pytest.mark.slow
def test_own_bindings_with_vi_keys_and_suspending(terminal, far, kernel, home):
    kernel.create()
    keys = 'editing = "vi"\nprefix = "C-b"\n[chat]\nsend = "ctrl+s"\nnewline = "enter"\n'
    home.policy.with_name("bindings.toml").write_text(keys)
    shell = terminal("--norc", program="bash", PS1="shell> ", **far)
    shell.type("kj chat main\r")
    shell.until("hajime · main")
    shell.type("first\rwrong word" + ESCAPE)
    shell.until(lambda: shell.raw.rfind(b"\x1b[2 q") > shell.raw.rfind(b"\x1b[6 q") > 0)
    shell.type("0cwright\x02")
    shell.until("w pick")
    shell.type("?")
    shell.until("ctrl+b n")

    shell.type(CTRL_Z)
    shell.until("Stopped")
    assert [child.status() for child in psutil.Process(shell.child.pid).children()] == [psutil.STATUS_STOPPED]
    kernel.say("while you were away")
    shell.type("fg\r")
    shell.until(MARK + "while you were away")
    shell.type("\x13")
    shell.until(lambda: kernel.contents()[-1] == "first\nright word")
    shell.until("Queued")
    shell.type(CTRL_D)
    shell.until("Its turn goes on")


@pytest.mark.slow
def test_the_chat_outlasts_its_api_and_ends_with_its_credential(terminal, far, kernel, api):
    kernel.create()
    held = kernel.calling()
    chat = seated(terminal, far)
    block = held.append("Before.\n\nDuring")
    chat.until("During")
    api.stop()
    held.finish_call(text("Before.\n\nDuring and after.", block))
    chat.type("typed meanwhile")
    chat.until("The kernel does not answer")
    api.start()
    chat.until(lambda: "During and after." in chat.shown and "does not answer" not in chat.shown)
    chat.until(lambda: draft_in(kernel) == "typed meanwhile")
    assert chat.everything.count("Before.") == 1

    kernel.run("select kj.revoke_key(id) from kj.credentials where kind = 'token'")
    assert chat.exit_code() == 1
    assert "hint: " in chat.shown and "Traceback" not in chat.everything


@pytest.mark.slow
def test_the_tour_ends_in_the_chat_when_there_is_a_model(terminal, near, model, worker):
    tour = terminal("tour", "--then-chat")
    tour.until("Say what to do")
    tour.type(CTRL_D)
    assert tour.exit_code() == 0


def test_off_a_terminal_there_is_help_and_no_chat(kj):
    assert "kj chat " in kj().out
    assert kj("chat").failed_with("needs a terminal", code=2)


@pytest.mark.slow
def test_an_unsent_command_goes_into_the_history_on_moving_and_on_leaving(terminal, far, kernel, home):
    kernel.run("select kj.create_context('main')")
    chat = seated(terminal, far)
    chat.type(f":!make all{CTRL_A}c")
    chat.until("new context")
    chat.type(f":!make clean{CTRL_A}d")
    eventually(lambda: re.findall(r"\+:!(.*)", (home.path / "logs/history").read_text()) == ["make all", "make clean"])


@pytest.mark.slow
def test_continue_sits_in_the_folders_latest_context(terminal, far, kernel, project):
    kernel.create("here", cwd=str(project))
    kernel.create("elsewhere")
    terminal("chat", "--continue", **far).until("hajime · here")
