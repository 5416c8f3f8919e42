"""Says what SQL text would do, in words for a reviewer."""

import logging
import re
from collections.abc import Iterable, Iterator

from kaijutsu.types.plans import Consequence

Deed = tuple[Consequence, str]

_LONGEST = 100_000
# pglast recurses in C for each level of nesting, and a longer one could overflow the stack.
_LONGEST_STATEMENT = 20_000
_UNREAD: Deed = ("unknown", "runs SQL that could not be read")


def deeds(source: str, dialect: str) -> list[Deed]:
    if len(source) > _LONGEST:
        return [_UNREAD]
    # psql's backslash commands and sqlite's dot commands are not SQL, and some run programs.
    own = re.compile(r"^[^\S\n]*+[\\.].*$", re.M)
    found: list[Deed] = [("unknown", f"runs the client's command {line.strip()[:40]}") for line in own.findall(source)]
    try:
        found += (_postgres if dialect == "postgres" else _other)(own.sub("", source), dialect)
    except RecursionError:
        found.append(_UNREAD)
    return list(dict.fromkeys(found))


def _rows(verb: str, table: str, has_where: bool) -> str:
    return f"{verb} {'rows' if has_where else 'every row'} of {table}"


def _names(names: Iterable[str]) -> str:
    return ", ".join(names)


def _postgres(source: str, _: str) -> Iterator[Deed]:
    import pglast
    from pglast import ast
    from pglast.parser import ParseError

    from kaijutsu.gate.rc_sql import HARMLESS_FUNCTIONS, walk

    def table(relation: ast.RangeVar | None) -> str:
        return ".".join(filter(None, [relation.schemaname, relation.relname])) if relation else "a table"

    def dotted(name: object) -> str:
        return ".".join(node.sval or "" for node in reversed(list(walk(name))) if isinstance(node, ast.String))

    def kind(code: object) -> str:
        return str(getattr(code, "name", "object")).removeprefix("OBJECT_").lower().replace("_", " ")

    try:
        texts = pglast.split(source)
        statements = [one for text in texts if len(text) <= _LONGEST_STATEMENT for one in pglast.parse_sql(text)]
    except ParseError:
        yield _UNREAD
        return
    if len(statements) < len(texts):
        yield _UNREAD
    for node in (node for statement in statements for node in walk(statement.stmt)):
        match node:
            case ast.DropStmt():
                yield "destroy", f"drops {kind(node.removeType)} {_names(map(dotted, node.objects or ()))}"
            case ast.DropdbStmt():
                yield "destroy", f"drops database {node.dbname}"
            case ast.TruncateStmt():
                yield "destroy", f"empties table {_names(map(table, node.relations or ()))}"
            case ast.DeleteStmt():
                yield "destroy", _rows("deletes", table(node.relation), node.whereClause is not None)
            case ast.UpdateStmt():
                yield "write", _rows("updates", table(node.relation), node.whereClause is not None)
            case ast.InsertStmt() | ast.MergeStmt():
                yield "write", f"writes to {table(node.relation)}"
            case ast.CreateStmt():
                yield "write", f"creates table {table(node.relation)}"
            case ast.IntoClause():
                yield "write", f"creates table {table(node.rel)}"
            case ast.AlterTableStmt():
                drops = [cmd.name for cmd in node.cmds or () if getattr(cmd.subtype, "name", "") == "AT_DropColumn"]
                altered = table(node.relation)
                yield (
                    ("destroy", f"drops column {_names(drops)} of {altered}")
                    if drops
                    else ("write", f"alters {altered}")
                )
            case ast.FuncCall() if dotted(node.funcname).removeprefix("pg_catalog.") not in HARMLESS_FUNCTIONS:
                yield "unknown", f"calls {dotted(node.funcname)}"
            case ast.SelectStmt() | ast.VariableShowStmt() | ast.ExplainStmt() | ast.TransactionStmt():
                yield "read", "reads"
            case _ if (name := type(node).__name__).endswith("Stmt"):
                yield "unknown", "runs " + re.sub(r"(?<=.)(?=[A-Z])", " ", name.removesuffix("Stmt")).lower()


def _other(source: str, dialect: str) -> Iterator[Deed]:
    import sqlglot
    from sqlglot import exp

    # It warns of each statement that it does not know, which the reviewer is told here instead.
    logging.getLogger("sqlglot").setLevel(logging.ERROR)

    def tables(node: exp.Expr) -> str:
        return _names(dict.fromkeys(found.name or found.db for found in node.find_all(exp.Table)))

    try:
        statements = [statement for statement in sqlglot.parse(source, dialect=dialect) if statement]
    except sqlglot.errors.SqlglotError:
        yield _UNREAD
        return
    for statement in statements:
        changes = list(
            statement.find_all(exp.Drop, exp.TruncateTable, exp.Delete, exp.Update, exp.Insert, exp.Create, exp.Alter)
        )
        for node in changes:
            kind = str(node.args.get("kind") or "").lower()
            match node:
                case exp.Drop():
                    yield "destroy", f"drops {kind} {tables(node) or _names(c.name for c in node.find_all(exp.Column))}"
                case exp.TruncateTable():
                    yield "destroy", f"empties table {tables(node)}"
                case exp.Delete():
                    yield "destroy", _rows("deletes", tables(node.this or node), bool(node.args.get("where")))
                case exp.Update():
                    yield "write", _rows("updates", tables(node.this), bool(node.args.get("where")))
                case exp.Insert():
                    yield "write", f"writes to {tables(node.this)}"
                case _:
                    yield (
                        "write",
                        f"{'creates' if isinstance(node, exp.Create) else 'alters'} {kind} {tables(node.this)}",
                    )
        if not changes:
            is_read = isinstance(statement, exp.Query | exp.Show | exp.Describe) and not statement.find(exp.Into)
            yield ("read", "reads") if is_read else ("unknown", f"runs {statement.sql(dialect)[:40]}")
        for call in statement.find_all(exp.Anonymous):
            yield "unknown", f"calls {call.name}"
