from typing import Annotated

import msgspec

from kaijutsu.music.abc import choose, decode_abc, read_book
from kaijutsu.music.arrange import cue_in_beats, cue_in_seconds
from kaijutsu.music.midi import read_midi
from kaijutsu.music.perform import perform
from kaijutsu.music.score import Score
from kaijutsu.types.cues import NOTES, STOP, Cue, Placing
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.verbs import audio as audio_verbs
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.cue import Gain, Length, Offset, show_cue
from kaijutsu.verbs.declare import LARGEST_ID, Arg, Effect, Side, verb
from kaijutsu.verbs.dispatch import as_words
from kaijutsu.verbs.reading import open_file
from kaijutsu.verbs.transport import Beat

_LARGEST_TUNE = 16 * 2**20
_FORMATS = "give ABC, a MIDI file, or WAV, FLAC, Ogg, AIFF or MP3"
_SIGNATURES = {
    (b"RIFF", b"WAVE"): "audio/wav",
    (b"RF64", b"WAVE"): "audio/wav",
    (b"FORM", b"AIF"): "audio/aiff",
    (b"fLaC", b""): "audio/flac",
    (b"OggS", b""): "audio/ogg",
    (b"ID3", b""): "audio/mpeg",
    # A frame of layer III, with or without a checksum, in MPEG 1, 2 and 2.5.
    **{(bytes([0xFF, second]), b""): "audio/mpeg" for second in (0xFA, 0xFB, 0xF2, 0xF3, 0xE2, 0xE3)},
}


@verb("play", Effect.WRITE, side=Side.CALLER, show=show_cue)
async def play(
    caller: Caller,
    file: Annotated[str | None, Arg("a sound file, a MIDI file or ABC")] = None,
    *,
    track: Annotated[
        str | None, Arg("in time with this track, from its next bar unless --beat is given", "TRACK")
    ] = None,
    beat: Beat = None,
    offset: Offset = 0,
    length: Length = None,
    gain: Gain = 1,
    tune: Annotated[int | None, Arg("its X: number, where an ABC file has several", "N", most=LARGEST_ID)] = None,
    stop: Annotated[bool, Arg("instead, silence what is playing on no track")] = False,
) -> Cue:
    """Sound a file on the audio nodes, now or at a track's beat.

    On a track, a sound file joins the score as a clip, and a tune takes the track's tempo.
    """
    if stop == (file is not None) or (stop and track):
        raise UsageError("give either a file or --stop alone", "`kj transport stop` silences a track")
    if beat is not None and track is None:
        raise UsageError("only a track has beats", "add --track TRACK")
    client, placing = await caller.client(), Placing(offset, length, gain)

    async def send(mime: str, payload: object, **flags: object) -> Cue:
        words = as_words({"track": track, "beat": beat, "next-bar": track is not None and beat is None, **flags})
        return await client.run(Cue, "cue", "send", *words, mime, "-", input=msgspec.json.encode(payload).decode())

    if file is None:
        return await send(STOP, {})
    if not any(node.is_up for node in (await client.call(audio_verbs.devices)).nodes):
        caller.notify("No audio node is running, so only a listening console will sound this. See `kj audio node`.")
    with open_file(file) as opened:
        start = opened.peek(12)
        mime = next((m for (a, b), m in _SIGNATURES.items() if start.startswith(a) and start.startswith(b, 8)), None)
        if mime:
            stored = await client.put(opened.read, mime)
            if track is None:
                return await send(mime, placing, hash=stored.hash)
            words = as_words({"beat": beat, **msgspec.structs.asdict(placing)})
            return await client.run(Cue, "track", "clip", *words, "--", track, stored.hash)
        if placing != Placing():
            raise UsageError(f"--offset, --length and --gain are for sound files, and {file} is not one", _FORMATS)
        score = _read_tune(file, opened.read(_LARGEST_TUNE + 1), tune)
    return await send(NOTES, cue_in_seconds(score) if track is None else cue_in_beats(score))


def _read_tune(file: str, raw: bytes, tune: int | None) -> Score:
    if len(raw) > _LARGEST_TUNE:
        raise KjError(f"{file} is not a sound file, and is too large for a tune", _FORMATS)
    if raw.startswith((b"MThd", b"RIFF")):
        score = read_midi(raw)
    elif "\0" in (text := decode_abc(raw)):
        raise KjError(f"{file} is in no format that can be played", _FORMATS)
    else:
        book = read_book(text)
        if book[1:] and tune is None:
            raise UsageError(f"{file} has {len(book)} tunes", "choose one with --tune N; `kj abc check` lists them")
        score = perform(choose(book, tune))
    if not score.notes:
        raise KjError(f"{file} has no notes", _FORMATS)
    return score
