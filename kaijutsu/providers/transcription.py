"""Turns speech into text, at an OpenAI-compatible endpoint."""

import asyncio
import importlib

from kaijutsu.providers.keys import how_to_supply
from kaijutsu.types.errors import KjError
from kaijutsu.types.messages import ProviderFault
from kaijutsu.types.records import Backend
from kaijutsu.types.speech import Transcriber
from kaijutsu.types.text import storable

PATIENCE_SECONDS = 180

_CHECK = "check that the server is up and answers at /v1/audio/transcriptions, and the transcriber in `kj cast list`"


async def transcribe(backend: Backend, transcriber: Transcriber, wav: bytes) -> str:
    # The SDK takes seconds to import, which on the event loop would stall every feed.
    endpoint = await asyncio.to_thread(importlib.import_module, "kaijutsu.providers.openai_events")
    name = f"{backend.name}/{transcriber.model}"
    fields = {"response_format": "json", **(transcriber.extra or {}), "model": transcriber.model}
    form = {field: value for field, value in fields.items() if value is not None}
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            # Servers tell the format by the file's name.
            reply = await endpoint.reply_to_form(
                backend, "/audio/transcriptions", form, ("speech.wav", wav, "audio/wav")
            )
    except TimeoutError as error:
        hint = "try again, or cast a faster model as transcriber"
        raise KjError(f"{name} did not answer within {PATIENCE_SECONDS:g} seconds", hint) from error
    except ProviderFault as fault:
        raise KjError(fault.message, _hint(backend, fault)) from fault
    match reply:
        case {"text": str(text)}:
            return _words(text)
    raise KjError(f"{name} did not answer with a transcript", _CHECK)


def _hint(backend: Backend, fault: ProviderFault) -> str:
    """But for the one about keys, the usual hints are about turns."""
    if fault.hint == how_to_supply(backend):
        return how_to_supply(backend)
    return "try again in a while" if fault.fault in ("limited", "transient") else _CHECK


def _words(text: str) -> str:
    # whisper.cpp ends each segment with a line break, even inside a word, and has a name for silence.
    joined = text.replace("\n", "") if text.endswith("\n") else text
    return storable(joined.replace(" [BLANK_AUDIO]", "").replace("[BLANK_AUDIO]", "")).strip()
