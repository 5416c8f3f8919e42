import json
import subprocess
from functools import partial
from unittest.mock import AsyncMock

import pytest

from kaijutsu.types.errors import KjError
from kaijutsu.workflows.loops import repository
from kaijutsu.workflows.loops.records import Check
from tests.support.anthropic import calls, says, stream
from tests.support.command import Installed
from tests.support.kernel import refused
from tests.support.loops import claim_success, finish, new_worker, play, start, tend
from tests.support.waiting import is_gone, pid_in
from tests.support.worker import Worker


@pytest.fixture
def unsupervised(monkeypatch):
    """The test runs the workers."""
    monkeypatch.setattr("kaijutsu.cli.launch.bring_up", AsyncMock())


def git(folder, *words):
    identity = ["-c", "user.name=someone", "-c", "user.email=someone@example.com"]
    return subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True, text=True).stdout


def statuses(kernel, loop="job"):
    return kernel.column("select status from kj.tasks(%s)", loop)


def test_a_loop_gives_up_without_progress_and_the_next_believes_the_record_over_the_plan(kernel):
    start(kernel, "One", "Two", patience=2)
    prompts = play(kernel, 1, 0, 1, 1)
    assert "it said so" in prompts[1] and "[failed] One\nAll done, trust me." in prompts[1]
    assert "it said so" not in prompts[2] and "Two" not in prompts[1]
    assert kernel.row("select state, reason from kj.loop('job')") == ("gave_up", "task 2 is not done after 2 passes")

    start(kernel, "One", "Two", "Three", label="again", ticked=["Two"], max_passes=1)
    assert statuses(kernel, "again") == ["done", "in_progress", "open"]
    assert "it said so" in play(kernel, 0)[0]
    assert kernel.row("select state, tasks_done, passes from kj.loop('again')") == ("gave_up", 2, 1)
    assert start(kernel, "Three", label="ticked", ticked=["Three"], afresh=True).state == "done"


def test_tasks_of_one_title_each_keep_their_own_record(kernel):
    start(kernel, "Test it", "Test it", "Test it", patience=1)
    play(kernel, 0, 1)
    start(kernel, "Test it", "Test it", "Test it", label="again")
    assert statuses(kernel, "again") == ["done", "in_progress", "open"]


def test_the_passes_and_checks_of_a_loop_with_a_workspace_stay_on_its_host(kernel):
    kernel.run("select kj.set_workspace('shop', 'here', '{/project}')")
    near, far = new_worker(kernel), new_worker(kernel, "there")
    start(kernel, "One", "Two", workspace="shop")
    assert kernel.claims(far) == []
    kernel.claims = partial(kernel.claims, near)
    claim_success(kernel)
    assert tend(kernel, far) == []
    [check] = tend(kernel, near)
    finish(kernel, near, check, 0)
    assert check["folders"] == {"/project": True}
    assert kernel.value("select workspace from kj.contexts where label = 'job-pass-2'") == "shop"


def test_a_second_loop_is_told_of_the_first_and_not_to_stash_its_work(kj, kernel, project):
    git(project, "init", "--quiet")
    kernel.run("select kj.set_backend('fake', 'anthropic')")
    loop = ["loop", "start", "--check", "true", "--model", "fake/model", "--", "- [ ] One"]
    assert kj(*loop).code == 0
    (project / "half-done").touch()
    assert kj(*loop).failed_with("is already working in that folder")


def test_of_two_starts_at_once_the_second_rejoins_the_first(kernel):
    kernel.run("select kj.set_backend('fake', 'anthropic')")
    sql = """select label from kj.start_loop(
        %s, '[{"title": "x"}]', %s, '/project', 'plan', model => 'fake/model', rejoin => true)"""
    assert kernel.race(lambda k: k.value(sql, "a", "make"), lambda k: k.value(sql, "b", "make")) == ("a", "a")
    with refused("KJW04"):
        kernel.run(sql, "c", "another check")


def test_a_model_can_neither_finish_its_task_nor_change_what_is_checked(kernel):
    start(kernel, "One", "Two")
    first, second = kernel.column("select id from kj.tasks('job')")
    with refused("KJW05"), kernel.acting("job-pass-1"):
        kernel.run("select kj.set_task('job', %s, 'done')", first)
    with refused("KJ319"), kernel.acting("job-pass-1"):
        kernel.run("""select kj.start_loop('mine', '[{"title": "x"}]', 'true', '/project/sub')""")
    with refused("KJW04"):
        start(kernel, "Other", label="rival")
    with kernel.acting("job-pass-1"):
        kernel.run("select kj.edit_block('job', %s, 'Do nothing'), kj.exclude_block('job', %s)", second, first)
    worker = new_worker(kernel)
    claim_success(kernel)
    [check] = tend(kernel, worker)
    with refused("KJ319"), kernel.acting("job-pass-1"):
        finish(kernel, worker, check, 0)
    assert kernel.value("select tasks_done from kj.loop('job')") == 0
    finish(kernel, worker, check, 0)
    assert "\nTwo\n" in claim_success(kernel)


