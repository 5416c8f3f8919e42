"""Every query is a function of `kaijutsu/kernel/`."""

import ast
import re

import pytest

from tests.support.sources import sources

# They make the database and install the schema, so they run before any of its functions exists.
INSTALLERS = {"kaijutsu.cluster.schema", "kaijutsu.cluster.server"}
# Its statements are for a SQLite file. The last test holds that it cannot reach the kernel.
CACHE = "kaijutsu.checkpoints.cache"

STATEMENT = re.compile(r"\s*(select\s.*(\bfrom\s|\()|with\s+\w+.*\bas\s*\(\s*select\s|table\s+\w+\.\w)", re.I | re.S)
# The methods of a Database or a connection that take SQL. A dictionary's `values` takes no arguments.
SENDING = {"row", "rows", "plain_rows", "value", "values", "holding", "execute", "fetch", "fetchrow", "fetchval"}


def lines_with_sql(tree):
    found = set()
    for node in ast.walk(tree):
        match node:
            case ast.Constant(str(text)) if STATEMENT.match(text):
                found.add(node.lineno)
            case ast.Call(ast.Attribute(receiver, method), [_, *_]) if method in SENDING:
                if re.search(r"(db|database|connection)(\(\))?$", ast.unparse(receiver)):
                    found.add(node.lineno)
    return sorted(found)


def test_only_the_kernel_package_holds_sql():
    found = {module: lines for module, tree in sources().items() if (lines := lines_with_sql(tree))}
    outside = {module: lines for module, lines in found.items() if not module.startswith("kaijutsu.kernel.")}
    assert outside.keys() >= INSTALLERS
    strays = {module: lines for module, lines in outside.items() if module not in {*INSTALLERS, CACHE}}
    assert not strays, "make each a function in kaijutsu/kernel/, with its row's struct in kaijutsu/types/"


@pytest.mark.parametrize(
    ("source", "is_sql"),
    [
        ('sql = "select * from kj.loops"', True),
        ('sql = """\n  SELECT kj.drive($1, $2)"""', True),
        ('sql = f"select * from kj.{view}"', True),
        ('sql = "with recursive up (id) as (select 1) table up"', True),
        ("await (await caller.db()).rows(Loop, QUERY)", True),
        ("await stage.db.values(built)", True),
        ("list(checks.values())", False),
        ("hint = \"see `kj sql 'select * from kj.runs'`\"", False),
    ],
)
def test_sql_is_recognised_however_it_is_written(source, is_sql):
    assert bool(lines_with_sql(ast.parse(source))) == is_sql


def test_the_cache_of_files_has_no_way_to_the_kernel():
    imports = [
        ast.unparse(node) for node in ast.walk(sources()[CACHE]) if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    assert "import sqlite3" in imports and not [line for line in imports if re.search("kernel|asyncpg|client", line)]
