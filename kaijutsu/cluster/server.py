"""Starts and stops the embedded Postgres. Callers take turns through the home's start lock."""

import asyncio
import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from kaijutsu.cluster import capacity, sizing, unprivileged
from kaijutsu.cluster.binaries import major_version, postgres_bin
from kaijutsu.cluster.home import DATABASE, PORT, ROLE, Home, last_lines
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError, Unreachable

_PATIENCE_SECONDS = 120
# Two for each of 200 waiting clients, a hundred for workers and the API, and the hundred that waiting leaves free.
_LEAST_CONNECTIONS = 600
# Nothing of the user's: no keys, and no PG variable that would move the server.
_ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C"}


async def start(home: Home) -> None:
    """Bring the server to where it answers, from whatever state it was left in."""
    must_restart = reason_to_restart(home)
    programs = await postgres_bin(major_version(home))
    if must_restart:
        await stop(home)
    if not home.data.exists():
        _initialise(home, programs)
    launched = None if postmaster(home) else _launch(home, programs)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    async with Database(home.embedded_url("postgres")) as db:
        while True:
            try:
                if not await db.values("select 1 from pg_database where datname = $1", DATABASE):
                    await db.values(f"create database {DATABASE}")
                return
            except Unreachable:
                if launched is None and not postmaster(home):
                    launched = _launch(home, programs)  # The one we found was on its way down.
                elif (launched and launched.poll() is not None) or time.monotonic() > deadline:
                    raise KjError(
                        f"Postgres did not start:\n{last_lines(home.postgres_log)}", f"see {home.postgres_log}"
                    ) from None
                await asyncio.sleep(0.05)


async def stop(home: Home) -> bool:
    """Returns whether it was running."""
    process = postmaster(home) or _left_behind(home)
    if process is None:
        return False
    await end(process, home)
    return True


async def end(process: psutil.Process, home: Home) -> None:
    with suppress(psutil.NoSuchProcess):
        process.send_signal(signal.SIGINT)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while _arguments(process):
        if time.monotonic() > deadline:
            raise KjError(f"Postgres (pid {process.pid}) has not stopped", f"see {home.postgres_log}")
        await asyncio.sleep(0.02)


def postmaster(home: Home) -> psutil.Process | None:
    """The running server. After a power cut its pid file may name some other process, or be torn."""
    try:
        pid, started_in = _pid_file(home.data)
        process = psutil.Process(pid)
    except (OSError, ValueError, psutil.Error):
        return None
    if _arguments(process)[1:3] != ["-D", str(started_in)]:
        return None
    # A home that was moved takes its server along. A copy has the same pid file, but the server is the original's.
    with suppress(OSError, ValueError):
        if _pid_file(started_in)[0] == pid and not started_in.samefile(home.data):
            return None
    return process


def reason_to_restart(home: Home) -> str | None:
    """What is wrong with the running server, if only a new start can mend it."""
    if not ((process := postmaster(home)) and (arguments := _arguments(process))):
        return None
    if not Path(arguments[0]).exists():
        return f"Postgres's programs have been deleted from {Path(arguments[0]).parent}"
    if arguments[2] != str(home.data):
        return f"Postgres was started in {arguments[2]}, which has since been moved"
    if not any(argument.startswith("--max_connections=") for argument in arguments):
        return "Postgres was started by an earlier kj, with too few connections"
    return None


def _pid_file(data: Path) -> tuple[int, Path]:
    pid, folder, *_ = os.fsdecode((data / "postmaster.pid").read_bytes()).split("\n")
    return int(pid), Path(folder)


def _arguments(process: psutil.Process) -> list[str]:
    """A process that has ended has none, even as a zombie."""
    with suppress(psutil.Error):
        return process.cmdline() if process.is_running() else []
    return []


def _left_behind(home: Home) -> psutil.Process | None:
    """The server of a home that has been moved away or deleted, and its pid file with it."""
    for process in () if home.data.exists() else psutil.process_iter():
        arguments = _arguments(process)
        if arguments[1:3] == ["-D", str(home.data)] and Path(arguments[0]).name == "postgres":
            return process
    return None


def _initialise(home: Home, programs: Path) -> None:
    # Built aside and renamed, so a data folder that exists is whole.
    unfinished = home.data.with_suffix(".new")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(mode=0o700)
    options = [f"--username={ROLE}", "--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", "--locale=C"]
    unicode = ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    command = [*unprivileged.command_prefix(unfinished), str(programs / "initdb"), *options, *unicode, "-D", "."]
    done = subprocess.run(command, cwd=unfinished, env=_ENVIRONMENT, capture_output=True, text=True)
    if done.returncode != 0:
        raise KjError(f"initdb failed: {done.stderr.strip()}", "check the free space in KJ_HOME, and try again")
    unfinished.rename(home.data)


def _launch(home: Home, programs: Path) -> subprocess.Popen[bytes]:
    # No server is running, so these are stale. Postgres would trust them if their pid had been reused.
    # Its shared memory still stops it from starting beside the orphans of a killed server.
    (home.data / "postmaster.pid").unlink(missing_ok=True)
    (home.sockets / f".s.PGSQL.{PORT}.lock").unlink(missing_ok=True)
    sizing.write(home.data, sizing.settings(capacity.memory_bytes(), capacity.cores()))
    settings = ["--listen_addresses=", f"--unix_socket_directories={home.sockets}", f"--port={PORT}", "--jit=off"]
    command = [*unprivileged.command_prefix(home.data), str(programs / "postgres"), "-D", str(home.data), *settings]
    # The command line outranks the config files, where the user may have asked for more. If those are broken, this
    # prints nothing, and the start says why.
    asked = subprocess.run([*command, "-C", "max_connections"], cwd="/", env=_ENVIRONMENT, capture_output=True).stdout
    command.append(f"--max_connections={max(int(asked or 0), _LEAST_CONNECTIONS)}")
    with home.postgres_log.open("ab") as log:
        return subprocess.Popen(
            command, cwd="/", env=_ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
