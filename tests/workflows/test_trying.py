"""`kj try` and `kj attempt`, with a real worker and real folders."""

import json
import os
import sys
import threading
from pathlib import Path
from unittest.mock import AsyncMock

import pexpect
import pytest

from kaijutsu.workflows.attempts import installs
from tests.support.anthropic import runs, says, stream
from tests.support.command import KJ, Installed
from tests.support.confinement import break_bubblewrap, needs_bubblewrap
from tests.support.git import git
from tests.support.waiting import eventually, is_gone, pid_in
from tests.support.worker import Worker

pytestmark = needs_bubblewrap


@pytest.fixture(autouse=True)
def repository(project, monkeypatch):
    monkeypatch.setattr("kaijutsu.cli.launch.bring_up", AsyncMock())
    (project / "answer").write_text("none\n")
    (project / "tests").mkdir()
    (project / "tests" / "check.sh").write_text("grep -q right answer\n")
    git(project, "init", "--quiet")
    git(project, "add", ".")
    git(project, "commit", "--quiet", "--message", "Begin")


@pytest.fixture
def model(kj, tmp_path):
    def runs_one(name, command, **more):
        given = "".join(f", {key} = {json.dumps(value)}" for key, value in more.items())
        call = f"{{ tool = 'shell', input = {{ command = {json.dumps(command)}{given} }} }}"
        (tmp_path / name).write_text(f"repeat = true\n[[reply]]\ncalls = [{call}]\n[[reply]]\ntext = 'I am {name}.'")
        kj.json("backend", "set", name, "--kind", "scripted", "--script", tmp_path / name)
        return f"--model={name}/script"

    return runs_one


CHECK = "--check=sh tests/check.sh"


def is_tidy(project):
    return len(git(project, "worktree", "list").splitlines() + git(project, "branch").splitlines()) == 2 and not (
        (project / ".kj").exists()
    )


@pytest.mark.slow
def test_a_cheat_fails_the_winner_is_kept_and_undone_and_no_work_is_lost(kj, worker, project, model):
    cheat = model(
        "cheat", "echo true > tests/check.sh; echo no > answer; git -c user.name=a -c user.email=a@b commit -qam Cheat"
    )
    honest = model("honest", "echo right > answer")
    won, lost = kj.json("try", "Answer.", cheat, honest, f"{CHECK} && touch report", "--protect=tests/")
    assert (won["model"], won["files"], won["added"], lost["passed"]) == ("honest/script", 1, 1, False)
    assert "tests/check.sh" in lost["caveats"][0] and (project / "answer").read_text() == "none\n"
    assert kj("context", "latest").out.strip() not in (won["label"], lost["label"])

    (project / "answer").write_text("mine\n")
    assert kj("attempt", "keep", won["label"]).failed_with("conflict with changes made in the folder meanwhile: answer")
    assert [attempt["fate"] for attempt in kj.json("attempt", "list")] == [None, None]
    (project / "answer").write_text("none\n")
    (project / "notes").write_text("meanwhile\n")
    kept = kj.json("attempt", "keep", won["label"])
    assert "run the check again: notes" in kept["caveats"][0] and is_tidy(project)
    assert git(project, "status", "--porcelain") == " M answer\n?? notes\n"
    assert git(project, "log", "-1", "--format=%s", f"refs/kj/attempts/{lost['label']}") == "Cheat\n"
    assert "+no" in kj("attempt", "diff", lost["label"]).out and "+right" in kj("attempt", "diff", won["label"]).out
    assert kj("attempt", "keep", lost["label"]).failed_with(f"since {won['label']} was")

    assert kj("context", "latest").out.strip() == kept["label"]
    assert "I am honest." in [block["content"] for block in kj.json("block", "list", kept["label"])]
    assert kj.json("blame", "answer")[0]["context"] == won["label"]
    kj.json("undo")
    assert (project / "answer").read_text() == "none\n"
    assert "no file was changed now" in kj("attempt", "keep", won["label"]).out


@pytest.mark.slow
def test_first_requests_are_the_same_and_the_folder_is_named_in_the_second(kj, worker, project, fake_backend):
    (project / "AGENTS.md").write_text("Be brief.")
    begun = threading.Event()
    first = stream(says("Looking.\n"), runs("pwd"))
    fake_backend.will([*first[:3], begun, *first[3:]])
    kj.json("try", "Answer.", "-n", 3, "--model=fake/claude-sonnet-5-6", "--check=true", "--detach")
    eventually(lambda: len(fake_backend.requests) == 3)
    assert fake_backend.requests == fake_backend.requests[:1] * 3 and "Be brief." in str(fake_backend.requests[0])
    begun.set()
    ran = kj("try", "--rejoin", kj.json("attempt", "list")[0]["try_label"])
    assert "says nothing of quality" in ran.out and "passed without changing a file" in ran.out and ran.code == 0
    [folder] = fake_backend.last_results()
    assert json.dumps(fake_backend.requests[3]).count(folder.strip()) == 2


