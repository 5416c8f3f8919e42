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
    [("gpt-6.2-sol", "none"), ("gpt-5-mini", "minimal"), ("o3", "low"), ("gpt-4.1", None), ("qwen3:8b", "none")],
)
def test_each_model_is_asked_for_the_least_that_it_takes(model, effort):
    hurried = request(model, is_hurried=True)
    assert providers.wire_request("openai", hurried, 2048).get("reasoning_effort") == effort
    assert providers.wire_request("responses", hurried, 2048).get("reasoning", {}).get("effort") == effort


def test_claude_does_not_think():
    assert "thinking" in providers.wire_request("anthropic", request("claude-opus-4-8"), 2048)
    assert "thinking" not in providers.wire_request("anthropic", request("claude-opus-4-8", is_hurried=True), 2048)


@pytest.mark.parametrize(("options", "fault"), [({"is_hurried": True}, "transient"), ({"effort": "none"}, "permanent")])
def test_a_level_that_a_server_refuses_is_given_up_unless_it_was_cast(monkeypatch, options, fault):
    async def refuse(*_):
        raise ProviderFault("permanent", "b refused the request: Reasoning is mandatory for this endpoint", "")
        yield

    async def call():
        return [event async for event in watched.watch(refuse, backend, request("m", **options))]

    monkeypatch.setattr(watched, "_refused", defaultdict(set))
    backend = Backend("b", "openai", 2048)
    with pytest.raises(ProviderFault) as caught:
        asyncio.run(call())
    again = providers.wire_request("openai", watched.with_omissions(backend, request("m", **options)), 2048)
    assert (caught.value.fault, "reasoning_effort" in again) == (fault, fault == "permanent")
