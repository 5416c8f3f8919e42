"""`kj run` and the tour, with and without a terminal."""

import json
import subprocess
import sys
import threading

import pexpect
import psutil
import pytest

from tests.support import limited
from tests.support.anthropic import Status, calls, error, runs, says, stream


@pytest.fixture
def kj(installed, kernel, monkeypatch):
    monkeypatch.setenv("KJ_DATABASE_URL", kernel.url)
    return installed


@pytest.fixture
def keyed(anthropic, monkeypatch, kernel, project):
    """The sandbox has been declined, so a terminal's first question is about a command."""
    kernel.run("select kj.set_trust(%s, false)", str(project))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", anthropic.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-key")


def terminal(kj, command):
    return pexpect.spawn(
        "sh",
        ["-c", command.replace("kj ", f"{kj.program} ")],
        cwd=kj.cwd,
        env=kj.environment(),
        encoding="utf-8",
        timeout=60,
    )


def exit_code(screen):
    screen.expect(pexpect.EOF)
    screen.close()
    return screen.exitstatus


def test_with_no_terminal_the_tour_answers_its_own_ask_and_leaves_the_kernel_up(installed):
    ran = installed("tour")
    assert ran.code == 0
    for said in (
        "scripted",
        "approves this harmless command itself",
        "It ran once",
        "ANTHROPIC_API_KEY",
        "kj down",
        "PATH",
    ):
        assert said in ran.out + ran.err
    assert len((installed.home / "tour/tour.log").read_text().splitlines()) == 1
    assert installed.json("status")["workers"]
    assert installed("run", "real work").failed_with("no model is configured")


@pytest.mark.slow
def test_the_tour_takes_no_for_an_answer(kj):
    screen = terminal(kj, "kj tour")
    screen.expect("Run it")
    screen.sendline("n not today")
    screen.expect("I was told.*not today")
    assert exit_code(screen) == 0
    assert not (kj.home / "tour/tour.log").exists()


@pytest.mark.slow
def test_a_tour_by_a_real_model_approves_nothing_but_its_own_command(kj, keyed, anthropic):
    anthropic.will(stream(runs("touch elsewhere")))
    assert "kj ledger allow" in kj("tour").err
    assert [ask["source"] for ask in kj.json("ledger", "list")] == ["touch elsewhere"]


@pytest.mark.slow
def test_a_key_exported_after_the_start_works_can_be_corrected_and_is_stored_nowhere(kj, postgres, kernel, anthropic):
    kj.json("up", "--detach")
    anthropic.will(Status(401, error("authentication_error")))
    late = {"ANTHROPIC_BASE_URL": anthropic.url, "ANTHROPIC_API_KEY": "late-wrong"}
    assert kj("run", "hello", env=late).failed_with("rejected its key")
    assert kj("run", "--continue", "again", env=late | {"ANTHROPIC_API_KEY": "late-right"}).out == "ok\n"
    assert anthropic.keys == ["late-wrong", "late-right"]
    assert b"late-right" not in subprocess.check_output([postgres.programs / "pg_dump", kernel.url])
    assert not any(b"late-right" in path.read_bytes() for path in kj.home.rglob("*") if path.is_file())


@pytest.mark.slow
def test_a_key_is_not_in_the_environment_that_ps_shows(kj, keyed, anthropic):
    assert kj("run", "hello").out == "ok\n"
    status = kj.json("status")
    for pid in (status["supervisor_pid"], status["workers"][0]["pid"]):
        assert "the-key" not in psutil.Process(pid).environ().values()
    assert "not at ANTHROPIC_BASE_URL" in kj("up", env={"ANTHROPIC_BASE_URL": anthropic.url + "/moved"}).err


def test_with_no_terminal_an_ask_exits_3_with_the_command_that_approves(kj, keyed, anthropic, project):
    anthropic.will(stream(says("one moment"), runs("echo ran >> log")))
    ran = kj("run", "go")
    assert (ran.code, ran.out) == (3, "one moment\n")
    assert ran.err.count("context project-") == 1
    assert kj(*ran.err.split("`")[1].split()[1:]).code == 0
    assert kj.wait("project").out == "ok\n"
    assert (project / "log").read_text() == "ran\n"


