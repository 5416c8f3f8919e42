"""A loop's folder as part of a git repository. Nothing outside the folder is looked at or committed."""

from pathlib import Path

from kaijutsu.host.git import Git
from kaijutsu.host.worktrees import require_all_trusted
from kaijutsu.types.text import one_line
from kaijutsu.workflows.loops.records import Check


def _git(folder: Path, *arguments: str, allowed: tuple[int, ...] = (0,), author: str = "kj") -> tuple[int, str]:
    """A loop commits as its user would, through the project's filters. In a sandbox, they are checked first."""
    git = Git(folder, "no work was discarded", "all")
    code, output = git.run(*arguments, allowed=allowed, author=author, takes_patterns=True)
    return code, output.decode(errors="replace")


def is_tracked(folder: Path) -> bool:
    if not any((above / ".git").exists() for above in (folder, *folder.parents)):
        return False
    return _git(folder, "check-ignore", "--quiet", ".", allowed=(0, 1))[0] == 1 or (folder / ".git").exists()


def uncommitted(folder: Path, but: Path | None = None) -> list[str]:
    spared = [f":(exclude,literal){but.relative_to(folder)}"] if but and but.is_relative_to(folder) else []
    plainly = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
    listed = _git(folder, "status", *plainly, "--", ".", *spared)[1]
    return [entry[3:] for entry in listed.split("\0") if entry]


def commit(check: Check) -> str | None:
    """The commit that holds a pass's work, or None if it changed nothing."""
    folder, trailer = Path(check.cwd), f"Kj-Context: {check.context_id}"
    if check.sandbox:
        require_all_trusted(folder, folder)
    _git(folder, "add", "--all", "--", ".")
    if check.sandbox:
        require_all_trusted(folder, folder)
    if _git(folder, "diff", "--cached", "--quiet", "--no-ext-diff", "--", ".", allowed=(0, 1))[0]:
        message = f"{one_line(check.title, 72)}\n\nPassed: {one_line(check.command, 200)}\n\n{trailer}"
        _git(folder, "commit", "--quiet", "--cleanup=whitespace", "-m", message, "--", ".", author=check.performer)
    # Found by its trailer, since a worker may have died between committing and saying so.
    head = _git(folder, "log", "-1", "--no-show-signature", "--format=%H %B", allowed=(0, 128))[1]
    return head.split()[0] if trailer in head else None
