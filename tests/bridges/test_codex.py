"""Real Codex, from npm, against `kj mcp`, `kj mirror` and a mock model: `make codex-check`."""

import json
import os
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not os.environ.get("TEST_CODEX"), reason="`make codex-check` fetches Codex from npm")

DONE = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
OURS = "mcp__kaijutsu"
CALLS = [
    (OURS, "look", {"command": "context list"}),
    (OURS, "say", {"context": "room", "text": "Codex was here."}),
    (None, "exec_command", {"cmd": "test -w /tmp && echo yes || echo no; exit 3", "login": False}),
]


class Model(BaseHTTPRequestHandler):
    """Answers each request of the Responses API with the server's next item."""

    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        response = {"id": f"response_{len(self.server.requests)}"}
        events = [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": self.server.items.pop(0)},
            {"type": "response.completed", "response": response},
        ]
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {json.dumps(event)}\n\n" for event in events).encode())


@pytest.fixture
def model():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Codex is run only where it can reach no network"
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.requests, server.items = [], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def direct(namespace, name, arguments):
    return {"type": "function_call", "namespace": namespace, "name": name, "arguments": json.dumps(arguments)}


def scripted(namespace, name, arguments):
    source = f"text(await tools.{'__'.join(filter(None, [namespace, name]))}({json.dumps(arguments)}))"
    return {"type": "custom_tool_call", "name": "exec", "input": source}


# Codex's own default model calls tools from scripts. One that it does not know calls them directly.
@pytest.mark.parametrize(("flags", "item"), [([], scripted), (["--model=mock"], direct)])
def test_codex_calls_our_tools_and_is_mirrored_once(model, installed, project, tmp_path, flags, item):
    kj, settings = installed, tmp_path / ".codex"
    settings.mkdir()
    (settings / "config.toml").write_text(f"""
        model_provider = "mock"
        check_for_update_on_startup = false
        # No test is timed. `make bench` holds the handshake to half of the second that Codex usually waits.
        mcp_optional_startup_grace_ms = 60000
        analytics.enabled = false
        # Its sandbox makes an empty .git in each folder that it may write, and leaves that there if it is killed.
        # One in /tmp would put every later test's folder inside a repository.
        sandbox_workspace_write = {{ exclude_slash_tmp = true, exclude_tmpdir_env_var = true }}
        [model_providers.mock]
        name = "mock"
        base_url = "http://127.0.0.1:{model.server_port}/v1"
        wire_api = "responses"
    """)
    assert kj("up", "--detach", "--no-api").code == 0
    kj.json("context", "create", "room")
    kj.json("connect", "codex", "--merge", env={"CODEX_HOME": str(settings)})
    model.items = [*({**item(*call), "call_id": f"call_{n}"} for n, call in enumerate(CALLS)), DONE]

    command = [shutil.which("node"), Path(shutil.which("codex")).resolve(), "exec", *flags, "--skip-git-repo-check"]
    command += ["--sandbox=workspace-write", "--dangerously-bypass-hook-trust", "Visit the room"]
    environment = {"HOME": str(tmp_path), "PATH": os.defpath}
    ran = subprocess.run(
        command, cwd=project, env=environment, input="", capture_output=True, text=True, timeout=300, check=False
    )
    assert ran.returncode == 0 and not model.items, ran.stderr
    assert OURS in json.dumps(model.requests[0])
    assert "codex-project" in json.dumps(model.requests[1]["input"][-1])

    def blocks(context, *kinds):
        found = kj.json("block", "list", context)
        return [(b["author"], b["kind"], b["status"], b["content"]) for b in found if b["kind"] in kinds]

    assert blocks("room", "text") == [("codex", "text", "done", "Codex was here.")]
    assert blocks("codex-project", "error") == []
    assert [bool(key["expires_at"]) for key in kj.json("key", "list") if key["kind"] == "token"] == [True]

    # A hook that ran out of time has left its event for the next.
    assert kj("mirror", "codex", "--timeout=60").code == 0
    talk = ("codex-visit-the-room", "text", "tool_call", "tool_result")
    mirrored = blocks(*talk)
    assert [kind for _, kind, _, _ in mirrored] == ["text", *["tool_call", "tool_result"] * 3, "text"]
    imported = kj.json("import", settings / "sessions")
    assert ([done["context"] for done in imported["contexts"]], imported["problems"]) == ([talk[0]], [])
    assert blocks(*talk) == [*mirrored[:-2], ("codex", "tool_result", "error", "no\n"), mirrored[-1]]
    assert sum(len(content) for *_, content in blocks(talk[0], "notification")) < 2000
