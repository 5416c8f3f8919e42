"""The kernel's half of `kj mcp`: an outside agent's own context, and its calls through the gate."""

import asyncio
import os
from contextlib import suppress
from typing import Annotated

from kaijutsu.conversation.arguments import read_arguments
from kaijutsu.host.environment import toolchain
from kaijutsu.host.sandbox import require_confinement
from kaijutsu.kernel import feed, guests
from kaijutsu.types.errors import UsageError
from kaijutsu.types.guests import GuestCall
from kaijutsu.types.records import Context
from kaijutsu.verbs import confinement
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, Arg, ContextRef, Effect, NoSandbox, Sandbox, Timeout, verb
from kaijutsu.verbs.waiting import warn_if_idle

Folder = Annotated[str | None, Arg("the folder that its commands run in, on the kernel's machine", "DIR")]
CallId = Annotated[int, Arg("from `kj guest call`", most=LARGEST_ID)]


@verb("guest enter", Effect.WRITE, show=lambda home: f"{home.performer} works in {home.label}, in {home.cwd}")
async def enter(
    caller: Caller, *, cwd: Folder = None, sandbox: Sandbox = False, no_sandbox: NoSandbox = False
) -> Context:
    """As an outside agent, find or make your own context in a folder."""
    confined = confinement.wanted(sandbox, no_sandbox)
    if cwd or caller.has_folder:
        folder = caller.folder(cwd or ".")
    else:
        # The gate plans every call in some folder, even one of a kj verb.
        (empty := caller.home.path / "guests").mkdir(parents=True, exist_ok=True)
        folder = str(empty.resolve())
    if sandbox:
        require_confinement(folder, os.environ)
    home = await guests.enter(await caller.db(), folder, confined, toolchain(caller.environ) or None)
    if no_sandbox and home.sandbox:
        caller.notify(f"{home.label} is sandboxed already; `kj context set {home.label} --no-sandbox` ends that.")
    return home


@verb("guest call", Effect.WRITE)
async def call(
    caller: Caller,
    context: ContextRef,
    tool: Annotated[str, Arg("a tool in that context's loadout")],
    input: Annotated[str, Arg('its arguments as a JSON object; "-" reads standard input', reads_input=True)],
    *,
    process: Annotated[str, Arg("tells your processes apart", "NAME")] = "",
    again: Annotated[bool, Arg("run it anew, though you were just given its result")] = False,
) -> GuestCall:
    """As an outside agent, put a tool call through the gate. An identical retry gives the earlier call."""
    try:
        arguments = read_arguments(input)
    except ValueError as error:
        raise UsageError(f"the input is not valid: {error}", 'write it like {"command": "ls"}') from error
    handed = await guests.call(await caller.db(), context, tool, arguments, process, again)
    await warn_if_idle(caller)
    return handed


@verb("guest wait", Effect.READ)
async def wait(caller: Caller, id: CallId, *, timeout: Timeout = None) -> GuestCall:
    """Wait until an outside agent's call ends or needs an approval."""
    db = await caller.db()
    context_id, doorbell = (await guests.find(db, id)).context_id, await caller.doorbell()
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            return await feed.until(doorbell, context_id, lambda: guests.find(db, id), lambda c: c.state != "running")
    return await guests.find(db, id)


@verb("guest ack", Effect.WRITE)
async def acknowledge(caller: Caller, id: CallId) -> GuestCall:
    """Say that you have your call's result, so that the same call can be made anew."""
    return await guests.acknowledge(await caller.db(), id)
