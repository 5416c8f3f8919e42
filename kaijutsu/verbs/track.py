"""Leading the band."""

import math
from typing import Annotated

from msgspec import Struct

from kaijutsu.kernel import tracks
from kaijutsu.kernel.database import Database
from kaijutsu.music.fields import check_key
from kaijutsu.types.tracks import Bar, Cell, Clip, Pickup, Player, TempoMark, Track
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.transport import PlayerName, TrackName, show_player, show_track

_LONGEST_REST_BARS = 256

Tempo = Annotated[float | None, Arg("quarter notes a minute", "BPM", least=20, most=400)]
Key = Annotated[str | None, Arg("such as C, F#m or Ddor", "KEY")]
Chords = Annotated[str | None, Arg('one a bar, like "Am F C G", or with bar lines: "Dm7 G7 | C"', "CHORDS")]
Style = Annotated[str | None, Arg('in words, like "slow bossa nova"', "TEXT")]
First = Annotated[int, Arg("from this phrase, counting from 0", "N", most=10**7)]
Last = Annotated[int | None, Arg("up to and including this phrase", "N", most=10**7)]


class Played(Struct, frozen=True):
    track: Track
    cells: list[Cell]
    clips: list[Clip]
    tempos: list[TempoMark]
    pickups: list[Pickup] = []
    bars: list[Bar] = []


class Band(Struct, frozen=True):
    track: Track
    players: list[Player]


def show_sheet(track: Track) -> str:
    facts = [f"{track.key}, {track.meter}, {track.bpm:.5g} bpm, {track.bars}-bar phrases", " | ".join(track.chords)]
    return f"{track.name}: " + "; ".join(filter(None, [*facts, track.style]))


def show_band(band: Band) -> str:
    lines = [show_track(band.track), show_sheet(band.track)]
    for player in band.players:
        lines.append(show_player(player))
        if player.problem:
            lines.append(f"  its last phrase was not played: {player.problem}")
    return "\n".join(lines)


@verb("track create", Effect.WRITE, show=show_sheet)
async def create(
    caller: Caller,
    name: Annotated[str, Arg("also the label of its score")],
    *,
    tempo: Annotated[float, Arg("quarter notes a minute", "BPM", least=20, most=400)] = 120,
    meter: Annotated[str, Arg("it never changes", "N/N")] = "4/4",
    bars: Annotated[int, Arg("the bars in a phrase, which never change", "N", least=1, most=32)] = 4,
) -> Track:
    """Make a stopped track with no players."""
    return await tracks.create(await caller.db(), name, tempo, meter, bars)


@verb("track show", Effect.READ, show=show_band)
async def show(caller: Caller, track: TrackName) -> Band:
    """Show where a track is, what its band has been told, and how each player is doing."""
    db = await caller.db()
    return Band(await tracks.find(db, track), await tracks.players(db, track))


def show_cell(track: Track, cell: Cell) -> str:
    name = cell.player + " (scripted)" * cell.scripted
    played = "(again)" if cell.source == "repeat" else " ".join(cell.abc.split())
    return f"bar {cell.phrase * track.bars + 1:<4} {name:<18} {played}"


def _show_played(played: Played) -> str:
    lines = [show_cell(played.track, cell) for cell in played.cells]
    lines += [f"a clip at beat {clip.beat:g}: {clip.content_hash}" for clip in played.clips]
    return "\n".join(lines) or "Nothing has been played there."


@verb("track score", Effect.READ, show=_show_played)
async def score(
    caller: Caller,
    track: TrackName,
    *,
    first: First = 0,
    last: Last = None,
    bars: Annotated[bool, Arg("with --json, also give each bar's key, chords and section")] = False,
) -> Played:
    """List what was played on a track."""
    db = await caller.db()
    found = await tracks.find(db, track)
    start = (await tracks.phrases(db, track, first, first))[0].beat
    end = math.inf if last is None else (await tracks.phrases(db, track, last + 1, last + 1))[0].beat
    clips = [clip for clip in await tracks.clips(db, track) if start <= clip.beat < end]
    cells, pickups = await tracks.cells(db, track, first, last), await tracks.pickups(db, track, first, last)
    around = await _bars_around(db, found, cells, clips) if bars else []
    return Played(found, cells, clips, await tracks.tempo_marks(db, track), pickups, around)


async def _bars_around(db: Database, track: Track, cells: list[Cell], clips: list[Clip]) -> list[Bar]:
    """A track plays on while the kernel is down, so the bars of a very long silence are left out."""
    spans = {(cell.first_bar, cell.first_bar + cell.bars - 1) for cell in cells}
    spans |= {(bar - track.bars, bar + track.bars) for bar in (int(clip.beat // track.bar_beats) for clip in clips)}
    runs: list[list[int]] = []
    for first, last in sorted(spans):
        if runs and first - runs[-1][1] <= _LONGEST_REST_BARS:
            runs[-1][1] = max(runs[-1][1], last)
        else:
            runs.append([first, last])
    return [bar for first, last in runs for bar in await tracks.bars(db, track.name, first, last)]


@verb("track set", Effect.WRITE, show=show_sheet)
async def lead(
    caller: Caller,
    track: TrackName,
    *,
    key: Key = None,
    chords: Chords = None,
    style: Style = None,
    tempo: Tempo = None,
) -> Track:
    """Give the band a key, chords or a style, from each player's next phrase on. "" clears chords or a style.

    A tempo holds from the next beat.
    """
    return await (await caller.db()).atomically(lambda db: set_sheet(db, track, key, chords, style, tempo))


async def set_sheet(
    db: Database, track: str, key: str | None, chords: str | None, style: str | None, tempo: float | None
) -> Track:
    if key is not None:
        check_key(key)
    bars = None
    if chords is not None:
        bars = [" ".join(bar.split()) for bar in chords.split("|") if bar.strip()] if "|" in chords else chords.split()
    led = await tracks.lead(db, track, key, bars, style)
    return led if tempo is None else await tracks.set_tempo(db, track, tempo)


@verb("track direct", Effect.WRITE, show=show_player)
async def direct(
    caller: Caller,
    track: TrackName,
    player: PlayerName,
    direction: Annotated[str, Arg('like "walk, and stay low"; it stands until the next, and "" clears it')],
) -> Player:
    """Tell one player how to play."""
    return await tracks.set_player(await caller.db(), track, player, direction=direction)


@verb("track mute", Effect.WRITE, show=show_player)
async def mute(caller: Caller, track: TrackName, player: PlayerName) -> Player:
    """Silence a player at once, and stop prompting it."""
    return await tracks.set_player(await caller.db(), track, player, muted=True)


@verb("track unmute", Effect.WRITE, show=show_player)
async def unmute(caller: Caller, track: TrackName, player: PlayerName) -> Player:
    """Bring a muted player back in at the next phrase."""
    return await tracks.set_player(await caller.db(), track, player, muted=False)
