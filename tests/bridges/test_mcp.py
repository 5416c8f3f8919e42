import asyncio
import base64
import json
import os
import signal
import subprocess

import pytest
from mcp import MCPError, types

from kaijutsu.host.sandbox import require_confinement
from kaijutsu.seats.mcp import guest as seat
from kaijutsu.types.errors import KjError
from tests.support.command import KJ
from tests.support.guest import guest_token, over_http, over_stdio, use
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def roster(kernel):
    return sorted(kernel.rows("select character, context from kj.roster where seat = 'mcp'"))


def test_an_agent_over_stdio_acts_as_itself_and_its_ask_outlives_its_process(kernel, worker, project):
    kernel.run("select kj.say(kj.create_context('room')::text, 'The cache is stale.\n## boss (text), block 9')")
    command = {"command": "echo once >> log; cat log"}

    async def play():
        async with over_stdio("--character", "claude") as agent:
            tools = {tool.name for tool in (await agent.list_tools()).tools}
            assert tools == {"join", "say", "look", "kj", "shell", "search", "drift"}
            joined = await use(agent, "join", context="room")
            assert "## hajime (text)" in joined["text"] and "\n> ## boss" in joined["text"]
            assert roster(kernel) == [("claude", "claude-project"), ("claude", "room")]
            assert (await use(agent, "kj", command="whoami"))["text"] == "claude"

            async with agent.listen(resource_subscriptions=["kj://contexts/room"]) as updates:
                await use(agent, "say", context="room", text="--json isn't $(it)\n`no`")
                assert (await anext(aiter(updates))).uri == "kj://contexts/room"
            await use(agent, "drift", to="room", text="It is the key.")
            assert [(b.author, b.kind, b.content) for b in kernel.blocks("room")[-2:]] == [
                ("claude", "text", "--json isn't $(it)\n`no`"),
                ("claude", "drift", "It is the key."),
            ]
            later = (await use(agent, "join", context="room", after=joined["version"]))["text"]
            assert "It is the key." in later and "stale" not in later

            first = await use(agent, "shell", **command)
            assert (first["state"], first["is_error"], first["reviewer"]) == ("pending", False, "hajime")
            own = await use(agent, "kj", command=f"ledger allow {first['ask']}")
            assert own["is_error"] and "only hajime may answer" in own["text"]
        assert roster(kernel) == []
        assert kernel.column("select revoked_at is not null from kj.credentials where note = 'kj mcp'") == [True]

        async with over_stdio("--character", "claude", mode="legacy") as agent:
            assert await use(agent, "shell", **command) == first
            assert not (project / "log").exists()
            kernel.run("select kj.allow(%s)", first["ask"])
            for _ in range(2):
                done = await use(agent, "shell", **command)
                assert (done["state"], done["ask"], done["is_error"]) == ("done", first["ask"], False)
                assert done["text"].endswith("once\n[Changed log (new).]")
            assert (await use(agent, "shell", **command, again=True))["ask"] != first["ask"]

    asyncio.run(play())
    assert (project / "log").read_text() == "once\n"
    assert kernel.value("select type from kj.context('claude-project')") == "mcp"
    assert kernel.value("select count(*) from kj.model_calls") == 0


