"""Holds an rc file's SQL to the public API. It runs on a worker's login, which could do far more."""

from collections.abc import Iterator
from functools import lru_cache

import pglast
from pglast import ast
from pglast.parser import ParseError

from kaijutsu.types.errors import KjError

# Built-in functions that only compute. Some are how the parser spells syntax such as trim() and extract().
HARMLESS_FUNCTIONS = frozenset(
    """abs age array_agg array_length array_to_string avg bool_and bool_or btrim cardinality ceil concat concat_ws
    count date_part date_trunc decode encode convert_to extract floor format generate_series initcap json_agg
    json_build_object jsonb_agg jsonb_build_array jsonb_build_object left length like_escape lower lpad ltrim max md5
    min now position regexp_match regexp_replace repeat replace right round row_number rpad rtrim split_part
    starts_with string_agg string_to_array strpos substr substring sum timezone to_char to_json to_jsonb unnest
    upper""".split()  # noqa: SIM905
)
_HINT = "rc SQL is select statements that call kj.* functions and read kj.* views"


@lru_cache(maxsize=64)
def check_rc_sql(source: str) -> int:
    """Returns how many statements there are. Raises, naming the line, at the first that is not allowed."""
    try:
        statements = pglast.parse_sql(source)
    except ParseError as error:
        message, place = error.args
        raise KjError(f"line {_line(source, place or len(source))}: {message}") from error
    for statement in statements:
        nodes = list(walk(statement.stmt))
        named = {node.ctename for node in nodes if isinstance(node, ast.CommonTableExpr)}
        for node in nodes:
            if problem := _problem(node, named):
                place = getattr(node, "location", None) or statement.stmt_location
                raise KjError(f"line {_line(source, place)}: {problem} is not allowed", _HINT)
    return len(statements)


def walk(root: object) -> Iterator[ast.Node]:
    waiting = [root]
    while waiting:
        match waiting.pop():
            case ast.Node() as node:
                yield node
                waiting += [getattr(node, field) for field in node]
            case tuple() as items:
                waiting += items


def _problem(node: ast.Node, named: set[str | None]) -> str | None:
    match node:
        case ast.FuncCall():
            *schema, name = [part.sval for part in node.funcname or ()]
            if schema != ["kj"] and not (schema in ([], ["pg_catalog"]) and name in HARMLESS_FUNCTIONS):
                return f"the function {'.'.join([*schema, name])}"
        case ast.RangeVar() if node.schemaname != "kj" and (node.schemaname or node.relname not in named):
            return f"the table {'.'.join(filter(None, [node.schemaname, node.relname]))}"
        case ast.A_Indirection() if _hides_a_call(node):
            return "a function called as (value).name"
        case ast.IntoClause() | ast.LockingClause():
            return "a select that writes or locks"
        case _ if type(node).__name__.endswith("Stmt") and not isinstance(node, ast.SelectStmt):
            return "a statement other than select"
    return None


def _hides_a_call(node: ast.A_Indirection) -> bool:
    """Postgres reads (x).f as f(x) where x has no field f. Only a kj function's row surely has fields."""
    is_row = isinstance(node.arg, ast.FuncCall) and [part.sval for part in node.arg.funcname or ()][:-1] == ["kj"]
    return sum(isinstance(step, ast.String) for step in node.indirection or ()) > is_row


def _line(source: str, place: int | None) -> int:
    return source.count("\n", 0, place or 0) + 1
