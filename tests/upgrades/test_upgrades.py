"""Every saved dump, as its own release left it, under this release."""

import asyncio
import lzma
import re
import uuid
from pathlib import Path

import pytest

from kaijutsu.cluster import binaries, schema, server
from kaijutsu.cluster.home import Home
from kaijutsu.kernel import release
from kaijutsu.kernel.database import Database
from tests.support.kernel import Kernel, text
from tests.support.nowhere import NOWHERE
from tests.upgrades.fill import LAST_WITHOUT_CHECKPOINTS

DUMPS = sorted(Path(__file__).with_name("dumps").glob("*.sql.xz"))

FUNCTIONS = """
select proname, proargnames[:pronargs] as names, array(select t::regtype::text from unnest(proargtypes) t) as types,
  pronargs - pronargdefaults as required, pg_get_function_result(oid) as result, proargnames[pronargs + 1:] as outputs,
  provolatile = 'v' as writes
from pg_proc where pronamespace = 'kj'::regnamespace
"""
SHAPES = """
select c.relname, c.relkind, array_agg(a.attname || ' ' || a.atttypid::regtype order by a.attnum) as columns
from pg_class c join pg_attribute a on a.attrelid = c.oid and not a.attisdropped
where c.relnamespace = 'kj'::regnamespace group by c.relname, c.relkind
"""
TABLES = """
select c.relname, string_agg(quote_ident(a.attname), ', ' order by a.attnum) as columns
from pg_class c join pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
where c.relnamespace = 'kernel'::regnamespace and c.relkind = 'r' and c.relname <> 'release' group by c.relname
"""
READINGS = {
    "blocks": "select b.id, b.content, b.status, b.position, b.detail from kj.contexts c, kj.blocks(c.id::text) b",
    "changes": "select x.version, x.change, x.text, x.detail from kj.contexts c, kj.changes(c.id::text) x",
    "asks": "select id, state, outcome, reviewer, source from kj.asks",
    "contexts": "select id, label, version, model from kj.contexts",
    "requests": """select kj_worker.read_conversation(conversation_id, 0, length)::jsonb -> 'instructions',
        jsonb_path_query_array(kj_worker.read_conversation(conversation_id, 0, length)::jsonb, '$.entries[*].content')
        from kernel.model_call""",
}


def version_of(dump):
    return dump.name.partition(".")[0]


def only_dumps(with_checkpoints):
    chosen = [dump for dump in DUMPS if (version_of(dump) > LAST_WITHOUT_CHECKPOINTS) == with_checkpoints]
    return pytest.mark.parametrize("templates", chosen, indirect=True, ids=version_of)


def read(kernel, sql):
    return sorted(kernel.column(f"select r::text from ({sql}) r"))


def migrate(url):
    async def run():
        async with Database(url) as db:
            return await schema.migrate(db)

    return asyncio.run(run())


@pytest.fixture(scope="module", params=DUMPS, ids=version_of)
def templates(request, postgres):
    """The names of the saved database, with an operator's own view over each public one, and of its upgrade."""
    old, new = (f"test_{uuid.uuid4().hex}" for _ in range(2))
    with Kernel(postgres.create(old)) as saved:
        dump = lzma.decompress(request.param.read_bytes()).decode()
        saved.run(re.sub(r"'http://127\.0\.0\.1:\d+'", f"'{NOWHERE}'", dump))
        for view in saved.column("select viewname from pg_views where schemaname = 'kj'"):
            saved.run(f"create view public.my_{view} as select * from kj.{view}")
        saved.run("create view public.mine as select b.* from kj.contexts c, kj.blocks(c.id::text) b")
    migrate(postgres.create(new, template=old))
    yield old, new
    postgres.drop(old)
    postgres.drop(new)


@pytest.fixture
def old(postgres, templates):
    with Kernel(postgres.url(templates[0])) as saved:
        yield saved


@pytest.fixture
def kernel(postgres, templates):
    """In place of the fresh kernel, for `kj` too."""
    name = f"test_{uuid.uuid4().hex}"
    with Kernel(postgres.create(name, template=templates[1])) as upgraded:
        yield upgraded
    postgres.drop(name)


def test_every_stored_row_is_kept_and_reads_the_same(old, kernel):
    for table, columns in old.rows(TABLES):
        sql = f"select {columns} from kernel.{table}"
        assert set(read(old, sql)) <= set(read(kernel, sql)), table
    for name, sql in READINGS.items():
        assert read(kernel, sql) == read(old, sql) != [], name
    for view in old.column("select viewname from pg_views where schemaname = 'public'"):
        assert len(read(kernel, f"select * from {view}")) >= len(read(old, f"select * from {view}")), view


def test_the_dump_has_a_row_in_every_table_of_the_first_release(old):
    empty = [table for table, _ in old.rows(TABLES) if not old.rows(f"select from kernel.{table} limit 1")]
    source = "".join(path.read_text() for path in list(release.migrations().values())[:6])
    assert [table for table in empty if f"create table kernel.{table} (" in source] == []