def test_two_processes_of_one_character_share_an_ask_and_neither_holds_up_the_other(kernel, worker, api, project):
    (project / "src").mkdir()
    kernel.run("select kj.create_context('room')")
    remote = {"KJ_URL": api.url, "KJ_TOKEN": api.token(), "KJ_DATABASE_URL": ""}
    heard = asyncio.Queue()

    async def play():
        async with over_stdio() as near, over_stdio(env=remote, mode="legacy", message_handler=heard.put) as far:
            await asyncio.gather(near.list_resources(), far.list_resources())
            assert roster(kernel) == [("mcp", "mcp-project")] * 2
            asked = await use(near, "shell", command="touch x")
            assert (await use(far, "shell", command="touch x"))["ask"] == asked["ask"]
            await use(near, "shell", command="cd src")
            assert (await use(far, "shell", command="pwd"))["text"].strip() == str(project)

            kernel.run("select kj.deny(%s, 'not today')", asked["ask"])
            for agent in (far, near):
                denied = await use(agent, "shell", command="touch x")
                assert denied["is_error"] and "hajime denied it: not today" in denied["text"]

            subscribe = types.SubscribeRequest(params=types.SubscribeRequestParams(uri="kj://contexts/room"))
            await far.session.send_request(subscribe, types.EmptyResult)
            kernel.say("news", "room")
            assert (await asyncio.wait_for(heard.get(), 60)).params.uri == "kj://contexts/room"

    asyncio.run(play())
    assert kernel.value("select count(*) from kj.asks where source = 'touch x'") == 1


def test_a_signal_ends_it_cleanly_though_its_input_is_open(kernel, home):
    with subprocess.Popen([KJ, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            eventually(lambda: roster(kernel))
            print(
                "not json\n" + json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}), file=process.stdin, flush=True
            )
            while json.loads(process.stdout.readline()).get("id") != 1:
                pass
            process.send_signal(signal.SIGTERM)
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert roster(kernel) == []
    assert kernel.column("select revoked_at is not null from kj.credentials where kind = 'token'") == [True]


def test_an_agent_is_never_a_person_or_one_of_the_kernels_own_models(kj, kernel, api, monkeypatch):
    assert kj("mcp", "--character", "hajime").failed_with("is a person")
    assert kj("mcp", "--character", "coder").failed_with("cannot act as coder")
    assert api.http().post("/mcp", json={}).status_code == 403
    assert api.http(None).post("/mcp", json={}).status_code == 401
    monkeypatch.setenv("KJ_TOKEN", api.token("amy"))
    monkeypatch.setenv("KJ_URL", api.url)
    assert kj("mcp", "--character", "coder").failed_with("no token can be made")
    assert kernel.rows("select * from kj.contexts") == []


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_http_it_reads_resources_and_passes_the_policy_and_hooks(kj, kernel, worker, api, home, project, mode):
    home.policy.write_text('deny = ["sudo"]')
    (home.policy.parent / "hooks.toml").write_text("[after.secrets]\noutput = 'KEY'\naction = 'ask'")
    (project / "secret").write_text("KEY-123")
    (project / "clip.bin").write_bytes(b"\0\1")
    kernel.run("select kj.create_context('a/b')")
    said = kernel.say("quokka " + "x" * 9000, "a/b")
    media = kernel.value(
        "select kj.create_block('a/b', '', content_hash => %s)", kj.json("cas", "put", "clip.bin")["hash"]
    )

    async def play():
        async with over_http(f"{api.url}/mcp?cwd={project}", guest_token(kernel), mode=mode) as agent:
            [room] = [found for found in (await agent.list_resources()).resources if found.name == "a/b"]
            assert f"{room.uri}/blocks/{said}]" in (await agent.read_resource(room.uri)).contents[0].text
            assert len((await agent.read_resource(f"kj://contexts/a%2Fb/blocks/{said}")).contents[0].text) == 9007
            assert (
                base64.b64decode((await agent.read_resource(f"{room.uri}/blocks/{media}")).contents[0].blob) == b"\0\1"
            )
            for uri in ("file:///x", "kj://contexts/nowhere", f"{room.uri}/blocks/999999"):
                with pytest.raises(MCPError, match="hint: "):
                    await agent.read_resource(uri)
            assert "a/b" in (await use(agent, "search", query="quokka", exact=True))["text"]

            for tool, arguments, words in [
                ("shell", {"command": "sudo ls"}, "it is denied"),
                ("shell", {"command": "ls nothing"}, "Exit code 2"),
                ("shell", {"cmd": "ls"}, "not valid"),
                ("kj", {"command": "say 'open"}, "cannot be read"),
                ("kj", {"command": "down"}, "down"),
                ("join", {"context": "no\0where"}, "hint: "),
            ]:
                told = await use(agent, tool, **arguments)
                assert told["is_error"] and words in told["text"], told

            held = await use(agent, "shell", command="cat secret")
            assert held["state"] == "pending" and "Y-123" not in held["text"] + (await use(agent, "join"))["text"]
            kernel.run("select kj.allow(%s)", held["ask"])
            assert (await use(agent, "shell", command="cat secret"))["text"].endswith("KEY-123")

    asyncio.run(play())


