import sqlite3
from contextlib import closing

from kaijutsu.checkpoints.cache import Cache


def test_a_cache_that_an_earlier_version_made_still_takes_a_call(tmp_path):
    with closing(sqlite3.connect(file := tmp_path / "old.sqlite")) as old:
        old.execute("create table batch (id integer primary key, key text, root text, stage text, circumstances blob)")
        with closing(Cache(file)) as cache:
            cache.open_batch("/project", "call", 7)
        assert old.execute("select key, fence from batch").fetchall() == [("call", 7)]
