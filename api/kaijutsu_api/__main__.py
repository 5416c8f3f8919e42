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
from kaijutsu.cluster.home import Home
from kaijutsu_api.server import create_server

_MOST_FILES = 65536


async def _serve(listener: str, address: str = "{}", alone: str = "") -> None:
    home, ticket = Home.from_environment(os.environ), None if alone else sys.stdin.readline().strip()
    server = create_server(home, msgspec.json.decode(address, type=Address), ticket=ticket)
    # What was imported lives for good. Left in the collector's sight, each full pass over it would stall every feed.
    gc.freeze()

    def watch_supervisor() -> None:
        if not os.read(0, 4096):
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
