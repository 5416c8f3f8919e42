import asyncio
from collections import defaultdict
from unittest.mock import AsyncMock, Mock

import pytest

from kaijutsu import providers
from kaijutsu.conversation.build import build_request
from kaijutsu.conversation.seals import seal
from kaijutsu.providers import watched
from kaijutsu.types.messages import Conversation, Entry
from kaijutsu.types.records import Backend
from kaijutsu.types.work import Lease
from kaijutsu.worker.reply import Reply


class Talk:
    """A conversation with the stand-in, kept as the worker and the kernel would keep it."""

    def __init__(self, server):
        self.server, self.entries = server, []

    def __call__(self, answer=None, kind="openai", model="m", maker="first", url=None, key=None):
        """Plays one round, and gives the body that was sent."""
        self.add("user", "text", "go")
        request = build_request(Conversation(model, "be brief", [], self.entries, maker))
        reply = Reply(Mock(close=AsyncMock()), Lease(1, 1))

        async def listen():
            stream = await providers.load(kind)
            backend = Backend("b", kind, 100, url or self.server.url, key)
            async for event in stream(backend, watched.with_omissions(backend, request)):
                reply.take(event)

        self.server.will(*[answer] if answer else [])
        asyncio.run(listen())
        call = len(self.entries)
        for part in seal(request.digest, reply.verdict()[0], maker):
            self.add("model", part.kind, part.content, call=call, detail=part.detail)
        for entry in self.entries[call:]:
            if entry.kind == "tool_call":
                self.add("tool", "tool_result", "done", parent=entry.block)
        return self.server.requests[-1]

    def add(self, role, kind, content, **more):
        if (role, kind) != ("user", "text") or not self.entries or self.entries[-1].role == "model":
            self.entries.append(Entry(len(self.entries), role, kind, "done", content, 1, **more))

    def said(self):
        return [(entry.kind, entry.content) for entry in self.entries if entry.role == "model"]


@pytest.fixture
def talk(anthropic, monkeypatch):
    monkeypatch.setattr(watched, "_refused", defaultdict(set))
    return Talk(anthropic)
