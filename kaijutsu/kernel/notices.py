"""Notices, and who is called by them."""

import msgspec

from kaijutsu.kernel.database import Database
from kaijutsu.types.notices import Listener, Notice, Post


async def send(db: Database, text: str, sound: str) -> Notice:
    return await db.row(Notice, "select * from kj.notify($1, $2)", text, sound)


async def recent(db: Database) -> list[Notice]:
    """The last twenty, oldest first."""
    return (await db.rows(Notice, "select * from kj.notices order by id desc limit 20"))[::-1]


async def listen(db: Database, webhook: str | None) -> list[Listener]:
    return await db.rows(Listener, "select * from kj.set_listening(true, $1)", webhook)


async def stop_listening(db: Database) -> list[Listener]:
    return await db.rows(Listener, "select * from kj.set_listening(false)")


async def listeners(db: Database) -> list[Listener]:
    return await db.rows(Listener, "select * from kj.listeners order by 1")


async def announce(db: Database) -> list[Post]:
    """Make the notices that are due, and return the posts that this worker is to send."""
    return msgspec.convert(await db.values("select kj_worker.announce()"), list[Post])


async def finish_post(db: Database, post: Post, problem: str | None) -> None:
    await db.values("select kj_worker.finish_post($1, $2, $3)", post.listener, post.notice, problem)
