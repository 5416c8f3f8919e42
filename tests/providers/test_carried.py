"""What a provider sent goes back to it as it came, and to no other."""

import json

import pytest
from msgspec.structs import replace

from kaijutsu.types.messages import ProviderFault
from tests.support.anthropic import Status, calls, error, says, stream, thinks
from tests.support.openai import chat, chunk, item, piece, response

ODD = {"z": ["novel"], "a": 0}
SIGNED = {"google": {"thought_signature": "novel"}}
OK = {
    "anthropic": stream(says("ok")),
    "openai": chat(chunk(content="ok")),
    "responses": response(item("message", "m", "ok")),
}
SONNET = {"kind": "anthropic", "model": "claude-sonnet-5-5"}


def with_field(block):
    return block[0] | {"odd": ODD}, block[1]


def signed_call(**fields):
    call = piece("{}", "read", "c1")
    call["choices"][0]["delta"]["tool_calls"][0] |= fields
    return call


REPLIES = {
    "anthropic": stream(*map(with_field, [thinks("hm", "sig"), says("so"), calls("{}")])),
    "openai": chat(chunk(reasoning="hm"), chunk(content="so", odd=ODD), signed_call(odd=ODD)),
    "responses": response(
        item("reasoning", "r", "hm", encrypted_content="sig", odd=ODD),
        item("message", "m", "so", odd=ODD, status="completed"),
        item("function_call", "f", call_id="c1", name="read", arguments="{}", odd=ODD),
    ),
}


@pytest.mark.parametrize(("kind", "places"), [("anthropic", 3), ("openai", 2), ("responses", 3)])
def test_unknown_fields_go_back_unchanged_to_their_maker_and_to_no_other(talk, kind, places):
    talk(REPLIES[kind], kind)
    for other in OK:
        sent = json.dumps(talk(OK[other], other, maker="second"))
        assert "novel" not in sent and '"hm"' not in sent and '"sig"' not in sent
    sent = json.dumps(talk(OK[kind], kind))
    assert sent.count(f'"odd": {json.dumps(ODD)}') == places and "status" not in sent


def test_a_block_of_an_unknown_kind_goes_back_whole_to_its_maker_alone(talk):
    search = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {}}
    novel = {"type": "novel", "content": None, "odd": ODD}, [{"type": "novel_delta", "content": "ha"}] * 2
    talk(stream((search, calls('{"query": "q"}')[1]), novel, says("so")), **SONNET)
    assert talk(**SONNET)["messages"][1]["content"] == [
        search | {"input": {"query": "q"}},
        {"type": "novel", "content": "haha", "odd": ODD},
        {"type": "text", "text": "so"},
    ]
    assert "novel" not in json.dumps(talk(**SONNET, maker="second"))


def test_an_item_of_an_unknown_kind_goes_back_to_its_maker_alone(talk):
    search = {"arguments": {"query": "novel"}, "status": "completed"}
    talk(response(item("tool_search_call", "t", **search), item("message", "m", "so")), "responses")
    sent = talk(OK["responses"], "responses")["input"]
    assert sent[1] == {"type": "tool_search_call", **search} and sent[2]["content"][0]["text"] == "so"
    assert "novel" not in json.dumps(talk(OK["responses"], "responses", maker="second"))


def test_a_field_that_only_another_kind_of_block_has_is_unknown_too(talk):
    said, call = says("so"), calls("{}")
    talk(stream((said[0] | {"id": "m1"}, said[1]), (call[0] | {"signature": "novel"}, call[1])), "anthropic")
    text, use = talk(OK["anthropic"], "anthropic")["messages"][1]["content"]
    assert (text["id"], use["signature"]) == ("m1", "novel")


def test_citations_and_unknown_deltas_go_back_on_their_block(talk):
    cited = [{"type": "web_search_result_location", "encrypted_index": f"novel{n}", "title": None} for n in (1, 2)]
    deltas = [{"type": "citations_delta", "citation": each} for each in cited] + [{"type": "d", "trace": "ha"}] * 2
    start, said = with_field(says("so"))
    talk(stream((start | {"citations": []}, [*deltas, *said])), "anthropic")
    assert talk(OK["anthropic"], "anthropic")["messages"][1]["content"] == [
        {"type": "text", "text": "so", "odd": ODD, "citations": cited, "trace": "haha"}
    ]
    assert "novel" not in json.dumps(talk(OK["anthropic"], "anthropic", maker="second"))


def test_a_messages_phase_outlasts_an_edit_before_it(talk):
    talk(response(item("message", "m", "so", phase="commentary")), "responses")
    talk.entries[0] = replace(talk.entries[0], content="edited")
    assert talk(OK["responses"], "responses")["input"][1]["phase"] == "commentary"


