"""The bytes that a coding turn leaves in every table, with its word index and its checkpoints.

A real worker plays each turn: a prompt, four reads, a search, two edits, a command and an answer, about 33 KB of text
in all. The files are cut from the Python sources that are installed here, and no two turns see the same.
"""

import json
import sysconfig
from pathlib import Path

from kaijutsu.cluster import rc
from kaijutsu.kernel import backends, contexts, search
from tests.bench.harness import fresh_kernel, report
from tests.bench.search import until, working

WARM_TURNS, TURNS, TURNS_A_CONTEXT = 10, 100, 5
_NAMES = ("client.py", "retry.py", "models.py", "test_retry.py")
_FILE_BYTES = 5500
_SIZES = "select name, bytes from kj.table_sizes() where name <> 'delta'"
_TEXT = "select sum(octet_length(content))::bigint from kj.history where kind <> 'instruction'"


def pieces():
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py")):
        piece = ""
        for line in path.read_text(errors="replace").splitlines(keepends=True):
            if len(piece := piece + line) >= _FILE_BYTES:
                yield piece
                piece = ""


def replies(folder, files):
    names = [f"{folder}/{name}" for name in _NAMES]
    prose = " ".join(" ".join(files).split())

    def edit(number):
        old = files[number][2000:2300]
        return {"path": names[number], "old_string": old, "new_string": old.replace("e", "E", 3) + "  # changed"}

    calls = [
        ("shell", {"command": f"grep -rn 'def ' {folder} | head -20"}),
        *(("read", {"path": name}) for name in names),
        ("edit", edit(0)),
        ("edit", edit(1)),
        ("shell", {"command": f"wc -l {folder}/*.py && tail -n 20 {names[3]}"}),
    ]
    for number, (tool, arguments) in enumerate(calls):
        fields = ", ".join(f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items())
        said = json.dumps(prose[number * 900 :][:120], ensure_ascii=False)
        yield f'[[reply]]\ntext = {said}\ncalls = [{{ tool = "{tool}", input = {{ {fields} }} }}]\n'
    yield f"[[reply]]\ntext = {json.dumps(prose[9000:10000], ensure_ascii=False)}\n"


async def set_up(db, home, sources, label, turns):
    """A project with a folder for each turn, and a script that works through them."""
    project, script, lines = home.path.parent / label, home.path.parent / "script.toml", []
    for number in turns:
        (project / f"t{number}").mkdir(parents=True)
        files = [next(sources) for _ in _NAMES]
        for name, content in zip(_NAMES, files, strict=True):
            (project / f"t{number}" / name).write_text(content)
        lines += replies(f"t{number}", files)
    script.write_text("".join(lines))
    await backends.store(db, "script", "scripted", script=str(script))
    await contexts.create(db, label, "coder", "script/any", str(project), None, sandbox=False)


async def play(db, home, sources, turns):
    for number in turns:
        label, folder = f"c{number // TURNS_A_CONTEXT}", f"t{number}"
        if number % TURNS_A_CONTEXT == 0:
            await set_up(db, home, sources, label, range(number, number + TURNS_A_CONTEXT))
        await db.values("select kj.drive($1, $2)", label, f"Find why the retry in {folder} is never sent, and fix it.")
        while True:
            await until(db, "select not exists (select from kernel.turn where state in ('queued', 'running'))")
            if not await db.values("select (kj.allow(id::text)).id from kj.pending_asks()"):
                break
    assert await db.values("select distinct state from kj.turns") == ["completed"]
    while not await search.update_index(db, 1):
        pass


async def settled(db):
    """Deltas are left out, since they are pruned after a day."""
    await db.values("vacuum")
    async with db.connection() as connection:
        return dict(await connection.fetch(_SIZES)), await connection.fetchval(_TEXT)


async def weigh():
    sources = pieces()
    async with fresh_kernel() as (home, db), working(home):
        rc.seed(home.rc)
        await play(db, home, sources, range(WARM_TURNS))
        before, text_before = await settled(db)
        for start in range(WARM_TURNS, WARM_TURNS + TURNS, 10):
            await play(db, home, sources, range(start, start + 10))
            after, text_after = await settled(db)
    grown = {table: (after[table] - before[table]) / TURNS / 1000 for table in before}
    print(", ".join(f"{table} {size:.1f}" for table, size in sorted(grown.items(), key=lambda g: -g[1]) if size >= 0.5))
    what, total = (
        f"Stored for a coding turn of {(text_after - text_before) / TURNS / 1000:.0f} KB of text",
        sum(grown.values()),
    )
    return report(what, f"{total:.0f} KB", total, 100)
