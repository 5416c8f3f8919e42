"""The conventions of the SQL side, held for every function at once."""

import ast
import re

import pglast
from pglast import ast as sql
from pglast.visitors import Visitor

from kaijutsu.kernel.release import SHIPPED, function_files, migrations


def test_every_entry_point_is_a_definer_with_a_fixed_path_and_closed_to_public(kernel):
    assert (
        kernel.column(
            """select proname from pg_proc where pronamespace::regnamespace::text in ('kj', 'kj_worker')
        and not (prosecdef and 'search_path=pg_catalog, pg_temp' = any (coalesce(proconfig, '{}')))"""
        )
        == []
    )
    assert (
        kernel.column(
            """select proname from pg_proc where pronamespace::regnamespace::text in ('kj', 'kj_worker', 'kernel')
        and has_function_privilege('guest', oid, 'execute')
        -- A view calls a function with its reader's rights. These only read, and no reader can name their schema.
        and not (pronamespace = 'kernel'::regnamespace and prosecdef and provolatile = 's')"""
        )
        == []
    )


def test_a_callers_temporary_types_never_stand_in_for_the_catalogues(kernel):
    kernel.run("select kj.admit_node('guest', 'hajime')")
    guest = kernel.another(kernel.url.replace("owner@", "guest@"))
    guest.run("create domain pg_temp.timestamptz as pg_catalog.timestamptz check (current_user = session_user)")
    assert guest.value("select kj.node_join('den', 'host', 1)")


def test_each_file_defines_and_describes_the_one_thing_it_is_named_for():
    for path in function_files():
        source = path.read_text()
        [(kind, name)] = re.findall(r"^create or replace (function|view) (\S+?)[( ]", source, re.M)
        assert name.partition(".")[2] == path.stem
        assert f"\ncomment on {kind} {name} is" in source


def test_only_the_clock_reads_the_time():
    readers = [
        p.stem
        for p in function_files()
        if re.search(r"(?<![.\w])now\(|clock_timestamp|current_timestamp", p.read_text())
    ]
    assert readers == ["now"]


def test_each_refusal_has_its_own_documented_code_and_a_hint():
    source = "".join(path.read_text() for path in [*function_files(), *migrations().values()])
    codes = re.findall(r"errcode = '(KJ\w+)',\s+hint =", source)
    assert len(codes) == len(set(codes)) == len(re.findall(r"^\s+raise '", source, re.M))
    pages = "".join(page.read_text() for page in SHIPPED.glob("docs/*.md"))
    assert sorted(codes) == sorted(re.findall(r"^\| `(KJ[A-Z0-9]{3})`", pages, re.M))


class PrivateAccess(Visitor):
    def visit(self, ancestors, node):
        assert not isinstance(node, sql.InsertStmt | sql.UpdateStmt | sql.DeleteStmt | sql.MergeStmt | sql.TruncateStmt)
        assert not (isinstance(node, sql.RangeVar) and node.schemaname == "kernel")


def test_python_holds_no_table_write():
    statements = [
        node.value
        for package in ("kaijutsu", "api", "audio")
        for path in (SHIPPED / package).rglob("*.py")
        # Its tables are in a SQLite file.
        if path != SHIPPED / "kaijutsu/checkpoints/cache.py"
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant)
        and re.match(
            r"\s*(select |with \w+ as|insert into|update \S+ set|delete from|merge into|truncate )", str(node.value)
        )
    ]
    assert len(statements) > 30
    for statement in statements:
        [parsed] = pglast.parse_sql(statement)
        PrivateAccess()(parsed)
