"""The proxy, through a real worker. Every server here is the test's own, on loopback."""

import http.server
import os
import re
import shutil
import signal
import socket
import socketserver
import threading
import urllib.request

import pytest

from kaijutsu.cluster import config, control
from kaijutsu.gate.hosts import Host
from kaijutsu.sandbox import destinations
from kaijutsu.sandbox.line import Line
from kaijutsu.worker.chores import sandboxes
from tests.support.anthropic import runs, stream, uses
from tests.support.waiting import eventually, is_gone

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("curl") and not os.environ.get("CI"), reason="needs curl"),
]


class Site(http.server.BaseHTTPRequestHandler):
    """Answers with what it was asked. As a proxy, it also tunnels to itself."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body = self.rfile.read(int(self.headers["content-length"] or 0)).decode()
        told = f"{self.path} at {self.headers['host']} {body}".strip().encode()
        self.server.asked.append((self.path, self.headers["proxy-authorization"]))
        self.send_response(302 if self.path == "/moved" else 200)
        self.send_header("location", "http://elsewhere.test/")
        self.send_header("content-length", str(len(told)))
        self.end_headers()
        self.wfile.write(told)

    do_POST = do_GET

    def do_CONNECT(self):
        self.server.asked.append((self.path, self.headers["proxy-authorization"]))
        self.send_response(200)
        self.end_headers()
        self.close_connection = False

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch):
    """Names that end in .test lead to it, and those that begin with public pass for public."""
    look_up, is_public = socket.getaddrinfo, destinations._is_public

    def own_look_up(host, *arguments, **options):
        if str(host).endswith(".invalid"):
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        if str(host).endswith(".test"):
            host = "127.0.0.3" if host.startswith("public") else "127.0.0.1"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", own_look_up)
    monkeypatch.setattr(destinations, "_is_public", lambda address: address == "127.0.0.3" or is_public(address))
    for name in [name for name in os.environ if name.lower() in ("http_proxy", "https_proxy", "all_proxy")]:
        monkeypatch.delenv(name)
    local = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Site)
    local.port = local.server_address[1]
    public = socketserver.ThreadingTCPServer(("127.0.0.3", local.port), Site)
    local.asked = public.asked = []
    for server in (local, public):
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield local
    for server in (local, public):
        server.shutdown()
        server.server_close()


def test_a_host_is_blocked_then_allowed_once_and_each_connection_is_a_row(shell, kernel, site):
    host = f"public.test:{site.port}"
    fetch = f"curl -s -d hi http://{host}/a; echo; curl -sp http://{host}/b | cat"
    assert f'[The sandbox blocked {host}. To ask for that, call again with hosts: ["{host}"]]' in shell(fetch)
    assert site.asked == []
    assert shell(fetch, hosts=[host.upper()], allow=[]) == f"/a at {host} hi\n/b at {host}"
    assert "blocked" in shell(fetch)
    rows = kernel.rows("select * from kj.connections where context = 'main' order by id")
    assert [row.outcome for row in rows] == ["blocked"] * 2 + ["connected"] * 2 + ["blocked"] * 2
    assert all(row.bytes_sent and row.bytes_received and row.address == "127.0.0.3" for row in rows[2:4])


def test_a_person_is_told_how_to_be_asked_for_a_host_only_once(shell, kj, anthropic):
    anthropic.will(stream(uses("shell", command="true", hosts=["public.x.test"])))
    assert "--family, these hosts ask no more" in kj("run", "--context", "main", "go").err


def test_a_remembered_host_needs_no_naming_and_a_denial_beats_it(shell, home, site):
    fetch = f"curl -s http://public.x.test:{site.port}/ http://public.y.x.test:{site.port}/"
    assert shell(fetch, hosts=[f"*.x.test:{site.port}"], allow=["--remember", "project", "--family"]).count("/ at") == 2
    config.write(home.policy, 'deny = ["connect public.y.x.test"]')
    told = shell(fetch)
    assert told.count("/ at") == 1 and "it is denied by policy.toml line 1" in told and "call again" not in told


def test_a_host_that_must_ask_is_not_opened_by_naming_an_allowed_wildcard(shell, home, site):
    config.write(home.policy, f'allow = ["connect *.x.test:{site.port}"]\nask = ["connect public.x.test"]')
    fetch = f"curl -s http://public.x.test:{site.port}/"
    assert "The sandbox blocked public.x.test" in shell(fetch, hosts=[f"*.x.test:{site.port}"]) and site.asked == []
    assert shell(fetch, hosts=[f"public.x.test:{site.port}"], allow=[]).startswith("/ at")


def test_a_redirect_a_private_address_and_an_unknown_name_are_each_named(shell, home, site):
    config.write(home.policy, f'allow = ["connect *.x.test:{site.port}", "connect gone.invalid"]')
    assert "The sandbox blocked elsewhere.test." in shell(f"curl -sL http://public.x.test:{site.port}/moved")
    assert "could not reach gone.invalid: its name could not be looked up" in shell("curl -s http://gone.invalid")
    private = f"curl -s http://inner.x.test:{site.port}/p"
    assert shell(private).splitlines()[-2:] == [
        f"[The sandbox blocked inner.x.test:{site.port}: it leads to the private address 127.0.0.1]",
        f'[To ask for that, call again with hosts: ["127.0.0.1:{site.port}"]]',
    ]
    assert len(site.asked) == 1
    assert shell(private, hosts=[f"localhost:{site.port}"], allow=[]).startswith("/p at inner.x.test")


def test_a_second_request_on_one_connection_goes_nowhere(shell, home, site):
    config.write(home.policy, f'allow = ["connect public.test:{site.port}"]')
    request = "GET http://{}/{} HTTP/1.1\\r\\nHost: other.test\\r\\n\\r\\n".format
    both = request(f"public.test:{site.port}", "one") + request("other.test", "two")
    told = shell(f"exec 3<>/dev/tcp/127.0.0.1/${{HTTP_PROXY##*:}}; printf '{both}' >&3; cat <&3")
    assert f"/one at public.test:{site.port}" in told and site.asked == [("/one", None)]


def test_a_port_of_the_machine_is_forwarded_once_it_is_allowed(shell, site):
    fetch = f"curl -s http://localhost:{site.port}/db"
    assert f'give hosts: ["127.0.0.1:{site.port}"]' in shell(fetch)
    assert shell(fetch, hosts=[f"127.0.0.1:{site.port}"], allow=["--remember", "session", "--family"]).startswith("/db")
    assert shell(fetch).startswith("/db")


def test_a_forwarded_port_outlasts_another_job_that_had_it(shell, kj, home, site, project):
    config.write(home.policy, f'allow = ["connect 127.0.0.1:{site.port}"]')
    shell("sleep 600", background=True)
    [first] = kj.json("job", "list", "main")
    os.mkfifo(project / "go")
    second = shell(f"cat go; curl -s localhost:{site.port}/db", background=True, hosts=[f"127.0.0.1:{site.port}"])
    assert "leads to the sandbox" not in second
    kj.json("job", "stop", "main", first["id"])
    eventually(lambda: any(job["state"] == "ended" for job in kj.json("job", "list", "main")))
    (project / "go").write_text("")
    eventually(lambda: site.asked == [("/db", None)])


def test_no_port_of_the_machine_is_reached_while_the_kernels_are_unknown(shell, home, site, monkeypatch):
    monkeypatch.setattr(control, "supervisor_pid", lambda _: 1)
    config.write(home.policy, f'allow = ["connect 127.0.0.1:{site.port}"]')
    assert "did not say which ports" in shell(f"curl -s localhost:{site.port}") and site.asked == []


def test_the_kernels_own_port_is_never_forwarded(shell, site, monkeypatch):
    async def greet(*_):
        return control.Supervision(1, control.Settings(1, 15, site.port), [], "", "")

    monkeypatch.setattr(control, "greet", greet)
    hosts = [f"127.0.0.1:{site.port}", f"public.test:{site.port}"]
    told = shell("; ".join(f"curl -s http://{host}/" for host in hosts), hosts=hosts, allow=[])
    assert told.count("[The sandbox blocked") == 2 and "the kernel's own port" in told and site.asked == []


def test_the_kernels_database_is_never_reached(shell, home, site, monkeypatch):
    async def postgres_port(_):
        return site.port

    config.write(home.policy, f'allow = ["connect 127.0.0.1:{site.port}"]')
    with monkeypatch.context() as patch:
        patch.setattr(destinations.sandboxes, "postgres_port", postgres_port)
        assert "the kernel's own port" in shell(f"curl -s localhost:{site.port}")
    monkeypatch.setattr(destinations, "_servers_in", lambda _: [Host("db.test", site.port)])
    monkeypatch.setattr(destinations, "_is_this_machine", lambda _: False)
    assert "the kernel's own port" in shell(f"curl -s localhost:{site.port}") and site.asked == []


def test_a_public_address_of_this_machine_counts_as_private(monkeypatch):
    monkeypatch.setattr(destinations, "_is_this_machine", lambda address: address == "1.2.3.4")
    addresses = ["1.2.3.4", "1.2.3.5", "10.0.0.1", "fe80::1", "224.0.1.1"]
    assert list(filter(destinations._is_public, addresses)) == ["1.2.3.5"]


def test_the_proxy_takes_only_whole_requests_for_one_host(shell, home, site):
    config.write(home.policy, f'allow = ["connect *.x.test:{site.port}"]')
    send = "curl -s -U me:pw http://public.x.test:{0}/ --request-target {1}:{0}/".format
    told = shell(
        "; ".join(send(site.port, to) for to in ("'http://*.x.test'", "ftp://a.x.test", "http://public.x.test"))
    )
    assert "is not a host" in told and "it takes CONNECT" in told and site.asked == [("/", None)]


@pytest.mark.parametrize(
    ("url", "servers"),
    [
        ("postgresql://u:p%40@db.example:6432,b.example/kj", ["db.example:6432", "b.example:5432"]),
        ("postgresql:///kj?host=localhost&port=5433", ["127.0.0.1:5433"]),
        ("postgresql://u@/kj?host=/run/kj&port=5432", []),
    ],
)
def test_the_kernels_database_is_known_by_its_url(url, servers):
    assert list(map(str, destinations._servers_in(url))) == servers


def test_the_users_own_proxy_is_used_and_its_password_stays_out(shell, home, site, monkeypatch):
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, f"http://me:s%40fe@127.0.0.1:{site.port}")
    config.write(home.policy, 'allow = ["connect far.invalid"]')
    told = shell("curl -s http://far.invalid/a; curl -sp http://far.invalid/b; curl -s http://no.invalid; env")
    assert told.startswith("http://far.invalid/a at far.invalid/b at far.invalid") and "me:" not in told
    login = "Basic bWU6c0BmZQ=="
    assert site.asked == [("http://far.invalid/a", login), ("far.invalid:80", login), ("/b", None)]


def test_a_bad_host_goes_back_to_the_model_and_troubles_no_reviewer(shell):
    assert "*.com is too wide" in shell("true", hosts=["*.com"])
    assert "'a b' is not a host" in shell("true", hosts=["a b"])


def test_a_jobs_server_is_reached_by_the_next_command_and_by_a_person(shell, kj, kernel, project):
    (project / "page").write_text("heron")
    shell("python3 -m http.server 8123 -b 127.0.0.1", background=True)
    [address] = eventually(lambda: list(kj.json("job", "list", "main")[0]["addresses"].values()))
    assert shell("curl -s localhost:8123/page") == "heron"
    assert urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{address}/page").read() == b"heron"
    assert address in kj("job", "list", "main").out and any(address in text for text in kernel.contents())

    kj.json("job", "stop", "main", kj.json("job", "list", "main")[0]["id"])
    eventually(lambda: kj.json("job", "list", "main")[0]["state"] == "ended")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(re.search(r"//(.*):(\d+)", address).groups())


def test_the_model_is_told_of_its_sandbox_once_and_of_its_end(shell, kj, kernel):
    shell("true")
    shell("true")
    kj.json("context", "set", "main", "--no-sandbox")
    told = [text[:30] for text in kernel.contents() if text.startswith("Your commands")]
    assert told == ["Your commands run unasked in a", "Your commands no longer run in"]
    assert "If its root is the project's folder, git can commit" in "".join(kernel.contents())


def test_each_context_has_its_own_and_archiving_ends_it(monkeypatch, shell, kj, home):
    monkeypatch.setattr(sandboxes, "SWEEP_SECONDS", 0.05)
    shell("echo mine > /tmp/note")
    kj.json("fork", "main", "--name", "child")
    assert "No such file" in shell("cat /tmp/note", "child")
    with Line(folder := home.sandboxes / kj.json("context", "info", "child")["id"]) as line:
        kj.json("context", "archive", "child", "--confirm")
        eventually(lambda: is_gone(line.keeper) and not folder.exists())
    assert shell("cat /tmp/note") == "mine\n"


def test_a_sandbox_that_is_killed_under_a_command_is_reported(shell, kj, anthropic, home, project):
    anthropic.will(stream(runs("touch began; sleep 600")))
    kj.json("drive", "main", "--prompt", "go")
    eventually((project / "began").exists)
    with Line(next(home.sandboxes.iterdir())) as line:
        os.kill(line.keeper, signal.SIGKILL)
    assert kj.wait().code == 0 and "The sandbox was killed" in anthropic.last_results()[0]
    assert "this is a new one" in shell("echo on")


def test_a_reviewed_command_gets_only_the_verbs_that_its_reviewer_read(shell, kj, project):
    for label in ("read", "unread"):
        kj.json("context", "create", label)
    (project / "s.sh").write_text("kj context archive unread --confirm")
    assert "needs a reviewer" in shell("kj context archive read --confirm; sh s.sh", hosts=["a.invalid"], allow=[])
    assert kj.json("context", "info", "unread")["state"] == "open"
    assert "read" not in [context["label"] for context in kj.json("context", "list")]
