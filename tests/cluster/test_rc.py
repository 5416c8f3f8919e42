import os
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


@pytest.fixture
def next_release(home, tmp_path, monkeypatch):
    """What ships, to be changed after the home was seeded."""
    monkeypatch.setattr(rc, "_ORIGINALS", Path(shutil.copytree(rc._ORIGINALS, tmp_path / "next")))
    return rc._ORIGINALS


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def test_an_upgrade_adds_replaces_and_removes_only_what_the_user_left_alone(kj, home, next_release):
    edited, removed = "coder/create/S10-stance.md", "director/create/S10-stance.md"
    untouched, retired, taken = "_shared/company.md", "scribe/create/S10-stance.md", "default/create/S90-new.md"
    for path in (edited, taken):
        write(home.rc / path, "my own words")
    (home.rc / removed).unlink()
    shutil.rmtree(home.rc / "toolie")
    (home.rc / "_shared/date.sql").unlink()

    for path in (edited, removed, taken, "toolie/create/S90-new.md", "poet/create/S10-stance.md"):
        write(next_release / path, "newer words")
    for path in [next_release / untouched, *next_release.glob("*/*/S00-company.md")]:
        write(path, "newer company")
    shutil.copy(next_release / "_shared/date.sql", next_release / "critic/create/S50-date.sql")
    (next_release / retired).unlink()

    told = kj("db", "migrate").err
    assert f": {untouched}, poet/create/S10-stance.md, {retired}\n" in told and f"Your {edited} is kept" in told
    assert (home.rc / "coder/create/S00-company.md").read_text() == "newer company"
    assert (home.rc / edited).read_text() == (home.rc / taken).read_text() == "my own words"
    assert not any(os.path.lexists(home.rc / p) for p in (removed, retired, "toolie", "critic/create/S50-date.sql"))

    shutil.rmtree(home.rc / "poet")
    assert kj("db", "migrate").err == "" and not (home.rc / "poet").exists()


FIRST_RELEASES_TOOLS = (
    "select kj.bind('.', tool) from unnest(array['shell', 'read', 'write', 'edit',"
    " 'glob', 'grep', 'kj', 'fetch']) tool;\n"
)


@pytest.mark.parametrize("is_first_release", [True, False])
def test_a_folder_with_no_record_gains_only_what_its_release_lacked(home, is_first_release):
    (home.rc / ".shipped.json").unlink()
    for kind in ("musician", "toolie"):
        shutil.rmtree(home.rc / kind)
    if is_first_release:
        (home.rc / "_shared/tools.sql").write_text(FIRST_RELEASES_TOOLS)
    rc.upgrade(home.rc)
    assert ("musician" in rc.types(home.rc), "toolie" in rc.types(home.rc)) == (is_first_release, False)
    assert "mcp" in (home.rc / "_shared/tools.sql").read_text()


def test_a_damaged_record_changes_nothing_and_stops_nothing(kj, home, next_release):
    write(next_release / "poet/create/S10-stance.md", "new")
    (home.rc / ".shipped.json").write_text("<<<<<<< HEAD")
    ran = kj("db", "migrate")
    assert ran.code == 0 and "is damaged" in ran.err and not (home.rc / "poet").exists()


def test_a_reseed_that_fails_part_way_puts_everything_back(kj, home, monkeypatch):
    def tree():
        return {path: path.is_file() and path.read_bytes() for path in home.rc.parent.rglob("*")}

    def install_but_for_toolie(root, path, install=rc._install):
        if path.parts[0] == "toolie":
            raise PermissionError(13, "Permission denied", str(path))
        install(root, path)

    (home.rc / "coder/create/S10-stance.md").write_text("my own words")
    for folder in ("default/create", "toolie"):
        shutil.rmtree(home.rc / folder)
    (home.rc / "default/create").write_text("in the way")
    before = tree()
    monkeypatch.setattr(rc, "_install", install_but_for_toolie)
    ran = kj("rc", "reseed")
    assert ran.code == 1 and "Permission denied" in ran.err and "Traceback" not in ran.err
    assert tree() == before
