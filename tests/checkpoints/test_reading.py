"""kj diff and kj blame."""

import shutil
import subprocess

import pytest

from tests.support.anthropic import uses
from tests.support.trees import commit_all, put, tree

pytestmark = pytest.mark.slow

LINES = "".join(f"{n}\n" for n in range(20))


def test_git_applies_the_patch_to_give_the_same_files(kj, play, project, tmp_path):
    put(
        project,
        {"dos": "a\r\nb\r\n", "latin": b"caf\xe9\n", "tail": "no end", "was a file": "x", "gone": "", "bin": b"\0\1"},
    )
    put(tmp_path / "someone", {".gitconfig": "[core]\nautocrlf = true\n[diff]\nnoprefix = true\n[color]\nui = always"})
    shutil.copytree(project, copy := tmp_path / "copy")
    play(
        "sed -i s/a/c/ dos latin && printf ' still' >> tail && chmod +x a.py && rm b.py gone && touch empty "
        "&& ln -sf a.py 'was a file' && head -c 999 /dev/urandom >> bin && mkdir d && echo 'diff --git a/1 b/1' > d/e "
        "&& echo x > $'odd\\n\"name\\\\' && echo x > 'é 日本' && echo '++ x' > -dash"
    )
    apply = ["git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn"]
    subprocess.run(apply, cwd=copy, input=kj("diff").out.encode(), check=True)
    assert tree(copy) == tree(project)
    assert "-dash\tadded\t+1\t-0\n" in kj("diff", "--stat").out


def test_a_diff_leaves_out_what_someone_else_changed_in_between(kj, play, project):
    put(project, {"f": LINES})
    play("sed -i s/^1$/one/ f")
    put(project, {"f": (project / "f").read_text().replace("10\n", "by hand\n")})
    play("sed -i s/^19$/nineteen/ f", "echo x > temporary", "rm temporary")
    [diff] = kj.json("diff")
    assert "+one" in diff["patch"] and "+nineteen" in diff["patch"] and "+by hand" not in diff["patch"]

    turn = kj.json("rewind")["prompts"][0]["turn"]
    assert [(diff["added"], diff["removed"]) for diff in kj.json("diff", "--turn", turn)] == [(1, 1)]
    assert kj("diff", "--turn", 999).failed_with("has no turn 999")


def test_a_fork_shows_its_own_changes_and_two_contexts_are_compared(kj, play):
    play("echo shared >> a.py")
    second = play("echo first way >> b.py")
    fork = kj.json("rewind", "--before", second)["label"]
    play("echo second way > c.py", context=fork)
    kj.json("fork", fork, "--name", "aside")
    play("rm a.py", context="aside")
    assert [diff["path"] for diff in kj.json("diff", "aside")] == ["a.py"]
    assert [(d["path"], d["change"]) for d in kj.json("diff", "aside", fork)] == [("a.py", "added")]
    assert [(d["path"], d["change"]) for d in kj.json("diff", "main", fork)] == [("c.py", "added")]


def test_a_fork_that_was_never_prompted_is_not_the_folders_latest(kj, play):
    play()
    kj.json("fork", "main", "--name", "aside")
    assert kj.json("context", "latest")["label"] == "main"
    play(context="aside")
    assert kj.json("context", "latest")["label"] == "aside"


def test_blame_follows_lines_through_edits_by_hand_and_an_undo(kj, play, project):
    first = play("printf 'first\\nfirst too\\n' >> a.py")
    put(project, {"a.py": "by hand\none\nfirst\nfirst too\n"})
    second = play(uses("edit", path="a.py", old_string="first too", new_string="second"))
    play("echo gone > a.py")
    kj.json("undo")
    with (project / "a.py").open("a") as file:
        file.write("not yet seen")
    lines = kj.json("blame", "a.py")
    assert [line["prompt_block"] for line in lines] == [None, None, first, second, None]
    assert (lines[2]["context"], lines[2]["model"], lines[2]["text"]) == ("main", "fake/claude-sonnet-5", "first")


@pytest.mark.parametrize(("name", "why"), [("none", "does not exist"), (".", "a folder"), ("bin", "binary")])
def test_blame_refuses_what_has_no_lines(kj, project, name, why):
    put(project, {"bin": b"\0"})
    assert kj("blame", name).failed_with(why)


def test_a_model_reads_its_own_diff_and_blames_nothing_outside_its_folder(play, anthropic, project):
    put(project.parent, {"private": "secret\n"})
    (project / "link").symlink_to("../private")
    play("echo x >> a.py", "kj diff --stat; kj blame a.py; kj blame link")
    [told] = anthropic.last_results()
    assert "a.py\tmodified" in told and "\tx\n" in told and "outside the folders" in told and "secret" not in told


def test_a_subfolder_of_a_repository_finds_the_context_above_it(kj, play, project, monkeypatch):
    play("mkdir sub && echo 1 >> a.py")
    monkeypatch.chdir(project / "sub")
    assert kj("diff").failed_with("no context has worked in")
    commit_all(project)
    assert [diff["path"] for diff in kj.json("diff")] == ["a.py"]


def test_a_large_file_that_changed_twice_is_not_put_down_to_someone_else(kj, play):
    play("truncate -s 17M large", "truncate -s 18M large")
    assert [diff["is_unsure"] for diff in kj.json("diff")] == [False]


def test_an_undo_of_many_files_lists_the_first_and_counts_the_rest(kj, play):
    play("touch $(seq 130)")
    assert kj("undo").out.splitlines()[100] == "removed 30 more"
