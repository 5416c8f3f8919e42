"""Reaches the kernel for `kj mcp`, as the agent's own character."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from kaijutsu.client.base import Client
from kaijutsu.seats.mcp import stdio
from kaijutsu.seats.mcp.line import Line
from kaijutsu.types.errors import Code, KjError, Refusal, Unreachable
from kaijutsu.verbs import character as character_verbs
from kaijutsu.verbs import guest as guest_verbs
from kaijutsu.verbs import key as key_verbs
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.clients import connect

_LEASE_SECONDS = 30


async def serve(
    caller: Caller, line: Line, character: str | None, cwd: str | None, sandbox: bool, no_sandbox: bool
) -> None:
    """Few clients start a server twice. So while there is no kernel, each request tries again and is told why not."""
    while True:
        async with AsyncExitStack() as held:
            try:
                person = await held.enter_async_context(connect(caller.environ, caller.notify))
                environ = {**caller.environ, **await held.enter_async_context(own_token(person, character))}
                async with connect(environ, caller.notify) as client:
                    home = await client.call(guest_verbs.enter, cwd=cwd, sandbox=sandbox, no_sandbox=no_sandbox)
                client = await held.enter_async_context(connect(environ | {"KJ_CONTEXT": home.id}, caller.notify))
            except Unreachable as error:
                absence = error
            else:
                caller.notify(f"Serving MCP on standard input, as {home.performer} in {home.label}.")
                return await stdio.serve(client, home, line)
        caller.notify(f"Waiting for a kernel: {absence.in_one_line}")
        if not await line.turn_away(absence.with_hint):
            raise absence


@asynccontextmanager
async def own_token(client: Client, name: str | None) -> AsyncIterator[dict[str, str]]:
    """Unless the caller already is the agent, a token that is held only in memory and ends with this process.

    It is revoked on the way out. If the process is killed instead, nothing renews its lease.
    """
    me = await client.call(character_verbs.whoami)
    if me.kind == "model" and name in (None, me.name):
        yield {}
        return
    name = name or "mcp"
    known = {found.name: found for found in await client.call(character_verbs.list_characters)}
    if name in known and known[name].kind != "model":
        raise KjError(f"{name} is a person, and an agent never acts as one", "give it its own name with --character")
    try:
        key = await client.call(
            key_verbs.add_key, owner=name, note="kj mcp", create=name not in known, lease=_LEASE_SECONDS
        )
    except Refusal as refusal:
        hint = f"{refusal.hint}, for a token from `kj key add --as {name}`, and put that in KJ_TOKEN"
        raise KjError(f"no token can be made for the agent: {refusal.message}", hint) from refusal
    renewing = asyncio.create_task(_renew(client, str(key.id)))
    try:
        yield {"KJ_TOKEN": key.token}
    finally:
        renewing.cancel()
        with suppress(KjError, TimeoutError):
            async with asyncio.timeout(2):
                await client.call(key_verbs.revoke, str(key.id))


async def _renew(client: Client, id: str) -> None:
    """By the wall clock, which unlike the event loop's goes on while the machine sleeps."""
    renewed = time.time()
    while True:
        await asyncio.sleep(_LEASE_SECONDS / 30)
        if abs(time.time() - renewed) < _LEASE_SECONDS / 3:
            continue
        try:
            await client.call(key_verbs.renew, id)
            renewed = time.time()
        except KjError as error:
            # Any other failure may pass, as an outage does.
            if isinstance(error, Refusal) and error.code == Code.NOT_RENEWABLE:
                client.notify("The agent's token has been revoked. Start `kj mcp` again for another.")
                return
