"""An outside agent's seat, and how its calls pass the gate."""

import shlex
from collections.abc import Awaitable, Callable
from typing import Any

from msgspec import Struct

from kaijutsu.client.base import Client
from kaijutsu.types.guests import GuestCall
from kaijutsu.types.records import Ask, Context
from kaijutsu.verbs import guest as guest_verbs
from kaijutsu.verbs import ledger as ledger_verbs
from kaijutsu.verbs import turn as turn_verbs
from kaijutsu.verbs import worker as worker_verbs

# Clients commonly give up on a request after a minute.
WAIT_SECONDS = 45.0


class Told(Struct, frozen=True):
    """A tool's result: text for the model, and the facts of it for a program."""

    text: str
    facts: dict[str, Any] = {}
    is_error: bool = False


class Guest(Struct, frozen=True):
    # It acts as the agent's own character, and "." is its home.
    client: Client
    home: Context
    process: str
    # Puts the agent on the roster in the context of this id.
    sit: Callable[[str], Awaitable[object]]

    async def call(self, tool: str, arguments: str, again: bool = False) -> Told:
        """Returns once the call has ended or asked, or has run for WAIT_SECONDS."""
        began = call = await self.client.call(
            guest_verbs.call, self.home.id, tool, arguments, process=self.process, again=again
        )
        if call.state == "running":
            call = await self.client.call(guest_verbs.wait, call.id, timeout=WAIT_SECONDS)
        facts = {"state": call.state, "ask": call.ask_id}
        if call.state == "running":
            return Told(await self._unfinished(call), facts)
        if call.state == "pending":
            ask = await self.client.call(ledger_verbs.show, str(call.ask_id))
            return Told(_pending(ask), facts | {"reviewer": ask.reviewer})
        await self.client.call(guest_verbs.acknowledge, call.id)
        output = call.output or "[No output.]"
        if changed := (await self.client.call(turn_verbs.show, call.id)).changed:
            output = output.removesuffix("\n") + f"\n[{changed}]"
        if began.state == "done":
            how = "pass again=true to run it anew" if call.delivered_at else "this call started nothing new"
            output = f"[The result of your identical call, which ended at {call.ended_at:%F %T} UTC; {how}.]\n{output}"
        return Told(output, facts, call.is_error)

    async def _unfinished(self, call: GuestCall) -> str:
        has_workers = await self.client.call(worker_verbs.list_workers)
        return (
            f"{'It is still running' if has_workers else 'No worker is running, so it waits for `kj up`'}. "
            "Make the identical call to go on waiting, which will not start it twice. "
            f"`kj interrupt {shlex.quote(call.context)}` stops it."
        )


def _pending(ask: Ask) -> str:
    held = "It ran, and its result is held" if ask.tool == "result" else "Nothing has run"
    return (
        f"Pending: ask {ask.short_id} waits for {ask.reviewer}. {held} until they answer, as with "
        f"`kj ledger allow {ask.short_id}`; you cannot approve it yourself. Go on with other work, and make the "
        f"identical call later for its result, which will not ask twice. To withdraw it, use the kj tool: "
        f"ledger cancel {ask.short_id}"
    )
