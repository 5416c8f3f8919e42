"""A person's own part in a track's score."""

from typing import Annotated

from msgspec.structs import replace

from kaijutsu.kernel import tracks
from kaijutsu.kernel.database import Database
from kaijutsu.music.arrange import cue_notes, phrases_of
from kaijutsu.music.controls import by_phrase, cue_controls
from kaijutsu.music.reply.own import read_part
from kaijutsu.types.cues import CueControl, CueNote
from kaijutsu.types.errors import KjError
from kaijutsu.types.tracks import Cell, Phrase, Track
from kaijutsu.verbs import costly
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.transport import TrackName


def _show(cells: list[Cell]) -> str:
    return "\n".join(f"phrase {cell.phrase}, {cell.player}: {cell.abc}" for cell in cells)


@verb("track add", Effect.WRITE, show=_show)
async def add(
    caller: Caller,
    track: TrackName,
    abc: Annotated[str, Arg('in the track\'s key and meter, with L:1/8; "-" reads standard input', reads_input=True)],
    *,
    phrase: Annotated[int | None, Arg("the phrase that it starts at; the next unless given", "N", most=10**7)] = None,
    player: Annotated[
        str | None, Arg("the part's name; yours unless given", "NAME", flag="--as", also=("--player",))
    ] = None,
) -> list[Cell]:
    """Play a part of your own: it sounds, joins the score, and is heard by the musicians.

    Slips are mended as in a musician's reply, and drums may be rows of steps: "kick: x... x... x... x... |".
    """
    db = await caller.db()
    start = (
        await tracks.next_phrase(db, track) if phrase is None else (await tracks.phrases(db, track, phrase, phrase))[0]
    )
    found = await tracks.find(db, track)
    key = start.part_key(found.key)
    score, repairs = await costly.run(caller, "reading the ABC", read_part, abc, player or "", key, found.meter)
    if not score.notes:
        raise KjError("that has no notes", "write some, like 'C2 E2 G4 |'")
    if phrase is None:
        # Reading it took time.
        start = await tracks.next_phrase(db, track)
    notes, moves = cue_notes(score.notes, score.programs), cue_controls(score.controls)
    if any(note.onset < 0 for note in notes):
        # A pickup ends the phrase before, which must not have begun.
        if phrase == 0:
            raise KjError("there is no room for a pickup before that phrase", "give a later --phrase, or none")
        if phrase is not None:
            [start] = await tracks.phrases(db, track, phrase - 1, phrase - 1)
        notes = [replace(note, onset=note.onset + start.beats) for note in notes]
        moves = [replace(move, onset=move.onset + start.beats) for move in moves]
    cells = await play_from(db, found, start, notes, moves, player)
    for repair in repairs:
        caller.notify(f"{repair[0].upper()}{repair[1:]}.")
    return cells


async def play_from(
    db: Database,
    track: Track,
    start: Phrase,
    notes: list[CueNote],
    moves: list[CueControl],
    player: str | None,
    *,
    as_played: bool = False,
) -> list[Cell]:
    """Onsets count from the start of that phrase. The part is cut where the track's phrases are."""
    bars = int(max(note.onset for note in notes) // track.bar_beats)
    last = await tracks.phrase_at(db, track.name, start.beat + bars * track.bar_beats)
    form = [
        replace(place, beat=place.beat - start.beat)
        for place in await tracks.phrases(db, track.name, start.phrase, last)
    ]
    phrases = phrases_of(track, notes, form)
    return await tracks.add_phrases(db, track.name, phrases, player, True, as_played, by_phrase(moves, phrases, form))
