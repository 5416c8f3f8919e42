import asyncio
import base64
import json
import sys
import threading
from types import SimpleNamespace

import pytest
from acp import RequestError, schema

from kaijutsu.seats.editor.session import Session
from kaijutsu.seats.editor.thread import Thread
from kaijutsu.verbs import context, turn
from kaijutsu.verbs.clients import connect
from tests.support import mcp_server
from tests.support.anthropic import Status, calls, error, runs, says, stream, thinks, uses
from tests.support.editor import Editor
from tests.support.waiting import eventually, is_gone


def using(tool, **arguments):
    return stream(uses(tool, **arguments))


def picture(raw):
    return schema.ImageContentBlock(data=base64.b64encode(raw).decode(), mime_type="image/png")


def asks(kernel):
    return kernel.column("select state from kj.asks where reviewer is not null order by created_at")


@pytest.mark.slow
def test_what_sonnet_says_between_calls_is_a_message_and_no_thought(model, kj, project):
    kj.json("cast", "set", "coder", "fake/claude-sonnet-5-5")
    model.will(stream(thinks("", "hidden"), thinks("Looking.", "update"), runs("pwd")))
    with Editor() as editor:
        assert editor.prompt(editor.new(project), "go")() == "end_turn"
        assert (editor.text(), editor.text("agent_thought_chunk")) == ("Looking.ok", "")


def test_a_session_from_its_first_prompt_to_its_reloading(model, kj, kernel, project):
    kj.json("character", "create", "aoi", "--kind", "model")
    (project / "a.py").write_text("one\ntwo\n")
    last = "".join(f"line {n}\n" for n in range(400))
    whole = f"Looking.{last}\n\n> Changed a.py, b.md (new).\n\n"
    with Editor("--character", "aoi") as editor:
        assert (
            editor.hello.agent_capabilities.load_session and editor.hello.agent_capabilities.session_capabilities.list
        )
        session = editor.new(project)
        assert kernel.row("select performer, cwd, type from kj.context(%s)", session) == ("aoi", str(project), "coder")
        assert kernel.rows("select character, seat, context_id::text from kj.roster") == [("hajime", "acp", session)]

        model.will(
            stream(thinks("Hm.", "sig"), says("Looking."), calls('{"command": "task add . Rename"}', name="kj")),
            using("edit", path="a.py", old_string="two", new_string="2"),
            using("write", path="b.md", content="new\n"),
            stream(runs("echo '```'; false")),
            stream(says(last)),
        )
        inside = schema.TextResourceContents(uri="file:///x/a%20b.py#L1:2", text="inside")
        file = schema.EmbeddedResourceContentBlock(resource=inside)
        assert editor.prompt(session, "Fix", file, ".", picture(mcp_server.PNG))() == "end_turn"
        assert "result" in editor.wire[-1] and editor.text() == whole
        assert editor.text("agent_thought_chunk") == "Hm." and editor.text("user_message_chunk") == ""
        sent = json.dumps(model.requests[0]["messages"])
        assert r"Fix /x/a b.py#L1:2.\n\n<file path=\"/x/a b.py#L1:2\">\ninside" in sent and '"image/png"' in sent

        _, edit, write, shell, _ = live = editor.calls()
        assert [call["status"] for call in live] == ["completed"] * 3 + ["failed", "completed"]
        diff = {"type": "diff", "path": str(project / "a.py"), "oldText": "one\ntwo\n", "newText": "one\n2\n"}
        assert (edit["kind"], edit["content"]) == ("edit", [diff])
        assert write["content"][0] == {"type": "diff", "path": str(project / "b.md"), "newText": "new\n"}
        assert shell["kind"] == "execute" and shell["content"][0]["content"]["text"].startswith("````\n```\n")
        assert editor.updates("plan")[-1]["entries"] == [
            {"content": "Rename", "priority": "medium", "status": "pending"}
        ]
        usage, info = editor.updates("usage_update")[-1], kj.json("context", "info", session)
        assert (usage["used"], usage["size"]) == (info["window_used"], info["context_window"])

        kj.json("task", "set", session, kj.json("task", "list", session)[0]["id"], "done")
        eventually(lambda: editor.updates("plan")[-1]["entries"][0]["status"] == "completed")
        editor.call("set_session_mode", session_id=session, mode_id="plan")
        eventually(lambda: editor.updates("current_mode_update"))
        editor.call("close_session", session_id=session)
        assert not kernel.rows("select * from kj.roster")

        editor.wire.clear()
        assert editor.load(session, project).modes.current_mode_id == "plan"
        assert editor.text() == whole and "Fix /x/a b.py" in editor.text("user_message_chunk")
        assert [(c["status"], c["content"]) for c in editor.calls()] == [(c["status"], c["content"]) for c in live]

        kernel.run("select kj.import_context('x', n::text, 'c' || n, cwd => '/else') from generate_series(1, 101) n")
        assert [s.session_id for s in editor.call("list_sessions", cwd=str(project)).sessions] == [session]
        first = editor.call("list_sessions")
        rest = editor.call("list_sessions", cursor=first.next_cursor)
        assert len({s.session_id for s in first.sessions + rest.sessions}) == 102 and rest.next_cursor is None


