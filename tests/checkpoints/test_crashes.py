"""A worker or a restore that is killed part way."""

import pytest

from kaijutsu.worker.crash_points import Point
from tests.support.anthropic import stream, uses
from tests.support.killable import KillableWorker, run_cut_off
from tests.support.trees import put, tree
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def worker(kernel, home, fake_backend):
    with KillableWorker(kernel) as running:
        yield running


@pytest.fixture
def crash(kj, kernel, anthropic, worker, coder):
    def at(point, call, meanwhile=lambda: None):
        worker.die_at(point)
        anthropic.will(stream(call))
        kj.json("drive", "main", "--prompt", "go")
        eventually(lambda: kernel.run("select kj.allow(id::text) from kj.pending_asks()") and worker.is_dead)
        worker.replace(meanwhile)
        assert kj.wait().code == 0
        return kernel.turn().changed

    return at


def test_a_command_whose_worker_was_replaced_at_once_has_a_sure_author(crash):
    assert crash(Point.RAN, uses("shell", command="rm a.py")) == "Changed a.py (deleted)."


def test_the_author_is_unsure_once_no_worker_has_watched_for_a_minute(crash, kernel):
    changed = crash(Point.RAN, uses("shell", command="rm a.py"), lambda: kernel.set_clock_ahead("2 minutes"))
    assert changed == "Changed a.py (deleted; perhaps by someone else)."


@pytest.mark.parametrize(("point", "changed"), [(Point.REDEEMED, None), (Point.RAN, "Changed new/c.py (new).")])
def test_a_file_tools_change_stays_on_record_only_if_it_was_made(crash, point, changed):
    assert crash(point, uses("write", path="new/c.py", content="three\n")) == changed


def test_a_restore_that_is_killed_and_run_again_leaves_each_folders_mode_and_no_stray_file(kj, play, project):
    put(project, {"old/f": "f\n"})
    before = tree(project)
    play("rm -r old")
    # The bytes wait in the top folder, and it is killed once it has made theirs.
    assert run_cut_off(["undo"], project, 2) and tree(project)["old"] == ("0o40700", None)
    kj.json("undo")
    assert tree(project) == before


def test_what_a_killed_restore_overwrote_by_force_can_be_had_back(kj, play, project):
    play("echo model | tee -a a.py b.py")
    put(project, {"a.py": "by hand\n"})
    mine = tree(project)
    assert run_cut_off(["undo", "--force"], project, 3) and (project / "a.py").read_text() == "one\n"
    kj.json("undo", "--force")
    kj.json("rewind", "--take-back")
    assert tree(project) == mine
