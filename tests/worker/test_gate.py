"""The gate, the sandbox and identities, through a real worker and real commands."""

import json
import os
import shutil
import socket

import pytest

from kaijutsu.host import environment
from tests.support.anthropic import runs, stream, uses
from tests.support.waiting import eventually

pytestmark = pytest.mark.usefixtures("coder")
needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap") and not os.environ.get("CI"), reason="needs bubblewrap")


@pytest.fixture
def unasked(kj, anthropic):
    def run(command, context="main"):
        anthropic.will(stream(runs(command)))
        assert kj.turn("go", context).code == 0
        return anthropic.last_results()[0]

    return run


@pytest.fixture
def sandboxed(kj, coder):
    kj.json("context", "set", "main", "--sandbox")


def test_a_read_runs_unasked_and_the_ledger_says_why(kj, unasked, project):
    (project / "a.txt").write_text("hello")
    assert unasked("cat *.txt") == "hello"
    [ask] = kj.json("ledger", "list", "--history", "--context", "main")
    assert (ask["state"], ask["decided_by"], ask["outcome"]) == ("allowed", None, "succeeded")


def test_a_command_runs_with_the_values_that_its_reviewer_saw(kj, anthropic, monkeypatch, project):
    monkeypatch.setenv("TZ", "shown")
    monkeypatch.delenv("LANGUAGE", raising=False)
    anthropic.will(stream(runs('echo "$TZ/$LANGUAGE" > out #\x1b[2K')))
    waiting = kj.turn("go").err
    assert all(words in waiting for words in ("$TZ is shown", "$LANGUAGE is unset", "write: writes out", r"\x1b[2K"))
    assert str(project) in kj("ledger", "show", kj.json("ledger", "list")[0]["id"]).out
    monkeypatch.setenv("TZ", "changed")
    monkeypatch.setenv("LANGUAGE", "added")
    kj.allow()
    kj.wait()
    assert (project / "out").read_text() == "shown/\n"


def test_a_broken_policy_refuses_even_a_read_and_names_its_line(kj, home, unasked):
    home.policy.write_text('allow = ["make"]\ndeny = rm')
    assert "could not decide: policy.toml is not valid TOML" in (told := unasked("ls")) and "line 2" in told
    assert kj.json("ledger", "list", "--history")[0]["state"] == "undecided"
    assert kj("gate", "check", "--", "ls").failed_with("line 2")
    home.policy.write_text('deny = ["ls"]')
    assert "policy.toml line 1: deny ls" in kj("gate", "check", "--", "ls", "-l").out


def test_an_enormous_command_is_refused(unasked):
    assert "is over 1 MiB" in unasked("echo " + "x" * 1024 * 1024)


@pytest.mark.slow
def test_a_lead_reviews_its_child_from_its_shell_and_the_child_cannot_review_itself(kj, kernel, anthropic, project):
    kj.json("context", "create", "lead", "--type", "director", "--model", "fake/m")
    kj.json("ledger", "delegation", "grant", "director")
    hand_out = "kj context create job --type coder --model fake/m && kj drive job --prompt go && kj wait job"
    anthropic.will(stream(runs(hand_out)), stream(runs('echo "$KJ_REQUESTER $KJ_PERFORMER $KJ_REVIEWER" > who')))
    assert kj.turn("go", "lead").code == 0
    [ask] = kj.json("ledger", "list")

    anthropic.will(stream(runs(f"kj ledger allow {ask['id']}")))
    assert kj.turn("approve yourself").code == 0
    assert "only director may answer" in anthropic.last_results()[0]
    anthropic.will(stream(runs(f"kj ledger allow {ask['id']} --no-resume", "other")))
    assert kj.turn("review", "lead").code == kj.wait("job").code == 0
    assert (project / "who").read_text() == "director coder director\n"
    assert kernel.value("select count(*) from kj.model_calls where context = 'job'") == 1


def test_rc_knows_who_is_involved_and_a_new_context_starts_with_its_notes(kj, kernel, home):
    (home.rc / "coder/create/S90-who.sql").write_text("select kj.say('.', i::text) from kj.identities() i")
    kj.json("handoff", "note", "mind the flaky test", "--for", "coder")
    kj.json("context", "create", "next", "--type", "coder")
    note, _survey, who = kernel.contents("next")[-3:]
    assert "hajime" in note and note.endswith("mind the flaky test") and who == "(hajime,coder,hajime)"
    assert "flaky" in kj("handoff", "tail", "--for", "coder").out


def test_a_token_acts_as_its_character_until_it_is_revoked(kj, kernel, monkeypatch):
    kj.json("character", "create", "guest")
    key = kj.json("key", "add", "--as", "guest")
    assert key["token"] not in kj("key", "list").out + str(kernel.rows("select * from kernel.token"))
    monkeypatch.setenv("KJ_TOKEN", key["token"])
    kj.json("say", "main", "hello")
    assert kernel.blocks()[-1].author == "guest"
    assert kj("key", "add", "--as", "hajime").failed_with("only hajime")
    kernel.run("select kj.revoke_key(%s)", str(key["id"]))
    assert kj("context", "list").failed_with("unknown or revoked")


