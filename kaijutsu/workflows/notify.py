from typing import Annotated

from msgspec import Struct

from kaijutsu.kernel import nodes, notices
from kaijutsu.types.calls import Table
from kaijutsu.types.cues import NO_VOICE
from kaijutsu.types.errors import Exit
from kaijutsu.types.notices import Listener, Notice
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import TEAMWORK, Arg, Effect, Unfinished, verb
from kaijutsu.verbs.display import table

_START_A_NODE = "run `kj audio node` on a machine with speakers"


class Sent(Struct, frozen=True):
    notice: Notice
    nodes: list[str]


def _show(sent: Sent) -> str:
    hearers = [*sent.nodes, *["a webhook"] * bool(sent.notice.webhooks)]
    return f"sent to {', '.join(hearers)}" if hearers else ""


def _judge(sent: Sent) -> Unfinished | None:
    if sent.nodes or sent.notice.webhooks:
        return None
    return Unfinished(Exit.FAILED, "no audio node is listening, so it may not have been heard", _START_A_NODE)


def _listeners(found: list[Listener]) -> Table:
    rows = [(each.character, each.since, each.webhook_host, each.webhook_error) for each in found]
    return table(["calls", "since", "webhook", "problem"], rows, "Nobody has opted in. `kj notify on` does.")


async def _nodes_up(caller: Caller) -> list[str]:
    up = [node for node in await nodes.every(await caller.db()) if node.is_up]
    for node in up:
        if NO_VOICE in node.warnings:
            caller.notify(f"{node.name}: {NO_VOICE}")
    return [node.name for node in up]


@verb("notify", Effect.WRITE, show=_show, judge=_judge, teamwork=TEAMWORK)
async def notify(
    caller: Caller,
    text: Annotated[str, Arg("one to three short sentences; [pause 2] waits up to five seconds", reads_input=True)],
    *,
    sound: Annotated[str, Arg("success, neutral, fyi, attention, warning, blocked or error", "SOUND")] = "neutral",
) -> Sent:
    """Call down the hallway: a sound, then a few spoken words.

    Write for the ear, with no paths, hashes or markup. `kj notify on` has the kernel call you about your asks and
    loops; see also `kj notify off`, `kj notify status` and `kj notify log`.
    """
    notice = await notices.send(await caller.db(), text, sound)
    up = await _nodes_up(caller)
    if notice.webhooks and not up:
        caller.notify(f"No audio node is listening; {_START_A_NODE}.")
    return Sent(notice, up)


@verb("notify on", Effect.WRITE, show=_listeners)
async def on(
    caller: Caller,
    *,
    webhook: Annotated[str | None, Arg('post there too; "-" reads standard input', "URL", reads_input=True)] = None,
) -> list[Listener]:
    """Be called when an ask awaits you or a loop of yours ends."""
    found = await notices.listen(await caller.db(), webhook and webhook.strip())
    if not await _nodes_up(caller):
        caller.notify(f"No audio node is listening yet; {_START_A_NODE}.")
    return found


@verb("notify off", Effect.WRITE, show=lambda _: "You will not be called.")
async def off(caller: Caller) -> list[Listener]:
    """Stop being called, and forget your webhook."""
    return await notices.stop_listening(await caller.db())


@verb("notify status", Effect.READ, show=_listeners)
async def status(caller: Caller) -> list[Listener]:
    """List who is called, and whether their webhooks answer."""
    return await notices.listeners(await caller.db())


@verb(
    "notify log",
    Effect.READ,
    show=lambda found: table(
        ["when", "sound", "context", "text"], [(n.created_at, n.sound, n.context, n.text) for n in found], "None yet."
    ),
)
async def log(caller: Caller) -> list[Notice]:
    """List the last twenty notices, for when you were out of earshot."""
    return await notices.recent(await caller.db())
