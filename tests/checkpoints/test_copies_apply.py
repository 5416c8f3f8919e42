"""Bringing a fork's work back, or discarding it: kj worktree diff, apply and remove."""

import json
import subprocess
from pathlib import Path

import pytest

from kaijutsu.checkpoints import survey
from tests.checkpoints.test_copies import add_submodule, configure, fork
from tests.checkpoints.test_rewind import EVERY_KIND
from tests.support.anthropic import says, stream, uses
from tests.support.git import git
from tests.support.trees import commit_all, put, tree

pytestmark = pytest.mark.slow

LINES = "".join(f"{n}\n" for n in range(1, 10))


def edit(file, old, new):
    file.write_text(file.read_text().replace(f"{old}\n", f"{new}\n"))


@pytest.fixture(params=["plain copy", "--files", "--worktree"])
def child(request, kj, coder, project):
    """The folder of the fork `child`, of each kind."""
    put(project, {"lines": LINES, "old/inner/f": "f\n", "kept/g": "g\r\n"})
    if request.param != "plain copy":
        commit_all(project)
    flag = "--worktree" if request.param == "--worktree" else "--files"
    return Path(kj.json("fork", "main", "--name", "child", flag)["cwd"])


def test_apply_brings_every_kind_of_change_and_then_the_folder_can_go(kj, child, project):
    subprocess.run(EVERY_KIND, shell=True, cwd=child, check=True)
    before, work = tree(project), tree(child)
    assert kj("worktree", "remove", "child").failed_with("holds uncommitted work")
    assert "+more\n" in kj("worktree", "apply", "child", "--dry-run").out and tree(project) == before
    assert kj.json("worktree", "apply", "child")["removed"] == ["b.py", "kept/g", "old/inner/f"]
    assert tree(project) == work
    assert "nothing new" in kj("worktree", "apply", "child").out
    kj.json("worktree", "remove", "child")
    assert not (project / ".kj").exists()


def test_apply_merges_three_ways_again_and_again(kj, child, project):
    edit(project / "lines", 1, "parent")
    (project / "lines").chmod(0o600)
    edit(child / "lines", 9, "child")
    put(child, {"new": "x"})
    kj.json("worktree", "apply", "child")
    edit(project / "lines", 5, "parent again")
    edit(child / "lines", "child", "child again")
    (child / "new").unlink()
    kj.json("worktree", "apply", "child")
    assert (project / "lines").read_text() == "parent\n2\n3\n4\nparent again\n6\n7\n8\nchild again\n"
    assert tree(project)["lines"][0] == "0o100600" and not (project / "new").exists()


def test_a_conflict_changes_nothing_unless_markers_are_asked_for(kj, coder, project):
    put(project, {"binary": b"\0"})
    child = fork(kj)
    put(project, {"a.py": "parent\n", "binary": b"\0p", "spot": "a file"})
    put(child, {"a.py": "child\n", "binary": b"\0c", "b.py": "changed\n", "spot/f": "", "clean": "new\n"})
    (project / "b.py").unlink()
    before = tree(project)
    assert kj("worktree", "apply", "child").failed_with("these conflict: a.py, b.py, binary, spot, spot/f")
    assert tree(project) == before
    assert kj("worktree", "apply", "child", "--markers").failed_with("the rest was applied")
    assert (project / "a.py").read_text() == "<<<<<<< parent\nparent\n=======\nchild\n>>>>>>> child\n"
    assert {name for name, held in tree(project).items() if before.get(name) != held} == {"a.py", "clean"}


def test_an_apply_is_in_the_parents_history_and_can_be_rewound_and_made_again(kj, play, project, anthropic):
    prompt = play()
    fork(kj)
    wrote = play("echo more >> a.py", context="child")
    kj.json("worktree", "apply", "child")
    assert "+more" in kj("diff", "main").out
    blamed = [(line["context"], line["prompt_block"]) for line in kj.json("blame", project / "a.py")]
    assert blamed == [(None, None), ("child", wrote)]
    play()
    assert "applied the work of child. That changed a.py." in json.dumps(anthropic.requests[-1])
    kj.json("rewind", "main", "--before", prompt, "--only", "files")
    assert (project / "a.py").read_text() == "one\n"
    assert kj.json("worktree", "apply", "child")["changed"] == ["a.py"]


