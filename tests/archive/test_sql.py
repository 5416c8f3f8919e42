import asyncio
import csv
import hashlib
import io
import re

import pytest

from kaijutsu.gate.query import Query
from kaijutsu.kernel import reader as binding
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError, Refusal
from tests.support.kernel import refused
from tests.support.waiting import eventually


def unchecked(kernel, *statements):
    """The last one's value, on the connection that `kj sql` uses and past all of its checks."""

    async def run():
        async with Database(kernel.url) as db, binding.session(db, 10) as connection:
            return [await connection.fetchval(statement) for statement in statements][-1]

    return asyncio.run(run())


def test_results_keep_their_types_order_and_every_column(kj, kernel, ask, monkeypatch):
    kernel.say("日本語\tand\na line", kernel.create())
    monkeypatch.setenv("KJ_CONTEXT", "main")
    assert ask("select content, 1 as n, 2 as n, null as no, '{1}'::int[] as list from blocks('.'); -- why") == [
        {"content": "日本語\tand\na line", "n": 1, "n_2": 2, "no": None, "list": [1]}
    ]
    assert "0.12345678901234567890123" in kj("--json", "sql", "select 0.12345678901234567890123").out
    assert kj("sql", "-", input="/* é */ select e'\\x1b[2J' as a, null as b".encode()).out == "a\tb\n\\x1b[2J\t-\n"
    assert ask("select n as given from generate_series(1, 3) n order by 1 desc") == [{"given": n} for n in (3, 2, 1)]
    assert ask("select c from contexts c")[0]["c"]["label"] == "main"
    assert ask("select") == [{}] and kj("sql", "select 1 where false").err == "No rows.\n"
    listed = {row["name"]: row["columns"] for row in ask()}
    assert "decided_by" in listed["kj.asks"] and "kj.blocks(context, at_version)" in listed
    assert not any(name.startswith("kj.say") for name in listed)


def test_no_csv_cell_is_a_formula(kj, reader):
    texts = ["=1+1", "+1", "-1", "@A1", " =1", "\t=1", "\r=1", "a;=1", "a\n=1", "\uff1d1"]
    values = ", ".join(f"('{text}')" for text in [*texts, 'plain, "a-b"'])
    out = kj("sql", "--csv", f'select t as "=t", -1.5 as n, null as no from (values {values}) v (t)').out
    [header, *rows, last] = csv.reader(io.StringIO(out, newline=""))
    assert header == ["'=t", "n", "no"] and last == ['plain, "a-b"', "-1.5", ""]
    assert [row[0].replace("'", "") for row in rows] == texts
    assert not any(re.search(r"(^|[;\t\r\n]) *[=+\-@\uff1d]", row[0]) for row in rows)


def test_other_dialects_are_translated_and_then_checked(kj, ask):
    assert ask("--dialect=mysql", "select ifnull(null, `name`) as n from characters order by 1 limit 0, 1") == [
        {"n": "assistant"}
    ]
    assert ask("--dialect=sqlite", "select iif(instr('abc', 'c') = 3, 'y', 'n') as n") == [{"n": "y"}]
    assert ask("--dialect=duckdb", "from characters select count(*) > 0 as n") == [{"n": True}]
    kj("sql", "--dialect=mysql", "delete from asks").failed_with("other than select")
    kj("sql", "--dialect=sqlite", "select 1; select 2").failed_with("second statement")
    kj("sql", "--dialect=duckdb", "select (").failed_with("cannot translate")


def test_writes_are_refused_by_the_check_and_again_by_the_database(kj, kernel, reader):
    kernel.create()
    for statement, words, code in [
        ("with gone as (delete from kj.presets returning *) select * from gone", '"gone" writes', "42501"),
        ("select 1; select 2", "second statement", "42601"),
        ("select * into temp copy from kj.asks", "writes or locks", "25006"),
        ("select kj.say('main', 'hi')", "permission denied", "42501"),
        ("select kj_worker.act_as(1, null, 'hajime')", "permission denied", "42501"),
        ("select set_config('role', 'owner', true)", "set_config", "42501"),
        ("select set_config('session_authorization', 'owner', true)", "set_config", "42501"),
        ("select set_config('transaction_read_only', 'off', true)", "set_config", "25001"),
        ("set role owner", "other than select", "42501"),
        ("select * from kernel.token", "permission denied", "42501"),
    ]:
        kj("sql", statement).failed_with(words)
        with pytest.raises(Refusal) as caught:
            unchecked(kernel, statement)
        assert caught.value.code == code, statement
    with refused("42501"):
        reader.run("delete from kj.presets")
    assert kernel.contents() == [] and kernel.value("select count(*) from kj.presets") == 3


