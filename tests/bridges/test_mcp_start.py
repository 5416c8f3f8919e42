"""How `kj mcp` starts and ends."""

import asyncio
import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager

import anyio
import pytest
from mcp import types
from mcp.shared.message import SessionMessage
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from kaijutsu.seats.mcp import entry, opening, server
from kaijutsu.seats.mcp.subscriptions import Subscriptions
from kaijutsu.verbs.clients import connect
from tests.support.command import KJ
from tests.support.guest import handshake, over_stdio, request, use
from tests.support.kernel import refused
from tests.support.waiting import eventually

STATELESS = {
    "_meta": {
        "io.modelcontextprotocol/protocolVersion": opening.STATELESS,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
}


async def sdk_answers(requests):
    protocol = server.create(None)
    Subscriptions(None, protocol)
    (send, reading), (writing, receive) = (anyio.create_memory_object_stream(1) for _ in range(2))
    serving = asyncio.create_task(protocol.run(reading, writing, protocol.create_initialization_options()))
    with send, receive:
        answers = []
        for asked in requests:
            await send.send(SessionMessage(types.JSONRPCRequest(**asked)))
            answers.append((await receive.receive()).message.model_dump(by_alias=True, exclude_unset=True))
    await serving
    return answers


@pytest.mark.parametrize(
    "requests",
    [
        [request("server/discover", **STATELESS), request("tools/list", **STATELESS)],
        *(
            [request("ping"), handshake(version), request("tools/list")]
            for version in (*HANDSHAKE_PROTOCOL_VERSIONS, *MODERN_PROTOCOL_VERSIONS, "next")
        ),
    ],
)
def test_the_opening_is_answered_just_as_the_sdk_would(requests):
    ours = [
        opening.answer(opening.request_in(json.dumps(asked).encode()), has_shaken_hands=place == 2)
        for place, asked in enumerate(requests)
    ]
    assert ours == asyncio.run(sdk_answers(requests))


@pytest.mark.parametrize("asked", [request("initialize"), request("tools/list"), request("server/discover", _meta=1)])
def test_a_request_that_is_out_of_order_is_left_to_the_sdk(asked):
    assert opening.answer(opening.request_in(json.dumps(asked).encode()), has_shaken_hands=False) is None


def test_nothing_slow_is_imported_before_the_opening():
    script = "import sys, kaijutsu.cli.main, kaijutsu.cli.mcp; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"mcp", "mcp_types", "pydantic", "kaijutsu.tools", "kaijutsu.verbs.guest"} & set(loaded)


@contextmanager
def started(**environment):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([KJ, "mcp"], text=True, env=os.environ | environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def ask(process, asked):
    print(json.dumps(asked), file=process.stdin, flush=True)
    answer = json.loads(process.stdout.readline())
    assert answer["id"] == asked["id"]
    return answer.get("result") or answer["error"]


@pytest.mark.slow
def test_the_tools_are_listed_while_the_kernel_hangs_and_a_signal_still_ends_it(kj):
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        started(KJ_DATABASE_URL=f"postgresql://a@127.0.0.1:{silent.getsockname()[1]}/b") as process,
        silent.accept()[0],
    ):
        # A client whose probe has timed out falls back on the handshake.
        assert ask(process, request("server/discover", **STATELESS))["supportedVersions"]
        assert ask(process, handshake())["serverInfo"]["name"] == "kaijutsu"
        assert "look" in [tool["name"] for tool in ask(process, request("tools/list"))["tools"]]
        process.terminate()
        assert (process.wait(60), process.stderr.read()) == (0, "")


@pytest.mark.slow
def test_with_no_kernel_the_model_is_told_why_until_there_is_one(kj, kernel, tmp_path):
    info, whoami = kernel.connection.info, request("tools/call", name="look", arguments={"command": "whoami"})
    with started(KJ_DATABASE_URL=f"postgresql://owner@/{info.dbname}?host={tmp_path}&port={info.port}") as process:
        ask(process, handshake())
        told = ask(process, whoami)
        assert told["isError"] and "hint: " in told["content"][0]["text"]
        assert "hint: " in ask(process, request("resources/list"))["message"]
        (tmp_path / f".s.PGSQL.{info.port}").symlink_to(f"{info.host}/.s.PGSQL.{info.port}")
        assert ask(process, whoami)["content"][0]["text"] == "mcp"

        process.kill()
        process.wait()
    assert kernel.value("select count(*) from kernel.live_token") == 1
    kernel.set_clock_ahead("31 seconds")
    assert kernel.value("select count(*) from kernel.live_token") == 0


@pytest.mark.slow
def test_it_ends_quietly_when_its_output_is_closed(kj, kernel):
    with started() as process:
        assert "Serving MCP" in process.stderr.readline()
        process.stdout.close()
        print(json.dumps(request("ping")), file=process.stdin, flush=True)
        assert (process.wait(60), process.stderr.read()) == (0, "")
    assert kernel.value("select count(*) from kernel.live_token") == 0


@pytest.mark.slow
def test_look_only_reads_and_a_new_home_has_no_error(kernel, worker):
    async def play():
        async with over_stdio() as agent:
            assert "mcp-project" in (await use(agent, "look", command="context list"))["text"]
            for command, words in [
                ("context create x", "use the kj tool"),
                ("down", "no verb"),
                ("wait --no", "--no"),
            ]:
                told = await use(agent, "look", command=command)
                assert told["is_error"] and words in told["text"], told
            assert not (await use(agent, "shell", command="ls"))["is_error"]

    asyncio.run(play())
    assert [block.kind for block in kernel.blocks("mcp-project")] == ["tool_call", "tool_result"]
    assert kernel.column("select label from kj.contexts where type <> 'mcp'") == []


@pytest.mark.slow
def test_look_reads_no_file_past_the_gate(kernel, worker, home, project, tmp_path):
    home.create()
    (project / "notes").write_text("ours")
    (command := tmp_path / "other/.claude/commands/mend.md").parent.mkdir(parents=True)
    for path in (command, home.credentials / "token"):
        path.write_text("private")

    async def play():
        async with over_stdio() as agent:
            assert "ours" in (await use(agent, "look", command="blame notes"))["text"]
            for tool, line, words in [
                ("look", f"blame {home.credentials}/token", "outside the folders"),
                ("kj", f"blame {command}", "outside the folders"),
                ("look", f"command expand /mend --cwd {tmp_path}/other", "for people"),
                ("kj", f"command list --cwd {tmp_path}/other", "for people"),
            ]:
                told = await use(agent, tool, command=line)
                assert told["is_error"] and words in told["text"], told

    asyncio.run(play())


def test_the_token_is_renewed_while_its_process_lives_and_never_once_it_is_revoked(kj, kernel, monkeypatch):
    monkeypatch.setattr(entry, "_LEASE_SECONDS", 1)
    notices = []

    async def play():
        async with connect(os.environ, notices.append) as client, entry.own_token(client, None):
            # As after the machine has slept.
            kernel.set_clock_ahead("2 days")
            kernel.run("select kj_worker.tidy()")
            [id] = await asyncio.to_thread(eventually, lambda: kernel.column("select id from kernel.live_token"))
            kernel.run("select kj.revoke_key(%s)", str(id))
            await asyncio.to_thread(eventually, lambda: notices)

    asyncio.run(play())
    assert "has been revoked" in notices[0]


def test_only_a_lease_is_renewed_and_only_by_a_keyholder(kj, kernel, monkeypatch):
    leased = kj.json("key", "add", "--as", "hajime", "--lease", 60)["id"]
    assert "lasts until" in kj("key", "renew", leased).out
    other = kj.json("key", "add", "--as", "claude", "--create")
    with refused("KJ119"):
        kernel.run("select kj.renew_key(%s)", str(other["id"]))
    monkeypatch.setenv("KJ_TOKEN", other["token"])
    assert kj("key", "renew", leased).failed_with("manage this credential")
