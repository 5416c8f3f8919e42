import json
import socket
import threading

import pytest
from PIL import Image

from tests.support.anthropic import Status, calls, error, says, stream, thinks
from tests.support.openai import chat, chunk, item, piece, response
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coder")]


def test_a_context_changes_provider_between_its_tool_calls(kj, anthropic, project):
    Image.new("RGB", (4, 4)).save(project / "a.png")
    for kind in ("openai", "responses"):
        kj.json("backend", "set", kind, "--kind", kind, "--base-url", anthropic.url)
    kj.json("model", "set", "responses/m", "--images", "no")
    anthropic.will(stream(thinks("my secret", "sig"), calls('{"path": "a.png"}', name="read")), stream(says("a dot")))
    assert kj.turn("look").out == "a dot\n"

    kj.json("context", "set", "main", "--model", "openai/claude-sonnet-5")
    anthropic.will(
        chat(chunk(reasoning_content="hm"), piece({"command": "echo hi"}, "shell", "odd:id")), chat(chunk(content="hi"))
    )
    assert kj.turn("run").out == "hi\n"
    sent = anthropic.requests[-1]
    assert sent | kj.json("context", "prompt", "main", "--call", 4) == sent
    assert sent["messages"][-2]["reasoning_content"] == "hm" and sent["messages"][-1]["content"][0]["text"] == "hi\n"
    assert "image_url" in json.dumps(sent) and "my secret" not in json.dumps(sent["messages"])

    kj.json("context", "set", "main", "--model", "responses/m")
    anthropic.will(response(item("message", "m", "third")))
    assert kj.turn("again").out == "third\n"
    assert "cannot see" in json.dumps(anthropic.requests[-1]) and "input_image" not in json.dumps(
        anthropic.requests[-1]
    )

    kj.json("context", "set", "main", "--model", "fake/claude-sonnet-5")
    assert kj.turn("back").code == 0
    assert "odd:id" not in json.dumps(anthropic.requests[-1])


def test_five_children_at_once_stop_at_one_shared_budget(kj, kernel, anthropic):
    kj.json("model", "set", "fake/claude-sonnet-5", "--input", 1, "--output", 100, "--max-tokens", 1000)
    kj.json("budget", "set", "main", "--money", 2)
    together = threading.Barrier(5)
    for number in range(100):
        # Each call costs a little over ten cents, and asks for another.
        events = stream(calls('{"command": "true"}'))
        events[-2]["usage"]["output_tokens"] = 1000
        anthropic.will([together, *events] if number < 5 else events)
    children = [kj.json("fork", "main", "--name", f"child{n}", "--prompt", "go")["label"] for n in range(5)]

    for child in children:
        assert kj.wait(child).failed_with("the budget of main")
    # The stand-in ignores a lowered limit on its reply, so what was asked for is what is summed.
    allowed = sum(request["max_tokens"] for request in anthropic.requests) * 100 / 1e6
    assert 1.9 < allowed <= 2 and not together.broken
    [budget] = kj.json("budget", "list")
    assert budget["held_tokens"] == 0
    assert budget["spent_money"] == pytest.approx(kj.json("usage", "main", "--by", "total")[0]["cost"])


@pytest.mark.parametrize(
    ("kind", "cut", "whole"),
    [
        ("openai", [piece('{"command": "ec', "shell", "c")], chat(chunk(content="ok"))),
        ("responses", item("function_call", "f", call_id="c")[:1], response(item("message", "m", "ok"))),
    ],
)
def test_a_reply_cut_inside_a_tool_call_is_not_taken_for_free(kj, kernel, anthropic, kind, cut, whole):
    kj.json("backend", "set", "other", "--kind", kind, "--base-url", anthropic.url)
    kj.json("model", "set", "other/m", "--input", 1, "--output", 1)
    kj.json("context", "set", "main", "--model", "other/m")
    kj.json("budget", "set", "main", "--tokens", 1_000_000)
    anthropic.will(cut, whole)
    assert kj.turn("go").out == "ok\n"
    assert kernel.column("select cost is null from kj.model_calls order by id") == [True, False]
    assert kernel.value("select spent_tokens from kj.budgets") > 1000