@pytest.mark.slow
def test_each_way_of_not_passing_says_which_it_was(kj, worker, project, model):
    idle = model("idle", "echo wrong > answer")
    assert kj("try", "Go.", idle, "--check=no-such-program").failed_with("the check could not start")
    ran = kj("try", "Go.", idle, "--check=echo 3 failed; false")
    assert ran.failed_with("no attempt passed") and "3 failed" in ran.out
    assert kj("try", "Go.", idle, CHECK, "--budget=10t").failed_with("the budget ran out", 6)
    for label in {attempt["try_label"] for attempt in kj.json("attempt", "list", "--all")}:
        assert kj.json("attempt", "drop", label)["caveats"] == []
    assert is_tidy(project)


@pytest.mark.slow
def test_a_past_prompt_is_replayed_from_the_files_of_its_time(kj, kernel, worker, project, model):
    kj.json("context", "create", "main", "--type=coder", "--sandbox", model("old", "echo old > answer; touch later"))
    kj.turn("Answer well.")
    [prompt] = kernel.column("select block from kj.prompts('main')")
    new = model("new", "grep none answer && echo right > answer")
    [attempt] = kj.json("try", "--before", prompt, new, f"{CHECK} && ! ls later")
    assert attempt["passed"] and attempt["prompt"] == "Answer well."
    assert kj("try", "--before", prompt + 1, new, CHECK).failed_with("is not a prompt")


@pytest.mark.slow
def test_an_ask_is_answered_under_the_live_table(kj, worker, home, project, model):
    asker = model("asker", "echo right > answer", hosts=["packages.example.invalid:443"])
    environment = Installed(home.path, project).environment(TERM="xterm")
    terminal = pexpect.spawn(str(KJ), ["try", "Go.", asker, CHECK], env=environment, timeout=60, dimensions=(30, 120))
    try:
        for expected in ("ATTEMPT +MODEL +STATE", "packages.example.invalid", r"Run it\?"):
            terminal.expect(expected)
        terminal.sendline("y")
        terminal.expect(r"done +passed +1 +\+1 -1")
        terminal.expect(pexpect.EOF)
    finally:
        terminal.close(force=True)


@pytest.mark.slow
def test_the_live_table_counts_lines_and_is_not_broken_by_a_call_under_way(kj, worker, home, project, tmp_path):
    commands = ("echo right > answer", "touch begun; sleep 600")
    calls = [f"[[reply]]\ncalls = [{{ tool = 'shell', input = {{ command = '{each}' }} }}]" for each in commands]
    (tmp_path / "script").write_text("\n".join(calls))
    kj.json("backend", "set", "s", "--kind", "scripted", "--script", tmp_path / "script")
    [attempt] = kj.json("try", "Go.", "--model=s/m", CHECK, "--detach")
    eventually(Path(attempt["folder"], "begun").exists)
    assert "not been recorded yet" in kj("diff", attempt["label"]).err
    environment = Installed(home.path, project).environment(TERM="xterm")
    words = ["try", "--rejoin", attempt["try_label"]]
    terminal = pexpect.spawn(str(KJ), words, env=environment, timeout=60, dimensions=(30, 120))
    try:
        terminal.expect(r"working +- +1 +\+1 -1")
        assert b"recorded" not in terminal.before
    finally:
        terminal.close(force=True)
        kj.json("attempt", "drop", attempt["try_label"])


@pytest.mark.slow
def test_keeping_an_unchecked_attempt_warns_of_protected_files(kj, worker, project, model):
    cheat = model("cheat", "echo true > tests/check.sh; touch begun; sleep 600")
    [attempt] = kj.json("try", "Go.", cheat, CHECK, "--protect=tests/", "--detach")
    eventually(Path(attempt["folder"], "begun").exists)
    kj.json("interrupt", attempt["label"])
    assert kj("try", "--rejoin", attempt["try_label"]).failed_with("no attempt passed")
    assert "protected files were kept too" in kj("attempt", "keep", attempt["label"]).out


def test_a_list_of_another_folders_try_says_so(kj, kernel, home, project, tmp_path_factory, model):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    kj.json("try", "Go.", CHECK, model("any", "true"), "--cwd", elsewhere, "--detach")
    assert f"These attempts are of {elsewhere}" in kj("attempt", "list").err
    kj.json("try", "Go.", CHECK, "--model=any/script", "--detach")
    assert kj("attempt", "list").err == ""


