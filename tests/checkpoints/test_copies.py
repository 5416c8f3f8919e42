"""A fork with a folder of its own: kj fork --files and --before."""

import json
import os
import shutil
from pathlib import Path

import pytest

from kaijutsu.checkpoints import copying, set_up
from tests.checkpoints.test_rewind import EVERY_KIND
from tests.support.git import git
from tests.support.trees import commit_all, put, tree

pytestmark = pytest.mark.slow


def fork(kj, *flags, name="child", parent="main"):
    return Path(kj.json("fork", parent, "--name", name, "--files", *flags)["cwd"])


def add_submodule(project, at):
    library = project.parent / "library"
    put(library, {"lib.txt": "shared\n"})
    commit_all(library)
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), at)
    git(project, "commit", "-qm", "add the library")
    return library


def configure(home, text):
    put(home.config, {"checkpoints.toml": text})


@pytest.mark.parametrize("kind", ["plain", "repository", "no commit", "subfolder"])
def test_a_fork_gets_every_byte_mode_and_link_as_it_is_or_as_it_was(kj, play, project, anthropic, kind):
    put(project, {"old/inner/f": "f\n", "kept/g": "g\r\n"})
    (project / "link").symlink_to("./a.py")
    (project / "old/empty").mkdir(0o750)
    if kind == "no commit":
        git(project, "init", "-q")
    elif kind == "repository":
        commit_all(project)
    elif kind == "subfolder":
        git(project.parent, "init", "-q")
    play("echo good > good", prompt="the good one")
    put(project, {"by hand, before": "mine\n"})
    then = tree(project)
    wrong = play(EVERY_KIND, prompt="the blunder")
    put(project, {"by hand, after": "mine\n", "good": "spoilt\n"})
    now = tree(project)

    assert tree(fork(kj, name="now")) == now
    assert tree(fork(kj, "--before", wrong, name="then")) == then
    assert tree(project) == now
    play(context="then")
    sent = json.dumps(anthropic.requests[-1])
    assert "the good one" in sent and "blunder" not in sent


def test_uncommitted_work_shows_as_uncommitted_and_ignored_files_come_only_if_named(kj, coder, project):
    put(project, {".gitignore": ".env\n*.log\nbuild/\nlocal/\n", "tracked.log": "kept"})
    git(project, "init", "-q")
    git(project, "add", "--force", "tracked.log")
    commit_all(project)
    left_out = {"x.log": "", "build/out": "", "local/other": "", "node_modules/x/.env": ""}
    put(project, {"a.py": "edited\n", "new": "", ".env": "A=1", "local/deep/key": "", **left_out})
    put(project, {".worktreeinclude": ".env\n/local/deep/\n", "large": b"\0" * (17 << 20)})
    child = fork(kj)
    assert git(child, "status", "--porcelain") == git(project, "status", "--porcelain") != ""
    assert git(child, "branch", "--show-current") == "kj/child\n"
    assert set(tree(project)) - set(tree(child)) == {*left_out, "build", "node_modules", "node_modules/x"}


def test_keys_and_pipes_are_not_copied_and_that_is_said(kj, coder, project):
    put(project, {"key": "secret"})
    os.mkfifo(project / "pipe")
    kj.json("backend", "set", "other", "--kind", "anthropic", "--api-key-file", project / "key")
    told = kj("fork", "main", "--name", "child", "--files").err
    assert "holds a key: key." in told and "not a regular file: pipe." in told
    assert set(tree(project / ".kj/worktrees/child")) == {"a.py", "b.py"}


def test_a_home_folder_is_not_copied(kj, coder, project, monkeypatch):
    monkeypatch.setenv("HOME", str(project))
    assert kj("fork", "main", "--files").failed_with("holds a home folder")
    assert not (project / ".kj").exists()


def test_submodules_and_nested_repositories_come_along_offline_with_histories_of_their_own(kj, coder, project):
    commit_all(project)
    library = add_submodule(project, "vendor/library")
    put(project, {"vendor/library/lib.txt": "edited\n", "nested/n": "n\n", "elsewhere/e": ""})
    commit_all(project / "nested")
    put(project, {"elsewhere/.git": f"gitdir: {library}/.git\n"})
    library.rename(library.with_name("moved"))
    commit_all(library.mkdir() or library)

    assert "kept elsewhere: elsewhere." in kj("fork", "main", "--name", "child", "--files").err
    child = project / ".kj/worktrees/child"
    assert tree(child) == tree(project) and not (child / "elsewhere/.git").exists()
    assert git(child, "submodule", "status") == git(project, "submodule", "status")
    git(child / "vendor/library", "commit", "-qam", "only in the child")
    git(child, "submodule", "update")
    assert git(child / "nested", "log", "--format=%s") == "start\n"
    assert git(project / "vendor/library", "status", "--porcelain") == " M lib.txt\n"


