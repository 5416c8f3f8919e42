from contextlib import closing
from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal

from tests.support.anthropic import runs, says, stream
from tests.support.editor import Editor
from tests.support.guest import over_stdio, use
from tests.support.terminal import CTRL_A, Terminal
from tests.support.waiting import eventually


@pytest.mark.slow
def test_an_editor_a_terminal_and_an_outside_agent_share_a_turn(model, kj, kernel, project, api):
    """Mio prompts from an editor. Hajime answers the first ask at a terminal, and Claude the second over MCP."""
    model.will(*(stream(runs(f"sh -c 'echo {word} >> ran'")) for word in ("one", "two")), stream(says("All done.")))

    def pending():
        return str(eventually(lambda: kernel.column("select id from kj.pending_asks()"))[0])

    with (
        Editor(KJ_URL=api.url, KJ_TOKEN=api.token("mio")) as editor,
        closing(Terminal("chat", session := editor.new(project), KJ_URL=api.url, KJ_TOKEN=api.token())) as chat,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(over_stdio("--character", "claude")) as agent,
    ):

        def claude(tool, **arguments):
            result = portal.call(partial(use, agent, tool, **arguments))
            assert not result["is_error"], result
            return result["text"]

        claude("join", context=session)
        seated = "select character, seat from kj.roster where context_id = %s order by 1"
        chat.until(lambda: kernel.rows(seated, session) == [("claude", "mcp"), ("hajime", "terminal"), ("mio", "acp")])

        stopped = editor.prompt(session, "Run both.")
        first = pending()
        eventually(lambda: f"Waiting for hajime to answer ask {first[:8]}" in editor.text())
        claude("say", context=session, text="The first is safe.")
        chat.until("The first is safe.")
        chat.until("1 ask")
        chat.type(CTRL_A + "y")
        chat.until("once")
        chat.type("y\r")
        chat.until("allowed by hajime")

        kj.json("ledger", "escalate", second := pending(), "--to", "mio")
        question = editor.question()
        kj.json("ledger", "reclaim", second)
        kj.json("ledger", "escalate", second, "--to", "claude")
        assert question.is_withdrawn.wait(60)
        claude("kj", command=f"ledger allow {second}")

        assert stopped() == "end_turn"
        # Claude's own call, in the same folder, may still be open as the command that it allowed ends.
        assert editor.text().replace("; perhaps by someone else", "").endswith("All done.\n\n> Changed ran (new).\n\n")
        assert "was allowed by hajime" in editor.text() and "was allowed by claude" in editor.text()
        assert editor.text("user_message_chunk") == "[claude] The first is safe."
        chat.until("All done.")
        assert "Run both." in chat.everything and "All done." in claude("join", context=session)

    assert (project / "ran").read_text() == "one\ntwo\n"
    answered = "select requester, decided_by, turn_id from kj.asks where context_id = %s order by created_at"
    turn = kernel.turn(session).id
    assert kernel.rows(answered, session) == [("mio", "hajime", turn), ("mio", "claude", turn)]
