"""Plays a schedule's workers and models."""

import msgspec
from psycopg.types.json import Jsonb

from kaijutsu.workflows.schedules.timing import read_cron
from tests.support.kernel import SHELL, text
from tests.support.loops import new_worker
from tests.support.nowhere import NOWHERE


def add(kernel, name="nightly", prompt="Look around.", **options):
    kernel.run(f"select kj.set_backend('fake', 'anthropic', '{NOWHERE}')")
    kernel.run("select kj_worker.offer_tools('{shell}', %s)", [SHELL])
    if "cron" in options and "calendar" not in options:
        options["calendar"] = Jsonb(msgspec.to_builtins(read_cron(options["cron"])))
    named = "".join(f", {key} => %s" for key in options)
    sql = f"select * from kj.add_schedule(%s, '/project', %s, model => 'fake/model'{named})"
    return kernel.row(sql, name, prompt, *options.values())


def stop_clock_at(kernel, moment):
    kernel.run(
        "create or replace function kernel.now() returns timestamptz language sql"
        f" as $$ select timestamptz '{moment}' $$"
    )


def tend(kernel, worker=None):
    return kernel.value("select kj_worker.tend_schedules(%s)", worker or new_worker(kernel)).get("steps", [])


def begin(kernel, problem=None, **prepared):
    """Have a worker start the one run that is starting."""
    worker = new_worker(kernel)
    kernel.run("delete from kernel.worker where id <> %s", worker)
    [step] = tend(kernel, worker)
    kernel.run("select kj_worker.begin_run(%s, %s, %s, %s)", step["run"], worker, Jsonb(prepared), problem)
    kernel.run("select kj.bind(id::text, 'shell') from kj.contexts where type = 'coder' and state = 'open'")


def calling(kernel, name="nightly", body=None):
    """A run by hand whose model call has begun."""
    kernel.run("select kj.run_schedule(%s, %s)", name, body)
    begin(kernel)
    [held] = kernel.skip_rc()
    held.began = held.next_step()
    return held


def play(kernel, reply, body=None, usage=None):
    """One whole run. Returns all that its model was sent."""
    held = calling(kernel, body=body)
    held.finish_call(text(reply), usage=usage)
    tend(kernel)
    return "\n".join(entry["content"] for entry in held.sent()["entries"])


def runs(kernel, name="nightly"):
    return kernel.rows("select * from kj.schedule_runs where schedule = %s order by id", name)
