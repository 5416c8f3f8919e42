from collections.abc import Sequence

from kaijutsu.kernel.database import Database
from kaijutsu.types.casts import Check, WebSearch
from kaijutsu.types.records import Backend


async def every(db: Database) -> list[Backend]:
    return await db.rows(Backend, "select * from kj.backends order by name")


async def default_model(db: Database) -> str | None:
    found = await db.values("select name || '/' || default_model from kj.backends where default_model is not null")
    return str(found[0]) if found else None


async def store(
    db: Database,
    name: str,
    kind: str,
    *,
    base_url: str | None = None,
    api_key_env: str | None = None,
    api_key_file: str | None = None,
    script: str | None = None,
    max_tokens: int | None = None,
    window: int | None = None,
    spare_keys: Sequence[str] = (),
    fallback: str | None = None,
) -> Backend:
    sql = "select * from kj.set_backend($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)"
    more = (script, max_tokens, window, list(spare_keys), fallback)
    return await db.row(Backend, sql, name, kind, base_url, api_key_env, api_key_file, *more)


async def remove(db: Database, name: str) -> Backend:
    return await db.row(Backend, "select * from kj.remove_backend($1)", name)


async def check(db: Database, model: str) -> list[Check]:
    return await db.rows(Check, "select * from kj.check_model($1)", model)


async def set_default(db: Database, model: str) -> Backend:
    return await db.row(Backend, "select * from kj.set_default_model($1)", model)


async def adopt_anthropic(db: Database, model: str, base_url: str | None) -> bool:
    return await adopt_key(db, "anthropic", model, base_url)


async def adopt_key(db: Database, kind: str, model: str, base_url: str | None) -> bool:
    return await db.value(bool, "select kj.adopt_key($1, $2, $3)", kind, model, base_url)


async def web_search(db: Database) -> WebSearch | None:
    return next(iter(await db.rows(WebSearch, "select * from kj.web_search")), None)


async def set_web_search(db: Database, provider: str | None) -> WebSearch | None:
    return next(iter(await db.rows(WebSearch, "select * from kj.set_web_search($1)", provider)), None)
