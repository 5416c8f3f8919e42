import asyncio
import json
import os
import signal
import subprocess
import threading
from contextlib import contextmanager

import pytest

from kaijutsu.client.peer import offering
from kaijutsu.tools import peers
from kaijutsu.types.peers import OfferedTool
from kaijutsu.verbs.clients import connect
from tests.support.anthropic import calls, stream
from tests.support.command import KJ
from tests.support.waiting import eventually

pytestmark = pytest.mark.usefixtures("coder")

SCHEMA = {"properties": {"path": {"type": "string"}}, "required": ["path"]}


class Editor:
    """A peer on a thread of its own."""

    def __init__(self, environ):
        self.shown, self.cancelled, self._is_up = [], [], threading.Event()
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(self._serve(environ))
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=[asyncio.wait([self._task])])

    def __enter__(self):
        self._thread.start()
        eventually(lambda: self._is_up.is_set() or (self._task.done() and self._task.result()))
        return self

    def __exit__(self, *_):
        self.leave()
        self._loop.close()

    def leave(self):
        self._loop.call_soon_threadsafe(self._task.cancel)
        self._thread.join()

    async def _show(self, given):
        self.shown.append(path := given["path"])
        if path == "broken":
            raise LookupError("no such buffer")
        try:
            await asyncio.sleep(3600 * (path == "slow"))
        except asyncio.CancelledError:
            self.cancelled.append(path)
            raise
        return f"showing {path}\0" + "x" * 40_000 * (path == "long")

    async def _serve(self, environ):
        tools = [(OfferedTool("show", "Open a file.", SCHEMA), self._show)]
        async with connect(environ) as kj, offering(kj, "editor", tools) as peer:
            await peer.post("main", "The user saved a.py.")
            self._is_up.set()
            await peer.serve()


@pytest.mark.slow
def test_a_model_calls_a_remote_peers_tool_through_the_gate_and_hears_its_notice(kj, use, api, anthropic, home):
    with Editor({"KJ_URL": api.url, "KJ_TOKEN": api.token("amy")}) as editor:
        assert "not valid" in use("mcp__editor__show", path={"not": "text"})
        assert "mcp__editor__show" in [tool["name"] for tool in anthropic.requests[0]["tools"]]
        assert "editor: The user saved a.py." in json.dumps(anthropic.requests[0]["messages"])

        def nothing_ran():
            assert editor.shown == []

        assert use("mcp__editor__show", path="a.py", asks=True, meanwhile=nothing_ran).startswith("showing a.py")
        home.policy.write_text('allow = ["mcp editor"]')
        assert "no such buffer" in use("mcp__editor__show", path="broken")
        assert "the whole is at /v/cas/" in use("mcp__editor__show", path="long")
        assert editor.shown == ["a.py", "broken", "long"]
        assert "amy" in kj("peer", "list").out
    assert kj.json("peer", "list") == kj.json("server", "tools") == []


def test_a_call_that_is_stopped_late_or_abandoned_ends_once(kj, kernel, use, anthropic, home, monkeypatch):
    def begin_slow(number):
        anthropic.will(stream(calls('{"path": "slow"}', name="mcp__editor__show")))
        kernel.drive()
        eventually(lambda: len(editor.shown) == number)

    with Editor(dict(os.environ)) as editor:
        assert "Nothing ran" in use("mcp__editor__show", path="a.py", asks=True, meanwhile=editor.leave)
    home.policy.write_text('allow = ["mcp editor"]')
    with Editor(dict(os.environ)) as editor:
        begin_slow(1)
        kj.json("interrupt", "main")
        eventually(lambda: editor.cancelled)
        begin_slow(2)
        editor.leave()
        assert kj.wait().code == 0
        assert "the client editor left before it answered" in anthropic.last_results()[0]
        assert kernel.blocks()[-2].status == "error"
        assert kernel.value("select outcome from kj.asks order by created_at desc limit 1") == "unknown"
    monkeypatch.setattr(peers, "PATIENCE_SECONDS", 0.05)
    with Editor(dict(os.environ)):
        assert "gave no answer" in use("mcp__editor__show", path="slow")


@contextmanager
def sharing(folder, *flags, env=None):
    command = [KJ, "share", folder, "--client", "laptop", *flags]
    with subprocess.Popen(command, env=os.environ | (env or {}), stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "Sharing" in process.stderr.readline()
            yield
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()
            print(process.stderr.read())


@pytest.mark.slow
def test_the_file_tools_reach_a_folder_that_is_shared_from_afar(kj, use, api, tmp_path):
    (notes := tmp_path / "my notes").mkdir()
    (notes / "todo.txt").write_bytes(b"milk\r\neggs\r\n")
    (tmp_path / "secret").write_text("eggs too")
    (notes / "link").symlink_to(tmp_path / "secret")
    remote, top = {"KJ_URL": api.url, "KJ_TOKEN": api.token("amy"), "KJ_DATABASE_URL": ""}, "/r/laptop/my notes"
    links = f"[Links were passed over: {top}/link]"

    with sharing(notes, env=remote), sharing(notes, "--name", "open", "--writable"):
        assert f"{top} (read-only, from amy)" in use("read", path="/r")
        assert "|milk" in use("read", path=f"{top}/todo.txt")
        assert use("glob", pattern="*", path=top) == f"{top}/todo.txt\n{links}"
        api.stop()
        api.start()
        assert (
            use("grep", pattern="eg+s", path=top, before=1) == f"{top}/todo.txt-1-milk\n{top}/todo.txt:2:eggs\n{links}"
        )
        assert "leads out of what is shared" in use("read", path=f"{top}/link")
        assert "nobody is sharing" in use("read", path=f"{top}/../secret")
        assert "lent read-only" in use("write", path=f"{top}/todo.txt", content="x")

        assert "has not been read" in use("write", path="/r/laptop/open/todo.txt", content="x", asks=True)
        assert "+tea" in use("edit", path="/r/laptop/open/todo.txt", old_string="milk", new_string="tea", asks=True)
        assert (notes / "todo.txt").read_bytes() == b"tea\r\neggs\r\n"
        assert kj("share", notes, "--client", "laptop").failed_with("is in use")
    assert "nobody is sharing" in use("read", path=f"{top}/todo.txt")


def test_bad_offers_are_explained(kj):
    assert kj("share", "nowhere").failed_with("cannot use the folder")
    assert kj("share", ".", "--client", "My Mac").failed_with("cannot name an offer")
    assert kj("peer", "listen", "nonsense").failed_with("not an attachment", 2)
    tool = {"name": "a", "description": ""}
    for tools in ("[", json.dumps([tool | {"name": "a b"}]), json.dumps([tool, tool])):
        assert kj("peer", "offer", "0" * 32, "editor", "--tools", tools).failed_with("not valid", 2)
