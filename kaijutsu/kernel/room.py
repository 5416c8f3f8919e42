"""How many more connections the database would take. Clients that only wait leave a part of them to the rest."""

from msgspec import Struct

from kaijutsu.kernel.database import Database

_MOST_KEPT_FREE = 100

# The tightest of the server's, the database's and the role's limits. Any role may read all of these.
QUERY = """select most::integer, used::integer from (
        select current_setting('max_connections')::integer - current_setting('superuser_reserved_connections')::integer
            - coalesce(current_setting('reserved_connections', true)::integer, 0),
            (select count(*) from pg_stat_activity where datid is not null)
        union all
        select d.datconnlimit, (select count(*) from pg_stat_activity where datid = d.oid)
        from pg_database d where d.datname = current_database() and d.datconnlimit >= 0
        union all
        select r.rolconnlimit, (select count(*) from pg_stat_activity where usesysid = r.oid)
        from pg_roles r where r.rolname = session_user and r.rolconnlimit >= 0
    ) limits (most, used)
    order by most - used limit 1"""


class Room(Struct, frozen=True):
    most: int
    used: int

    @property
    def is_short(self) -> bool:
        """Whether what is left is needed for workers, the API and verbs that end at once."""
        return self.most - self.used < min(self.most // 3, _MOST_KEPT_FREE)


async def left(db: Database) -> Room:
    return await db.row(Room, QUERY)
