from typing import Annotated, Literal

from kaijutsu.cluster import optional, rc
from kaijutsu.kernel import nodes, tracks
from kaijutsu.kernel.database import Database
from kaijutsu.music import instruments
from kaijutsu.types.calls import Table
from kaijutsu.types.cues import ABLETON_LINK
from kaijutsu.types.errors import UsageError
from kaijutsu.types.tracks import Player, TempoMark, Track
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, ModelRef, alias, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.presence import attachment_id

TrackName = Annotated[str, Arg("a track from `kj transport list`", "TRACK")]
PlayerName = Annotated[str, Arg("one of its players, such as bass", "PLAYER")]
Phrases = Annotated[int | None, Arg("stop after this many", "N", least=1, most=10**7)]
Beat = Annotated[float | None, Arg("at this beat of the track, counting quarter notes from 0", "BEAT", most=10**9)]


def position(track: Track) -> str:
    return f"bar {int(track.playhead // track.bar_beats) + 1}"


def show_track(track: Track) -> str:
    return f"{track.name} is {track.state} at {position(track)} (beat {track.playhead:.2f})"


def show_player(player: Player) -> str:
    facts = [
        ("scripted" if player.scripted else player.model) or "with no model",
        "muted" if player.muted else None,
        "silent when it has no reply" if player.fallback == "silence" else None,
        player.direction and f'told "{player.direction}"',
    ]
    return f"{player.name} is on {player.track}, in the context {player.context}: {', '.join(filter(None, facts))}"


def _table(found: list[Track]) -> Table:
    rows = [(t.name, t.state, position(t), f"{t.bpm:.5g}", t.meter, t.bars, t.key, t.clock, t.players) for t in found]
    columns = ["track", "state", "at", "tempo", "meter", "bars", "key", "clock", "players"]
    return table(columns, rows, "There are no tracks. `kj jam` starts one.")


@verb("transport list", Effect.READ, show=_table)
async def list_tracks(caller: Caller) -> list[Track]:
    """List the tracks and their players."""
    return await tracks.every(await caller.db())


track_list = alias("track list", list_tracks)


@verb("transport attach", Effect.WRITE, show=show_player)
async def attach(
    caller: Caller,
    track: TrackName,
    player: PlayerName,
    *,
    instrument: Annotated[
        str | None, Arg("such as piano, drums or 0 to 127; from its name unless given", "NAME")
    ] = None,
    model: ModelRef = None,
    type: Annotated[str, Arg("a context type whose tick rc books phrases", "TYPE")] = "musician",
) -> Player:
    """Seat a player on a track, making either if need be, or change a seated one's model or instrument.

    A musician that you made yourself is seated by its label.
    """

    async def attach_to_any(db: Database) -> tuple[Player, bool]:
        if is_new := not await tracks.exists(db, track):
            await tracks.create(db, track)
        seated = await seat_player(db, track, player, instrument, model, type)
        restore_type(caller, type)
        return seated, is_new

    seated, is_new = await (await caller.db()).atomically(attach_to_any)
    if is_new:
        caller.notify(f"Made the track {track}.")
    return seated


async def seat_player(
    db: Database, track: str, player: str, instrument: str | None, model: str | None, type: str = "musician"
) -> Player:
    program = instruments.program_of(instrument) if instrument else None
    if not instrument and player not in (await tracks.find(db, track)).players:
        instrument = instruments.suggested_by(player)
        program = instruments.PROGRAMS.get(instrument or "")
    drums = instruments.is_drums(instrument) if instrument else None
    return await tracks.attach(db, track, player, type=type, model=model, program=program, drums=drums)


def restore_type(caller: Caller, type: str) -> None:
    """Whoever seats a musician wants that type, even if their rc folder has done without it.

    Call it last in the transaction: nothing is left to refuse, and no worker has yet seen the new players.
    """
    if type == "musician" and caller.home.rc.is_dir() and not (caller.home.rc / type).exists():
        rc.reseed(caller.home.rc, [type])


@verb(
    "transport detach", Effect.WRITE, show=lambda track: f"{track.name} has {', '.join(track.players) or 'no players'}"
)
async def detach(caller: Caller, track: TrackName, player: PlayerName) -> Track:
    """Take a player off a track at the end of the phrase. What it played stays in the score."""
    return await tracks.detach(await caller.db(), track, player)


