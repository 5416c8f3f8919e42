from collections.abc import Sequence

from kaijutsu.kernel.database import Database
from kaijutsu.types.records import Turn, TurnChanges, Worker


async def drive(db: Database, ref: str, prompt: str, attachments: Sequence[str] = ()) -> int:
    return await db.value(int, "select kj.drive($1, $2, $3)", ref, prompt, attachments)


async def drive_new(
    db: Database,
    label: str,
    type: str,
    model: str | None,
    cwd: str,
    sandbox: bool | None,
    prompt: str,
    attachments: Sequence[str] = (),
    environment: dict[str, str] | None = None,
    planning: bool = False,
    dollars: float | None = None,
    allow: Sequence[list[str]] = (),
    headless: bool = False,
) -> int:
    """Create a context and prompt it. A refused prompt leaves no context behind."""
    sql = "select kj.start($1, null, $2, $3, $4, $5, $6, $7, $8::float8::numeric, $9, $10, $11, $12)"
    settings = (sandbox, planning, dollars, attachments, environment, list(allow), headless)
    return await db.value(int, sql, prompt, label, type, model, cwd, *settings)


async def go_on(
    db: Database,
    ref: str,
    prompt: str | None,
    *,
    model: str | None = None,
    sandbox: bool | None = None,
    planning: bool | None = None,
    dollars: float | None = None,
    attachments: Sequence[str] = (),
    allow: Sequence[list[str]] = (),
    headless: bool = False,
) -> int:
    """Change a context's settings and prompt it, or with no prompt rejoin its turn. None keeps a setting."""
    sql = """select kj.start(
        $1, $2, model => $3, sandbox => $4, planning => $5, money => $6::float8::numeric, attachments => $7,
        allow => $8, headless => $9)"""
    return await db.value(int, sql, prompt, ref, model, sandbox, planning, dollars, attachments, list(allow), headless)


async def leave(db: Database, turn_id: int) -> None:
    await db.values("select kj.leave_turn($1)", turn_id)


async def needing_attention(db: Database) -> list[Turn]:
    return await db.rows(Turn, "select * from kj.ps()")


async def mark_read(db: Database, turn_id: int) -> None:
    await db.values("select kj.mark_read($1)", turn_id)


async def drive_folderless(db: Database, label: str, type: str, prompt: str) -> int:
    """Create a context with no folder, and prompt it."""
    return await db.value(int, "select kj.drive(kj.create_context($1, $2)::text, $3)", label, type, prompt)


async def find_if_any(db: Database, turn_id: int) -> Turn | None:
    return next(iter(await db.rows(Turn, "select * from kj.turns where id = $1", turn_id)), None)


async def find(db: Database, turn_id: int) -> Turn:
    return await db.row(Turn, "select * from kj.turns where id = $1", turn_id)


async def latest(db: Database, ref: str) -> Turn:
    return await db.row(Turn, "select * from kj.latest_turn($1)", ref)


async def changes(db: Database, ref: str, at_version: int | None, most: int | None) -> list[TurnChanges]:
    return await db.rows(TurnChanges, "select * from kj.turn_changes($1, $2, $3)", ref, at_version, most)


async def reply(db: Database, turn_id: int) -> str | None:
    [text] = await db.values("select kj.reply($1)", turn_id)
    return None if text is None else str(text)


async def interrupt(db: Database, ref: str, soft: bool = False) -> Turn:
    return await db.row(Turn, "select * from kj.interrupt($1, $2)", ref, soft)


async def workers(db: Database) -> list[Worker]:
    return await db.rows(Worker, "select * from kj.workers()")
