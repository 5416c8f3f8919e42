"""make soak: plays 100,000 turns through the worker's SQL on a quickened clock, and shows that only history grows."""

import asyncio
import sys
import time

from kaijutsu.cluster.binaries import postgres_bin
from tests.support.kernel import Kernel
from tests.support.nowhere import NOWHERE
from tests.support.postgres import Postgres, install

TURNS = 100_000
DAYS = 20
SWEEPS_A_DAY = 5
AT_ONCE = 20
CHURNED = ["delta", "job", "head", "cue", "hold", "budget", "worker", "keyed_request", "token"]

# Each turn streams ten pieces under a budget. Each batch also sends a cue, makes a keyed request and opens a session.
PLAY = """
create procedure play(family text, batches integer, width integer) language plpgsql as $$
declare
  worker uuid := gen_random_uuid();
  piece text := 'a few words of the reply, as a model streams it. ';
  leases bigint[]; fences bigint[]; blocks bigint[];
begin
  perform kj.set_budget(kj.create_context(family || n, 'default', 'fake/model')::text, 1000000000)
  from generate_series(1, width) n;
  perform kj_worker.finish_rc((j #>> '{lease,context}')::bigint, (j #>> '{lease,fence}')::bigint)
  from kj_worker.claim(worker, '1 hour', width) j;
  for batch in 1 .. batches loop
    perform kj.drive(family || n, 'Please say something more about the subject.') from generate_series(1, width) n;
    commit;
    select array_agg((j #>> '{lease,context}')::bigint), array_agg((j #>> '{lease,fence}')::bigint), null
    into leases, fences, blocks from kj_worker.claim(worker, '1 hour', width) j;
    perform kj_worker.heartbeat(worker, 'here', 1, '1 hour', leases, fences);
    perform kj_worker.list_model('fake/model', '{"server": "silent"}');
    perform kj_worker.next_step(c, f) from unnest(leases, fences) l (c, f);
    for delta in 1 .. 10 loop
      commit;
      blocks := kj_worker.append_deltas(
        leases, fences, blocks, array_fill('text'::text, array[width]), array_fill(piece, array[width])
      );
    end loop;
    perform kj_worker.finish_call(
      c, f, jsonb_build_array(jsonb_build_object('kind', 'text', 'content', repeat(piece, 10), 'detail', '{}'::jsonb,
      'block', b)), 'end_turn', '{"input": 100, "output": 100}', null, null
    ) from unnest(leases, fences, blocks) l (c, f, b);
    perform kj.send_cue('application/json', '{}'), kj_worker.claim_request(family || batch, 'x'),
      kj_worker.redeem_login((kj.add_login()).code, 'soak');
    commit;
  end loop;
end $$
"""


def sweep(kernel):
    """What a worker's housekeeping does, and then what autovacuum would have done in that much time."""
    while kernel.value("select kj.prune_deltas()"):
        pass
    kernel.run("select kj_worker.prune_cues(), kj_worker.tidy()")
    kernel.run("vacuum analyze " + ", ".join(f"kernel.{table}" for table in CHURNED))


def sizes(kernel):
    return {table: kernel.value("select pg_total_relation_size(%s)", f"kernel.{table}") for table in CHURNED}


def report(kernel, when):
    churned = sum(sizes(kernel).values())
    turns, text, deltas, whole = kernel.row(
        """select (select count(*) from kernel.turn where state = 'completed') turns,
        (select sum(octet_length(content)) from kernel.body) text, (select count(*) from kernel.delta) deltas,
        pg_database_size(current_database()) whole"""
    )
    print(f"{when:>8}{turns:9}{deltas:9}{churned / 1e6:13.2f}{(whole - churned) / 1e6:13.1f}{text / 1e6:10.1f}")
    sys.stdout.flush()
    return churned


def soak(kernel):
    kernel.run(f"set statement_timeout = 0; select kj.set_backend('fake', 'anthropic', '{NOWHERE}')")
    kernel.create("first")
    kernel.calling(context="first").finish_call()
    kernel.run(PLAY)
    print("     day    turns   deltas  churned, MB  history, MB  text, MB")
    daily = []
    for step in range(1, DAYS * SWEEPS_A_DAY + 1):
        kernel.run("call play(%s, %s, %s)", f"s{step}-", TURNS // (DAYS * SWEEPS_A_DAY * AT_ONCE), AT_ONCE)
        kernel.set_clock_ahead(f"{step * 24 * 60 // SWEEPS_A_DAY} minutes")
        sweep(kernel)
        if step % SWEEPS_A_DAY == 0:
            daily.append(report(kernel, step // SWEEPS_A_DAY))
    kernel.set_clock_ahead(f"{DAYS + 32} days")
    sweep(kernel)
    idle = report(kernel, "idle")
    assert kernel.value("select count(*) from kernel.turn where state = 'completed'") >= TURNS
    assert max(daily[DAYS // 2 :]) < 1.25 * max(daily[: DAYS // 2]), f"what is pruned kept growing: {sizes(kernel)}"
    assert idle < max(daily) / 3, f"an idle kernel did not shrink: {sizes(kernel)}"


if __name__ == "__main__":
    began = time.monotonic()
    with Postgres(asyncio.run(postgres_bin())) as server:
        url = install(server.create("soak"))
        with Kernel(url) as soaked:
            soak(soaked)
    print(f"no bloat, in {time.monotonic() - began:.0f} s")