def test_a_worktree_says_that_its_submodules_are_empty_and_is_removed_once_they_are_not(kj, coder, project):
    commit_all(project)
    add_submodule(project, "theme")
    assert "submodules are empty in the worktree: theme." in kj("fork", "main", "--name", "child", "--worktree").err
    git(project / ".kj/worktrees/child", "-c", "protocol.file.allow=always", "submodule", "update", "--init")
    assert kj.json("worktree", "remove", "child")["kept_branch"] is None
    assert not (project / ".kj").exists()


def test_before_alone_forks_only_the_conversation(kj, play, project):
    first, second = play("rm a.py"), play("rm b.py")
    assert kj.json("fork", "main", "--name", "child", "--before", second)["cwd"] == str(project)
    assert [prompt["block"] for prompt in kj.json("rewind", "child")["prompts"]] == [first]
    assert kj("fork", "main", "--before", second + 1).failed_with("is not a prompt")


def test_what_cannot_be_had_as_it_was_is_said_or_refused(kj, kernel, home, play, project):
    configure(home, "largest_file_mib = 1")
    put(project, {"large": b"x" * (2 << 20)})
    prompt = play("echo more >> large")
    assert "Not as it was then, since it is over 1 MiB: large." in kj("fork", "main", "--files", "--before", prompt).err
    kernel.value("select kj.expire_checkpoints('0s')")
    assert kj("fork", "main", "--files", "--before", prompt).failed_with("older than checkpoints are kept")
    configure(home, f'off = ["{project}"]')
    assert kj("fork", "main", "--files", "--before", prompt).failed_with("checkpoints are off")


@pytest.mark.parametrize(
    "flags",
    [
        "--files --at 1",
        "--before 1 --at 1",
        "--files --compact",
        "--before 1 --compact",
        "--files --worktree",
        "--before 1 --worktree",
        "--no-setup",
    ],
)
def test_senseless_flags_are_refused(kj, flags):
    assert kj("fork", "main", *flags.split()).failed_with(flags.split()[0], code=2)


@pytest.mark.parametrize("flag", ["--files", "--worktree"])
def test_a_fork_that_fails_leaves_nothing(kj, home, coder, project, monkeypatch, flag):
    def full(*_):
        raise OSError(28, "No space left on device")

    def traces():
        listed = git(project, "branch"), git(project, "worktree", "list")
        return listed, sorted(project.glob(".kj*")), [context["label"] for context in kj.json("context", "list")]

    commit_all(project)
    git(project, "branch", "kj/taken")
    before = traces()
    assert kj("fork", "main", flag, "--name", "taken").failed_with("already exists")
    assert kj("fork", "main", flag, "--name", "main").code == 1
    assert kj("fork", "main", flag, "--model", "no/such").code == 1
    configure(home, f'[setup]\n"{project}" = "echo broken; exit 7"')
    assert kj("fork", "main", "--files").failed_with("exited with 7")
    monkeypatch.setattr(copying, "_copy_one", full)
    assert kj("fork", "main", "--files").failed_with("No space left")
    assert traces() == before


def test_a_name_that_is_in_use_leaves_that_folder_alone(kj, coder, project):
    child = fork(kj, name="a-b")
    assert kj("fork", "main", "--files", "--name", "a.b").failed_with("already exists")
    assert tree(child) == tree(project)


def test_the_set_up_command_runs_in_the_copy_for_a_limited_time(kj, home, coder, project, monkeypatch):
    configure(home, f'[setup]\n"{project}" = "pwd > ready"')
    child = fork(kj)
    grandchild = fork(kj, name="grandchild", parent="child")
    assert [(folder / "ready").read_text() for folder in (child, grandchild)] == [f"{child}\n", f"{grandchild}\n"]
    assert not (project / "ready").exists() and not (fork(kj, "--no-setup", name="bare") / "ready").exists()
    configure(home, f'[setup]\n"{project}" = "sleep 1000"')
    monkeypatch.setattr(set_up, "SECONDS", 0.1)
    assert kj("fork", "main", "--files").failed_with("was stopped after")


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_the_set_up_command_of_a_models_fork_is_confined(kj, home, play, project):
    configure(home, f'[setup]\n"{project}" = "touch ready; touch {project}/outside; true"')
    play("kj fork . --name child --files")
    assert (project / ".kj/worktrees/child/ready").exists() and not (project / "outside").exists()