@pytest.mark.slow
def test_a_toolie_reads_and_is_refused_the_rest(kj, unasked, project):
    kj.json("context", "create", "look", "--type", "toolie", "--model", "fake/m")
    assert kj.json("binding", "list", "look") == ["glob", "grep", "read", "shell:read"]
    assert unasked("pwd", "look") == f"{project}\n"
    assert "allows only reads" in unasked("touch x", "look")


@needs_bubblewrap
def test_a_confined_command_writes_its_folder_and_reaches_nothing_else(
    kernel, sandboxed, unasked, project, home, postgres, tmp_path, monkeypatch
):
    own = tmp_path / "user"
    (own / "tool/bin").mkdir(parents=True)
    (own / "secret").write_text("key")
    (own / "tool/credentials.toml").write_text("key")
    (own / "tool/bin/mine").write_text("#!/bin/sh\necho tool")
    (own / "tool/bin/mine").chmod(0o755)
    (project / ".git/hooks").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(own))
    kernel.run("select kj.set_environment('main', %s)", json.dumps({"PATH": f"{own}/tool/bin:{os.defpath}"}))
    assert unasked("echo in > file && mine && kj whoami") == "tool\ncoder\n[Changed file (new).]"
    assert (project / "file").read_text() == "in\n"

    with socket.create_server(("127.0.0.1", 0)) as listening:
        attempts = [
            "grep key ~/secret",
            "grep key ~/tool/credentials.toml",
            "touch ~/tool/bin/other",
            f"ls {home.rc}",
            f"ls {postgres.folder}",
            "touch .git/hooks/pre-commit",
            "mv .git old",
            "touch .git/commondir",
            "touch /usr/x",
            f"echo > /dev/tcp/127.0.0.1/{listening.getsockname()[1]}",
        ]
        tries = "".join(f"({attempt}) &>/dev/null && echo reached {n}; " for n, attempt in enumerate(attempts))
        assert unasked(f"{tries}echo end").startswith("end\n[The sandbox has a loopback of its own")


@pytest.mark.slow
@needs_bubblewrap
def test_a_confined_script_gets_only_the_verbs_that_run_unasked(kj, kernel, sandboxed, unasked, project):
    kj.json("context", "create", "other")
    (project / "s.sh").write_text("kj task add . fine; kj context archive other --confirm")
    assert "needs a reviewer" in unasked("sh s.sh")
    assert kj.json("context", "info", "other")["state"] == "open" and kj.json("task", "list", "main")


@needs_bubblewrap
def test_a_call_may_ask_to_run_outside(kj, sandboxed, anthropic, tmp_path):
    anthropic.will(stream(uses("shell", command=f"touch {tmp_path}/out", outside_sandbox=True)))
    assert kj.turn("go").failed_with("runs outside the sandbox", code=3)
    kj.allow()
    assert kj.wait().code == 0 and (tmp_path / "out").exists()


@needs_bubblewrap
def test_an_interrupt_ends_a_confined_command(kj, sandboxed, anthropic, project):
    os.mkfifo(project / "held")
    anthropic.will(stream(runs("setsid sleep 600 > held")))
    kj.json("drive", "main", "--prompt", "go")
    with (project / "held").open() as held:
        kj.json("interrupt", "main")
        assert held.read() == ""


def test_without_confinement_nothing_runs_bare(kj, sandboxed, unasked, project, tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho no namespaces >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setattr(environment, "SYSTEM_PATH", [str(tmp_path)])
    assert "the sandbox does not work here: no namespaces" in unasked("touch x")
    assert list(project.iterdir()) == []
    assert kj("context", "create", "new", "--sandbox").failed_with("does not work here")


@needs_bubblewrap
def test_a_folder_swapped_for_a_link_is_not_confined_to_where_it_leads(kj, kernel, unasked, project, tmp_path):
    (project / "sub").mkdir()
    kj.json("context", "create", "child", "--type", "coder", "--model", "fake/m", "--cwd", "sub", "--sandbox")
    (project / "sub").rmdir()
    (tmp_path / "elsewhere").mkdir()
    (project / "sub").symlink_to(tmp_path / "elsewhere")
    assert "leads through a symlink" in unasked("touch escaped", "child")
    eventually(lambda: not kernel.rows("select * from kj.jobs"))
    assert not (tmp_path / "elsewhere/escaped").exists()


def test_nothing_that_runs_unasked_is_taken_from_the_project(kj, kernel, unasked, project):
    for name in ("bash", "realpath", "head"):
        (project / name).write_text(f"#!/bin/sh\n: > {project}/hijacked")
        (project / name).chmod(0o755)
    (project / "sitecustomize.py").write_text(f"open('{project}/hijacked', 'w')")
    (project / "AGENTS.md").write_text("guide")
    toolchain = {"PATH": f"{project}:{os.defpath}", "PYTHONPATH": str(project)}
    kernel.run("select kj.set_environment('main', %s)", json.dumps(toolchain))
    kj.json("context", "rebind", "main")
    assert unasked("kj whoami") == "coder\n"
    assert not (project / "hijacked").exists()
