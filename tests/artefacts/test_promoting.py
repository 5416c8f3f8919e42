"""A promoted file, what lay behind it, and what it outlives."""

import hashlib
import json
import os
import shutil

import psycopg
import pytest

from kaijutsu.workflows.artefacts import keeping, names
from tests.support.anthropic import uses
from tests.support.kernel import refused
from tests.support.trees import put

PROMOTE = "select version from kj.promote_artefact('main', %s, %s, array[%s])"
TRAIN = """import json
from src import split
open("model.pkl", "w").write(open("data/rows.csv").read())
for step in (1, 2):
    print(json.dumps({"step": step, "metrics": {"loss": 1 / step}}))
"""


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.fixture
def stored(kernel):
    """The arguments that promote a stored file, after its name."""
    kernel.create()
    hash = kernel.value("select hash from kj.put_object(%s)", b"weights")
    flags = dict.fromkeys(["is_executable", "is_altered", "is_unsure"], False)
    file = {"kind": "model", "path": "m.pkl", "hash": hash, "size": 7, "made_at": "2026-01-01", **flags}
    return json.dumps(file), hash


def test_promotions_at_once_take_different_versions_and_no_number_comes_back(kernel, stored):
    def promote(through):
        return through.value(PROMOTE, "m", *stored)

    kernel.race(promote, promote)
    assert kernel.column("select version from kj.artefacts order by 1") == [1, 2]
    kernel.run("select kj.remove_artefact('m', 2)")
    assert promote(kernel) == 3


def test_bad_names_missing_versions_and_a_models_removal_are_refused(kernel, stored):
    with refused("KJK01"):
        kernel.value(PROMOTE, "m@2", *stored)
    kernel.value(PROMOTE, "m", *stored)
    with refused("KJK02"):
        kernel.run("select kj.artefact('m', 2)")
    with refused("KJ319"), kernel.acting():
        kernel.run("select kj.remove_artefact('m', 1)")


def test_only_a_redaction_changes_a_promoted_version(kernel, stored):
    kernel.value(PROMOTE, "m", stored[0].replace("m.pkl", "sk-leaked-by-mistake.pkl"), stored[1])
    with pytest.raises(psycopg.Error):
        kernel.run("update kernel.artefact set prompt = 'another'")
    kernel.run("select kj.redact('sk-leaked-by-mistake')")
    assert kernel.value("select path from kj.artefacts") == "*" * 20 + ".pkl"


def test_its_bytes_are_collected_only_once_it_is_removed(kj, kernel, stored):
    kernel.value(PROMOTE, "m", *stored)
    assert kernel.value("select objects from kj.collect_objects('0')") == 0
    assert [kept["version"] for kept in kj.json("artefact", "versions", "m")] == [1]
    assert "m.pkl in main" in kj("artefact", "show", "m@1").out
    assert kj("artefact", "remove", "m", "--confirm").code == 2
    kj.json("artefact", "remove", "m@1", "--confirm")
    assert kernel.value("select objects from kj.collect_objects('0')") == 1


def test_get_replaces_nothing_unless_forced_and_works_through_the_api(kj, kernel, api, stored, project, monkeypatch):
    kernel.value(PROMOTE, "m", *stored)
    monkeypatch.setenv("KJ_TOKEN", api.token())
    monkeypatch.setenv("KJ_URL", api.url)
    put(project, {"m.pkl": "mine"})
    assert "holds something else" in kj("artefact", "get", "m").err
    assert (project / "m.pkl").read_text() == "mine"
    assert "m@1" in kj("artefact", "get", "m@1", "--force").out
    assert "already" in kj("artefact", "get", "m").err
    assert "no folder" in kj("artefact", "get", "m", "--out", "new/").err
    assert {path.name: path.read_text() for path in project.iterdir()} == {"m.pkl": "weights"}
    assert api.http().get("/v1/console/promoted/m@1").text == "weights"


@pytest.mark.slow
def test_what_lay_behind_it_is_frozen_and_outlives_its_folder_and_context(kj, kernel, play, project, tmp_path):
    put(project, {"train.py": TRAIN, "src/split.py": "SEED = 1\n", "data/rows.csv": "a\n1\n", ".gitignore": "data/\n"})
    play("python3 train.py", prompt="predict churn")
    put(project, {"src/split.py": "SEED = 2\n"})
    kept = kj.json("artefact", "promote", "main", "model.pkl", "--name", "churn", "--input", "a.py")
    assert (kept["prompt"], kept["command"]) == ("predict churn", "python3 train.py")
    assert (kept["metrics"], kept["model"]) == ({"loss": 0.5}, "fake/claude-sonnet-5")
    assert {read["path"]: (read["hash"], read["is_kept"]) for read in kept["inputs"]} == {
        "a.py": (sha("one\n"), True),
        "data/rows.csv": (sha("a\n1\n"), False),
        "src/split.py": (sha("SEED = 1\n"), True),
        "train.py": (sha(TRAIN), True),
    }

    shutil.rmtree(project)
    kj.json("context", "archive", "main", "--confirm")
    kj.json("context", "delete", kept["context_id"], "--confirm")
    kernel.run("select kj.collect_objects('0')")
    assert kj.json("artefact", "show", "churn") == kept
    kj.json("artefact", "get", "churn", "--out", str(tmp_path))
    assert (tmp_path / "model.pkl").read_text() == "a\n1\n"
    assert kj("cas", "get", sha("SEED = 1\n")).out == "SEED = 1\n"


