"""A real worker process beside a benchmark's kernel, and the peers on the same Postgres."""

import asyncio
import json
import os
import sys
import uuid
from contextlib import asynccontextmanager
from pathlib import Path

import psutil

from kaijutsu.kernel import feed, turns
from kaijutsu.kernel.doorbell import CONTEXT_CHANNEL, Doorbell

PEERS = Path(sys.prefix, "peers", "bin", "python")


@asynccontextmanager
async def real_worker(home, db):
    """Gives the worker's process, and a function that plays one whole turn."""
    with home.kernel_log.open("ab") as log:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "kaijutsu.cli.worker", str(uuid.uuid4()), "15"),
            stdin=asyncio.subprocess.PIPE,
            stderr=log,
            env=os.environ | {"KJ_HOME": str(home.path)},
        )
    process.stdin.write(b"{}\n")
    try:
        while not await turns.workers(db):
            assert process.returncode is None, home.kernel_log.read_text()
            await asyncio.sleep(0.05)
        async with Doorbell(home.database_url, CONTEXT_CHANNEL) as doorbell:

            async def play(context_id, prompt):
                turn = await turns.drive(db, context_id, prompt)
                ended = await feed.until(doorbell, context_id, lambda: turns.find(db, turn), lambda t: t.ended_at)
                assert ended.state == "completed", ended.error

            yield psutil.Process(process.pid), play
    finally:
        process.stdin.close()
        await process.wait()


@asynccontextmanager
async def peer(home, db, name, *settings):
    """Gives a function that has the peer do some named work, and returns its answer."""
    assert PEERS.exists(), "`make bench` installs the peers"
    database = f"peer_{uuid.uuid4().hex}"
    await db.values(f"create database {database}")
    process = await asyncio.create_subprocess_exec(
        *(PEERS, Path(__file__).with_name("peers") / "run.py", name, home.embedded_url(database), *map(str, settings)),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
    )

    async def do(*work):
        process.stdin.write(json.dumps(work).encode() + b"\n")
        return json.loads(await process.stdout.readline())

    try:
        yield do
    finally:
        process.stdin.close()
        await process.wait()
