"""apply_patch, through a real worker."""

import json

import pytest

from kaijutsu.cluster import hooks as hook_file
from tests.support.anthropic import stream, uses

pytestmark = pytest.mark.usefixtures("coder")

UPDATE = "*** Update File: a.py\n@@\n-one\n+ONE"


def patch(*sections):
    return "\n".join(["*** Begin Patch", *sections, "*** End Patch"])


def tree(project):
    return {str(f.relative_to(project)): f.read_text() for f in project.rglob("*") if f.is_file()}


@pytest.fixture(autouse=True)
def sources(project):
    for name, text in {"a.py": "one\ntwo\n", "run.sh": "go\n", "old": "gone\n"}.items():
        (project / name).write_text(text)


def test_openais_models_are_offered_it_in_place_of_edit(kj, anthropic):
    def offered():
        kj.turn("go")
        return {tool["name"] for tool in anthropic.requests[-1]["tools"]} & {"edit", "apply_patch"}

    kj.json("context", "set", "main", "--model", "fake/gpt-5.6")
    assert offered() == {"apply_patch"} and len(json.dumps(anthropic.requests[0])) < 6_500
    assert "use edit" not in json.dumps(anthropic.requests[0]["tools"])
    kj.json("binding", "remove", "main", "write")
    assert offered() == {"edit"}


def test_a_patch_adds_moves_and_deletes_and_can_be_undone(kj, use, project):
    before, shown = tree(project), []
    (project / "run.sh").chmod(0o750)
    move = "*** Update File: run.sh\n*** Move to: bin/run\n@@\n go\n+on"
    whole = patch(UPDATE, "*** Add File: bin/new\n+fresh", move, "*** Delete File: old")
    told = use("apply_patch", asks=True, meanwhile=lambda: shown.append(kj("ledger", "list").out), input=whole)
    assert "+ONE" in told and "Deleted old." in told and "destroy: deletes" in shown[0] and "-gone" in shown[0]
    assert tree(project) == {"a.py": "ONE\ntwo\n", "bin/new": "fresh\n", "bin/run": "go\non\n"}
    assert (project / "bin/run").stat().st_mode & 0o777 == 0o750
    assert {row["path"] for row in kj.json("diff", "main")} == {"a.py", "bin/new", "bin/run", "run.sh", "old"}
    kj.json("undo", "main")
    assert tree(project) == before and (project / "run.sh").stat().st_mode & 0o777 == 0o750


def test_a_patch_that_fails_anywhere_changes_nothing(use, project):
    (project / "link").symlink_to("old")
    before = tree(project)
    assert "no file was changed" in use("apply_patch", input=patch(UPDATE, "*** Update File: run.sh\n-stop\n+x"))
    assert "has not been read" in use("apply_patch", input=patch(UPDATE, "*** Add File: old\n+x"))
    assert "is a link" in use("apply_patch", input=patch(UPDATE, "*** Delete File: link"))
    (project / "run.sh").chmod(0o444)
    assert "read-only" in use("apply_patch", input=patch(UPDATE, "*** Update File: run.sh\n-go\n+x"))
    assert tree(project) == before


def test_each_file_meets_the_policy_and_the_hooks_of_write_and_edit(kj, use, home, anthropic, project):
    home.policy.write_text(f'deny = ["edit {project}/a.py"]')
    assert "denied" in use("apply_patch", input=patch("*** Add File: b\n+b", UPDATE))
    hook_file.path(home).write_text('before.env = {tool = "write", source = "^write .*env$", action = "deny"}')
    assert "denied" in use("apply_patch", input=patch("*** Add File: b\n+b", "*** Add File: .env\n+x"))
    anthropic.will(stream(uses("apply_patch", input=patch("*** Add File: b\n+b", "*** Add File: ../out\n+x"))))
    assert kj.turn("go").failed_with("outside the workspace", code=3) and not (project / "b").exists()


def test_a_patch_sent_to_the_shell_is_applied_and_judged_as_one(use, home, project):
    command = f"apply_patch <<'EOF'\n{patch(UPDATE)}\nEOF\n"
    home.policy.write_text(f'deny = ["edit {project}/a.py"]')
    assert "denied" in use("shell", command=command)
    home.policy.write_text("")
    (project / "sub").mkdir()
    assert "not found" in use("shell", asks=True, command=command, workdir="sub")
    assert "+ONE" in use("shell", command=command) and tree(project)["a.py"] == "ONE\ntwo\n"
