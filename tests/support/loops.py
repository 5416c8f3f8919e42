"""Plays a loop's workers and models."""

import uuid

from psycopg.types.json import Jsonb

from tests.support.kernel import text
from tests.support.nowhere import NOWHERE


def start(kernel, *titles, label="job", ticked=(), **options):
    kernel.run(f"select kj.set_backend('fake', 'anthropic', '{NOWHERE}')")
    tasks = Jsonb([{"title": title, "done": title in ticked} for title in titles])
    named = "".join(f", {name} => %s" for name in options)
    sql = f"select * from kj.start_loop(%s, %s, 'make', '/project', 'plan', model => 'fake/model'{named})"
    return kernel.row(sql, label, tasks, *options.values())


def new_worker(kernel, host="here"):
    worker = uuid.uuid4()
    kernel.run("select kj_worker.heartbeat(%s, %s, 1, '60 s', '{}', '{}')", worker, host)
    return worker


def claim_success(kernel):
    """Play the turn of the pass under way. Returns its prompt."""
    [held] = kernel.skip_rc()
    step = held.next_step()
    held.finish_call(text("All done, trust me."))
    return held.sent(step)["entries"][-1]["content"]


def tend(kernel, worker):
    return kernel.column("select kj_worker.tend_loops(%s)", worker)


def finish(kernel, worker, check, code):
    kernel.run("select kj_worker.finish_check(%s, %s, %s, 'it said so', null, null)", check["turn"], worker, code)


def play(kernel, *codes):
    worker, prompts = new_worker(kernel), []
    for code in codes:
        prompts.append(claim_success(kernel))
        finish(kernel, worker, *tend(kernel, worker), code)
    return prompts
