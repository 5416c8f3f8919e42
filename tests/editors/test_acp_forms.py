"""Commands, questions, changed files and children, each in the protocol's own form."""

import json

import pytest
from acp import RequestError, schema

from kaijutsu.seats.editor.calls import Call
from kaijutsu.seats.editor.commands import OWN
from kaijutsu.seats.editor.diffs import Diffs
from kaijutsu.types.checkpoints import FileDiff
from kaijutsu.types.commands import OF_THE_CHAT
from tests.support.anthropic import runs, says, stream, uses
from tests.support.editor import Editor
from tests.support.waiting import eventually

PATCH = """*** Begin Patch
*** Update File: a.py
@@
 one
-two
+2
*** Add File: b.md
+new
*** End Patch"""


def asking(*choices):
    return stream(uses("ask", question="Tabs or spaces?", choices=list(choices)))


def answers(kernel):
    return kernel.rows("select state, reason from kj.asks where tool = 'ask' order by created_at")


def diffs(call):
    return [
        (c["path"].rpartition("/")[2], c.get("oldText"), c["newText"]) for c in call["content"] if c["type"] == "diff"
    ]


def test_a_patch_names_what_it_moves_and_deletes_and_a_malformed_one_is_only_a_call():
    moves = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n*** Delete File: c\n*** End Patch"
    started = Call(1, "apply_patch", json.dumps({"input": moves}), "/p").started("pending")
    assert [place.path for place in started.locations] == ["/p/b", "/p/c"]
    assert "move a to b\ndelete c" in started.content[0].content.text
    for arguments in ('{"input": "nonsense"}', '{"input": 3}', "{}", "[", "null"):
        assert Call(1, "apply_patch", arguments, "/p").started("pending").content is None


def test_a_file_with_no_hunk_to_draw_is_still_named():
    large = FileDiff("large", "added", "@@ -0,0 +1 @@\n+" + "x" * 500_000)
    gone = FileDiff("gone", "deleted", "--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n--- x\n")
    shown = Diffs.of_files("/p", [large, FileDiff("blob", "modified", "GIT binary patch\n"), gone])
    assert [(hunk.path, hunk.old_text, hunk.new_text) for hunk in shown.hunks] == [("/p/gone", "-- x\n", "")]
    assert shown.remarks == ["added large, too large to show; see `kj diff`", "modified blob", "deleted gone"]


@pytest.mark.slow
def test_tasks_reads_patches_and_the_built_in_commands(model, kj, kernel, project):
    (project / "a.py").write_text("one\ntwo\n")
    (project / "other").write_text("else\n")
    (project / ".claude/commands").mkdir(parents=True)
    (project / ".claude/commands/diff.md").write_text("Theirs.")
    model.will(
        stream(uses("tasks", tasks=["[>] Read", "[ ] Patch", "[ ] Dropped"])),
        stream(uses("read", path="a.py"), uses("read", path="missing"), uses("read", path="other")),
        stream(uses("apply_patch", input=PATCH)),
        stream(uses("tasks", tasks=["[x] Read", "[>] Patch"])),
        stream(runs("echo made > c")),
    )
    with Editor() as editor:
        session = editor.new(project)
        [menu] = eventually(lambda: editor.updates("available_commands_update"))
        assert {each["name"] for each in menu["availableCommands"]} == {"project:diff", "init", *OWN}
        assert OWN.keys() < OF_THE_CHAT
        kernel.run("select kj.bind(%s, 'apply_patch')", session)
        ended = editor.prompt(session, "go")
        editor.question().choose("once")
        assert ended() == "end_turn"
        assert [(entry["content"], entry["status"]) for entry in editor.updates("plan")[-1]["entries"]] == [
            ("Read", "completed"),
            ("Patch", "in_progress"),
        ]
        _, first, missing, other, patch, _, _, changed = editor.calls()
        assert [call["status"] for call in (first, missing, other)] == ["completed", "failed", "completed"]
        assert "two" in json.dumps(first["content"]) and "else" in json.dumps(other["content"])
        assert diffs(patch) == [("a.py", "one\ntwo\n", "one\n2\n"), ("b.md", None, "new\n")]
        assert diffs(changed) == [*diffs(patch), ("c", None, "made\n")]

        def typed(line):
            assert editor.prompt(session, line)() == "end_turn"
            return editor.text()

        requests = len(model.requests)
        typed("/diff")
        assert diffs(editor.calls()[0]) == diffs(changed)
        assert "6 calls" in typed("/cost") and "tokens" in typed("/context")
        assert "is now fake/other" in typed("/model fake/other") and "is fake/other" in typed("/model")
        assert "a.py" in typed("/rewind") and "Made copy." in typed("/fork copy")
        assert "Undid turn" in typed("/undo") and (project / "a.py").read_text() == "one\ntwo\n"
        for wrong, why in (("/cost now", "takes nothing"), ("/diff '", "not a command"), ("/copy", "only in the chat")):
            with pytest.raises(RequestError, match=why):
                typed(wrong)
        assert len(model.requests) == requests
        typed("/plan think")
        assert editor.updates("current_mode_update")[0]["currentModeId"] == "plan"
        assert "think" in json.dumps(model.requests[-1]["messages"]) and "is off" in typed("/plan")


