"""Times search, and measures its recall and what indexing costs a turn.

BENCH_BLOCKS is the size. The blocks are paragraphs of the Python sources that are installed here. Their vectors are
made up, since a model needs about twenty minutes for 100,000; BENCH_REAL_VECTORS=1 waits for the real ones.
"""

import asyncio
import math
import os
import random
import re
import statistics
import sysconfig
import time
import uuid
import zlib
from contextlib import asynccontextmanager
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np

from kaijutsu.kernel import backends, contexts, search
from kaijutsu.kernel.database import Database
from kaijutsu.providers.embeddings import LocalModel
from kaijutsu.types.search import Filters
from kaijutsu.worker.loop import serve
from tests.bench.harness import fresh_kernel, report

BLOCKS = int(os.environ.get("BENCH_BLOCKS", 100_000))
IS_REAL = bool(os.environ.get("BENCH_REAL_VECTORS"))
MODEL = os.environ.get("TEST_EMBEDDING_MODEL", "Xenova/all-MiniLM-L6-v2")
_PER_CONTEXT = 100
_QUERIES = 100
_STREAMS = 20
_HOLD_INDEXING = "select pg_advisory_xact_lock(hashtextextended('kaijutsu.index', 0))"


@cache
def corpus():
    """Each distinct paragraph, with the file that it is from."""
    found = {}
    for root in ("stdlib", "purelib"):
        for path in sorted(Path(sysconfig.get_path(root)).rglob("*.py")):
            for paragraph in path.read_text(errors="replace").replace("\0", "").split("\n\n"):
                if 120 <= len((text := " ".join(paragraph.split())).encode()) <= 600 and re.search("[a-z]{3} ", text):
                    found[text] = path
                if len(found) == BLOCKS:
                    return found
    raise SystemExit(f"the Python sources here have only {len(found)} paragraphs")


@cache
def _direction(name):
    return np.random.default_rng(zlib.crc32(name.encode())).standard_normal(384, dtype=np.float32) / math.sqrt(384)


def made_up(text, path):
    """Near those with the same words, and those from the same file and folder."""
    words = sum((_direction(word) for word in set(re.findall(r"[a-z]{3,}", text.lower()))), _direction(""))
    return (words / np.linalg.norm(words) + 0.7 * _direction(str(path)) + 0.4 * _direction(str(path.parent))).tolist()


async def write(db):
    """Contexts of 100 blocks. A fifth of them are under c0."""
    texts = list(corpus())
    for number, start in enumerate(range(0, BLOCKS, _PER_CONTEXT)):
        await contexts.create(db, f"c{number}", "default", None, None, None)
        if 0 < start < BLOCKS / 5:
            await contexts.move(db, f"c{number}", "c0")
        sql = "select count(kj.say($1, text)) from unnest($2::text[]) text"
        await db.values(sql, f"c{number}", texts[start : start + _PER_CONTEXT])


@asynccontextmanager
async def working(home):
    stop = asyncio.Event()
    task = asyncio.create_task(serve(home, str(uuid.uuid4()), 15, stop))
    try:
        yield
    finally:
        stop.set()
        await task


async def until(db, sql):
    while not await db.value(bool, sql):
        await asyncio.sleep(0.02)


async def streaming(home, db):
    """The same turns, as fast as they can go, with a backlog of words and vectors to index and with indexing held."""
    script = home.path / "script.toml"
    script.write_text(f'repeat = true\npace = 0.0001\n[[reply]]\ntext = "{"word " * 10_000}"')
    await backends.store(db, "script", "scripted", script=str(script))

    async def play(round):
        labels = [f"s{round}-{number}" for number in range(_STREAMS)]
        for label in labels:
            await contexts.create(db, label, "default", "script/any", None, None)
        await until(db, "select not exists (select from kernel.job)")
        began = time.perf_counter()
        await db.values("select count(kj.drive(label, 'go')) from unnest($1::text[]) label", labels)
        await until(db, "select not exists (select from kernel.job)")
        return time.perf_counter() - began

    progress = "select (select count(*) from kernel.passage) + (select sum(embedded_upto) from kernel.embedder)::bigint"
    times, steps = {True: [], False: []}, 0
    async with working(home), Database(db.url) as holder:
        async with holder.connection() as connection, connection.transaction():
            await connection.execute(_HOLD_INDEXING)
            await until(db, "select not exists (select from kernel.job)")
        for round, is_indexing in enumerate([True, False] * 5):
            await search.set_model(db, MODEL if is_indexing else None, is_local=True)
            await until(db, "select meaning not in ('starting', 'no worker') from kj.index_status(false)")
            assert (status := await search.status(db)).meaning != "failing", status.problem
            async with holder.connection() as connection, connection.transaction():
                if not is_indexing:
                    await connection.execute(_HOLD_INDEXING)
                before = await db.value(int, progress)
                times[is_indexing].append(await play(round))
                steps += await db.value(int, progress) - before
    assert steps, "nothing was indexed meanwhile"
    beside, alone = statistics.mean(times[True]), statistics.mean(times[False])
    figure = f"{alone:.2f} / {beside:.2f} s: {beside / alone - 1:+.1%}"
    return report(f"{_STREAMS} turns streaming, alone / beside indexing", figure, beside / alone, 1.1)