def test_undo_takes_an_apply_in_its_place_among_the_turns(kj, play, project):
    play("echo good >> a.py")
    put(fork(kj), {"kid": "kid\n"})
    kj.json("worktree", "apply", "child")
    play("rm b.py")
    assert kj.json("undo", "main")["restored"] == [str(project / "b.py")]
    assert "Undid the last `kj worktree apply`." in kj("undo", "main").out
    assert not (project / "kid").exists() and (project / "a.py").read_text() == "one\ngood\n"
    assert kj.json("undo", "main")["restored"] == [str(project / "a.py")]
    assert kj.json("worktree", "apply", "child")["changed"] == ["kid"]


def test_blame_in_a_copy_knows_who_wrote_the_parents_lines(kj, play):
    def authors():
        return [(line["context"], line["prompt_block"]) for line in kj.json("blame", child / "a.py")]

    first = play("echo first >> a.py")
    child = fork(kj)
    play("echo later > a.py")
    assert authors() == [(None, None), ("main", first)]
    second = play("echo second >> a.py", context="child")
    assert authors() == [(None, None), ("main", first), ("child", second)]


def test_git_applies_the_patches_of_a_repositorys_subfolder(kj, play, project):
    def applied(patch, *flags):
        subprocess.run(["git", "apply", *flags], input=patch.encode(), cwd=project / "pkg", check=True)
        return (project / "pkg/p.py").read_text()

    put(project, {"pkg/p.py": "p\n"})
    commit_all(project)
    kj.json("context", "set", "main", "--cwd", project / "pkg")
    play("echo q >> p.py")
    assert [diff["path"] for diff in kj.json("diff", "main")] == ["p.py"]
    assert applied(kj("diff", "main").out, "--reverse") == "p\n"
    put(fork(kj), {"p.py": "child\n"})
    assert applied(kj("worktree", "apply", "child", "--dry-run").out) == "child\n"
    assert applied(kj("worktree", "diff", "child").out, "--reverse") == "p\n"


def test_the_parents_uncommitted_work_is_not_the_childs(kj, coder, project):
    commit_all(project)
    put(project, {"a.py": "uncommitted\n", "draft": "draft\n"})
    child = fork(kj)
    assert kj.json("worktree", "diff", "child")["diff"] == ""
    put(child, {"a.py": "uncommitted\nmore\n"})
    put(project, {"a.py": "first\nuncommitted\n"})
    (project / "draft").unlink()
    assert kj.json("worktree", "diff", "child")["diff"].endswith("@@ -1 +1,2 @@\n uncommitted\n+more\n")
    assert kj("worktree", "merge", "child").failed_with("forked with --files")
    assert kj.json("worktree", "apply", "child")["changed"] == ["a.py"]
    assert git(project, "status", "--porcelain") == " M a.py\n"


def test_what_is_not_applied_is_named(kj, coder, project, monkeypatch):
    put(project, {"key": "secret", ".gitignore": ".env\n", ".env": "A=1"})
    kj.json("backend", "set", "other", "--kind", "anthropic", "--api-key-file", project / "key")
    child = fork(kj)
    put(child, {"key": "other", ".gitignore": "", ".env": "A=2", "large": b"x" * (2 << 20)})
    monkeypatch.setattr(survey, "LARGEST", 1 << 20)
    assert "secret" not in kj("worktree", "apply", "child", "--dry-run", "--markers").out
    assert kj.json("worktree", "apply", "child")["caveats"] == [
        "Not applied, since it is over 1 MiB: large.",
        "Not applied, since it is the kernel's own, or holds a key: key.",
        "Not applied, since the parent's folder ignores it: .env.",
    ]
    assert kj("worktree", "remove", "child").failed_with("holds uncommitted work")


@pytest.mark.parametrize("name", ["../outside", "/absolute", ".git/config", "a/./b", ""])
def test_a_manifest_that_names_a_path_outside_is_refused(kj, coder, project, name):
    fork(kj).with_suffix(".json").write_text(json.dumps({"start": {name: {"mode": 0o100644, "hash": "0"}}}))
    assert kj("worktree", "apply", "child").failed_with("is damaged")


def test_nothing_is_applied_through_a_link(kj, coder, project, tmp_path):
    put(project, {"folder/f": ""})
    put(fork(kj), {"folder/new": "x"})
    (project / "folder").rename(tmp_path / "outside")
    (project / "folder").symlink_to(tmp_path / "outside")
    assert kj("worktree", "apply", "child").failed_with("conflict: folder/new")
    assert set(tree(tmp_path / "outside")) == {"f"}


