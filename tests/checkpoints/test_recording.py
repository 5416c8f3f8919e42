"""What is recorded of a call, and what is said where something cannot be."""

import asyncio
import json
import os
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from kaijutsu.checkpoints import cache, reporting, scan, settings, watcher
from kaijutsu.checkpoints.tracker import Tracker
from kaijutsu.cluster import config
from kaijutsu.kernel.work import Holder
from kaijutsu.types.errors import Unreachable
from tests.support.anthropic import stream, uses
from tests.support.git import git
from tests.support.trees import commit_all, put, tree
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def rows(kernel):
    sql = "select context, path, change from kj.file_changes order by checkpoint, path"
    return lambda: [(row.context, row.path, row.change) for row in kernel.rows(sql)]


def saved_bytes(kernel):
    return kernel.value("select coalesce(sum(size), 0) from kj.objects")


@pytest.mark.parametrize("is_watched", [True, False])
def test_a_calls_changes_are_its_own_and_those_between_calls_are_nobodys(play, project, rows, monkeypatch, is_watched):
    if not is_watched:
        monkeypatch.setattr(watcher, "INotify", lambda: (_ for _ in ()).throw(OSError(24, "Too many open files")))
    play("echo x >> a.py && mkdir d && mv b.py d/")
    put(project, {"d/b.py": "by hand"})
    play(uses("edit", path="a.py", old_string="one", new_string="uno"), "mv d e && echo y >> e/b.py", "rm e/b.py")
    assert rows() == [
        *[("main", "a.py", "modified"), ("main", "b.py", "deleted"), ("main", "d/b.py", "added")],
        *[(None, "d/b.py", "modified"), ("main", "a.py", "modified")],
        *[("main", "d/b.py", "deleted"), ("main", "e/b.py", "added"), ("main", "e/b.py", "deleted")],
    ]


def test_the_model_and_the_turn_name_the_files_and_the_stored_output_stays(play, kernel, anthropic):
    play("echo hello && rm b.py && echo 3 > 'c, d' && echo x >> a.py")
    line = 'Changed a.py, b.py (deleted), "c, d" (new).'
    assert anthropic.last_results() == [f"hello\n[{line}]"]
    assert "hello\n" in kernel.contents() and kernel.turn().changed == line
    play("cat a.py", "touch a.py")
    assert kernel.turn().changed is None


def test_a_change_that_keeps_the_size_and_the_modification_time_is_seen(play, rows, monkeypatch):
    monkeypatch.setattr(scan, "_RACY_NANOSECONDS", -(10**12))
    play("cp -p a.py ../time && echo two 1<> a.py && touch -r ../time a.py")
    assert rows() == [("main", "a.py", "modified")]


def test_the_walk_at_the_end_of_a_turn_finds_what_the_watcher_missed(kj, play, project, kernel):
    os.link(project / "a.py", project.parent / "twin")
    play("echo through >> ../twin")
    assert kernel.turn().changed == "Changed a.py (perhaps by someone else)."
    assert kj("undo").failed_with("someone else may have")
    kj.json("undo", "--force")
    assert (project / "a.py").read_text() == "one\n"


def test_a_watchers_queue_that_overflows_loses_nothing(kj, play, project):
    before = tree(project)
    most = int(open("/proc/sys/fs/inotify/max_queued_events").read())  # noqa: PTH123, SIM115
    if most > 100_000:
        pytest.skip("this system's queue is too long to fill")
    play(f"for ((n = 0; n < {most}; n++)); do : > x; done; rm x b.py")
    kj.json("undo")
    assert tree(project) == before


def test_a_huge_file_is_not_saved_at_any_step_and_never_deleted(kj, play, project, kernel, anthropic):
    play("truncate -s 1G huge", "echo more >> huge")
    assert "huge (not saved, since it is over 16 MiB)" in anthropic.last_results()[0]
    assert "not saved" in kernel.turn().changed and saved_bytes(kernel) == 0
    assert "since it is over 16 MiB: huge" in kj("undo").out and (project / "huge").exists()


def test_raising_the_limit_covers_the_very_next_change_to_a_large_file(kj, play, project, home):
    config.write(settings.path(home), "largest_file_mib = 1")
    play("truncate -s 2M large")
    config.write(settings.path(home), "largest_file_mib = 3")
    play("rm large")
    kj.json("undo")
    assert (project / "large").read_bytes() == bytes(2 << 20)