async def index(db, embed):
    began = time.perf_counter()
    while not await search.update_index(db, 1):
        pass
    print(f"Words and gists took {time.perf_counter() - began:.0f} s more")
    await search.set_model(db, MODEL if IS_REAL else "made/up", is_local=True)
    [probe] = await embed(["probe"])
    await search.store_vectors(db, await search.embedding_work(db, 0), probe, [])
    # The graph is built at the end, by the same steps as when it grows a row at a time, but several times faster.
    table = f"embedding_{await db.value(int, 'select embedder_id from kernel.meaning')}"
    graph = await db.value(str, "select indexdef from pg_indexes where indexname = $1", f"{table}_vector_idx")
    await db.values(f"drop index kernel.{table}_vector_idx")
    while (work := await search.embedding_work(db, 200)).wordings:
        await search.store_vectors(db, work, probe, await embed([wording.text for wording in work.wordings]))
    async with db.connection() as connection:
        await connection.execute(f"set maintenance_work_mem = '1GB'; {graph}; analyze")


def embedder(model):
    async def embed(texts, paths=None):
        if IS_REAL:
            return await model.embed(MODEL, texts)
        return [made_up(text, (paths or corpus()).get(text, Path())) for text in texts]

    return embed


async def ask(db, embed):
    """Runs of one to eight words from random paragraphs, each with its vector in place."""
    dice, paths, texts = random.Random(1), {}, list(corpus())
    while len(paths) < _QUERIES:
        words = re.findall(r"[A-Za-z_]{2,}", text := dice.choice(texts))
        start = dice.randrange(len(words))
        paths[" ".join(words[start : start + dice.randint(1, 8)])] = corpus()[text]
    for query in paths:
        await search.embed_query(db, query)
    [probe] = await embed(["probe"])
    while (work := await search.embedding_work(db, 0)).questions:
        await search.store_vectors(db, work, probe, await embed(work.questions, paths))
    return list(paths)


async def nearest(db, query, labels):
    """By brute force, in a query that shares nothing with the one that is measured."""
    table = f"kernel.embedding_{await db.value(int, 'select embedder_id from kernel.meaning')}"
    sql = f"""select p.block_id, min(e.vector <=> (select kernel.question_vector($1)::halfvec))
        from kernel.passage p join {table} e using (wording_id)
        where $2::text[] is null or p.block_id in (
          select block_id from kernel.revision r join kernel.context c on c.id = r.context_id where label = any ($2))
        group by 1 having min(e.vector <=> (select kernel.question_vector($1)::halfvec)) <= 0.8 order by 2 limit 10"""
    return set(await db.values(sql, query, labels))


async def searching(db, embed):
    held, fifth = [], [f"c{number}" for number in range(math.ceil(BLOCKS / 5 / _PER_CONTEXT))]
    half = [f"c{number}" for number in range(BLOCKS // 2 // _PER_CONTEXT, math.ceil(BLOCKS / _PER_CONTEXT))]
    # What was streamed afterwards is no part of the corpus.
    end = await db.value(datetime, "select min(created_at) from kj.contexts where label like 's%'")
    for what, filters, labels in [
        ("no filter", Filters(), None),
        ("one context", Filters(context="c1"), ["c1"]),
        ("a fifth of them", Filters(subtree="c0"), fifth),
        ("the newer half", Filters(since=(await contexts.find(db, half[0])).created_at, until=end), half),
    ]:
        times, kept, wanted = [], 0, 0
        queries = await ask(db, embed)
        for query in queries:
            began = time.perf_counter()
            await search.search(db, query, "fused", filters, 10, 60)
            times.append((time.perf_counter() - began) * 1000)
        for query in queries[: _QUERIES // 2]:
            exact = await nearest(db, query, labels)
            kept += len(exact & {hit.block_id for hit in await search.search(db, query, "meaning", filters, 10, 60)})
            wanted += len(exact)
        p95, recall = statistics.quantiles(times, n=20)[-1], kept / wanted
        figure = f"{statistics.median(times):.0f} / {p95:.0f} ms"
        held.append(report(f"Fused search of {BLOCKS:,} blocks, {what}, median / p95", figure, p95, 100))
        held.append(report("  Missed of the ten nearest", f"recall {recall:.3f} of {wanted}", 1 - recall, 0.05))
    began = time.perf_counter()
    await search.search(db, "no such (text|words)", "regex", Filters(), 10, 60)
    print(f"A regular expression that matches nothing took {time.perf_counter() - began:.2f} s")
    return all(held)


async def measure():
    model = LocalModel()
    async with fresh_kernel() as (home, db):
        try:
            await write(db)
            yields = await streaming(home, db)
            await index(db, embedder(model))
            return await searching(db, embedder(model)) and yields
        finally:
            await model.stop()
