from kaijutsu.kernel.database import Database
from kaijutsu.types.records import Context
from kaijutsu.types.transcripts import Imported, Transcript


async def add(db: Database, batch: Transcript) -> Imported:
    """A type that this kernel lacks becomes `default`, since that should not keep a history out."""
    return await db.atomically(lambda joined: _add(joined, batch))


async def _add(db: Database, batch: Transcript) -> Imported:
    heading = batch.heading
    context = await db.row(
        Context,
        """select * from kj.import_context(
            $1, $2, $3, coalesce((select name from kj.context_types where name = $4), 'default'), $5, $6, $7, $8)""",
        *(batch.tool, heading.id, heading.label, heading.context_type, heading.cwd, heading.parent),
        *(heading.created_at, heading.archived),
    )
    added = await db.value(int, "select kj.import_blocks($1, $2)", context.id, batch.blocks)
    return Imported(context.label, context.id, batch.tool, heading.id, added, len(batch.blocks) - added)


async def subtree(db: Database, ref: str) -> list[Context]:
    return await db.rows(Context, "select * from kj.subtree($1)", ref)
