"""Times forks and deep reads."""

from kaijutsu.kernel import blocks, contexts
from tests.bench.harness import fresh_kernel, medians, report

_BATCH = 100


async def fill(db, label, count):
    # In small transactions, since each version that one leaves uncommitted slows its next.
    for start in range(0, count, _BATCH):
        sql = "select count(kj.say($1, repeat(md5(n::text), 8))) from generate_series(1, $2::int) n"
        await db.values(sql, label, min(_BATCH, count - start))


async def size(db):
    sql = """select sum(pg_total_relation_size(oid))::bigint from pg_class
        where relnamespace = 'kernel'::regnamespace and relkind = 'r' """
    return await db.value(int, sql)


async def measure_on(db):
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


async def measure():
    async with fresh_kernel() as (_, db):
        return await measure_on(db)
