"""How soon four attempts in a tree of 7,000 files have all asked their model, from when `kj try` is typed."""

import asyncio
import os
import statistics
import time

from tests.bench.checkpoints import fill
from tests.bench.harness import fresh_kernel, report
from tests.support.anthropic import FakeAnthropic, runs, stream
from tests.support.command import KJ
from tests.support.git import git

ATTEMPTS = 4
ROUNDS = 6


async def kj(home, project, *words):
    environment = os.environ | {"KJ_HOME": str(home.path)}
    process = await asyncio.create_subprocess_exec(
        KJ, *words, cwd=project, env=environment, stdout=asyncio.subprocess.DEVNULL
    )
    assert await process.wait() == 0


async def one_try(home, db, project, provider, label, finishes):
    """In seconds: until the last first request and, if it `finishes`, until the last folder and the last check."""

    async def until(sql):
        while not await db.value(
            bool, f"select count(*) = {ATTEMPTS} from kj.attempts where prompt = $1 and {sql}", label
        ):
            await asyncio.sleep(0.1)
        return time.perf_counter() - began

    provider.requests.clear()
    # A second request cannot be taken for a first, since it has more messages.
    provider.will(*[stream(runs("echo work > new.txt"))] * ATTEMPTS)
    words = (label, "-n", str(ATTEMPTS), "--model=fake/claude-sonnet-5-6", "--check=true")
    began = time.perf_counter()
    starting = asyncio.create_task(kj(home, project, "try", *words, "--detach"))
    while len(firsts := [request for request in provider.requests if len(request["messages"]) == 1]) < ATTEMPTS:
        if starting.done():
            starting.result()
        await asyncio.sleep(0.01)
    asked = time.perf_counter() - began
    assert firsts == firsts[:1] * ATTEMPTS
    await starting
    if finishes:
        return asked, await until("start_digest is not null"), await until("passed")
    await kj(
        home,
        project,
        "attempt",
        "drop",
        await db.value(str, "select try_label from kj.attempts where prompt = $1 limit 1", label),
    )
    return (asked,)


async def measure():
    async with fresh_kernel() as (home, db):
        project = home.path.parent / "project"
        fill(project, 7000, 10_000)
        git(project, "init", "--quiet")
        git(project, "add", ".")
        git(project, "-c", "gc.auto=0", "commit", "--quiet", "--message", "Begin")
        with FakeAnthropic() as provider:
            await db.values("select kj.set_backend('fake', 'anthropic', $1)", provider.url)
            await kj(home, project, "up", "--detach", "--no-api")
            try:
                rounds = [
                    await one_try(home, db, project, provider, f"Job {n}.", n == ROUNDS - 1) for n in range(ROUNDS)
                ]
            finally:
                await kj(home, project, "down")
    asked, (_, filled, checked) = statistics.median(times[0] for times in rounds[1:]), rounds[-1]
    print(f"{'every folder is full; every check has passed':62}{filled:.1f} s; {checked:.1f} s")
    print(f"{'the first requests of the first try, on new workers':62}{rounds[0][0]:.2f} s")
    return report("four attempts in 7,000 files have all made their first request", f"{asked:.2f} s", asked, 3)
