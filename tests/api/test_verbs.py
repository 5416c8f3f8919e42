"""Verbs in the API's process: as the visitor, and with nothing of that process's own."""

import http.client
import inspect
import json
import re
import socket

from kaijutsu.verbs import NOUNS
from kaijutsu.verbs.declare import Side
from kaijutsu.verbs.parse import verbs_of
from tests.support.nowhere import NOWHERE
from tests.support.problems import problem
from tests.support.waiting import eventually

VERBS = [found for noun in NOUNS for found in verbs_of(NOUNS, noun)]


def runner(client, path="/v1/kj"):
    return lambda *argv, **more: client.post(path, json={"argv": argv, **more})


def test_a_verb_gives_its_result_exit_code_and_notices(api, kernel):
    kernel.create()
    kj, shown = runner(api.http("amy")), runner(api.http("amy"), "/v1/kj/display")
    driven = kj("drive", ".", "--prompt", "-", input="piped", context="main")
    assert (driven.json()["requester"], kernel.contents()) == ("amy", ["piped"])
    assert "No worker is running" in json.loads(driven.headers["kj-notices"])[0]
    waited = kj("wait", "main", "--timeout", "0")
    assert (waited.status_code, waited.headers["kj-exit"], waited.json()["state"]) == (200, "4", "queued")
    assert kj("fork", "--help").json()["help"].startswith("usage: kj fork")
    problem(kj("nonsense"), 400)
    problem(kj("say", "main", "a\0"), 400)
    assert "--confirm" in problem(kj("context", "archive", "main"), 422)["hint"]

    assert shown("context", "info", "nope").json()["failure"]["code"] == "KJ303"
    minutes = [shown("context", "list", utc_offset=zone).json()["display"]["rows"][0][6][14:16] for zone in (0, 1800)]
    assert (int(minutes[1]) - int(minutes[0])) % 60 == 30
    listed = api.http().get("/v1/verbs").json()
    assert {verb["name"] for verb in listed} == {verb.name for verb in VERBS if verb.side is Side.KERNEL}


def test_a_token_reaches_nothing_that_its_character_could_not(api, kernel):
    kj = runner(api.http("amy"))
    problem(kj("key", "add", "--as", "hajime"), 403, "KJ106")
    problem(kj("key", "login", "--as", "hajime"), 403, "KJ106")
    api.token()
    hajimes = kernel.value("select id from kj.credentials where character = 'hajime' and kind = 'token'")
    problem(kj("key", "revoke", hajimes), 403, "KJ106")
    problem(kj("key", "bind", "guest", "--as", "amy"), 403, "KJ106")
    problem(kj("ledger", "default-reviewer", "amy"), 403, "KJ106")
    problem(kj("context", "create", "x", "--as", "hajime"), 403, "KJ106")
    for verb in VERBS:
        if verb.side is Side.CALLER:
            assert "own machine" in problem(kj(*verb.name.split()), 422)["detail"]
    problem(kj("psql"), 400)


def test_the_servers_folder_and_environment_are_never_taken_for_the_callers(api, kernel, project, monkeypatch):
    kernel.create()
    for name in ("KJ_CONTEXT", "VIRTUAL_ENV", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "main")
    kj = runner(api.http())

    def made(label, **caller):
        kj("context", "create", label, **caller).raise_for_status()
        return tuple(kernel.row("select cwd, environment from kernel.context where label = %s", label))

    theirs = {"cwd": str(project), "environment": {"GOPATH": "/go", "KJ_TOKEN": "", "KJ_URL": NOWHERE}}
    assert made("bare") == (None, {})
    assert made("far", **theirs, host="elsewhere") == (None, {})
    assert made("near", **theirs, host=socket.gethostname()) == (str(project), {"GOPATH": "/go"})
    problem(kj("context", "info", "."), 422, "KJ301")
    for argv in (["gate", "check", "ls"], ["start", "--model=fake/model", "go"], ["context", "set", "main", "--cwd=~"]):
        assert "is relative" in problem(kj(*argv), 422)["detail"]
    kj("drive", "main", "--prompt", "go")
    assert kernel.column("select name from kj.backends") == ["fake"]


def test_no_kernel_side_verb_uses_its_processs_streams_folder_or_login():
    """Each runs in a worker or the API as often as in `kj`. What is the caller's comes from `caller`."""
    own = r"sys\.std|\bprint\(|cwd\(\)|expanded\(|database_url|os\.getenv|os\.environ[.\[]|toolchain\(os"
    assert [v.name for v in VERBS if v.side is Side.KERNEL and re.search(own, inspect.getsource(v.run))] == []


def test_a_wait_ends_with_its_client(api, kernel):
    kernel.create()
    kernel.drive()
    client = http.client.HTTPConnection("127.0.0.1", api.port)
    headers = {"authorization": f"Bearer {api.token()}", "idempotency-key": "k"}
    client.request("POST", "/v1/kj", json.dumps({"argv": ["wait", "main"]}), headers)
    eventually(lambda: api.service.doorbell._listeners)
    client.close()
    eventually(lambda: not api.service.doorbell._listeners)
    assert kernel.rows("select from kernel.keyed_request") == []
