from kaijutsu.kernel.database import Database
from kaijutsu.types.plans import HostVerdict, PolicyRule


async def judge(db: Database, ask: str, host: str, policy: list[PolicyRule]) -> HostVerdict:
    return await db.row(HostVerdict, "select * from kj_worker.judge_connection($1, $2, $3)", ask, host, policy)


async def open_connection(
    db: Database, ask: str, host: str, port: int, address: str | None, outcome: str, reason: str
) -> int:
    sql = "select kj_worker.open_connection($1, $2, $3, $4, $5, $6)"
    return await db.value(int, sql, ask, host, port, address, outcome, reason)


async def close_connection(db: Database, connection: int, sent: int, received: int) -> None:
    await db.values("select kj_worker.close_connection($1, $2, $3)", connection, sent, received)


async def ended(db: Database, contexts: list[str]) -> list[str]:
    return await db.values("select kj_worker.ended_sandboxes($1)::text", contexts)


async def postgres_port(db: Database) -> int | None:
    """Its own, which may differ from that of a pooler in front of it. None if it listens on no TCP port."""
    sql = "select case when current_setting('listen_addresses') <> '' then current_setting('port')::integer end"
    port: int | None = (await db.values(sql))[0]
    return port
