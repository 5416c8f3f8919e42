"""A worker under the supervisor: python -m kaijutsu.cli.worker ID LEASE [PIPE]."""

import asyncio
import faulthandler
import gc
import os
import signal
import sys
from functools import partial

import msgspec

from kaijutsu.cli import console, watchdog
from kaijutsu.cli.supervisor import start_logging
from kaijutsu.cli.worker_parts import CHORES, SHELL_WRAPPERS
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


async def _work(worker_id: str, lease: str, pipe: str | None = None) -> None:
    """It pulses on the pipe to show that it has not hung."""
    if pipe:
        os.set_inheritable(int(pipe), False)
    greeted, stop = asyncio.Event(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    hearing = asyncio.create_task(_hear_supervisor(greeted, stop))
    await greeted.wait()
    pulse = partial(watchdog.pulse, int(pipe)) if pipe else lambda: None
    home = Home.from_environment(os.environ)
    await serve(home, worker_id, float(lease), stop, chores=CHORES, pulse=pulse, shell_wrappers=SHELL_WRAPPERS)
    hearing.cancel()


if __name__ == "__main__":
    start_logging()
    # The supervisor asks where a hung worker stands before it kills it.
    faulthandler.register(signal.SIGUSR1)
    try:
        asyncio.run(_work(*sys.argv[1:]))
    except KjError as error:
        console.complain(error)
        sys.exit(error.exit)
    finally:
        # Python would spend seconds collecting what is about to be freed anyway, and `kj down` waits for it.
        gc.freeze()
