"""Picks a few contexts out of thousands, and describes only those."""

from collections import defaultdict

from msgspec import Struct

from kaijutsu.kernel.database import Database
from kaijutsu.types.presence import Forest
from kaijutsu.types.records import Context


class _Changed(Struct):
    mark: object
    contexts: list[str] | None


class _Node(Struct):
    id: str
    parent_id: str | None
    state: str


async def changed(db: Database, mark: object) -> tuple[object, list[str] | None]:
    """The next mark, and the ids of the contexts that changed since this one. None means that any may have."""
    found = await db.row(_Changed, "select * from kj.changed_contexts($1)", mark)
    return found.mark, found.contexts


async def described(db: Database, ids: list[str]) -> list[Context]:
    """In the order given, without any that has been deleted."""
    rows = await db.rows(Context, "select * from kj.contexts where id = any ($1)", ids) if ids else []
    found = {context.id: context for context in rows}
    return [found[id] for id in ids if id in found]


async def live_or_among(db: Database, ids: list[str]) -> list[Context]:
    sql = "select * from kj.contexts where state <> 'archived' or id in (select unnest($1::uuid[]))"
    return await db.rows(Context, sql, ids)


async def latest(db: Database, label_has: str, parent_id: str | None, most: int) -> list[Context]:
    """Those that are not archived, by when they last gained a block. One with exactly that label comes first."""
    sql = """select id from kj.outline
        where state <> 'archived' and strpos(lower(label collate "default"), lower($1)) > 0
          and ($2::uuid is null or parent_id = $2)
        order by label <> $1, active_at desc limit $3"""
    return await described(db, await db.values(sql, label_has, parent_id, most))


async def forest(db: Database, with_archived: bool, most: int) -> Forest:
    sql = "select id, parent_id, state from kj.outline order by active_seat, state <> 'open', active_at desc"
    children: defaultdict[str | None, list[_Node]] = defaultdict(list)
    for node in reversed(await db.plain_rows(_Node, sql)):
        children[node.parent_id].append(node)
    depths, waiting = {}, [(node, 0) for node in children[None]]
    while waiting:
        node, depth = waiting.pop()
        if is_shown := with_archived or node.state != "archived":
            depths[node.id] = depth
        waiting += [(child, depth + is_shown) for child in children[node.id]]
    contexts = await described(db, list(depths)[:most])
    return Forest(contexts, [depths[context.id] for context in contexts], len(depths))
