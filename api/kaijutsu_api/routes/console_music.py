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
from msgspec.structs import replace

from kaijutsu.kernel import cues, nodes, standing, tracks
from kaijutsu.kernel.doorbell import pause
from kaijutsu.types.nodes import Ping
from kaijutsu.types.tracks import Cell, Clip, Mended, Phrase, Player, Section, Take, Track
from kaijutsu.verbs import track_export
from kaijutsu_api import sockets
from kaijutsu_api.sockets import Socket
from kaijutsu_api.visit import Db, Shared, Visitor

# More than a screen shows on either side of the playhead.
_BEATS_AROUND = 32
# How much of a form is shown on either side of the present section.
_SECTIONS_PLAYED, _SECTIONS_TO_COME = 12, 64
# Within the second by which a phrase's cue leads it, so a lost ring costs no note.
_POLL_SECONDS = 0.5


class Band(Struct, frozen=True):
    track: Track
    players: list[Player]
    cells: list[Cell]
    clips: list[Clip]
    # By bar, counting from 0.
    chords: dict[int, str | None] = {}
    form: list[Section] = []
    phrases: list[Phrase] = []
    takes: list[Take] = []
    mended: list[Mended] = []


@get("/v1/console/bands", include_in_schema=False)
async def bands(db: Db) -> list[Band]:
    """Each track, with the part of its score that is near the playhead."""
    return [await _band(db, track) for track in await tracks.every(db)]


async def _band(db: Db, track: Track) -> Band:
    name, earliest, latest = track.name, max(track.playhead - _BEATS_AROUND, 0), track.playhead + _BEATS_AROUND
    # A person's cell may begin in the phrase before the one that is on the screen.
    first, last = max(await tracks.phrase_at(db, name, earliest) - 1, 0), await tracks.phrase_at(db, name, latest)
    bars = max(int(earliest // track.bar_beats) - track.bars, 0), int(latest // track.bar_beats) + 2 * track.bars
    return Band(
        track,
        await tracks.players(db, name),
        [replace(cell, controls=[], played_controls=[]) for cell in await tracks.cells(db, name, first, last)],
        [clip for clip in await tracks.clips(db, name) if abs(clip.beat - track.playhead) < _BEATS_AROUND],
        await standing.chords(db, name, *bars),
        _present_song(await tracks.form(db, name)),
        await tracks.phrases(db, name, first, last),
        await tracks.takes(db, name),
        await tracks.mended(db, name, first, last),
    )


def _present_song(form: list[Section]) -> list[Section]:
    """The sections around the playhead, since the last ending that was played."""
    present = sum(section.state == "played" for section in form)
    start = max((place + 1 for place, section in enumerate(form[:present]) if section.is_ending), default=0)
    return form[max(start, present - _SECTIONS_PLAYED) : present + _SECTIONS_TO_COME]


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
