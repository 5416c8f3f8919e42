import asyncio
import json

import pytest

from kaijutsu import providers
from kaijutsu.providers.catalogue import look_up
from kaijutsu.types.casts import Listing
from kaijutsu.types.messages import (
    Image,
    Message,
    Options,
    PartGrew,
    PartStarted,
    ProviderFault,
    Request,
    Stopped,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    Usage,
)
from kaijutsu.types.records import Backend
from tests.support.anthropic import Status
from tests.support.openai import chat, chunk, item, piece, response

HELLO = Request("m", "", [], [Message("user", [Text("hi")])], "")


@pytest.fixture
def hear(anthropic):
    """The parts of a reply as (kind, text, detail), its stop reason and its usage."""

    def play(answer, kind="openai"):
        async def gather():
            stream = await providers.load(kind)
            return [event async for event in stream(Backend("b", kind, 100, anthropic.url), HELLO)]

        anthropic.will(answer)
        events = asyncio.run(gather())
        parts = {event.index: [event.kind, "", {}] for event in events if isinstance(event, PartStarted)}
        for event in (event for event in events if isinstance(event, PartGrew)):
            parts[event.index][1] += event.text
            parts[event.index][2] |= event.detail
        reason = next((event.reason for event in events if isinstance(event, Stopped)), None)
        return list(map(tuple, parts.values())), reason, next((e for e in events[::-1] if isinstance(e, Usage)), None)

    return play


@pytest.mark.parametrize(
    "pieces",
    [
        pytest.param(
            [piece('{"a"', "one", "1"), piece('{"b"', "two", "2", 1), piece(": 1}"), piece(": 2}", index=1)],
            id="interleaved",
        ),
        pytest.param([piece({"a": 1}, "one", "1"), piece({"b": 2}, "two", "2", 1)], id="arguments as an object"),
        pytest.param([piece('{"a"', "one", "1"), piece(": 1}"), piece('{"b": 2}', "two", "2")], id="all at index 0"),
        pytest.param([piece('{"a": 1}', "one", index=None), piece('{"b": 2}', "two", index=None)], id="no index or id"),
        pytest.param(
            [piece('{"a"', "one", "1"), piece(": 1}", "one", "1"), piece('{"b": 2}', "two", "2", 1)],
            id="name and id repeated",
        ),
    ],
)
def test_parallel_calls_are_told_apart_even_under_the_finish_reason_stop(hear, pieces):
    parts, reason, _ = hear(chat(*pieces, finish="stop"))
    assert [(detail["tool"], json.loads(text)) for _, text, detail in parts] == [("one", {"a": 1}), ("two", {"b": 2})]
    assert reason == "tool_use"


@pytest.mark.parametrize(
    ("answer", "kind", "reason"),
    [
        (chat(piece('{"a": 1}', "one", "1"))[:-2], "openai", None),
        (chat(chunk(content="a"), finish="insufficient_system_resource"), "openai", None),
        (chat(piece('{"a"', "one", "1"), finish="length"), "openai", "max_tokens"),
        (chat(finish="content_filter"), "openai", "refusal"),
        (chat(chunk(refusal="no")), "openai", "refusal"),
        (response(item("function_call", "f", call_id="1", name="one"))[:-1], "responses", None),
        (response(ending="incomplete", incomplete_details={"reason": "max_output_tokens"}), "responses", "max_tokens"),
    ],
)
def test_only_a_whole_reply_is_said_to_have_finished(hear, answer, kind, reason):
    assert hear(answer, kind)[1] == reason


def test_cached_tokens_are_counted_once(hear, anthropic):
    assert hear(chat())[2] == hear(response(), "responses")[2] == Usage(40, 0, 60, 7)
    assert anthropic.paths == ["/v1/chat/completions", "/v1/responses"]


def failing(status, code=None, **headers):
    return Status(status, {"error": {"message": "why", "type": "some_error", "code": code}}, headers)


@pytest.mark.parametrize(
    ("answer", "fault", "wait"),
    [
        (failing(429, **{"retry-after": "7"}), "limited", 7),
        (failing(429, "insufficient_quota"), "limited", 3600),
        (failing(402), "limited", 3600),
        (failing(503), "transient", None),
        (failing(401), "permanent", None),
        (failing(400, "context_length_exceeded"), "too_large", None),
        ([chunk(content="a"), {"error": {"message": "why", "code": 502}}], "transient", None),
        ([chunk(content="a"), {"error": {"message": "why", "code": 429}}], "limited", None),
        ([chunk(content="a"), {"error": "why"}], "transient", None),
        ([chunk(content=["why"])], "transient", None),
    ],
)
def test_an_error_is_classed_whether_it_comes_before_or_inside_the_stream(hear, answer, fault, wait):
    with pytest.raises(ProviderFault) as caught:
        hear(answer)
    assert (caught.value.fault, caught.value.retry_after) == (fault, wait)


@pytest.mark.parametrize("kind", ["anthropic", "openai"])
def test_a_connection_that_breaks_is_not_taken_for_a_wrong_address(hear, kind):
    with pytest.raises(ProviderFault, match="broke off") as caught:
        hear(Status(200, {}, {"content-length": "999"}), kind)
    assert caught.value.fault == "transient"


