from datetime import timedelta
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.kernel import nodes, objects, tracks
from kaijutsu.kernel.database import Database
from kaijutsu.music.arrange import cue_in_seconds
from kaijutsu.music.controls import on_grid
from kaijutsu.music.midi import read_midi
from kaijutsu.types.cues import Notes
from kaijutsu.types.errors import KjError
from kaijutsu.types.nodes import Errand
from kaijutsu.types.tracks import Cell, Track
from kaijutsu.verbs.audio import InputName, NodeName, Person
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.phrases import play_from

_GRID = 0.25


class Kept(Struct, frozen=True):
    hash: str
    node: str
    port: str | None
    seconds: float
    notes: int
    cells: list[Cell]


def _show(kept: Kept) -> str:
    return "\n".join([kept.hash, *(f"phrase {cell.phrase}, {cell.player}: {cell.abc}" for cell in kept.cells)])


@verb("audio keep", Effect.WRITE, show=_show)
async def keep(
    caller: Caller,
    *,
    seconds: Annotated[float, Arg("how far back to go", "N", least=0.1, most=60)],
    port: InputName = None,
    node: NodeName = None,
    track: Annotated[str | None, Arg("also play it on this track, from its next phrase", "TRACK")] = None,
    player: Person = None,
) -> Kept:
    """Store what was just played on a MIDI input as a MIDI file, and print its hash.

    It is refused if any of those seconds may be missing. `kj cas get HASH --output FILE.mid` writes it out.
    """
    db = await caller.db()
    found = None if track is None else await tracks.find(db, track)
    errand = await nodes.keep(db, seconds, port, node)
    assert errand.content_hash
    played = cue_in_seconds(read_midi(await objects.get_whole(db, errand.content_hash)))
    try:
        cells = await _join(db, found, errand, played, player) if found else []
    except KjError as error:
        raise KjError(f"it is kept as {errand.content_hash}, but not played: {error.message}", error.hint) from error
    return Kept(errand.content_hash, errand.node, errand.port, seconds, len(played.notes), cells)


async def _join(db: Database, track: Track, errand: Errand, played: Notes, player: str | None) -> list[Cell]:
    """What was played along with the track keeps its place in the phrase. Anything else begins one."""
    opened = errand.created_at - timedelta(seconds=errand.seconds or 0)
    edges = [edge for note in played.notes for edge in (note.onset, note.onset + note.length)]
    times = [*edges, *(control.onset for control in played.controls)]
    beats = await nodes.beats_at(db, track.name, [opened + timedelta(seconds=time) for time in times])
    if any(beats[start] == beats[start + 1] for start in range(0, len(edges), 2)):
        beats = [(time - edges[0]) * track.bpm / 60 for time in times]
    steps = [round(beat / _GRID) * _GRID for beat in beats[: len(edges)]]
    begun = await tracks.phrase_at(db, track.name, steps[0])
    top = (await tracks.phrases(db, track.name, begun, begun))[0].beat
    moved = [
        replace(note, onset=onset - top, length=max(end - onset, _GRID))
        for note, onset, end in zip(played.notes, steps[::2], steps[1::2], strict=True)
    ]
    moves = [replace(move, onset=at - top) for move, at in zip(played.controls, beats[len(edges) :], strict=True)]
    start = await tracks.next_phrase(db, track.name)
    return await play_from(db, track, start, moved, on_grid(moves, _GRID), player, as_played=True)
