"""Usage by model over 200,000 calls, and of a subtree as it deepens."""

import statistics
import time

from tests.bench.harness import fresh_kernel, report
from tests.support.kernel import Kernel

CALLS, CONTEXTS, CALLS_A_TURN = 200_000, 2000, 5


def spend(kernel, labels_like, turns):
    """Rows are written directly, since playing so many turns would take an hour."""
    kernel.run(
        """with talk as (
          insert into kernel.conversation (context_id, preamble_id, version, length, backend_id, model)
          select c.id, (select min(id) from kernel.preamble), 0, 0, c.backend_id, 'model-' || c.id %% 6
          from kernel.context c where c.label like %s returning id, context_id
        ), played as (
          insert into kernel.turn (context_id, start_version, created_at, ended_at, requester_id, performer_id, state)
          select context_id, 0, now(), now(), 1, 2, 'completed' from talk, generate_series(1, %s)
          returning id, context_id
        )
        insert into kernel.model_call (
          turn_id, conversation_id, version, appends, started_at, ended_at, length, max_tokens, state, input_tokens,
          cache_write_tokens, cache_read_tokens, output_tokens, backend_kind, stop_reason, cost, key, options
        )
        select played.id, talk.id, n, n, now(), now(), n, 8192, 'done', 40 + n, 900, 20000 + n, 300, 'anthropic',
          'tool_use', 0.0138 + n / 1000.0, 'ANTHROPIC_API_KEY', '{}'
        from played join talk using (context_id), generate_series(1, %s) n""",
        labels_like,
        turns,
        CALLS_A_TURN,
    )


def buffers(kernel, sql):
    for _ in range(2):
        [explained] = kernel.value(f"explain (analyze, buffers, format json) {sql}")
    return explained["Plan"]["Shared Hit Blocks"] + explained["Plan"]["Shared Read Blocks"]


async def add_up():
    async with fresh_kernel() as (home, _):
        with Kernel(home.database_url) as kernel:
            kernel.create()
            kernel.play("hello")
            sql = "select count(kj.create_context('c' || n, model => 'fake/model')) from generate_series(1, %s) n"
            kernel.run(sql, CONTEXTS)
            spend(kernel, "c%", CALLS // CONTEXTS // CALLS_A_TURN)
            for depth in (100, 1000):
                kernel.run("select kj.create_context(%s, model => 'fake/model')", f"deep{depth}-1")
                for level in range(1, depth):
                    kernel.run("select kj.fork(%s, %s)", f"deep{depth}-{level}", f"deep{depth}-{level + 1}")
            spend(kernel, "deep%", 1)
            kernel.run("vacuum analyze")

            times = []
            for _ in range(7):
                began = time.perf_counter()
                calls = sum(kernel.column("select calls from kj.usage('model')"))
                times.append(time.perf_counter() - began)
            took = statistics.median(times)
            held = [report(f"Usage by model, {calls:,} calls", f"{took:.3f} s", took, 0.3)]
            for way in ("subtree", "total"):
                few, many = (buffers(kernel, f"select * from kj.usage('{way}', 'deep{n}-1')") for n in (100, 1000))
                what = f"Buffers for usage by {way}, forks 100 / 1,000 deep"
                held.append(report(what, f"{few:,} / {many:,}: {many / few:.1f} times", many / few, 12))
            return all(held)
