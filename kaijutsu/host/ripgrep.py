"""Has ripgrep go through a whole tree, and name the few paths that a search has to look at."""

import codecs
import math
import os
import re
import resource
import signal
import stat
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

from kaijutsu.host import files, listing
from kaijutsu.host.child_main import set_limit
from kaijutsu.host.workspace import within

_MEMORY = 2**30
_FLAGS = [
    # Only .gitignore files count, in a repository or not.
    *("--no-config", "--hidden", "--no-require-git", "--glob=!.git"),
    *("--no-ignore-dot", "--no-ignore-exclude", "--no-ignore-global", "--no-ignore-parent"),
    *("--text", "--no-mmap", f"--max-filesize={files.LARGEST}", "--null", "--line-buffered"),
    # Only its debugging output says what it passed over.
    *("--debug", "--no-messages", "--no-ignore-messages"),
]
# A large file, or what a rule with braces matched: git takes those literally, and ripgrep does not.
_PASSED_OVER = re.compile(rb': ignoring \./(.+?): (?:\d+ bytes|Ignore\(.*original: "[^"]*\{)')
# It says nothing of links to folders. So this rule, which yields to all others, has it name each folder that it enters.
_EVERY_FOLDER = "!*/"
_ENTERED = re.compile(rb": whitelisting \./(.+?): Whitelist\(")


class Failed(Exception):
    """ripgrep refused the pattern, or could not run."""


class _Misread(Exception):
    """ripgrep would take a .gitignore to mean something else than the walk does."""


class Shortlist:
    """Paths relative to the folder searched. It holds those found, the folders above them, and what was passed over."""

    def __init__(self, found: Sequence[str], passed_over: Sequence[str], is_whole: bool) -> None:
        self.is_whole = is_whole
        self._unsearched = set(passed_over)
        self._names: set[str] = set()
        for name in (*found, *passed_over):
            while name and name not in self._names:
                self._names.add(name)
                name = name.rpartition("/")[0]

    def holds(self, name: str) -> bool:
        if name in self._names:
            return True
        while name and name not in self._names:
            name = name.rpartition("/")[0]
        return name in self._unsearched


def shortlist(
    program: str,
    top: Path,
    root: Path,
    private: Sequence[str],
    pattern: str | None,
    is_wanted: Callable[[str], bool],
    seconds: float,
) -> Shortlist:
    """The wanted files under `top` that `pattern` matches, or all of them. It is called in a child process."""
    began, task = time.monotonic(), (program, top, root, private, pattern, is_wanted)
    try:
        return _shortlist(*task, seconds, reads_ignores=True)
    except _Misread:
        # The walk leaves out what is ignored, so a longer list costs only time.
        return _shortlist(*task, max(seconds - (time.monotonic() - began), 0.001), reads_ignores=False)


def _shortlist(
    program: str,
    top: Path,
    root: Path,
    private: Sequence[str],
    pattern: str | None,
    is_wanted: Callable[[str], bool],
    seconds: float,
    reads_ignores: bool,
) -> Shortlist:
    base = root if top.is_relative_to(root) else top
    inner = os.fsencode(f"{top.relative_to(base)}/".removeprefix("./"))
    hidden = [f"--glob=!/{_escaped(os.path.relpath(path, base))}" for path in private if within(path, str(top))]

    def limit() -> None:
        set_limit(resource.RLIMIT_DATA, _MEMORY)
        set_limit(resource.RLIMIT_CPU, math.ceil(seconds) * (os.cpu_count() or 1) + 1)
        # It outlasts exec, and so ends ripgrep whatever becomes of this process.
        signal.setitimer(signal.ITIMER_REAL, seconds)

    with tempfile.NamedTemporaryFile() as rules, tempfile.TemporaryFile() as names:
        above = _rules_above(top, base) if reads_ignores else ()
        rules.write(os.fsencode("\n".join([_EVERY_FOLDER, *above])))
        rules.flush()
        task = ["--files"] if pattern is None else ["--files-with-matches", f"--regexp={pattern}"]
        ignores = [f"--ignore-file={rules.name}"] + ([] if reads_ignores else ["--no-ignore-vcs"])
        command = [program, *_FLAGS, *hidden, *ignores, *task, f"./{os.fsdecode(inner)}"]
        try:
            process = subprocess.Popen(command, cwd=base, stdin=DEVNULL, stdout=names, stderr=PIPE, preexec_fn=limit)
        except OSError as error:
            raise Failed(error.strerror) from error
        with process:
            try:
                passed_over, complaint = _follow(process.stderr or (), top, len(inner), reads_ignores)
            except _Misread:
                process.kill()
                raise
        # It also exits with 2 for a folder that it may not read, but is then silent.
        if process.returncode not in (0, 1, -signal.SIGALRM) and (complaint or process.returncode != 2):
            raise Failed(complaint or f"exit {process.returncode}")
        names.seek(0)
        found = [name[len(inner) + 2 :] for name in names.read().split(b"\0")[:-1]]
    return Shortlist(list(filter(is_wanted, map(os.fsdecode, found))), passed_over, process.returncode >= 0)


def _follow(log: Iterable[bytes], top: Path, skipped: int, reads_ignores: bool) -> tuple[list[str], str]:
    """What it passed over, and its first complaint. The first `skipped` bytes of each path lead to `top`."""
    passed_over, complaint = _links_in(top, "", reads_ignores), ""
    for line in log:
        if entered := _ENTERED.search(line):
            passed_over += _links_in(top, f"{os.fsdecode(entered[1][skipped:])}/", reads_ignores)
        elif left := _PASSED_OVER.search(line):
            passed_over.append(os.fsdecode(left[1][skipped:]))
        elif not complaint and b"DEBUG|" not in line:
            complaint = line.decode(errors="replace").strip()
    return passed_over, complaint


def _links_in(top: Path, folder: str, reads_ignores: bool) -> list[str]:
    links = []
    with suppress(OSError), os.scandir(f"{top}/{folder}") as entries:
        for entry in entries:
            if reads_ignores and entry.name == ".gitignore" and _is_misread(Path(entry.path)):
                raise _Misread
            if entry.is_symlink():
                links.append(folder + entry.name)
    return links


def _is_misread(gitignore: Path) -> bool:
    """Unlike git, ripgrep follows a link. It also waits on a pipe, and reads only UTF-8 that has no mark."""
    try:
        status = gitignore.lstat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > listing.LARGEST_GITIGNORE:
            return True
        raw = gitignore.read_bytes()
        return raw.startswith(codecs.BOM_UTF8) or "\0" in raw.decode()
    except UnicodeDecodeError:
        return True
    except OSError:
        return False


def _rules_above(top: Path, base: Path) -> Iterator[str]:
    """Those of the .gitignore files from `base` down to `top`, as one file in `base` would state them."""
    for folder in reversed(top.parents):
        if folder.is_relative_to(base):
            prefix = _escaped(f"/{folder.relative_to(base)}/".replace("/./", "/"))
            for line in listing.rule_lines(folder):
                sign, rule = "!" * line.startswith("!"), line.removeprefix("!")
                is_anchored = "/" in rule.rstrip().rstrip("/") and not line.startswith("#")
                yield sign + prefix + rule.removeprefix("/") if is_anchored else line


def _escaped(path: str) -> str:
    """A name that ripgrep cannot be told is matched by wildcards."""
    return re.sub(r"[\n\ud800-\udfff]", "?", re.sub(r"[][*?{}\\ ]", r"\\\g<0>", path))