def test_naming_an_actor_makes_the_reader_no_one(kj, kernel, reader):
    become = "select set_config('kj.actor', '1', true)"
    kj("sql", become).failed_with("set_config")
    kj("sql", "select kj.whoami()").failed_with("the reader is no one")
    with pytest.raises(Refusal) as caught:
        unchecked(kernel, become, "select kj.whoami()")
    assert caught.value.code == "KJ101"


def test_what_a_read_only_transaction_still_permits_is_refused(kj, kernel, ask):
    for call in [
        "pg_notify('kj_context', 'x')",
        "pg_catalog.pg_advisory_lock(1)",
        "pg_terminate_backend(pg_backend_pid())",
        "pg_logical_emit_message(false, 'a', 'b')",
        "query_to_xml('select 1', true, true, '')",
        "(0.01).pg_sleep",
        "n.pg_sleep from generate_series(0, 0) n",
    ]:
        kj("sql", f"select {call}").failed_with("does more than read")
    assert ask("select t.system, random() < 1 as r from (select 1 as system) t") == [{"system": 1, "r": True}]

    listener = kernel.another()
    listener.run("listen kj_context")
    unchecked(kernel, "select pg_advisory_lock(7), pg_notify('kj_context', 'forged')")
    kernel.run("notify kj_context, 'real'")
    assert next(listener.connection.notifies(timeout=30)).payload == "real"
    eventually(lambda: kernel.value("select pg_try_advisory_lock(7)"))


def test_a_runaway_query_ends_at_its_limit(kj, kernel, reader, monkeypatch):
    endless = "with recursive n (i) as (select 1 union all select i + 1 from n)"
    monkeypatch.setattr(binding, "_GRACE_SECONDS", 600)
    kj("sql", "--timeout=0.1", f"{endless} select count(*) from n").failed_with("limit of 0.1 s", code=4)
    eventually(lambda: kernel.value("select count(*) from pg_stat_activity where usename = 'peek'") == 1)
    found = kj.json("sql", "--limit=2", f"{endless} select i from n")
    assert (found["rows"], found["truncated"]) == ([{"i": 1}, {"i": 2}], "rows")
    assert kj.json("sql", "--limit=1", "select 1")["truncated"] is None

    monkeypatch.setattr(binding, "MOST_BYTES", 1000)
    found = kj.json("sql", "select repeat('x', n) from unnest('{400,400,400,1}'::int[]) n")
    assert (len(found["rows"]), found["truncated"]) == (2, "bytes")
    assert len(kj("sql", "select repeat('x', 100000)::int").err) < 1200


def test_bad_queries_get_a_way_out(kj, reader):
    for query, words in [
        ("", "empty"),
        ("selec 1", "syntax error"),
        ("select nothing from asks", "does not exist"),
        ("select $1::int", "parameters"),
        ("select * from blocks('nowhere')", "no context matches"),
        ("select 1) x, (select 2", "syntax error"),
        ("select " + "1+" * 9000 + "1", "kj: "),
        ("select " + "x" * 30000, "characters long"),
    ]:
        kj("sql", query).failed_with(words)

    async def break_out():
        async with Database(reader.url.replace("peek@", "owner@")) as db:
            await binding.run(db, Query("select 1) a, (select 2", [], []), most_rows=1, seconds=10)

    with pytest.raises(KjError, match="syntax error"):
        asyncio.run(break_out())


def test_with_no_reader_login_it_is_refused_with_what_to_run(kj, kernel, postgres):
    ran = kj("sql", "select 1")
    ran.failed_with("may not create one")
    create, role = re.search(r"`(create role (\w+) .*?)`", ran.err).groups()
    postgres.admin.execute(create)
    kj.json("db", "reader", role, "--password", input=b"...\n")
    assert kj.json("sql", "select session_user as me")["rows"] == [{"me": role}]

    kj("db", "reader", "owner").failed_with("bound to a character")
    kj("db", "reader", "admin").failed_with("special attributes")
    kj("db", "reader", "nobody").failed_with("does not exist")
    postgres.admin.execute(f"grant pg_read_all_data to {role}")
    assert kj("sql", "select 1").failed_with("member of another role")


