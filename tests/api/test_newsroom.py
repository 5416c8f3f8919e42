"""The kernel-wide feed reads only what changed, and still always agrees with a full read."""

import asyncio
from contextlib import aclosing

import pytest

from kaijutsu.kernel import contexts, presence
from kaijutsu.kernel.database import Database
from kaijutsu.kernel.doorbell import CONTEXT_CHANNEL, Doorbell
from kaijutsu.kernel.newsroom import Newsroom

STEPS = [
    "select kj.say('main', 'The heron stands in the river.')",
    "select kj.update_index()",
    "select kj.rename_context('main', 'trunk')",
    "select count(kj.create_context('c' || n)) from generate_series(1, 12) n",
    "select kj.promote('c12', 4)",
    "select kj.archive_context('c11')",
    "select kj.set_default_model('fake/other')",
    "select kj.set_alias('quick', 'fake/small'), kj.set_context('c1', 'quick')",
    "select kj.set_alias('quick', 'fake/smaller')",
    "select kj.rename_character('coder', 'mason')",
    "select kj.move_context('c2', 'child')",
    "select kj.promote('c11')",
    "select kj.redact('heron stands')",
    "select kj.delete_context('child')",
]


def changed(kernel, mark):
    found = kernel.row("select mark::text, contexts from kj.changed_contexts(%s::jsonb)", mark)
    return found.mark, found.contexts and kernel.column("select label from kj.outline where id = any (%s)", found[1])


def test_a_write_that_commits_late_is_found_and_an_open_one_repeats_nothing(kernel):
    for label, seat in [("main", 0), ("other", 1)]:
        kernel.run("select kj.promote(%s, %s)", kernel.create(label), seat)
    mark, labels = changed(kernel, None)
    assert labels is None
    slow = kernel.another()
    with slow.connection.transaction():
        with slow.connection.transaction():  # A savepoint's id is in no snapshot.
            slow.say("begun first")
        kernel.say("committed first", "other")
        mark, labels = changed(kernel, mark)
        assert labels == ["other"]
        kernel.run("select pg_current_xact_id()")
        mark, labels = changed(kernel, mark)
        assert labels == []
    assert changed(kernel, mark)[1] == ["main"]


@pytest.mark.slow
def test_a_follower_agrees_with_a_full_read_after_every_kind_of_change(kernel):
    kernel.create()
    kernel.fork()

    async def follow():
        async with (
            Database(kernel.url) as db,
            Doorbell(kernel.url, CONTEXT_CHANNEL) as doorbell,
            aclosing(Newsroom(db, doorbell).follow()) as bulletins,
            asyncio.timeout(60),
        ):
            held, wrote = {}, []
            for step in ["select", *STEPS, None]:
                kernel.run(step) if step else kernel.set_clock_ahead("16 minutes")
                wanted = {context.id: context for context in await contexts.every(db, with_archived=False)}
                writers = set(await presence.writers(db))
                while held != wanted or set(wrote) != writers:
                    news = await anext(bulletins)
                    held = {c.id: c for c in [*held.values(), *news.contexts]}
                    held = {id: context for id, context in held.items() if context.state != "archived"}
                    wrote = news.roster.wrote if news.roster else wrote
                    assert news.beyond == sum(context.placement == "horizon" for context in held.values())

    asyncio.run(follow())


@pytest.mark.slow
def test_a_follower_can_hold_only_the_near_contexts_and_look_up_the_rest(api, kernel):
    kernel.create("root")
    kernel.create("Old 100%")
    kernel.fork("main", "root")
    kernel.asking()
    kernel.run("select count(kj.create_context('c' || n)) from generate_series(1, 15) n")
    feed, http = api.feed("/v1/feed?horizon=2"), api.http()
    first = feed.next()
    assert {c["label"] for c in first["contexts"]} == {"root", "main", *(f"c{n}" for n in range(4, 16))}
    assert first["beyond"] == 8 and len(api.feed("/v1/feed").next()["contexts"]) == 18
    kernel.run("select kj.rename_context('c1', 'risen')")
    feed.until(lambda news: "risen" in [context["label"] for context in news["contexts"]])
    assert api.feed("/v1/feed?horizon=-1").next()["problem"]["status"] == 422

    def latest(**query):
        return [context["label"] for context in http.get("/v1/outline/latest", params=query).json()]

    assert latest(label="old") == latest(label="%") == ["Old 100%"]
    assert latest(label="c", limit=2) == ["c15", "c14"] and latest(parent="root") == ["main"]
    kernel.run("select kj.promote('root', 0)")
    forest = http.get("/v1/outline/forest", params={"limit": 2}).json()
    assert ([c["label"] for c in forest["contexts"]], forest["depths"], forest["total"]) == (
        ["root", "main"],
        [0, 1],
        18,
    )
