import asyncio
import re
import time
from collections.abc import Iterator
from typing import Annotated

from msgspec import Struct

from kaijutsu.kernel import nodes, notices, turns
from kaijutsu.types.calls import Table
from kaijutsu.types.cues import NO_VOICE
from kaijutsu.types.errors import Exit, UsageError
from kaijutsu.types.notices import Delivery, Listener, Notice
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import TEAMWORK, Arg, Effect, Unfinished, verb
from kaijutsu.verbs.display import table

_START_A_NODE = "run `kj audio node` on a machine with speakers"
_ADD_A_SERVICE = "add a service with `kj notify on --service URL`"
_TEST_SECONDS = 45
_DISCORD = re.compile(r"https://(\w+\.)?discord(app)?\.com/api/webhooks/[^/]+/[^/]+/?")
_LOOPBACK = re.compile(r"https?://(127\.|localhost\b|\[::1\])")


class Sent(Struct, frozen=True):
    notice: Notice
    nodes: list[str]


def _show(sent: Sent) -> str:
    places = ("a webhook" if d.destination == "webhook" else d.destination for d in sent.notice.deliveries)
    hearers = [*sent.nodes, *dict.fromkeys(places)]
    return f"sent to {', '.join(hearers)}" if hearers else ""


def _judge(sent: Sent) -> Unfinished | None:
    if sent.nodes or sent.notice.deliveries:
        return None
    hint = f"{_START_A_NODE}, or {_ADD_A_SERVICE}"
    return Unfinished(Exit.FAILED, "no audio node is listening, so it may not have been heard", hint)


def _progress(delivery: Delivery) -> str:
    if delivery.state not in ("retrying", "failed"):
        return delivery.state
    tries = "1 try" if delivery.attempts == 1 else f"{delivery.attempts} tries"
    return f"{delivery.state} after {tries}: {delivery.error}"


def _places(listener: Listener) -> Iterator[tuple[object, ...]]:
    if not listener.destinations:
        yield "audio nodes", None, None
    for place in listener.destinations:
        name = f"webhook at {listener.webhook_host}" if place.name == "webhook" else place.name
        yield (name, _progress(place.latest), place.latest.retry_at) if place.latest else (name, "not tried yet", None)


def _listeners(found: list[Listener]) -> Table:
    rows = [
        (each.character, *place, each.console, "shown" if each.shows_commands else "hidden")
        for each in found
        for place in _places(each)
    ]
    headings = ["calls", "through", "last notice", "next try", "links to", "commands"]
    return table(headings, rows, "Nobody has opted in. `kj notify on` does.")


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
    loops; see also `kj notify test`, `kj notify off`, `kj notify status` and `kj notify log`.
    """
    notice = await notices.send(await caller.db(), text, sound)
    up = await _nodes_up(caller)
    if notice.deliveries and not up:
        caller.notify(f"No audio node is listening; {_START_A_NODE}.")
    return Sent(notice, up)


@verb("notify on", Effect.WRITE, show=_listeners)
async def on(
    caller: Caller,
    *,
    webhook: Annotated[str | None, Arg('post JSON there; "-" reads standard input', "URL", reads_input=True)] = None,
    service: Annotated[
        str | None, Arg('add ntfy, Slack, Discord, Telegram, mail or another; "-" likewise', "URL", reads_input=True)
    ] = None,
    console: Annotated[str | None, Arg("where links lead, if not to this kernel's own address", "URL")] = None,
    show_commands: Annotated[bool, Arg("send an ask's command or question along with its link")] = False,
    hide_commands: Annotated[bool, Arg("stop sending those")] = False,
) -> list[Listener]:
    """Be called when an ask awaits you or a loop of yours ends.

    A service is named by its Apprise URL, such as ntfys://TOPIC. Run this again to add another. The URL is a secret,
    which "-" keeps out of your shell's history. `kj notify test` then tries each one.
    """
    from kaijutsu.host import child
    from kaijutsu.workflows.notices import services

    if show_commands and hide_commands:
        raise UsageError("commands cannot be both shown and hidden", "give --show-commands or --hide-commands")
    db, webhook, service = await caller.db(), webhook and webhook.strip(), service and service.strip()
    name = None if service is None else await child.run("reading the URL", services.name_of, service, seconds=60)
    shows = show_commands if show_commands or hide_commands else None
    [listener] = await notices.listen(db, webhook, service, name, console, shows)
    if webhook and _DISCORD.fullmatch(webhook):
        caller.notify("Discord refuses a webhook's JSON. Give its URL to --service, and `kj notify off webhook`.")
    if listener.destinations:
        await _warn_of_links(caller, listener)
    elif not await _nodes_up(caller):
        caller.notify(f"No audio node is listening yet; {_START_A_NODE}, or {_ADD_A_SERVICE}.")
    return [listener]


async def _warn_of_links(caller: Caller, listener: Listener) -> None:
    from kaijutsu.workflows.notices.posting import own_console

    if listener.console:
        return
    if (console := await own_console(caller.home)) is None:
        caller.notify("Notices will have no link until `kj up` serves the console, or --console says where it is.")
    elif _LOOPBACK.match(console):
        caller.notify(f"Links lead to {console}, which opens on this machine only; see --listen in `kj up --help`.")


def _show_test(sent: Sent) -> str:
    lines = [f"{each.destination}: {each.error or each.state}" for each in sent.notice.deliveries]
    return "\n".join([*(f"{node}: sent" for node in sent.nodes), *lines])


def _judge_test(sent: Sent) -> Unfinished | None:
    states = {each.state for each in sent.notice.deliveries}
    if "sending" in states:
        return Unfinished(Exit.TIMED_OUT, "no worker has sent it yet", "`kj up` starts one; see `kj notify log` then")
    if "failed" in states:
        return Unfinished(Exit.FAILED, "the test did not arrive", "check the URL; `kj notify off NAME` forgets one")
    return _judge(sent)


@verb("notify test", Effect.WRITE, show=_show_test, judge=_judge_test)
async def test(caller: Caller) -> Sent:
    """Have a worker send a test to each of your services, and say how each answered."""
    db, deadline = await caller.db(), time.monotonic() + _TEST_SECONDS
    notice = await notices.send_test(db)
    while (
        any(d.state == "sending" for d in notice.deliveries) and time.monotonic() < deadline and await turns.workers(db)
    ):
        await asyncio.sleep(0.2)
        notice = await notices.find(db, notice.id)
    return Sent(notice, await _nodes_up(caller))


@verb("notify off", Effect.WRITE, show=lambda left: _listeners(left) if left else "You will not be called.")
async def off(
    caller: Caller, name: Annotated[str | None, Arg('forget only this service, or the "webhook"', "NAME")] = None
) -> list[Listener]:
    """Stop being called, and forget your webhook and services."""
    db = await caller.db()
    return await (notices.stop_listening(db) if name is None else notices.forget_destination(db, name))


@verb("notify status", Effect.READ, show=_listeners)
async def status(caller: Caller) -> list[Listener]:
    """List who is called, and whether their webhooks and services answer."""
    return await notices.listeners(await caller.db())


def _log(found: list[Notice]) -> Table:
    rows = [
        (n.created_at, n.sound, n.context, n.text, "; ".join(f"{d.destination} {_progress(d)}" for d in n.deliveries))
        for n in found
    ]
    return table(["when", "sound", "context", "text", "delivery"], rows, "None yet.")


@verb("notify log", Effect.READ, show=_log)
async def log(caller: Caller) -> list[Notice]:
    """List the last twenty notices, and whether each was delivered."""
    return await notices.recent(await caller.db())
