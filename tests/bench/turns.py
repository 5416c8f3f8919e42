"""A long conversation, beside LangGraph: a turn, a fork, a load, and what is stored."""

import asyncio
import json
import random
import statistics
import time
import uuid
from contextlib import AsyncExitStack

from kaijutsu.kernel import backends, blocks, contexts
from tests.bench.harness import fresh_kernel, report
from tests.bench.stagehand import peer, real_worker

TURNS = 500
TIMED = 40
# Each writes a checkpoint a turn, where we commit four times. Frequent snapshots load faster and store more.
LANGGRAPHS = [("exit", 20), ("exit", 100), ("exit", 1000)]


def exchanges(count):
    """Prompts of 400 characters and replies of 1,600, in words that compress about as prose does."""
    seeded = random.Random(12)
    words = ["".join(seeded.choices("aeioubcdfghklmnprst", k=seeded.randint(2, 9))) for _ in range(4000)]
    return [[" ".join(seeded.choices(words, k=n // 2))[:n] for n in (400, 1600)] for _ in range(count)]


async def stored(db):
    """Tables and their indexes, but for the index of words."""
    sql = """select sum(pg_total_relation_size(oid))::bigint from pg_class
        where relnamespace = 'kernel'::regnamespace and relkind = 'r' and relname not in ('passage', 'wording')"""
    return await db.value(int, sql)


async def timed(work):
    began = time.perf_counter()
    await work
    return 1000 * (time.perf_counter() - began)


async def rc_done(db):
    while await db.value(bool, "select exists (select from kernel.job)"):
        await asyncio.sleep(0.001)


async def settle(db):
    """Finishes what the worker would do in the background, so that none of it falls into anyone else's time."""
    await rc_done(db)
    while not await db.value(bool, "select kj.update_index()"):
        await asyncio.sleep(0.01)


class Ours:
    """One context, which does the same work as a peer when asked in the same way."""

    def __init__(self, db, play, context):
        self.db, self.play, self.context = db, play, context

    async def __call__(self, work, argument):
        taken = await getattr(self, work)(argument)
        await settle(self.db)
        return taken

    async def turns(self, played):
        return [await timed(self.play(self.context, prompt)) for prompt, _ in played]

    async def loads(self, times):
        return [await timed(blocks.read(self.db, self.context)) for _ in range(times)]

    async def forks(self, times):
        return [await timed(self._fork_with_rc()) for _ in range(times)]

    async def _fork_with_rc(self):
        await contexts.fork(self.db, self.context, str(uuid.uuid4()), None, [], [], None, None)
        await rc_done(self.db)


async def in_turn(players, work, batches):
    """Each player's median. They take turns at each batch, since the machine's speed changes by the second."""
    taken = {name: [] for name in players}
    for batch in batches:
        for name, player in players.items():
            taken[name] += await player(work, batch)
    return {name: statistics.median(times) for name, times in taken.items()}


async def figures():
    played = exchanges(10 * TURNS)
    async with fresh_kernel() as (home, db), real_worker(home, db) as (_, play), AsyncExitStack() as stack:
        script = home.path / "instant.toml"
        script.write_text("repeat = true\n" + "".join(f"[[reply]]\ntext = {json.dumps(r)}\n" for _, r in played[:10]))
        await backends.store(db, "instant", "scripted", script=str(script))
        players, stored_by, peers_empty = {}, {}, {}

        async def ours(label, turns):
            player = Ours(db, play, await contexts.create(db, label, "default", "instant/script", None, None))
            await settle(db)
            empty = await stored(db)
            await player("turns", played[:turns])
            await db.values("select kj.prune_deltas('0')")
            players[label], stored_by[label] = player, (await stored(db) - empty) / (2000 * turns)

        await ours("young", 1)
        await ours("ours", TURNS - TIMED)
        await ours("larger", 10 * TURNS - TIMED)
        for settings in LANGGRAPHS:
            players[settings] = do = await stack.enter_async_context(peer(home, db, "langgraph", *settings))
            peers_empty[settings] = await do("stored")
            await do("turns", played[: TURNS - TIMED])

        # As autovacuum would have by now. Left to itself, it would start in the middle of someone's time.
        await db.values("vacuum analyze")
        for settings in LANGGRAPHS:
            await players[settings]("vacuum")

        found = {"stored": stored_by}
        last = [played[start : start + 10] for start in range(TURNS - TIMED, TURNS, 10)]
        found["turn"] = await in_turn(players, "turns", last)
        del players["young"]
        for settings, empty in peers_empty.items():
            stored_by[settings] = (await players[settings]("stored") - empty) / (2000 * TURNS)
        assert len(await blocks.read(db, "ours")) >= 2 * TURNS == await players[LANGGRAPHS[0]]("messages")
        found["load"] = await in_turn(players, "loads", [5] * 8)
        found["fork"] = await in_turn(players, "forks", [10] * 5)
        return found


async def measure():
    found = await figures()
    for settings in LANGGRAPHS:
        print("  LangGraph", settings, {work: round(by[settings], 1) for work, by in found.items()})
    us = {work: by["ours"] for work, by in found.items()}
    best = {work: min(by[settings] for settings in LANGGRAPHS) for work, by in found.items()}

    def beside(what, work, times):
        figure = f"{us[work]:.1f} / {best[work]:.1f} ms: {best[work] / us[work]:.1f}x"
        return report(f"{what}, ours / LangGraph's best", figure, best[work] / us[work], times, at_least=True)

    early = found["turn"]["young"]
    held = [
        beside("Turn 500", "turn", 3),
        report("Turn 500 / our turn 20", f"{us['turn']:.1f} / {early:.1f} ms", us["turn"] / early, 1.5),
        beside("Fork 1,000 messages, with its rc", "fork", 20),
        beside("Load 1,000 messages", "load", 3),
        report(
            "Stored per byte, ours / LangGraph's best", f"{us['stored']:.2f} / {best['stored']:.2f}", us["stored"], 3.5
        ),
    ]
    for work, limit in (("turn", 10), ("fork", 10), ("load", 10), ("stored", 1.05)):
        larger = found[work]["larger"]
        growth = larger / us[work]
        held.append(report(f"At ten times the size: {work}", f"{larger:.2f}: {growth:.2f}x", growth, limit))
    return all(held)
