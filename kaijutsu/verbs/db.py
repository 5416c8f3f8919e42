from kaijutsu.cluster import schema
from kaijutsu.kernel.database import Database
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Effect, Side, verb
from kaijutsu.verbs.rc import keep_up


def _show(migrated: schema.Migrated) -> str:
    last = "reloaded the functions" if migrated.functions_reloaded else "the schema is up to date"
    return "\n".join([*(f"applied {name}" for name in migrated.migrations), last])


@verb("db migrate", Effect.WRITE, side=Side.CALLER, show=_show)
async def migrate(caller: Caller) -> schema.Migrated:
    """Bring the database's schema, and the rc files that you have not edited, up to this release.

    `kj up` does this too. It runs in one transaction, and shares dbmate's schema_migrations table,
    so it can follow `dbmate up`.
    """
    async with Database(caller.home.database_url) as db:
        with caller.reaching():
            migrated = await schema.migrate(db)
    keep_up(caller)
    return migrated
