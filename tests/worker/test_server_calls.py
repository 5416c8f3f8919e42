"""Whose call a server's request belongs to, and whose time it takes."""

import asyncio
import contextvars
from types import SimpleNamespace

from mcp import types

from kaijutsu.tools.broker.calls import Calls
from kaijutsu.types.servers import Launch, ServerConfig

PARAMS = types.ElicitRequestFormParams(message="Sure?", requested_schema={"type": "object", "properties": {}})


def unprompted(request):
    """As an older server's requests come: in the session's task, and in no call's."""
    return asyncio.create_task(request, context=contextvars.Context())


def test_a_request_among_several_calls_goes_to_none_and_a_person_is_not_timed():
    async def scenario():
        calls, deadlines = Calls(ServerConfig("s", Launch("stdio")), None, str), []

        async def question(*_):
            deadlines.append(first.clock.when())
            return SimpleNamespace(state="allowed", reason="Yes")

        async with calls.making("/one", question) as first:
            async with calls.making("/two", question) as second:
                assert (await unprompted(calls.elicit(None, PARAMS))).action == "cancel"
                assert (await unprompted(calls.list_roots(None))).roots == []
                assert (await calls.list_roots(None)).roots[0].name == "two"
            assert deadlines == [] and "nobody was asked" in first.notes[0] and second.notes == first.notes
            assert (await unprompted(calls.elicit(None, PARAMS))).action == "accept"
            assert deadlines == [None] and first.clock.when() is not None

    asyncio.run(scenario())
