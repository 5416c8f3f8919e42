import json

import pytest

from kaijutsu.cluster import hooks, servers
from kaijutsu.cluster.home import Home
from kaijutsu.types.errors import KjError
from kaijutsu.types.servers import Launch


def entry(written):
    return '{"mcpServers": {\n"good": {"command": "x"},\n"it":\n' + written + "}}"


def test_other_clients_files_are_read_as_they_mean_them():
    local, remote, old = servers.parse(
        """{ // mine
        "inputs": [{"id": 1}, {"id": 2}],
        "servers": {
          "My Files": {"command": "a//b", "args": ["/* x */", 8080, ",]",], "env": {"DEBUG": true}, "timeout": 30000},
          /* "off": {}, */
          "remote": {"type": "streamable-http", "serverUrl": "https://example.com/sse", "timeout": 3600},
          "old": {"url": "https://example.com/sse?x", "enabled": false, "alwaysAllow": []},
        }}""",
        "mcp.json",
    )
    assert local.launch == Launch("stdio", "a//b", ["/* x */", "8080", ",]"], {"DEBUG": "true"})
    assert (local.name, local.seconds, remote.seconds, remote.launch.transport) == ("My_Files", 30, 3600, "http")
    assert (old.launch.transport, old.disabled, old.ignored) == ("sse", True, ["alwaysAllow"])


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("", "line 1: it is not valid JSON"),
        ('/* a\nb */ {"mcpServers": {\n"a": {"command": "C:\\x"}}}', "line 3: it is not valid JSON"),
        ('{"mcpservers": {}}', 'line 1: it must hold one "mcpServers"'),
        ('{\n"mcpServers": []}', "line 2: it must hold"),
        (entry('{"command": "x",\n"args": "-y"}'), "line 5: it.args: expected `array | null`"),
        (entry('{"command": "x",\n"timeout": 0}'), "line 5: it.timeout"),
        (entry('{"command": "x",\n"command": "y"}'), 'line 5: "command" is given twice'),
        (entry('{"command": "x", "url": "http://a"}'), "line 3: .* either"),
        (entry('{"url": "example.com"}'), "line 4: the url"),
        (entry('{"url": "http://a", "type": "ws"}'), "line 4: the type"),
        (entry('{"command": "\\u0000"}'), "line 3: .* NUL"),
        (entry('"npx"'), "line 3: it: expected `object`"),
        ('{"mcpServers": {"a.b": {"command": "x"},\n"a b": {"command": "x"}}}', "line 2: .* the same names"),
        ("[" * 100_000, "too deep"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_in_mcp_json_is_named_by_its_line(text, told):
    with pytest.raises(KjError, match=told):
        servers.parse(text, "mcp.json")


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('[before.b]\naction = "allow"', "line 4: b: action"),
        ('[before.b]\ntools = "shell"\naction = "ask"', 'line 4: b: "tools" is not one of'),
        ('[before.b]\naction = "ask"\nsource = "("', "line 5: .* not a regular expression"),
        ('[before.b]\naction = "ask"\nsource = "(?au)x"', "line 5: .* not a regular expression"),
        ('[before.b]\naction = "ask"\nsource = "(?V0V1)x"', "line 5: .* not a regular expression"),
        ('[before.b]\naction = "ask"\nsource = "((a{99}[)]){99}){99,}"', "line 5: .* repeats too much"),
        (f'[before.b]\naction = "ask"\nsource = "{"(" * 20}a{")+" * 20}"', "line 5: .* repeats too much"),
        pytest.param(f'[before.b]\naction = "ask"\nsource = "{"(" * 2000}"', "line 5: .* not a regular", id="deep"),
        pytest.param(f"[before.b]\ntool = {'[' * 2000}", "cannot be read as TOML", id="deep TOML"),
        ('[before.b]\naction = "ask"\nsource = "\\brm\\b"', "line 5: .* 'single quotes'"),
        ('[before.b]\naction = "ask"\noutput = "x"', "line 5: .* no output before"),
        ('[before.b]\nrun = " "', "line 4: b: run is blank"),
        ('[before.b]\nsource = "x"', "line 3: .* either an action"),
        ('[after.a]\naction = "ask"', "line 3: .* is taken"),
        ('[before.scorer]\naction = "ask"', "line 3: .* is taken"),
        ('[befor.b]\naction = "ask"', 'line 3: "befor" is not'),
        ('[after]\naction = "ask"', "line 3: .* needs a name"),
        ('[before.b]\nrun = "x', "line 4: it is not valid TOML"),
    ],
)
def test_a_fault_in_hooks_toml_is_named_by_its_line(text, told):
    with pytest.raises(KjError, match=told):
        hooks.parse(f'[before.a]\naction = "log"\n{text}', "hooks.toml")


def test_the_last_good_file_is_kept_on_disk_until_the_file_is_removed(tmp_path):
    home = Home(tmp_path)
    servers.seed(home)
    assert servers.load(home).entries == [] and servers.load(home).problem is None
    servers.path(home).write_text(json.dumps({"mcpServers": {"a": {"command": "x"}}}), "utf-16")
    good = servers.load(home).entries
    servers.path(home).write_bytes(b'{\n"caf\xe9"')
    servers.parse.cache_clear()
    assert servers.load(home).entries == good != []
    assert "line 2 is not UTF-8; its last good version" in servers.load(home).complaint().message
    servers.path(home).unlink()
    assert servers.load(home).entries == []
    servers.path(home).mkdir()
    assert servers.load(home).entries == [] and "no earlier good version" in servers.load(home).complaint().message


def test_long_repeats_side_by_side_are_not_taken_for_nested_ones():
    pattern = r"\({40}[0-9a-f]{64}(\w{200}|x{,9999999})+\){40}" * 20
    [hook] = hooks.parse(f"[before.a]\naction = 'ask'\nsource = '{pattern}'", "hooks.toml")
    assert hook.source == pattern
