import os
from contextlib import nullcontext, suppress

import pytest

from kaijutsu.host import worktrees
from kaijutsu.host.git import Git, GitFailed
from kaijutsu.workflows.git import Repository
from kaijutsu.workflows.loops.repository import uncommitted
from tests.support.git import git as plain_git


@pytest.fixture
def repository(project, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    plain_git(project, "init", "--quiet")
    (project / "file").write_text("one")
    plain_git(project, "add", "--all")
    plain_git(project, "commit", "--quiet", "-m", "first")
    (project / "file").write_text("two")
    return project


@pytest.fixture
def program(tmp_path):
    """It leaves a file named `ran` beside itself."""
    (path := tmp_path / "program").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\nexit 1\n")
    path.chmod(0o755)
    return path


def has_run(program):
    return program.with_name("ran").exists()


@pytest.mark.parametrize(
    "settings",
    [{"core.hooksPath": "hooks"}, {"core.fsmonitor": "PROGRAM"}, {"commit.gpgSign": "true", "gpg.program": "PROGRAM"}],
    ids=["hook", "monitor", "signer"],
)
def test_a_commit_starts_no_program_that_the_repository_names(repository, program, settings):
    (repository / "hooks").mkdir()
    (repository / "hooks/pre-commit").symlink_to(program)
    for key, value in settings.items():
        plain_git(repository, "config", key, value.replace("PROGRAM", str(program)))
    Git(repository, "", "all").run("commit", "--all", "-m", "second", author="coder")
    assert not has_run(program)
    assert plain_git(repository, "log", "-1", "--format=%an %cn %s") == "coder coder second\n"


@pytest.mark.parametrize(
    ("use", "runs"),
    [
        (lambda folder: Repository(str(folder)).changes(None), []),
        (lambda folder: worktrees.git(folder, "add", "--all"), ["lfs"]),
        (lambda folder: worktrees.git(folder, "checkout", "--", "file"), ["lfs"]),
        (uncommitted, ["lfs", "a=b"]),
    ],
    ids=["review", "worktree storing", "worktree checking out", "loop"],
)
@pytest.mark.parametrize("driver", ["lfs", "a=b"])
def test_a_repositorys_own_filter_runs_only_for_a_caller_that_needs_it(repository, program, use, runs, driver):
    (repository / ".gitattributes").write_text(f"file filter={driver}\n")
    os.utime(repository / "file", (0, 0))
    # Where git-lfs is installed, the system's settings have a process for it, which would come first.
    for step in ("clean", "smudge", "process"):
        plain_git(repository, "config", f"filter.{driver}.{step}", str(program))
    with suppress(GitFailed) if driver in runs else nullcontext():
        use(repository)
    assert has_run(program) == (driver in runs)


def test_a_partial_clone_fetches_nothing(repository, program):
    for key, value in {"url": repository, "promisor": "true", "uploadpack": program}.items():
        plain_git(repository, "config", f"remote.origin.{key}", str(value))
    with pytest.raises(GitFailed):
        worktrees.git(repository, "cat-file", "-p", "1" * 40)
    assert not has_run(program)


def test_a_name_is_not_a_pattern(repository):
    (repository / "f*").touch()
    worktrees.git(repository, "add", "--", ":(glob)f*", allowed=(128,))
    worktrees.git(repository, "add", "--", "f*")
    assert plain_git(repository, "diff", "--cached", "--name-only") == "f*\n"


def test_reading_writes_nothing_in_the_repository(repository):
    (repository / "file").write_text("one")
    os.utime(repository / "file", (0, 0))
    plain_git(repository, "config", "core.splitIndex", "true")

    def kept():
        return {path.name: path.read_bytes() for path in (repository / ".git").glob("*index*")}

    before = kept()
    worktrees.git(repository, "status")
    (repository / "new").touch()
    Repository(str(repository)).changes(None)
    assert kept() == before


def test_git_is_not_taken_from_the_projects_path_nor_steered_by_the_workers_variables(repository, program, monkeypatch):
    program.with_name("git").symlink_to(program)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("GIT_DIR", str(program.parent))
    assert worktrees.git(repository, "status", "--porcelain") == (0, " M file\n")
    assert not has_run(program)