@pytest.mark.slow
def test_a_question_is_a_form_where_the_editor_has_them(model, kj, kernel, project):
    model.will(asking("tabs", "spaces"), asking(), asking(), asking())
    with Editor(abilities={"elicitation": {"form": {}}}) as editor:
        session = editor.new(project)
        ended = editor.prompt(session, "go")
        message, mode = (question := editor.question()).subject
        choices = mode.requested_schema.properties["choice"].one_of
        assert (message, [choice.const for choice in choices]) == ("Tabs or spaces?", ["tabs", "spaces"])
        question.reply.set_result(schema.AcceptElicitationResponse(content={"choice": "spaces", "answer": "four"}))
        editor.question().reply.set_result(schema.DeclineElicitationResponse())
        question = editor.question()
        kj.json("ledger", "answer", kj.json("ledger", "list")[0]["id"], "elsewhere")
        assert question.is_withdrawn.wait(60)
        editor.question().reply.set_result(schema.CancelElicitationResponse())
        assert ended() == "end_turn" and "Your next message is the answer" in editor.text()
        assert editor.prompt(session, "later")() == "end_turn" and editor.text() == "ok"
    assert answers(kernel) == [
        ("allowed", "spaces\nfour"),
        ("denied", None),
        ("allowed", "elsewhere"),
        ("allowed", "later"),
    ]


@pytest.mark.slow
def test_without_forms_choices_are_buttons_and_words_are_the_next_prompt(model, kernel, project):
    model.will(asking("8", "1"), asking("tabs", "spaces"), asking())
    with Editor() as editor:
        session = editor.new(project)
        ended = editor.prompt(session, "go")
        editor.question().choose("choice-2")
        editor.question().choose("words")
        assert ended() == "end_turn"
        assert editor.prompt(session, "/cost")() == "end_turn"
        assert editor.prompt(session, "2")() == "end_turn" and editor.text().count("Tabs or spaces?") == 1
        assert editor.prompt(session, "neither")() == "end_turn" and editor.text() == "ok"
    assert [reason for _, reason in answers(kernel)] == ["1", "spaces", "neither"]


@pytest.mark.slow
def test_a_child_is_a_session_that_can_be_watched_and_cancelled(model, kernel, project):
    def of(session, kind):
        sent = [message["params"] for message in editor.wire if message.get("method") == "session/update"]
        return [m["update"] for m in sent if m["sessionId"] == session and m["update"]["sessionUpdate"] == kind]

    def states():
        return [update["state"] for update in of(session, "subagent_update") if "state" in update]

    model.will(
        stream(uses("delegate", prompt="Look.", name="scout")),
        stream(says("Seen.")),
        stream(uses("delegate", prompt="Again.", name="scout")),
        stream(runs("touch x")),
    )
    with Editor(abilities={"subagents": {}}) as editor:
        session = editor.new(project)
        ended = editor.prompt(session, "go")
        assert "scout" in json.dumps(editor.question().subject.model_dump())
        announced = of(session, "subagent_update")[0]
        child = announced["sessionId"]
        assert (announced["title"], announced["capabilities"]) == ("scout", {"cancel": {}})
        eventually(lambda: states()[-1] == {"state": "requires_action"})
        editor.call("cancel", session_id=child)
        assert ended() == "end_turn"
        eventually(lambda: states()[-1] == {"state": "idle", "stopReason": "cancelled"})

        for _ in ("live", "loaded"):
            jobs = [(job["senderSessionId"], job["content"][0]["text"]) for job in of(child, "session_message")]
            assert jobs == [(session, "Look."), (session, "Again.")]
            assert "".join(chunk["content"]["text"] for chunk in of(child, "agent_message_chunk")) == "Seen."
            links = [call["content"][0] for call in editor.calls() if call["name"] == "delegate"]
            assert links == [{"type": "session", "sessionId": child}] * 2
            editor.wire.clear()
            editor.load(session, project)
    with Editor() as editor:
        editor.load(session, project)
        assert not editor.updates("subagent_update") and "Seen." in json.dumps(editor.calls())
