"""What the console's tracker and its listen button read."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncGenerator
from pathlib import Path
from typing import Literal

import msgspec
from litestar import Response, get, websocket
from litestar.params import FromQuery
from msgspec import Struct

from kaijutsu.kernel import cues, nodes, standing, tracks
from kaijutsu.kernel.doorbell import pause
from kaijutsu.types.nodes import Ping
from kaijutsu.types.tracks import Cell, Clip, Player, Track
from kaijutsu.verbs import track_export
from kaijutsu_api import sockets
from kaijutsu_api.sockets import Socket
from kaijutsu_api.visit import Db, Shared, Visitor

# More than a screen shows on either side of the playhead.
_BEATS_AROUND = 32
# Within the second by which a phrase's cue leads it, so a lost ring costs no note.
_POLL_SECONDS = 0.5


class Band(Struct, frozen=True):
    track: Track
    players: list[Player]
    cells: list[Cell]
    clips: list[Clip]
    # By bar, counting from 0.
    chords: dict[int, str | None] = {}


@get("/v1/console/bands", include_in_schema=False)
async def bands(db: Db) -> list[Band]:
    """Each track, with the part of its score that is near the playhead."""

    async def band(track: Track) -> Band:
        around = int(_BEATS_AROUND // track.phrase_beats) + 1
        cells = await tracks.cells(db, track.name, max(0, track.phrase - around), track.phrase + around)
        clips = [clip for clip in await tracks.clips(db, track.name) if abs(clip.beat - track.playhead) < _BEATS_AROUND]
        bars = max(0, track.phrase - around) * track.bars, (track.phrase + 2 * around + 1) * track.bars
        chords = await standing.chords(db, track.name, *bars)
        return Band(track, await tracks.players(db, track.name), cells, clips, chords)

    return [await band(track) for track in await tracks.every(db)]


@get("/v1/console/export", include_in_schema=False)
async def export(
    caller: Visitor,
    track: FromQuery[str],
    format: FromQuery[Literal["mid", "abc", "wav"]],
    stems: FromQuery[bool] = False,
) -> Response[bytes]:
    """What `kj track export` writes. With stems, a ZIP file of it all."""
    with tempfile.TemporaryDirectory(prefix="kj-export-") as folder:
        path = Path(folder, "files", f"track.{format}")
        path.parent.mkdir()
        await track_export.export.run(caller, track, str(path), stems=stems)
        if stems:
            path = Path(await asyncio.to_thread(shutil.make_archive, f"{folder}/stems", "zip", path.parent))
        return Response(await asyncio.to_thread(path.read_bytes), media_type="application/octet-stream")


@get("/v1/console/time", include_in_schema=False)
async def database_time(service: Shared) -> float:
    return float(await nodes.answer(service.db, Ping()))


@websocket("/v1/console/cues")
async def cue_feed(socket: Socket, service: Shared) -> None:
    """All that can still sound, then each new cue. An empty batch is the heartbeat."""

    async def feed() -> AsyncGenerator[str]:
        place: dict[str, int] = {}
        rung = asyncio.Event()
        with service.doorbell.on(cues.CUE_CHANNEL).hearing(None, rung.set):
            while True:
                batch = await cues.read(service.db, place)
                place |= {cue.channel: cue.id for cue in batch}
                yield msgspec.json.encode({"cues": batch}).decode()
                await pause(rung, _POLL_SECONDS)

    await sockets.serve(socket, feed())
