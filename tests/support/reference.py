"""`make reference` writes docs/sql-reference.md from the catalogue of a fresh kernel."""

import asyncio
import re

from kaijutsu.cluster.binaries import postgres_bin
from kaijutsu.kernel.release import SHIPPED, function_files
from tests.support.kernel import Kernel
from tests.support.postgres import Postgres, install

PAGE = SHIPPED / "docs" / "sql-reference.md"

_OPENING = """# SQL reference

Everything in schema `kj`, as `make reference` writes it from the catalogue. [`kj sql`](sql.md#kj-sql) can read every
view, and call each function that is marked *reads*."""

_FUNCTIONS = """select proname as name, pg_get_function_arguments(oid) as arguments, provolatile <> 'v' as reads,
  pg_get_function_result(oid) as result, obj_description(oid, 'pg_proc') as comment
from pg_proc where pronamespace = 'kj'::regnamespace"""

_RELATIONS = """select relname as name, relkind = 'v' as is_view,
  coalesce(obj_description(oid, 'pg_class'), obj_description(reltype, 'pg_type'), '') as comment, array(
    select attname::text from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped order by attnum
  ) as columns
from pg_class c where relnamespace = 'kj'::regnamespace and relkind in ('v', 'c') order by relname"""


def _plain(signature):
    signature = re.sub(r"(NULL|')::[\w .]+(\[\])?", r"\1", signature).replace("timestamp with time zone", "timestamptz")
    return re.sub(r"\b(NULL|OUT|SETOF|TABLE|VARIADIC)\b", lambda word: word[0].lower(), signature).replace(
        "DEFAULT", "="
    )


def _entry(title, facts, comment):
    return f"- {title}: {facts}. {comment.replace('<', '&lt;')}".rstrip()


def page(kernel):
    areas = {
        path.stem: "/".join(path.parts[-3:-1])
        for path in function_files()
        if " kj." in path.read_text().partition("\n")[0]
    }
    sections = {}
    relations = kernel.rows(_RELATIONS)
    for relation in sorted(relations, key=lambda relation: not relation.is_view):
        entry = _entry(f"**`kj.{relation.name}`**", f"`{', '.join(relation.columns)}`", relation.comment)
        sections.setdefault("Views" if relation.is_view else "Types", []).append(entry)
    for function in sorted(kernel.rows(_FUNCTIONS), key=lambda function: (areas[function.name], function.name)):
        title = f"**`kj.{function.name}`**`({_plain(function.arguments)})`"
        facts = f"`{_plain(function.result)}`{', *reads*' * function.reads}"
        sections.setdefault(f"Functions: {areas[function.name]}", []).append(_entry(title, facts, function.comment))
    return "\n\n".join([_OPENING, *(f"## {name}\n\n" + "\n".join(lines) for name, lines in sections.items())]) + "\n"


if __name__ == "__main__":
    with Postgres(asyncio.run(postgres_bin())) as server:
        url = install(server.create("installed"))
        with Kernel(url) as fresh:
            PAGE.write_text(page(fresh))
