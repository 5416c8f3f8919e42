"""What deleting a context does to the record of files."""

import pytest

from tests.support.trees import put, tree

pytestmark = pytest.mark.slow


def coder(kj, label):
    kj.json("context", "create", label, "--type", "coder", "--model", "fake/claude-sonnet-5")


def test_an_earlier_context_still_goes_back_through_a_deleted_ones_changes(kj, kernel, play, project):
    prompt = play("echo mine >> a.py")
    coder(kj, "other")
    play("echo theirs >> a.py && echo theirs >> b.py", context="other")
    done = kj.json("context", "delete", "other", "--confirm")
    assert (done["file_changes"], done["kept_file_changes"]) == (0, 2)
    assert [line["context"] for line in kj.json("blame", "a.py")] == [None, "main", None]
    assert kj("rewind", "main", "--before", prompt).failed_with("a.py")
    copy = kj.json("fork", "main", "--files", "--before", prompt)
    assert [(project / copy["cwd"] / name).read_text() for name in ("a.py", "b.py")] == ["one\n", "two\n"]

    kj.json("context", "delete", "main", "--subtree", "--confirm")
    assert kernel.rows("select * from kj.file_changes") == [] == kernel.rows("select * from kernel.object")


def test_a_fork_rewinds_what_its_deleted_source_did(kj, play, project):
    before = tree(project)
    prompt = play("echo mine >> a.py")
    kj.json("fork", "main", "--name", "child")
    kj.json("context", "delete", "main", "--confirm")
    kj.json("rewind", "child", "--before", prompt)
    assert tree(project) == before


def test_a_later_context_never_takes_an_older_change_for_the_last(kj, kernel, play, project):
    play("true > c.py")
    put(project, {"a.py": "by hand\n"})
    play("echo deleted > a.py")
    assert kj.json("context", "delete", "main", "--confirm")["file_changes"] == 2
    coder(kj, "later")
    prompt = play("echo later >> b.py", context="later")
    put(project, {"a.py": "by hand again\n"})
    play("echo later >> b.py", context="later")
    copy = kj.json("fork", "later", "--files", "--before", prompt)
    assert (project / copy["cwd"] / "a.py").read_text() == "deleted\n"
