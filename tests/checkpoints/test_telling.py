"""What a model is told of its files, and that it need not spend a call to find out."""

import json
import re

import pytest

from tests.support.anthropic import uses
from tests.support.trees import commit_all, put

pytestmark = pytest.mark.slow

READ = uses("read", path="a.py")
COMMIT = "git -c user.name=t -c user.email=t@example.invalid commit -qam 'Add a line'"


def newest(anthropic):
    return json.dumps(anthropic.requests[-1]["messages"][-3:])


def edit(old, new):
    return uses("edit", path="a.py", old_string=old, new_string=new)


def test_an_edit_after_ones_own_command_needs_no_second_read_but_a_write_does(play, project, anthropic):
    play(READ, "echo formatted >> a.py", edit("one", "two"), edit("two", "three"))
    assert (project / "a.py").read_text() == "three\nformatted\n"
    play(uses("write", path="a.py", content="x"))
    assert "changed since you read it" in anthropic.last_results()[0]


def test_an_edit_after_an_undo_needs_no_second_read_but_one_after_a_change_by_hand_does(kj, play, project, anthropic):
    play(READ, edit("one", "two"))
    kj.json("undo")
    play(edit("one", "three"))
    assert (project / "a.py").read_text() == "three\n"
    put(project, {"a.py": "three\nby hand\n"})
    play(edit("three", "four"))
    assert "changed since you read it" in anthropic.last_results()[0]


def test_an_undo_says_which_prompt_it_was_and_what_it_left(kj, play, project, anthropic):
    put(project, {".gitignore": "out\n"})
    commit_all(project)
    play(f"echo more >> a.py && touch out && mkdir __pycache__ && {COMMIT}")
    play(prompt="thanks")
    kj.json("undo")
    play()
    told = newest(anthropic)
    assert "made for the 2nd last prompt. That changed a.py. Not put back, since it is ignored: out. Commits" in told
    assert "(commit: Add a line)" in told and "Whatever commands did" not in told


def test_a_rewind_of_the_files_counts_from_the_prompt_that_was_chosen(kj, play, anthropic):
    first = play(prompt="look")
    play("rm a.py")
    kj.json("rewind", "--before", first, "--only", "files")
    play()
    assert "before the 2nd last prompt, so your work since is gone. That changed a.py (new)." in newest(anthropic)


def test_the_fork_of_a_rewind_hears_of_it_only_if_something_remains(kj, play, project, anthropic):
    commit_all(project)
    clean = kj.json("rewind", "--before", play("echo more >> a.py && mkdir __pycache__"))["label"]
    prompt = play(f"echo more >> a.py && {COMMIT}", context=clean)
    assert "rewound" not in json.dumps(anthropic.requests[-1])
    play(context=kj.json("rewind", clean, "--before", prompt)["label"])
    assert "some later work remains" in newest(anthropic) and "(commit: Add a line)" in newest(anthropic)


def test_many_files_in_one_folder_do_not_hide_another(play, anthropic):
    play("mkdir -p gen/out && touch gen/out/{10..39} gen/z.py z.py")
    [told] = anthropic.last_results()
    assert told.endswith("gen/out/15 (new), gen/z.py (new), z.py (new) and 24 more in gen/out/.]")


def test_a_fork_with_its_own_files_and_its_parent_are_told_where_they_are(kj, play, project, anthropic):
    folder = project / ".kj/worktrees/child"
    assert kj("fork", "main", "--name", "child", "--files").out == f"forked main into child, which works in {folder}\n"
    assert kj("fork", "child", "--name", "grandchild").out == "forked child into grandchild\n"
    play(context="grandchild")
    assert json.dumps(anthropic.requests[-1]).count(f"is {folder}, your own copy. Work in it, not in {project}.") == 1


def test_the_rest_of_a_long_diff_can_be_searched(play, anthropic):
    play("seq 9000 > long && echo the end > z", uses("kj", command="diff"))
    [told] = anthropic.last_results()
    assert told.endswith("--stat` lists only the files]")
    play(uses("grep", pattern="the end", path=re.findall(r"/v/cas/\w+", told)[0]))
    assert "+the end" in anthropic.last_results()[0]
