"""Plan mode, workspaces, background jobs, fetching and compaction, through a real worker."""

import json
import os
import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kaijutsu.cluster import logs
from tests.support.anthropic import runs, says, stream
from tests.support.kernel import refused
from tests.support.nowhere import NOWHERE
from tests.support.waiting import eventually, is_gone, pid_in

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coder")]


def using(tokens, events):
    events[0]["message"]["usage"]["input_tokens"] = tokens
    return events


def test_plan_mode_only_reads_and_continues_into_editing_with_its_cache(kj, kernel, use, anthropic, home, project):
    home.policy.write_text('allow = ["touch"]')
    kj.json("context", "plan", "main")
    assert use("shell", command="pwd") == f"{project}\n"
    assert "plan mode" in use("write", path="f", content="x") and "plan mode" in use("shell", command="touch f")
    with refused("KJ319"), kernel.acting():
        kernel.run("select kj.set_planning('.', false)")
    kj.json("context", "plan", "main", "--off")
    assert use("write", path="f", content="x").startswith("Created")
    assert kernel.value("select count(distinct conversation_id) from kj.model_calls") == 1


def test_plan_mode_allows_a_task_list_but_only_its_own(kj, use):
    kj.json("context", "create", "other")
    kj.json("context", "plan", "main")
    use("tasks", tasks=["[ ] Study"])
    use("kj", command="task add . Rename")
    assert [task["title"] for task in kj.json("task", "list", "main")] == ["Study", "Rename"]
    assert "plan mode" in use("kj", command="task add other Rename")
    for command in ("KJ_CONTEXT=other kj task add . Rename", "kj task add . Rename > f"):
        assert "plan mode" in use("shell", command=command)


@pytest.fixture
def folders(kj, coder, tmp_path):
    for name in ("lib", "docs"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "f").write_text(name)
    kj.json("workspace", "set", "both", "../lib", "--read-only", "../docs")
    kj.json("workspace", "use", "main", "both")


def test_a_workspace_widens_what_is_unasked_and_its_read_only_folders_deny_writes(
    use, kj, kernel, home, folders, tmp_path
):
    assert use("shell", command="cat ../lib/f ../docs/f") == "libdocs"
    assert use("write", path="../lib/new", content="x").startswith("Created")
    home.policy.write_text('allow = ["write", "edit"]')
    assert "read-only" in use("write", path="../docs/new", content="x") and not (tmp_path / "docs/new").exists()
    assert "read-only" in use("edit", path="../docs/f", old_string="docs", new_string="x")
    assert (
        kernel.column("select state from kj.asks where source like '%%/docs/%%' and tool <> 'shell'") == ["denied"] * 2
    )

    (tmp_path / "docs/drafts").mkdir()
    kj.json("workspace", "set", "both", "../docs/drafts", "--read-only", "../docs")
    for path in ("../docs/drafts/new", "../docs-too/new"):
        assert use("write", path=path, content="x").startswith("Created")


@pytest.mark.skipif(not shutil.which("bwrap") and not os.environ.get("CI"), reason="needs bubblewrap")
def test_the_sandbox_shows_a_workspaces_folders_as_they_are_marked(kj, use, folders, tmp_path):
    kj.json("context", "set", "main", "--sandbox")
    assert use("shell", command="cat ../docs/f; touch ../lib/new ../docs/new").startswith("docs")
    assert [(tmp_path / name / "new").exists() for name in ("lib", "docs")] == [True, False]


def test_only_a_workspaces_host_takes_its_turns_and_no_model_chooses_one(kj, kernel):
    kj.json("fork", "main", "--name", "free")
    kernel.run("select kj.set_workspace('far', 'elsewhere', '{/srv}'), kj.use_workspace('main', 'far')")
    kernel.drive()
    assert kj.turn("go", "free").code == 0 and kernel.turn().state == "queued"
    for call in ("use_workspace('.', 'far')", "set_workspace('all', 'here', '{/}')"):
        with refused("KJ319"), kernel.acting("free"):
            kernel.run(f"select kj.{call}")


def test_a_background_job_outlives_its_turn_and_its_end_is_told(kj, kernel, home, use, project):
    os.mkfifo(project / "gate")
    assert use("shell", command="echo up; cat gate; exit 3", background=True).startswith("Started job")
    [job] = kj.json("job", "list", "main")
    eventually(lambda: kj.json("job", "output", "main", job["id"]) == {"state": "running", "output": "up\n"})
    (project / "gate").write_text("down")
    eventually(lambda: kernel.contents()[-1].startswith(f"Job {job['id']} exited with 3.\nup\ndown"))

    use("shell", asks=True, command="sleep 600 & echo $! > pid; wait", background=True)
    child = pid_in(project / "pid")
    kj.json("context", "rotate", "main", "--confirm")
    use("kj", command=f"job stop . {kj.json('job', 'list', 'main')[1]['id']}")
    eventually(lambda: is_gone(child))

    os.utime(home.job_log(job["id"]), (0, time.time() - 8 * 86400))
    logs.prune_jobs(home)
    assert kj("job", "output", "main", job["id"]).failed_with("kept for 7 days")
    assert kj("job", "output", "main", kj.json("job", "list", "main")[1]["id"]).code == 0


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        moved = {"/near": "/page", "/far": f"{NOWHERE}/page"}.get(self.path)
        self.send_response(302 if moved else 200)
        self.send_header(*(("location", moved) if moved else ("content-type", "text/html; charset=hex")))
        self.end_headers()
        self.wfile.write("<h1>会</h1><script>hidden()</script><p>text</p>".encode())


def test_a_fetch_asks_can_be_remembered_by_host_and_never_follows_a_redirect_elsewhere(kj, use, home):
    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        assert use("fetch", asks=True, url=f"http://{host}/near") == "# 会\n\ntext"
        home.policy.write_text(f'allow = ["fetch {host}"]')
        assert "redirects to another host" in use("fetch", url=f"http://{host}/far")
        server.shutdown()
    for url in ("file:///nonexistent", f"http://name@{host}/", "nonsense"):
        assert "not a plain http" in use("fetch", url=url)


def test_the_providers_count_outweighs_our_guess_that_a_window_has_room(kj, kernel, anthropic):
    kj.turn("ancient")
    anthropic.will(using(170_000, stream(runs("echo finding"))), stream(says("the story so far")))
    assert kj.turn("the errand").out == "ok\n"
    summarising, continued = map(json.dumps, anthropic.requests[-2:])
    assert "ancient" in summarising and "ancient" not in continued
    assert all(words in continued for words in ("the story so far", "the errand", "finding"))
    eventually(lambda: [c["label"] for c in kj.json("context", "list")] == ["main"])


def test_the_janitor_offers_a_rotation_once_and_only_where_it_was_asked_to(kj, kernel, anthropic):
    kj.json("fork", "main", "--name", "unwatched")
    kj.json("context", "janitor", "main")
    for label in ("main", "unwatched"):
        anthropic.will(using(50_000, stream(says("ok"))))
        kj.turn("go", label)
    kernel.run("select kj_worker.offer_rotations()")
    assert kj.json("ps") == []
    kernel.run("update kernel.model_call set started_at = started_at - interval '4 minutes'")
    for _ in range(2):
        kernel.run("select kj_worker.offer_rotations()")
    assert [turn["context"] for turn in kj.json("ps")] == ["main"] and "kj context rotate" in kj("ps").out
    assert kernel.value("select count(*) from kj.changes('main') where detail ->> 'state' = 'cooling'") == 1


def test_a_model_cannot_read_commands_past_the_gate(use):
    assert "commands are for people" in use("kj", command="command list --cwd /")
