"""Notices, and who is called by them."""

import msgspec

from kaijutsu.kernel.database import Database
from kaijutsu.types.notices import Listener, Notice, Post


async def send(db: Database, text: str, sound: str) -> Notice:
    return await db.row(Notice, "select * from kj.notify($1, $2)", text, sound)


async def recent(db: Database) -> list[Notice]:
    """The last twenty, oldest first."""
    return (await db.rows(Notice, "select * from kj.notices order by id desc limit 20"))[::-1]


async def send_test(db: Database) -> Notice:
    return await db.row(Notice, "select * from kj.send_test_notice()")


async def find(db: Database, notice: int) -> Notice:
    return await db.row(Notice, "select * from kj.notices where id = $1", notice)


async def listen(
    db: Database,
    webhook: str | None,
    service: str | None = None,
    service_name: str | None = None,
    console: str | None = None,
    shows_commands: bool | None = None,
) -> list[Listener]:
    query = "select * from kj.set_listening(true, $1, $2, $3, $4, $5)"
    return await db.rows(Listener, query, webhook, service, service_name, console, shows_commands)


async def forget_destination(db: Database, name: str) -> list[Listener]:
    return await db.rows(Listener, "select * from kj.forget_destination($1)", name)


async def stop_listening(db: Database) -> list[Listener]:
    return await db.rows(Listener, "select * from kj.set_listening(false)")


async def listeners(db: Database) -> list[Listener]:
    return await db.rows(Listener, "select * from kj.listeners order by 1")


async def announce(db: Database) -> list[Post]:
    """Make the notices that are due, and return the posts that this worker is to send."""
    return msgspec.convert(await db.values("select kj_worker.announce()"), list[Post])


async def finish_post(db: Database, post: Post, problem: str | None) -> None:
    await db.values("select kj_worker.finish_post($1, $2, $3, $4)", post.listener, post.notice, problem, post.service)
