import asyncio
import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Annotated, TypeVar

from kaijutsu.cli import launch
from kaijutsu.cli.audio import local_node
from kaijutsu.client.base import Client
from kaijutsu.types.tracks import Track
from kaijutsu.verbs import seating, transport
from kaijutsu.verbs import track as leading
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, ModelRef, Side, verb
from kaijutsu.verbs.dispatch import as_words
from kaijutsu.verbs.track import Band, Played

T = TypeVar("T")

_POLL_SECONDS = 0.25

_SCRIPTED = """\
Scripted players follow the key and the chords by rule: no model is called, and a style or a direction changes nothing.
The clock, the turns and the sound are real. For a model, export ANTHROPIC_API_KEY or run `kj backend local`."""

_LEADING = """\
Lead from another terminal:   kj track set {0} --key Dm --chords "Dm Bb F C" --style "slow funk"
                              kj track direct {0} {1} "play less"
                              kj track mute {0} {1}
Ctrl+C stops the band.
"""


def _show(track: Track) -> str:
    name = shlex.quote(track.name)
    return f"{transport.show_track(track)}\nKeep it with: kj track export {name} {shlex.quote(track.name + '.wav')}"


@verb("jam", Effect.WRITE, side=Side.CALLER, show=_show)
async def jam(
    caller: Caller,
    track: Annotated[str, Arg("the track to make, or to go on with")] = "jam",
    *,
    players: seating.Players = None,
    key: leading.Key = None,
    chords: leading.Chords = None,
    style: leading.Style = None,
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
    client = await launch.reach(caller)
    sheet = {"meter": meter, "bars": bars, "tempo": tempo, "key": key, "chords": chords, "style": style}

    # If this process is killed outright, its place on the roster lapses and the kernel stops the band.
    async with nullcontext() if no_audio else local_node(caller), client.attached("jam") as seat:
        band = await _run(
            client, Band, "track seat", track, create=True, players=players, model=model, scripted=scripted, **sheet
        )
        _introduce(caller, band)
        with _stopping() as stop:
            try:
                playing = await _run(client, Track, "transport play", track, phrases=phrases, listener=seat.id)
                await _listen(client, playing, stop)
            finally:
                # Whatever ended this, nobody is left paying for a band that they cannot hear.
                stopped = await _run(client, Track, "transport stop", track)
    return stopped


async def _run(client: Client, result_type: type[T], name: str, *words: str, **flags: object) -> T:
    options = as_words({flag.replace("_", "-"): value for flag, value in flags.items()})
    return await client.run(result_type, *name.split(), *options, "--", *words)


def _introduce(caller: Caller, band: Band) -> None:
    name = shlex.quote(band.track.name)
    caller.notify(leading.show_sheet(band.track))
    for player in band.players:
        caller.notify(f"  {player.name}: {'scripted' if player.scripted else player.model}")
    if any(player.model == seating.BY_RULE for player in band.players):
        caller.notify(_SCRIPTED)
    if not all(player.scripted for player in band.players):
        caller.notify(f"Each phrase is a model call for each player. To cap them: kj budget set {name} --money 1")
    caller.notify(_LEADING.format(name, shlex.quote(band.players[-1].name)))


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


async def _listen(client: Client, track: Track, stop: asyncio.Event) -> None:
    """Show each phrase as it begins, until a signal comes or the track stops."""
    upcoming, told = track.phrase, dict[str, str | None]()
    while not stop.is_set():
        band = await _run(client, Band, "track show", track.name)
        if (track := band.track).state == "stopped":
            return
        if track.playhead > upcoming * track.phrase_beats:
            begun = await _run(client, Played, "track score", track.name, first=upcoming, last=track.phrase)
            for cell in begun.cells:
                client.notify(leading.show_cell(track, cell))
            upcoming = track.phrase + 1
        for player in band.players:
            if player.problem and player.problem != told.get(player.name):
                client.notify(f"{player.name} missed a phrase: {player.problem}")
            told[player.name] = player.problem
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), _POLL_SECONDS)
