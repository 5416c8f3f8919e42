"""Streaming: deltas stored beside DBOS, and many turns at once."""

import asyncio
import json
import time
from datetime import timedelta

import msgspec

from kaijutsu.kernel import backends, contexts, turns, work
from kaijutsu.types.work import Delta, TurnJob
from tests.bench.harness import fresh_kernel, report
from tests.bench.stagehand import peer, real_worker
from tests.support.anthropic import says, stream

STREAMS = 16
TOKEN = "token "
WAL = "select (pg_current_wal_insert_lsn() - '0/0')::bigint"


async def created(db, count, model):
    return [await contexts.create(db, f"{model}-{n}", "scribe", f"{model}/m", None, None) for n in range(count)]


async def scripted(home, db, name, tokens, pace):
    script = home.path / f"{name}.toml"
    script.write_text(f'pace = {pace:f}\n[[reply]]\ntext = "{TOKEN * tokens}"\n')
    await backends.store(db, name, "scripted", script=str(script))
    return await created(db, STREAMS, name)


async def through_the_worker(home, db):
    """A model that outruns the worker's batches, so several of its deltas share a row."""
    async with real_worker(home, db) as (_, play):
        playing = await scripted(home, db, "fast", 10_000, 1e-6)
        began = time.perf_counter()
        await asyncio.gather(*(play(context, "go") for context in playing))
        taken = time.perf_counter() - began
    # Only what was stored while it streamed, not what arrived with the whole reply.
    return await db.value(int, "select sum(length(text)) from kernel.delta") / len(TOKEN) / taken


async def a_row_each(home, db, batches=1000):
    """The worker's own call with no pause between batches, and every delta a row and a version of its own."""
    for context in await scripted(home, db, "rows", 1, 0):
        await turns.drive(db, context, "go")
    leases = []
    while jobs := await work.claim(db, "00000000-0000-0000-0000-000000000001", timedelta(hours=1), STREAMS):
        for job in jobs:
            holder = work.Holder(db, job.lease, lambda _: None)
            await (holder.next_step() if isinstance(job, TurnJob) else holder.finish_rc())
            leases += [job.lease] * isinstance(job, TurnJob)
    batch = [Delta(lease, None, "text", TOKEN) for lease in leases]
    opened = await work.append_deltas(db, batch)
    batch = [msgspec.structs.replace(delta, block=block) for delta, block in zip(batch, opened, strict=True)]
    before, began = await db.value(int, WAL), time.perf_counter()
    for _ in range(batches):
        assert await work.append_deltas(db, batch) == opened
    taken = time.perf_counter() - began
    return batches * STREAMS / taken, (await db.value(int, WAL) - before) / (batches * STREAMS)


async def at_once(count, tokens=200):
    """Through the real SDK. No reply gets its first word until every turn has asked."""
    everyone = asyncio.Barrier(count)

    async def answer(reader, writer):
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        if b"/v1/messages" not in head:  # The worker is asking for the model's limits.
            writer.write(b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n")
            writer.close()
            return
        await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n")
        await everyone.wait()
        for event in stream(says("token\n" * tokens)):
            writer.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
            await asyncio.sleep(0.05)
        writer.close()

    provider = await asyncio.start_server(answer, "127.0.0.1", 0, backlog=count)
    async with provider, fresh_kernel() as (home, db), real_worker(home, db) as (worker, play):
        await backends.store(
            db, "slow", "anthropic", base_url=f"http://127.0.0.1:{provider.sockets[0].getsockname()[1]}"
        )
        everything = asyncio.gather(*[play(context, "go") for context in await created(db, count, "slow")])
        most = 0
        while not everything.done():
            most = max(most, worker.memory_info().rss)
            await asyncio.wait([everything], timeout=0.2)
        await everything
        return await db.value(int, "select count(*) from kj.model_calls where state <> 'done'"), most / 1e6


async def measure():
    async with fresh_kernel() as (home, db):
        streamed = await through_the_worker(home, db)
        rate, wal = await a_row_each(home, db)
        async with peer(home, db, "dbos", STREAMS) as do:
            dbos = await do("stream", 300)

    def beside(what, ours):
        times = ours / dbos["rate"]
        return report(what, f"{ours:,.0f} / {dbos['rate']:,.0f}: {times:.1f}x", times, 8, at_least=True)

    held = [
        beside("Deltas a second through the worker, ours / DBOS", streamed),
        beside("The same with a row for each, ours / DBOS", rate),
        report("WAL for each of those rows, ours / DBOS", f"{wal:.0f} / {dbos['wal']:.0f} bytes", wal, 350),
    ]
    failed, megabytes = await at_once(200)
    held.append(report("200 turns streaming on one worker: failed calls", str(failed), failed, 0))
    held.append(report("200 turns streaming on one worker: memory", f"{megabytes:.0f} MB", megabytes, 400))
    return all(held)
