"""Keeps recent conversations in memory. They are append-only, so a call reads just what is new."""

from collections import OrderedDict

import msgspec

from kaijutsu.kernel import work
from kaijutsu.kernel.database import Database
from kaijutsu.types.messages import Conversation

_BUDGET_CHARACTERS = 50_000_000
_OVERHEAD = 500


class Conversations:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._recent: OrderedDict[int, tuple[Conversation, int]] = OrderedDict()
        self._size = 0

    async def read(self, conversation: int, length: int) -> Conversation:
        known, size = self._forget(conversation)
        entries = known.entries[:length] if known else []
        newer = await work.read_conversation(self._db, conversation, len(entries), length)
        whole = msgspec.structs.replace(newer, entries=entries + newer.entries)

        self._forget(conversation)
        size = (size or len(whole.instructions)) + sum(
            len(entry.content) + len(entry.image.data if entry.image else "") + _OVERHEAD for entry in newer.entries
        )
        self._recent[conversation] = whole, size
        self._size += size
        while self._size > _BUDGET_CHARACTERS:
            self._forget(next(iter(self._recent)))
        return whole

    def _forget(self, conversation: int) -> tuple[Conversation | None, int]:
        known, size = self._recent.pop(conversation, (None, 0))
        self._size -= size
        return known, size
