"""Going back: kj rewind and kj undo."""

import json
import os

import pytest

from kaijutsu.checkpoints import writing
from tests.support.anthropic import stream, uses
from tests.support.git import git
from tests.support.trees import commit_all, put, tree

EVERY_KIND = (
    "echo more >> a.py && chmod 755 a.py && rm b.py && mkdir -p b.py/deep && echo x > b.py/deep/x && rm -r old "
    "&& ln -s a.py old && ln -sfn elsewhere link && printf '\\0\\377' > binary && mv kept moved && chmod 500 moved"
)


def sent(anthropic):
    return json.dumps(anthropic.requests[-1])


def test_a_rewind_puts_back_every_byte_mode_and_link_and_can_be_taken_back(kj, kernel, play, project, anthropic):
    put(project, {"old/inner/f": "f\n", "kept/g": "g\r\n"})
    (project / "link").symlink_to("./a.py")
    (project / "old/empty").mkdir(0o750)
    play("echo good > good", prompt="the good one")
    before = tree(project)
    wrong = play(EVERY_KIND, uses("write", path="new/deep/file", content="x"), prompt="the blunder")
    after = tree(project)

    preview = kj("rewind", "--before", wrong, "--dry-run").out
    assert "would restore old/inner/f" in preview and "would remove binary" in preview and tree(project) == after
    back = kj.json("rewind", "--before", wrong)
    assert tree(project) == before and back["prompt"] == "the blunder"
    assert kj.json("context", "latest")["label"] == back["label"]
    assert [diff["path"] for diff in kj.json("diff")] == ["good"]

    assert kj.json("rewind", "--take-back")["label"] == "main"
    assert tree(project) == after and kj.json("context", "latest")["label"] == "main"
    assert kj("rewind", "--take-back").failed_with("no undo or rewind")
    play(context=kj.json("rewind", "--before", wrong)["label"])
    assert tree(project) == before and "the good one" in sent(anthropic) and "blunder" not in sent(anthropic)


@pytest.mark.slow
def test_the_prompts_are_listed_with_their_files(kj, play):
    first, second = play("rm a.py", prompt="drop it"), play(prompt="thanks")
    assert [(p["block"], p["files"]) for p in kj.json("rewind")["prompts"]] == [(first, ["a.py"]), (second, [])]
    assert "drop it\ta.py" in kj("rewind").out
    assert kj("rewind", "--before", second + 1).failed_with("is not a prompt")
    assert kj("rewind", "--force").failed_with("--before", code=2)


def test_a_refusal_names_the_context_by_its_label(kj, coder):
    assert kj("diff", "main", "--turn", 99).failed_with("main has no turn 99")
    assert kj("rewind", "main", "--take-back").failed_with("main has no undo or rewind")


@pytest.mark.slow
def test_the_model_is_told_when_only_one_half_goes_back(kj, play, project, anthropic):
    prompt = play("rm a.py")
    play(context=kj.json("rewind", "main", "--before", prompt, "--only", "conversation")["label"])
    assert not (project / "a.py").exists() and "the files were not" in sent(anthropic)

    assert kj.json("rewind", "main", "--before", prompt, "--only", "files")["label"] == "main"
    play()
    assert (project / "a.py").exists() and "put the files back" in sent(anthropic)


def test_someone_elses_change_is_overwritten_only_by_force_and_can_be_had_back(kj, play, project):
    prompt = play("echo model >> a.py && rm b.py")
    put(project, {"a.py": "by hand\n", "notes": "mine\n"})
    mine = tree(project)
    assert kj("rewind", "--before", prompt).failed_with("changed since: a.py\n") and tree(project) == mine
    assert kj.json("rewind", "--before", prompt, "--dry-run")["conflicts"] == ["a.py"]
    assert len(kj.json("context", "list")) == 1

    kj.json("rewind", "--before", prompt, "--force")
    assert [(project / name).read_text() for name in ("a.py", "b.py", "notes")] == ["one\n", "two\n", "mine\n"]
    kj.json("rewind", "--take-back")
    assert tree(project) == mine


@pytest.mark.slow
def test_a_change_by_hand_between_two_turns_stops_a_rewind_past_it(kj, play, project):
    first = play("echo first >> a.py")
    put(project, {"a.py": "by hand\n"})
    second = play("echo second >> a.py")
    assert kj("rewind", "--before", first).failed_with("a.py")
    kj.json("rewind", "--before", second)
    assert (project / "a.py").read_text() == "by hand\n"


@pytest.mark.slow
def test_a_chmod_by_hand_is_kept(kj, play, project):
    play("echo model >> a.py")
    (project / "a.py").chmod(0o600)
    kj.json("undo")
    assert tree(project)["a.py"] == ("0o100600", b"one\n")


@pytest.mark.slow
def test_a_rewind_leaves_another_contexts_work_and_says_that_commits_stay(kj, play, project):
    commit_all(project)
    kj.json("context", "create", "other", "--type", "coder", "--model", "fake/claude-sonnet-5")
    commit = "git -c user.name=t -c user.email=t@example.invalid commit -qam 'Add a line'"
    prompt = play(f"echo main >> a.py && {commit} && git rm -q b.py && mkdir shared")
    play("echo other > shared/theirs", context="other")
    head, store = git(project, "rev-parse", "HEAD"), tree(project / ".git")

    told = kj("rewind", "main", "--before", prompt).out
    assert "(commit: Add a line)" in told and "staged for b.py" in told
    assert (project / "a.py").read_text() == "one\n" and (project / "shared/theirs").exists()
    assert git(project, "rev-parse", "HEAD") == head and tree(project / ".git") == store