def test_a_check_has_one_holder_and_a_stopped_loop_takes_no_result(kernel):
    start(kernel, "One", "Two")
    first, second = new_worker(kernel), new_worker(kernel)
    assert tend(kernel, first) == []
    claim_success(kernel)
    [check] = tend(kernel, first)
    assert tend(kernel, second) == []
    kernel.run("select kj_worker.retire(%s)", first)
    assert tend(kernel, second) == [check]
    finish(kernel, first, check, 0)
    assert statuses(kernel) == ["in_progress", "open"]
    kernel.run("select kj.stop_loop('job')")
    finish(kernel, second, check, 0)
    assert statuses(kernel) == ["open", "open"] and tend(kernel, second) == []


@pytest.mark.parametrize("deed", ["interrupt('job-pass-1')", "archive_context('job')", "settle_restored()"])
def test_a_loop_stops_with_what_it_stands_on(kernel, deed):
    start(kernel, "One")
    if "restored" in deed:
        claim_success(kernel)
    kernel.run(f"select kj.{deed}")
    assert tend(kernel, new_worker(kernel)) == []
    assert kernel.value("select state from kj.loop('job')") == "stopped" and kernel.turn("job-pass-1").ended_at


def test_a_commit_holds_only_the_folder_and_is_made_once(project):
    git(project, "init", "--quiet")
    (project / "part").mkdir()
    (project / "part" / "new").touch()
    (project / "outside").touch()
    git(project, "add", "outside")
    check = Check(1, "true", 1, str(project / "part"), {}, False, [], True, 1, "# -Title", "id", "coder", None)
    assert repository.is_tracked(project / "part")
    assert repository.commit(check) == repository.commit(check) == git(project, "rev-parse", "HEAD").strip()
    assert git(project, "log", "--format=%s", "--name-only").split("\n") == ["# -Title", "", "part/new", ""]


def test_a_confined_loop_commits_no_repository_whose_settings_could_start_a_program(project):
    git(project, "init", "--quiet")
    git(project, "init", "--quiet", "inner")
    git(project / "inner", "commit", "--quiet", "--allow-empty", "--message", "Begin")
    git(project / "inner", "config", "filter.any.clean", "cat")
    with pytest.raises(KjError, match="could start programs"):
        repository.commit(Check(1, "true", 1, str(project), {}, True, [], True, 1, "Title", "id", "coder", None))


def test_giving_up_and_running_out_exit_differently(kj, worker, project, tmp_path, unsupervised):
    (tmp_path / "script.toml").write_text('[[reply]]\ntext = "Done."\n')
    kj.json("backend", "set", "s", "--kind", "scripted", "--script", tmp_path / "script.toml")
    (project / "plan.md").write_text("- [ ] One\n")
    loop = ["loop", "plan.md", "--model", "s/m", "--check"]
    ran = kj(*loop, "echo $KJ_TASK is slow; sleep 60", "--check-timeout", 1, "--max-passes", 1)
    assert ran.failed_with("gave up", 5) and "[stopped after 1 seconds]" in ran.err
    assert kj(*loop, "true", "--budget", "10t").failed_with("budget", 6)
    git(project, "init", "--quiet")
    (project / "mine.txt").touch()
    (project / "plan.md").rename("other.md")
    assert kj("loop", "other.md", *loop[2:], "true").failed_with("first task's commit: mine.txt")


def writes(name):
    return stream(calls(json.dumps({"path": name, "content": "made"}), name="write")), stream(says(f"Wrote {name}."))


@pytest.mark.slow
def test_three_tasks_are_committed_across_a_worker_kill_and_a_false_claim(
    kj, kernel, home, project, tmp_path, anthropic, unsupervised
):
    git(project, "init", "--quiet")
    (project / "plan.md").write_bytes(b"# Plan\r\n\r\n* [ ] Write one\r\n* [ ] Write two\r\n* [ ] Write three\r\n")
    kj.json("backend", "set", "fake", "--kind", "anthropic", "--base-url", anthropic.url)
    anthropic.will(*writes("1"), stream(says("It is done.")), *writes("2"), *writes("3"))
    # The first check to find the second file hangs, until its worker is killed.
    hung = tmp_path / "hung"
    check = f"ls $KJ_TASK_NUMBER && if [ -e 2 -a ! -e {hung} ]; then echo $$ > {hung}; sleep 600; fi"
    loop = ["loop", "plan.md", "--check", check, "--model", "fake/claude-sonnet-5-6", "--budget", "5m"]
    kj.json(*loop, "--detach")
    with Installed(home.path, project).start("worker", "--lease", 3, stderr=None) as doomed:
        try:
            stray = pid_in(hung)
        finally:
            doomed.kill()
    with Worker(home):
        ran = kj(*loop)

    assert ran.code == 0 and "done, 3 of 3 tasks done in 4 passes" in ran.out and is_gone(stray), ran
    passes = kernel.rows("select task, state, commit from kj.passes order by number")
    assert [made[:2] for made in passes] == [(1, "passed"), (2, "failed"), (2, "passed"), (3, "passed")]
    assert [made.commit for made in passes if made.commit] == git(project, "rev-list", "--reverse", "HEAD").split()
    assert git(project, "log", "--format=%an: %s").splitlines() == [
        f"coder: Write {n}" for n in ("three", "two", "one")
    ]
    assert git(project, "status", "--porcelain") == ""
    assert statuses(kernel, kernel.value("select label from kj.loops")) == ["done"] * 3
    assert kernel.value("select spent_tokens from kj.budgets") > 0
