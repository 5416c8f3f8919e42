import asyncio

import pytest

from kaijutsu.cluster import schema
from kaijutsu.kernel.database import Database
from tests.support.kernel import Kernel


def make_stale(kernel):
    kernel.run("update kernel.release set digest = 'earlier'")


def test_two_migrations_at_once_install_once(empty_url):
    async def both():
        async with Database(empty_url) as db:
            return await asyncio.gather(schema.migrate(db), schema.migrate(db))

    assert sorted(done.functions_reloaded for done in asyncio.run(both())) == [False, True]


def test_each_kernel_mints_its_own_first_character(kj, kernel, empty_url, monkeypatch):
    monkeypatch.setenv("KJ_DATABASE_URL", empty_url)
    assert kj("whoami").failed_with("no Kaijutsu schema")
    kj.json("db", "migrate")
    assert kj.json("whoami")["id"] != str(kernel.value("select id from kj.whoami()"))


def test_a_mismatch_says_which_side_is_older(kj, kernel):
    make_stale(kernel)
    assert kj("whoami").failed_with("is older than this kj")
    assert kj.json("db", "migrate") == {"migrations": [], "functions_reloaded": True}
    assert kj("whoami").code == 0


@pytest.mark.parametrize("newer", ["version = '99.0.0'", "migration = '29990101000000'"])
def test_an_older_kj_neither_uses_nor_downgrades_a_database(kj, kernel, newer):
    kernel.run(f"update kernel.release set {newer}")
    for words in (["whoami"], ["db", "migrate"]):
        assert kj(*words).failed_with("is older than its database")


def test_a_reload_keeps_data_and_an_operators_views_and_grants_and_drops_what_is_retired(kj, kernel):
    kernel.create()
    kernel.say("kept")
    kernel.run("create view public.mine as select b.content from kj.contexts c, kj.blocks(c.label) b")
    kernel.run("grant execute on function kj.say to guest; grant select on kj.turns to guest")
    kernel.run("create function kj.drive(old int) returns int return 1; create view kj.retired as select 1")
    make_stale(kernel)
    kj.json("db", "migrate")
    assert kernel.column("select * from mine") == ["kept"]
    assert kernel.value("select has_function_privilege('guest', 'kj.say(text, text)', 'execute')")
    assert kernel.value("select has_table_privilege('guest', 'kj.turns', 'select')")
    assert kernel.row("select to_regprocedure('kj.drive(int)') a, to_regclass('kj.retired') b") == (None, None)


def test_a_reload_that_would_drop_an_operators_view_changes_nothing(kj, kernel):
    kernel.run("create view kj.retired as select 1 as one; create view public.mine as select * from kj.retired")
    make_stale(kernel)
    assert kj("db", "migrate").failed_with("nothing was changed")
    assert kernel.value("select * from mine") == 1


def test_a_role_that_may_not_create_is_told_so(kj, empty_url, monkeypatch):
    monkeypatch.setenv("KJ_DATABASE_URL", empty_url.replace("owner@", "guest@"))
    assert kj("db", "migrate").failed_with("the database's owner")
    with Kernel(empty_url) as untouched:
        assert untouched.value("select to_regnamespace('kj')") is None
