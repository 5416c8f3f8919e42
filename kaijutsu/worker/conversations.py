"""Keeps recent conversations in memory. They are append-only, so a call reads and builds just what is new."""

from collections import OrderedDict
from dataclasses import dataclass

from kaijutsu.conversation.build import Builder
from kaijutsu.conversation.validate import validate
from kaijutsu.kernel import work
from kaijutsu.kernel.database import Database
from kaijutsu.types.messages import Request
from kaijutsu.types.work import CallStep

_BUDGET_CHARACTERS = 50_000_000
_OVERHEAD = 500

# A conversation, and all else that decides how it is built: whether images are seen, and the protocol and address.
_Key = tuple[int, bool, str, str | None]


@dataclass
class _Known:
    builder: Builder
    size: int
    entries: int = 0
    messages: int = 0


class Conversations:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._recent: OrderedDict[_Key, _Known] = OrderedDict()
        self._size = 0

    async def request(self, step: CallStep) -> Request:
        key = (step.conversation, step.options.images, step.backend.kind, step.backend.base_url)
        known = self._take(key)
        # After a failover, a conversation can be shorter than what this worker had of it.
        if known and known.entries > step.length:
            known = None
        if known and known.entries + len(step.joined) == step.length:
            entries = step.joined
        elif known:
            entries = await work.read_entries(self._db, step.conversation, known.entries, step.length)
        else:
            whole = await work.read_conversation(self._db, step.conversation, 0, step.length)
            known, entries = _Known(Builder(whole, step.options.images), len(whole.instructions)), whole.entries
        request = known.builder.extend(entries, step.options)
        validate(request, known.messages)

        known.entries, known.messages = step.length, len(request.messages)
        known.size += sum(len(e.content) + len(e.image.data if e.image else "") + _OVERHEAD for e in entries)
        self._take(key)
        self._recent[key] = known
        self._size += known.size
        while self._size > _BUDGET_CHARACTERS:
            self._take(next(iter(self._recent)))
        return request

    def _take(self, key: _Key) -> _Known | None:
        known = self._recent.pop(key, None)
        self._size -= known.size if known else 0
        return known
