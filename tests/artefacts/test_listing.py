"""`kj artefact list`, on what a real worker's commands made."""

import os
from datetime import UTC, datetime

import pytest

from kaijutsu.types.artefacts import WritingTime
from kaijutsu.workflows.artefacts import previews
from kaijutsu.workflows.artefacts.kinds import kind_of
from kaijutsu.workflows.artefacts.timetable import Timetable
from tests.support.anthropic import stream, uses
from tests.support.confinement import needs_bubblewrap
from tests.support.trees import put
from tests.support.waiting import eventually


def listed(kj, field, context="main"):
    return {made["path"]: made[field] for made in kj.json("artefact", "list", context)}


@pytest.mark.parametrize(
    ("path", "kind"),
    {
        "out/REPORT.MD": "report",
        "roc.svg": "chart",
        "rows.csv.gz": "table",
        "model.json": "model",
        "pytorch_model.bin": "model",
        "remodel.json": "other",
        "talk.mp4": "video",
        "requirements-dev.txt": "code",
        "src/split.py": "code",
        ".md": "other",
    }.items(),
)
def test_a_files_name_gives_its_kind(path, kind):
    assert kind_of(path) == kind


@pytest.mark.parametrize(
    ("name", "raw"),
    [
        ("a.csv", 'city,n\r\n"Köln, Süd",1\r\n'.encode("utf-8-sig")),
        ("a.csv", "city;n\rKöln, Süd;1".encode("utf-16")),
        ("a.tsv", "city\tn\n\nKöln, Süd\t1\n".encode()),
        ("a.jsonl", '{"city": "Köln, Süd", "n": 1}\n'.encode()),
    ],
)
def test_a_table_is_read_however_it_was_saved(name, raw):
    assert previews.of(name, raw, len(raw)).rows == [["city", "n"], ["Köln, Süd", "1"]]


def test_a_preview_that_is_cut_says_so_and_ends_on_a_whole_line():
    shown = previews.of("a.md", "één\ntwee é".encode()[:-1], 1000)
    assert (shown.text, shown.is_cut) == ("één", True)
    table = previews.of("a.csv", b"n\n" * 50, 100)
    assert (len(table.rows), table.is_cut) == (11, True)


def test_a_file_is_put_down_to_the_call_that_was_running_even_if_its_clock_lags():
    def call(name, began, ended, is_own=True, is_job=False):
        return WritingTime(name, "main", is_own, is_job, *(datetime.fromtimestamp(at, UTC) for at in (began, ended)))

    calls = [call("fit", 10, 20), call("theirs", 15, 25, is_own=False), call("server", 30, 90, is_job=True)]
    timetable = Timetable([*calls, call("plot", 40, 50)])
    authors = {at: found for at in (9.9, 9.995, 16, 22, 45, 60) if (found := timetable.author(at))}
    assert {at: (author.ask_id, is_unsure) for at, (author, is_unsure) in authors.items()} == {
        9.995: ("fit", False),
        16: ("fit", True),
        45: ("plot", False),
        60: ("server", True),
    }


@pytest.mark.slow
def test_ignored_and_large_outputs_are_listed_and_caches_and_older_files_are_not(kj, play, project):
    put(project, {".gitignore": "out/\n*.pkl\ntarget/\n", "out/old.csv": "a\n"})
    play(
        "mkdir -p out/deep node_modules/x .mypy_cache env/lib target; echo a > out/deep/new.csv; echo w > m.pkl; "
        "touch node_modules/x/i.js .mypy_cache/a.json env/pyvenv.cfg env/lib/a.py target/CACHEDIR.TAG target/a.txt; "
        "truncate -s 17M big.onnx; ln -s a.py link.py; mkfifo out/pipe.csv; touch b.py scratch.txt",
        "rm scratch.txt; cp -p out/old.csv out/copy.csv",
        uses("write", path="report.md", content="# Findings\n"),
    )
    put(project, {"out/mine.csv": "a\n", "mine.md": "a\n"})
    assert listed(kj, "kind") == {
        "big.onnx": "model",
        "m.pkl": "model",
        "out/copy.csv": "table",
        "out/deep/new.csv": "table",
        "report.md": "report",
    }
    assert set(listed(kj, "state").values()) == {"present"}
    assert [made["size"] for made in kj.json("artefact", "list", "--kind", "model")] == [17 << 20, 2]


