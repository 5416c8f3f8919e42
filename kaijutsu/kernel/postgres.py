"""What Postgres says of itself. None of it needs the schema to be installed."""

from kaijutsu.kernel.database import Database


async def version(db: Database) -> str:
    return await db.value(str, "select split_part(current_setting('server_version'), ' ', 1)")


async def major_version(db: Database) -> int:
    return await db.value(int, "select current_setting('server_version_num')::integer / 10000")


async def clock(db: Database) -> float:
    """Its machine's time, in seconds since 1970."""
    return await db.value(float, "select extract(epoch from clock_timestamp())::float8")


async def is_on(db: Database, setting: str) -> bool:
    return await db.value(bool, "select current_setting($1)::boolean", setting)


async def has_kernel(db: Database) -> bool:
    return await db.value(bool, "select to_regnamespace('kernel') is not null")


async def idle_in_transaction(db: Database) -> list[int]:
    """The pids of the sessions that have been so for over a minute."""
    sql = """select pid from pg_stat_activity where datname = current_database()
        and state like 'idle in transaction%' and state_change < now() - interval '1 minute'"""
    return await db.values(sql)