@pytest.mark.slow
def test_asks_are_permission_requests_and_only_a_choice_answers_one(model, kj, kernel, project):
    with Editor() as editor:
        session = editor.new(project)

        def asked(command):
            model.will(stream(runs(command)))
            return editor.prompt(session, "go"), editor.question()

        stopped, question = asked("sh -c 'echo a >> ran'\n# \u202e")
        assert "# \\u202e" in question.subject.content[0].content.text
        assert question.subject.tool_call_id == editor.calls()[0]["toolCallId"]
        question.dismiss()
        assert stopped() == "end_turn" and "is still pending" in editor.text() and asks(kernel) == ["pending"]

        # As an editor does it: the prompt is cancelled with the question open.
        stopped, question = editor.prompt(session, "well?"), editor.question()
        editor.call("cancel", session_id=session)
        assert stopped() == "cancelled" and question.is_withdrawn.wait(60) and asks(kernel) == ["pending"]

        editor.load(session, project)
        assert not (project / "ran").exists()
        editor.question().choose("once")
        assert kj.wait(session) and eventually(lambda: kernel.turn(session).state == "completed")
        assert (project / "ran").read_text() == "a\n"

        stopped, question = asked("sh -c 'echo $HOME >> ran'; rm -r $HOME/none")
        assert "session" not in question.options
        question.choose("deny")
        assert stopped() == "end_turn"
        # The editor may have heard the end of the turn before only now.
        [denied] = [call for call in editor.calls() if call["toolCallId"] == question.subject.tool_call_id]
        assert denied["status"] == "failed"

        stopped, question = asked("sh -c 'echo b >> ran'")
        question.choose("stop")
        assert stopped() == "cancelled"

        stopped, question = asked("sh -c 'echo c >> ran'")
        question.choose("project")
        assert stopped() == "end_turn" and [rule["scope"] for rule in kj.json("ledger", "rules")] == ["project"]

        stopped, question = asked("sh -c 'echo d >> ran'")
        question.choose("something else")
        assert stopped() == "end_turn"
    assert asks(kernel) == ["allowed", "denied", "void", "allowed", "pending"]
    assert (project / "ran").read_text() == "a\nc\n"


@pytest.mark.slow
def test_cancelling_failing_and_bad_requests_leave_the_session_usable(model, kj, kernel, project):
    with Editor() as editor:
        session, held = editor.new(project), threading.Event()
        events = stream(says("half\nnever"))
        model.will([*events[:3], held, *events[3:]])
        stopped = editor.prompt(session, "go")
        eventually(editor.text)
        editor.call("cancel", session_id=session)
        assert stopped() == "cancelled" and kernel.turn(session).state == "cancelled"
        assert editor.text().startswith("half\n") and "was not finished" in editor.text()
        held.set()

        model.will(Status(400, error("invalid_request_error", "a bad day")))
        with pytest.raises(RequestError, match="a bad day"):
            editor.prompt(session, "go")()
        for refused, cause in [
            (lambda: editor.new("relative"), "not an absolute path"),
            (lambda: editor.new(project / "none"), "cannot use the folder"),
            (lambda: editor.load("--help", project), "no context"),
            (lambda: editor.call("list_sessions", cursor="x"), "no cursor"),
            (lambda: editor.call("set_session_mode", session_id=session, mode_id="x"), "no mode"),
            (lambda: editor.prompt("unopened", "go")(), "not open"),
            (lambda: editor.prompt(session, " ")(), "prompt"),
            (lambda: editor.prompt(session, picture(b"no"))(), "nor a picture"),
        ]:
            with pytest.raises(RequestError, match=f"(?s){cause}.*hint: "):
                refused()
        assert editor.prompt(session, "-")() == "end_turn" and editor.text() == "ok"

        model.will([*events[:3], held := threading.Event(), *events[3:]])
        editor.prompt(session, "and go on without me")
        eventually(editor.text)
    held.set()
    assert kj.wait(session).out == "half\nnever\n"


