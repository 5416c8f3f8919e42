"""A worker and an API server as processes of their own, for a service manager to keep running."""

import asyncio
import faulthandler
import logging
import os
import signal
import socket
import sys
import uuid
from functools import partial
from typing import Annotated

import msgspec

from kaijutsu.cli import launch, watchdog
from kaijutsu.cli.supervisor import start_logging
from kaijutsu.cluster.address import Address
from kaijutsu.cluster.control import Settings
from kaijutsu.types.errors import KjError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, verb
from kaijutsu.verbs.first_run import offer_keys
from kaijutsu.verbs.rc import keep_up

log = logging.getLogger("kaijutsu.worker")


@verb("worker", Effect.WRITE, side=Side.CALLER, show=lambda _: "")
async def worker(
    caller: Caller,
    *,
    lease: Annotated[float, Arg("how long it keeps its turns if it falls silent", "SECONDS", least=1, most=3600)] = 15,
    slots: Annotated[int, Arg("how many jobs it takes at once", "N", least=1, most=4096)] = 256,
    drain: Annotated[float, Arg("how long steps under way may go on once it is stopped", "SECONDS", most=86400)] = 60,
) -> None:
    """Run one worker on the kernel's database, until SIGTERM or Ctrl+C. `kj worker list` shows them all.

    It then takes no more work, finishes each model call and command under way, and hands their turns on.
    A second signal stops it at once. It reads API keys from its own environment.
    """
    from kaijutsu.cli.worker_parts import CHORES, SHELL_WRAPPERS
    from kaijutsu.worker.loop import serve

    await _prepare(caller)
    keep_up(caller)
    await offer_keys(caller)
    start_logging()
    stop, worker_id = asyncio.Event(), str(uuid.uuid4())
    hurry = asyncio.Event()

    def signalled() -> None:
        log.info("stopping now" if stop.is_set() else "draining; a second signal stops it at once")
        (hurry if stop.is_set() else stop).set()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, signalled)
    await caller.aclose()
    log.info("worker %s is starting on %s", worker_id, socket.gethostname())
    # systemd ends a hung worker with SIGABRT, and this logs where it stood.
    faulthandler.enable(2)
    pulse = partial(watchdog.pulse_to_systemd, caller.environ.get("NOTIFY_SOCKET"))
    await serve(caller.home, worker_id, lease, stop, slots, drain, hurry, CHORES, pulse, SHELL_WRAPPERS)


@verb("api", Effect.WRITE, side=Side.CALLER)
async def api(
    caller: Caller,
    *,
    port: Annotated[int, Arg("its port; 0 picks one", "N", most=65535)] = 7413,
    listen: launch.Listen = None,
    name: launch.HostName = None,
    tls_cert: launch.TlsCert = None,
    tls_key: launch.TlsKey = None,
    proxy: launch.Proxy = None,
    proxy_from: launch.ProxyFrom = (),
) -> None:
    """Serve the API and the console on the kernel's database, until SIGTERM or Ctrl+C. Prints its address.

    Any number can run at once, and a client may move from one to another at any moment.
    """
    address = launch.address_of(listen, name, tls_cert, tls_key, proxy, proxy_from)
    await _prepare(caller)
    listener = launch.listen(Settings(0, 0, port, address))
    listener.set_inheritable(True)
    url = address.url(listener.getsockname()[1])
    print(msgspec.json.encode({"api_url": url}).decode() if caller.wants_json else url, flush=True)
    await caller.aclose()
    _become_server(listener, address)


async def _prepare(caller: Caller) -> None:
    if caller.environ.get("KJ_TOKEN", "").strip():
        raise KjError("a service acts as its Postgres role, and KJ_TOKEN is set", "unset KJ_TOKEN")
    caller.home.create()
    await caller.db()


def _become_server(listener: socket.socket, address: Address) -> None:
    """The API imports this package, never the reverse."""
    arguments = [str(listener.fileno()), msgspec.json.encode(address).decode(), "alone"]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "kaijutsu_api", *arguments])