@pytest.mark.slow
def test_a_call_that_is_refused_before_the_gate_is_named_above_its_refusal(kj, keyed, anthropic):
    anthropic.will(stream(runs("echo a", "t1"), calls('{"x": 1}', "t2", "Roll"), runs("echo b", "t3")))
    assert kj("run", "go").err.splitlines()[-6:] == [
        *("  $ echo a", "a"),
        *('  ● Roll {"x": 1}', "[Nothing ran: this context has no tool named 'Roll']"),
        *("  $ echo b", "b"),
    ]


@pytest.mark.slow
def test_piped_input_joins_the_prompt_and_continue_finds_this_folders_latest(kj, keyed, kernel, project):
    first = kj.json("run", "explain", "this", input="piped 会\n")["context"]
    assert "explain this\n\npiped 会\n" in kernel.contents(first)
    second = kj.json("run", input="only piped")["context"]
    assert kj.json("run", "--continue", "more")["context"] == second
    assert kj.json("run", "--context", first, "back")["reply"] == "ok"
    assert kj.json("run", "--continue", "more")["context"] == first
    assert kj("run", "--continue").failed_with("no turn under way", code=2)
    assert kj("run").failed_with("no prompt", code=2)
    assert kj("run", input="x" * (16 * 1024 * 1024 + 1)).failed_with("16 MiB")
    assert len(kj.json("context", "list")) == 2
    kj.cwd = project.parent
    assert kj("run", "--continue", "more").failed_with("no context has worked in")


@pytest.mark.slow
def test_a_typed_mention_attaches_its_file_and_a_piped_one_does_not(kj, keyed, anthropic, project):
    (project / "notes.txt").write_text("the notes")
    (project / "private.txt").write_text("not for the model")
    (project / "a shot.png").write_bytes(limited.picture(40, 30))
    ran = kj("run", 'see @notes.txt, @"a shot.png", @someone and @gone.txt', input="@private.txt")
    sent = json.dumps(anthropic.requests[0])
    assert "the notes" in sent and '"media_type": "image/png"' in sent and "not for the model" not in sent
    assert "no file gone.txt" in ran.err and "someone" not in ran.err


@pytest.mark.slow
def test_a_plan_is_made_without_changes_and_then_carried_out(kj, keyed, anthropic, project):
    write = stream(calls('{"path": "f", "content": "x"}', name="write"))
    anthropic.will(write, stream(says("the plan")), write)
    assert "--edit" in kj("run", "--plan", "go").err and not (project / "f").exists()
    assert kj("run", "--continue", "--edit").code == 0 and (project / "f").exists()


