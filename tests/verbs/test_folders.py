"""The verbs that change a context's folder from outside, and those that go by a folder."""

import shutil
import subprocess

import pytest

from kaijutsu.host.worktrees import Worktree
from tests.support.kernel import refused


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("deed", ["merge", "remove"])
def test_no_turn_starts_in_a_worktree_while_it_is_merged_or_removed(kj, kernel, project, monkeypatch, deed):
    for words in (
        ["init"],
        ["-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "--allow-empty", "-m."],
    ):
        subprocess.run(["git", *words], cwd=project, check=True, capture_output=True)
    kernel.create("main", cwd=str(project))
    kj.json("fork", "main", "--name", "child", "--worktree", "--prompt", "go")
    assert kj("worktree", deed, "child").failed_with("turn under way")
    kj.json("interrupt", "child")

    def meanwhile(*_):
        with refused("55P03"):
            kernel.drive(context="child")
        return []

    kernel.run("set lock_timeout = '20ms'")
    monkeypatch.setattr(Worktree, deed, meanwhile)
    kj.json("worktree", deed, "child")
    assert kernel.drive(context="child")


def test_the_latest_context_of_a_folder_is_the_one_that_last_gained_a_block(kj, kernel, project):
    assert kj("context", "latest").failed_with(f"no context has worked in {project}")
    for label in ("one", "two"):
        kernel.create(label, cwd=str(project))
    kernel.create("elsewhere")
    kernel.say("later", "one")
    assert kj("context", "latest").out == "one\n"


def test_going_on_with_no_prompt_and_no_turn_changes_nothing(kj, kernel):
    kernel.create("main")
    assert kj("start", "--context", "main", "--plan", "--money", 1).failed_with("no turn under way", code=2)
    assert not kj.json("context", "info", "main")["planning"] and kj.json("budget", "list") == []
