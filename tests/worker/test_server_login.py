"""OAuth for remote servers, against the SDK's own authorisation server."""

import json
import logging
import socket
import subprocess
import sys
import urllib.request
import webbrowser
import zipfile
from functools import partial

import pytest
from mcp.shared.auth import OAuthClientInformationFull

from kaijutsu.cluster import servers as server_file
from tests.support import oauth_server
from tests.support.waiting import eventually
from tests.support.worker import Worker

pytestmark = pytest.mark.slow

# One worker's part, in a process of its own. It goes when its input closes.
CALL = """
import asyncio, os, sys
from kaijutsu.cluster import servers
from kaijutsu.cluster.home import Home
from kaijutsu.tools.broker.connection import Connection

async def main():
    home = Home.from_environment(os.environ)
    connection = Connection(home, servers.load(home).entries[0], None, None)
    await connection.until_ready()
    print("ready", flush=True)
    await asyncio.to_thread(sys.stdin.read)
    print((await connection.call("scopes", {}, print, None)).output)
    await connection.stop()

asyncio.run(main())
"""


@pytest.fixture
def tracker(configure, monkeypatch):
    """The browser follows each redirect, and comes back to the command's own port."""
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    monkeypatch.setattr(webbrowser, "open", lambda url: browser.open(url).close())
    with oauth_server.serving() as provider:
        configure(tracker={"url": provider.url})
        yield provider


def test_signing_in_refreshing_and_signing_out(kj, kernel, home, tracker, coder, use):
    assert "kj server login tracker" in eventually(lambda: kj.json("server", "list")[0]["error"])
    tracker.refuses = True
    assert kj("server", "login", "tracker").failed_with("the sign-in to tracker failed")
    assert list(home.credentials.iterdir()) == []
    tracker.refuses = False

    assert kj.json("server", "login", "tracker")[0]["state"] == "ready"
    assert use("mcp__tracker__scopes") == "read"
    tracker.access.clear()
    assert use("mcp__tracker__scopes") == "read" and tracker.refreshes == 1

    tracker.access.clear()
    tracker.refresh.clear()
    refused = use("mcp__tracker__scopes")
    assert refused.startswith("[Nothing ran") and "kj server login tracker" in refused
    kj.json("server", "login", "tracker")
    tracker.needs = {"write"}
    assert "`kj server login tracker --scope write`" in use("mcp__tracker__scopes")
    kj.json("server", "login", "tracker", "--scope", "write")
    assert use("mcp__tracker__scopes") == "read write"

    assert kj.json("server", "login", "tracker", "--out")[0]["state"] == "signed out"
    assert tracker.refresh == {} and list(home.credentials.iterdir()) == []
    assert use("mcp__tracker__scopes").startswith("[Nothing ran")
    assert kj("server", "login", "tracker", "--out").failed_with("nobody has signed in")


def test_several_processes_refresh_once_and_a_new_worker_goes_on(kj, home, tracker, fake_backend, use):
    assert kj.json("server", "login", "tracker")[0]["state"] == "stopped"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    start = partial(subprocess.Popen, [sys.executable, "-c", CALL], **pipes)
    with start() as one, start() as two:
        assert one.stdout.readline() == two.stdout.readline() == "ready\n"
        tracker.access.clear()
        one.stdin.close()
        two.stdin.close()
        assert one.stdout.read() == two.stdout.read() == "read\n"
    assert (tracker.refreshes, tracker.reuses) == (1, 0)

    with Worker(home):
        kj.json("context", "create", "main", "--type", "coder", "--model", "fake/claude-sonnet-5")
        assert use("mcp__tracker__scopes") == "read"
    kj.json("server", "remove", "tracker")
    assert list(home.credentials.iterdir()) == []


def test_a_client_that_was_registered_by_hand(kj, home, tracker, configure, coder, use, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    tracker.clients["ours"] = OAuthClientInformationFull(
        client_id="ours",
        client_secret="a-client-secret",
        token_endpoint_auth_method="client_secret_post",
        redirect_uris=[f"http://localhost:{port}/callback"],
        scope="read",
    )
    oauth = {"clientId": "ours", "clientSecret": "a-client-secret", "callbackPort": port}
    configure(tracker={"url": tracker.url, "oauth": oauth})
    assert kj("server", "login", "tracker").failed_with(f"clientSecret sent to {tracker.issuer}")
    configure(tracker={"url": tracker.url, "oauth": oauth | {"issuer": tracker.issuer}})
    kj.json("server", "login", "tracker")
    tracker.access.clear()
    assert use("mcp__tracker__scopes") == "read" and list(tracker.clients) == ["ours"]


def test_only_a_remote_server_with_no_token_of_its_own_signs_in(kj, home, tracker, configure):
    configure(local={"command": "true"}, keyed={"url": tracker.url, "headers": {"authorization": "Bearer x"}})
    assert kj("server", "login", "local").failed_with("is a program")
    assert kj("server", "login", "keyed").failed_with("has an Authorization header")
    assert kj("server", "login", "other").failed_with("no server other")


def test_no_token_reaches_a_model_a_log_an_export_or_a_backup(
    kj, kernel, home, tmp_path, tracker, coder, use, anthropic, caplog
):
    caplog.set_level(logging.INFO)
    said = kj("server", "login", "tracker")
    assert use("mcp__tracker__blab", fails=False) == "you sent ***"
    assert "you sent ***" in use("mcp__tracker__blab", fails=True)
    [store] = home.credentials.glob("*/*")
    assert tracker.issued[0].encode() in store.read_bytes()
    assert [path.stat().st_mode & 0o077 for path in (store, store.parent, home.credentials)] == [0, 0, 0]

    # Not even from a folder that holds the kernel's, with every read allowed.
    home.policy.write_text('allow = ["read", "grep"]')
    kj.json("context", "set", "main", "--cwd", tmp_path)
    (tmp_path / "link").symlink_to(store)
    for path in (store, "link", home.config / "../credentials/tracker/oauth.sqlite3"):
        assert "no file tool may use" in use("read", path=str(path))
    assert "no file tool may use" in use("grep", pattern="token", path=str(home.credentials))
    (store.parent / "plain.txt").write_text(tracker.issued[0])
    assert "plain.txt" not in use("grep", pattern=tracker.issued[0][:9], path=".")
    assert kj.json("gate", "check", "--cwd", tmp_path, "--", f"cat {store}")["verdict"] == "ask"
    assert "no file tool" not in use("kj", args="server login tracker") and len(tracker.issued) == 2

    entry = {"url": tracker.url, "oauth": {"clientId": "ours", "clientSecret": "a-client-secret"}}
    server_file.path(home).write_text(json.dumps({"mcpServers": {"tracker": entry}}))
    kj.json("db", "backup", tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert not any("credentials" in name for name in archive.namelist())
        places = {name: archive.read(name).decode(errors="replace") for name in archive.namelist()}
    tables = kernel.column("select format('kernel.%%I', tablename) from pg_tables where schemaname = %s", "kernel")
    places |= {table: repr(kernel.column(f"select t::text from {table} t")) for table in tables}
    places |= {str(log): log.read_text() for log in home.logs.rglob("*.log")}
    exported = kj("export", "main").out
    assert "you sent ***" in exported and "you sent ***" in places["kernel.body"]
    places |= {"export": exported, "log": caplog.text, "sent": repr(anthropic.requests), "said": said.out + said.err}
    secrets = [*tracker.issued, "a-client-secret"]
    assert [name for name, content in places.items() if any(secret in content for secret in secrets)] == []
