"""Turns texts into vectors, with a local model or at an OpenAI-compatible endpoint."""

import asyncio
import importlib
import math
import sys
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from kaijutsu.cluster.optional import lack_of_local_embeddings
from kaijutsu.types.errors import KjError
from kaijutsu.types.messages import ProviderFault
from kaijutsu.types.records import Backend
from kaijutsu.types.search import Vector

# Fifty languages in one space, so that a question in English finds an answer in Japanese.
DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_MODEL_SIZE = "220 MB"
CHOOSE_ANOTHER = "choose another model with `kj index use`, or stop with `kj index off`"

_WIDEST = 16_000
_LONGEST_LINE = 64 * 1024 * 1024


class Answer(Struct, frozen=True):
    """A line from the local model's process."""

    vectors: list[Vector] = []
    error: str | None = None


class _Embedded(Struct):
    embedding: Vector
    index: Annotated[int, Meta(ge=0)] = 0


class _Reply(Struct):
    data: list[_Embedded]


class LocalModel:
    """A process of its own: it can run at low priority, and the worker never holds its memory."""

    def __init__(self) -> None:
        self._name: str | None = None
        self._process: asyncio.subprocess.Process | None = None

    async def embed(self, name: str, texts: list[str]) -> list[Vector]:
        if self._process is None or self._name != name or self._process.returncode is not None:
            if lack := lack_of_local_embeddings():
                raise lack
            await self.stop()
            command = [sys.executable, "-P", "-m", "kaijutsu.providers.local_embeddings", name]
            pipe = asyncio.subprocess.PIPE
            self._process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, limit=_LONGEST_LINE)
            self._name = name
        process, is_answered = self._process, False
        assert process.stdin and process.stdout
        try:
            process.stdin.write(msgspec.json.encode(texts) + b"\n")
            line = await process.stdout.readline()
            answer = (
                msgspec.json.decode(line, type=Answer) if line.endswith(b"\n") else Answer(error="its process died")
            )
            if answer.error is not None:
                hint = f"check its name, and the network if it has not been fetched yet; or {CHOOSE_ANOTHER}"
                raise KjError(f"the embedding model {name} failed: {answer.error.rstrip('.')}", hint)
            is_answered = True
        finally:
            # Otherwise its late answer would be taken for the next one.
            if not is_answered:
                await self.stop()
        return _checked(name, texts, answer.vectors)

    async def stop(self) -> None:
        if process := self._process:
            self._name = None
            with suppress(ProcessLookupError):
                process.kill()
            assert process.stdin
            process.stdin.close()
            await process.communicate()
            self._process = None


async def embed_at(backend: Backend, model: str, texts: list[str]) -> list[Vector]:
    # The SDK takes seconds to import, which on the event loop would stall every heartbeat.
    endpoint = await asyncio.to_thread(importlib.import_module, "kaijutsu.providers.openai_events")
    name, body = f"{backend.name}/{model}", {"model": model, "input": texts, "encoding_format": "float"}
    try:
        reply = msgspec.convert(await endpoint.reply_of(backend, "/embeddings", body), _Reply)
    except msgspec.ValidationError as error:
        raise KjError(f"{name} did not answer with embeddings: {error}", CHOOSE_ANOTHER) from error
    except ProviderFault as fault:
        # The usual hints are about turns.
        hint = f"check the backend and its key, then `kj index use {name}` tries again at once"
        raise KjError(fault.message, hint) from fault
    return _checked(name, texts, [each.embedding for each in sorted(reply.data, key=lambda each: each.index)])


def _checked(name: str, texts: list[str], vectors: list[Vector]) -> list[Vector]:
    widths = {len(vector) for vector in vectors}
    if len(vectors) != len(texts):
        problem = f"{len(vectors)} vectors for {len(texts)} texts"
    elif len(widths) > 1 or not 0 < max(widths) <= _WIDEST:
        problem = f"vectors of {' and '.join(map(str, sorted(widths)))} dimensions"
    elif not any(vectors[0]) or not all(math.hypot(*vector) < 1e30 for vector in vectors):
        problem = "a vector that is zero or not finite"
    else:
        return vectors
    raise KjError(f"the embedding model {name} gave {problem}", CHOOSE_ANOTHER)
