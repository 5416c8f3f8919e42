"""Clients that wait never use up the database's connections."""

import asyncio
import os
import uuid
from contextlib import suppress

import psycopg
import pytest

from kaijutsu.cluster.home import Home
from kaijutsu.kernel import database, doorbell, feed, turns
from kaijutsu.verbs import NOUNS
from kaijutsu.verbs.caller import Caller
from tests.support.waiting import eventually


@pytest.fixture(params=["database", "role"])
def few(request, postgres, kernel, kj, monkeypatch):
    """Someone's own Postgres, which allows kj twelve connections. Gives a count of those in use."""
    name, role = kernel.value("select current_database()"), f"few_{uuid.uuid4().hex}"
    if request.param == "role":
        postgres.admin.execute(f"create role {role} login connection limit 12 in role owner")
        kernel.run("select kj.bind_role(%s, 'hajime')", role)
        monkeypatch.setenv("KJ_DATABASE_URL", kernel.url.replace("owner@", f"{role}@"))
    else:
        postgres.admin.execute(f"alter database {name} connection limit 12")
    return lambda: postgres.admin.execute(
        "select count(*) from pg_stat_activity where datname = %s", [name]
    ).fetchone()[0]


def test_more_clients_wait_than_there_are_connections_and_all_hear_the_end(kj, kernel, few, monkeypatch):
    monkeypatch.setattr(doorbell, "_CROWDED_POLL_SECONDS", 1)
    kernel.create()
    kernel.drive()
    waiting = set()

    async def wait(number):
        async with Caller(Home.from_environment(os.environ), NOUNS, os.environ, print, str) as caller:
            db = await caller.db()
            turn = await turns.latest(db, "main")
            waiting.add(number)
            return await feed.until(
                await caller.doorbell(), turn.context_id, lambda: turns.find(db, turn.id), lambda t: t.ended_at
            )

    async def crowd():
        waits = [asyncio.create_task(wait(number)) for number in range(20)]
        await asyncio.to_thread(eventually, lambda: any(w.done() for w in waits) or (len(waiting) == 20 and few() <= 9))
        await asyncio.to_thread(kj.json, "interrupt", "main")
        return await asyncio.gather(*waits)

    assert [turn.state for turn in asyncio.run(crowd())] == ["cancelled"] * 20


def test_when_other_programs_have_them_all_the_hint_says_so(kj, kernel, few, monkeypatch):
    monkeypatch.setattr(database, "_CROWDED_SECONDS", 0)
    others = [kernel.another(os.environ["KJ_DATABASE_URL"]) for _ in range(9)]
    assert "of its 12 connections are in use" in kj("doctor").out
    eventually(lambda: few() == 10)
    with suppress(psycopg.OperationalError):
        while len(others) < 13:
            others.append(kernel.another(os.environ["KJ_DATABASE_URL"]))
    ran = kj("ps")
    assert ran.failed_with("has no connection free") and "max_connections" in ran.err and "kj up" not in ran.err
