import pytest

from kaijutsu.tools import agents
from tests.support.trees import put


def agent(project, front, encoding="utf-8", ending="\n"):
    put(
        project,
        {".claude/agents/file.md": f"---\nname: 'a'\n{front}\n---\nBody\n".replace("\n", ending).encode(encoding)},
    )
    return agents.find(str(project), "a")


@pytest.mark.parametrize(
    ("front", "tools"),
    [
        ("", None),
        ('tools: "*"', None),
        ("tools:", []),
        ("tools: []", []),
        ("tools: Read, MultiEdit, WebFetch, Unknown  # Bash", ["read", "edit", "fetch"]),
        ('tools: ["Grep", "Bash(git log:*)"]\nmodel: inherit', ["grep", "shell:read"]),
        ("tools:\n  - Task\n\n  - mcp__db__*\ndescription: use: Bash", ["delegate", "mcp__db"]),
    ],
)
def test_tools_are_read_as_people_write_them(project, front, tools):
    assert agent(project, front).tools == tools


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_a_file_from_windows_is_the_same(project, encoding, ending):
    found = agent(project, "disallowedTools: Write\npermissionMode: plan\nmodel: haiku", encoding, ending)
    assert found == agents.Agent("Body", None, ["write"], "haiku", True)


def test_a_broken_file_is_named_and_a_link_out_of_the_project_is_not_read(project, tmp_path):
    put(project, {".claude/agents/bare.md": "tools: Read"})
    put(tmp_path, {"secret.md": "---\n---\nsecret"})
    (project / ".claude/agents/link.md").symlink_to(tmp_path / "secret.md")
    assert agents.find(str(project), "link") is None
    with pytest.raises(ValueError, match=r"bare\.md cannot be used"):
        agents.find(str(project), "bare")


@pytest.mark.parametrize(
    "front",
    [
        "  tools: Read\n  disallowedTools: Write",
        "tools : Read\n'disallowedTools': Write",
        "tools:\n# few\n  - Read\ndisallowedTools:\n# never\n  - Write",
        "allowed-tools: Read\ndisallowed_tools: Write",
    ],
)
def test_no_spelling_of_a_limit_is_passed_over(project, front):
    put(project, {".claude/agents/a.md": f"---\n{front}\n---\n"})
    found = agents.find(str(project), "a")
    assert (found.tools, found.without) == (["read"], ["write"])
