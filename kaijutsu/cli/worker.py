"""A worker under the supervisor: python -m kaijutsu.cli.worker ID LEASE."""

import asyncio
import gc
import os
import signal
import sys

import msgspec

from kaijutsu.cli import console
from kaijutsu.cli.supervisor import start_logging
from kaijutsu.cluster.control import Greeting
from kaijutsu.cluster.home import Home
from kaijutsu.types.errors import KjError
from kaijutsu.worker.loop import serve


async def _hear_supervisor(greeted: asyncio.Event, stop: asyncio.Event) -> None:
    lines = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    async for line in lines:
        os.environ.update(msgspec.json.decode(line, type=Greeting).keys)
        greeted.set()
    greeted.set()
    stop.set()


async def _work(worker_id: str, lease: str) -> None:
    greeted, stop = asyncio.Event(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    hearing = asyncio.create_task(_hear_supervisor(greeted, stop))
    await greeted.wait()
    await serve(Home.from_environment(os.environ), worker_id, float(lease), stop)
    hearing.cancel()


if __name__ == "__main__":
    start_logging()
    try:
        asyncio.run(_work(*sys.argv[1:]))
    except KjError as error:
        console.complain(error)
        sys.exit(error.exit)
    finally:
        # Python would spend seconds collecting what is about to be freed anyway, and `kj down` waits for it.
        gc.freeze()
