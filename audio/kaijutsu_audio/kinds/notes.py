import msgspec

from kaijutsu.types.cues import NOTES, Cue, Notes
from kaijutsu_audio.agenda import Ending, Event, Move, Tone, rank
from kaijutsu_audio.studio import Studio

MIME = NOTES


async def prepare(cue: Cue, studio: Studio) -> list[Event]:
    cued = msgspec.convert(cue.payload, Notes)
    events: list[Event] = [Tone(n.onset, n.length, n.channel, n.pitch, n.velocity, n.program) for n in cued.notes]
    if cued.controls:
        events += [Move(c.onset, c.channel, c.controller, c.value) for c in cued.controls]
        ends = [*(note.onset + note.length for note in cued.notes), *(control.onset for control in cued.controls)]
        events.append(Ending(max(cued.length, *ends)))
    return sorted(events, key=lambda event: (event.beat, rank(event)))
