"""Guides on their way into requests, through a real worker."""

import json

import pytest

from kaijutsu.cluster import rc
from kaijutsu.host import bash
from tests.support.anthropic import stream, uses

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coder")]

# What a script of the user's own may do, as those that used to ship did.
SCRIPTS = [
    """{ echo "The project's AGENTS.md says:"; cat AGENTS.md; } | kj block instruct . guide --content -""",
    """kj block instruct . guide --content "The project's AGENTS.md says:"
    kj block instruct . guide-text --content - < AGENTS.md""",
]


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def sent(kj, anthropic):
    def after_attach():
        kj.json("rc", "run", "main", "attach")
        kj.turn("go")
        return json.dumps(anthropic.requests[-1])

    return after_attach


def test_a_guide_follows_its_file_and_needs_no_shell(kj, sent, project, monkeypatch):
    monkeypatch.setattr(bash, "standing_by", None)
    put(project, {"AGENTS.md": "Heron @gone.md"})
    assert sent().count("Heron") == 1 and sent().count("Heron") == 1
    [notice] = [b["content"] for b in kj.json("block", "list", "main") if "aside" in (b["detail"] or {})]
    assert notice == "gone.md, which AGENTS.md imports, was left out: there is no such file."
    (project / "AGENTS.md").unlink()
    assert "Heron" not in sent()
    put(project, {"CLAUDE.md": "Plover"})
    assert kj.json("context", "guide", "main") == ["CLAUDE.md"] and "Plover" in sent()


@pytest.mark.parametrize("script", SCRIPTS)
def test_an_edited_script_still_runs_and_what_it_gave_is_not_given_twice(sent, home, project, script):
    put(project, {"AGENTS.md": "Heron"})
    (home.rc / "_shared/project.sh").write_text(script)
    assert sent().count("Heron") == 1
    rc.reseed(home.rc, ["_shared/project.sh"])
    request = sent()
    assert request.count("Heron") == request.count("AGENTS.md says") == 1


def test_a_persons_own_instruction_is_not_withdrawn(kj, sent):
    kj.json("block", "instruct", "main", "guide", "--content", "Heron")
    assert "Heron" in sent()


def test_a_nested_guide_joins_once_and_keeps_the_prefix_also_in_a_fork(kj, use, anthropic, project):
    kj.turn("hello")
    put(project, {"web/AGENTS.md": "Plover", "web/ui/CLAUDE.md": "Tern", "web/ui/a.js": "1", "db/AGENTS.md": "Wren"})
    put(project, {"node_modules/x/AGENTS.md": "Cuckoo", "node_modules/x/a.js": "1"})
    use("read", path="web/ui/a.js")
    use("read", path="node_modules/x/a.js")
    kj.json("fork", "main", "--name", "child")
    use("read", "child", path="web/ui/a.js")
    assert "Wren" not in json.dumps(anthropic.requests[-1])
    use("shell", "child", command="cd web && ls ../db/")
    last = json.dumps(anthropic.requests[-1])
    assert [last.count(bird) for bird in ("Plover", "Tern", "Wren", "Cuckoo")] == [1, 1, 1, 0]
    assert last.index("Plover") < last.index("Tern") and "For work under web, web/AGENTS.md says" in last

    def parts(request):
        return [part | {"cache_control": None} for message in request["messages"] for part in message["content"]]

    for before, after in zip(anthropic.requests, anthropic.requests[1:], strict=False):
        assert before["system"] == after["system"] and parts(after)[: len(parts(before))] == parts(before)


def test_a_compacted_fork_gets_a_nested_guide_again_and_its_scribe_is_told_the_tools(kj, use, anthropic, project):
    put(project, {"web/AGENTS.md": "Plover", "web/a.js": "1"})
    use("read", path="web/a.js")
    kj.turn("next")
    kj.json("fork", "main", "--name", "thin", "--compact")
    assert "tool_call read]" in json.dumps(anthropic.requests[-1])
    use("read", "thin", path="web/a.js")
    assert json.dumps(anthropic.requests[-1]).count("Plover") == 1


def test_a_type_without_guides_gets_no_nested_one(kj, use, anthropic, project):
    put(project, {"web/AGENTS.md": "Plover", "web/a.js": "1"})
    kj.json("context", "create", "plain", "--type", "toolie", "--model", "fake/claude-sonnet-5")
    use("read", "plain", path="web/a.js")
    assert "Plover" not in json.dumps(anthropic.requests[-1])


def test_reads_that_run_together_bring_a_guide_once_and_after_their_results(kj, anthropic, project):
    put(project, {"web/AGENTS.md": "Plover", "web/a": "1", "web/b": "2"})
    anthropic.will(stream(*(uses("read", path=f"web/{name}") for name in "ab")))
    assert kj.turn("go").code == 0
    parts = anthropic.requests[-1]["messages"][-1]["content"]
    assert [part["type"] for part in parts] == ["tool_result", "tool_result", "text"] and "Plover" in parts[2]["text"]


def test_a_patch_brings_the_guide_of_a_folder_that_it_changes(use, anthropic, project):
    put(project, {"web/AGENTS.md": "Plover"})
    use("apply_patch", input="*** Begin Patch\n*** Add File: web/a\n+1\n*** End Patch")
    assert (project / "web/a").exists() and "Plover" in json.dumps(anthropic.requests[-1])
