"""A lead that forks coders, waits for them, reviews them and lands their work."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.anthropic import calls, runs, says, stream, uses
from tests.support.git import git
from tests.support.waiting import eventually
from tests.support.worker import Worker

pytestmark = pytest.mark.slow


@pytest.fixture
def repository(project):
    if not shutil.which("git") and not os.environ.get("CI"):
        pytest.skip("needs git")
    (project / "common.txt").write_text("base\n")
    git(project, "init")
    git(project, "add", ".")
    git(project, "commit", "-m", "Base")
    return project


def script(kj, project, name, *replies):
    """A scripted backend. Each reply is a list of (tool, input), and the last reports what came back."""

    def inline(tool, arguments):
        pairs = ", ".join(f"{key} = {json.dumps(value)}" for key, value in arguments.items())
        return f'{{tool = "{tool}", input = {{{pairs}}}}}'

    lines = [f"[[reply]]\ncalls = [{', '.join(inline(*call) for call in reply)}]" for reply in replies]
    (path := project.parent / f"{name}.toml").write_text("\n".join([*lines, '[[reply]]\ntext = "saw {{results}}"']))
    kj.json("backend", "set", name, "--kind", "scripted", "--script", path)


def verbs(*commands):
    return [("kj", {"command": command}) for command in commands]


def test_a_lead_runs_three_coders_in_worktrees_on_one_slot_and_merges_their_work(kj, kernel, home, repository):
    home.policy.write_text('allow = ["kj worktree merge", "kj worktree remove"]')
    names = ("a", "b", "c")
    for name in names:
        script(kj, repository, name, [("write", {"path": f"{name}.txt", "content": name})])
    forks = [f"fork . --name {name} --preset spawn --worktree --model {name}/s --prompt go" for name in names]
    landing = [f"worktree {verb} {name}" for name in names for verb in ("diff", "merge", "remove")]
    script(kj, repository, "lead", verbs(*forks, *(f"wait {name}" for name in names), *landing))
    kj.json("context", "create", "lead", "--type", "director", "--model", "lead/s")
    with Worker(home, slots=1):
        report = kj.turn("go", "lead").out
    assert all(f"saw Created {name}.txt" in report and f"+++ b/{name}.txt" in report for name in names), report
    assert sorted(git(repository, "ls-files").split()) == ["a.txt", "b.txt", "c.txt", "common.txt"]
    assert git(repository, "status", "--porcelain") == git(repository, "branch", "--list", "kj/*") == ""


def test_a_wait_holds_no_worker_and_outlasts_a_persons_ask(kj, kernel, coder, anthropic):
    wait = stream(calls('{"command": "wait child"}', name="kj"))
    kj.json("fork", "main", "--name", "child")
    with kernel.connection.transaction():
        kernel.drive(context="child")
        kernel.run("update kernel.job set available_at = now() + '1 hour'")
    anthropic.will(wait, stream(runs("make")))
    kernel.drive()
    eventually(lambda: kernel.turn().state == "waiting")
    assert kernel.column("select jobs from kj.workers()") == [0] and "another turn" in kj("ps").out
    kernel.run("update kernel.job set available_at = now()")
    assert kj.wait().failed_with("child, which main waits for, is waiting for hajime", code=3)
    kj.allow("child")
    assert kj.wait().code == 0 and anthropic.last_results() == ["ok"]


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("wait .", "neither could ever end"),
        ("wait nowhere", "no context matches"),
        ("frok .", "did you mean"),
        ("undo", "not available"),
        ("say . 'open", "quotation"),
    ],
)
def test_a_bad_use_goes_back_to_the_model_unasked(kj, coder, anthropic, command, told):
    anthropic.will(stream(uses("kj", command=command)))
    assert kj.turn("go").code == 0 and told in anthropic.last_results()[0]


def test_a_conflict_is_reported_and_no_uncommitted_work_is_discarded(kj, coder, repository):
    (repository / ".git/hooks/post-checkout").write_text(f"#!/bin/sh\ntouch {repository}/hooked")
    (repository / ".git/hooks/post-checkout").chmod(0o755)
    trees = {name: kj.json("fork", "main", "--name", name, "--worktree")["cwd"] for name in ("one", "two")}
    assert not (repository / "hooked").exists()
    for name, folder in trees.items():
        subprocess.run(f"echo {name} > common.txt", shell=True, cwd=folder, check=True)
    assert kj("worktree", "remove", "one").failed_with("uncommitted work")

    (repository / "common.txt").write_text("mine, unsaved\n")
    assert kj("worktree", "merge", "one").failed_with("common.txt")
    assert (repository / "common.txt").read_text() == "mine, unsaved\n"
    git(repository, "checkout", "common.txt")
    kj.json("worktree", "merge", "one")
    assert kj("worktree", "merge", "two").failed_with("these conflict: common.txt")
    assert kj.json("worktree", "remove", "two")["kept_branch"] == "kj/two"
    assert ((repository / "common.txt").read_text(), git(repository, "show", "kj/two:common.txt")) == ("one\n", "two\n")


def test_a_refused_fork_leaves_no_worktree(kj, coder, repository):
    assert kj("fork", "main", "--name", "main", "--worktree").failed_with("already a context")
    assert (
        len(git(repository, "worktree", "list").splitlines()) == 1 and git(repository, "branch", "--list", "kj/*") == ""
    )
    assert kj("worktree", "diff", "main").failed_with("no worktree")


@pytest.mark.skipif(not shutil.which("bwrap") and not os.environ.get("CI"), reason="needs bubblewrap")
def test_git_reads_a_worktree_inside_the_sandbox(kj, coder, anthropic, repository):
    kj.json("context", "set", "main", "--sandbox")
    anthropic.will(stream(runs("echo more >> common.txt; git status --short; cat ../../../common.txt")))
    kj.json("fork", "main", "--name", "child", "--worktree", "--prompt", "go")
    assert kj.wait("child").code == 0
    assert anthropic.last_results()[0].startswith(" M common.txt\ncat: ")


def test_rotation_swaps_in_a_thin_successor_with_the_models_note(kj, kernel, coder, anthropic):
    kj.turn("yesterday")
    kj.json("task", "add", "main", "unfinished")
    old = kj.json("context", "promote", "main", "--seat", 3)
    anthropic.will(stream(says("pick up at step two")))
    new = kj.json("context", "rotate", "main", "--confirm")
    assert (new["label"], new["seat"], new["parent_id"]) == ("main", 3, old["id"])
    assert kj.json("context", "info", old["id"])["state"] == "archived" and "yesterday" in kernel.contents(old["id"])
    kj.turn("today")
    sent = json.dumps(anthropic.requests[-1])
    assert "pick up at step two" in sent and "unfinished" in sent and "yesterday" not in sent
    assert [note["author"] for note in kj.json("handoff", "tail", "--for", "coder")] == ["coder"]


def test_an_unresolved_merge_is_not_landed_and_a_nested_worktree_is_not_removed(kj, coder, use, repository):
    tree = Path(kj.json("fork", "main", "--name", "outer", "--worktree")["cwd"])
    for folder, words in ((tree, "theirs"), (repository, "ours")):
        (folder / "common.txt").write_text(words)
        git(folder, "commit", "-am", words)
    with pytest.raises(subprocess.CalledProcessError):
        git(tree, "merge", git(repository, "rev-parse", "HEAD").strip())
    assert kj("worktree", "merge", "outer").failed_with("these conflict: common.txt")
    assert (repository / "common.txt").read_text() == "ours"

    git(tree, "merge", "--abort")
    kj.json("fork", "outer", "--name", "inner", "--worktree")
    assert kj("worktree", "remove", "outer").failed_with("holds the worktrees of inner")
    kj.json("worktree", "remove", "inner")
    assert "is gone" in use("write", "inner", path="f", content="x")
