import asyncio
import re
import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Annotated, TypeVar

from msgspec.structs import replace

from kaijutsu.cli import launch
from kaijutsu.cli.audio import local_node
from kaijutsu.client.base import Client
from kaijutsu.music.reply.kit import usual_name
from kaijutsu.seats.keyboard import Keyboard
from kaijutsu.types.cues import DRUM_CHANNEL
from kaijutsu.types.errors import Refusal
from kaijutsu.types.tracks import Cell, Section, Track
from kaijutsu.verbs import seating, transport
from kaijutsu.verbs import track as leading
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, ModelRef, Side, verb
from kaijutsu.verbs.dispatch import as_words
from kaijutsu.verbs.song_charts import open_chart
from kaijutsu.verbs.songs import show_call
from kaijutsu.verbs.track import Band, Played

T = TypeVar("T")

_POLL_SECONDS = 0.25
_CALLS = {"n": "next", "h": "hold", "e": "end"}

_SCRIPTED = """\
Scripted players follow the form, the chords and the feel by rule: no model is called, and they know only a few words.
The clock, the turns and the sound are real. For a model, export ANTHROPIC_API_KEY or run `kj backend local`."""

_LEADING = """\
Lead from another terminal:   kj track set {0} --key Dm --chords "Dm Bb F C" --style "slow funk"
                              kj track direct {0} {1} "play less"
                              kj track mute {0} {1}"""

_LEADING_A_SONG = """\
Lead from another terminal:   kj track call {0} next, or hold, end or a section
                              kj track lock {0} {1}"""


def _show(track: Track) -> str:
    name = shlex.quote(track.name)
    return f"{transport.show_track(track)}\nKeep it with: kj track export {name} {shlex.quote(track.name + '.wav')}"


@verb("jam", Effect.WRITE, side=Side.CALLER, show=_show)
async def jam(
    caller: Caller,
    track: Annotated[str | None, Arg("the track to make, or to go on with; jam, or the chart's name")] = None,
    *,
    chart: Annotated[str | None, Arg("play a song to its ending: a chart, or blues, bossa or waltz", "FILE")] = None,
    players: seating.Players = None,
    key: leading.Key = None,
    chords: leading.Chords = None,
    style: leading.Style = None,
    swing: leading.Swing = None,
    tempo: Annotated[float | None, Arg("quarter notes a minute; 120 at first", "BPM", least=20, most=400)] = None,
    meter: seating.Meter = None,
    bars: seating.Bars = None,
    phrases: transport.Phrases = None,
    model: ModelRef = None,
    scripted: seating.Scripted = False,
    no_audio: Annotated[bool, Arg("start no audio node here, since the speakers are elsewhere")] = False,
) -> Track:
    """Seat musicians on a track and hear them, starting the kernel and an audio node if need be.

    With no model configured, the players are scripted, and say so.
    """
    song = None if chart is None else open_chart(chart)[1]
    if track is None:
        track = re.sub(r"[^a-z0-9]+", "-", Path(chart or "").stem.lower())[:48].strip("-") or "jam"
    client = await launch.reach(caller)
    sheet = {"meter": meter, "bars": bars, "tempo": tempo, "key": key, "chords": chords, "style": style}
    sheet |= {"swing": swing, "chart": song}
    keyboard, pressed = _keyboard(caller), list[str]()

    # If this process is killed outright, its place on the roster lapses and the kernel stops the band.
    async with nullcontext() if no_audio else local_node(caller), client.attached("jam") as seat:
        band = await _run(
            client, Band, "track seat", track, create=True, players=players, model=model, scripted=scripted, **sheet
        )
        _introduce(caller, band, has_keys=keyboard is not None)
        with _stopping() as stop, keyboard.pressing(pressed.append) if keyboard else nullcontext():
            try:
                playing = await _run(client, Track, "transport play", track, phrases=phrases, listener=seat.id)
                await _listen(client, playing, stop, pressed)
            finally:
                # Whatever ended this, nobody is left paying for a band that they cannot hear.
                stopped = await _run(client, Track, "transport stop", track)
    if song is not None and playing.phrase:
        caller.notify(f"The track has more before this song. To export the song alone, add --first {playing.phrase}")
    return stopped


