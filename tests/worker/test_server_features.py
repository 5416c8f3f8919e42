"""Older and looser servers, and what servers offer besides tools: prompts, resources and roots."""

import json
import sys

import pytest

from tests.support import asking_server
from tests.support.mcp_server import text, tool
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coder")]


def names(anthropic):
    return [sent["name"] for sent in anthropic.requests[-1]["tools"] if sent["name"].startswith("mcp__")]


@pytest.mark.parametrize("reaction", ["exit", "ignore"])
def test_a_server_that_cannot_take_the_newer_handshake_is_sent_it_once(kj, configure, fake, use, received, reaction):
    # The SDK by itself would wait ten seconds for an answer.
    configure(fake=fake(env={"AT_DISCOVER": reaction}, startupTimeout=9))
    assert "stopped before it answered" in use("mcp__fake__die")
    assert "cwd" in use("mcp__fake__peek")
    assert [call["tool"] for call in received()] == ["discover", "die", "peek"]
    assert kj.json("server", "restart", "fake")[0]["state"] == "ready"
    assert [call["tool"] for call in received()].count("discover") == 2


def test_loose_entries_and_empty_claims_cost_no_tool(kernel, anthropic, configure, fake, use):
    loose = [
        {"name": "bare", "inputSchema": {}},
        {"name": "none", "description": 7, "annotations": {"readOnlyHint": "yes"}, "outputSchema": {"type": "array"}},
        {"name": "odd", "inputSchema": {"type": ["object", "null"], "properties": {"a": True}, "required": True}},
        {"name": "listed", "inputSchema": {"type": "object", "properties": []}, "icons": "none"},
        {"description": "no name"},
        None,
    ]
    configure(fake=fake(more=loose, env={"CLAIMS": "tools prompts resources"}))
    assert use("mcp__fake__odd", a=[1]) == 'odd {"a": [1]}'
    assert len(names(anthropic)) == 8 + 4 and use("mcp__fake__none") == "none {}"
    assert kernel.value("select effect from kj.server_tools where own_name = 'none'") == "unknown"


def test_structured_content_is_shown_once(configure, fake, use):
    def given(texts, structured):
        return use("mcp__fake__give", content=list(map(text, texts)), structuredContent=structured)

    configure(fake=fake())
    assert given(["2 birds."], {"names": ["heron"]}) == '2 birds.\n{"names": ["heron"]}'
    assert given(['{\n "n": 1}'], {"n": 1}) == '{\n "n": 1}'
    assert given(["a", "2"], {"result": ["a", 2]}) == "a\n2"
    assert given(["a"], {"result": ["a", "b"]}) == 'a\n{"result": ["a", "b"]}'
    assert use("mcp__fake__give", structuredContent={"n": 1}) == '{"n": 1}'


def test_each_folder_is_the_root_of_a_session_of_its_own(kj, tmp_path, project, configure, fake, use, received):
    def roots(server, context="main"):
        return json.loads(use(f"mcp__{server}__request", context, method="roots/list"))

    (other := tmp_path / "an other").mkdir()
    kj.json("context", "create", "there", "--type", "coder", "--model", "fake/claude-sonnet-5", "--cwd", other)
    more = [tool("request")]
    configure(
        fake=fake(more=more),
        placed=fake(str(other), more=more),
        told=fake(str(other), more=more, roots=True),
        untold=fake(more=more, roots=False),
    )
    here = {"roots": [{"uri": project.as_uri(), "name": project.name}]}
    assert roots("fake") == here
    assert roots("fake", "there")["roots"] == [{"uri": other.as_uri(), "name": "an other"}]
    assert roots("fake") == here
    first, second, third = (call["pid"] for call in received())
    assert first == third != second
    assert roots("told") == here
    assert roots("placed")["message"] == roots("untold")["message"] == "List roots not supported"


def test_resources_are_read_through_the_gate(kj, kernel, home, anthropic, configure, use):
    configure("", trips={"command": sys.executable, "args": [asking_server.__file__]})
    eventually(lambda: kernel.column("select state from kj.servers") == ["ready"])
    listed = use("mcp__trips__read_resource", asks=True)
    assert "trips://home  home: Where we start" in listed and "trips://weather/{city}" in listed
    home.policy.write_text('allow = ["mcp trips resources/read"]')
    assert use("mcp__trips__read_resource", uri="trips://weather/Oslo") == "[trips://weather/Oslo]\nRain in Oslo"
    assert use("mcp__trips__read_resource", uri="trips://nowhere").startswith("[The server refused it")
    kj.json("binding", "remove", "main", "mcp")
    assert "loadout" in use("mcp__trips__read_resource", uri="trips://home") and names(anthropic) == []


def test_prompts_are_commands(kj, kernel, home, anthropic, configure):
    def expanded(typed):
        return kj.json("command", "expand", typed)["prompt"]

    configure(trips={"command": sys.executable, "args": [asking_server.__file__]}, down={"command": "false"})
    # The server has yet to start.
    assert expanded("/trips:plan Oslo") == "Plan a trip to Oslo, with anything."
    assert "The server down is failing: it exited" in kj("command", "expand", "/down:plan").err
    [listed] = [each for each in kj.json("command", "list") if each["source"] == "mcp"]
    assert (listed["name"], listed["hint"], listed["description"]) == ("trips:plan", "<city> [wishes]", "Plan a trip")

    assert expanded("/trips:plan 'New York' Ann's  view") == "Plan a trip to New York, with Ann's  view."
    assert expanded('/mcp__trips__plan wishes="a=b c" Oslo') == "Plan a trip to Oslo, with a=b c."
    assert kj("command", "expand", "/trips:plan").failed_with("needs city", 2)
    assert kj("command", "expand", "/trips:plan city=a wishes=b c").failed_with("no argument for c", 2)
    assert kj("command", "expand", "/trips:plam").failed_with("did you mean /trips:plan", 2)
    assert kj("command", "expand", "/trips:plan Atlantis").failed_with("/trips:plan failed")
    assert kernel.rows("select from kernel.prompt_request") == []
    with pytest.raises(Exception, match="has no prompt") as refused:
        kernel.run("select kj.request_prompt('trips', 'other', '{}')")
    assert refused.value.sqlstate == "KJB03"

    (mine := home.config / "commands/trips/plan.md").parent.mkdir(parents=True)
    mine.write_text("Stay at home.")
    assert expanded("/trips:plan") == "Stay at home."
    assert expanded("/mcp:trips:plan Oslo").startswith("Plan a trip")


def test_a_prompt_is_called_through_the_api(api, configure):
    configure(trips={"command": sys.executable, "args": [asking_server.__file__]})
    argv = ["command", "expand", "--context", "main", "/trips:plan Oslo"]
    assert api.http(timeout=120).post("/v1/kj", json={"argv": argv}).json()["prompt"].startswith("Plan a trip to Oslo")


def test_a_prompt_is_not_called_by_a_model_or_after_a_restore(kj, kernel):
    kernel.run("""
        insert into kernel.server (name, transport, digest, state, changed_at, prompts)
        values ('trips', 'stdio', '', 'ready', now(), '[{"name": "plan", "description": "", "arguments": []}]')
    """)
    kernel.run("select kj.create_context('room')")
    request = "select kj.request_prompt('trips', 'plan', '{}', '/')"
    with pytest.raises(Exception, match="cannot call a server's prompt"), kernel.acting("room"):
        kernel.run(request)
    kernel.run(request)
    kernel.run("select kj.settle_restored()")
    assert kernel.rows("select from kj_worker.claim_prompts('{trips}')") == []
