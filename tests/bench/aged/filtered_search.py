"""The `search` benchmark's blocks, queries and filters, with the blocks and their words written in bulk."""

from kaijutsu.kernel import contexts
from tests.bench import search
from tests.bench.harness import fresh_kernel

_PER_CONTEXT = 100
# As kj.say and the indexer would leave them. Each text is one passage, and they are all different.
_WRITE = """with said as materialized (
      select text, n, clock_timestamp() as at, nextval('kernel.block_id_seq') as block,
        nextval('kernel.body_id_seq') as body, nextval('kernel.wording_id_seq') as wording
      from unnest($2::text[]) with ordinality s (text, n)
    ), head as (
      update kernel.head set version = version + cardinality($2), appends = cardinality($2)
      where context_id = kernel.find_context($1) returning context_id, version
    ), blocks as (
      insert into kernel.block (id, created_at, author_id, role, kind, content_type) overriding system value
      select block, at, 1, 'user', 'text', 'text/plain' from said
    ), bodies as (
      insert into kernel.body (id, content) overriding system value select body, text from said
    ), revisions as (
      insert into kernel.revision
      select context_id, v, block, body, v, at, 1, 'created', 'done', 0, false, kernel.append_key(n)
      from said, head, lateral (select version - cardinality($2) + n) numbered (v)
    ), wordings as (
      insert into kernel.wording overriding system value select wording, sha256(convert_to(text, 'UTF8')) from said
    ), passages as (
      insert into kernel.passage
      select block, body, wording, at, 0, octet_length(text), 1, 'text', kernel.words_of(text) from said
    )
    insert into kernel.indexed select context_id, version, false from head"""


async def write(db):
    """A fifth of the contexts are under c0."""
    texts = list(search.corpus())
    for number, start in enumerate(range(0, search.BLOCKS, _PER_CONTEXT)):
        await contexts.create(db, f"c{number}", "default", None, None, None)
        if 0 < start < search.BLOCKS / 5:
            await contexts.move(db, f"c{number}", "c0")
        await db.values(_WRITE, f"c{number}", texts[start : start + _PER_CONTEXT])
    # The filter by time ends here.
    await contexts.create(db, "stop", "default", None, None, None)
    await db.values("analyze")


async def sift():
    embed = search.embedder(None)
    async with fresh_kernel() as (_, db):
        await write(db)
        await search.index(db, embed)
        return await search.searching(db, embed)