def test_a_failed_response_is_classed_by_its_code(hear):
    with pytest.raises(ProviderFault, match="why") as caught:
        hear(response(ending="failed", error={"code": "rate_limit_exceeded", "message": "why"}), "responses")
    assert caught.value.fault == "limited"


def sent_back(kind, parts, model="m", **options):
    thoughts = [Thinking(text, d["signature"], dialect=d["dialect"]) for k, text, d in parts if k == "thinking"]
    messages = [
        Message("user", [Text("hi")]),
        Message("assistant", [*thoughts, ToolCall("c" * 50, "read", {"z": 1, "a": 2})]),
        Message("user", [ToolResult("c" * 50, "a picture", False, Image("image/png", "AAAA")), Text("and?")]),
    ]
    return providers.wire_request(kind, Request(model, "be brief", [], messages, "", Options(**options)), 100)


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_reasoning_goes_back_in_its_own_field_and_to_no_other_protocol(hear, field):
    parts, *_ = hear(chat(chunk(**{field: "let me "}), chunk(**{field: "see"}), chunk(content="so")))
    assert [part[:2] for part in parts] == [("thinking", "let me see"), ("text", "so")]
    assert sent_back("openai", parts)["messages"][2][field] == "let me see"
    assert "let me" not in json.dumps([sent_back("anthropic", parts), sent_back("responses", parts)])


def test_signed_reasoning_that_came_in_pieces_goes_back_whole(hear):
    pieces = [{"text": "a"}, {"text": "b"}, {"text": "", "signature": "sig"}]
    details = [{"type": "reasoning.text", "index": 0, **each} for each in pieces]
    parts, *_ = hear(chat(*(chunk(reasoning=detail["text"], reasoning_details=[detail]) for detail in details)))
    assert sent_back("openai", parts)["messages"][2]["reasoning_details"] == [
        {"type": "reasoning.text", "index": 0, "text": "ab", "signature": "sig"}
    ]


def test_a_call_made_by_another_model_gets_the_empty_reasoning_that_deepseek_demands():
    assert sent_back("openai", [], "deepseek-v4")["messages"][2]["reasoning_content"] == ""
    assert "reasoning_content" not in sent_back("openai", [])["messages"][2]


def test_a_tools_image_follows_its_result_and_long_ids_are_shortened_alike():
    system, _, reply, result, note = sent_back("openai", [])["messages"]
    [call] = reply["tool_calls"]
    assert system == {"role": "system", "content": "be brief"}
    assert call["function"]["arguments"] == '{"z": 1, "a": 2}' and len(call["id"]) <= 40
    assert result == {"role": "tool", "tool_call_id": call["id"], "content": "a picture"}
    assert [part["type"] for part in note["content"]] == ["text", "image_url", "text"]
    assert note["content"][1]["image_url"] == {"url": "data:image/png;base64,AAAA"}


def test_encrypted_reasoning_goes_back_before_its_call(hear):
    thought = item("reasoning", "rs_1", "hm", summary=[], encrypted_content="opaque")
    call = item("function_call", "fc_1", call_id="c1", name="read", arguments="{}")
    parts, reason, _ = hear(response(thought, item("message", "m_1", "o", "k"), call), "responses")
    assert [part[:2] for part in parts] == [("thinking", "hm"), ("text", "ok"), ("tool_call", "{}")]
    body = sent_back("responses", parts, "gpt-6.2-sol")
    assert body["input"][1] == {"type": "reasoning", "summary": [], "encrypted_content": "opaque"}
    assert [each["type"] for each in body["input"][2:]] == ["function_call", "function_call_output", "message"]
    assert (reason, body["store"], body["include"]) == ("tool_use", False, ["reasoning.encrypted_content"])
    assert "include" not in sent_back("responses", [], "gpt-4.1")


def test_a_casts_settings_reach_each_protocol():
    extra = {"reasoning": {"summary": "auto"}, "stream_options": None}
    assert sent_back("responses", [], effort="low", extra=extra)["reasoning"] == {"effort": "low", "summary": "auto"}
    body = sent_back("openai", [], effort="low", extra=extra)
    assert body["reasoning_effort"] == "low" and "stream_options" not in body
    assert sent_back("anthropic", [], "claude-opus-5-6", effort="max")["output_config"] == {"effort": "max"}
    assert "thinking" not in sent_back("anthropic", [], "claude-opus-4-8", effort="none")


def test_the_catalogue_goes_by_address_and_stays_below_a_dearer_tier():
    listed = look_up(Backend("b", "openai", 1), "gpt-6.2-sol")
    assert 0 < listed.cache_read_price < listed.input_price < listed.output_price
    assert listed.context_window < 1_000_000
    assert look_up(Backend("b", "openai", 1, "https://proxy.example/v1"), "gpt-6.2-sol") == Listing()
    assert look_up(Backend("b", "anthropic", 1), "no-such-model") == Listing()