@pytest.mark.slow
def test_an_open_pipe_that_stays_silent_does_not_hang(kj, keyed):
    with kj.start("run", "--json", "go", stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 0
        assert json.load(process.stdout)["state"] == "completed"
        assert "left out" in process.stderr.read()


def test_a_person_sees_the_whole_command_and_approves_it_though_input_was_piped(kj, keyed, anthropic, project):
    anthropic.will(stream(says("\x1b[2J"), runs("echo ran >> log #\x1b[2K\rharmless\necho out$((1+1))")))
    screen = terminal(kj, "echo piped | kj run go")
    screen.expect("Run it")
    assert r"\x1b[2J" in screen.before and r"echo ran >> log #\x1b[2K\rharmless" in screen.before
    screen.sendline("")
    screen.expect("Run it")
    screen.sendline("y")
    screen.expect("out2")
    assert exit_code(screen) == 0
    assert (project / "log").read_text() == "ran\n"


@pytest.mark.slow
def test_typing_ahead_and_ctrl_c_at_a_question_decide_nothing_and_it_can_be_answered_elsewhere(kj, keyed, anthropic):
    events, resume = stream(says("wait for it"), runs("touch x")), threading.Event()
    anthropic.will([*events[:3], resume, *events[3:]])
    screen = terminal(kj, "exec kj run go")
    screen.expect("wait for it")
    screen.sendline("y")
    screen.expect("y\r\n")
    resume.set()
    screen.expect("Run it")
    screen.sendintr()
    assert exit_code(screen) == 3

    screen = terminal(kj, "kj run --continue")
    screen.expect("Run it")
    kj.json("ledger", "allow", kj.json("ledger", "list")[0]["id"])
    screen.expect("allowed by hajime, from elsewhere")
    assert exit_code(screen) == 0


@pytest.mark.slow
def test_prose_at_the_question_or_before_it_reaches_the_model_and_approves_nothing(kj, keyed, anthropic, project):
    events, resume = stream(says("wait for it"), runs("touch x")), threading.Event()
    anthropic.will([*events[:3], resume, *events[3:]], stream(runs("touch y", "t2")), stream(runs("touch z", "t3")))
    screen = terminal(kj, "exec kj run go")
    screen.expect("wait for it")
    screen.send("be careful\nleave the director")
    screen.expect("director")
    resume.set()
    screen.expect("Finish what you were typing")
    screen.sendline("y")
    screen.expect("Sent as a message.*Run it")
    screen.sendline("yes but not yet")
    screen.expect("touch y.*Run it")
    screen.send("y\nis the axis that I meant\n")
    screen.expect("touch z.*Run it")
    screen.sendline("no need for that")
    assert exit_code(screen) == 0
    assert not list(project.glob("[xyz]")) and kj.json("ledger", "rules") == []
    sent = json.dumps(anthropic.requests[-1])
    for words in ("be careful\nleave the directory", "yes but not yet", "y\nis the axis", "no need for that"):
        assert json.dumps(words)[1:-1] in sent


@pytest.mark.slow
def test_ctrl_d_after_the_start_of_a_word_approves_nothing(kj, keyed, anthropic):
    anthropic.will(stream(runs("touch x")))
    for command, typed in (("kj run go", "y"), ("kj run --continue", "a")):
        screen = terminal(kj, command)
        screen.expect("Run it")
        screen.send(typed)
        screen.sendeof()
        assert exit_code(screen) == 3
    assert len(kj.json("ledger", "list")) == 1 and kj.json("ledger", "rules") == []


@pytest.mark.slow
def test_an_answer_typed_twice_leaves_the_next_ask_waiting(kj, keyed, anthropic, project):
    anthropic.will(stream(runs("touch first", "t1"), runs("touch second", "t2")))
    screen = terminal(kj, "kj run go")
    screen.expect("Run it")
    screen.sendline("y")
    screen.expect("touches second")
    screen.sendline("y")
    screen.expect("typed before the question.*Run it")
    screen.sendline("l")
    assert exit_code(screen) == 3
    assert (project / "first").exists() and not (project / "second").exists()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="other terminals refuse the keys, and ring")
def test_a_reason_that_the_terminal_cuts_is_said_to_be_cut(kj, keyed, anthropic):
    anthropic.will(stream(runs("touch x")))
    screen = terminal(kj, "stty -echo; kj run go")
    screen.expect("Run it")
    screen.sendline("word " * 1000)
    screen.expect("only the first 4,095 bytes.*denied it: word word")
    assert exit_code(screen) == 0


@pytest.mark.slow
def test_the_question_offers_to_remember_and_a_read_is_shown_without_one(kj, keyed, anthropic):
    anthropic.will(*(stream(runs(command, f"t{n}")) for n, command in enumerate(['touch "$LANG"', "touch b", "ls"])))
    screen = terminal(kj, "LANG=C kj run go")
    screen.expect(r"\$LANG is C.*\[s\]ession.*\[p\]roject.*\[a\]lways.*`touch \.\.\.`")
    screen.expect("pf Allows any command that begins `touch`, in every context that works in.*Run it")
    screen.sendline("s")
    screen.expect("cannot hold the free variable.*Run it")
    screen.sendline("pf")
    screen.expect(r"\$ ls")
    assert exit_code(screen) == 0
    assert [(rule["scope"], rule["prefix"]) for rule in kj.json("ledger", "rules")] == [("project", ["touch"])]


@pytest.mark.slow
def test_ctrl_c_cancels_a_streaming_turn(kj, keyed, kernel, anthropic):
    anthropic.will([*stream(says("on and on"))[:3], threading.Event()])
    screen = terminal(kj, "exec kj run go")
    screen.expect("on and on")
    screen.sendintr()
    screen.expect("cancelled")
    assert exit_code(screen) == 1
    assert kernel.column("select state from kj.turns") == ["cancelled"]


def test_a_table_on_a_terminal_is_aligned_and_takes_no_markup(kj):
    kj.json("context", "create", "[red]会術")
    screen = terminal(kj, "kj context list")
    screen.setwinsize(24, 120)
    screen.expect(r"LABEL +.*ID")
    screen.expect_exact("[red]会術  ")
    assert exit_code(screen) == 0
