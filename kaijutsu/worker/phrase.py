"""Reads a musician's reply. Whether it is in time is the kernel's to say."""

import asyncio

from kaijutsu.kernel import turns
from kaijutsu.kernel.database import Database
from kaijutsu.kernel.work import Holder
from kaijutsu.music.controls import cue_controls
from kaijutsu.music.reply.asked import Asked, Misfit
from kaijutsu.music.reply.read import Phrase, read_reply
from kaijutsu.music.score import Score
from kaijutsu.music.transcribe import write_abc
from kaijutsu.types.cues import CueNote
from kaijutsu.types.errors import KjError
from kaijutsu.types.work import PhraseJob


async def judge_phrase(db: Database, holder: Holder, job: PhraseJob) -> None:
    reply = await turns.reply(db, job.turn)
    try:
        # A reply of nothing but doubtful bars takes long enough to hold up the conductor.
        phrase, abc = await asyncio.to_thread(_read, reply or "", job)
    except KjError as error:
        problem = error.message + (f" ({error.hint})" if error.hint else "")
        await holder.finish_phrase(None, error.beats if isinstance(error, Misfit) else None, problem)
    else:
        notes = [CueNote(note.pitch, note.onset, note.length, note.velocity) for note in phrase.notes]
        pickup = [note for note in notes if note.onset < 0]
        controls = cue_controls(phrase.controls)
        await holder.finish_phrase(notes[len(pickup) :], phrase.length, abc, phrase.repairs, pickup, controls)


def _read(reply: str, job: PhraseJob) -> tuple[Phrase, str]:
    """Written afresh, the band hears the notes and nothing else that the reply held."""
    asked = Asked(
        job.player, job.is_drums, job.key, job.meter, job.bars, job.first_bar, job.others, job.previous, job.compass
    )
    phrase = read_reply(reply, asked)
    notes = [note for note in phrase.notes if note.onset >= 0]
    return phrase, write_abc(Score(notes, phrase.length, key=job.key, meter=job.meter), header=False).strip()
