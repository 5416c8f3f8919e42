"""Leading the band."""

import math
from typing import Annotated, Literal

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.kernel import tracks
from kaijutsu.kernel.database import Database
from kaijutsu.music.charts.values import STRAIGHT, read_swing
from kaijutsu.music.charts.write import in_key, write_swing
from kaijutsu.music.chords import read_chords
from kaijutsu.music.fields import check_key
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.songs import Chart
from kaijutsu.types.tracks import Bar, Cell, Clip, Pickup, Player, Section, Take, TempoMark, Track
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.song_charts import chart_from
from kaijutsu.verbs.songs import present_song, show_form, show_take
from kaijutsu.verbs.transport import PlayerName, TrackName, show_player, show_track

_LONGEST_REST_BARS = 256

Tempo = Annotated[float | None, Arg("quarter notes a minute", "BPM", least=20, most=400)]
Key = Annotated[str | None, Arg("such as C, F#m or Ddor", "KEY")]
Chords = Annotated[str | None, Arg('one a bar, like "Am F C G" or "ii V I", or with bar lines: "Dm7 G7 | C"', "CHORDS")]
Style = Annotated[str | None, Arg('in words, like "slow bossa nova"', "TEXT")]
Swing = Annotated[str | None, Arg("straight, light, swing, shuffle, hard, or 50% to 80%", "FEEL")]
ChartText = Annotated[
    str | None, Arg('blues, bossa, waltz, or a chart\'s text; "-" reads standard input', "CHART", reads_input=True)
]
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
    # Its latest song.
    form: list[Section] = []
    takes: list[Take] = []


def show_sheet(track: Track) -> str:
    facts = [f"{track.key}, {track.meter}, {track.bpm:.5g} bpm, {track.bars}-bar phrases", " | ".join(track.chords)]
    swing = f"swing {write_swing(track.swing)}" if track.swing != STRAIGHT else None
    return f"{track.name}: " + "; ".join(filter(None, [*facts, swing, track.style]))


def show_song(band: Band) -> str:
    return f"{band.track.chart or 'The form'}: {show_form(band.form)}"


def show_band(band: Band) -> str:
    lines = [show_track(band.track), show_sheet(band.track), *([show_song(band)] if band.form else [])]
    for player in band.players:
        lines.append(show_player(player))
        if player.problem:
            lines.append(f"  its last phrase was not played: {player.problem}")
    return "\n".join([*lines, *map(show_take, band.takes)])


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
    return await band_of(await caller.db(), track)


async def band_of(db: Database, track: str) -> Band:
    found, form = await tracks.find(db, track), present_song(await tracks.form(db, track))
    return Band(found, await tracks.players(db, track), form, await tracks.takes(db, track))


def show_cell(track: Track, cell: Cell) -> str:
    name = cell.player + " (scripted)" * cell.scripted
    played = {"repeat": "(again)", "take": "(locked)"}.get(cell.source) or " ".join(cell.abc.split())
    return f"bar {int(cell.beat // track.bar_beats) + 1:<4} {name:<18} {played}"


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
    swing: Swing = None,
    chart: ChartText = None,
) -> Track:
    """Give the band a key, chords, a style or a song, from the first phrase that nobody has been asked for.

    A tempo holds from the next beat, and swing from the next phrase. "" clears chords, a style or a song.
    """
    song = song_from(chart, key, chords) if chart else None

    async def change(db: Database) -> tuple[Track, bool]:
        planned = await _planned(db, track)
        if chart == "":
            await tracks.set_chart(db, track, None)
        led = await set_sheet(db, track, key, chords, style, tempo, swing, song)
        return led, bool(planned) and not await _planned(db, track)

    db = await caller.db()
    led, has_left_song = await db.atomically(change)
    if song:
        caller.notify(show_form(present_song(await tracks.form(db, track))))
        if absent := [name for name in song.players if name not in led.players]:
            caller.notify(f"The chart has parts for players who are not on the track: {', '.join(absent)}")
    elif has_left_song:
        caller.notify("The band leaves the song, and vamps.")
    return led


async def _planned(db: Database, track: str) -> list[Section]:
    """Nothing if the track has no ending ahead of it."""
    return [section for section in await tracks.form(db, track) if section.is_ending and section.state != "played"]


def song_from(chart: str, key: str | None, chords: str | None) -> Chart:
    if chords is not None:
        raise UsageError("--chart and --chords each give the chords", "give one of them")
    return chart_from(chart) if key is None else in_key(chart_from(chart), key)


async def set_sheet(
    db: Database,
    track: str,
    key: str | None,
    chords: str | None,
    style: str | None,
    tempo: float | None,
    swing: str | None = None,
    song: Chart | None = None,
) -> Track:
    """What is given beside a song overrides it. The song is in the key already."""
    found, share = await tracks.find(db, track), None if swing is None else read_swing(swing)
    if song:
        if (song.meter or "4/4") != found.meter:
            problem = f"the chart is in {song.meter or '4/4'}, and {track} is in {found.meter}, which never changes"
            raise KjError(problem, "play it on a new track: kj jam NAME --chart FILE")
        await tracks.set_chart(db, track, replace(song, tempo=tempo or song.tempo))
        return await tracks.lead(db, track, None, None, style, share)
    if key is not None:
        check_key(key)
    bars = None if chords is None else read_chords(chords, key or found.key)
    led = await tracks.lead(db, track, key, bars, style, share)
    return led if tempo is None else await tracks.set_tempo(db, track, tempo)


@verb("track direct", Effect.WRITE, show=show_player)
async def direct(
    caller: Caller,
    track: TrackName,
    player: PlayerName,
    direction: Annotated[
        str | None, Arg('like "walk, and stay low"; it stands until the next, and "" clears it')
    ] = None,
    *,
    fallback: Annotated[
        Literal["repeat", "silence"] | None, Arg("what it plays when it has no reply for a phrase; repeat at first")
    ] = None,
) -> Player:
    """Tell one player how to play."""
    if direction is None and fallback is None:
        raise UsageError("there is nothing to tell the player", "give a direction, or --fallback")
    return await tracks.set_player(await caller.db(), track, player, direction=direction, fallback=fallback)


@verb("track mute", Effect.WRITE, show=show_player)
async def mute(caller: Caller, track: TrackName, player: PlayerName) -> Player:
    """Silence a player at once, and stop prompting it."""
    return await tracks.set_player(await caller.db(), track, player, muted=True)


@verb("track unmute", Effect.WRITE, show=show_player)
async def unmute(caller: Caller, track: TrackName, player: PlayerName) -> Player:
    """Bring a muted player back in at the next phrase."""
    return await tracks.set_player(await caller.db(), track, player, muted=False)
