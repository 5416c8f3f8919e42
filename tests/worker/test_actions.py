import shutil

import pytest

from tests.support.anthropic import approve, calls, runs, stream
from tests.support.waiting import eventually, is_gone, pid_in

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coder")]


def test_an_approved_command_runs_once_and_the_model_reads_its_output(kj, kernel, anthropic, project):
    anthropic.will(stream(runs("echo a >> log; echo first", "one"), runs("echo b >> log; printf no; exit 2", "two")))
    assert kj.turn("go").failed_with("echo a >> log", code=3)
    assert not (project / "log").exists()
    assert kernel.column("select jobs from kj.workers()") == [0]
    kj.allow()
    assert kj.wait().code == 3
    kj.allow()
    assert kj.wait().code == 0
    assert (project / "log").read_text() == "a\nb\n"
    assert anthropic.last_results() == ["first\n[Changed log (new).]", "no\n[Exit code 2]\n[Changed log.]"]
    assert kernel.column("select outcome from kj.asks order by created_at") == ["succeeded", "failed"]


def test_a_denied_command_never_runs(kj, anthropic, project):
    anthropic.will(stream(runs("touch ran")))
    kj.turn("go")
    kj.json("ledger", "deny", kj.json("ledger", "list")[0]["id"], "--reason", "no")
    assert kj.wait().code == 0
    assert anthropic.last_results() == ["[Nothing ran: hajime denied it: no]"]
    assert list(project.iterdir()) == []


def test_a_command_inherits_no_key_and_no_database_address(kj, anthropic, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgresql://secret")
    approve(kj, anthropic, "env")
    kj.wait()
    [seen] = anthropic.last_results()
    assert "PATH=" in seen
    assert not any(secret in seen for secret in ("the-key", "postgresql:", "KJ_HOME", "KJ_COMMAND"))


@pytest.mark.parametrize(
    "call", [calls("{not json"), calls('{"command": 3}'), calls("{}"), calls("{}", name="no such")]
)
def test_a_malformed_call_goes_back_to_the_model_unasked(kj, anthropic, call):
    anthropic.will(stream(call))
    assert kj.turn("go").code == 0
    assert anthropic.last_results()[0].startswith("[Nothing ran: ")


def test_a_folder_that_is_gone_costs_one_tool_error(kj, anthropic, project, monkeypatch):
    monkeypatch.chdir(project.parent)
    shutil.rmtree(project)
    approve(kj, anthropic, "make")
    assert kj.wait().code == 0
    assert "Nothing ran" in anthropic.last_results()[0] and str(project) in anthropic.last_results()[0]


def test_output_is_live_and_an_interrupt_ends_the_whole_group(kj, kernel, anthropic, project):
    approve(kj, anthropic, "echo started; sleep 600 & echo $! > pid; wait")
    child = pid_in(project / "pid")
    eventually(lambda: kernel.contents()[-1] == "started\n")
    kj.json("interrupt", "main")
    assert kj.wait().failed_with("cancelled")
    eventually(lambda: is_gone(child))
    assert kj.turn("again").code == 0


def test_nothing_starts_if_the_redemptions_commit_warns(kj, kernel, anthropic, project):
    kernel.run(
        """create function public.warn() returns trigger language plpgsql
        as $$ begin raise warning 'canceling the wait for synchronous replication'; return null; end $$;
        create constraint trigger warn after insert on kernel.redemption deferrable initially deferred
        for each row execute function public.warn()"""
    )
    approve(kj, anthropic, "touch ran")
    assert kj.wait().code == 0
    assert "Nothing ran" in anthropic.last_results()[0]
    assert list(project.iterdir()) == []


def test_a_result_outlives_the_workers_connections(kj, kernel, anthropic, project):
    approve(kj, anthropic, "mkfifo gate; cat gate")
    eventually((project / "gate").exists)
    kernel.run(
        """select pg_terminate_backend(pid, 10000) from pg_stat_activity
        where datname = current_database() and usename = current_user and pid <> pg_backend_pid()"""
    )
    (project / "gate").write_text("still here")
    assert kj.wait().code == 0
    assert anthropic.last_results()[0].startswith("still here\n[Changed gate")


def test_a_result_is_kept_though_the_step_after_it_is_refused(kj, kernel, anthropic):
    kernel.run("""create or replace function kernel.check_repeats(turn kernel.turn) returns boolean language plpgsql
        as $$ begin if turn.calls > 0 then raise 'no more' using hint = 'stop'; end if; return true; end $$""")
    anthropic.will(stream(runs("echo kept")))
    assert kj.turn("go").failed_with("no more")
    assert (kernel.value("select outcome from kj.asks"), kernel.contents()[-2]) == ("succeeded", "kept\n")
