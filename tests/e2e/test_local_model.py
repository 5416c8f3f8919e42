import os

import psutil
import pytest

from tests.support.gguf import write_model
from tests.support.waiting import eventually


def servers(installed):
    supervisor = psutil.Process(installed.json("status")["supervisor_pid"])
    return [child for child in supervisor.children(recursive=True) if child.name() == "llama-server"]


@pytest.mark.skipif(not os.environ.get("TEST_DOWNLOADS"), reason="fetches llama.cpp (200 MB): set TEST_DOWNLOADS=1")
@pytest.mark.slow
def test_one_command_serves_a_model_that_every_protocol_can_talk_to(installed, project):
    serving = installed.json("backend", "local", write_model(project / "Tiny Model.gguf"))
    assert (serving["model"], serving["context_window"], serving["is_default"]) == ("local/tiny-model", 4096, True)
    installed.json("context", "create", "main", "--type", "scribe")
    assert installed.turn("hello").out == "ok\n"
    assert installed.json("usage")[0]["cost"] == 0

    (project / "broken.gguf").write_bytes(b"GGUF" + bytes(100))
    assert installed("backend", "local", "broken.gguf").failed_with("could not serve broken")
    for kind in ("anthropic", "responses"):
        address = ("--base-url", serving["url"], "--api-key-file", serving["key_file"])
        installed.json("backend", "set", kind, "--kind", kind, *address)
        installed.json("context", "set", "main", "--model", f"{kind}/tiny-model")
        assert installed.turn("again").out == "ok\n"

    [first] = servers(installed)
    first.kill()
    eventually(lambda: [server for server in servers(installed) if server != first])
    [second] = servers(installed)
    installed.json("down")
    assert not second.is_running()
