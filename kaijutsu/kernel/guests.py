from typing import Any

from kaijutsu.kernel.database import Database
from kaijutsu.types.guests import GuestCall
from kaijutsu.types.records import Context


async def enter(db: Database, folder: str, sandbox: bool | None, environment: dict[str, str] | None) -> Context:
    return await db.row(Context, "select * from kj.enter_as_guest($1, $2, $3)", folder, sandbox, environment)


async def call(db: Database, home: str, tool: str, input: dict[str, Any], process: str, again: bool) -> GuestCall:
    sql = "select * from kj.call_as_guest($1, $2, $3, $4, $5)"
    return await db.row(GuestCall, sql, home, tool, input, process, again)


async def find(db: Database, id: int) -> GuestCall:
    return await db.row(GuestCall, "select * from kj.guest_call($1)", id)


async def acknowledge(db: Database, id: int) -> GuestCall:
    return await db.row(GuestCall, "select * from kj.acknowledge_call($1)", id)
