"""What an ask shows of the files that it would change."""

import json
import shutil

import pytest

from tests.support.anthropic import runs, says, stream, uses
from tests.support.git import git

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coder")]


@pytest.fixture
def asked(kj, anthropic):
    def ask(call):
        anthropic.will(stream(call))
        waited = kj.turn("go")
        assert waited.code == 3, waited
        [ask] = kj.json("ledger", "list")
        return {**ask, "waited": waited.err, "shown": kj("ledger", "show", ask["id"]).out}

    return ask


@pytest.mark.parametrize(
    ("before", "content", "summary", "diff", "is_destructive"),
    [
        (None, "new\n", "creates {}, with 1 line", "+new", False),
        (None, "", "creates {}, with 0 lines", "", False),
        (b"one\ntwo\n", "", "empties {}, which has 2 lines", "-one\n-two", True),
        (b"one\ntwo\n", "one\n2\n", "replaces {}, which has 2 lines and will have 2", " one\n-two\n+2", True),
        (b"caf\xe9\xe9\xe9\n", "", "empties {}, which has 1 line", "-caf\ufffd\ufffd\ufffd", True),
    ],
)
def test_a_write_says_whether_it_creates_replaces_or_empties(
    asked, tmp_path, before, content, summary, diff, is_destructive
):
    file = tmp_path / "outside"
    if before:
        file.write_bytes(before)
    ask = asked(uses("write", path=str(file), content=content))
    [preview] = ask["previews"]
    assert (preview["summary"], preview["is_destructive"]) == (summary.format(file), is_destructive)
    assert preview["diff"].partition("\n")[2] == diff
    for told in (ask["shown"], ask["waited"]):
        assert all(line in told for line in [preview["summary"], *diff.splitlines()])
    assert file.read_bytes() == before if before else not file.exists()


def test_an_edit_shows_each_place_that_it_changes(asked, tmp_path):
    (tmp_path / "outside").write_text("old\n" + "same\n" * 20 + "old\n")
    ask = asked(uses("edit", path="../outside", old_string="old", new_string="new", replace_all=True))
    assert ask["previews"][0]["diff"].count("-old\n+new") == 2


def test_a_diff_too_long_to_keep_says_so_and_the_whole_source_is_shown(asked, tmp_path):
    (tmp_path / "outside").write_text("a line of the old text\n" * 20_000)
    ask = asked(uses("write", path="../outside", content="all that is left"))
    [preview] = ask["previews"]
    assert not preview["is_whole"] and preview["diff"].endswith("more lines of diff.]")
    assert "20,000 lines and will have 1" in ask["shown"] and "> all that is left" in ask["shown"]


@pytest.mark.parametrize(("name", "cause"), [("binary", "is binary"), ("", "a folder"), ("binary/x", "Not a dir")])
def test_a_write_that_could_only_fail_says_why_it_has_no_diff(asked, tmp_path, name, cause):
    (tmp_path / "binary").write_bytes(b"\0")
    assert cause in asked(uses("write", path=str(tmp_path / name), content="x"))["previews"][0]["summary"]


def test_a_model_cannot_read_a_file_by_asking_to_empty_it(kernel, asked, tmp_path):
    (tmp_path / "outside").write_text("a secret\n")
    ask = asked(uses("write", path="../outside", content=""))
    with kernel.acting():
        assert "a secret" not in json.dumps(kernel.column("select to_jsonb(a) from kj.asks a"))
    kernel.run("select kj.escalate(%s, (kj.create_character('judge', 'model')).name, 'not mine to say')", ask["id"])
    kernel.run("select kj.create_context('court', performer => 'judge')")
    with kernel.acting("court"):
        assert "a secret" in json.dumps(kernel.value("select previews from kj.asks"))


def test_kj_sql_reads_an_ask_that_has_a_diff_and_is_not_shown_the_diff(kj, kernel, postgres, asked, tmp_path):
    postgres.admin.execute("create role ledger_reader login")
    kernel.run("select kj.set_reader('ledger_reader', 'a-password')")
    (tmp_path / "outside").write_text("a secret\n")
    ask = asked(uses("write", path="../outside", content=""))
    for query in ("select * from kj.asks", "select * from kj.pending_asks()"):
        told = kj("sql", query)
        assert ask["id"] in told.out and "a secret" not in told.out, told


def test_a_write_that_runs_unasked_keeps_no_diff(kernel, use):
    use("write", path="inside", content="x")
    assert kernel.column("select previews from kernel.ask") == [None]


def test_an_escalated_ask_says_who_passed_it_on_and_why(kj, asked):
    kj.json("character", "create", "guest")
    kj.json("ledger", "escalate", asked(runs("touch x"))["id"], "--to", "guest", "--reason", "yours\nI think")
    for told in (kj("ledger", "list").out, kj.wait().err):
        assert "escalated by hajime to guest: yours\\nI think" in told


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize(
    ("call", "shown"),
    [
        (uses("kj", command="worktree merge -m 'Land it' fix"), ["changes 2 files and deletes 1", "-base", "+fixed"]),
        (runs("cd . && kj worktree merge fix"), ["merges fix", "+fixed"]),
        (runs('kj worktree merge "$(cat name)"'), ["known only at run time"]),
        (runs("kj worktree merge main"), ["no diff for main: that context has no worktree"]),
    ],
)
def test_a_merge_shows_the_diff_of_its_worktree(kj, asked, project, call, shown):
    (project / "gone").write_text("base\n")
    for words in (["init"], ["add", "."], ["commit", "-m", "Base"]):
        git(project, *words)
    kj.json("fork", "main", "--name", "fix", "--worktree")
    (project / ".kj/worktrees/fix/gone").unlink()
    (project / ".kj/worktrees/fix/new").write_text("fixed\n")
    told = asked(call)["shown"]
    assert all(part in told for part in shown), told


@pytest.mark.parametrize("call", [uses("kj", command="worktree merge fix"), runs("cd . && kj worktree merge fix")])
@pytest.mark.parametrize(
    ("later", "is_merged"),
    [({}, True), ({"a": b"other\n"}, False), ({"extra": b""}, False), ({"binary": b"\0\2"}, False)],
)
def test_an_approved_merge_takes_only_the_diff_that_was_shown(kj, asked, anthropic, project, call, later, is_merged):
    (project / "z").write_text("base\n")
    for words in (["init"], ["add", "."], ["commit", "-m", "Base"]):
        git(project, *words)
    kj.json("fork", "main", "--name", "fix", "--worktree")
    tree = project / ".kj/worktrees/fix"
    for name, content in {"a": b"new\n", "binary": b"\0\1", "z": b"fixed\n"}.items():
        (tree / name).write_bytes(content)
    ask = asked(call)
    # Committing what was shown changes nothing that matters.
    git(tree, "add", ".")
    git(tree, "commit", "-m", "Work")
    for name, content in later.items():
        (tree / name).write_bytes(content)
    anthropic.will(says("done"))
    kj.json("ledger", "allow", ask["id"])
    assert kj("wait", "main").code == 0
    assert (project / "a").exists() == is_merged
    assert ("no longer what the reviewer was shown" in kj("block", "list", "main", "--json").out) != is_merged
