"""The broker against version 1.9 of the Python SDK, which many servers are still built on."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.waiting import eventually
from tests.support.worker import Worker

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not os.environ.get("TEST_DOWNLOADS"), reason="installs the old SDK; set TEST_DOWNLOADS=1"),
]

SERVER = str(Path(__file__).parents[1] / "support/old_server.py")
# This release exits at a message that it does not know. It needs a pydantic of its own time.
PACKAGES = ["mcp==1.9.0", "pydantic<2.12"]


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old-sdk")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    program = str(folder / "bin/python")
    install = [sys.executable, "-m", "pip", "--python", program, "install", "--quiet", "--no-compile"]
    subprocess.run([*install, *PACKAGES], check=True)
    return program


@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
def test_a_server_on_the_old_sdk(kj, kernel, home, project, tmp_path, fake_backend, configure, use, python, transport):
    starts = tmp_path / "starts"
    command = [python, "-I", SERVER, str(starts), transport]
    with ExitStack() as stack:
        entry = {"command": python, "args": command[1:]}
        if transport != "stdio":
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            process = subprocess.Popen([*command, str(listener.fileno())], pass_fds=[listener.fileno()])
            stack.enter_context(process)
            stack.callback(process.kill)
            entry = {"url": f"http://127.0.0.1:{listener.getsockname()[1]}/{'sse' if transport == 'sse' else 'mcp'}"}
        configure(old=entry)

        with Worker(home):
            kj.json("context", "create", "main", "--type", "coder", "--model", "fake/claude-sonnet-5")
            eventually(lambda: kernel.column("select state from kj.servers") not in ([], ["starting"]))
            assert kernel.row("select error, is_legacy from kj.servers") == (None, True)
            assert use("mcp__old__add", a=2, b=3) == "5"
            assert use("mcp__old__roots") == project.as_uri()
            assert use("mcp__old__read_resource", uri="old://motto").endswith("Still here")
            assert kj.json("command", "expand", "/old:greet the heron")["prompt"] == "Greet the heron."

        if transport == "stdio":
            assert len(starts.read_text().split()) == 2
            with Worker(home):
                assert use("mcp__old__add", a=1, b=1) == "2"
            assert len(starts.read_text().split()) == 3
