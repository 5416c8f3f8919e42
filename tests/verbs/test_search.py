import asyncio
import shlex
import sys

from kaijutsu.kernel import search
from kaijutsu.kernel.database import Database
from kaijutsu.types.search import Filters


def test_a_hit_leads_to_its_text_and_a_fork(kj, kernel):
    kernel.say("The retry bug was \x1b[31m jitter.", kernel.create("it's old"))
    kernel.say("Later talk.", "it's old")
    for is_archived in (False, True):
        ran = kj("search", "retry", "bug")
        assert "The retry bug was \\x1b[31m jitter." in ran.out and ("archived" in ran.out) == is_archived
        read, fork, _ = (shlex.split(line.partition(" kj ")[2]) for line in ran.out.splitlines()[-3:])
        assert "jitter" in kj(*read).out
        assert [content[:9] for content in kernel.contents(kj.json(*fork)["id"])] == ["The retry"]
        kernel.run("select kj.archive_context(id::text) from kj.contexts where state = 'open'")
    assert kj("search", "zebra").out == "Nothing matches.\n"
    assert kj.json("search", "--", "--zebra\0\udcff") == []


def test_days_and_times_ago(kj, kernel):
    kernel.create()
    kernel.set_clock_ahead("-10 days")
    kernel.say("heron then")
    kernel.set_clock_ahead("0")
    kernel.say("heron now")
    day = kernel.blocks()[0].created_at.astimezone().date()
    for flags, wanted in [
        (["--since", "3d"], ["heron now"]),
        (["--until", "1w", "--kind", "task,text"], ["heron then"]),
        (["--since", day, "--until", day], ["heron then"]),
        (["--until", f"{day} 00:00"], []),
    ]:
        assert [hit["snippet"] for hit in kj.json("search", "heron", *flags)] == wanted
    for when in ("last tuesday", "9999y", "9999-12-31"):
        assert kj("search", "heron", "--until", when).failed_with("is not a day or a time", 2)


def test_a_runaway_or_broken_pattern_ends_with_a_way_out(kj, kernel):
    kernel.say("a" * 5000 + "b", kernel.create())
    ran = kj("search", "--regex", r"^(a*)*(a*)*(a*)*\1\2\3\2ab\1b*$", "--timeout", 0.2)
    assert ran.failed_with("stopped at its limit of 0.2 s", 4)
    assert kj("search", "--regex", "a(").failed_with("parentheses")
    assert kj("search", "--regex", "--exact", "a").failed_with("different ways", 2)


def test_on_a_terminal_each_gist_is_under_its_own_row(kj, kernel, monkeypatch):
    kernel.say("Herons wade.", kernel.create("a-label-so-long-that-it-is-folded-over-several-lines"))
    kernel.create("silent")
    kernel.say("Egrets fly.", kernel.create("newest"))
    kernel.run("select kj.update_index()")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    shown = kj("context", "list").out
    places = [shown.index(text) for text in ("newest", "Egrets fly.", "silent", "a-label", "Herons wade. [")]
    assert places == sorted(places)


def test_lists_show_gists(kj, kernel):
    kernel.say("The heron stands in the river.", kernel.create())
    kernel.say("A heron flew.", kernel.create("other"))
    assert "A heron flew." in kj("context", "similar", "main").out
    assert "The heron stands in the river." in kj("context", "list").out
    assert "heron" in kj.json("context", "info", "main")["keywords"]


def test_slow_patterns_leave_a_shared_pool_room_for_other_requests(kernel):
    kernel.say("a heron", kernel.create())
    kernel.run("select kj.update_index()")
    everywhere = Filters(None, None, None, [], None, None)

    async def crowd():
        async with Database(kernel.url, 3) as db, asyncio.timeout(30):
            searches = asyncio.gather(*(search.search(db, "her.n", "regex", everywhere, 1, 60) for _ in range(6)))
            await asyncio.sleep(0)
            while not await db.value(bool, "select exists (select from pg_locks where not granted)"):
                await asyncio.sleep(0.01)
            kernel.run("commit")
            return await searches

    # A lock stands for a pattern that takes its time.
    kernel.run("begin; lock table kernel.body")
    assert [len(hits) for hits in asyncio.run(crowd())] == [1] * 6
