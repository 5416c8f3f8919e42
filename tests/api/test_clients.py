"""One interface over Postgres and over HTTP, and the command through KJ_URL."""

import asyncio
import io
import json
import socket
from contextlib import aclosing

import httpx2
import pytest

from kaijutsu.client import base
from kaijutsu.client.http import HttpClient
from kaijutsu.types.errors import KjError, Refusal, Unreachable, UsageError
from kaijutsu.types.presence import Snapshot
from kaijutsu.types.records import Character
from kaijutsu.verbs.block import Added
from kaijutsu.verbs.clients import connect
from tests.support.anthropic import calls, runs, says, stream


def go_remote(api, monkeypatch, name="hajime"):
    monkeypatch.setenv("KJ_URL", api.url)
    monkeypatch.setenv("KJ_TOKEN", api.token(name))
    monkeypatch.setenv("KJ_DATABASE_URL", "postgresql:///unused?host=/nonexistent")


@pytest.mark.parametrize("way", ["postgres", "http"])
def test_a_seat_can_do_the_same_either_way(way, request, kj, kernel, monkeypatch):
    monkeypatch.setattr(base, "_RENEW_SECONDS", 0.01)
    kernel.create()
    kernel.outrun_feed()
    if way == "http":
        go_remote(request.getfixturevalue("api"), monkeypatch)

    async def sit():
        async with asyncio.timeout(60), connect() as client:
            assert (await client.run(Character, "whoami")).name == "hajime"
            with pytest.raises(Refusal) as refused:
                await client.context("nope")
            assert refused.value.code == "KJ303"
            with pytest.raises(UsageError):
                await client.run(object, "nonsense")
            with pytest.raises(KjError, match="own machine"):
                await client.run(object, "db", "migrate")

            # With no version, behind the pruning, and ahead of a restore.
            for after in (None, 0, 9999):
                async with aclosing(client.follow("main", after)) as events:
                    snapshot = await anext(events)
                    assert isinstance(snapshot, Snapshot) and [b.content for b in snapshot.blocks] == kernel.contents()
                    kernel.say("live")
                    change = await anext(events)
                    assert (change.version, change.text) == (snapshot.version + 1, "live")

            async with aclosing(client.news()) as bulletins, client.attached("test", "main") as attachment:
                news = await anext(bulletins)
                assert (news.whole, news.roster.attached) == (True, [attachment])
                lease = kernel.value("select alive_until from kernel.attachment")
                while kernel.value("select alive_until from kernel.attachment") == lease:
                    await asyncio.sleep(0.01)
            assert kernel.rows("select from kj.roster") == []

            await client.save_draft("main", "--json")
            assert (await client.draft("main")).content == "--json"
            stored, fetched = await client.put(io.BytesIO(b"\0\xff").read, "image/png"), []
            await client.get((await client.stored(stored.hash[:8])).hash, fetched.append)
            assert fetched == [b"\0\xff"]
            await client.send_draft("main", "-", attachments=[stored.hash])
            assert kernel.contents()[-2:] == ["", "-"] and (await client.draft("main")).content == ""

    asyncio.run(sit())


def test_a_follower_outlasts_a_restart_and_a_write_whose_reply_was_lost_runs_once(api, kernel):
    kernel.create()

    async def sit():
        async with asyncio.timeout(60), HttpClient(api.url, api.token()) as client:
            async with aclosing(client.follow("main")) as events:
                await anext(events)
                following = asyncio.ensure_future(anext(events))
                await asyncio.to_thread(api.stop)
                kernel.say("while it was away")
                await asyncio.to_thread(api.start)
                assert (await following).text == "while it was away"

            losses = [httpx2.ReadError("cut")]

            async def lose_reply(_):
                if losses:
                    raise losses.pop()

            client._http.event_hooks["response"].append(lose_reply)
            added = await client.run(Added, "say", "main", "once")
            assert not losses and [block.id for block in kernel.blocks() if block.content == "once"] == [added.id]

    asyncio.run(sit())