@pytest.mark.slow
def test_the_editors_servers_are_lent_to_its_sessions_alone(model, kj, kernel, project, api, tmp_path):
    long, log = "a.name_" + "x" * 70, tmp_path / "calls"
    env = {"CALLS": str(log), "MORE": json.dumps([mcp_server.tool(long)]), "SECRET": "hush-hush"}
    env = [schema.EnvVariable(name=name, value=value) for name, value in env.items()]
    servers = [
        schema.McpServerStdio(name="My Tools", command=sys.executable, args=[mcp_server.__file__], env=env),
        schema.McpServerStdio(name="broken", command=str(tmp_path / "none"), args=[], env=[]),
    ]

    def offered():
        return [tool["name"] for tool in model.requests[-1]["tools"] if tool["name"].startswith("mcp__")]

    def use(session, name, **arguments):
        model.will(using(next(tool for tool in tools if name in tool), **arguments))
        stopped = editor.prompt(session, "go")
        editor.question().choose("once")
        assert stopped() == "end_turn"
        return json.dumps(model.last_results())

    with Editor(KJ_URL=api.url, KJ_TOKEN=api.token()) as editor:
        first, second, bare = editor.new(project, servers), editor.new(project, servers[:1]), editor.new(project)
        assert editor.prompt(first, "go")() == "end_turn" and "server broken is left out" in editor.text()
        tools = offered()
        assert len(tools) == 9 and all(tool.startswith("mcp__my-tools-") for tool in tools)
        assert editor.prompt(bare, "go")() == "end_turn" and offered() == []
        assert len(kj.json("server", "tools")) == 9

        assert "hi" in use(first, "echo", words="hi") and long in use(second, "a_name")
        assert "hush-hush" not in str(kernel.rows("select s::text, e::text from kernel.server s, kernel.event e"))
        assert "Outcome unknown" in use(first, "die") and str(project) in use(first, "peek")
    pids = [json.loads(line)["pid"] for line in log.read_text().splitlines()]
    assert len(pids) == 4 and pids[0] == pids[1] == pids[2] != pids[3] and is_gone(pids[3])
    assert kj.json("peer", "list") == []


def test_a_prompt_outlasts_a_feed_that_lags_behind_its_turn(model, kj):
    kj.json("context", "create", "main", "--type", "coder")
    delivered = []

    async def play():
        has_seen_the_end = asyncio.Event()

        async def session_update(_, update):
            await has_seen_the_end.wait()
            delivered.append(update)

        async with asyncio.timeout(60), connect() as client:
            call = client.call

            async def call_ahead(verb, *arguments, **options):
                result = await call(verb, *arguments, **options)
                if verb is turn.drive:
                    await client.answer(["wait", "main"])
                elif verb is turn.show:
                    has_seen_the_end.set()
                return result

            client.call, info = call_ahead, await call(context.info, "main")
            async with Session(
                "main", SimpleNamespace(session_update=session_update), client, "hajime", info
            ) as session:
                await session.open(replays=False)
                await session.prompt([schema.TextContentBlock(text="go")])
                return [
                    each.session_update for each in delivered if not isinstance(each, schema.AvailableCommandsUpdate)
                ]

    assert asyncio.run(play()) == ["agent_message_chunk", "usage_update"]


def test_a_snapshot_after_a_gap_shows_only_what_was_missed(kernel):
    kernel.create()
    held, thread = kernel.calling(), Thread("hajime", None)

    def loaded():
        return [update.content.text for block in kernel.blocks() for update in thread.load(block)]

    block = held.append("Half")
    assert loaded() == ["go", "Half"]
    held.finish_call({"kind": "text", "content": "Half and whole", "detail": {}, "block": block})
    assert loaded() == [" and whole"] and loaded() == []
    kernel.run("select kj.edit_block('main', %s, 'Other')", block)
    assert loaded()[1:] == ["Other"]


def test_it_says_what_it_is_for_when_no_editor_is_there(kj):
    assert kj("acp").failed_with("speaks to an editor", 2)


@pytest.mark.slow
def test_commands_are_offered_once_the_session_is_known_and_are_expanded(model, kernel, project):
    (project / ".claude/commands").mkdir(parents=True)
    (project / ".claude/commands/mend.md").write_text("---\ndescription: Mend\nargument-hint: part\n---\nMend $1.")
    with Editor() as editor:
        session = editor.new(project)
        eventually(lambda: editor.updates("available_commands_update"))
        assert "sessionId" in editor.wire[-2]["result"]
        offered = editor.updates("available_commands_update")[0]["availableCommands"]
        assert offered[0] == {"name": "mend", "description": "Mend", "input": {"hint": "part"}}
        assert editor.prompt(session, "/mend this")() == "end_turn"
        assert editor.text("user_message_chunk") == ""
        with pytest.raises(RequestError, match="no command /mnd"):
            editor.prompt(session, "/mnd this")()
    assert kernel.column("select content from kj.blocks(%s) where role = 'user'", session) == ["Mend this."]