@pytest.mark.parametrize("folder", ["home", "/"])
def test_a_home_folder_is_not_copied_and_both_are_told(kj, play, project, kernel, anthropic, home, monkeypatch, folder):
    monkeypatch.setenv("HOME", str(project))
    if folder == "/":
        kj.json("context", "set", "main", "--cwd", "/")
    play(f"touch {project}/new", f"touch {project}/newer")
    assert json.dumps(anthropic.requests[-1]).count("it holds a home folder") == 1
    assert "it holds a home folder" in kernel.turn().changed and cache.bytes_used(home) == 0
    assert "were not recorded" in kj("diff", "main").err


def test_too_many_new_files_are_passed_over_and_not_taken_for_new_later(kj, play, project, kernel, monkeypatch):
    monkeypatch.setattr(scan, "MOST_NEW_FILES", 20)
    play("mkdir many && touch many/{1..50} && echo x >> a.py")
    assert f"do not cover all of {project}/many, since there are too many" in kernel.turn().changed
    play("echo x >> many/1")
    assert "its folder was not fully covered: many/1" in kj("undo").out and (project / "many/1").exists()
    kj.json("undo")
    assert (project / "a.py").read_text() == "one\n" and len(list((project / "many").iterdir())) == 50


def test_a_write_that_a_coarse_clock_dates_before_the_last_look_is_a_change(home, project, monkeypatch):
    monkeypatch.setattr(scan, "MOST_FILES", 3)
    put(project, {f"many/{n}": "" for n in range(5)})
    limits = scan.Limits(largest_file=100, cache_bytes=10**6, private=())
    with closing(cache.Cache(cache.file_for(home, str(project)))) as index:
        scan.Scan(index, str(project), limits, print).run(None)
        put(project, {"many/1": "x"})
        a_moment_later = (project / "many/1").stat().st_ctime_ns + 4_000_000
        index.set_root(str(project), index.root(str(project))._replace(looked_at=a_moment_later))
        (look := scan.Scan(index, str(project), limits, print)).run({f"{project}/many": {"1"}})
    assert [change.path for change in look.changes] == [f"{project}/many/1"]


def test_an_unreadable_file_is_named_and_the_rest_is_recorded(play, kernel, monkeypatch):
    real = os.open

    def refusing(path, *more, **named):
        if str(path).endswith("/secret"):
            raise PermissionError(13, "Permission denied")
        return real(path, *more, **named)

    monkeypatch.setattr(os, "open", refusing)
    play("echo x > secret && rm b.py && touch $'caf\\xe9'")
    assert kernel.turn().changed == (
        "Changed caf\\xe9 (new; not saved, since its name is not UTF-8), "
        "secret (new; not saved, since it cannot be read (Permission denied)), b.py (deleted)."
    )


def test_a_capture_that_fails_is_shown_as_failed_and_no_older_state_is_served(kj, play, project, kernel, monkeypatch):
    play("echo 1 >> a.py")
    with monkeypatch.context() as patch:
        patch.setattr(cache.Cache, "add_content", lambda *_: (_ for _ in ()).throw(sqlite3.Error("disk is full")))
        play("echo 2 >> a.py")
    assert "were not recorded" in kernel.turn().changed and "disk is full" in kj("diff").err
    assert kj("undo").failed_with("was not recorded") and (project / "a.py").read_text() == "one\n1\n2\n"
    play("echo 3 >> a.py")
    kj.json("undo")
    assert (project / "a.py").read_text() == "one\n1\n2\n"


def test_an_undo_does_not_take_earlier_work_in_place_of_a_turn_that_was_not_recorded(
    kj, play, project, kernel, monkeypatch
):
    play("echo good >> a.py")
    good = kernel.turn().id
    monkeypatch.setattr(cache.Cache, "add_content", lambda *_: (_ for _ in ()).throw(sqlite3.Error("disk is full")))
    play("echo bad >> b.py")
    assert kj("undo").failed_with(f"--turn {good} undoes") and (project / "a.py").read_text() == "one\ngood\n"
    assert kj.json("undo", "--turn", good)["restored"] == [str(project / "a.py")]


