"""Carries hooks' events to the kernel. Each is written to disk first, so one that is cut off goes with the next."""

import hashlib
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from kaijutsu.client.base import Client
from kaijutsu.cluster.home import Home, locked
from kaijutsu.types.errors import Refusal, UsageError
from kaijutsu.types.mirrors import Event, Mirrored
from kaijutsu.types.transcripts import Transcript
from kaijutsu.verbs import mirroring as mirroring_verbs

_MOST_BYTES = 128 * 1024 * 1024
# So that the number of files is bounded too.
_LEAST_COUNTED = 16 * 1024
# Refusals that concern one event: its names, context, blocks or values. Any other may pass, and holds them all.
_ITS_OWN_FAULT = ("KJ0", "KJ105", "KJ3", "KJ4", "KJX", "22", "23", "54")


class Outbox:
    def __init__(self, home: Home, address: str) -> None:
        """`address` tells apart the kernels, and the characters on them, that are reached from one home."""
        home.create()
        self.folder = home.path / "mirror" / hashlib.sha256(os.fsencode(address)).hexdigest()[:16]
        for folder in (self.folder.parent, self.folder):
            folder.mkdir(mode=0o700, exist_ok=True)

    def waiting(self) -> list[Path]:
        return sorted(self.folder.glob("*.json"))

    def is_full(self) -> bool:
        size = 0
        for entry in os.scandir(self.folder):
            with suppress(FileNotFoundError):
                size += max(entry.stat().st_size, _LEAST_COUNTED)
        return size > _MOST_BYTES

    def add(self, transcript: Transcript, handed: int | None = None) -> None:
        event = Event(uuid.uuid4().hex, transcript, handed)
        aside = self.folder / f"{time.time_ns():020}-{event.id}.part"
        aside.write_bytes(msgspec.json.encode(event))
        aside.rename(aside.with_suffix(".json"))

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Hooks run side by side. Taking turns keeps their events in order, and gives a drift to only one of them."""
        with locked(self.folder / "lock"):
            yield

    async def flush(self, client: Client, wanted: Transcript | None) -> Mirrored | None:
        """Send all that waits. Gives the last answer for the wanted conversation, if any event was of it."""
        answer = None
        for path in self.waiting():
            try:
                raw = path.read_text("utf-8")
                sent = msgspec.json.decode(raw, type=Event).transcript
                done = await client.call(mirroring_verbs.mirror_event, raw)
            except (ValueError, UsageError, Refusal) as error:
                if isinstance(error, Refusal) and not error.code.startswith(_ITS_OWN_FAULT):
                    raise
                client.notify(f"An event is set aside as {path.rename(path.with_suffix('.refused'))}: {error}")
                continue
            path.unlink()
            if wanted and (sent.tool, sent.heading.id) == (wanted.tool, wanted.heading.id):
                answer = done
        return answer