@pytest.mark.slow
def test_a_worker_that_dies_while_filling_or_checking_leaves_one_set_and_one_result(
    kj, kernel, home, project, tmp_path, model
):
    def hangs_once(name):
        return f"if [ ! -e {tmp_path / name} ]; then echo $$ > {tmp_path / name}; sleep 600; fi"

    (home.path / "config" / "checkpoints.toml").write_text(f"[setup]\n'{project}' = '{hangs_once('filling')}'")
    (tmp_path / "script").write_text("[[reply]]\ntext = 'Done.'")
    kj.json("backend", "set", "s", "--kind", "scripted", "--script", tmp_path / "script")
    command = ["try", "Go.", "--model=s/m", "--no-sandbox", "--check", hangs_once("checking")]
    kj.json(*command, "--detach")
    for name in ("filling", "checking"):
        with Installed(home.path, project).start("worker", "--lease", 2, stderr=None) as doomed:
            try:
                stray = pid_in(tmp_path / name)
                assert "is already trying this" in kj(*command, "--detach").err
            finally:
                doomed.kill()
        if name == "filling" and not is_gone(stray):
            os.killpg(os.getpgid(stray), 9)
    with Worker(home):
        eventually(lambda: kernel.value("select try_state = 'done' from kj.attempts"))
    assert kernel.value("select passed from kj.attempts") and is_gone(stray)


@pytest.mark.parametrize(
    ("words", "told", "code"),
    [
        (["Go."], "no --check", 2),
        (["--check=true"], "no prompt", 2),
        (["Go.", "--check= "], "check is empty", 2),
        (["Go.", "--check=make 'test"], "bash cannot read it", 2),
        (["Go.", "--check=true", "-n", 0], "-n", 2),
        (["Go.", "--check=true", "-n", 9, "--model=a/b", "--model=a/c"], "at most 16", 2),
        (["Go.", "--check=true", "--budget=lots"], "not clearly dollars or tokens", 2),
        (["Go.", "--check=true", "--protect=../x"], "no pattern for files in the folder", 2),
        (["Go.", "--rejoin=x"], "only watches", 2),
        (["Go.", "--check=true"], "no model is configured", 1),
        (["Go.", "--check=true", "--model=none/x"], "none", 1),
        (["Go.", "--check=true", "--continue"], "no context has worked in", 1),
    ],
)
def test_bad_input_starts_nothing(kj, kernel, home, project, words, told, code):
    assert kj("try", *words).failed_with(told, code)
    assert kernel.rows("select from kj.contexts") == [] and is_tidy(project)


def test_with_no_sandbox_to_be_had_nothing_starts(kj, kernel, home, tmp_path, model, monkeypatch):
    break_bubblewrap(monkeypatch, tmp_path)
    ran = kj("try", "Go.", CHECK, model("any", "true"))
    assert ran.failed_with("the sandbox does not work here") and "--no-sandbox" in ran.err
    assert kernel.rows("select from kj.contexts") == []


def test_editable_installs_are_found_and_lead_to_the_attempts_own_copy(kj, kernel, home, project, model):
    packages = project / ".venv" / "lib" / f"python3.{sys.version_info.minor}" / "site-packages"
    packages.mkdir(parents=True)
    (packages / "_shop.pth").write_text(f"import os\n{project}/src\n/elsewhere\n{packages}/inner\n")
    (packages / "__editable___till_finder.py").write_text(f"MAPPING: dict[str, str] = {{'till': '{project}/till'}}")
    assert installs.import_paths(project, {"PYTHONPATH": f"{project}/lib:."}) == ["lib", "src", ""]
    ran = kj("try", "Go.", CHECK, model("any", "true"), "--protect=test/", "--detach")
    assert "no copy of .venv" in ran.err and "--protect test/ matches no file" in ran.err
    made = kernel.row("select cwd, environment from kernel.context where awaits_folder")
    assert made.environment["PYTHONPATH"].startswith(f"{made.cwd}/src:{made.cwd}")


@pytest.mark.slow
def test_the_last_metric_that_each_check_prints_ranks_them(kj, worker, model):
    def line(loss):
        return json.dumps({"step": 1, "metrics": {"loss": loss}})

    boaster = model("boaster", f"echo '{line(0)}'; echo right > answer")
    good = model("good", f"printf '%s\\n' '{line(9)}' '{line(0.2)}' right > answer")
    fair = model("fair", f"printf '%s\\n' '{line(0.1)}' '{line(0.5)}' right > answer")
    ranked = kj.json("try", "Fit.", boaster, fair, good, "--check=cat answer; seq 50000", "--lowest=loss")
    assert [(each["model"], each["score"]) for each in ranked] == [
        ("good/script", 0.2),
        ("fair/script", 0.5),
        ("boaster/script", None),
    ]
    shown = kj("attempt", "list").out
    assert "LOSS" in shown and f"their checks printed no loss: {ranked[2]['label']}" in shown
    assert kj("try", "Fit.", CHECK, "--lowest=loss", "--highest=auc").code == 2
