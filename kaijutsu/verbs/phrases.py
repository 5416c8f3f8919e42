"""A person's own part in a track's score."""

from typing import Annotated

from msgspec.structs import replace

from kaijutsu.kernel import tracks
from kaijutsu.music.abc import read_phrase
from kaijutsu.music.arrange import cue_notes, phrases_of
from kaijutsu.music.score import Score
from kaijutsu.types.errors import KjError
from kaijutsu.types.tracks import Cell
from kaijutsu.verbs import costly
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.transport import TrackName


def _show(cells: list[Cell]) -> str:
    return "\n".join(f"phrase {cell.phrase}, {cell.player}: {cell.abc}" for cell in cells)


def _read(abc: str, key: str, meter: str) -> Score:
    return read_phrase(abc, key=key, meter=meter)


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
    """Play a part of your own: it sounds, joins the score, and is heard by the musicians."""
    db = await caller.db()
    start = (
        await tracks.next_phrase(db, track) if phrase is None else (await tracks.phrases(db, track, phrase, phrase))[0]
    )
    found = await tracks.find(db, track)
    if start.section:
        found = replace(found, key=start.key)
    score = await costly.run(caller, "reading the ABC", _read, abc, found.key, found.meter)
    if not score.notes:
        raise KjError("that has no notes", "write some, like 'C2 E2 G4 |'")
    if phrase is None:
        # Reading it took time.
        start = await tracks.next_phrase(db, track)
    written = phrases_of(found, cue_notes(score.notes, score.programs))
    return await tracks.add_phrases(db, track, written, player, sound=True, from_bar=start.first_bar)