def test_fields_that_come_in_pieces_go_back_whole_and_padding_is_not_sent(talk):
    pieces = [chunk(notes=[n], trace=f"t{n}", name="bot", audio=None, annotations=[]) for n in (1, 2)]
    late = chunk(tool_calls=[{"index": 0, "extra_content": SIGNED, "function": {"hint": "h"}}])
    talk(chat(*pieces, piece("{}", "read", "c1"), late))
    function = {"name": "read", "arguments": "{}", "hint": "h"}
    call = {"id": "c1", "type": "function", "function": function, "extra_content": SIGNED}
    assert talk(OK["openai"])["messages"][2] == {
        **{"role": "assistant", "content": "", "tool_calls": [call]},
        **{"notes": [1, 2], "trace": "t1t2", "name": "bot"},
    }


def test_gemini_gets_its_own_signatures_and_a_stand_in_for_another_models_calls(talk):
    talk(stream(calls("{}", "a"), calls("{}", "b")), "anthropic", maker="claude")
    talk(chat(signed_call(extra_content=SIGNED)), model="gemini-3-pro")
    sent = [call for m in talk(OK["openai"], model="gemini-3-pro")["messages"] for call in m.get("tool_calls", [])]
    skip = {"google": {"thought_signature": "skip_thought_signature_validator"}}
    assert [call.get("extra_content") for call in sent] == [skip, None, SIGNED]
    assert "extra_content" not in json.dumps(talk(OK["openai"], model="gpt-4o", maker="other"))


def test_a_field_that_its_own_maker_refuses_is_left_out_from_then_on(talk):
    talk(chat(chunk(content="so", lane="final", odd=ODD)))
    refusal = Status(400, error("invalid_request_error", "'messages.2': property 'lane' is unsupported"))
    with pytest.raises(ProviderFault, match="lane will be left out") as caught:
        talk(refusal)
    assert caught.value.fault == "transient"
    assert talk(OK["openai"])["messages"][2] == {"role": "assistant", "content": "so", "odd": ODD}
    with pytest.raises(ProviderFault) as caught:
        talk(refusal)
    assert caught.value.fault == "permanent"


@pytest.mark.parametrize(
    ("kind", "model", "said", "gone"),
    [
        ("openai", "m", "stream_options: Extra inputs are not permitted", "stream_options"),
        ("openai", "claude", "messages.2.content.0.cache_control: Extra inputs are not permitted", "cache_control"),
        ("responses", "m", "Unknown parameter: 'prompt_cache_key'.", "prompt_cache_key"),
        ("anthropic", "claude-sonnet-5-5", "thinking.adaptive.display: Input should be 'summarized'", "updates"),
        ("anthropic", "claude-sonnet-5-5", "Unexpected value(s) `x` for the `anthropic-beta` header", "updates"),
    ],
)
def test_a_gateway_that_refuses_a_field_of_ours_is_asked_again_without_it(talk, anthropic, kind, model, said, gone):
    with pytest.raises(ProviderFault) as caught:
        talk(Status(400, error("invalid_request_error", said)), kind, model)
    assert caught.value.fault == "transient" and gone in json.dumps(anthropic.requests[0])
    assert gone not in json.dumps(talk(OK[kind], kind, model)) + str(anthropic.headers[-1])


def test_what_sonnet_says_between_calls_is_prose_and_goes_back_as_the_thinking_that_it_was(talk, anthropic):
    asked = talk(stream(thinks("", "hidden"), thinks("Reading it now.", "update"), calls("{}")), **SONNET)
    assert asked["thinking"] == {"type": "adaptive", "display": "updates"}
    assert anthropic.headers[0]["anthropic-beta"] == "thinking-display-updates-2026-08-18"
    assert talk.said() == [("thinking", ""), ("text", "Reading it now."), ("tool_call", "{}")]
    first = [
        {"type": "thinking", "thinking": "", "signature": "hidden"},
        {"type": "thinking", "thinking": "Reading it now.", "signature": "update"},
    ]
    assert (
        talk(stream(thinks("Next.", "again"), calls("{}", "toolu_2")), **SONNET)["messages"][1]["content"][:2] == first
    )
    assert talk(**SONNET)["messages"][3]["content"][0] == {
        "type": "thinking",
        "thinking": "Next.",
        "signature": "again",
    }

    assert talk(OK["openai"], maker="second")["messages"][2]["content"] == "Reading it now."
    talk.entries[0] = replace(talk.entries[0], content="edited")
    assert talk(**SONNET)["messages"][1]["content"][0] == {"type": "text", "text": "Reading it now."}


def test_an_earlier_claudes_thinking_stays_thinking(talk, anthropic):
    talk(stream(thinks("hm", "sig"), says("so")), "anthropic", "claude-sonnet-5")
    assert talk.said() == [("thinking", "hm"), ("text", "so")] and "anthropic-beta" not in anthropic.headers[0]


def test_mistrals_content_in_parts_is_read_and_goes_back_in_parts(talk):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Add."}]}
    talk(chat(chunk(content=[thought]), chunk(content=[{"type": "text", "text": "Fo"}]), chunk(content="ur.")))
    assert talk.said() == [("thinking", "Add."), ("text", "Four.")]
    assert talk(OK["openai"])["messages"][2]["content"] == [thought, {"type": "text", "text": "Four."}]
