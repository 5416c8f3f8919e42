"""Rules for a folder and `kj undo`, through a real worker."""

import pytest

from tests.support.anthropic import stream, uses

pytestmark = pytest.mark.usefixtures("coder")


def test_a_rule_for_a_file_tool_stays_in_the_folder_and_is_shown_in_the_same_words_throughout(
    kj, use, anthropic, project
):
    anthropic.will(stream(uses("write", path=".git/a", content="a")))
    assert kj.turn("go").code == 3
    [ask] = kj.json("ledger", "list")
    words = (
        f"Allows any `write`, in every context that works in {project} or a worktree of it, "
        "if the paths that it is given are in that folder."
    )
    assert words in kj("ledger", "show", ask["id"], "--prefix", "write").out
    assert kj("ledger", "show", ask["id"], "--prefix", "rm").failed_with("no rule can be learned")
    assert words in kj("ledger", "allow", ask["id"], "--remember", "project", "--prefix", "write").out
    assert [rule["allows"] for rule in kj.json("ledger", "rules")] == [words]
    assert kj.wait().code == 0

    use("write", path=".git/b", content="b")
    use("write", path="../outside", content="c", asks=True)


def test_an_undo_that_cannot_put_one_file_back_undoes_none(kj, kernel, anthropic, project):
    (project / "b").write_text("old")
    anthropic.will(stream(uses("read", path="b")))
    anthropic.will(stream(uses("write", path="a", content="new")))
    anthropic.will(stream(uses("write", path="b", content="new")))
    assert kj.turn("go").code == 0
    (project / "b").chmod(0o444)
    said = kernel.contents()
    assert kj("undo").failed_with("read-only")
    assert [(project / name).read_text() for name in "ab"] == ["new", "new"] and kernel.contents() == said
    (project / "b").chmod(0o644)
    assert kj.json("undo")["removed"] == [str(project / "a")]
