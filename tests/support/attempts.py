"""Plays a try's workers and models."""

from psycopg.types.json import Jsonb

from tests.support.kernel import text
from tests.support.loops import new_worker


def start(kernel, count=3, label="try", prompt="Fix it.", **options):
    if not kernel.rows("select from kj.contexts where label = 'main'"):
        kernel.create()
    named = "".join(f", {name} => %s" for name in options)
    sql = f"select * from kj.start_try(%s, 'main', %s, 'make', %s::text[]{named})"
    return kernel.rows(sql, label, prompt, [None] * count, *options.values())


def steps(kernel, worker):
    return kernel.value("select kj_worker.tend_tries(%s)", worker).get("steps", [])


def fill(kernel, worker, problem=None):
    while due := [step for step in steps(kernel, worker) if step["step"] == "fill"]:
        sql = "select kj_worker.finish_filling(%s, %s, 'same', null, '{}', %s)"
        kernel.run(sql, due[0]["context_id"], worker, problem)


def finish(kernel, worker, step, code, lines=1, metrics=None):
    size = {"files": min(lines, 1), "added": lines, "removed": 0}
    work = Jsonb({**size, "excerpt": f"+{step['name']}", "caveats": [], "metrics": metrics or {}})
    kernel.run("select kj_worker.finish_attempt(%s, %s, %s, 'so', %s, null)", step["context_id"], worker, code, work)


def until_checks(kernel, worker):
    """Every attempt says that it is done. Returns their checks, in order."""
    fill(kernel, worker)
    while claimed := kernel.skip_rc():
        for held in claimed:
            held.next_step()
            held.finish_call(text("Done."))
        steps(kernel, worker)
    return sorted(steps(kernel, worker), key=lambda step: step["name"])


def play(kernel, *results):
    worker = new_worker(kernel)
    for step, result in zip(until_checks(kernel, worker), results, strict=True):
        finish(kernel, worker, step, *result)
    return worker
