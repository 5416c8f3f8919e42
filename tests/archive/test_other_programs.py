"""What Claude Code and Codex write today. The lines are model-written, in the shape of Codex 0.177's own."""

import json

import pytest

from kaijutsu.transcripts import formats
from tests.archive.test_readers import told

SESSION = {"type": "session_meta", "payload": {"id": "s1"}}


def jsonl(*records):
    return "\n".join(map(json.dumps, records)).encode()


def item(type, **fields):
    metadata = {"turn_id": "t1", **fields.pop("metadata", {})}
    payload = {"type": type, **fields, "internal_chat_message_metadata_passthrough": metadata}
    return {"type": "response_item", "payload": payload}


def message(role, text, **more):
    return item("message", role=role, content=[{"type": "input_text", "text": text}], **more)


def script(id, source):
    return item("custom_tool_call", name="exec", call_id=id, input=source)


def printed(id, text="Script completed\n"):
    return item("custom_tool_call_output", call_id=id, output=[{"type": "input_text", "text": text}])


def ended(id, status, turn="t1"):
    command = {"command": ["/bin/bash", "-lc", "make"], "aggregated_output": "no rule"}
    ran = {"type": "CommandExecution", "id": id, "status": status, **command}
    return {"type": "event_msg", "payload": {"type": "item_completed", "turn_id": turn, "item": ran}}


MAKE = "text(await tools.exec_command({cmd: 'make'}))"
ROLLOUT = jsonl(SESSION, message("user", "go"), script("c1", MAKE), ended("exec-1", "failed"), printed("c1"))
CALL = [("tool_call", "done", '{"command":"make"}'), ("tool_result", "error", "no rule")]


def typed(text, **more):
    return {"type": "user", "sessionId": "s1", "message": {"content": text}, **more}


def held(kernel, label):
    return [(block.kind, block.status, block.content) for block in kernel.blocks(label)]


def mirror(kj, program, name, **fields):
    event = json.dumps({"hook_event_name": name, "session_id": "s1", **fields}).encode()
    assert kj("mirror", program, "--timeout", 600, input=event).code == 0


@pytest.mark.parametrize("order", ["import", "mirror import", "import mirror import"])
def test_a_scripts_call_is_there_once_and_has_failed_however_it_came(kj, kernel, order):
    mirror(kj, "codex", "UserPromptSubmit", prompt="go")
    call = {"tool_name": "Bash", "tool_use_id": "exec-1", "tool_input": {"command": "make"}, "tool_response": "no rule"}
    for step in order.split():
        if step == "mirror":
            mirror(kj, "codex", "PostToolUse", **call)
        else:
            kj.json("import", "-", input=ROLLOUT)
    assert held(kernel, "codex-go") == [("text", "done", "go"), *CALL]
    version = kernel.value("select version from kj.context('codex-go')")
    kj.json("import", "-", input=ROLLOUT)
    assert kernel.value("select version from kj.context('codex-go')") == version


def test_what_the_first_release_imported_is_not_doubled(kj, kernel):
    """These are the keys that it gave."""
    notice = "<task-notification>done</task-notification>"
    earlier = {
        "codex": [
            ("user:text:4cd0e21a9a0795a1:1", "user", "text"),
            ("call:c1", "model", "tool_call"),
            ("result:c1", "tool", "tool_result"),
            ("call:c2", "model", "tool_call"),
            ("result:c2", "tool", "tool_result"),
        ],
        "claude": [("user:text:0792a2f73e82d6c2:1", "user", "text")],
    }
    for tool, rows in earlier.items():
        blocks = [{"key": key, "role": role, "kind": kind, "content": "old"} for key, role, kind in rows]
        kj.json("import-batch", json.dumps({"tool": tool, "heading": {"id": "s1", "label": tool}, "blocks": blocks}))
    for raw in (ROLLOUT + b"\n" + jsonl(script("c2", "text(1)"), printed("c2")), jsonl(typed(notice))):
        assert kj.json("import", "-", input=raw)["contexts"][0]["added"] == 0
    assert [status for _, status, _ in held(kernel, "codex")] == ["done", "done", "error", "done", "done"]


@pytest.mark.parametrize(
    ("lines", "keys"),
    [
        # A slow command is recorded after its script, and after those that wait for it.
        (
            [script("c1", MAKE), printed("c1"), script("c2", "tools.write_stdin()"), ended("e", "completed")],
            "call result",
        ),
        ([script("c1", MAKE), ended("e", "completed"), printed("c1", "Script failed\n")], "script call result printed"),
        ([script("c1", f"{MAKE}; tools.update_plan()"), ended("e", "completed")], "script call result"),
        ([script("c1", MAKE), printed("c1"), ended("e", "completed", turn="t2")], "script printed call result"),
        ([script("c1", "text(1 + 1)"), printed("c1")], "script printed"),
    ],
)
def test_a_script_is_kept_only_where_it_says_more_than_its_calls(lines, keys):
    [talk] = formats.read("any", jsonl(SESSION, *lines)).transcripts
    assert [block.key.partition(":")[0] for block in talk.blocks] == keys.split()


