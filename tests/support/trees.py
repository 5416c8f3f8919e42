import os
import stat
from pathlib import Path

from tests.support.git import git


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def commit_all(folder):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "start", "--allow-empty")


def tree(top):
    """Every path's mode, with its bytes or its link's target. What is under .git and .kj is left out."""
    found = {}
    for folder, folders, files in os.walk(top):
        folders[:] = [name for name in folders if name not in (".git", ".kj")]
        for path in (Path(folder, name) for name in folders + files if name != ".git"):
            mode = path.lstat().st_mode
            held = path.read_bytes() if stat.S_ISREG(mode) else str(path.readlink()) if stat.S_ISLNK(mode) else None
            found[str(path.relative_to(top))] = (oct(mode), held)
    return found
