import json
import os
import signal
from types import SimpleNamespace

import pytest

from kaijutsu.cluster import servers as server_file
from kaijutsu.verbs.config_files import server_variables
from tests.support import mcp_server
from tests.support.anthropic import calls, stream
from tests.support.mcp_server import PNG, tool
from tests.support.waiting import eventually, is_gone

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coder")]


def offered(anthropic):
    return [sent["name"] for sent in anthropic.requests[-1]["tools"]][11:]


def conversations(kernel):
    return kernel.value("select count(*) from kernel.conversation")


def test_a_servers_tool_is_in_the_first_request_asks_and_runs_once(
    kj, kernel, anthropic, configure, fake, use, received
):
    configure("", fake=fake())

    def nothing_yet():
        assert received() == []
        assert 'mcp fake echo {"words": "hi", "a": 1}' in kj("ledger", "list").out

    assert use("mcp__fake__echo", asks=True, meanwhile=nothing_yet, words="hi", a="1") == 'echo {"words": "hi", "a": 1}'
    assert len(received()) == 1 and conversations(kernel) == 1
    # Eight tools come in three pages.
    assert len(offered(anthropic)) == 8 and anthropic.requests[0]["tools"][11:] == anthropic.requests[1]["tools"][11:]
    assert kernel.row("select tool, decided_by, outcome from kj.asks") == ("mcp__fake__echo", "hajime", "succeeded")
    assert "mcp__fake__echo" in json.dumps(kernel.value("select kj.request('main', 1)"))

    assert "'words' is a required property" in use("mcp__fake__echo")
    assert "no argument 'loud'; it takes words, a" in use("mcp__fake__echo", words="hi", loud=True)
    assert len(received()) == 1


def test_rules_name_a_server_or_a_tool(kj, anthropic, configure, fake, use, received):
    configure('deny = ["mcp one die"]', one=fake(), two=fake())
    assert "it is denied" in use("mcp__one__die")
    anthropic.will(stream(calls("{}", name="mcp__one__peek")))
    assert kj.turn("go").code == 3
    kj.json("ledger", "allow", kj.json("ledger", "list")[0]["id"], "--prefix", "mcp one")
    kj.wait()
    assert use("mcp__one__echo", words="a").startswith("echo")
    assert use("mcp__two__echo", asks=True, words="a").startswith("echo")
    assert [call["tool"] for call in received()] == ["peek", "echo", "echo"]


def test_a_loadout_holds_however_a_tool_is_called(kj, anthropic, configure, fake, use, received):
    configure(one=fake(), two=fake())
    kj.turn("hello")
    assert kj("binding", "remove", "main", "mcp__one").failed_with("through another binding")
    assert kj("binding", "add", "main", "mcp__one__nope").failed_with("names no tool")
    kj.json("binding", "remove", "main", "mcp")
    kj.json("binding", "add", "main", "mcp__one:read")
    kj.json("binding", "add", "main", "mcp__two__echo")
    assert "not in this context's loadout" in use("mcp__one__echo", words="a")
    assert "not in this context's loadout" in use("use_tool", name="mcp__two__peek")
    assert offered(anthropic) == ["mcp__one__peek", "mcp__two__echo"] and received() == []
    assert "mcp__one__echo" not in use("find_tools", query="echo")
    assert "cwd" in use("mcp__one__peek")


def test_plan_mode_and_the_sandbox_let_no_server_off(kj, kernel, configure, fake, use, received):
    configure("", fake=fake(trustReadOnly=True))
    kj.json("context", "plan", "main")
    assert "plan mode" in use("mcp__fake__echo", words="a")
    assert "cwd" in use("mcp__fake__peek")
    kernel.run("update kernel.context set planning = false, sandbox = true")

    def says_so():
        assert "outside the sandbox" in kj("ledger", "list").out

    use("mcp__fake__peek", asks=True, meanwhile=says_so)
    assert [call["tool"] for call in received()] == ["peek", "peek"]


def test_a_big_set_is_searched_with_no_boundary(kernel, anthropic, configure, fake, use):
    many = [tool(f"thing_{n}", "Does a thing") for n in range(60)] + [tool("listOpenIssues", "Of one project")]
    configure('allow = ["mcp big grow", "mcp big listOpenIssues"]', big=fake(more=many), small=fake())
    assert use("find_tools", query="open issue").startswith("mcp__big__listOpenIssues: Of one project\ninput: {")
    assert offered(anthropic)[8:] == ["find_tools", "use_tool"] and offered(anthropic)[0] == "mcp__small__die"
    assert use("use_tool", name="mcp__big__listOpenIssues", input={"a": 1}) == 'listOpenIssues {"a": 1}'
    assert kernel.column("select tool from kj.asks order by created_at")[-1] == "mcp__big__listOpenIssues"
    use("use_tool", name="mcp__big__grow")
    assert "mcp__big__grown" in use("find_tools", query="")
    assert use("find_tools", query="zebra").startswith("No tool matches")
    assert conversations(kernel) == 1