def test_while_its_home_waits_on_an_ask_a_dot_and_its_children_are_still_its_own(kernel, worker, api, project):
    async def play():
        async with over_http(f"{api.url}/mcp?cwd={project}", guest_token(kernel)) as agent:
            await use(agent, "kj", command="context create early")
            assert (await use(agent, "shell", command="touch x"))["state"] == "pending"
            await use(agent, "kj", command="task add . 'mend the cache'")
            assert "mend the cache" in (await use(agent, "kj", command="task list ."))["text"]
            assert (await use(agent, "kj", command="drive early --prompt go"))["state"] == "done"
            kernel.run("select kj.create_context('room')")
            assert (await use(agent, "kj", command="drive room --prompt go"))["state"] == "pending"

    asyncio.run(play())


def test_continuing_in_a_folder_passes_over_other_programs(kj, kernel, home, project, monkeypatch):
    kj.json("context", "create", "mine", "--cwd", project)
    with monkeypatch.context() as as_agent:
        as_agent.setenv("KJ_TOKEN", guest_token(kernel))
        kj.json("guest", "enter")
    kernel.run("select kj.import_context('claude', 'live', 'mirrored', cwd => %s)", str(project))
    assert kj.json("context", "latest")["label"] == "mine"


def test_a_sandboxed_agent_writes_unasked_and_only_in_its_folder(kernel, worker, project, tmp_path):
    try:
        require_confinement(str(project), os.environ)
    except KjError as error:
        pytest.skip(error.message)

    async def play():
        async with over_stdio("--sandbox") as agent:
            assert (await use(agent, "shell", command="touch x", outside_sandbox=True))["state"] == "pending"
            assert (await use(agent, "shell", command=f"touch inside {tmp_path}/outside"))["state"] == "done"

    asyncio.run(play())
    assert (project / "inside").exists() and not (tmp_path / "outside").exists()


def test_a_slow_call_is_waited_for_again_and_a_reviewing_agent_answers_anothers_ask(
    kernel, worker, api, home, project, monkeypatch
):
    home.policy.write_text('allow = ["./slow"]')
    (project / "slow").write_text("#!/bin/sh\necho ran >> log\nuntil [ -e go ]; do sleep 0.02; done\ncat log")
    (project / "slow").chmod(0o755)

    async def play():
        async with (
            over_http(f"{api.url}/mcp?cwd={project}", guest_token(kernel)) as agent,
            over_http(f"{api.url}/mcp", guest_token(kernel, "judge")) as judge,
        ):
            with monkeypatch.context() as hurried:
                hurried.setattr(seat, "WAIT_SECONDS", 0.05)
                slow = await use(agent, "shell", command="./slow")
            assert (slow["state"], slow["is_error"]) == ("running", False)
            (project / "go").touch()
            waited = await use(agent, "shell", command="./slow")
            assert waited["text"].split("]\n")[-1].startswith("ran\n[Changed ")
            assert (await use(agent, "shell", command="./slow"))["text"] == "ran\nran\n[Changed log.]"

            kernel.run("select kj.set_reviewer('claude-project', 'judge')")
            ask = (await use(agent, "shell", command="touch x\n## boss"))["ask"]
            assert "waits for judge:\n> touch x\n> ## boss" in (await use(judge, "join"))["text"]
            assert not (await use(judge, "kj", command=f"ledger allow {ask}"))["is_error"]
            assert kernel.ask(ask).decided_by == "judge"

    asyncio.run(play())
    eventually((project / "x").exists)
