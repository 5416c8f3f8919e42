import pytest

from tests.support.anthropic import says, stream, uses

pytestmark = pytest.mark.slow


def test_try_forks_the_conversation_on_the_screen_and_keep_goes_to_the_winner(
    terminal, near, kj, kernel, worker, project, fake_backend
):
    kj.json("context", "create", "main", "--type=coder", "--model=fake/claude-sonnet-5-6")
    kj.json("say", "main", "The word is heron.")
    fake_backend.will(stream(uses("write", path="word", content="heron")), stream(says("Written.")))
    chat = terminal("chat", "main", **near)
    chat.until("hajime · main")
    chat.type(":try write the word -n 1 --no-sandbox --check 'ls word'\r")
    chat.until(lambda: "kj attempt keep" in chat.everything)
    assert "The word is heron." in str(fake_backend.requests[0])
    label = kernel.value("select label from kj.attempts")
    chat.until(lambda: "hajime · main" in chat.shown.partition("attempt keep")[2])
    chat.type(f":attempt keep {label}\r")
    chat.until(f"hajime · {label}-kept")
    assert (project / "word").read_text() == "heron"
