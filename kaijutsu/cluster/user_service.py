"""A home's kernel as a service of the user's own systemd or launchd."""

import hashlib
import os
import plistlib
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from kaijutsu.cluster.home import Home, expanded
from kaijutsu.types.errors import KjError

# The kernel stops its own processes in order, Postgres last.
_STOP_SECONDS = 180


class Service(Protocol):
    path: Path
    # Where its own output can be read.
    log: str

    def definition(self, command: Sequence[str], variables: Mapping[str, str]) -> bytes: ...

    def enable(self) -> None:
        """Have it start by itself from now on. Nothing starts or stops yet."""

    def disable(self) -> None: ...

    def start(self) -> None: ...

    def stop(self) -> None: ...

    def outlive_logins(self) -> str | None:
        """Have it run while the user is logged out, or say why it will not."""


class Systemd:
    def __init__(self, name: str, environ: Mapping[str, str]) -> None:
        self.path = expanded(environ.get("XDG_CONFIG_HOME") or "~/.config") / "systemd" / "user" / f"{name}.service"
        self.log = f"`journalctl --user -u {name}`"

    def definition(self, command: Sequence[str], variables: Mapping[str, str]) -> bytes:
        lines = [
            "# Written by `kj up --service`, which replaces it. Keep your own changes in `systemctl --user edit`.",
            "[Unit]",
            "Description=Kaijutsu kernel",
            "",
            "[Service]",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in variables.items()),
            # The colon keeps a dollar sign from being read as a variable.
            f"ExecStart={' '.join(map(_quoted, [f':{command[0]}', *command[1:]]))}",
            "KillMode=mixed",
            f"TimeoutStopSec={_STOP_SECONDS}",
            "OOMPolicy=continue",
            "Restart=on-failure",
            "RestartSec=10",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return "".join(f"{line}\n" for line in lines).encode()

    def enable(self) -> None:
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", self.path.name)

    def disable(self) -> None:
        _run("systemctl", "--user", "disable", self.path.name)

    def start(self) -> None:
        _run("systemctl", "--user", "start", self.path.name)

    def stop(self) -> None:
        _run("systemctl", "--user", "stop", self.path.name)

    def outlive_logins(self) -> str | None:
        try:
            _run("loginctl", "--no-ask-password", "enable-linger", str(os.getuid()))
        except KjError as error:
            return f"It runs only while you are logged in, until `sudo loginctl enable-linger $USER`: {error.message}"
        return None


class Launchd:
    def __init__(self, name: str, home: Home) -> None:
        self.path = expanded("~/Library/LaunchAgents") / f"{name}.plist"
        self.log = str(home.logs / "service.log")
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{name}"

    def definition(self, command: Sequence[str], variables: Mapping[str, str]) -> bytes:
        return plistlib.dumps(
            {
                "Label": self.path.stem,
                "ProgramArguments": list(command),
                "EnvironmentVariables": dict(variables),
                "RunAtLoad": True,
                "KeepAlive": {"SuccessfulExit": False},
                "ExitTimeOut": _STOP_SECONDS,
                # Or launchd would throttle the commands that it runs.
                "ProcessType": "Interactive",
                "StandardOutPath": self.log,
                "StandardErrorPath": self.log,
            }
        )

    def enable(self) -> None:
        _run("launchctl", "enable", self._target)

    def disable(self) -> None:
        _run("launchctl", "disable", self._target)

    def start(self) -> None:
        _run("launchctl", "bootstrap", self._domain, str(self.path))

    def stop(self) -> None:
        # 3 and 113 say that it was not loaded, and 36 that it is still stopping.
        _run("launchctl", "bootout", self._target, also_fine=(3, 36, 113))

    def outlive_logins(self) -> str | None:
        return "launchd starts it when you log in, and stops it when you log out."


def service_of(home: Home, environ: Mapping[str, str]) -> Service:
    """Each home has its own, and the usual home's is plain "kaijutsu"."""
    is_usual = home.path == Home.from_environment({}).path
    name = "kaijutsu" if is_usual else f"kaijutsu-{hashlib.sha256(bytes(home.path)).hexdigest()[:8]}"
    return Launchd(name, home) if sys.platform == "darwin" else Systemd(name, environ)


def _quoted(word: str) -> str:
    escaped = "".join(f"\\x{ord(each):02x}" if each < " " or each in '"\\' else each for each in word)
    return f'"{escaped.replace("%", "%%")}"'


def _run(*command: str, also_fine: Sequence[int] = ()) -> None:
    hint = "this needs systemd or launchd, in a login of your own; `kj up --detach` needs neither"
    try:
        ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    except FileNotFoundError as error:
        raise KjError(f"there is no {command[0]} here", hint) from error
    if ran.returncode and ran.returncode not in also_fine:
        raise KjError(f"`{shlex.join(command)}` failed: {ran.stderr.strip()}", hint)
