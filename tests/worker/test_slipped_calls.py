"""Calls written for other programs' tools, through a real worker and the gate."""

import pytest

from tests.support.anthropic import stream, uses

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coder")]


def test_a_command_is_asked_about_and_run_in_the_folder_that_it_names(kernel, use, project):
    for folder in ("build", "a b/build", "other"):
        (project / folder).mkdir(parents=True)
    use("shell", command="cd other")
    use("shell", asks=True, cmd="rm -r build", workdir="a b", timeout="120000", description="clean")
    assert (project / "build").exists() and not (project / "a b/build").exists()
    ask = kernel.row("select source, options from kernel.ask where reviewer_id is not null")
    assert ask.source == "cd './a b' || exit\nrm -r build" and ask.options["timeout"] == 120
    assert use("shell", command="pwd") == f"{project}/other\n"
    assert "Nothing ran" in use("shell", command="rm -r build", workdir="nowhere")
    assert "no argument 'folder'" in use("shell", command="rm -r build", folder="a b")


def test_a_read_in_a_folder_outside_the_project_asks(kj, anthropic, project, tmp_path):
    (tmp_path / "private").mkdir()
    (project / "link").symlink_to("../private")
    anthropic.will(stream(uses("shell", command="cat key", workdir="link")))
    assert kj.turn("go").failed_with(f"cd {tmp_path}/private", code=3)


def test_a_search_obeys_other_programs_flags(use, project):
    (project / "a.py").write_text("F(x)\nf(x)\nfx\nf(x)\n")
    (project / "a.txt").write_text("f(x)\n")
    flags = {"-i": "true", "type": "py", "literal": True, "head_limit": 2, "output_mode": "content"}
    assert use("grep", pattern="f(x)", **flags) == "a.py:1:F(x)\na.py:2:f(x)\n[There are more than the 2 asked for.]"
    assert use("grep", pattern="fx", type="go").startswith("[Nothing matches.]\n[No file fits the glob")
    assert use("grep", pattern="gx", type="py") == "[Nothing matches.]"
    assert use("grep", pattern="f.x", glob="*.txt, *.{c,py}", files_only=True, offset=0) == "a.py\na.txt"
    assert use("grep", pattern="f.x", output_mode="count", after=1) == "a.py:2\na.txt:1"


def test_another_programs_name_for_a_tool_runs_nothing_and_is_told_ours(use, project):
    assert "no tool named 'Bash'; use shell" in use("Bash", command="touch f")
    assert "no tool named 'WriteFile'; use write" in use("WriteFile", path="f", content="")
    assert "no tool named 'Edit'; use edit" in use("Edit", path="f")
    assert not (project / "f").exists()


def test_a_list_of_edits_is_made_in_order_and_all_or_none(kernel, use, project):
    (file := project / "a.py").write_bytes(b"one\r\ntwo\r\ntwo\r\n")
    first, every = {"oldText": "one", "newText": "1\nuno"}, {"old_string": "two", "new_string": 2, "replaceAll": "true"}
    told = use("edit", path="a.py", edits=[first, {"oldText": "two", "newText": "2"}])
    assert "no edit was made, since in edit 2, old_string is in the file more than once" in told
    assert "replace_all cannot go beside" in use("edit", path="a.py", edits=[first, every], replace_all=True)
    assert file.read_bytes() == b"one\r\ntwo\r\ntwo\r\n"

    use("edit", file_path="a.py", edits=[first, every, {"oldText": "uno", "newText": "eins"}])
    assert file.read_bytes() == b"1\r\neins\r\n2\r\n2\r\n"
    source = kernel.value("select source from kj.asks order by created_at desc limit 1")
    assert source == f"edit {file}\n-one\n+1\n+uno\nedit {file} everywhere\n-two\n+2\nedit {file}\n-uno\n+eins"


def test_edits_that_multiply_a_file_are_stopped_and_change_nothing(use, project):
    (project / "a.txt").write_text("a")
    edits = [{"old_string": "a", "new_string": "a" * 2000, "replace_all": True}] * 4
    assert "memory" in use("edit", path="a.txt", edits=edits)
    assert (project / "a.txt").read_text() == "a"
