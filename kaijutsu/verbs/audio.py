from typing import Annotated

from msgspec import Struct

from kaijutsu.kernel import nodes
from kaijutsu.types.calls import Table
from kaijutsu.types.nodes import Node, Port, Route
from kaijutsu.types.records import Credential
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.transport import TrackName

Player = Annotated[str | None, Arg("a player, or metronome; with none, the whole track", "PLAYER")]
NodeName = Annotated[str | None, Arg("the node, if several have such a port", "NODE")]
OutputName = Annotated[str, Arg("an output from `kj audio devices`, or part of its name", "PORT")]
InputName = Annotated[str | None, Arg("an input from `kj audio devices`, if there are several", "PORT")]
Person = Annotated[str | None, Arg("the name in the score, yours unless given", "NAME", also=("--as",))]


class Devices(Struct, frozen=True):
    nodes: list[Node]
    ports: list[Port]


def _devices(found: Devices) -> str:
    lines, width = [], max((len(port.name) for port in found.ports), default=0)
    for node in found.nodes:
        health = [node.synth, f"ping {node.round_trip_ms} ms", f"{node.dropped} late notes dropped"]
        state = ", ".join(filter(None, health)) if node.is_up else "down"
        lines.append(f"{node.name} ({node.character} on {node.host}): {state}")
        lines += [f"  warning: {warning}" for warning in node.warnings if node.is_up]
        for port in (port for port in found.ports if port.node == node.name):
            about = port.error or "; ".join(port.wiring) if node.is_up else ""
            lines.append(f"  {port.direction:4}{port.name:{width}}  {port.state:10}{about}".rstrip())
    return "\n".join(lines) or "No audio node has run. `kj audio node` starts one."


def _routes(routes: list[Route]) -> Table:
    rows = [(r.track, r.player, r.direction, r.node, r.port, r.channel, f"{r.latency_ms:g}", r.state) for r in routes]
    columns = ["track", "player", "direction", "node", "port", "channel", "latency ms", "state"]
    return table(columns, rows, "There are no routes, so every node plays everything on its own output.")


def _route(route: Route) -> str:
    who = f"{route.track}/{route.player}" if route.player else route.track
    details = [route.channel and f"channel {route.channel}", route.latency_ms and f"latency {route.latency_ms:g} ms"]
    said = ", ".join([f'{who} plays on "{route.port}" of {route.node}', *(each for each in details if each)])
    return said + ("" if route.state == "ready" else f" (silent for now: {route.state})")


@verb("audio devices", Effect.READ, show=_devices)
async def devices(caller: Caller) -> Devices:
    """List the audio nodes, their ports, and what each port carries."""
    db = await caller.db()
    return Devices(await nodes.every(db), await nodes.ports(db))


@verb("audio route", Effect.WRITE, show=_route)
async def route(
    caller: Caller,
    track: TrackName,
    player: Player = None,
    *,
    port: OutputName,
    node: NodeName = None,
    channel: Annotated[int | None, Arg("put every note on this MIDI channel", "N", least=1, most=16)] = None,
    latency: Annotated[float, Arg("send this much early, for a slow instrument", "MS", least=-250, most=250)] = 0,
    also: Annotated[bool, Arg("keep its other routes")] = False,
) -> Route:
    """Send a player, or a whole track, to one node's port.

    It then sounds nowhere else. The route is kept by the port's name, so it waits out unplugging and restarts.
    """
    return await nodes.set_route(await caller.db(), track, player, port, node, channel, latency, not also)


@verb("audio unroute", Effect.WRITE, show=lambda removed: f"removed {len(removed)} of its routes")
async def unroute(
    caller: Caller,
    track: TrackName,
    player: Player = None,
    *,
    port: Annotated[str | None, Arg("only its route to this port", "PORT")] = None,
    node: Annotated[str | None, Arg("only its routes to this node", "NODE")] = None,
) -> list[Route]:
    """Remove a player's routes. With none left, every node plays it again."""
    return await nodes.remove_routes(await caller.db(), track, player, "out", port, node)


@verb("audio routes", Effect.READ, show=_routes)
async def routes(caller: Caller, track: Annotated[str | None, Arg("only this track's", "TRACK")] = None) -> list[Route]:
    """List where players are sent, and the inputs that people play on."""
    return await nodes.routes(await caller.db(), track)


@verb("audio join", Effect.WRITE, show=_route)
async def join(
    caller: Caller,
    track: TrackName,
    *,
    port: InputName = None,
    node: NodeName = None,
    player: Person = None,
    channel: Annotated[int | None, Arg("take only this MIDI channel", "N", least=1, most=16)] = None,
    latency: Annotated[float, Arg("take each note as played this much earlier", "MS", least=-250, most=250)] = 0,
) -> Route:
    """Play along: each phrase from a MIDI input joins the track's score, and the musicians hear it."""
    return await nodes.join_input(await caller.db(), track, port, node, player, channel, latency)


@verb("audio leave", Effect.WRITE, show=lambda removed: f"{removed[0].player} has left {removed[0].track}")
async def leave(caller: Caller, track: TrackName, *, player: Person = None) -> list[Route]:
    """Stop adding a MIDI input's phrases to a track."""
    return await nodes.remove_routes(await caller.db(), track, player, "in")


@verb("audio forget", Effect.DESTROY, show=lambda node: f"forgot {node.name}")
async def forget(caller: Caller, node: Annotated[str, Arg("from `kj audio devices`", "NODE")]) -> Node:
    """Remove a node that is down, with its ports and their routes."""
    return await nodes.forget(await caller.db(), node)


@verb("audio admit", Effect.WRITE, show=lambda key: f"the role {key.id} may run audio nodes as {key.character}")
async def admit(
    caller: Caller,
    role: Annotated[str, Arg("a Postgres role that exists")],
    *,
    owner: Annotated[str, Arg("the character that its nodes act as", "NAME", flag="--as")],
) -> Credential:
    """Let a Postgres role run audio nodes, and nothing else. `kj key revoke` undoes it."""
    return await nodes.admit(await caller.db(), role, owner)
