import asyncio
import os
import signal
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Struct

from kaijutsu.cli import as_service, launch, login
from kaijutsu.cluster import control
from kaijutsu.cluster.address import Address
from kaijutsu.cluster.control import Settings
from kaijutsu.kernel import backends, ledger, turns
from kaijutsu.kernel.database import without_password
from kaijutsu.types.errors import Refusal, UsageError
from kaijutsu.types.records import Worker
from kaijutsu.verbs import character as character_verbs
from kaijutsu.verbs import ledger as ledger_verbs
from kaijutsu.verbs import worker as worker_verbs
from kaijutsu.verbs.bands import warn_of_bands
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, verb
from kaijutsu.verbs.first_run import NO_MODEL_HINT


class Status(Struct, frozen=True):
    database_url: str
    api_url: str | None
    workers: list[Worker]
    supervisor_pid: int | None
    default_model: str | None
    pending_asks: int
    home: str
    log: str
    # Only `kj up` makes one.
    login_url: str | None = None


class RemoteStatus(Struct, frozen=True):
    api_url: str
    character: str
    workers: list[Worker]
    pending_asks: int


class Stopped(Struct, frozen=True):
    was_running: bool


def _show(status: Status | RemoteStatus) -> str:
    workers = ", ".join(f"pid {w.pid} on {w.host} ({w.jobs} jobs)" for w in status.workers)
    lines = {
        "api": status.api_url,
        "workers": workers or "none; `kj up` starts them",
        "asks": status.pending_asks and f"{status.pending_asks} waiting; see `kj ledger list`",
    }
    if isinstance(status, RemoteStatus):
        lines["you"] = status.character
    else:
        lines = {
            "database": without_password(status.database_url),
            **lines,
            "model": status.default_model or f"none; {NO_MODEL_HINT}",
            "log": status.log,
            "console": status.login_url and f"{status.login_url}\n{'':10}It works once; `kj login` prints another.",
        }
    return "\n".join(f"{name:10}{value}" for name, value in lines.items() if value)


@verb("up", Effect.WRITE, side=Side.CALLER, show=lambda result: _show(result) if isinstance(result, Status) else "")
async def up(
    caller: Caller,
    *,
    detach: Annotated[bool, Arg("return once it is ready, and leave it running")] = False,
    port: Annotated[int | None, Arg("the API's port, 7413 unless given; 0 picks one", "N", most=65535)] = None,
    workers: Annotated[int | None, Arg("how many worker processes, 1 unless given", "N", most=64)] = None,
    lease: Annotated[
        float | None, Arg("how long a silent worker keeps its turns, 15 unless given", "SECONDS", least=1, most=3600)
    ] = None,
    no_api: Annotated[bool, Arg("serve neither the API nor the console")] = False,
    listen: launch.Listen = None,
    name: launch.HostName = None,
    tls_cert: launch.TlsCert = None,
    tls_key: launch.TlsKey = None,
    proxy: launch.Proxy = None,
    proxy_from: launch.ProxyFrom = (),
    service: Annotated[
        bool, Arg("install it as your systemd or launchd service, so that it outlives a reboot")
    ] = False,
    managed: Annotated[bool, Arg("for a service manager: print no link, and fail if the kernel dies")] = False,
) -> Status | Stopped:
    """Start the kernel: Postgres, the schema, the workers and the API. Prints a link to the console.

    With no KJ_DATABASE_URL it runs its own Postgres in KJ_HOME, and installs that on first use. Running
    it again is safe. Without --detach it shows the log until Ctrl+C, which stops the kernel.
    """
    address = launch.address_of(listen, name, tls_cert, tls_key, proxy, proxy_from)
    if no_api and (port is not None or address != Address()):
        raise UsageError("--no-api leaves nothing to listen", "leave it out, or the flags that place the API")
    if managed and (detach or service):
        raise UsageError("--managed stays in the foreground", "leave out --detach and --service")
    asked: dict[str, object] = {k: v for k, v in (("workers", workers), ("lease", lease)) if v is not None}
    if no_api or port is not None:
        asked |= {"port": port, "any_port": port == 0}
    if address != Address():
        # A proxy or a bookmark elsewhere would not follow it to another port.
        asked |= {"address": address, "any_port": False}
    settings: Settings | None = msgspec.structs.replace(launch.DEFAULTS, **asked) if asked else None
    if service:
        await as_service.install(caller, settings)
    elif managed:
        await launch.bring_up(caller, settings)
        await as_service.stand_by(caller.home)
        return Stopped(True)
    elif not await launch.bring_up(caller, settings):
        caller.notify("The kernel is already up." + (" To change its settings, `kj down` first." if asked else ""))
    elif not detach:
        if await _show_log(caller):
            return await down.run(caller)
        await launch.clear_up(caller.home)
        return Stopped(True)
    return await _with_link(caller)


async def _with_link(caller: Caller) -> Status:
    found = await _local_status(caller)
    try:
        return msgspec.structs.replace(found, login_url=found.api_url and (await login.login.run(caller)).url)
    except Refusal as refusal:
        # The kernel is up all the same, even if its owner has retired.
        caller.notify(f"There is no link to the console: {refusal.message}. `kj login --as NAME` makes one.")
        return found


@verb("down", Effect.WRITE, side=Side.CALLER, show=lambda s: "stopped" if s.was_running else "nothing was running")
async def down(
    caller: Caller, *, service: Annotated[bool, Arg("also remove the service that `kj up --service` installed")] = False
) -> Stopped:
    """Stop the workers and the embedded Postgres. Turns and asks carry on after the next `kj up`."""
    was_running = control.supervisor_pid(caller.home) is not None
    if service:
        as_service.remove(caller)
    return Stopped(await launch.bring_down(caller.home) or was_running)


@verb("status", Effect.READ, side=Side.CALLER, show=_show)
async def status(caller: Caller) -> Status | RemoteStatus:
    """Show the kernel's database, API, workers and default model. Through KJ_URL, its workers and who you are."""
    if not caller.url:
        return await _local_status(caller)
    client = await caller.client()
    return RemoteStatus(
        api_url=caller.url,
        character=(await client.call(character_verbs.whoami)).name,
        workers=await client.call(worker_verbs.list_workers),
        pending_asks=len(await client.call(ledger_verbs.list_asks)),
    )


async def _local_status(caller: Caller) -> Status:
    db, home = await caller.db(), caller.home
    running = await control.greet(home)
    await warn_of_bands(caller)
    return Status(
        database_url=home.database_url,
        api_url=running.settings.api_url if running else None,
        workers=await turns.workers(db),
        supervisor_pid=running.pid if running else None,
        default_model=await backends.default_model(db),
        pending_asks=len(await ledger.pending(db)),
        home=str(home.path),
        log=str(home.kernel_log),
    )


async def _show_log(caller: Caller) -> bool:
    """Until the kernel is stopped from elsewhere, or a signal comes. Returns whether one came."""
    stop, supervisor = asyncio.Event(), control.supervisor_pid(caller.home)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    caller.notify(_show(await _with_link(caller)) + "\nCtrl+C stops the kernel.")
    with caller.home.kernel_log.open(errors="replace") as log:
        log.seek(0, 2)
        while supervisor and control.supervisor_pid(caller.home) == supervisor and not stop.is_set():
            if os.fstat(log.fileno()).st_size < log.tell():
                log.seek(0)  # It was rotated.
            for line in log.readlines():
                caller.notify(line.rstrip())
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), 0.5)
    return stop.is_set()
