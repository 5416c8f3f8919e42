from typing import Annotated

from kaijutsu.kernel import cues, tracks
from kaijutsu.types.cues import STOP, Cue, Placing
from kaijutsu.types.errors import UsageError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.reading import read_json
from kaijutsu.verbs.transport import Beat, TrackName

Offset = Annotated[float, Arg("start this far into the sound", "SECONDS")]
Length = Annotated[float | None, Arg("play this much of it", "SECONDS")]
Gain = Annotated[float, Arg("multiply its level by this", "FACTOR", most=16)]


def show_cue(cue: Cue) -> str:
    if cue.mime == STOP:
        return "silenced"
    return "playing" if cue.beat is None else f"cued for beat {cue.beat:g} of {cue.track}"


@verb("cue send", Effect.WRITE, show=show_cue)
async def send(
    caller: Caller,
    mime: Annotated[str, Arg("such as application/vnd.kaijutsu.notes+json or audio/wav")],
    payload: Annotated[str, Arg('JSON; "-" reads standard input', reads_input=True)] = "{}",
    *,
    hash: Annotated[str | None, Arg("a sample from `kj cas put`", "HASH")] = None,
    track: Annotated[str | None, Arg("on this track's channel", "TRACK")] = None,
    beat: Beat = None,
    next_bar: Annotated[bool, Arg("at the track's next bar line")] = False,
) -> Cue:
    """Send the audio nodes a cue, for now or for a track's beat. It joins no score."""
    if next_bar and (track is None or beat is not None):
        raise UsageError("--next-bar chooses a track's beat", "give it with --track, and without --beat")
    content = read_json(payload, object, "the payload is not JSON", "docs/cues.md gives each type's payload")
    db = await caller.db()
    if next_bar and track:
        beat = await tracks.next_bar(db, track)
    return await cues.send(db, mime, content, content_hash=hash, track=track, beat=beat)


@verb("track clip", Effect.WRITE, show=show_cue)
async def clip(
    caller: Caller,
    track: TrackName,
    hash: Annotated[str, Arg("a sample from `kj cas put`")],
    *,
    beat: Beat = None,
    offset: Offset = 0,
    length: Length = None,
    gain: Gain = 1,
) -> Cue:
    """Place a stored sample in a track's score, at a beat or at its next bar."""
    return await cues.place_clip(await caller.db(), track, hash, beat, Placing(offset, length, gain))
