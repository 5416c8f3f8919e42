"""`kj schedule` and `kj ps --since`, and runs with a real worker and real folders."""

import json
from pathlib import Path

import pytest

from tests.support.git import git
from tests.support.schedules import add, play, runs
from tests.support.waiting import eventually


@pytest.fixture
def model(kj, tmp_path):
    def scripted(name, reply, writes=None):
        call = f"[[reply]]\ncalls = [{{ tool = 'write', input = {{ path = '{writes}', content = 'new' }} }}]\n"
        (tmp_path / name).write_text(f"repeat = true\n{call if writes else ''}[[reply]]\ntext = {json.dumps(reply)}")
        kj.json("backend", "set", name, "--kind", "scripted", "--script", tmp_path / name)
        return f"--model={name}/script"

    return scripted


@pytest.fixture
def repository(project):
    (project / "plan.md").write_text("- [ ] Write it\n")
    git(project, "init", "--quiet")
    git(project, "add", ".")
    git(project, "commit", "--quiet", "--message", "Begin")


def ended(kj, name):
    return eventually(lambda: next((run for run in kj.json("schedule", "runs", name) if run["ended_at"]), None))


def start(kj, name, *flags):
    kj.json("schedule", "add", name, "--every=1d", "--no-sandbox", *flags)
    kj.json("schedule", "run", name)


def test_the_verbs(kj, model):
    flags = ("--cron", "30 2 * * *", "--zone=Asia/Tokyo", "--prompt=Go.", model("m", "ok"), "--daily-budget=2")
    assert kj("schedule", "add", "nightly", *flags).out.count("02:30:00 JST") == 3
    assert "already a schedule" in kj("schedule", "add", "nightly", *flags).err
    assert kj.json("schedule", "pause", "nightly")["state"] == "paused"
    assert "hajime paused it" in kj("schedule", "list").out
    assert kj.json("schedule", "run", "nightly")["state"] == "starting"
    assert "still starting" in kj("schedule", "run", "nightly").err
    assert "skipped" in kj("schedule", "runs", "nightly").out
    assert len(kj.json("schedule", "resume", "nightly")["next_times"]) == 3
    assert kj.json("schedule", "trigger", "nightly")["token"]
    kj.json("schedule", "remove", "nightly")
    assert kj.json("schedule", "list") == [] and "no schedule" in kj("schedule", "runs", "nightly").err


def test_the_mornings_summary(kj, kernel):
    kernel.play("Mine.", context=kernel.create())
    add(kernel)
    play(kernel, "Nothing to report.", usage={"input": 100, "output": 0})
    play(kernel, "The disk is nearly full.", usage={"input": 200, "output": 0})
    said = kj("ps", "--since", "12h").out
    assert "2 scheduled runs and 1 other turn, for 300 tokens" in said
    assert "nightly  1 run with nothing to report" in said and "The disk is nearly full." in said
    assert [turn["context"] for turn in kj.json("ps", "--since", "12h")["waiting"]] == ["main", "nightly-2"]
    assert kj.json("ps", "--since", "2099-01-01")["runs"] == []


def test_a_triggers_token_starts_its_schedule_once_and_does_nothing_else(kernel, api):
    add(kernel), add(kernel, "other")
    token = kernel.value("select kj.set_trigger('nightly')")
    http = api.http(None)

    def post(body, path="/v1/triggers/nightly", token=token, **headers):
        return http.post(path, content=body, headers={"authorization": f"Bearer {token}", **headers})

    assert post("x", "/v1/triggers/other").status_code == post("x", token=api.token()).status_code == 401
    assert http.get("/v1/me", headers={"authorization": f"Bearer {token}"}).status_code == 401
    assert (post("x" * 65537).status_code, post(b"\xff").status_code, runs(kernel)) == (413, 400, [])
    assert "at most 64 KiB" in post("x" * 65537).text and post("x", **{"idempotency-key": ""}).status_code == 400
    first = post("built", **{"idempotency-key": "7"})
    assert first.status_code == 202 and post("built", **{"idempotency-key": "7"}).json() == first.json()
    assert post("unnamed").status_code == 409
    kernel.run("select kernel.end_run(%s, 'completed', null)", first.json()["run"])
    assert post("unnamed").json() == post("unnamed").json() != first.json()
    assert [run.state for run in runs(kernel)] == ["completed", "skipped", "starting"]
    kernel.run("select kj.set_trigger('nightly', false)")
    assert post("x").status_code == 401


