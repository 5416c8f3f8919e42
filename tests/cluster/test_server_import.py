import json

import pytest

from kaijutsu.cluster import server_import
from kaijutsu.types.errors import KjError


@pytest.fixture
def imported(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))

    def read(name, whole, *files):
        for path in (tmp_path / each for each in (*files, name)):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(whole, indent=1))
        return server_import.read(tmp_path / name, name)

    return read


def test_the_servers_of_claude_codes_projects(imported, tmp_path):
    script, same = {"command": "python", "args": ["db.py"]}, {"command": "npx", "args": ["-y", "@a/b"]}
    projects = {
        str(tmp_path / "shop"): {"mcpServers": {"db": script, "docs": same}},
        str(tmp_path / "blog"): {"mcpServers": {"db": script, "docs": same}, "disabledMcpServers": ["db"]},
        str(tmp_path / "idle"): {"mcpServers": {}},
    }
    entries, remarks = imported(".claude.json", {"projects": projects}, "shop/db.py", "blog/db.py")
    assert entries == {
        "db": script | {"cwd": str(tmp_path / "shop")},
        "docs": same,
        "db-blog": script | {"cwd": str(tmp_path / "blog"), "disabled": True},
    }
    assert remarks[-1] == f"db was for the project {tmp_path}/blog, and now serves every context, as db-blog."


@pytest.mark.parametrize("file", ["app/.mcp.json", "app/.cursor/mcp.json"])
@pytest.mark.parametrize(
    ("entry", "cwd"),
    [
        ({"command": "./tools/run.sh"}, "app"),
        ({"command": "node", "args": ["--config=tools/run.sh"]}, "app"),
        ({"command": "python", "args": ["-m", "tools.server"]}, "app"),
        ({"command": "make", "cwd": "tools"}, "app/tools"),
        ({"command": "npx", "args": ["tools", "@scope/name", "/"]}, None),
    ],
)
def test_a_server_starts_in_its_project_only_if_it_names_something_there(imported, tmp_path, file, entry, cwd):
    entries, _ = imported(file, {"mcpServers": {"s": entry}}, "app/tools/run.sh")
    assert entries["s"].get("cwd") == (cwd and str(tmp_path / cwd))


def test_a_users_own_file_gives_no_server_their_home(imported):
    entry = {"command": "npx", "args": ["files", "."]}
    assert imported(".cursor/mcp.json", {"mcpServers": {"s": entry}}) == ({"s": entry}, [])


def test_other_clients_forms_and_one_entry_that_cannot_be_used(imported):
    written = {
        "copilot": {"type": "local", "command": "a", "tools": ["*"]},
        "opencode": {"type": "local", "command": ["b", "-x"], "environment": {"K": "v"}},
        "far": {"type": "remote", "url": "https://example.com/mcp", "oauth": False},
        "socket": {"type": "ws", "url": "wss://example.com"},
    }
    entries, [remark] = imported("opencode.json", {"mcp": written})
    assert list(entries) == ["copilot", "opencode", "far"] and remark.startswith("Left out: opencode.json line 26")
    assert entries["opencode"] == {"type": "local", "command": "b", "args": ["-x"], "env": {"K": "v"}}


@pytest.mark.parametrize(("whole", "told"), [([], "has no servers"), ({"servers": {"s": 7}}, "line 3")])
def test_a_file_with_nothing_to_import_is_refused(imported, whole, told):
    with pytest.raises(KjError, match=told):
        imported("theirs.json", whole)
