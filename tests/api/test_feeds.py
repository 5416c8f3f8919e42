"""Both websockets, and the roster."""

import socket
import uuid

import pytest
from websockets.exceptions import ConnectionClosed

from kaijutsu.kernel import feed
from kaijutsu_api import tails
from tests.support.problems import problem
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

MAIN = "/v1/contexts/main/feed"


@pytest.fixture
def reads(monkeypatch):
    """The size in characters of each read of the feed that found something."""
    found, read = [], feed.read

    async def counted(*arguments):
        if changes := await read(*arguments):
            found.append(sum(len(change.text or "") for change in changes))
        return changes

    monkeypatch.setattr(feed, "read", counted)
    return found


def closing(follower):
    code = follower.until(lambda message: "problem" in message)["problem"]["code"]
    with pytest.raises(ConnectionClosed) as closed:
        follower.next()
    return closed.value.rcvd.code, code


def test_followers_from_any_version_get_each_change_once_from_one_listener_and_one_read(api, kernel, reads):
    kernel.create()
    held = kernel.calling()
    block = held.append("a")
    starts = range(kernel.version() + 1)
    followers = [api.feed(f"{MAIN}?after={start}") for start in starts]
    for start, follower in zip(starts, followers, strict=True):
        assert [event["version"] for event in follower.next()["events"]] == list(starts[start + 1 :])
    api.feed("/v1/feed").next()

    reads.clear()
    # A worker rings only after its commit. This one never does, as if a pooler had lost the ring.
    held.append("b", block)
    assert {follower.events_to(kernel.version())[-1]["text"] for follower in followers} == {"b"}
    assert reads == [1]
    listening = "select count(*) from pg_stat_activity where datname = current_database() and query ilike 'listen %'"
    assert kernel.value(listening) == 1

    picture = kernel.value("select hash from kj.put_object('x', 'image/png')")
    kernel.run("select kj.create_block('main', '', content_hash => %s)", picture)
    assert followers[0].events_to(kernel.version())[-1]["content_hash"] == picture


def test_a_slow_reader_is_never_queued_for_delays_nobody_and_loses_nothing(api, kernel, reads):
    kernel.create()
    narrow = socket.create_connection(("127.0.0.1", api.port))
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 128 * 1024)
    slow, quick, size = api.feed(MAIN, sock=narrow, max_queue=1), api.feed(MAIN), 400_000
    for letter in range(40):
        kernel.run("select kj.say('main', repeat(chr(65 + %s), %s))", letter, size)
        quick.events_to(kernel.version())

    [tail] = api.service.tails._tails.values()
    assert sum(len(page) for _, page in tail.pages.values()) < 2 * size
    assert max(connection.transport.get_write_buffer_size() for connection in api.connections) < 2 * feed.PAGE_BYTES
    reads.clear()
    events = slow.events_to(kernel.version())
    assert [event["version"] for event in events] == list(range(1, kernel.version() + 1))
    assert [event["text"] for event in events if event["text"]] == kernel.contents()
    assert reads and max(reads) < feed.PAGE_BYTES + size
    slow.close(), quick.close()
    eventually(lambda: not api.service.tails._tails)


def test_a_feed_that_cannot_go_on_says_why(api, kernel, monkeypatch):
    monkeypatch.setattr(tails, "HEARTBEAT_SECONDS", 0)
    kernel.create()
    kernel.outrun_feed()
    assert closing(api.feed(MAIN)) == (4410, "KJ308")
    assert closing(api.feed(f"{MAIN}?after=9999")) == (4409, "KJ307")
    assert closing(api.feed(f"{MAIN}?after=-1")) == (4422, None)
    assert closing(api.feed("/v1/contexts/nope/feed")) == (4404, "KJ303")

    live = api.feed(f"{MAIN}?after={kernel.version()}")
    assert live.next() == live.next() == {"version": kernel.version(), "events": []}
    kernel.run("update kernel.head set version = version - 1")
    assert closing(live) == (4409, "KJ307")


def test_while_the_database_is_away_everyone_is_told_and_afterwards_all_goes_on(api, kernel):
    kernel.create()
    http, feeds = api.http(), [api.feed(MAIN), api.feed("/v1/feed")]
    version = feeds[0].next()["version"]
    limit = f"alter database {kernel.value('select current_database()')} connection limit"
    kernel.run(f"{limit} 0")
    kernel.run(
        """select pg_terminate_backend(pid, 10000) from pg_stat_activity
        where datname = current_database() and usename = user and pid <> pg_backend_pid()"""
    )
    assert [closing(follower) for follower in feeds] == [(4503, "08006")] * 2
    assert "postgresql" not in str(problem(http.get("/v1/me"), 503, "08006"))
    assert http.get("/health").status_code == 503
    kernel.say("meanwhile")
    kernel.run(f"{limit} -1")
    assert [event["text"] for event in api.feed(f"{MAIN}?after={version}").next()["events"]] == ["meanwhile"]


def test_the_kernel_feed_starts_whole_then_sends_changes_and_resumes(api, kernel):
    kernel.create()
    kernel.create("quiet")
    news = api.feed("/v1/feed")
    first = news.next()
    assert (first["whole"], len(first["contexts"]), first["asks"]) == (True, 2, [])
    ask = kernel.asking()
    assert [found["id"] for found in news.until(lambda message: message["asks"])["asks"]] == [ask]
    news.close()

    kernel.run("select kj.archive_context('main')")
    resumed = api.feed(f"/v1/feed?after={first['version']}")
    later = resumed.until(lambda message: message["asks"] == [])
    assert not later["whole"] and ("main", "archived") in [(c["label"], c["state"]) for c in later["contexts"]]
    nothing = api.feed(f"/v1/feed?after={later['version']}").next()
    assert (nothing["whole"], nothing["contexts"], nothing["asks"]) == (False, [], None)
    foreign = api.feed("/v1/feed?after=7").next()
    assert foreign["whole"] and [context["label"] for context in foreign["contexts"]] == ["quiet"]


def test_the_roster_has_a_row_for_each_connection_apart_from_who_wrote(api, kernel):
    kernel.create()
    kernel.say("written, with nobody attached")
    news, http = api.feed("/v1/feed"), api.http("amy")

    def until_seats(*seats):
        def holds(message):
            return message["roster"] and sorted(a["seat"] for a in message["roster"]["attached"]) == sorted(seats)

        return news.until(holds)["roster"]

    phone, _desk = api.feed(f"{MAIN}?seat=phone", "amy"), api.feed("/v1/feed?seat=desk", "amy")
    roster = until_seats("phone", "desk")
    assert {(a["character"], a["context"]) for a in roster["attached"]} == {("amy", "main"), ("amy", None)}
    assert [(w["character"], w["context"]) for w in roster["wrote"]] == [("hajime", "main")]
    phone.close()
    until_seats("desk")

    path = f"/v1/roster/{uuid.uuid4()}"
    http.put(path, json={"seat": "bot"})
    problem(api.http().put(path, json={"seat": "stolen"}), 403, "KJA04")
    api.http().delete(path)
    kernel.set_clock_ahead("20 seconds")
    assert len(http.get("/v1/roster").json()["attached"]) == 2
    http.put(path, json={"seat": "bot", "context": "main"})
    kernel.set_clock_ahead("45 seconds")
    assert "bot" in kernel.column("select seat from kj.roster where context = 'main'")
    kernel.set_clock_ahead("16 minutes")
    http.post("/v1/contexts/main/blocks", json={"content": "later"})
    assert kernel.column("select seat from kj.roster where seat = 'bot'") == []
    assert kernel.column("select character from kj.recent_writers") == ["amy"]