def test_the_cast_list_leaves_out_types_that_no_model_plays(kj):
    roles = {cast["role"] for cast in kj.json("cast", "list")}
    assert {"coder", "scribe", "scorer"} <= roles and not roles & {"handoff", "score"}


def test_stopping_the_local_model_says_how_to_go_on(kj):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        kj.json("backend", "set", "local", "--kind", "openai", "--base-url", url)
        kj.json("backend", "default", "local/m")
        assert "local/m is still the default" in kj("backend", "local", "--stop").err
        assert kj("backend", "check").failed_with("kj backend local")


def test_a_limited_key_is_switched_and_the_transcript_says_so(kj, anthropic, monkeypatch, tmp_path):
    (tmp_path / "spare").write_text("other-key\n")
    kj.json(
        *("backend", "set", "fake", "--kind", "anthropic", "--base-url", anthropic.url),
        *("--api-key-env", "FAKE_PASS", "--spare-key", tmp_path / "spare"),
    )
    anthropic.will(Status(429, error("rate_limit_error"), {"retry-after": "300"}))
    assert kj.turn("go").code == 0
    assert anthropic.keys == ["the-key", "other-key"]
    assert "Switched to" in kj("block", "list", "main").out and "FAKE_PASS (cooling)" in kj("backend", "list").out
    assert anthropic.requests[0] == anthropic.requests[1]


def test_a_check_makes_a_real_call_and_leaves_no_context_behind(kj, anthropic):
    assert kj("backend", "check").failed_with("no default model")
    assert kj("backend", "check", "fake").failed_with("fake/MODEL", 2)
    kj.json("alias", "set", "fast", "fake/small")
    assert "replied: ok" in kj("backend", "check", "fake").out
    anthropic.will(Status(529, error("overloaded_error", "full")))
    assert kj("backend", "check", "fast").failed_with("full")
    assert [request["model"] for request in anthropic.requests] == ["small", "small"]
    assert [context["label"] for context in kj.json("context", "list")] == ["main"]


def test_an_unknown_cost_is_shown_as_unknown(kj):
    kj.turn("go")
    assert "unknown" in kj("usage").out and "$" not in kj("usage").out
    kj.json("model", "set", "fake/claude-sonnet-5", "--input", 0.1, "--output", 0.1)
    assert "<$0.0001" in kj("usage", "--by", "day", "--since", "1h").out
    shown = kj("context", "info", "main").out
    assert "(its own)" in shown and "110 of 200,000 tokens used" in shown and "50%" in shown
    assert kj("usage", "--since", "lately").failed_with("not a day or a time", 2)


def test_a_run_is_within_its_budget_from_its_first_call(kj, kernel, anthropic):
    kj.json("cast", "set", "coder", "fake/m")
    kj.json("model", "set", "fake/m", "--input", 10, "--output", 10)
    turn = kj.json("start", "go", "--money", 0.001)
    assert kj.wait(turn["context"]).failed_with("cannot pay")
    assert anthropic.requests == []


def test_a_hosted_models_price_comes_from_the_catalogue_before_any_call(kj, kernel):
    kj.json("backend", "set", "hosted", "--kind", "anthropic", "--api-key-env", "UNSET_KEY")
    kj.json("context", "set", "main", "--model", "hosted/claude-haiku-4-5")
    kj.json("budget", "set", "main", "--money", 0)
    kernel.drive()
    eventually(lambda: kernel.turn().is_over_budget)
    assert kernel.rows("select input_price, output_price, priced_by from kj.models") == [(1, 5, "catalogue")]
    assert kernel.rows("select * from kj.model_calls") == []


@pytest.mark.parametrize(
    ("variables", "default"),
    [(["OPENAI"], "openai/gpt-6.2-sol"), (["OPENAI", "ANTHROPIC"], "anthropic/claude-sonnet-5-5")],
)
def test_a_first_run_notices_each_key(kj, kernel, anthropic, monkeypatch, variables, default):
    for variable in variables:
        monkeypatch.setenv(f"{variable}_API_KEY", "a-key")
        monkeypatch.setenv(f"{variable}_BASE_URL", anthropic.url)
    kj.turn("go")
    assert kernel.value("select model from kj.casts where role = 'coder'") == default
    assert kernel.row("select kind, api_key_env from kj.backends where name = 'openai'") == ("openai", "OPENAI_API_KEY")
