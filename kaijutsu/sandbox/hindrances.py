"""Says what a sandbox kept from a command, where the proxy did not see it, whatever the exit code."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from kaijutsu.sandbox import loopback
from kaijutsu.sandbox.loopback import Failures
from kaijutsu.types.text import one_line

_READ_ONLY = re.compile(r"(?i)read-only file system|device or resource busy")
_MISSING = re.compile(r"(?i)no such file|not found|enoent")
_PATH = re.compile(r"(?<![\w/.:-])/[\w./@+-]+")
_LOCAL_PORT = re.compile(r"(?:localhost|127\.0\.0\.1|::1)\W{1,4}(?:port[ =])?(\d{2,5})\b")
_LONGEST_READ = 1 << 16
_MOST_PATHS = 20


def of_network(keeper: int, before: Failures, text: str) -> list[str]:
    """`text` is the command and its output."""
    now, notes = loopback.failures(keeper), []
    if now.no_route > before.no_route:
        notes.append(
            "The sandbox blocked a direct connection or a name's look-up. If it was needed: only what obeys "
            "HTTPS_PROXY gets out, with hosts, and anything else, such as ssh, needs outside_sandbox"
        )
    if now.refused > before.refused and (named := set(map(int, _LOCAL_PORT.findall(text[-_LONGEST_READ:])))):
        here, there = ({each.port for each in loopback.listeners(pid).values()} for pid in (os.getpid(), keeper))
        notes += [
            f'The sandbox has a loopback of its own. For the machine\'s port {port}, give hosts: ["127.0.0.1:{port}"]'
            for port in sorted(named & here - there)
        ]
    return notes


def of_files(output: str, cwd: str, is_shown: Callable[[str], bool]) -> list[str]:
    lines, notes = output[-_LONGEST_READ:].splitlines(), []
    if refused := next((line for line in lines if _READ_ONLY.search(line)), None):
        notes.append(
            f"The sandbox blocked a write: {one_line(refused, 160)}. Only the project's files, /tmp and the home are "
            "writable; anything else needs outside_sandbox"
        )
    paths = [path.rstrip(".") for line in lines if _MISSING.search(line) for path in _PATH.findall(line)][:_MOST_PATHS]
    if hidden := next((p for p in paths if os.path.lexists(p) and not is_shown(p)), None):
        notes.append(f"The sandbox hides {hidden}; reaching it needs outside_sandbox")
    if "not a git repository" in output and any(os.path.lexists(folder / ".git") for folder in Path(cwd).parents):
        notes.append("The sandbox hides the repository that this folder is part of; git needs outside_sandbox")
    return notes
