"""Reads a musician's reply. Whether it is in time and of the right length is the kernel's to say."""

from kaijutsu.kernel import turns
from kaijutsu.kernel.database import Database
from kaijutsu.kernel.work import Holder
from kaijutsu.music.abc import read_phrase
from kaijutsu.music.score import Score
from kaijutsu.music.transcribe import write_abc
from kaijutsu.types.cues import CueNote
from kaijutsu.types.errors import KjError
from kaijutsu.types.work import PhraseJob

# Reading happens on the event loop, which every other turn shares.
_MOST_CHARACTERS = 20_000
_MOST_SYMBOLS = 20_000
_MOST_NOTES = 4096
_MOST_BEATS = 4096


async def judge_phrase(db: Database, holder: Holder, job: PhraseJob) -> None:
    reply = await turns.reply(db, job.turn)
    try:
        score = _read(reply or "", job)
        # Written afresh, the band hears the notes and nothing else that the reply held.
        abc = write_abc(Score(score.notes, score.length, key=job.key, meter=job.meter), header=False).strip()
    except KjError as error:
        advice = f" ({error.hint})" if error.hint else ""
        await holder.finish_phrase(None, None, f"the reply is not a phrase of ABC: {error.message}{advice}")
    else:
        notes = [CueNote(note.pitch, note.onset, note.length, note.velocity) for note in score.notes if note.velocity]
        await holder.finish_phrase(notes, score.length, abc)


def _read(reply: str, job: PhraseJob) -> Score:
    if len(reply) > _MOST_CHARACTERS:
        raise KjError(f"it is over {_MOST_CHARACTERS} characters long")
    score = read_phrase(reply, key=job.key, meter=job.meter, most_symbols=_MOST_SYMBOLS)
    if len(score.notes) > _MOST_NOTES or score.length > _MOST_BEATS:
        raise KjError(f"it has over {_MOST_NOTES} notes or {_MOST_BEATS} beats")
    return score
