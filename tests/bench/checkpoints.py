"""What checkpoints add to a call, to a turn and to Postgres, and how long the first one and a rewind take."""

import asyncio
import os
import random
import statistics
import sys
from itertools import pairwise
from pathlib import Path

from kaijutsu.checkpoints import settings
from kaijutsu.cluster import config
from kaijutsu.kernel import checkpoints, contexts
from tests.bench.harness import fresh_kernel, report
from tests.bench.stagehand import real_worker
from tests.bench.turns import rc_done, timed

CALLS = 20
TURNS = 6
LIMITS = {7_000: 5, 100_000: 30}
SEEDED = random.Random(3)


def fill(project, files, size):
    """Of random bytes, which Postgres cannot compress, and from half to one and a half times the size."""
    (project / ".git").mkdir(parents=True)
    (project / ".gitignore").write_text("*.pyc\nbuild/\ndist/\n*.egg-info\n.coverage\n")
    for number in range(files):
        folder = project / f"package{number // 1000}" / f"part{number // 20}"
        if number % 20 == 0:
            folder.mkdir(parents=True)
        (folder / f"module{number}.py").write_bytes(SEEDED.randbytes(SEEDED.randint(size // 2, size * 3 // 2)))
    os.sync()


async def coder(home, db, label, folder, commands):
    """A context that runs the commands in each turn, one to a reply."""
    script = home.path / f"{label}.toml"
    calls = "".join(f"[[reply]]\ncalls = [{{ tool = 'shell', input = {{ command = '{c}' }} }}]\n" for c in commands)
    script.write_text(f"repeat = true\n{calls}[[reply]]\ntext = 'Done.'")
    await db.values("select kj.set_backend($1, 'scripted', script => $2)", label, str(script))
    made = await contexts.create(db, label, "coder", f"{label}/script", str(folder), None)
    await rc_done(db)
    return made


async def moments(db, label):
    """In the latest turn, in milliseconds from its prompt: when each model call began, and when the turn ended."""
    sql = """select 1000 * extract(epoch from moment - t.created_at)::float
        from (select * from kj.turns where context = $1 order by id desc limit 1) t,
          lateral (select started_at from kj.model_calls where turn_id = t.id union all select t.ended_at) m (moment)
        order by 1"""
    return await db.values(sql, label)


async def calls(home, db, play, files):
    on, off = (home.path.parent / f"{name}{files}" for name in ("on", "off"))
    fill(on, files, 10_000 if files < 10_000 else 1000)
    fill(off, 20, 10_000)
    config.write(settings.path(home), f'off = ["{off}"]')
    commands = [f"truncate -s +1 package0/part0/module{n}.py" for n in range(CALLS)]
    ids = {folder.name: await coder(home, db, folder.name, folder, commands) for folder in (off, on)}
    steps, ends, firsts = ({label: [] for label in ids} for _ in range(3))
    for _ in range(TURNS + 1):
        for label, context in ids.items():
            await play(context, "go")
            *began, ended = await moments(db, label)
            firsts[label].append(began[0])
            steps[label] += [later - earlier for earlier, later in pairwise(began[1:])]
            ends[label].append(ended - began[-1])

    step, plain = (statistics.median(steps[folder.name][CALLS:]) for folder in (on, off))
    figure = f"{step:.1f} - {plain:.1f} = {step - plain:.1f} ms"
    held = report(f"a command that changes one of {files:,} files, less with none", figure, step - plain, LIMITS[files])
    walk = statistics.median(ends[on.name][1:]) - statistics.median(ends[off.name][1:])
    print(f"  the walk at the end of a turn: {walk:.0f} ms")
    usual = statistics.median(firsts[off.name][1:])
    print(f"  from the prompt to the first model call: {firsts[on.name][0]:.0f} ms, and {usual:.0f} ms with none")
    sql = """select extract(epoch from k.closed_at - (select min(created_at) from kj.turns where context = $2))::float
        from kj.checkpoints k where cause = 'first' and folders[1] = $1"""
    first = await db.value(float, sql, str(on), on.name)
    if files > 7_000:
        print(f"  the first checkpoint: {first:.2f} s")
        return held
    return report(f"the first checkpoint of {files:,} files of 10 KB", f"{first:.2f} s", first, 2) and held


async def stored(db):
    tables = ["kernel.checkpoint", "kernel.file_change", "kernel.object", "kernel.chunk"]
    return await db.value(
        int, "select sum(pg_total_relation_size(t::regclass))::bigint from unnest($1::text[]) t", tables
    )


async def growth(home, db, play, size):
    fill(project := home.path.parent / f"grows{size}", 7_000, size)
    commands = [f"truncate -s +1 package0/part{n}/*" for n in range(50)]
    context, before = await coder(home, db, project.name, project, commands), await stored(db)
    await play(context, "go")
    versions = 2 * sum(file.stat().st_size for file in project.glob("package0/*/*")) - 1000
    grown, allowed = await stored(db) - before, 1.2 * versions + 1000 * 1024
    figure = f"{grown / 1e6:.2f} of {allowed / 1e6:.2f} MB allowed"
    return report(f"Postgres's growth for 1,000 changes to files of {size:,} bytes", figure, grown / allowed, 1)


async def rewind(home, db, play):
    fill(project := home.path.parent / "rewound", 7_000, 10_000)
    command = "truncate -s +1 package0/part[0-4]/*"
    context, times = await coder(home, db, "rewound", project, [command]), []
    for _ in range(5):
        await play(context, "go")
        prompt = (await checkpoints.prompts(db, context))[-1]
        assert len(prompt.files) == 100

        async def run(before=prompt.block):
            words = (Path(sys.executable).with_name("kj"), "rewind", "rewound", "--before", str(before))
            environment = os.environ | {"KJ_HOME": str(home.path)}
            process = await asyncio.create_subprocess_exec(*words, env=environment, stdout=asyncio.subprocess.PIPE)
            assert (await process.communicate())[0].count(b"restored ") == 100

        times.append(await timed(run()) / 1000)
    taken = statistics.median(times)
    return report("kj rewind of 100 files, whole process", f"{taken:.2f} s", taken, 1)


async def measure():
    async with fresh_kernel() as (home, db):
        config.write(home.policy, 'allow = ["truncate"]')
        async with real_worker(home, db) as (_, play):
            held = [await calls(home, db, play, files) for files in LIMITS]
            held += [await growth(home, db, play, size) for size in (1000, 10_000)]
            held.append(await rewind(home, db, play))
    return all(held)
