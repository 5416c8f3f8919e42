"""A person's own part, which may be of any length, and may choose its instruments."""

from kaijutsu.music import instruments
from kaijutsu.music.abc import read_phrase
from kaijutsu.music.reply import grid
from kaijutsu.music.reply.asked import Asked, Misfit
from kaijutsu.music.reply.read import read_reply
from kaijutsu.music.score import Score
from kaijutsu.types.errors import KjError


def read_part(text: str, player: str, key: str, meter: str) -> tuple[Score, list[str]]:
    """And what was mended. ABC that needs no mending, or that has a directive, is read by the standard."""
    has_rows = any(map(grid.is_row, text.splitlines()))
    is_drums = has_rows or instruments.suggested_by(player) == instruments.DRUMS
    standard: Score | None = None
    try:
        standard = None if has_rows else read_phrase(text, key=key, meter=meter)
    except KjError:
        if _has_directive(text):
            raise
    if standard and _has_directive(text):
        return standard, []
    try:
        phrase = read_reply(text, Asked(player, is_drums, key, meter))
    except KjError as error:
        if standard is None:
            raise
        return standard, [f"{error.message}, but it is played as written"] if isinstance(error, Misfit) else []
    mended = Score(phrase.notes, phrase.length, controls=phrase.controls)
    is_as_written = standard and not is_drums and _struck(standard) == _struck(mended)
    return (standard, []) if standard and is_as_written else (mended, phrase.repairs)


def _has_directive(text: str) -> bool:
    return "%%MIDI" in text or "I:MIDI" in text


def _struck(score: Score) -> list[tuple[float, int]]:
    return sorted((round(note.onset, 6), note.pitch) for note in score.notes)
