"""A command may run `git init` or `git clone` where there was no repository. That one is real, so it is checked."""

import os
import re
import secrets
from pathlib import Path

from kaijutsu.host.git import Git, GitFailed
from kaijutsu.sandbox.repositories import Repository, gitlinks

_PLAIN_SETTING = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|autocrlf|eol)"
    r"|extensions\.(objectformat|refstorage)|user\.(name|email)|remote\..+\.(url|fetch|tagopt)|branch\..+\.(remote|merge)"
    r"|commit\.gpgsign|init\.defaultbranch"
)
_PLAIN_FILE = re.compile(
    r"[A-Z_]+|config|description|index|packed-refs|shallow|hooks/[\w-]+\.sample|info/(exclude|refs)"
    r"|(refs|logs|reftable)/.*|objects/(?!info/alternates).*"
)


def check(folder: str) -> str | None:
    """Sets its git folder aside unless all in it is plain, and then says so. Call it once the sandbox has ended."""
    entry = Path(folder, ".git")
    try:
        objection = _objection(entry)
    except (OSError, GitFailed) as error:
        objection = f"what cannot be read ({error})"
    if objection is None:
        return None
    return f"{set_aside(entry, objection)}. A plain `git init` is kept"


def set_aside(path: Path, obeyed: str = "it") -> str:
    # A link on the way could lead to a file of the user's.
    path = next((folder for folder in reversed(path.parents) if folder.is_symlink()), path)
    aside = path.rename(path.with_name(f"{path.name}-set-aside-{secrets.token_hex(2)}"))
    return f"{path} was renamed to {aside.name}, since git outside would obey {obeyed}; that needs outside_sandbox"


def _objection(entry: Path) -> str | None:
    if entry.resolve() != entry or not entry.is_dir():
        return "the folder that it points to"
    for path in entry.rglob("*"):
        name = str(path.relative_to(entry))
        if path.is_symlink() or not (path.is_dir() or (path.is_file() and _PLAIN_FILE.fullmatch(name))):
            return f"its {name}"
    listed = Git("/", "").run("config", "--file", str(entry / "config"), "--list", "--name-only", "-z")[1]
    for key in os.fsdecode(listed).split("\0")[:-1]:
        if not _PLAIN_SETTING.fullmatch(key):
            return f"its setting {key}"
    submodules = gitlinks(Repository(str(entry.parent), str(entry), str(entry), str(entry)))
    return next((f"the submodule {name}" for name in submodules if os.path.lexists(entry.parent / name / ".git")), None)