@pytest.mark.slow
def test_what_was_changed_deleted_undone_or_made_by_another_is_told_apart(kj, play, project):
    put(project, {".gitignore": "out/\n*.pkl\n"})
    kj.json("context", "create", "other", "--type", "coder", "--model", "fake/claude-sonnet-5")
    play("mkdir out; for f in kept.md edited.md gone.md taken.md m.pkl out/a.csv; do echo 1 > $f; done")
    play("echo 1 > undone.md")
    kj.json("undo", "main")
    play("echo 2 > taken.md; echo 2 > theirs.md; echo 2 > out/b.csv", context="other")
    put(project, {"edited.md": "2\n", "m.pkl": "2\n"})
    (project / "gone.md").unlink()
    assert listed(kj, "state") == {
        "kept.md": "present",
        "out/a.csv": "present",
        "edited.md": "changed",
        "m.pkl": "changed",
        "taken.md": "changed",
        "gone.md": "deleted",
    }
    assert "changed since, by other" in kj("artefact", "list", "main").out
    assert set(listed(kj, "kind", "other")) == {"taken.md", "theirs.md", "out/b.csv"}


@pytest.mark.slow
def test_a_fork_with_its_own_files_lists_its_own_and_what_it_inherited(kj, play):
    play("echo 1 > first.md")
    kj.json("fork", "main", "--name", "side", "--files")
    play("echo 2 > model.pkl", context="side", prompt="fit it")
    assert listed(kj, "made_by", "side") == {"first.md": "main", "model.pkl": "side"}
    assert listed(kj, "made_by") == {"first.md": "main"}

    kj.json("worktree", "apply", "side")
    kj.json("worktree", "remove", "side", "--force", "--confirm")
    assert listed(kj, "made_by") == {"first.md": "main", "model.pkl": "side"}
    for context in ("main", "side"):
        kept = kj.json("artefact", "promote", context, "model.pkl", "--name", "m")
        assert (kept["prompt"], kept["command"], kept["size"]) == ("fit it", "echo 2 > model.pkl", 2)


@pytest.mark.slow
def test_odd_names_are_listed_and_can_be_promoted(kj, play, project):
    play(r"""for f in 'a b.md' -x.md 'é%#?.md' $'two\nlines.md' $'\e[31m.md' $'caf\xe9.md'; do echo 1 > "./$f"; done""")
    names = ["a b.md", "-x.md", "é%#?.md", "two\nlines.md", "\x1b[31m.md", r"caf\xe9.md"]
    assert listed(kj, "state") == dict.fromkeys(names, "present")
    assert "\x1b[31m" not in kj("artefact", "list", "main").out
    for name in [*names, os.fsdecode(b"caf\xe9.md"), str(project / "a b.md")]:
        assert kj.json("artefact", "promote", "--name", "odd", "--", "main", name)["size"] == 2
    assert "made no file" in kj("artefact", "promote", "main", "x" * 5000, "--name", "odd").err


@pytest.mark.slow
def test_a_file_is_listed_while_the_command_that_wrote_it_still_runs(kj, coder, anthropic, project):
    anthropic.will(stream(uses("shell", command="echo 1 > loss.png; until [ -e stop ]; do sleep 0.02; done")))
    assert kj.turn("go").code == 3
    kj.allow("main")
    eventually(lambda: listed(kj, "state") == {"loss.png": "present"})
    (project / "stop").touch()
    assert kj.wait("main").code == 0


@pytest.mark.slow
@needs_bubblewrap
def test_a_childs_files_are_listed_even_where_checkpoints_are_off(kj, play, home, project):
    put(home.config, {"checkpoints.toml": f'off = ["{project}"]\n'})
    kj.json("context", "set", "main", "--sandbox")
    play(uses("delegate", name="helper", prompt="Draw it."), "echo 1 > chart.png")
    assert listed(kj, "made_by") == {"chart.png": "helper"}
    assert kj.json("artefact", "promote", "main", "chart.png", "--name", "c")["prompt"].endswith("Draw it.")
