"""A turn of a context that sends only its last 40 blocks, at two lengths."""

from kaijutsu.kernel import backends, contexts
from tests.bench.harness import fresh_kernel, medians, report
from tests.bench.stagehand import real_worker
from tests.bench.turns import settle


async def measure():
    async with fresh_kernel() as (home, db), real_worker(home, db) as (_, play):
        script = home.path / "instant.toml"
        script.write_text('repeat = true\n[[reply]]\ntext = "Noted."\n')
        await backends.store(db, "instant", "scripted", script=str(script))

        async def filled(blocks):
            context = await contexts.create(db, f"of-{blocks}", "default", "instant/script", None, None)
            for _ in range(blocks // 200):
                await db.values("select kj.say($1, repeat('word ', 50) || n) from generate_series(1, 200) n", context)
            await db.values("select label from kj.set_window($1, last => 40)", context)
            return lambda number: play(context, f"Prompt {number}")

        turns = [await filled(2_000), await filled(20_000)]
        await settle(db)
        await db.values("vacuum analyze")
        short, long = await medians(*turns, rounds=60)
    return report("A windowed turn at 20,000 blocks / at 2,000", f"{long:.1f} / {short:.1f} ms", long / short, 1.5)