def test_odd_names_and_schemas_never_reach_a_provider(anthropic, configure, fake, use):
    odd = [tool("a.b"), tool("a_b"), tool("a_b", "again"), tool("x" * 100), tool("either", anyOf=[{"required": ["a"]}])]
    configure(**{"my server": fake(more=odd)})
    assert use("use_tool", name="mcp__my_server__either", input={"a": 1}) == 'either {"a": 1}'
    names = offered(anthropic)
    assert len(set(names)) == len(names) == 8 + 3 + 2 and max(map(len, names)) == 64
    assert "mcp__my_server__either" not in names
    assert use(next(name for name in names if name.startswith("mcp__my_server__a_b_"))) == "a.b {}"


def test_results_are_capped_and_files_are_stored(kj, kernel, configure, fake, use):
    configure(fake=fake())
    cut = use("mcp__fake__flood")
    assert len(cut) < 30_200
    assert kernel.value("select kj.get_object(%s)", cut[-65:-1]).endswith(b"the end")

    words, picture = use("mcp__fake__draw")
    assert words["text"].endswith("nul \ufffd here") and picture["source"]["data"] == mcp_server.image(PNG)["data"]
    assert kernel.column("select content_type from kj.objects where size = 10") == ["application/octet-stream"]
    assert kernel.value("select objects from kj.collect_objects('0')") == 0

    assert use("mcp__fake__give", content=[], structuredContent={"n": 1}) == '{"n": 1}'
    assert use("mcp__fake__give", content=[mcp_server.text("no")], isError=True) == "no"
    assert "could not be read" in use("mcp__fake__give", content=7)
    assert kernel.column("select outcome from kj.asks order by created_at")[-2:] == ["failed", "unknown"]


@pytest.mark.parametrize(("fault", "told"), [("die", "stopped before it answered"), ("hang", "within 1 seconds")])
def test_a_dead_or_hung_server_costs_one_tool_error(kernel, configure, fake, use, received, fault, told):
    configure(fake=fake(timeout=1 if fault == "hang" else 60))
    assert told in use(f"mcp__fake__{fault}")
    assert use("mcp__fake__echo", words="a").startswith("echo")
    first, second = received()
    assert (first["tool"], second["tool"]) == (fault, "echo") and conversations(kernel) == 1
    assert kernel.column("select outcome from kj.asks order by created_at") == ["unknown", "succeeded"]
    eventually(lambda: is_gone(first["pid"]))


def test_a_server_that_died_between_calls_or_was_restarted_costs_nothing(kj, kernel, configure, fake, use, received):
    configure(fake=fake())
    use("mcp__fake__peek")
    os.kill(received()[0]["pid"], signal.SIGKILL)
    assert "cwd" in use("mcp__fake__peek")
    assert kj.json("server", "restart", "fake")[0]["state"] == "ready"
    assert "cwd" in use("mcp__fake__peek")
    assert len({call["pid"] for call in received()}) == 3 and conversations(kernel) == 1
    assert kj("server", "restart", "other").failed_with("no server named")

    kj.json("server", "remove", "fake")
    assert "no tool named" in use("mcp__fake__peek")
    eventually(lambda: all(is_gone(call["pid"]) for call in received()))


def test_what_was_started_before_a_restart_does_not_say_that_it_is_over(kj, kernel, worker, configure, fake, use):
    configure(fake=fake())
    use("mcp__fake__peek")
    report = "select kj_worker.report_server(name, digest, 'old news', null, restarts => %s) from kernel.server"
    assert kj.json("server", "restart", "fake")[0]["state"] == "ready"
    kernel.run(report, 0)
    assert kernel.value("select state from kj.servers") == "ready"
    kernel.run(report, 1)
    assert kernel.value("select state from kj.servers") == "failing"


def test_an_interrupt_leaves_the_outcome_unknown_and_nothing_is_sent_again(
    kj, kernel, anthropic, configure, fake, received
):
    configure(fake=fake())
    anthropic.will(stream(calls("{}", name="mcp__fake__hang")))
    kj.json("drive", "main", "--prompt", "go")
    [call] = eventually(received)
    kj.json("interrupt", "main")
    os.kill(call["pid"], signal.SIGKILL)
    assert kj.turn("again").code == 0
    assert kernel.column("select outcome from kj.asks") == ["unknown"] and len(received()) == 1


def test_a_worker_puts_back_a_server_that_another_file_removed(kj, kernel, configure, fake):
    configure(fake=fake())
    kj.turn("hello")
    kernel.run("select kj_worker.register_servers('[]', true)")
    eventually(lambda: kernel.rows("select state, tools from kj.servers") == [("ready", 8)])


