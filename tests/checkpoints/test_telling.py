"""What a model is told of its files, and that it need not spend a call to find out."""

from tests.support.anthropic import uses
from tests.support.trees import put

READ = uses("read", path="a.py")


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
