"""The broker against code that is not ours: the protocol's reference server, and the Python SDK's own."""

import json
import os
import shutil
import socket
import subprocess
import threading
from contextlib import ExitStack, closing

import pytest
import uvicorn
from mcp.server.mcpserver import Context, MCPServer

from kaijutsu.cluster import servers as server_file
from tests.support.anthropic import stream, uses
from tests.support.waiting import eventually

pytestmark = pytest.mark.usefixtures("coder")

EVERYTHING = shutil.which("mcp-server-everything")
# It would listen on every interface, at a port that it does not report.
ON_LOOPBACK = """data:text/javascript,import net from "node:net"; const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (_, done) { return listen.call(this, {fd: +process.env.LISTENER}, done) }"""


def configure(home, **entries):
    home.policy.write_text('allow = ["mcp"]')
    server_file.path(home).write_text(json.dumps({"mcpServers": entries}))


@pytest.mark.skipif(not EVERYTHING, reason="needs the reference server; `make mcp-check` fetches it")
@pytest.mark.parametrize("transport", ["stdio", "streamableHttp", "sse"])
def test_the_reference_server(kj, kernel, home, project, anthropic, use, transport):
    with ExitStack() as stack:
        entry = {"command": EVERYTHING, "args": [transport]}
        if transport != "stdio":
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            process = subprocess.Popen(
                ["node", "--import", ON_LOOPBACK, EVERYTHING, transport],
                env=os.environ | {"LISTENER": str(listener.fileno())},
                pass_fds=[listener.fileno()],
                stdout=subprocess.DEVNULL,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            entry = {"url": f"http://127.0.0.1:{listener.getsockname()[1]}/{'sse' if transport == 'sse' else 'mcp'}"}
        configure(home, everything=entry)
        eventually(lambda: kernel.column("select state from kj.servers") not in ([], ["starting"]))

        assert "is 5" in use("mcp__everything__get-sum", a=2, b=3)
        assert "mcp__everything__echo" in [tool["name"] for tool in anthropic.requests[-1]["tools"]]
        assert [part["type"] for part in use("mcp__everything__get-tiny-image")] == ["text", "image"]
        assert "A link to" in use("mcp__everything__get-resource-links", count=2)
        assert "/v/cas/" in use("mcp__everything__get-resource-reference", resourceType="Blob")
        assert "completed" in use("mcp__everything__trigger-long-running-operation", duration=0.2, steps=2)
        listed = use("mcp__everything__read_resource")
        assert use("mcp__everything__read_resource", uri=listed.split()[0]).startswith("[demo://")
        assert project.as_uri() in use("mcp__everything__get-roots-list")
        assert set(kernel.column("select outcome from kj.asks")) == {"succeeded"}
        assert "Oslo" in kj.json("command", "expand", "/everything:args-prompt Oslo")["prompt"]

        anthropic.will(stream(uses("mcp__everything__trigger-elicitation-request")))
        assert kj.turn("go").code == 3
        while kj.wait().code == 3:
            [ask] = kj.json("ledger", "list")
            kj.json("ledger", "answer", ask["id"], "1" if ask["options"]["choices"] else "Heron")
        assert "Heron" in anthropic.last_results()[0]


def test_the_newest_protocol_over_http_with_a_token(kj, kernel, home, anthropic, use, monkeypatch):
    tools = MCPServer("sums")

    def double(n: int) -> int:
        return 2 * n

    @tools.tool()
    async def unlock(context: Context) -> str:
        tools.add_tool(double)
        await context.notify_tools_changed()
        return context.protocol_version

    inner = tools.streamable_http_app()

    async def guarded(scope, receive, send):
        if scope["type"] != "http" or (b"authorization", b"Bearer open-sesame") in scope["headers"]:
            return await inner(scope, receive, send)
        await send({"type": "http.response.start", "status": 401})
        return await send({"type": "http.response.body"})

    server = uvicorn.Server(uvicorn.Config(guarded, log_level="critical", timeout_graceful_shutdown=0))
    with closing(socket.create_server(("127.0.0.1", 0))) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        try:
            monkeypatch.setenv("TOKEN", "open-sesame")
            configure(home, sums={"url": url, "headers": {"Authorization": "Bearer ${TOKEN}"}}, bare={"url": url})
            assert use("mcp__sums__unlock") >= "2026"
            assert "status 401" in kernel.value("select error from kj.servers where name = 'bare'")
            eventually(lambda: "double" in kernel.column("select own_name from kj.server_tools"))
            assert use("mcp__sums__double", n=21) == "42"
        finally:
            server.should_exit = True
            thread.join()
    assert use("mcp__sums__double", n=1).startswith("[Nothing ran: the server sums is not running")