def test_an_undo_names_its_turn_and_stops_at_one_that_deleted_an_ignored_file(kj, play, project):
    put(project, {".gitignore": ".env\n*.log\n", ".env": "secret"})
    play("echo good >> a.py", prompt="the edit")
    play("echo x > out.log")
    play("rm .env", prompt="tidy up")
    assert "(tidy up) was put back.\nNot put back, since it is ignored: .env." in kj("undo").out
    assert (project / "a.py").read_text() == "one\ngood\n"
    assert "(the edit)." in kj("undo").out and (project / "a.py").read_text() == "one\n"


def test_a_nested_repository_with_no_commit_is_covered_like_any_folder(kj, play, project):
    put(project, {"inner/f": "two days of work"})
    git(project / "inner", "init", "-q")
    git(project, "init", "-q")
    before = tree(project)
    play("rm inner/f && git init -q another && touch another/g")
    kj.json("undo")
    assert tree(project).items() >= before.items() and not (project / "another/g").exists()


def test_a_repository_that_is_moved_or_deleted_is_named_and_a_commit_is_no_change(kj, play, project, kernel):
    put(project, {"lib/f": "f"})
    commit_all(project / "lib")
    play("git -C lib -c user.name=a -c user.email=a@b commit -q --allow-empty -m more")
    assert kernel.turn().changed is None
    play("mv lib moved")
    assert "Not put back, since it is git's own: lib/.git, moved/.git." in kj("undo").out
    play("rm -rf moved/.git")
    assert kernel.turn().changed == "Changed moved/.git (deleted; not saved, since it is git's own)."


def test_an_undo_names_a_new_file_whose_name_is_not_utf8(kj, play):
    play("touch $'caf\\xe9'")
    assert "Not put back, since its name is not UTF-8: caf\\xe9." in kj("undo").out


def test_files_that_stop_being_ignored_are_not_taken_for_new(kj, play, project):
    put(project, {".gitignore": "data/\n*.key\n", "data/deep/set": "precious", "my.key": "k", "other.key": "o"})
    play("echo a.py > .gitignore && echo x >> other.key", "echo x >> a.py")
    assert "since it is ignored: other.key" in kj("undo").out
    kept = ("data/deep/set", "my.key", "other.key", "a.py")
    assert [(project / name).read_text() for name in kept] == ["precious", "k", "ox\n", "one\n"]


def test_an_ignored_file_that_was_moved_is_not_deleted_as_new(kj, play, project):
    put(project, {".gitignore": ".env\ndata/\n", ".env": "secret", "data/db": "rows"})
    for name in (".env", "data/db", "b.py"):
        os.utime(project / name, (1, 1))
    play("mv .env env.bak && mv data kept && mv b.py c.py && echo new > d.py", "mv env.bak env.old")
    assert "only copy of a file that was moved: env.old, kept/db." in kj("undo").out
    assert [(project / name).read_text() for name in ("env.old", "kept/db", "b.py")] == ["secret", "rows", "two\n"]
    assert not (project / "c.py").exists() and not (project / "d.py").exists()


def test_what_git_tracks_is_covered_though_ignored(kj, play, project, rows):
    put(project, {"build/kept": "tracked"})
    commit_all(project)
    put(project, {".gitignore": "build\n", "build/other": "not"})
    play("rm -r build")
    kj.json("undo")
    assert [path.name for path in (project / "build").iterdir()] == ["kept"]


def test_bytes_are_kept_as_they_are_whatever_gits_filters_say(kj, play, project):
    put(project, {".gitattributes": "* text eol=lf filter=upper\n", "dos": "a\r\nb\n"})
    commit_all(project)
    git(project, "config", "filter.upper.clean", "tr a-z A-Z")
    play("rm dos")
    kj.json("undo")
    assert (project / "dos").read_bytes() == b"a\r\nb\n"


def test_the_record_grows_only_with_what_changed(play, project, kernel, rows):
    put(project, {f"many/{n}": f"file {n}" for n in range(300)})
    play("echo 1 > a.py", "echo one > a.py", "echo 1 > a.py", "true")
    assert len(rows()) == 3 and saved_bytes(kernel) == len("one\n1\n")
    assert kernel.value("select count(*) from kj.checkpoints") == 4


def test_the_cache_is_never_needed_to_go_back_and_is_made_again(kj, play, project, home):
    before = tree(project)
    first = play("rm a.py")
    shutil.rmtree(home.checkpoint_cache)
    play("rm b.py")
    shutil.rmtree(home.checkpoint_cache)
    kj.json("rewind", "--before", first)
    assert tree(project) == before