def test_a_feed_that_a_stopping_server_turns_away_may_be_tried_again():
    async def turn_away(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 500 Internal Server Error\r\ncontent-length: 21\r\n\r\nInternal Server Error")
        writer.close()

    async def ask():
        server = await asyncio.start_server(turn_away, "127.0.0.1", 0)
        async with server, HttpClient(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", "token") as client:
            with pytest.raises(Unreachable):
                await anext(client.messages(dict, "/v1/feed"))

    asyncio.run(ask())


def test_the_command_prints_and_exits_the_same_through_the_api(api, kj, kernel, project, monkeypatch):
    kernel.create()
    kernel.asking()
    (project / "note.txt").write_text("stored\n")
    kj.json("block", "create", "main", "--content", "", "--hash", kj.json("cas", "put", "note.txt")["hash"])
    monkeypatch.setenv("KJ_CONTEXT", "main")
    lines = [
        *("context list", "--json block list .", "ledger list", "wait .", "wait . --json", "context info nope"),
        *("drive .", "context archive .", "block cat . --latest text/plain", "gate check ls", "cas ls", "roster"),
    ]
    near = [kj(*line.split()) for line in lines]
    assert {ran.code for ran in near} == {0, 1, 2, 3} and near[8].out == "stored\n"
    go_remote(api, monkeypatch)
    assert [kj(*line.split()) for line in lines] == near

    kj.json("say", ".", "-", input=b"piped \xff")
    assert kernel.contents()[-1] == "piped \ufffd"
    assert kj.json("context", "create", "here")["cwd"] == str(project)
    assert kj("cas", "get", kj.json("cas", "put", "-", input=b"bytes")["hash"][:8]).out == "bytes"
    assert kj.json("status") == {"api_url": api.url, "character": "hajime", "workers": [], "pending_asks": 1}
    login = kj("login").out
    assert "█" in login and "set-cookie" in api.http(None).get(login.splitlines()[-2]).headers
    for line in ("up", "down", "psql", "tour", "undo", "db migrate", "rc reseed"):
        assert kj(*line.split()).failed_with("kernel's own machine")

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name, value, message in [
            ("KJ_TOKEN", "kj_wrong", "unknown or revoked"),
            ("KJ_URL", f"http://127.0.0.1:{closed.getsockname()[1]}", "cannot reach the API"),
            ("KJ_TOKEN", "", "needs a token"),
            ("KJ_URL", "127.0.0.1:99999/v1", "not the address"),
        ]:
            monkeypatch.setenv(name, value)
            assert kj("ps").failed_with(message)


@pytest.mark.slow
def test_a_job_runs_through_the_api_and_its_model_reads_the_roster(api, worker, kj, anthropic, project, monkeypatch):
    kj.json("backend", "set", "fake", "--kind", "anthropic", "--base-url", anthropic.url)
    kj.json("preset", "save", "mine", "run", "--model", "fake/m")
    (project / "notes.txt").write_text("attached text")
    go_remote(api, monkeypatch, "amy")
    anthropic.will(stream(says("First."), runs("touch made")))
    ran = kj("run", "--preset", "mine", "see @notes.txt", "-")
    assert ran.failed_with("waiting for hajime", code=3) and ran.out == "First.\n"
    assert "attached text" in json.dumps(anthropic.requests[-1], default=str)

    anthropic.will(stream(calls('{"path": "/run/roster"}', "toolu_2", "read")), stream(says("Done.")))
    _phone = api.feed("/v1/feed?seat=phone").until(lambda news: news["roster"] and news["roster"]["attached"])
    api.http().post(f"/v1/asks/{kj.json('ledger', 'list')[0]['id']}/allow")
    [context] = kj.json("context", "list")
    assert kj.wait(context["label"]).out == "Done.\n" and (project / "made").exists()
    assert "hajime\tattached (phone)" in anthropic.last_results()[0] and "amy\twrote" in anthropic.last_results()[0]


def test_a_request_has_the_system_watch_for_a_server_that_vanishes(api):
    async def probing():
        async with HttpClient(api.url, api.token()) as client:
            await client.run(Character, "whoami")
            connection = (await client._http.get("/health")).extensions["network_stream"].get_extra_info("socket")
            assert connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
            return connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL)

    assert asyncio.run(probing()) == 5


def test_a_refusal_about_money_has_a_fitting_status(api, kernel):
    kernel.create()
    refusals = [
        ("coder", ["cast", "clear", "coder"], 403),
        ("hajime", ["budget", "remove", "main"], 404),
        ("hajime", ["backend", "remove", "fake"], 409),
    ]
    for name, argv, status in refusals:
        assert api.http(name).post("/v1/kj", json={"argv": argv}).status_code == status