@pytest.mark.parametrize("later", [None, "other\n"])
@pytest.mark.parametrize(
    "call", [uses("kj", command="worktree apply child"), uses("shell", command="kj worktree apply child")]
)
def test_a_models_apply_shows_its_diff_and_takes_only_that(kj, kernel, coder, project, anthropic, call, later):
    child = fork(kj)
    put(child, {"a.py": "shown\n"})
    anthropic.will(stream(call), says("done"))
    assert kj.turn("go", "main").code == 3
    [ask] = kj.json("ledger", "list")
    card = kj("ledger", "show", ask["id"]).out
    assert "applies child, which changes 1 file" in card and "+shown" in card
    put(child, {"a.py": later} if later else {})
    kj.allow("main")
    assert kj.wait("main").code == 0
    assert (project / "a.py").read_text() == ("one\n" if later else "shown\n")
    assert ("no longer what the reviewer was shown" in json.dumps(anthropic.requests[-1])) == bool(later)
    changes = [(row["path"], row["is_unsure"]) for row in kj.json("diff", "main")]
    assert changes == ([] if later else [("a.py", False)])
    if not later:
        [prompt] = kj.json("rewind", "main")["prompts"]
        assert prompt["files"] == ["a.py"] and kernel.turn().changed == "Changed a.py."
        assert kj.json("undo", "main")["turn"] == prompt["turn"] and (project / "a.py").read_text() == "one\n"


def test_a_forced_removal_keeps_the_work_for_kj_diff(kj, play, child, project):
    play("echo more >> a.py && rm b.py", context="child")
    put(child, {"a.py": "one\nmore\nby hand\n", "new": "by hand\n", "node_modules/x": ""})
    work = {name: held for name, held in tree(child).items() if "node_modules" not in name}
    assert (
        "Not saved, since it is ignored: node_modules." in kj.json("worktree", "remove", "child", "--force")["caveats"]
    )
    assert not (project / ".kj").exists()
    subprocess.run(["git", "apply"], input=kj("diff", "child").out.encode(), cwd=project, check=True)
    assert tree(project) == work


def test_a_folder_stays_while_the_fork_of_a_rewind_is_at_work_in_it(kj, play, anthropic):
    child = fork(kj)
    again = kj.json("rewind", "child", "--before", play("rm a.py", context="child"))["label"]
    anthropic.will(stream(uses("shell", command="rm b.py")))
    assert kj.turn("go", again).code == 3
    for words in (["remove", "child", "--force"], ["apply", "child"]):
        assert kj("worktree", *words).failed_with(f"{again} has a turn under way") and child.exists()
    kj.json("interrupt", again)
    kj.json("worktree", "remove", "child")
    assert not child.exists()


def test_a_forced_removal_says_when_checkpoints_are_off(kj, home, coder, project):
    configure(home, f'off = ["{project}"]')
    put(fork(kj), {"new": ""})
    assert "Checkpoints are off" in kj("worktree", "remove", "child", "--force").out


def test_no_commit_is_lost_with_a_folder(kj, coder, project):
    commit_all(project)
    add_submodule(project, "library")
    git(project / "library", "commit", "--allow-empty", "-m", "the parent's, unpushed")
    fork(kj, name="untouched")
    kj.json("worktree", "remove", "untouched")
    child = fork(kj)
    git(child / "library", "commit", "--allow-empty", "-m", "inner")
    git(child, "checkout", "--detach")
    git(child, "commit", "-am", "outer")
    assert kj("worktree", "remove", "child").failed_with("only copy of commits in library")
    assert "its commits are now on kj/child-" in kj("worktree", "remove", "child", "--force").out
    assert git(project, "branch", "--list", "kj/*", "--format=%(subject)") == "outer\n"
    [bundle] = project.glob(".kj/worktrees/*.bundle")
    git(project / "library", "fetch", str(bundle), "HEAD")
    assert git(project / "library", "log", "-1", "--format=%s", "FETCH_HEAD") == "inner\n"


def test_an_approval_for_the_project_holds_in_its_copies(kj, coder, project, anthropic):
    def runs(context):
        anthropic.will(stream(uses("shell", command="touch made")), says("done"))
        return kj.turn("go", context).code

    assert runs("main") == 3
    kj.json("ledger", "allow", kj.json("ledger", "list")[0]["id"], "--remember", "project")
    kj.wait("main")
    fork(kj)
    fork(kj, name="grandchild", parent="child")
    (project / "below").mkdir()
    kj.json(
        "context", "create", "below", "--type", "coder", "--model", "fake/claude-sonnet-5", "--cwd", project / "below"
    )
    assert [runs(context) for context in ("child", "grandchild", "below")] == [0, 0, 3]
