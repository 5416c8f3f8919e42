"""Audio nodes: what they call, and what people ask of them."""

import asyncio
from datetime import datetime
from typing import Any

import msgspec

from kaijutsu.kernel.database import Database
from kaijutsu.types import nodes as calls
from kaijutsu.types.errors import KjError
from kaijutsu.types.nodes import Direction, Errand, Node, NodeCall, Port, Route
from kaijutsu.types.records import Credential

_CALLS = {
    calls.Ping: "select kj.database_time()",
    calls.Join: "select kj.node_join($1, $2, $3)",
    calls.Report: "select kj.node_report($1, $2)",
    calls.Leave: "select kj.node_leave($1)",
    calls.Read: "select kj.node_read($1, $2, $3)",
    calls.Fetch: "select kj.node_chunk($1, $2, $3)",
    calls.Finish: "select kj.node_finish($1, $2, $3, $4, $5)",
    calls.Follow: "select kj.node_follow($1, $2, $3, $4, $5, $6)",
    calls.AddPhrase: "select kj.node_add_phrase($1, $2, $3, $4, $5, $6, $7, $8)",
}
_ERRAND_POLL_SECONDS = 0.02


async def answer(db: Database, call: NodeCall) -> Any:
    """The same for a node that is connected to Postgres and for the API on behalf of one."""
    [result] = await db.values(_CALLS[type(call)], *msgspec.structs.astuple(call))
    return result


async def every(db: Database) -> list[Node]:
    return await db.rows(Node, "select * from kj.nodes order by name")


async def ports(db: Database) -> list[Port]:
    return await db.rows(Port, "select * from kj.ports order by node, direction desc, name <> 'speakers', name")


async def routes(db: Database, track: str | None) -> list[Route]:
    if track is not None:
        await db.values("select true from kj.track($1)", track)
    return await db.rows(
        Route, "select * from kj.routes where track = coalesce($1, track) order by 1, 2, 3, 4, 5", track
    )


async def set_route(
    db: Database,
    track: str,
    player: str | None,
    port: str,
    node: str | None,
    channel: int | None,
    latency_ms: float,
    replace: bool,
) -> Route:
    sql = "select * from kj.set_route($1, $2, $3, $4, $5, $6, $7)"
    return await db.row(Route, sql, track, player, port, node, channel, latency_ms, replace)


async def join_input(
    db: Database,
    track: str,
    port: str | None,
    node: str | None,
    player: str | None,
    channel: int | None,
    latency_ms: float,
) -> Route:
    sql = "select * from kj.join_input($1, $2, $3, $4, $5, $6)"
    return await db.row(Route, sql, track, port, node, player, channel, latency_ms)


async def remove_routes(
    db: Database, track: str, player: str | None, direction: Direction, port: str | None = None, node: str | None = None
) -> list[Route]:
    sql = "select * from kj.remove_routes($1, $2, $3, $4, $5)"
    return await db.rows(Route, sql, track, player, direction, port, node)


async def admit(db: Database, role: str, name: str) -> Credential:
    return await db.row(Credential, "select * from kj.admit_node($1, $2)", role, name)


async def forget(db: Database, name: str) -> Node:
    return await db.row(Node, "select * from kj.forget_node($1)", name)


async def send_midi(db: Database, messages: list[bytes], port: str, node: str | None) -> Errand:
    return await _done(db, await db.row(Errand, "select * from kj.send_midi($1, $2, $3)", messages, port, node))


async def panic(db: Database, port: str | None, node: str | None) -> list[Errand]:
    return [await _done(db, errand) for errand in await db.rows(Errand, "select * from kj.panic($1, $2)", port, node)]


async def keep(db: Database, seconds: float, port: str | None, node: str | None) -> Errand:
    return await _done(db, await db.row(Errand, "select * from kj.keep_midi($1, $2, $3)", seconds, port, node))


async def beats_at(db: Database, track: str, times: list[datetime]) -> list[float]:
    sql = "select kj.beat_at($1, at) from unnest($2::timestamptz[]) with ordinality given (at, n) order by n"
    return await db.values(sql, track, times)


async def _done(db: Database, errand: Errand) -> Errand:
    while errand.state == "waiting":
        await asyncio.sleep(_ERRAND_POLL_SECONDS)
        errand = await db.row(Errand, "select * from kj.errands where id = $1", errand.id)
    if errand.state == "unanswered":
        raise KjError(f"the node {errand.node} did not answer", "check that `kj audio node` is still running there")
    if errand.error:
        raise KjError(errand.error, errand.hint)
    return errand