async def _run(client: Client, result_type: type[T], name: str, *words: str, **flags: object) -> T:
    options = as_words({flag.replace("_", "-"): value for flag, value in flags.items()})
    return await client.run(result_type, *name.split(), *options, "--", *words)


def _keyboard(caller: Caller) -> Keyboard | None:
    """None if the terminal is some other program's, as when the chat runs this."""
    keyboard = None if caller.is_aside else Keyboard.find()
    return keyboard if keyboard and keyboard.is_in_foreground else None


def _introduce(caller: Caller, band: Band, has_keys: bool) -> None:
    name = shlex.quote(band.track.name)
    caller.notify(leading.show_sheet(band.track))
    ahead = [section for section in band.form if section.state != "played"]
    if is_song := bool(ahead):
        caller.notify(leading.show_song(replace(band, form=ahead)))
    for player in band.players:
        caller.notify(f"  {player.name}: {'scripted' if player.scripted else player.model}")
    if any(player.model == seating.BY_RULE for player in band.players):
        caller.notify(_SCRIPTED)
    if not all(player.scripted for player in band.players):
        caller.notify(f"Each phrase is a model call for each player. To cap them: kj budget set {name} --money 1")
    caller.notify((_LEADING_A_SONG if is_song else _LEADING).format(name, shlex.quote(band.players[-1].name)))
    keys = "Here, n calls the next section, h holds this one and e ends. " if is_song else "Here, e plays an ending. "
    caller.notify(f"{keys if has_keys else ''}Ctrl+C stops the band.\n")


@contextmanager
def _stopping() -> Iterator[asyncio.Event]:
    stop, loop, numbers = asyncio.Event(), asyncio.get_running_loop(), (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    for number in numbers:
        loop.add_signal_handler(number, stop.set)
    try:
        yield stop
    finally:
        for number in numbers:
            loop.remove_signal_handler(number)


async def _listen(client: Client, track: Track, stop: asyncio.Event, pressed: list[str]) -> None:
    """Show each phrase as it begins, and pass on the leader's keys, until a signal comes or the track stops."""
    upcoming, start, told = track.phrase, track.playhead, dict[str, str | None]()
    while not stop.is_set():
        while pressed:
            await _call(client, track, pressed.pop(0))
        band = await _run(client, Band, "track show", track.name)
        if (track := band.track).state == "stopped":
            # The playhead runs on for a moment after a stop, and the last line says where it came to rest.
            await asyncio.sleep(_POLL_SECONDS)
            return
        if track.playhead > start and track.phrase >= upcoming:
            begun = await _run(client, Played, "track score", track.name, first=upcoming, last=track.phrase)
            for phrase, line in sorted(_lines(band, begun), key=lambda placed: placed[0]):
                if upcoming <= phrase <= track.phrase:
                    client.notify(line)
            upcoming = track.phrase + 1
        for player in band.players:
            if player.problem and player.problem != told.get(player.name):
                client.notify(f"{player.name} missed a phrase: {player.problem}")
            told[player.name] = player.problem
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), _POLL_SECONDS)


def _lines(band: Band, played: Played) -> Iterator[tuple[int, str]]:
    """Each with its phrase."""
    for section in band.form:
        if section.first_phrase is not None:
            again = f", time {section.round}" if section.round > 1 else ""
            yield section.first_phrase, f"[{section.section}{again}] {' | '.join(section.chords)}".rstrip()
    for cell in played.cells:
        yield cell.phrase, leading.show_cell(band.track, _legible(cell))


def _legible(cell: Cell) -> Cell:
    """Drums in ABC are a wall of commas, so they are only named."""
    if not cell.notes or any(note.channel != DRUM_CHANNEL for note in cell.notes):
        return cell
    return replace(cell, abc=", ".join(map(usual_name, sorted({note.pitch for note in cell.notes}))))


async def _call(client: Client, track: Track, key: str) -> None:
    if call := _CALLS.get(key.lower()):
        try:
            section = await _run(client, Section, "track call", track.name, call, now=key.isupper())
        except Refusal as refusal:
            client.notify(refusal.in_one_line)
        else:
            client.notify(f"> {show_call(section)}")
