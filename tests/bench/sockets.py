"""Times a delta from its commit to websocket clients, and weighs idle sockets, on the API's real process."""

import asyncio
import json
import resource
import socket
import statistics
import subprocess
import sys
import time
from contextlib import AsyncExitStack, asynccontextmanager

import psutil
from websockets.asyncio.client import connect
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from kaijutsu.client.http import HttpClient
from kaijutsu.kernel import work
from kaijutsu.types.wire import BlockPage
from tests.bench.forks import fill
from tests.bench.harness import fresh_kernel, medians, report
from tests.support.kernel import Kernel

FOLLOWERS, DELTAS, PACE_SECONDS, IDLE = 100, 1000, 0.02, 1000


@asynccontextmanager
async def served(home):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "kaijutsu_api", str(listener.fileno())]
        options = {"env": {"KJ_HOME": str(home.path)}, "stdin": subprocess.PIPE, "pass_fds": [listener.fileno()]}
        with subprocess.Popen(command, **options) as server:
            # It waits for its supervisor's ticket, which only dictation uses.
            server.stdin.write(b"\n")
            server.stdin.flush()
            yield psutil.Process(server.pid), f"127.0.0.1:{listener.getsockname()[1]}"


async def opened(stack, address, token, path):
    headers = {"authorization": f"Bearer {token}"}
    feed = await stack.enter_async_context(connect(f"ws://{address}{path}", additional_headers=headers, proxy=None))
    assert "version" in json.loads(await feed.recv())
    return feed


class Follower(asyncio.Protocol):
    """Notes when bytes arrive and reads them afterwards, so that many in one process do not delay each other."""

    def __init__(self, address, token, path):
        self._websocket, self._received = ClientProtocol(parse_uri(f"ws://{address}{path}")), []
        self._request, self._greeted = self._websocket.connect(), asyncio.Event()
        self._request.headers["authorization"] = f"Bearer {token}"

    @classmethod
    async def open(cls, stack, address, *rest):
        loop = asyncio.get_running_loop()
        transport, follower = await loop.create_connection(lambda: cls(address, *rest), *address.split(":"))
        stack.callback(transport.close)
        await follower._greeted.wait()
        return follower

    def connection_made(self, transport):
        self._transport = transport
        self._websocket.send_request(self._request)
        transport.writelines(self._websocket.data_to_send())

    def data_received(self, data):
        if not self._greeted.is_set():
            self._websocket.receive_data(data)
            self._greeted.set()
            return
        self._received.append((time.perf_counter(), data))
        # The server drops a follower that answers no ping. No byte of the messages here could be taken for one.
        if payload := data.partition(b"\x89\x04")[2][:4]:
            self._websocket.send_pong(payload)
            self._transport.writelines(self._websocket.data_to_send())

    def arrivals(self):
        arrived = []
        for at, data in self._received:
            self._websocket.receive_data(data)
            for frame in self._websocket.events_received():
                if isinstance(frame, Frame) and frame.opcode is Opcode.TEXT:
                    arrived += [(int(event["text"]), at) for event in json.loads(frame.data)["events"]]
        assert [number for number, _ in arrived] == list(range(DELTAS))
        return arrived


async def latencies(db, kernel, address, token):
    """In milliseconds, for every delta at every follower. The deltas are written and rung as a worker does it."""
    held = kernel.calling()
    block, committed = held.append(""), []

    async with AsyncExitStack() as stack:
        path = f"/v1/contexts/main/feed?after={kernel.version()}"
        followers = [await Follower.open(stack, address, token, path) for _ in range(FOLLOWERS)]
        # A console that watches the whole kernel meanwhile.
        news = await opened(stack, address, token, "/v1/feed")
        stack.callback(asyncio.create_task(drain(news)).cancel)
        for number in range(DELTAS):
            sql, (context, fence) = "select kj_worker.append_deltas($1, $2, $3, '{text}', $4)", held.lease
            await db.values(sql, [context], [fence], [block], [f"{number:24}"])
            committed.append(time.perf_counter())
            await work.ring(db, [context])
            await asyncio.sleep(PACE_SECONDS)
        await asyncio.sleep(2)
        return [(at - committed[number]) * 1000 for follower in followers for number, at in follower.arrivals()]


async def drain(feed):
    async for _ in feed:
        pass


async def measure():
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    async with fresh_kernel() as (home, db), served(home) as (server, address), AsyncExitStack() as stack:
        kernel = stack.enter_context(Kernel(home.database_url))
        first, second = (kernel.value("select token from kj.add_key('hajime')") for _ in range(2))
        kernel.create()
        client = await stack.enter_async_context(HttpClient(f"http://{address}", first))
        await client.context("main")

        began = sum(server.cpu_times()[:2])
        cuts = statistics.quantiles(await latencies(db, kernel, address, first), n=100)
        print(
            f"The API's processor time for each delta: {(sum(server.cpu_times()[:2]) - began) * 1000 / DELTAS:.1f} ms"
        )
        what = f"Commit to each of {FOLLOWERS} websockets, median / p99"
        held = [report(what, f"{cuts[49]:.1f} / {cuts[98]:.1f} ms", cuts[98], 25)]

        # Each on a context of its own and on the roster, which is the dearest way to be idle.
        kernel.run("select count(kj.create_context('idle-' || n)) from generate_series(1, %s) n", IDLE)
        async with AsyncExitStack() as idle:
            before = server.memory_info().rss
            for number in range(1, IDLE + 1):
                await opened(idle, address, second, f"/v1/contexts/idle-{number}/feed?seat=bench")
            server.cpu_percent()
            await asyncio.sleep(20)
            added, busy = (server.memory_info().rss - before) / 1e6, server.cpu_percent()
        held.append(report(f"{IDLE:,} idle sockets", f"{added:.0f} MB more, {busy:.0f}% of a core", added, 150))

        kernel.run("select kj.create_context('long')")
        await fill(db, "long", 10_000)
        whole, newest = await medians(
            lambda _: client.request(BlockPage, "GET", "/v1/contexts/long/blocks?limit=10000"),
            lambda _: client.request(BlockPage, "GET", "/v1/contexts/long/blocks?limit=200&newest=true"),
            rounds=10,
        )
        held.append(
            report("10,000 blocks over HTTP, all / the newest 200", f"{whole:.0f} / {newest:.0f} ms", whole, 1000)
        )
        return all(held)
