from itertools import pairwise
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.cluster.home import expanded
from kaijutsu.host.sound import render_wav
from kaijutsu.music.arrange import legible, score_of, seconds_in
from kaijutsu.music.midi import write_midi
from kaijutsu.music.transcribe import write_abc
from kaijutsu.types.audio import PlacedClip
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.verbs import track as track_verbs
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, verb
from kaijutsu.verbs.track import First, Last
from kaijutsu.verbs.transport import TrackName

_LONG_SILENCE_PHRASES = 16


class Exported(Struct, frozen=True):
    path: str
    first_phrase: int
    last_phrase: int
    notes: int
    seconds: float


def _show(done: Exported) -> str:
    phrases = f"phrases {done.first_phrase} to {done.last_phrase}"
    return f"wrote {done.path}: {phrases}, {done.notes} notes, {done.seconds:.1f} seconds"


@verb("track export", Effect.WRITE, side=Side.CALLER, show=_show)
async def export(
    caller: Caller,
    track: TrackName,
    file: Annotated[str, Arg("what to write or replace: a .mid, .abc or .wav")],
    *,
    first: First = 0,
    last: Last = None,
) -> Exported:
    """Write a track's score, with its tempo changes and without its pauses. Only a .wav has the clips."""
    path, client = expanded(file), await caller.client()
    if (ending := path.suffix.lower()) not in (".mid", ".midi", ".abc", ".wav"):
        raise UsageError(f"cannot tell what to write from the name {file}", "end it with .mid, .abc or .wav")
    played = await client.call(track_verbs.score, track, first=first, last=last)
    found, cells, clips = played.track, played.cells, played.clips
    if clips and ending != ".wav":
        caller.notify(f"Clips are left out of a {ending} file; a .wav has them.")
        clips = []
    phrases = [cell.phrase for cell in cells] + [int(clip.beat // found.phrase_beats) for clip in clips]
    if not phrases:
        raise KjError(f"nothing has been played there on {track}", "see `kj track score`, or play some with `kj jam`")

    for before, after in pairwise(sorted(set(phrases))):
        # A track plays on while the kernel is down, which can be hours.
        if after - before > _LONG_SILENCE_PHRASES:
            caller.notify(
                f"Phrases {before + 1} to {after - 1} are silent; --last {before} or --first {after} leaves them out."
            )
    first, last = min(phrases), max(phrases)
    score = score_of(found, cells, played.tempos, first, last)
    seconds, start = seconds_in(score), first * found.phrase_beats
    lasts = seconds(score.length)
    try:
        if ending == ".wav":
            placed = [PlacedClip(c.content_hash, seconds(c.beat - start), c.offset, c.length, c.gain) for c in clips]
            lasts = (await render_wav(client.get, write_midi(score), placed, path, lasts)).seconds
        elif ending == ".abc":
            path.write_text(write_abc(replace(score, notes=legible(score.notes))), encoding="utf-8")
        else:
            path.write_bytes(write_midi(score))
    except OSError as error:
        raise KjError(f"cannot write {file}: {error.strerror}", "name a file in a folder of yours") from error
    return Exported(str(path), first, last, len(score.notes), lasts)
