"""Serves the API on a socket that the supervisor has bound: python -m kaijutsu_api FD."""

import asyncio
import os
import socket
import sys

import uvicorn

from kaijutsu.cluster.home import Home
from kaijutsu_api.app import create_app


async def _serve(listener: socket.socket) -> None:
    app = create_app(Home.from_environment(os.environ).database_url)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none"))

    def watch_supervisor() -> None:
        if not os.read(0, 4096):
            asyncio.get_running_loop().remove_reader(0)
            server.should_exit = True

    asyncio.get_running_loop().add_reader(0, watch_supervisor)
    await server.serve([listener])


asyncio.run(_serve(socket.socket(fileno=int(sys.argv[1]))))
