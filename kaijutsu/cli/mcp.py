import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Annotated

from kaijutsu.client.base import Client
from kaijutsu.types.errors import KjError, Refusal
from kaijutsu.verbs import character as character_verbs
from kaijutsu.verbs import guest as guest_verbs
from kaijutsu.verbs import key as key_verbs
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.clients import connect
from kaijutsu.verbs.declare import Arg, Effect, NoSandbox, Sandbox, Side, verb
from kaijutsu.verbs.guest import Folder


@verb("mcp", Effect.WRITE, side=Side.CALLER, show=lambda _: "")
async def mcp(
    caller: Caller,
    *,
    character: Annotated[
        str | None, Arg("the agent's name, made if need be; mcp unless given", "NAME", also=("--as",))
    ] = None,
    cwd: Folder = None,
    sandbox: Sandbox = False,
    no_sandbox: NoSandbox = False,
) -> None:
    """Serve this kernel to an outside agent, over MCP on standard input and output.

    The agent acts as a character of its own and never as you, and its commands pass the gate.
    """
    async with _own_token(await caller.client(), character) as token:
        environ = {**caller.environ, **token}
        async with connect(environ, caller.notify) as client:
            home = await client.call(guest_verbs.enter, cwd=cwd or None, sandbox=sandbox, no_sandbox=no_sandbox)
        # Imported late, since listing the verbs imports this module and the SDK takes a second.
        from kaijutsu.seats.mcp.stdio import serve

        caller.notify(f"Serving MCP on standard input, as {home.performer} in {home.label}.")
        async with connect(environ | {"KJ_CONTEXT": home.id}, caller.notify) as client:
            await serve(client, home)


@asynccontextmanager
async def _own_token(client: Client, name: str | None) -> AsyncIterator[dict[str, str]]:
    """Unless the caller already is the agent, a token that is held only in memory and ends with this."""
    me = await client.call(character_verbs.whoami)
    if me.kind == "model" and name in (None, me.name):
        yield {}
        return
    name = name or "mcp"
    known = {found.name: found for found in await client.call(character_verbs.list_characters)}
    if name in known and known[name].kind != "model":
        raise KjError(f"{name} is a person, and an agent never acts as one", "give it its own name with --character")
    try:
        key = await client.call(key_verbs.add_key, owner=name, note="kj mcp", create=name not in known)
    except Refusal as refusal:
        hint = f"{refusal.hint}, for a token from `kj key add --as {name}`, and put that in KJ_TOKEN"
        raise KjError(f"no token can be made for the agent: {refusal.message}", hint) from refusal
    try:
        yield {"KJ_TOKEN": key.token}
    finally:
        with suppress(KjError, TimeoutError):
            async with asyncio.timeout(2):
                await client.call(key_verbs.revoke, str(key.id))
