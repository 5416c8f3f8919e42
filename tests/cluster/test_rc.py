import shutil
from pathlib import Path

import pytest

from kaijutsu.cluster import rc


def statuses(kj):
    return {file["path"]: file["status"] for file in kj.json("rc", "list") if file["status"] != "in sync"}


def test_seeding_happens_once_and_reseeding_repairs_without_losing_anything(kj, home):
    assert statuses(kj) == {}
    (home.rc / "coder/create/S10-stance.md").write_text("my own words")
    (home.rc / "coder/create/S20-mine.md").write_text("local")
    (home.rc / "coder/fork/S50-date.sql").unlink()
    rc.seed(home.rc)
    assert statuses(kj) == {
        "coder/create/S10-stance.md": "differs",
        "coder/create/S20-mine.md": "local",
        "coder/fork/S50-date.sql": "not installed",
    }
    assert kj.json("rc", "reseed", "coder/fork") == {"installed": ["coder/fork/S50-date.sql"], "backup": None}
    backup = Path(kj.json("rc", "reseed")["backup"])
    assert (backup / "coder/create/S10-stance.md").read_text() == "my own words"
    assert statuses(kj) == {"coder/create/S20-mine.md": "local"}
    assert kj("rc", "reseed", "nothing").failed_with("no shipped rc file")


def test_reseeding_one_type_brings_what_it_links_to_and_moves_what_is_in_the_way(kj, home):
    (home.rc / "_shared/company.md").unlink()
    shutil.rmtree(home.rc / "default/create")
    (home.rc / "default/create").write_text("in the way")
    assert Path(kj.json("rc", "reseed", "default")["backup"], "default/create").read_text() == "in the way"
    assert statuses(kj) == {}


def test_links_are_made_again_from_a_wheels_copies(tmp_path, monkeypatch):
    originals = rc._ORIGINALS
    monkeypatch.setattr(rc, "_ORIGINALS", Path(shutil.copytree(originals, tmp_path / "wheel")))
    rc.seed(tmp_path / "rc")

    def links(root):
        return {path.relative_to(root): path.readlink() for path in root.rglob("*") if path.is_symlink()}

    assert links(tmp_path / "rc") == links(originals) != {}


def test_a_file_saved_on_windows_is_still_in_sync(kj, home):
    file = home.rc / "_shared/date.sql"
    file.write_bytes(file.read_text().rstrip().replace("\n", "\r\n").encode("utf-8-sig"))
    assert statuses(kj) == {}


@pytest.mark.parametrize(
    ("path", "problem"), [("coder/creat/S10-a.md", "never runs"), ("coder/create/notes.txt", "its name")]
)
def test_a_file_that_would_not_run_is_pointed_out(kj, home, path, problem):
    (home.rc / path).parent.mkdir(exist_ok=True)
    (home.rc / path).write_text("x")
    [line] = [line for line in kj("rc", "list").out.splitlines() if path in line]
    assert problem in line
