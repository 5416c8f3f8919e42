"""Submodules and other repositories inside a fork's folder. Each has a history of its own there."""

import os
import shutil
from pathlib import Path

from kaijutsu.checkpoints.cache import project_of
from kaijutsu.cluster.bounded import read_file
from kaijutsu.host.git import Git
from kaijutsu.host.worktrees import Place, git, require_trusted

# Those that belong to other folders, or to a git that is running.
_NOT_COPIED = ("worktrees", "modules", "index.lock", "fsmonitor--daemon.ipc")


def copy_history(place: Place, name: str) -> bool:
    """False for a history that is kept elsewhere, since a model can write a .git that leads to any repository.

    It is a copy and not a worktree, because `git submodule update` in a worktree would take it from the parent.
    """
    store, copy = place.home / name / ".git", place.folder / name / ".git"
    if store.is_file():
        store = store.parent / os.fsdecode(read_file(store)).removeprefix("gitdir:").strip()
    store = Path(os.path.realpath(store))
    if ".git" not in store.parts or not (store / "objects").is_dir() or not _is_of_project(place, store):
        return False
    shutil.copytree(store, copy, symlinks=True, ignore=lambda at, _: _NOT_COPIED if Path(at) == store else ())
    if not (copy / "config").is_symlink():
        unset = ("config", "--file", str(copy / "config"), "--unset-all", "core.worktree")
        Git("/", "no folder was made", "all").run(*unset, allowed=(0, 5))
    return True


def _is_of_project(place: Place, store: Path) -> bool:
    if store.is_relative_to(project_of(str(place.home))):
        return True
    code, common = git(place.home, "rev-parse", "--git-common-dir", allowed=(0, 128))
    return code == 0 and store.is_relative_to((place.home / common.removesuffix("\n")).resolve())


def has_own_commits(place: Place, name: str) -> bool:
    """Whether it has any that neither a remote nor the parent's copy of it has."""
    here, there = place.folder / name, place.home / name
    require_trusted(place.home, here)
    listing = ("rev-list", "--ignore-missing", "--branches", "HEAD", "refs/stash", "--not", "--remotes", "--")
    commits = git(here, *listing, allowed=(0, 128))[1]
    if not commits or not os.path.lexists(there / ".git"):
        return bool(commits)
    require_trusted(place.home, there)
    return (
        b" missing\n" in Git(there, "no work was discarded").run("cat-file", "--batch-check", input=commits.encode())[1]
    )


def bundle(place: Place, name: str) -> Path:
    """Keep its commits in a file beside the fork's folder, which `git fetch` reads."""
    tip = git(place.folder / name, "rev-list", "--all", "--max-count=1", "--abbrev-commit")[1].strip()
    file = place.folder.with_name(f"{place.name}.{Path(name).name or 'top'}.{tip}.bundle")
    file.unlink(missing_ok=True)
    git(place.folder / name, "bundle", "create", "--quiet", str(file), "--all")
    return file