def test_a_kernel_that_may_makes_its_own_reader_once(kj, kernel, postgres):
    postgres.admin.execute("alter role owner createrole")
    try:
        first, second = kernel.race(*[lambda k: k.row("select * from kj_worker.reader()")] * 2)
    finally:
        postgres.admin.execute("alter role owner nocreaterole")
    assert first == second and len(first.password) >= 64
    assert kj.json("sql", "select current_user as me")["rows"] == [{"me": first.role}]


def test_a_revoked_token_and_a_bound_role_do_not_get_the_reader(kj, kernel, reader, monkeypatch):
    key = kj.json("key", "add", "--as", "hajime")
    kj.json("key", "revoke", key["id"], "--confirm")
    monkeypatch.setenv("KJ_TOKEN", key["token"])
    assert kj("sql", "select 1").failed_with("revoked")
    monkeypatch.delenv("KJ_TOKEN")
    kernel.run("select kj.bind_role('guest', 'hajime')")
    monkeypatch.setenv("KJ_DATABASE_URL", kernel.url.replace("owner@", "guest@"))
    assert kj("sql", "select 1").failed_with("kj psql")


def test_an_upgrade_grants_the_reader_what_is_new(kj, kernel, reader, ask):
    kernel.run("drop view kj.events; update kernel.release set digest = 'older'")
    kj.json("db", "migrate")
    assert ask("select count(*) from events") == [{"count": 0}]


# A column that holds a credential, or a hash of one, is named like this or is bytes.
SECRET = "(^|_)(password|secret|digest|credential|(?<!exit_)code|token|api_key|headers?|environment|env|reply)$"
# Those that look like one and are not, and why.
HARMLESS = {
    ("release", "digest"): "a hash of the SQL files",
    ("backend", "api_key_env"): "a variable's name",
    ("attempt", "start_digest"): "a hash of a folder's files",
    ("server", "digest"): "a hash of its settings",
}


def test_no_view_exposes_a_credential(kernel, reader):
    """By what each view is built from, so it covers a view that has no rows here, and one that is added later."""
    used = kernel.rows(
        """with recursive source (relation, place) as (
          select oid, 0 from pg_class where relnamespace = 'kj'::regnamespace and relkind = 'v'
          union
          select d.refobjid, d.refobjsubid from source join pg_rewrite w on w.ev_class = relation
          join pg_depend d on d.classid = 'pg_rewrite'::regclass and d.objid = w.oid
        )
        select t.relname, a.attname from source join pg_class t on t.oid = relation and t.relkind = 'r'
        join pg_attribute a on a.attrelid = t.oid and a.attnum = place
        where a.attname ~ %s or a.atttypid = 'bytea'::regtype""",
        SECRET,
    )
    assert {tuple(column) for column in used} - HARMLESS.keys() == set()

    token = kernel.value("select token from kj.add_key('hajime')")
    code = kernel.value("select code from kj.add_login()")
    kernel.asking(context=kernel.create())
    kernel.run("""select kj.set_environment('main', '{"PATH": "/a-private-path"}')""")
    secrets = [token, code, "the-readers-password", "a-private-path"]
    secrets += [hashlib.sha256(secret.encode()).hexdigest() for secret in secrets]
    views = kernel.column("select viewname from pg_views where schemaname = 'kj'")
    shown = "".join(line for view in views for line in reader.column(f"select to_json(v.*)::text from kj.{view} v"))
    assert "touch x" in shown and not [secret for secret in secrets if secret in shown]


def test_history_has_each_block_once_where_it_was_written(kernel, ask):
    kernel.create()
    first, second = kernel.say("first"), kernel.say("second")
    kernel.fork("whole")
    kernel.fork("thin", include=[str(first)])
    kernel.run("select kj.edit_block('main', %s, 'second, edited')", second)
    kernel.run("select kj.edit_block('whole', %s, 'first, in a fork')", first)
    kernel.say("third", "thin")
    assert [tuple(row.values()) for row in ask("select context, content from history order by id")] == [
        ("main", "first"),
        ("main", "second, edited"),
        ("thin", "third"),
    ]
    assert ask("select context, editor, content from edits where change = 'appended' and context = 'whole'") == [
        {"context": "whole", "editor": "hajime", "content": "first, in a fork"}
    ]
    raised = kernel.asking("touch x")
    assert ask("select tool, input, ask_id from tool_calls") == [
        {"tool": "shell", "input": '{"command": "touch x"}', "ask_id": raised}
    ]