def test_the_cache_drops_old_versions_and_folders_that_are_gone_or_unused(play, project, home, monkeypatch):
    play("head -c 2000000 /dev/urandom > big", "head -c 2000000 /dev/urandom > big")

    def contents():
        with closing(sqlite3.connect(cache.file_for(home, str(project)))) as db:
            return db.execute("select count(*) from content").fetchone()[0]

    cache.evict(home, 1)
    assert contents() == 3
    monkeypatch.setattr(cache, "_IN_USE_SECONDS", -1)
    cache.evict(home, 2**30)
    assert contents() == 3
    cache.evict(home, 1)
    assert contents() == 0


def test_the_first_checkpoint_does_not_delay_the_first_request(kj, coder, anthropic, rows, monkeypatch):
    requested, real = threading.Event(), scan.Scan.run
    monkeypatch.setattr(scan.Scan, "run", lambda *given: requested.wait(60) and real(*given))
    anthropic.will(stream(uses("write", path="c.py", content="x")))
    kj.json("drive", "main", "--prompt", "go")
    eventually(lambda: anthropic.requests)
    requested.set()
    assert kj.wait().code == 0 and rows() == [("main", "c.py", "added")]


def test_an_interrupted_command_is_recorded_and_can_be_undone(kj, coder, anthropic, project):
    before = tree(project)
    anthropic.will(stream(uses("shell", command="rm b.py && touch started && sleep 600")))
    assert kj.turn("go").code == 3
    kj.allow()
    eventually((project / "started").exists)
    kj.json("interrupt", "main")
    eventually(lambda: kj.json("diff"))
    kj.json("undo")
    assert tree(project) == before


def test_a_background_jobs_changes_are_its_contexts(kj, play, project, kernel, rows):
    job = uses("shell", command="until [ -e ../go ]; do sleep 0.01; done; rm b.py", background=True)
    play(job)
    (project.parent / "go").touch()
    eventually(lambda: "exited with 0" in kernel.contents()[-1])
    assert rows() == [("main", "b.py", "deleted")] and "b.py (deleted; perhaps by someone" in kernel.contents()[-1]


def test_the_author_is_unsure_where_two_commands_overlap(kj, play, anthropic, project, kernel):
    kj.json("context", "create", "other", "--type", "coder", "--model", "fake/claude-sonnet-5")
    waits = "touch ../started; until [ -e ../go ]; do sleep 0.01; done"
    anthropic.will(stream(uses("shell", command=waits)))
    assert kj.turn("go").code == 3
    kj.allow()
    eventually((project.parent / "started").exists)
    play(uses("write", path="c.py", content="sure"), "rm b.py", context="other")
    (project.parent / "go").touch()
    assert kj.wait().code == 0
    assert kernel.turn().changed == "Changed b.py (deleted; perhaps by someone else)."
    assert kj("undo", "main").failed_with("someone else may have")
    assert kj.json("undo", "other")["removed"] == [str(project / "c.py")] and not (project / "b.py").exists()


def test_a_workspaces_writable_folders_are_covered(kj, play, project, tmp_path):
    put(tmp_path, {"web/w": "w", "vendor/v": "v"})
    kj.json("workspace", "set", "shop", project, tmp_path / "web", "--read-only", tmp_path / "vendor")
    kj.json("workspace", "use", "main", "shop")
    play("rm ../web/w ../vendor/v a.py")
    assert kj.json("undo")["restored"] == [str(project / "a.py"), str(tmp_path / "web/w")]


def test_a_setting_turns_them_off_for_a_folder(kj, play, project, home, rows):
    config.write(settings.path(home), f'off = ["{project.parent}"]')
    play("rm b.py", uses("edit", path="a.py", old_string="one", new_string="uno"))
    assert rows() == [("main", "a.py", "modified")] and cache.bytes_used(home) == 0
    assert "Checkpoints are off" in kj("undo").out and (project / "a.py").read_text() == "one\n"


@pytest.mark.parametrize(
    "text", ["keep_days = 0", 'off = "~/x"', 'off = ["relative"]', "keep = 3", "[", "a = " + "[" * 5000]
)
def test_broken_settings_are_reported_and_the_last_good_ones_hold(kj, home, text):
    config.write(settings.path(home), "keep_days = 7")
    assert settings.in_force(home).keep_days == 7
    config.write(settings.path(home), text)
    told = kj("doctor").out
    assert "checkpoints.toml: " in told and "kept for 7 days" in told


