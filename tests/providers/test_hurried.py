"""A musician's call asks for the least thinking, which each model spells in its own way."""

import asyncio
from collections import defaultdict

import pytest

from kaijutsu import providers
from kaijutsu.providers import watched
from kaijutsu.types.messages import (
    Message,
    Options,
    ProviderFault,
    Request,
    Text,
)
from kaijutsu.types.records import Backend


def request(model, **options):
    return Request(model, "", [], [Message("user", [Text("Play")])], "", Options(**options))


@pytest.mark.parametrize(
    ("model", "effort"),
    [
        ("gpt-6-luna", "none"),
        ("gpt-6.1-terra", "none"),
        ("gpt-6.1-sol", "low"),
        ("openai/gpt-6-astra", "low"),
        ("gpt-5-mini", "minimal"),
        ("gpt-5-pro", None),
        ("o3", "low"),
        ("gpt-4.1", None),
        ("google/gemini-2.5-pro", "low"),
        ("gemini-3-flash-preview", "minimal"),
        ("qwen3:8b", "none"),
    ],
)
def test_each_model_is_asked_for_the_least_that_it_takes(model, effort):
    hurried = request(model, is_hurried=True)
    assert providers.wire_request("openai", hurried, 2048).get("reasoning_effort") == effort
    assert providers.wire_request("responses", hurried, 2048).get("reasoning", {}).get("effort") == effort


def test_claude_does_not_think():
    assert "thinking" in providers.wire_request("anthropic", request("claude-opus-4-8"), 2048)
    assert "thinking" not in providers.wire_request("anthropic", request("claude-opus-4-8", is_hurried=True), 2048)


@pytest.mark.parametrize(
    ("options", "tries"),
    [
        ({"is_hurried": True}, [("none", "transient"), ("low", "transient"), (None, "permanent")]),
        ({"effort": "none"}, [("none", "permanent")] * 2),
    ],
)
def test_a_level_that_a_server_refuses_gives_way_to_the_next_unless_it_was_cast(monkeypatch, options, tries):
    async def refuse(*_):
        raise ProviderFault("permanent", "b refused the request: Reasoning is mandatory for this endpoint", "")
        yield

    async def call(sent):
        return [event async for event in watched.watch(refuse, backend, sent)]

    monkeypatch.setattr(watched, "_refused", defaultdict(set))
    backend = Backend("b", "openai", 2048)
    for level, fault in tries:
        sent = watched.with_omissions(backend, request("m", **options))
        with pytest.raises(ProviderFault) as caught:
            asyncio.run(call(sent))
        assert (providers.wire_request("openai", sent, 2048).get("reasoning_effort"), caught.value.fault) == (
            level,
            fault,
        )
