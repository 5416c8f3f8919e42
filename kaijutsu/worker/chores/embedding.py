"""Embeds queries at once, and new text as turns allow. It loads nothing until a model has been chosen."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack

from kaijutsu.kernel import search
from kaijutsu.kernel.database import Database
from kaijutsu.kernel.doorbell import Doorbell, pause
from kaijutsu.providers.embeddings import CHOOSE_ANOTHER, LocalModel, embed_at
from kaijutsu.types.errors import KjError, Refusal, Unreachable
from kaijutsu.types.search import EmbeddingWork, Vector
from kaijutsu.worker.chore_runner import as_task
from kaijutsu.worker.pace import POLL_SECONDS, rest_after
from kaijutsu.worker.stage import Stage

log = logging.getLogger(__name__)

# Goes with every request. When its vector changes, so has the model, whatever its name.
PROBE = "A lantern swings over the river at dusk. 川の上で提灯が揺れる。"
_BATCH = 16
_SECONDS_LOADED = 600
_LONGEST_RETRY = 600


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    async with _Embedding(stage.db) as embedding:
        while True:
            await embedding.rest()
            await embedding.step()
            yield


class _Embedding(AsyncExitStack):
    def __init__(self, db: Database) -> None:
        super().__init__()
        self._db = db
        self._local = LocalModel()
        self._rung = asyncio.Event()
        self._chosen = asyncio.Event()
        self._is_listening = False
        self._has_more = False
        self._used_at = self._due_at = self._retry = 0.0
        self.push_async_callback(self._local.stop)

    async def rest(self) -> None:
        seconds = min(self._due_at - time.monotonic(), POLL_SECONDS) if self._has_more else POLL_SECONDS
        await pause(self._rung, max(seconds, 0.001))

    async def step(self) -> None:
        if self._chosen.is_set():
            self._chosen.clear()
            self._due_at = self._retry = 0
        duty, began = await search.duty(self._db), time.monotonic()
        is_due = began >= self._due_at
        work = await search.embedding_work(self._db, _BATCH * is_due) if duty.is_mine else None
        if work is None or work.backend or began - self._used_at > _SECONDS_LOADED:
            await self._local.stop()
        if work is None:
            self._has_more = False
            return
        await self._listen()
        if not (work.questions or work.wordings or (is_due and (work.embedder is None or work.is_failing))):
            self._has_more &= not is_due
            return

        self._has_more = await self._embed(work)
        self._used_at = now = time.monotonic()
        if not self._has_more:
            self._retry = min(max(2 * self._retry, POLL_SECONDS), _LONGEST_RETRY)
            self._due_at = now + self._retry
        elif work.wordings:
            self._retry, self._due_at = 0, now + rest_after(now - began, duty)

    async def _listen(self) -> None:
        """A connection for the doorbell is worth keeping only where there is a model to ring for."""
        if not self._is_listening:
            self._is_listening = True
            doorbell = await self.enter_async_context(Doorbell(self._db.url, search.EMBED_CHANNEL))
            self.enter_context(doorbell.hearing(None, self._rung.set))
            self.enter_context(doorbell.hearing("chosen", self._chosen.set))

    async def _embed(self, work: EmbeddingWork) -> bool:
        try:
            if (vectors := await self._unless_replaced(work)) is not None:
                await search.store_vectors(self._db, work, vectors[0], vectors[1:])
        except Unreachable:
            raise
        except (Refusal, OSError) as error:
            fault = KjError(f"could not embed with {work.name}: {error}", CHOOSE_ANOTHER)
        except KjError as error:
            fault = error
        else:
            return True
        log.warning("%s", fault)
        await search.fail_embedding(self._db, work.name, fault)
        return False

    async def _unless_replaced(self, work: EmbeddingWork) -> list[Vector] | None:
        """A download, or a silent server, must not hold up the model that is chosen in its place."""
        texts = [PROBE, *work.questions, *(wording.text for wording in work.wordings)]
        asking = asyncio.create_task(
            embed_at(work.backend, work.model, texts) if work.backend else self._local.embed(work.model, texts)
        )
        try:
            while not (await asyncio.wait([asking], timeout=POLL_SECONDS))[0]:
                if (await search.status(self._db, with_counts=False)).model != work.name:
                    return None
            return asking.result()
        finally:
            asking.cancel()
            await asyncio.wait([asking])


run = as_task("embedding", rounds)
