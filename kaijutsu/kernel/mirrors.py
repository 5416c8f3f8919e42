from kaijutsu.kernel import imports
from kaijutsu.kernel.database import Database
from kaijutsu.types.mirrors import Event, Mirrored
from kaijutsu.types.records import Block
from kaijutsu.types.transcripts import Transcript


async def record(db: Database, event: Event) -> Mirrored:
    """Each step is safe to repeat, so an event that is cut off can be sent again whole."""
    return await db.atomically(lambda joined: _record(joined, event))


async def _record(db: Database, event: Event) -> Mirrored:
    said = event.transcript
    place = await imports.add(db, Transcript(said.tool, said.heading, []))
    added = await db.value(int, "select kj.mirror_blocks($1, $2, $3)", place.context_id, said.blocks, event.id)
    if event.handed:
        await db.values("select kj.mark_handed($1, $2)", place.context_id, event.handed)
    drift = await db.rows(Block, "select * from kj.unhanded_drift($1)", place.context_id)
    return Mirrored(place.context, place.context_id, added, drift)