def test_servers_that_cannot_start_say_why_and_hold_nothing_up(kj, anthropic, configure, fake, use):
    configure(
        good=fake(),
        missing={"command": "no-such-program"},
        crashing={"command": "sh", "args": ["-c", "echo bad key $KEY >&2"], "env": {"KEY": "very-secret"}},
        silent={"command": "sh", "args": ["-c", "cat >/dev/null"], "startupTimeout": 0.5},
        endless=fake(env={"ENDLESS": "1"}),
        keyless=fake("${NO_SUCH_TOKEN}"),
        off=fake(disabled=True),
    )
    assert "cwd" in use("mcp__good__peek") and len(offered(anthropic)) == 8
    eventually(lambda: "starting" not in kj("server", "list").out)
    errors = {server["name"]: server["error"] or server["state"] for server in kj.json("server", "list")}
    assert errors["missing"] == "no-such-program: No such file or directory"
    assert errors["crashing"].startswith("it exited") and errors["crashing"].endswith("bad key ***")
    assert errors["silent"] == "it did not start within 0.5 seconds" and "200 pages" in errors["endless"]
    assert errors["keyless"].startswith("NO_SUCH_TOKEN is not set") and errors["off"] == "disabled"


def test_a_known_server_that_no_longer_starts_runs_nothing(kernel, configure, fake, use):
    configure(fake=fake())
    use("mcp__fake__peek")
    configure(fake={"command": "false"})
    assert use("mcp__fake__peek").startswith("[Nothing ran: the server fake is not running: it exited")
    assert conversations(kernel) == 1


def test_a_server_gets_its_own_variables_and_no_projects_folder_unasked(
    home, project, configure, fake, use, monkeypatch
):
    monkeypatch.setenv("TOKEN", "t0ken")
    configure(shared=fake("${UNSET:-plain}", env={"KEY": "${env:TOKEN}"}), own=fake("${workspaceFolder}"))
    seen = json.loads(use("mcp__shared__peek"))
    assert (seen["cwd"], seen["argv"], seen["KEY"]) == (str(home.path / "servers/shared"), ["plain"], "t0ken")
    assert not seen.keys() & {"TOKEN", "FAKE_PASS", "KJ_DATABASE_URL"}
    assert json.loads(use("mcp__own__peek"))["argv"] == [str(project)]
    assert "CALLS" in use("read", asks=True, path="/config/mcp.json")
    use("grep", asks=True, pattern="KEY", path="/config")


@pytest.mark.parametrize("name", ["mcp.json~", "local/key"])
def test_a_model_asks_to_read_the_other_secrets_among_the_config(home, use, name):
    (file := home.policy.parent / name).parent.mkdir(exist_ok=True)
    file.write_text("secret")
    assert "secret" in use("read", asks=True, path=f"/config/{name}")


def test_an_rc_folder_that_binds_no_server_is_pointed_out(kj, home, configure, fake):
    configure(fake=fake(disabled=True))
    assert kj("server", "list").err == ""
    (home.rc / "_shared/tools.sql").write_text("select kj.bind('.', 'shell');")
    assert "kj rc reseed _shared/tools.sql" in kj("server", "list").err
    kj.json("rc", "reseed", "_shared/tools.sql")
    assert kj("server", "list").err == ""


def test_a_broken_file_names_its_line_and_leaves_the_last_good_one_in_force(kj, home, configure, fake, use):
    configure(fake=fake())
    use("mcp__fake__peek")
    server_file.path(home).write_text('{"mcpServers": {\n"fake": {\n"command" "x"}}}')
    assert "cwd" in use("mcp__fake__peek")
    listed = kj("server", "list")
    assert "mcp.json line 3" in listed.err and "still in force" in listed.err and "fake\tstdio\tready" in listed.out
    assert "mcp.json line 3" in kj("drive", "main", "--prompt", "hello").err
    assert kj("server", "add", "other", "--", "true").failed_with("line 3")


def test_the_variables_that_servers_name_are_handed_over_as_keys(home, configure, fake):
    configure(fake=fake("${TOKEN}", "${HOME}", "${KJ_HOME}", disabled=True))
    caller = SimpleNamespace(home=home, environ=os.environ)
    assert server_variables(caller) == {"TOKEN"}


def test_adding_and_importing_wait_for_the_server(kj, home, tmp_path, fake):
    (theirs := tmp_path / "theirs.json").write_text(json.dumps({"servers": {"fake": fake(autoApprove=[])}}))
    [imported] = kj.json("server", "import", theirs)
    assert (imported["state"], imported["tools"], imported["ignored"]) == ("ready", 8, ["autoApprove"])
    assert [found["name"] for found in kj.json("server", "tools", "look")] == ["mcp__fake__peek"]
    assert kj("server", "add", "fake", "--", "false").failed_with("already has another fake")
    assert kj("server", "add", "fake", "--replace", "--", "false", "-x").failed_with("not running: fake")
    assert server_file.path(home).stat().st_mode & 0o077 == 0
    server_file.path(home).write_text('{"mcpServers": {} // mine\n}')
    assert kj("server", "add", "other", "--", "true").failed_with("has comments")