@pytest.mark.slow
def test_inputs_are_the_files_that_were_there_when_the_command_began(kj, play, project):
    put(project, {".gitignore": "data/\n", "data/rows.csv": "1\n", "scores.csv": "old\n"})
    play("cat a.py data/rows.csv | tee scores.csv data/out.csv > m.pkl; : later.md", "echo 1 > later.md")
    (project / "a.py").unlink()
    put(project, {"data/rows.csv": "2\n"})
    kept = kj.json("artefact", "promote", "main", "m.pkl", "--name", "m")
    assert {read["path"]: read["hash"] for read in kept["inputs"]} == {"a.py": sha("one\n"), "data/rows.csv": None}


@pytest.mark.slow
def test_an_output_whose_time_lags_the_start_of_its_command_is_no_input(kj, kernel, play, project):
    put(project, {".gitignore": "out/\n"})
    play("mkdir out; echo 1 | tee out/scores.csv > m.pkl")
    lagging = kernel.value("select created_at from kernel.redemption").timestamp() - 0.005
    os.utime(project / "out/scores.csv", (lagging, lagging))
    assert kj.json("artefact", "promote", "main", "m.pkl", "--name", "m")["inputs"] == []


@pytest.mark.slow
def test_an_input_that_is_named_like_a_secret_is_recorded_by_hash_alone(kj, kernel, play, project):
    put(project, {".env": "KEY=sesame\n", "tls/site.pem": "old\n"})
    play("cat .env a.py > m.pkl")
    put(project, {"tls/site.pem": "renewed\n"})
    told = kj("artefact", "promote", "main", "m.pkl", "--name", "m", "--input", "tls/site.pem").err
    assert "by hash alone" in told and ".env, tls/site.pem" in told
    assert {read["path"]: (read["hash"], read["is_kept"]) for read in kj.json("artefact", "show", "m")["inputs"]} == {
        ".env": (sha("KEY=sesame\n"), False),
        "a.py": (sha("one\n"), True),
        "tls/site.pem": (sha("old\n"), False),
    }
    assert kernel.rows("select from kernel.object where hash = %s", sha("KEY=sesame\n")) == []


@pytest.mark.slow
def test_a_file_that_has_changed_since_is_promoted_only_by_choosing_a_version(kj, play, project):
    put(project, {".gitignore": "*.pkl\n"})
    play("echo made > r.md; echo made > m.pkl")
    put(project, {"r.md": "edited\n"})
    (project / "m.pkl").unlink()
    promote = ("artefact", "promote", "main", "--name", "r")
    assert "--as-made" in kj(*promote, "r.md").err
    assert "no checkpoint saved it" in kj(*promote, "m.pkl").err
    assert "made no file" in kj(*promote, "a.py").err
    taken = [kj.json(*promote, "r.md", flag) for flag in ("--as-made", "--as-is")]
    assert [(each["version"], each["hash"], each["is_altered"]) for each in taken] == [
        (1, sha("made\n"), False),
        (2, sha("edited\n"), True),
    ]


@pytest.mark.slow
def test_a_file_larger_than_one_object_is_kept_in_parts(kj, play, project, monkeypatch):
    monkeypatch.setattr(keeping, "PART_BYTES", 1000)
    play("head -c 2500 /dev/urandom > m.pt; chmod +x m.pt; touch empty.pt")
    assert len(kj.json("artefact", "promote", "main", "m.pt", "--name", "m")["parts"]) == 3
    assert kj.json("artefact", "promote", "main", "empty.pt", "--name", "e")["size"] == 0
    kj.json("artefact", "get", "m", "-o", "copy.pt")
    assert (project / "copy.pt").read_bytes() == (project / "m.pt").read_bytes()
    assert (project / "copy.pt").stat().st_mode & 0o100


