"""The kernel-wide feed among 11,000 contexts, through the API's real process."""

import asyncio
import json
import random
import statistics
import time
from contextlib import suppress

import psutil
from websockets.asyncio.client import connect

from kaijutsu.cluster import server
from tests.bench.harness import fresh_kernel, report
from tests.bench.sockets import served
from tests.support.kernel import Kernel

CONTEXTS, CHANGES, IDLE_SECONDS = 11_000, 60, 20


def fill(kernel):
    """Each has a block and a gist, and was last used a day ago."""
    kernel.create()
    for start in range(0, CONTEXTS, 500):
        sql = """select count(kj.say(kj.create_context('c' || n, 'coder', 'fake/model', '/home/someone/project')::text,
            'Find out why the retry of job ' || n || ' is never sent.')) from generate_series(%s::integer, %s) n"""
        kernel.run(sql, start, start + 499)
        kernel.run("delete from kernel.job")
        kernel.run("analyze kernel.context, kernel.head, kernel.job")
    kernel.run("""insert into kernel.gist select id, '{}', 'Find out why the retry of the job is never sent.',
        '{retry,job,sent,find}', '{}', '{}' from kernel.context""")
    kernel.run("insert into kernel.indexed select context_id, version, false from kernel.head")
    kernel.set_clock_ahead("1 day")
    kernel.run("vacuum analyze")


async def share_of_a_core(processes, kernel):
    """While a worker's heartbeat commits something every five seconds."""

    def used():
        total = 0
        for process in processes():
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
        return total

    began = used()
    for _ in range(IDLE_SECONDS // 5):
        kernel.run("select pg_current_xact_id()")
        await asyncio.sleep(5)
    return (used() - began) / IDLE_SECONDS * 100


async def latencies(feed, kernel):
    """Half of the changes come on the heels of the one before, which is when the feed is resting."""
    dice, times = random.Random(1), []
    for number in range(CHANGES):
        await asyncio.sleep(number % 2 * dice.uniform(0, 0.5))
        label = f"c{dice.randrange(CONTEXTS)}"
        kernel.say("Any news?", label)
        began = time.perf_counter()
        while label not in [context["label"] for context in json.loads(await feed.recv())["contexts"]]:
            pass
        times.append((time.perf_counter() - began) * 1000)
    return times


async def follow():
    async with fresh_kernel() as (home, _), served(home) as (api, address):
        with Kernel(home.database_url) as kernel:
            fill(kernel)
            headers = {"authorization": "Bearer " + kernel.value("select token from kj.add_key('hajime')")}
            postgres = server.postmaster(home)

            def opened(query):
                return connect(f"ws://{address}/v1/feed{query}", additional_headers=headers, proxy=None, max_size=None)

            def processes():
                return [api, postgres, *postgres.children()]

            kernel.run("checkpoint")
            alone, began = await share_of_a_core(processes, kernel), time.perf_counter()
            async with opened("?horizon=100&seat=console") as feed:
                first, took = len(await feed.recv()) / 1000, time.perf_counter() - began
                async with opened("") as everything:
                    whole = len(await everything.recv()) / 1000
                what = f"First message of {CONTEXTS:,} contexts, console's / whole"
                held = [report(what, f"{first:.0f} / {whole:,.0f} KB, in {took:.1f} s", first, 100)]
                times = await latencies(feed, kernel)
                figure, p95 = f"{statistics.median(times):.0f}", statistics.quantiles(times, n=20)[-1]
                held.append(
                    report("Commit to the kernel-wide feed, median / p95", f"{figure} / {p95:.0f} ms", p95, 250)
                )
                cost = await share_of_a_core(processes, kernel) - alone
                held.append(report("An idle follower, in the API and Postgres", f"{cost:.2f}% of a core", cost, 1))
            return all(held)
