"""Brings a home's kernel up or down from whatever state it is in. Terminals take turns through one lock.

What starts Postgres and installs the schema is imported only when needed, since every `kj run` passes through here.
"""

import asyncio
import errno
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Annotated

import msgspec

from kaijutsu.client.base import Client
from kaijutsu.cluster import control
from kaijutsu.cluster.address import Address
from kaijutsu.cluster.control import Greeting, Settings, Supervision
from kaijutsu.cluster.home import Home, expanded, last_lines, locked
from kaijutsu.kernel import release, turns
from kaijutsu.kernel.database import Database, without_password
from kaijutsu.types.errors import KjError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg
from kaijutsu.verbs.first_run import known_keys, offer_keys

DEFAULTS = Settings(workers=1, lease=15, port=7413, any_port=True)
_PATIENCE_SECONDS = 60
_SUPERVISOR = "kaijutsu.cli.supervisor"

# The flags that place the API.
Listen = Annotated[str | None, Arg("serve other devices on this address, with TLS or a proxy", "ADDRESS")]
HostName = Annotated[str | None, Arg("the name by which they reach this machine", "HOST")]
TlsCert = Annotated[str | None, Arg("serve HTTPS with this PEM certificate", "FILE")]
TlsKey = Annotated[str | None, Arg("and this key", "FILE")]
Proxy = Annotated[str | None, Arg("the https origin at which a proxy serves the API", "URL")]
ProxyFrom = Annotated[Sequence[str], Arg("where that proxy calls from, if not this machine", "ADDRESS")]


async def bring_up(caller: Caller, settings: Settings | None = None) -> bool:
    """Start whatever is not running, and return whether that included the supervisor."""
    from kaijutsu.cluster import rc, schema, server
    from kaijutsu.verbs.rc import keep_up

    home = caller.home
    home.create()
    rc.seed(home.rc)
    with locked(home.run / "start.lock"), ExitStack() as stack:
        running = await control.greet(home)
        if running and running.database_url != without_password(home.database_url):
            raise KjError(
                f"the kernel in {home.path} is running on another database, {running.database_url}",
                "stop it with `kj down`, or give this one its own KJ_HOME",
            )
        settings = settings or (running.settings if running else DEFAULTS)
        must_start = running is None or running.build != release.build()
        if must_start:
            if running:
                caller.notify("Restarting the kernel, which another release of kj started.")
            await _stop_supervisor(home)
            listener = None if settings.port is None else stack.enter_context(listen(settings))
        if home.external_url is None:
            await server.start(home)
        async with Database(home.database_url) as db:
            await schema.migrate(db)
            keep_up(caller)
            spawned = _spawn(home, settings, listener, await known_keys(caller)) if must_start else None
            await _await_workers(home, db, spawned)
    await offer_keys(caller)
    return must_start


async def reach(caller: Caller) -> Client:
    """The kernel, started first if it is this machine's."""
    if not caller.url:
        await (offer_keys(caller) if await _is_up(caller) else bring_up(caller))
    return await caller.client()


async def _is_up(caller: Caller) -> bool:
    """Whether `bring_up` would find nothing to do."""
    home = caller.home
    if not control.socket_path(home).exists():
        return False
    with locked(home.run / "start.lock"), suppress(KjError):
        running = await control.greet(home)
        ours = (release.build(), without_password(home.database_url), True)
        if running and (running.build, running.database_url, running.is_sound) == ours and home.rc.is_dir():
            return set(running.worker_ids) <= {worker.id for worker in await turns.workers(await caller.db())}
    return False


async def bring_down(home: Home) -> bool:
    """Returns whether anything was running."""
    from kaijutsu.cluster import server

    if not home.run.exists():
        return await server.stop(home)
    with locked(home.run / "start.lock"):
        return any([await _stop_supervisor(home), await server.stop(home)])


async def clear_up(home: Home) -> None:
    """Stops the Postgres that a dead supervisor left, unless someone has started another kernel on it since."""
    from kaijutsu.cluster import server

    with locked(home.run / "start.lock"):
        if control.supervisor_pid(home) is None:
            await server.stop(home)


def address_of(
    host: str | None,
    name: str | None,
    tls_cert: str | None,
    tls_key: str | None,
    proxy: str | None,
    proxy_from: Sequence[str],
) -> Address:
    """What the flags that place the API come to, once checked."""
    cert, key = (path and str(expanded(path).absolute()) for path in (tls_cert, tls_key))
    origin = proxy and proxy.lower().removesuffix("/").removesuffix(":443")
    address = Address(Address().listen if host is None else host, name, cert, key, origin, tuple(proxy_from))
    address.check()
    return address


def listen(settings: Settings) -> socket.socket:
    host, port = settings.address.listen, settings.port
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        if error.errno == errno.EADDRINUSE and settings.any_port:
            return listen(msgspec.structs.replace(settings, port=0, any_port=False))
        if error.errno == errno.EADDRNOTAVAIL:
            raise KjError(f"{host} is not an address of this machine", "give --listen one that is") from error
        problem = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used: {os.strerror(error.errno or 0)}"
        raise KjError(
            f"port {port} {problem}", "choose another with --port, or let --port 0 pick a free one"
        ) from error


def _spawn(
    home: Home, settings: Settings, listener: socket.socket | None, keys: dict[str, str]
) -> subprocess.Popen[bytes]:
    """Keys go through a pipe, since `ps` shows the environment that a process started with."""
    environment = {name: value for name, value in os.environ.items() if name not in keys}
    descriptors = [listener.fileno()] if listener else []
    settings = msgspec.structs.replace(settings, port=listener.getsockname()[1] if listener else None)
    with home.kernel_log.open("ab") as log:
        spawned = subprocess.Popen(
            [sys.executable, "-P", "-m", _SUPERVISOR, msgspec.json.encode(settings), *map(str, descriptors)],
            cwd="/",
            env=environment | {"KJ_HOME": str(home.path)},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=descriptors,
            start_new_session=True,
        )
    assert spawned.stdin
    with spawned.stdin:
        spawned.stdin.write(msgspec.json.encode(Greeting(keys)))
    return spawned


async def _await_workers(home: Home, db: Database, spawned: subprocess.Popen[bytes] | None) -> Supervision:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline and (spawned is None or spawned.poll() is None):
        running = await control.greet(home)
        if running and set(running.worker_ids) <= {worker.id for worker in await turns.workers(db)}:
            return running
        await asyncio.sleep(0.05)
    raise KjError(f"the workers did not start:\n{last_lines(home.kernel_log)}", f"see {home.kernel_log}")


async def _stop_supervisor(home: Home) -> bool:
    pid = control.supervisor_pid(home)
    if pid is None:
        return False
    os.kill(pid, signal.SIGTERM)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while control.supervisor_pid(home):
        if time.monotonic() > deadline:
            raise KjError(f"the supervisor (pid {pid}) has not stopped", f"see {home.kernel_log}, or kill it")
        await asyncio.sleep(0.02)
    return True
