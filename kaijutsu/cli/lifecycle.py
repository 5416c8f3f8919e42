import asyncio
import signal
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Struct

from kaijutsu.cli import launch
from kaijutsu.cluster import control
from kaijutsu.cluster.control import Settings
from kaijutsu.kernel import backends, ledger, turns
from kaijutsu.kernel.database import without_password
from kaijutsu.types.records import Worker
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, verb


class Status(Struct, frozen=True):
    database_url: str
    api_url: str | None
    workers: list[Worker]
    supervisor_pid: int | None
    default_model: str | None
    pending_asks: int
    home: str
    log: str


class Stopped(Struct, frozen=True):
    was_running: bool


def _show(status: Status) -> str:
    workers = ", ".join(f"pid {w.pid} on {w.host} ({w.jobs} jobs)" for w in status.workers)
    lines = {
        "database": without_password(status.database_url),
        "api": status.api_url,
        "workers": workers or "none; `kj up` starts them",
        "model": status.default_model or "none; export ANTHROPIC_API_KEY, or see `kj backend set --help`",
        "asks": status.pending_asks and f"{status.pending_asks} waiting; see `kj ledger list`",
        "log": status.log,
    }
    return "\n".join(f"{name:10}{value}" for name, value in lines.items() if value)


@verb("up", Effect.WRITE, side=Side.CALLER, show=lambda result: _show(result) if isinstance(result, Status) else "")
async def up(
    caller: Caller,
    *,
    detach: Annotated[bool, Arg("return once it is ready, and leave it running")] = False,
    port: Annotated[int | None, Arg("serve GET /health on this loopback port; 0 picks one", "N", most=65535)] = None,
    workers: Annotated[int | None, Arg("how many worker processes, 1 unless given", "N", most=64)] = None,
    lease: Annotated[
        float | None, Arg("how long a silent worker keeps its turns, 15 unless given", "SECONDS", least=1, most=3600)
    ] = None,
) -> Status | Stopped:
    """Start the kernel: Postgres, the schema and the workers.

    With no KJ_DATABASE_URL it runs its own Postgres in KJ_HOME, and installs that on first use. Running
    it again is safe. Without --detach it shows the log until Ctrl+C, which stops the kernel.
    """
    asked = {
        name: value for name, value in (("port", port), ("workers", workers), ("lease", lease)) if value is not None
    }
    settings: Settings | None = msgspec.structs.replace(launch.DEFAULTS, **asked) if asked else None
    if not await launch.bring_up(caller, settings):
        caller.notify("The kernel is already up." + (" To change its settings, `kj down` first." if asked else ""))
    elif not detach:
        await _show_log(caller)
        return await down.run(caller)
    return await status.run(caller)


@verb("down", Effect.WRITE, side=Side.CALLER, show=lambda s: "stopped" if s.was_running else "nothing was running")
async def down(caller: Caller) -> Stopped:
    """Stop the workers and the embedded Postgres. Turns and asks carry on after the next `kj up`."""
    return Stopped(await launch.bring_down(caller.home))


@verb("status", Effect.READ, side=Side.CALLER, show=_show)
async def status(caller: Caller) -> Status:
    """Show the kernel's database, workers and default model."""
    db, home = await caller.db(), caller.home
    running = await control.greet(home)
    return Status(
        database_url=home.database_url,
        api_url=f"http://127.0.0.1:{running.settings.port}" if running and running.settings.port else None,
        workers=await turns.workers(db),
        supervisor_pid=running.pid if running else None,
        default_model=await backends.default_model(db),
        pending_asks=len(await ledger.pending(db)),
        home=str(home.path),
        log=str(home.kernel_log),
    )


async def _show_log(caller: Caller) -> None:
    """Until a signal comes, or the kernel is stopped from elsewhere."""
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    caller.notify(_show(await status.run(caller)) + "\nCtrl+C stops the kernel.")
    with caller.home.kernel_log.open(errors="replace") as log:
        log.seek(0, 2)
        while control.supervisor_pid(caller.home) and not stop.is_set():
            for line in log.readlines():
                caller.notify(line.rstrip())
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), 0.5)