@pytest.mark.slow
def test_a_run_with_its_own_files_waits_to_be_applied_or_dropped(kj, worker, project, repository, model):
    for name in ("kept", "dropped"):
        start(kj, name, "--own-files", "--prompt=Go.", model(name, "Nothing to report.", writes=name))
    start(kj, "quiet", "--own-files", "--prompt=Go.", model("quiet", "Nothing to report."))
    kept, dropped, quiet = (ended(kj, name) for name in ("kept", "dropped", "quiet"))
    assert (kept["changed"], quiet["is_quiet"], quiet["folder"]) == ("Changed kept (new).", True, None)
    assert git(project, "status", "--porcelain") == "" and len(git(project, "branch").splitlines()) == 3
    kj("wait", kept["context"])
    assert f"kj worktree diff {kept['context']}" in kj("ps").out
    assert "+new" in kj("worktree", "diff", kept["context"]).out
    kj.json("worktree", "apply", kept["context"])
    kj.json("worktree", "remove", dropped["context"], "--force")
    assert kj.json("ps") == [] and git(project, "status", "--porcelain").split() == ["??", "kept"]


@pytest.mark.slow
def test_a_loop_and_a_try_can_be_scheduled(kj, worker, project, repository, model):
    writer = model("writer", "Written.", writes="done")
    start(kj, "looped", "--own-files", "--plan=plan.md", "--check=test -f done", writer)
    start(kj, "tried", "--prompt=Go.", "--check=test -f done", "--attempts=1", writer)
    start(kj, "needless", "--prompt=Go.", "--check=true", "--attempts=1", model("idle", "It is fine."))
    looped, tried, needless = (ended(kj, name) for name in ("looped", "tried", "needless"))
    assert [(run["state"], run["is_quiet"]) for run in (looped, tried, needless)] == [
        ("completed", False),
        ("completed", False),
        ("completed", True),
    ]
    assert len(kj.json("ps")) == 2 and len(git(project, "worktree", "list").splitlines()) == 3
    kj.json("attempt", "drop", tried["job"])
    kj.json("worktree", "apply", looped["context"])
    assert kj.json("ps") == [] and (project / "done").exists()
    kj.json("schedule", "run", "looped")
    again = eventually(lambda: (run := kj.json("schedule", "runs", "looped")[0])["ended_at"] and run)
    assert (again["is_quiet"], again["note"]) == (True, None)


@pytest.mark.slow
def test_a_copy_is_kept_for_an_ignored_file_that_the_note_may_point_to(kj, worker, project, repository, model):
    (project / ".gitignore").write_text("out/\n")
    cases = {
        "report": ("See out/report.", "out/report"),
        "scratch": ("Nothing to report.", "out/report"),
        "cache": ("A test fails.", "__pycache__/a.pyc"),
    }
    for name, (note, path) in cases.items():
        start(kj, name, "--own-files", "--prompt=Go.", model(name, note, writes=path))
    report, scratch, cache = (ended(kj, name) for name in cases)
    assert Path(report["folder"], "out/report").read_text() == "new" and not report["is_quiet"]
    assert (scratch["folder"], cache["folder"]) == (None, None)


@pytest.mark.slow
def test_a_worker_reads_a_cron_that_was_given_in_sql(kj, kernel, worker):
    add(kernel, "good", cron="0 3 29 2 *", calendar=None)
    add(kernel, "bad", cron="0 25 * * *", calendar=None)
    add(kernel, "lost", at="now", max_failures=1)
    assert "/project is not a folder" in ended(kj, "lost")["reason"] and "lost is paused" in kj("ps").err
    bad, good, _ = kj.json("schedule", "list")
    assert "Bad hour" in bad["reason"] and [time[4:13] for time in good["next_times"]] == ["-02-29T03"] * 3


@pytest.mark.slow
def test_a_models_schedule_is_made_once_a_person_allows_it(kj, kernel, worker, tmp_path):
    command = "schedule add mine --every 1d --prompt Look --model m/script"
    call = f"{{ tool = 'kj', input = {{ command = '{command}' }} }}"
    (tmp_path / "m").write_text(f"[[reply]]\ncalls = [{call}]\n[[reply]]\ntext = '{{{{results}}}}'")
    kj.json("backend", "set", "m", "--kind", "scripted", "--script", tmp_path / "m")
    turn = kj.json("start", "Go.", "--model=m/script", "--no-sandbox")
    [ask] = eventually(lambda: kj.json("ledger", "list"))
    assert kj.json("schedule", "list") == []
    kj.json("ledger", "allow", ask["id"])
    assert "mine runs every 1d" in kj.json("wait", turn["context"])["reply"]
    assert kj.json("schedule", "list")[0]["owner"] == "hajime"