def test_a_direct_call_that_fails_after_its_output_is_an_error():
    call = item("function_call", name="exec_command", arguments="{}", call_id="c1")
    output = item("function_call_output", call_id="c1", output="Process running with session ID 7")
    [talk] = formats.read("any", jsonl(SESSION, call, output, ended("c1", "failed"))).transcripts
    assert [block.status for block in talk.blocks] == ["done", "error"]


def test_a_subagent_keeps_what_it_was_told_and_not_its_instructions_or_its_parents_history():
    session = {"id": "s2", "agent_path": "/root/scout", "subagent_history_start_ordinal": 2}
    task = [{"type": "input_text", "text": "NEW_TASK"}, {"type": "encrypted_content", "encrypted_content": "xx"}]
    lines = [
        {"type": "session_meta", "payload": session},
        message("user", "the parent's prompt"),
        item("additional_tools", tools=[{"description": "Runs a command in a shell."}]),
        message("developer", "You are Codex."),
        {"type": "inter_agent_communication_metadata", "payload": {"trigger_turn": True}},
        item("agent_message", author="/root", recipient="/root/scout", content=task),
        message("user", "A goal is set.", metadata={"content_item_metadata": [{"provenance": {"type": "harness"}}]}),
    ]
    reading = formats.read("any", jsonl(*({**line, "ordinal": n} for n, line in enumerate(lines))))
    assert told(reading.transcripts[0]) == [
        ("system", "notification", "NEW_TASK\n[Encrypted, so that only the provider can read it.]"),
        ("system", "notification", "A goal is set."),
    ]
    assert (reading.transcripts[0].heading.label, reading.problems) == ("codex-scout", [])
    assert reading.bookkeeping.total() == 4


@pytest.mark.parametrize(
    ("line", "role"),
    [
        (typed("<task-notification>done</task-notification>\nRead its output."), "system"),
        (typed("The build has ended.", origin={"kind": "task-notification"}), "system"),
        (typed("<local-command-stdout>Set model</local-command-stdout>"), "system"),
        (typed("<bash-stdout>ok</bash-stdout><bash-stderr></bash-stderr>"), "system"),
        (typed("[Request interrupted by user for tool use]"), "system"),
        (typed("<system-reminder>Mind.</system-reminder>\n"), "system"),
        (typed("<system-reminder>Mind.</system-reminder> fix it"), "user"),
        (typed("<bash-input>ls</bash-input>"), "user"),
        (typed("what is a <task-notification>?", origin={"kind": "human"}), "user"),
    ],
)
def test_only_what_the_user_typed_is_put_down_to_them(line, role):
    [block] = formats.read("any", jsonl(line)).transcripts[0].blocks
    assert (block.role, block.author) == (role, "claude" if role == "system" else None)


def test_hooks_make_no_context_of_an_internal_agent_and_no_prompt_of_a_notification(kj, kernel):
    notice = "<task-notification>done</task-notification>"
    mirror(kj, "claude", "UserPromptSubmit", prompt=notice)
    mirror(kj, "claude", "SubagentStop", agent_id="a1", agent_type="", last_assistant_message="run the tests")
    kj.json("import", "-", input=jsonl(typed(notice)))
    assert kernel.column("select label from kj.contexts") == ["claude-s1"]
    assert held(kernel, "claude-s1") == [("notification", "done", notice)]


def test_bookkeeping_is_counted_in_one_line_and_only_lost_words_are_warned_of(kj, project):
    new = [{"type": "new-state", "cwd": "/a b/c d/e f", "usd": 1}, {"type": "new-note", "note": "mend the cache next"}]
    (project / "s1.jsonl").write_bytes(jsonl(typed("hello"), {"type": "cost-state"}, *new, {"type": "x", "text": "好"}))
    (project / "deltas.jsonl").write_bytes(jsonl({"type": "file-history-delta"}))
    (journal := project / "s1/subagents/workflows/w/journal.jsonl").parent.mkdir(parents=True)
    journal.write_bytes(jsonl({"type": "launched"}, {"type": "result", "result": "All of it is done."}))
    ran = kj("import", project, "--json")
    *warnings, count = ran.err.splitlines()
    assert (ran.code, [line.split('"')[1] for line in warnings]) == (0, ["new-note", "x"])
    assert "5 records of bookkeeping" in count and json.loads(ran.out)["bookkeeping"]["new-state"] == 1
