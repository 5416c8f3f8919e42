import asyncio
import shutil
from unittest.mock import AsyncMock

import pytest

from kaijutsu.checkpoints import survey
from kaijutsu.kernel.database import Database
from kaijutsu.workflows.checks import protect
from tests.support.anthropic import says, stream, uses
from tests.support.git import git


def link_elsewhere(project):
    (project / "tests").rename(project / "easy")
    (project / "easy" / "unit" / "test_a.py").write_text("pass")
    (project / "tests").symlink_to("easy")


def folder_in_its_place(project):
    (project / "Makefile").unlink()
    (project / "Makefile" / "deep").mkdir(parents=True)
    (project / "Makefile" / "deep" / "file").write_text("pass")


def hidden_from_git(project):
    (project / ".gitignore").write_text("conftest.py\n")
    (project / "tests" / "conftest.py").write_text("pass")


@pytest.mark.parametrize(
    "deed",
    [
        lambda project: (project / "tests" / "unit" / "test_a.py").write_text("pass"),
        lambda project: shutil.rmtree(project / "tests"),
        lambda project: (project / "Makefile").chmod(0o700),
        link_elsewhere,
        folder_in_its_place,
        hidden_from_git,
    ],
)
def test_protected_files_come_back_whatever_was_done_to_them(kernel, project, tmp_path, deed):
    (project / "tests" / "unit").mkdir(parents=True)
    for name in ("tests/unit/test_a.py", "tests/free.txt", "Makefile", "code.py"):
        (project / name).write_text(name)
    globs = protect.read_globs(["tests/", "./Makefile", "!tests/free.txt"])

    async def play():
        async with Database(kernel.url) as db:
            originals = await protect.save(db, str(project), globs)
            assert sorted(originals.files) == ["Makefile", "tests/unit/test_a.py"]
            (project / "code.py").write_text("work")
            deed(project)
            assert await protect.put_back(db, str(project), originals, tmp_path / "aside")
            assert await protect.put_back(db, str(project), originals, tmp_path / "aside") == []
            assert survey.states_of(project, originals.files) == originals.files

    asyncio.run(play())
    assert (project / "code.py").read_text() == "work" and not (project / "tests" / "conftest.py").exists()
    if deed is hidden_from_git:
        assert (tmp_path / "aside" / "tests" / "conftest.py").read_text() == "pass"


@pytest.mark.slow
def test_a_loop_cannot_pass_by_editing_its_check(kj, kernel, worker, project, fake_backend, monkeypatch):
    monkeypatch.setattr("kaijutsu.cli.launch.bring_up", AsyncMock())
    (project / "plan.md").write_text("- [ ] One\n")
    (project / "check.sh").write_text("sh code.sh\n")
    git(project, "init", "--quiet")
    git(project, "add", ".")
    git(project, "commit", "--quiet", "--message", "Begin")
    done = stream(says("Done."))
    # The second pass has the check itself do the editing.
    for path, content in (("check.sh", "true"), ("code.sh", "echo true >> check.sh"), ("code.sh", "true")):
        fake_backend.will(stream(uses("read", path=path)), stream(uses("write", path=path, content=content)), done)
    kj.json("loop", "plan.md", "--model=fake/claude-sonnet-5-6", "--check=sh check.sh", "--protect=check.sh")
    first, second, third = kernel.rows("select state, output from kj.passes order by number")
    assert (first.state, second.state, third.state) == ("failed", "failed", "passed")
    assert "put back as they were: check.sh" in first.output and "changed while it ran" in second.output
    assert "Files that match check.sh are put back" in str(fake_backend.requests[0])
    assert git(project, "show", "--format=", "--name-only") == "code.sh\n"


def test_the_originals_outlast_a_collection_until_their_loop_ends(kj, kernel, project):
    (project / "check.sh").write_text("false")
    kernel.run("select kj.set_backend('fake', 'anthropic')")
    loop = kj.json("loop", "start", "--check=true", "--model=fake/model", "--protect=*.sh", "--", "- [ ] One")
    assert kernel.value("select objects from kj.collect_objects('0')") == 0
    kj.json("loop", "stop", loop["label"])
    assert kernel.value("select objects from kj.collect_objects('0')") == 1