def test_every_public_function_and_view_of_that_release_still_stands(old, kernel):
    functions = {function.proname: function for function in kernel.rows(FUNCTIONS)}
    for was in old.rows(FUNCTIONS):
        now, count = functions[was.proname], len(was.types)
        assert ((now.names or [])[:count], now.types[:count]) == (was.names or [], was.types), was.proname
        assert now.required <= was.required and now.writes <= was.writes, was.proname
        assert (now.result, now.outputs or None) == (was.result, was.outputs or None), was.proname
    shapes = {shape.relname: shape.columns for shape in kernel.rows(SHAPES)}
    for was in old.rows(SHAPES):
        assert shapes[was.relname][: len(was.columns)] == was.columns, was.relname


def test_an_upgraded_schema_is_the_same_as_a_fresh_one(postgres, kernel):
    fresh = f"test_{uuid.uuid4().hex}"
    definitions = """
        select c.relname || a.attname || a.atttypid::regtype || a.attnotnull from pg_class c
        join pg_attribute a on a.attrelid = c.oid and not a.attisdropped where c.relnamespace = 'kernel'::regnamespace
        union all select indexdef from pg_indexes where schemaname = 'kernel'
        union all select conrelid::regclass || conname from pg_constraint
        where connamespace = 'kernel'::regnamespace and contype <> 'n'
        union all select oid::regprocedure || md5(prosrc) || has_function_privilege('guest', oid, 'execute')
        from pg_proc
        where pronamespace::regnamespace::text in ('kj', 'kj_worker', 'kernel') and prorettype <> 'trigger'::regtype
    """
    with Kernel(postgres.create(fresh, template="installed")) as installed:
        assert read(kernel, definitions) == read(installed, definitions)
    postgres.drop(fresh)


def test_every_view_and_every_context_reads_whole(kj, kernel):
    for view in kernel.column("select viewname from pg_views where schemaname = 'kj'"):
        kernel.rows(f"select * from kj.{view}")
    for context in kernel.column("select id::text from kj.contexts"):
        assert kernel.replay(context) == kernel.snapshot(context)
    for words in ("context list", "context info code", "ledger list --history", "ps", "usage", "backend list"):
        assert kj.json(*words.split())
    assert kj.json("search", "herons", "--words")
    assert kernel.rows("select kj.get_object(hash) from kj.objects")


def test_work_that_was_under_way_is_finished_once(kernel):
    kernel.set_clock_ahead("100 years")
    [taken_over] = [held for held in kernel.skip_rc() if held.job.get("stray")]
    assert taken_over.next_step()["step"] == "call"
    assert kernel.value("select outcome from kj.asks where context = 'running'") == "unknown"

    ask = kernel.value("select id::text from kj.asks where state = 'pending'")
    kernel.run("select kj.allow(%s)", ask)
    held = kernel.claim()
    assert held.next_step()["source"] == "echo once >> asked" and held.redeem(ask)

    held = kernel.calling("And again", "talk")
    held.finish_call(text("Again"))
    assert kernel.turn("talk").state == "completed" and "An edited note, and more" in kernel.contents("talk")


@only_dumps(with_checkpoints=False)
def test_a_coder_gets_the_newer_tools_once_and_a_narrowed_one_does_not(kernel):
    def after_a_turn(context):
        kernel.run("select kj.drive(%s, 'go'), kj.interrupt(%s)", context, context)
        return {"ask", "delegate", "tasks", "web_search"} & {
            *kernel.value("select bindings from kernel.context where label = %s", context)
        }

    kernel.run("select kj.fork('code', 'twin') twin, kj.fork('code', 'narrow'), kj.unbind('narrow', 'shell')")
    assert len(after_a_turn("code")) == len(after_a_turn("twin")) == 4 and not after_a_turn("narrow")
    kernel.run("select kj.unbind('code', 'delegate')")
    assert after_a_turn("code") == {"ask", "tasks", "web_search"}


@only_dumps(with_checkpoints=False)
def test_an_edit_that_was_recorded_without_its_mode_can_be_undone(old, kj, kernel, project):
    assert read(kernel, "select * from my_file_changes") == read(old, "select * from my_file_changes") != []
    (notes := project / "notes.txt").write_text("new\n")
    notes.chmod(0o750)
    kernel.run("update kernel.file_change set undone_at = null, path = %s", str(notes))
    assert [diff["change"] for diff in kj.json("diff", "code")] == ["modified"]
    assert kj.json("undo", "code")["restored"] == [str(notes)]
    assert (notes.read_text(), notes.stat().st_mode) == ("old\n", 0o100750)


@only_dumps(with_checkpoints=True)
def test_what_was_made_planned_and_charted_is_still_there(kj, kernel, project):
    kj.json("artefact", "get", "churn", "--out", project / "model.pkl")
    assert (project / "model.pkl").read_text() == "weights\n"
    assert [diff["change"] for diff in kj.json("diff", "maker")] == ["added", "added"]
    assert kernel.column("select name from kj.schedules") == ["nightly"]
    assert kernel.value("select sum(bars) from kj.form where track = 'song'") > 36


def test_the_embedded_cluster_is_started_by_the_major_version_that_made_it(tmp_path, monkeypatch):
    async def installed(_folder, _title, specs, _instead):
        raise LookupError(specs[0])

    monkeypatch.setattr(binaries, "_installed", installed)
    home = Home(tmp_path)
    with pytest.raises(LookupError, match=f"postgresql {binaries.NEWEST_MAJOR}"):
        asyncio.run(server.start(home))
    home.data.mkdir()
    (home.data / "PG_VERSION").write_text("17\n")
    with pytest.raises(LookupError, match="postgresql 17"):
        asyncio.run(server.start(home))