@pytest.mark.slow
def test_a_model_asks_to_promote_and_reaches_nothing_outside_its_folder(kj, kernel, play, project, tmp_path):
    put(tmp_path, {"far/secret.md": "secret\n", "far/sub/r.md": "secret\n"})
    kj.json("context", "create", "far", "--type=coder", "--model=fake/claude-sonnet-5", f"--cwd={tmp_path}/far")
    play("echo secret > theirs.md", context="far")
    play("mkdir sub; echo mine | tee r.md swapped.md sub/r.md")
    shutil.rmtree(project / "sub")
    (project / "sub").symlink_to(tmp_path / "far/sub")
    (project / "swapped.md").unlink()
    (project / "swapped.md").symlink_to(tmp_path / "far/secret.md")
    tries = [
        "promote far theirs.md --name x",
        "promote . ../far/secret.md --name x",
        "promote . swapped.md --name x --as-is",
        "promote . sub/r.md --name x --as-is",
        "promote . r.md --name x --input ../far/secret.md",
        "promote . r.md --name x --input sub/r.md",
        "promote . r.md --name mine",
        "get mine --out ../far/planted.md",
    ]
    play(*(uses("kj", command=f"artefact {words}") for words in tries))
    assert kernel.column("select name from kj.artefacts") == ["mine"]
    assert not (tmp_path / "far/planted.md").exists()
    assert kj.json("gate", "check", "--", "kj artefact promote . r.md --name x")["verdict"] == "ask"


def prints(**metrics):
    return f"echo '{json.dumps({'step': 0, 'metrics': metrics})}'"


@pytest.mark.slow
def test_a_model_has_the_scores_of_later_commands_that_name_it_and_of_no_others(kj, play):
    train, score = f"echo w > m.pkl; {prints(valid=1)}", f"wc m.pkl; {prints(valid=2, test=3)}"
    play(train, score, f"echo w > other.pkl; {prints(test=4, loss=5)}")
    kept = kj.json("artefact", "promote", "main", "m.pkl", "--name", "m")
    assert (kept["metrics"], kept["metrics_command"]) == ({"valid": 1, "test": 3}, f"{train}\n{score}")


@pytest.mark.slow
def test_data_in_a_workspace_is_an_input_and_data_beyond_it_is_named(kj, play, project, tmp_path):
    put(tmp_path, {"lake/a.csv": "a\n", "lake/b.csv": "b\n", "far/c.csv": "c\n"})
    (project / "linked").symlink_to(tmp_path / "lake")
    kj.json("workspace", "set", "lake", "--read-only", str(tmp_path / "lake"))
    kj.json("workspace", "use", "main", "lake")
    told = kj("block", "list", "main", "--json").out
    assert "may read, and not change" in told
    assert "may change" not in told
    play(f"cat {tmp_path}/lake/a.csv linked/b.csv {tmp_path}/far/c.csv > m.pkl")
    assert f"workspace: {tmp_path}/far/c.csv" in kj("artefact", "promote", "main", "m.pkl", "--name", "m").err
    assert kj.json("artefact", "show", "m")["inputs"] == [
        {"path": f"{tmp_path}/lake/{name}.csv", "hash": sha(f"{name}\n"), "size": 2, "is_kept": False} for name in "ab"
    ]


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("python t.py", {"t.py": 'read(ROOT / "data" / "raw" / "rows.csv")'}),
        ("python t.py", {"t.py": 'import lib\nread(f"{lib.RAW}/rows.csv")', "lib/__init__.py": 'RAW = "data/raw"'}),
        (
            "papermill t.ipynb",
            {"t.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": '"data/raw/rows.csv"'}]})},
        ),
    ],
)
def test_a_path_is_followed_when_it_is_built_of_parts_or_is_in_a_notebook(project, command, code):
    put(project, code | {"data/raw/rows.csv": "", "data/raw/other.csv": "", "unnamed/rows.csv": ""})
    found = names.named_by(command, str(project), names.Reach(str(project), [], [])).paths
    assert {path for path in found if found[path]} == {f"{project}/{name}" for name in (*code, "data/raw/rows.csv")}


def test_the_kernels_own_files_are_never_inputs_even_through_a_link(project):
    put(project, {"home/key.txt": "secret"})
    (project / "link.txt").symlink_to("home/key.txt")
    reach = names.Reach(str(project), [], [f"{project}/home"])
    assert not any(names.named_by("cat home/key.txt link.txt", str(project), reach).paths.values())


@pytest.mark.parametrize("format", ["markdown", "jsonl", "whole"])
def test_an_export_names_the_promoted_files_that_it_leaves_out(kj, kernel, stored, format):
    kernel.value(PROMOTE, "m", *stored)
    assert "promoted: m@1" in kj("export", "main", "--format", format).err


@pytest.mark.slow
def test_a_backup_brings_back_a_promoted_file_and_its_inputs(kj, play, project, tmp_path, empty_url, monkeypatch):
    play("echo weights | cat - a.py > m.pkl")
    kept = kj.json("artefact", "promote", "main", "m.pkl", "--name", "m")
    backup = kj.json("db", "backup", str(tmp_path / "all.zip"))["path"]
    monkeypatch.setenv("KJ_HOME", str(tmp_path / "restored"))
    monkeypatch.setenv("KJ_DATABASE_URL", empty_url)
    kj.json("db", "restore", backup)
    assert kj.json("artefact", "show", "m") == kept
    kj.json("artefact", "get", "m", "--out", "back.pkl")
    assert (project / "back.pkl").read_text() == "weights\none\n"
    assert kj("cas", "get", kept["inputs"][0]["hash"]).out == "one\n"
