"""Calls written for other programs' tools, through a real worker and the gate."""

import pytest

from tests.support.anthropic import stream, uses

pytestmark = pytest.mark.usefixtures("coder")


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
    assert use("grep", pattern="fx", type="go") == "[Nothing matches.]"