def test_nothing_is_written_through_a_link_that_took_a_folders_place(kj, play, project, tmp_path):
    put(project, {"sub/f": "f\n"})
    play("rm sub/f")
    (project / "sub").rmdir()
    (outside := tmp_path / "outside").mkdir()
    (project / "sub").symlink_to(outside)
    assert "is no longer a folder: sub/f" in kj("undo", "--force").out and not list(outside.iterdir())


@pytest.mark.slow
def test_a_file_that_is_saved_by_hand_during_a_restore_stops_it(kj, play, project, monkeypatch):
    def saving_first(self):
        put(project, {"b.py": "saved just now\n"})
        commit(self)

    play("echo x >> a.py && echo x >> b.py")
    commit = writing.Writing.commit
    monkeypatch.setattr(writing.Writing, "commit", saving_first)
    assert kj("undo", "--force").failed_with("b.py changed just now")
    assert [(project / name).read_text() for name in ("a.py", "b.py")] == ["one\nx\n", "saved just now\n"]


@pytest.mark.slow
def test_undo_steps_back_whole_turns_and_a_rewind_goes_past_an_undo(kj, play, project):
    start = tree(project)
    first = play("echo 1 >> a.py")
    one = tree(project)
    play(uses("edit", path="a.py", old_string="one", new_string="uno"), "sed -i s/1/2/ a.py && rm b.py")
    two, third = tree(project), play()
    kj.json("undo")
    assert tree(project) == one
    kj.json("rewind", "--before", third, "--only", "files")
    assert tree(project) == two
    kj.json("rewind", "--before", first, "--only", "files")
    assert tree(project) == start and kj.json("diff") == []


@pytest.mark.slow
def test_a_turn_that_a_rewind_has_brought_back_can_be_undone_again(kj, play, project):
    start = tree(project)
    play("echo 1 >> a.py")
    second = play()
    kj.json("undo")
    kj.json("undo", kj.json("rewind", "--before", second)["label"])
    assert tree(project) == start


@pytest.mark.slow
def test_a_folder_is_put_back_in_the_place_of_a_link_that_leads_to_itself(kj, play, project):
    put(project, {"sub/f": "f\n"})
    before = tree(project)
    play("rm -r sub && ln -s sub sub")
    kj.json("undo")
    assert tree(project) == before


def test_a_context_with_a_turn_under_way_is_not_rewound(kj, play, anthropic, project):
    prompt = play("rm a.py")
    anthropic.will(stream(uses("shell", command="rm b.py")))
    assert kj.turn("more").code == 3
    for only in ([], ["--only", "files"], ["--only", "conversation"]):
        assert kj("rewind", "--before", prompt, *only).code == 1
    assert kj("undo").code == 1 and not (project / "a.py").exists()


def failing_at(monkeypatch, name, error, times=1):
    """Makes the move that puts a file in place fail."""
    real, left = os.replace, [times]

    def replace(source, target, **more):
        if os.fspath(target).endswith(name) and left[0]:
            left[0] -= 1
            raise error
        real(source, target, **more)

    monkeypatch.setattr(os, "replace", replace)


def test_a_restore_that_fails_changes_nothing(kj, play, project, monkeypatch):
    prompt = play("echo x >> a.py && echo x >> b.py && echo new > c.py")
    after = tree(project)
    failing_at(monkeypatch, "b.py", OSError(5, "Input/output error", "b.py"))
    assert kj("rewind", "--before", prompt).failed_with("cannot write b.py: Input/output error")
    assert tree(project) == after and len(kj.json("context", "list")) == 1
    assert kj("diff", "--stat").err == ""


def test_a_full_disk_stops_a_restore_before_any_file_changes(kj, play, project, monkeypatch):
    play("echo x >> a.py && echo new > c.py")
    after = tree(project)
    monkeypatch.setattr(os, "fchmod", lambda *_: (_ for _ in ()).throw(OSError(28, "No space left on device")))
    monkeypatch.setattr(writing.Writing, "commit", lambda _: pytest.fail("it began to write"))
    assert kj("undo").failed_with(f"cannot write {project}/a.py: No space left") and tree(project) == after


def test_a_restore_that_cannot_be_rolled_back_says_what_changed_and_can_be_finished(kj, play, project, monkeypatch):
    before = tree(project)
    play("echo x >> a.py && echo x >> b.py && echo new > c.py")
    after = tree(project)
    for name in ("b.py", "c.py"):
        failing_at(monkeypatch, name, OSError(5, "Input/output error", name))
    assert kj("undo").failed_with(f"could not be put back: {project}/c.py\n")
    assert "was cut off" in kj("diff").err

    kj.json("undo")
    assert tree(project) == before and kj.json("diff") == []
    kj.json("rewind", "--take-back")
    assert tree(project) == after
