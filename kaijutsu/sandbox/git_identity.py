"""What git in a sandbox is given of the user's own settings, whose file may also hold tokens."""

import os
import re
from contextlib import suppress
from pathlib import Path

from kaijutsu.cluster.bounded import read_file
from kaijutsu.cluster.home import expanded
from kaijutsu.host.environment import system_program
from kaijutsu.host.git import Git, GitFailed

_GIVEN = re.compile(
    r"(user|author|committer)\.(name|email)|core\.(autocrlf|eol|safecrlf|whitespace|quotepath)|init\.defaultbranch"
    r"|filter\.lfs\.\w+|pull\.(ff|rebase)|merge\.(ff|conflictstyle)"
)
# Packing a copy is wasted work.
_FIXED = "[gc]\nauto = 0\n[maintenance]\nauto = false\n"


def stamp() -> list[int]:
    """It changes when the user's settings do."""
    seen = []
    for file in (expanded("~/.gitconfig"), _folder() / "config", _folder() / "ignore"):
        with suppress(OSError):
            seen.append(file.stat().st_ctime_ns)
    return seen


def files(cwd: str) -> dict[str, bytes]:
    """By their paths in the sandbox's home. They are read in `cwd`, since a name can depend on the folder."""
    if not system_program("git"):
        return {}
    listed = b""
    # There may be no such file. Git also stops at one that is broken, or at a broken repository in `cwd`.
    with suppress(GitFailed):
        listed = Git(cwd, "").run("config", "--global", "--includes", "--list", "-z")[1]
    settings = dict(entry.partition("\n")[::2] for entry in os.fsdecode(listed).split("\0"))
    text = _FIXED + "".join(_entry(key, value) for key, value in settings.items() if _GIVEN.fullmatch(key))
    ignored = b""
    with suppress(OSError):
        ignored = read_file(expanded(settings.get("core.excludesfile") or _folder() / "ignore"))
    return {".gitconfig": os.fsencode(text), ".config/git/ignore": ignored}


def _folder() -> Path:
    return expanded(os.environ.get("XDG_CONFIG_HOME") or "~/.config") / "git"


def _entry(key: str, value: str) -> str:
    section, _, name = key.rpartition(".")
    quoted = re.sub(r'["\\]', r"\\\g<0>", value).replace("\n", "\\n")
    return f'[{section}]\n{name} = "{quoted}"\n'
