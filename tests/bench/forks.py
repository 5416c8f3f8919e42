"""Times forks and deep reads on a fresh embedded kernel, with its default, durable settings: make bench."""

import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from kaijutsu.cluster import schema, server
from kaijutsu.cluster.home import Home
from kaijutsu.kernel import blocks, contexts
from kaijutsu.kernel.database import Database

_BATCH = 100


async def fill(db, label, count):
    # In small transactions, since each version that one leaves uncommitted slows its next.
    for start in range(0, count, _BATCH):
        sql = "select count(kj.say($1, repeat(md5(n::text), 8))) from generate_series(1, $2::int) n"
        await db.values(sql, label, min(_BATCH, count - start))


async def medians(*works, rounds):
    """Interleaved, so that whatever else the machine is doing falls on all alike."""
    times = [[] for _ in works]
    for number in range(rounds + 10):
        for work, taken in zip(works, times, strict=True):
            began = time.perf_counter()
            await work(number)
            taken.append((time.perf_counter() - began) * 1000)
    return [statistics.median(taken[10:]) for taken in times]


async def size(db):
    sql = """select sum(pg_total_relation_size(oid))::bigint from pg_class
        where relnamespace = 'kernel'::regnamespace and relkind = 'r' """
    return await db.value(int, sql)


def report(what, figure, value, limit):
    print(f"{what:58}{figure:36}{'ok' if value <= limit else 'MISSED'} (at most {limit})")
    return value <= limit


async def measure(db):
    def fork(source, label):
        return contexts.fork(db, source, label, None, [], [], None, None)

    for label in ("small", "huge", "flat", "deep-0"):
        await contexts.create(db, label, "default", None, None, None)
    await fill(db, "small", 100)
    await fill(db, "flat", 1000)
    for depth in range(200):
        await fill(db, f"deep-{depth}", 5)
        await fork(f"deep-{depth}", f"deep-{depth + 1}")

    async def reads(when):
        assert len(await blocks.read(db, "deep-200")) == len(await blocks.read(db, "flat")) == 1000
        flat, deep = await medians(lambda _: blocks.read(db, "flat"), lambda _: blocks.read(db, "deep-200"), rounds=50)
        return report(
            f"1,000 blocks, flat / 200 ancestors, {when}",
            f"{flat:.1f} / {deep:.1f} ms: {deep / flat:.2f}x",
            deep / flat,
            5,
        )

    held = [await reads("alone")]
    await fill(db, "huge", 100_000)
    held.append(await reads("beside 100,000"))
    await db.values("analyze")
    held.append(await reads("that, analysed"))

    small, huge = await medians(lambda n: fork("small", f"s{n}"), lambda n: fork("huge", f"h{n}"), rounds=200)
    held.append(
        report("A fork of 100 / 100,000 blocks", f"{small:.2f} / {huge:.2f} ms: {huge / small:.2f}x", huge / small, 2)
    )
    before = await size(db)
    for number in range(1000):
        await fork("huge", f"sized-{number}")
    added = (await size(db) - before) / 1000
    held.append(report("Stored by a fork of 100,000 blocks, with indexes", f"{added:.0f} bytes", added, 4096))
    return all(held)


async def main():
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder, "home"))
        home.create()
        await server.start(home)
        try:
            async with Database(home.database_url) as db:
                await schema.migrate(db)
                # Statistics are gathered only where the benchmark says so.
                await db.values("alter system set autovacuum = off")
                await db.values("select pg_reload_conf()")
                return await measure(db)
        finally:
            await server.stop(home)


if __name__ == "__main__":
    sys.exit(0 if asyncio.run(main()) else 1)
