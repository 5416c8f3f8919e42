"""A person's own part in a track's score."""

from typing import Annotated

from msgspec.structs import replace

from kaijutsu.kernel import tracks
from kaijutsu.music.arrange import cue_notes, phrases_of
from kaijutsu.music.controls import by_phrase, cue_controls
from kaijutsu.music.reply.own import read_part
from kaijutsu.types.errors import KjError
from kaijutsu.types.tracks import Cell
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
    if start.section:
        found = replace(found, key=start.key)
    score, repairs = await costly.run(caller, "reading the ABC", read_part, abc, player or "", found.key, found.meter)
    if not score.notes:
        raise KjError("that has no notes", "write some, like 'C2 E2 G4 |'")
    if phrase is None:
        # Reading it took time.
        start = await tracks.next_phrase(db, track)
    notes, moves, from_bar = cue_notes(score.notes, score.programs), cue_controls(score.controls), start.first_bar
    if any(note.onset < 0 for note in notes):
        # A pickup ends the phrase before, which must not have begun.
        notes = [replace(note, onset=note.onset + found.phrase_beats) for note in notes]
        moves = [replace(move, onset=move.onset + found.phrase_beats) for move in moves]
        from_bar -= 0 if phrase is None else found.bars
    if from_bar < 0:
        raise KjError("there is no room for a pickup before that phrase", "give a later --phrase, or none")
    phrases = phrases_of(found, notes)
    controls = by_phrase(moves, phrases, found.phrase_beats)
    cells = await tracks.add_phrases(db, track, phrases, player, sound=True, from_bar=from_bar, controls=controls)
    for repair in repairs:
        caller.notify(f"{repair[0].upper()}{repair[1:]}.")
    return cells
