from typing import Any

from kaijutsu.kernel.database import Database
from kaijutsu.types.casts import Alias, Cast, Listing, Model, Readout


async def every(db: Database) -> list[Cast]:
    return await db.rows(Cast, "select * from kj.casts order by role")


async def model_for(db: Database, role: str) -> str | None:
    """What would play a new context of this type."""
    return next((cast.model for cast in await every(db) if cast.role == role), None)


async def store(
    db: Database,
    role: str,
    model: str | None = None,
    effort: str | None = None,
    max_tokens: int | None = None,
    max_steps: int | None = None,
    extra: Any = None,
    line_tags: bool | None = None,
) -> Cast:
    sql = "select * from kj.set_cast($1, $2, $3, $4, $5, $6, $7)"
    return await db.row(Cast, sql, role, model, effort, max_tokens, max_steps, extra, line_tags)


async def clear(db: Database, role: str) -> Cast:
    return await db.row(Cast, "select * from kj.clear_cast($1)", role)


async def readout(db: Database, ref: str) -> Readout:
    return await db.row(Readout, "select * from kj.readout($1)", ref)


async def aliases(db: Database) -> list[Alias]:
    return await db.rows(Alias, "select * from kj.aliases order by name")


async def set_alias(db: Database, name: str, model: str) -> Alias:
    return await db.row(Alias, "select * from kj.set_alias($1, $2)", name, model)


async def remove_alias(db: Database, name: str) -> Alias:
    return await db.row(Alias, "select * from kj.remove_alias($1)", name)


async def models(db: Database) -> list[Model]:
    return await db.rows(Model, "select * from kj.models order by name")


async def set_model(
    db: Database,
    model: str,
    window: int | None,
    max_tokens: int | None,
    input: float | None,
    output: float | None,
    cache_write: float | None = None,
    cache_read: float | None = None,
    *,
    sees_images: bool | None,
) -> Model:
    sql = """select * from kj.set_model(
        $1, $2, $3, $4::float8::numeric, $5::float8::numeric, $6::float8::numeric, $7::float8::numeric, $8)"""
    return await db.row(Model, sql, model, window, max_tokens, input, output, cache_write, cache_read, sees_images)


async def forget_model(db: Database, model: str) -> Model:
    return await db.row(Model, "select * from kj.forget_model($1)", model)


async def note_listing(db: Database, model: str, listing: Listing, *more: Listing) -> None:
    await db.values("select kj_worker.list_model($1, l) from jsonb_array_elements($2) l", model, [listing, *more])
