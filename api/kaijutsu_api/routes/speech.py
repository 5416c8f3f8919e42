"""Speech to text. A recording is only ever in memory: going through a worker would put it in the database."""

import io
import wave
from typing import Any

from litestar import Request, get, post

from kaijutsu.cluster import control
from kaijutsu.kernel import speech
from kaijutsu.providers import keys
from kaijutsu.providers.transcription import transcribe
from kaijutsu.types.errors import KjError
from kaijutsu.types.speech import Dictation, Transcript
from kaijutsu_api.problems import Rejection
from kaijutsu_api.visit import Db, Shared

MAX_SECONDS = 300

# The one form that every server takes, and whose length can be told without a decoder.
_CHANNELS, _SAMPLE_BYTES, _RATE = 1, 2, 16_000
_CONVERT = "send 16-bit mono WAV at 16 kHz, as from `ffmpeg -i FILE -ac 1 -ar 16000 speech.wav`"


@get("/v1/transcriber")
async def describe_transcriber(db: Db) -> Dictation:
    """The model that is cast to transcribe speech, if any, and the longest recording that is taken."""
    return Dictation(await speech.cast_model(db), MAX_SECONDS)


# Under an Idempotency-Key, the words would be stored with the reply.
@post("/v1/transcriptions", status_code=200, opt={"repeatable": True})
async def transcribe_speech(request: Request[Any, Any, Any], db: Db, service: Shared) -> Transcript:
    """The words in the request's body, which is 16-bit mono WAV at 16 kHz. Neither is kept."""
    # Read first, since a browser that is refused in the middle of an upload reports only a lost connection.
    body = await request.body()
    transcriber, backend = await speech.transcriber(db)
    samples = _samples_of(body)
    seconds = len(samples) / _SAMPLE_BYTES / _RATE
    if seconds > MAX_SECONDS:
        raise Rejection(413, f"the recording is over the limit of {MAX_SECONDS} seconds", "send it in parts")
    key = await control.transcribers_key(service.home, service.ticket) if service.ticket else {}
    try:
        with keys.borrowing(key):
            text = await transcribe(backend, transcriber, _wav_of(samples))
    except KjError as error:
        raise Rejection(502, error.message, error.hint or "try again") from error
    return Transcript(text, f"{backend.name}/{transcriber.model}", seconds)


def _samples_of(body: bytes) -> bytes:
    try:
        with wave.open(io.BytesIO(body)) as wav:
            form = (wav.getnchannels(), wav.getsampwidth(), wav.getframerate())
            samples: bytes = wav.readframes(wav.getnframes())
    # The last is its word for a chunk that runs past the end.
    except (wave.Error, EOFError, RuntimeError) as error:
        raise Rejection(415, "the recording is not uncompressed WAV", _CONVERT) from error
    if form != (_CHANNELS, _SAMPLE_BYTES, _RATE):
        raise Rejection(415, "the recording is another form of WAV", _CONVERT)
    if len(samples) < _SAMPLE_BYTES:
        raise Rejection(422, "the recording is empty", "record it again")
    return samples[: len(samples) - len(samples) % _SAMPLE_BYTES]


def _wav_of(samples: bytes) -> bytes:
    """Written afresh, so that the backend is sent exactly what was measured."""
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setnchannels(_CHANNELS)
        wav.setsampwidth(_SAMPLE_BYTES)
        wav.setframerate(_RATE)
        wav.writeframes(samples)
    return file.getvalue()