@verb("transport play", Effect.WRITE, show=show_track)
async def play(
    caller: Caller,
    track: TrackName,
    *,
    count_in: Annotated[
        float | None, Arg("start after this long, and not when the players can be ready", "SECONDS", most=600)
    ] = None,
    phrases: Phrases = None,
    listener: Annotated[str | None, Arg("stop when this attachment leaves the roster", "ID")] = None,
) -> Track:
    """Set a track moving from where it is."""
    attachment = None if listener is None else attachment_id(listener)
    return await tracks.play(await caller.db(), track, count_in, phrases, attachment)


@verb("transport pause", Effect.WRITE, show=show_track)
async def pause(caller: Caller, track: TrackName) -> Track:
    """Silence a track and hold its place."""
    return await tracks.pause(await caller.db(), track)


@verb("transport stop", Effect.WRITE, show=show_track)
async def stop(caller: Caller, track: TrackName) -> Track:
    """Silence a track, and move on to the start of its next phrase."""
    return await tracks.stop(await caller.db(), track)


@verb("transport tempo", Effect.WRITE, show=lambda mark: f"{mark.bpm:g} bpm from beat {mark.beat:g}")
async def tempo(
    caller: Caller,
    track: TrackName,
    bpm: Annotated[float, Arg("quarter notes a minute", least=20, most=400)],
    *,
    beat: Beat = None,
) -> TempoMark:
    """Change a track's tempo, from its next beat or a later one."""
    db = await caller.db()
    changed = await tracks.set_tempo(db, track, bpm, beat)
    wanted = TempoMark(changed.playhead if beat is None else beat, bpm)
    marks = await tracks.tempo_marks(db, track)
    return next((mark for mark in marks if mark.bpm == bpm and mark.beat >= wanted.beat), wanted)


@verb("transport rotate", Effect.WRITE, show=show_player)
async def rotate(
    caller: Caller,
    track: TrackName,
    player: PlayerName,
    *,
    every: Annotated[int | None, Arg("instead of now, after each so many phrases; 0 is never", "N", most=10**5)] = None,
) -> Player:
    """Hand a player's chair to a thin successor, between two of its phrases."""
    return await tracks.rotate(await caller.db(), track, player, every)


def _show_clock(track: Track) -> str:
    on = f" on {track.clock_node}" if track.clock_node else ""
    port = f"{track.clock_port}{on}"
    doing = {"send": f"sends MIDI clock to {port}", "follow": f"follows MIDI clock from {port}"}
    if track.clock_port == ABLETON_LINK:
        doing = {"send": f"leads Ableton Link{on}", "follow": f"follows Ableton Link{on}"}
    return (
        f"{track.name} {doing.get(track.clock, 'keeps its own time')}; metronome {'on' if track.metronome else 'off'}"
    )


@verb(
    "transport clock",
    lambda given: (
        Effect.WRITE if any(given[name] for name in ("mode", "port", "node", "metronome", "link")) else Effect.READ
    ),
    show=_show_clock,
)
async def clock(
    caller: Caller,
    track: TrackName,
    mode: Annotated[Literal["internal", "send", "follow"] | None, Arg("internal, send or follow")] = None,
    *,
    port: Annotated[str | None, Arg("the MIDI port, from `kj audio devices`", "PORT")] = None,
    node: Annotated[str | None, Arg("the node that has it, if several do", "NODE")] = None,
    metronome: Annotated[Literal["on", "off"] | None, Arg("click on each beat")] = None,
    link: Annotated[bool, Arg("lead (send) or follow Ableton Link, in place of a port")] = False,
) -> Track:
    """Show or set whether a track sends or follows MIDI clock or Ableton Link, and whether it clicks."""
    db = await caller.db()
    if link and port:
        raise UsageError("a track has one clock", "give either --link or --port")
    port = ABLETON_LINK if link else port
    if not (mode or port or node or metronome):
        return await tracks.find(db, track)
    changed = await tracks.set_clock(db, track, mode, port, node, None if metronome is None else metronome == "on")
    if port == ABLETON_LINK and not any(n.is_up and n.name == changed.clock_node for n in await nodes.every(db)):
        lack = optional.lack_of_ableton_link()
        caller.notify("It joins once an audio node is up." + (f" {lack.in_one_line}" if lack else ""))
    return changed


@verb("transport delete", Effect.DESTROY, show=lambda track: f"deleted {track.name}; its score is {track.score_id}")
async def delete(caller: Caller, track: TrackName) -> Track:
    """Delete a track, after which it cannot be exported. Its score and its players are archived."""
    db = await caller.db()
    found = await tracks.find(db, track)
    await tracks.delete(db, track)
    return found