def test_the_kernels_own_files_and_keys_are_never_saved(kj, play, project, kernel, rows):
    put(project, {"key": "sk-secret"})
    kj.json("backend", "set", "keyed", "--kind", "anthropic", "--api-key-file", project / "key")
    play("echo more >> key && mkdir -p .kj sub/.git && touch .kj/x sub/.git/config")
    assert rows() == [("main", "sub/.git", "added")] and saved_bytes(kernel) == 0


def test_a_redacted_version_is_not_put_back_and_the_rest_is(kj, play, project, kernel):
    put(project, {"token": "hunter2-hunter2\n"})
    play("rm token b.py")
    kernel.run("select kj.redact('hunter2-hunter2')")
    assert "hunter2" not in kj("diff").out
    assert "its saved copy is gone: token" in kj("undo").out and (project / "b.py").exists()


def test_old_changes_expire_with_their_bytes_and_a_rewind_says_so(kj, play, kernel, rows):
    first = play("echo old >> a.py")
    kernel.set_clock_ahead("100 days")
    play("echo new >> a.py")
    assert kernel.value("select kj.expire_checkpoints('90 days')") == 1
    assert len(rows()) == 1 and saved_bytes(kernel) == len("one\nold\none\nold\nnew\n")
    kj.json("cas", "gc", "--older-than", 0, "--confirm")
    assert "older than checkpoints are kept" in kj("rewind", "--before", first).out


def test_doctor_shows_what_the_record_uses(kj, play):
    play("rm a.py")
    assert "ok       checkpoints 1 change" in kj("doctor").out


@pytest.fixture
def stalled(kj, anthropic, coder, monkeypatch):
    """Has `main` start a command, and holds that between its look at the folder and its redemption."""
    redeem, has_looked, goes_on = Holder.redeem, threading.Event(), threading.Event()

    async def late(*arguments):
        if not has_looked.is_set():
            has_looked.set()
            await asyncio.to_thread(goes_on.wait, 60)
        return await redeem(*arguments)

    monkeypatch.setattr(Holder, "redeem", late)
    anthropic.will(stream(uses("shell", command="touch own")))
    kj.turn("go")
    kj.allow()
    assert has_looked.wait(60)
    yield goes_on
    goes_on.set()


def test_a_change_that_another_made_just_before_a_call_began_is_not_surely_that_calls(kj, kernel, play, stalled):
    kj.json("fork", "main", "--name", "other")
    play("touch theirs", context="other")
    stalled.set()
    assert kj.wait().code == 0
    sure = kernel.rows("select context, path from kj.file_changes where not is_unsure order by id")
    assert sure == [("other", "theirs"), ("main", "own")]


def test_a_worker_that_lost_its_lease_leaves_its_successors_batch_alone(project, tmp_path, home):
    limits = reporting.limits_of(home, settings.Settings(), [])
    stale, successor = (Tracker(str(project), tmp_path / "cache.sqlite", limits, is_watched=False) for _ in range(2))
    with closing(stale), closing(successor):
        successor.look(opening="ask", fence=2)
        put(project, {"made": ""})
        stale.look(opening="ask", fence=1)
        assert [change.path for change in successor.close_call("ask")[0]] == [str(project / "made")]


def test_a_call_that_never_started_leaves_a_running_calls_change_to_it(project, tmp_path, home):
    limits = reporting.limits_of(home, settings.Settings(), [])
    with closing(Tracker(str(project), tmp_path / "cache.sqlite", limits, is_watched=False)) as tracker:
        tracker.look(opening="never")
        put(project, {"by-hand": ""})
        tracker.look(opening="running")
        put(project, {"made": ""})
        tracker.look()
        _, (_, nobodys) = tracker.disown(["never"]).found
        assert [change.path for change in nobodys] == [str(project / "by-hand")]
        assert [change.path for change in tracker.close_call("running")[0]] == [str(project / "made")]


def test_a_dropped_connection_does_not_cost_a_call_its_checkpoint(play, rows, monkeypatch):
    send, faults = reporting.send_contents, [Unreachable("cut")]

    async def flaky(db, tracker, changes):
        if changes and faults:
            raise faults.pop()
        return await send(db, tracker, changes)

    monkeypatch.setattr(reporting, "send_contents", flaky)
    play("rm a.py")
    assert rows() == [("main", "a.py", "deleted")] and not faults
