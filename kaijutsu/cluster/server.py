"""Starts and stops the embedded Postgres. Callers take turns through the home's start lock."""

import asyncio
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil

from kaijutsu.cluster import unprivileged
from kaijutsu.cluster.binaries import major_version, postgres_bin
from kaijutsu.cluster.home import DATABASE, PORT, ROLE, Home, last_lines
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError, Unreachable

_PATIENCE_SECONDS = 120
# Nothing of the user's: no keys, and no PG variable that would move the server.
_ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C"}


async def start(home: Home) -> None:
    """Bring the server to where it answers, from whatever state it was left in."""
    programs = await postgres_bin(major_version(home))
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
    process = postmaster(home)
    if process is None:
        return False
    process.send_signal(signal.SIGINT)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while postmaster(home):
        if time.monotonic() > deadline:
            raise KjError(f"Postgres (pid {process.pid}) has not stopped", f"see {home.postgres_log}")
        await asyncio.sleep(0.02)
    return True


def postmaster(home: Home) -> psutil.Process | None:
    """The running server. After a power cut its pid file may name some other process, or be torn."""
    try:
        process = psutil.Process(int((home.data / "postmaster.pid").read_text().partition("\n")[0]))
        # A zombie has no arguments.
        return process if process.cmdline()[1:3] == ["-D", str(home.data)] else None
    except (FileNotFoundError, ValueError, psutil.Error):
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
    settings = ["--listen_addresses=", f"--unix_socket_directories={home.sockets}", f"--port={PORT}", "--jit=off"]
    command = [*unprivileged.command_prefix(home.data), str(programs / "postgres"), "-D", str(home.data), *settings]
    with home.postgres_log.open("ab") as log:
        return subprocess.Popen(
            command, cwd="/", env=_ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
