"""Serves the API on a socket that the supervisor or `kj api` has bound: python -m kaijutsu_api FD [ADDRESS [alone]]."""

import asyncio
import gc
import logging
import os
import resource
import signal
import socket
import sys
from contextlib import suppress

import msgspec

from kaijutsu.cluster.address import Address
from kaijutsu.cluster.control import Greeting
from kaijutsu.cluster.home import Home
from kaijutsu.providers import keys
from kaijutsu_api.server import create_server

_MOST_FILES = 65536


async def _serve(listener: str, address: str = "{}", alone: str = "") -> None:
    server = create_server(Home.from_environment(os.environ), msgspec.json.decode(address, type=Address))
    # What was imported lives for good. Left in the collector's sight, each full pass over it would stall every feed.
    gc.freeze()

    unread = bytearray()

    def watch_supervisor() -> None:
        heard = os.read(0, 65536)
        *lines, unread[:] = (unread + heard).split(b"\n")
        for line in lines:
            # For the transcriber, which is the one model that this process calls.
            keys.hold(msgspec.json.decode(line, type=Greeting).keys)
        if not heard:
            asyncio.get_running_loop().remove_reader(0)
            server.should_exit = True

    if not alone:
        asyncio.get_running_loop().add_reader(0, watch_supervisor)
    # uvicorn raises the signal again once it has drained, which would make an orderly stop look like a crash.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, server.handle_exit)
    await server.serve([socket.socket(fileno=int(listener))])


def _allow_many_sockets() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        most = _MOST_FILES if hard == resource.RLIM_INFINITY else min(_MOST_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, most), hard))


logging.basicConfig(level=logging.WARNING, format="%(asctime)s [%(process)d] %(name)s: %(message)s")
_allow_many_sockets()
asyncio.run(_serve(*sys.argv[1:]))
