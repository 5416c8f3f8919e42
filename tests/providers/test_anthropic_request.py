import json

import msgspec
import pytest

from kaijutsu.providers.anthropic_request import wire_request
from kaijutsu.types.messages import Message, Options, Request, Text, ToolDefinition


def request(model="m", length=1, instructions="be calm"):
    messages = [Message("assistant" if n % 2 else "user", [Text(str(n))]) for n in range(length)]
    return Request(model, instructions, [ToolDefinition("shell", "", {})], messages, "")


@pytest.mark.parametrize(("length", "marked"), [(1, [0]), (3, [0, 2]), (9, [6, 8])])
def test_breakpoints_close_the_preamble_the_last_request_and_this_one(length, marked):
    body = wire_request(request(length=length), 100)
    assert [n for n, message in enumerate(body["messages"]) if "cache_control" in message["content"][-1]] == marked
    assert "cache_control" in body["system"][0]
    assert json.dumps(body).count("cache_control") <= 4


def test_blank_instructions_are_not_sent():
    body = wire_request(request(instructions="\n"), 100)
    assert "system" not in body and "cache_control" in body["tools"][0]


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        ("claude-sonnet-5-6", "adaptive"),
        ("claude-opus-4-6", "adaptive"),
        ("claude-haiku-4-5", "enabled"),
        ("claude-opus-4-5-20251101", "enabled"),
        ("qwen3", None),
    ],
)
def test_each_model_is_asked_for_the_thinking_that_it_knows(model, kind):
    assert wire_request(request(model), 32000).get("thinking", {}).get("type") == kind


@pytest.mark.parametrize(
    ("model", "thinking", "config"),
    [
        ("claude-sonnet-5-5", {"type": "between_tools"}, None),
        ("claude-opus-5-5", {"type": "adaptive", "display": "updates"}, {"effort": "low"}),
        ("claude-sonnet-5-6", {"type": "adaptive", "display": "updates"}, {"effort": "low"}),
        ("claude-haiku-5-5", {"type": "disabled"}, None),
        ("claude-haiku-4-5", None, None),
    ],
)
def test_no_effort_is_the_least_thinking_that_the_model_allows(model, thinking, config):
    body = wire_request(msgspec.structs.replace(request(model), options=Options("none")), 32000)
    assert (body.get("thinking"), body.get("output_config")) == (thinking, config)


@pytest.mark.parametrize(
    ("model", "effort", "budget", "config"),
    [
        ("claude-haiku-4-5", "low", 4000, None),
        ("claude-sonnet-4-5-20250929", "high", 16000, None),
        ("claude-3-5-haiku-latest", "high", None, None),
        ("claude-sonnet-5-6", "minimal", None, {"effort": "low"}),
    ],
)
def test_a_model_that_refuses_an_effort_is_given_it_as_a_budget(model, effort, budget, config):
    body = wire_request(msgspec.structs.replace(request(model), options=Options(effort)), 32000)
    assert (body.get("thinking", {}).get("budget_tokens"), body.get("output_config")) == (budget, config)
