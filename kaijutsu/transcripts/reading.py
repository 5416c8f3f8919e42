"""What every reader shares: JSON by the line, and the gathering of what was read and what was not."""

import base64
import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from kaijutsu.types.text import one_line, storable
from kaijutsu.types.transcripts import ContentType, Heading, Kind, Media, Passage, Problem, Role, Transcript

Record = dict[str, Any]
CallId = Annotated[str, Meta(max_length=200)]

_LARGEST_BLOCK = 16 * 1024 * 1024
_LARGEST_OBJECT = 256 * 1024 * 1024
_KEPT_INLINE = 1024 * 1024
_FIELDS_FOR_WORDS = ("content", "message", "output", "prompt", "summary", "text", "thinking")


def parse(line: bytes) -> Record:
    """The object on a line, with no character that Postgres would refuse. Raises ValueError."""
    try:
        found = None if b"\\u0000" in line else msgspec.json.decode(line)
    except ValueError:
        found = None
    if found is None:
        # Programs that cut a string between the halves of an emoji write JSON that a strict parser refuses.
        try:
            found = _storable(json.loads(line.decode()))
        except UnicodeDecodeError as error:
            raise ValueError("it is cut short, or is not UTF-8") from error
        except json.JSONDecodeError as error:
            raise ValueError("it is cut short, or is not JSON") from error
    if not isinstance(found, dict):
        raise ValueError("it is not a JSON object")
    return found


def _storable(value: object) -> object:
    match value:
        case str():
            return storable(value)
        case list():
            return [_storable(item) for item in value]
        case dict():
            return {storable(name): _storable(item) for name, item in value.items()}
    return value


def unknown(noun: str, name: object) -> ValueError:
    if isinstance(name, str):
        return ValueError(f'the {noun} "{one_line(repr(name)[1:-1], 60)}" is unknown, or lacks a field')
    return ValueError(f"it has no {noun}")


def _holds_words(value: object, field: str = "") -> bool:
    """Whether it has what looks like a sentence, or any text in a field that is named for text."""
    match value:
        case str():
            is_sentence = len(value.split(maxsplit=3)) > 3 and not value.startswith("/")
            return is_sentence or (field in _FIELDS_FOR_WORDS and bool(value.strip()))
        case list():
            return any(_holds_words(item, field) for item in value)
        case dict():
            return any(_holds_words(item, name) for name, item in value.items())
    return False


class Reading:
    def __init__(self, file: str) -> None:
        self.file = file
        self.transcripts: list[Transcript] = []
        self.media: dict[str, Media] = {}
        self.problems: list[Problem] = []
        # How many lines of each type were the program's own state, and no part of a conversation.
        self.bookkeeping: Counter[str] = Counter()
        self.line: int | None = None

    def each(self, lines: Iterable[bytes], take: Callable[[bytes], None]) -> None:
        for self.line, line in enumerate(lines, 1):
            if line and not line.isspace():
                self.attempt(take, line)

    def attempt(self, take: Callable[[Any], None], piece: object) -> None:
        """A piece that cannot be taken is reported, and costs nothing but itself."""
        try:
            take(piece)
        except RecursionError:
            self.report("it is nested too deeply")
        except ValueError as error:
            self.report(
                one_line(re.sub(r"`str` matching regex '.*'", "a valid name, path, type or hash", str(error)), 200)
            )

    def pass_over(self, record: object, known: Collection[str]) -> None:
        """Count a record that no reader takes. One of a new type raises ValueError if words may be lost with it."""
        kind = record.get("type") if isinstance(record, dict) else None
        if not isinstance(kind, str) or (kind not in known and _holds_words(record)):
            raise unknown("type", kind)
        self.bookkeeping[one_line(kind, 60)] += 1

    def report(self, cause: str) -> None:
        self.problems.append(Problem(self.file, self.line, cause))

    def store(self, data: bytes, content_type: str) -> str:
        if len(data) > _LARGEST_OBJECT:
            raise ValueError("it holds over 256 MiB")
        media = Media(hashlib.sha256(data).hexdigest(), msgspec.convert(content_type, ContentType), data)
        self.media[media.hash] = media
        return media.hash

    def store_base64(self, encoded: str, content_type: str) -> str:
        try:
            data = base64.b64decode(encoded, validate=True)
        except ValueError as error:
            raise ValueError("its media is not base64") from error
        return self.store(data, content_type)

    def fitted(self, block: Passage) -> Passage:
        """A text that no block can hold goes to the content store, and the block keeps its start."""
        if len(block.content) > _LARGEST_BLOCK // 4 and len(whole := block.content.encode()) > _LARGEST_BLOCK:
            stored = self.store(whole, "text/plain")
            block.content = f"{block.content[:_KEPT_INLINE]}\n[The whole text is stored as {stored}.]"
            block.content_hash = block.content_hash or stored
        return block


class Outsider:
    """Builds another program's conversation, with keys that are the same however much of it has been written."""

    def __init__(self, reading: Reading, tool: str, heading: Heading) -> None:
        self._reading = reading
        self._repeats: Counter[str] = Counter()
        self._is_named = False
        self.transcript = Transcript(tool, heading, [])
        # Those of the line being read.
        self.moment: datetime | None = None
        self.model: str | None = None

    def name(self, title: str) -> None:
        words = "-".join(re.findall(r"[^\W_]+", title[:200].lower())[:6])[:40].rstrip("-")
        if words:
            self.transcript.heading.label = f"{self.transcript.tool}-{words}"
            self._is_named = True

    def prompt(self, text: str) -> None:
        # What the program itself puts in the user's mouth is wrapped in a tag.
        if not self._is_named and not text.lstrip().startswith("<"):
            self.name(text)
        self.say("user", "text", text, {"turn": None})

    def relay(self, text: str) -> None:
        """What the program says in the user's turn. It has a prompt's key, since not every source tells them apart."""
        if text and not text.isspace():
            self._add(self._key("user:text", text), "system", "notification", text, None)

    def say(self, role: Role, kind: Kind, text: str, detail: Record | None = None) -> None:
        if text and not text.isspace():
            self._add(self._key(f"{role}:{kind}", text), role, kind, text, detail)

    def summarise(self, text: str) -> None:
        """A compaction's summary, which a model is sent in place of all before it."""
        earlier = self.transcript.blocks[-1].key if self.transcript.blocks else None
        detail = {"drift": "continuation", "from": self.transcript.tool}
        self._add(self._key("user:drift", text), "user", "drift", text, detail).covers = earlier

    def show(self, stored: str) -> None:
        block = self._add(self._key("user:media", stored), "user", "media", "", {"hash": stored})
        block.content_hash, block.content_type = stored, self._reading.media[stored].content_type

    def call(self, call_id: str | None, tool: str, arguments: str) -> Passage:
        key = f"call:{call_id}" if call_id else self._key("model:tool_call", arguments)
        return self._add(key, "model", "tool_call", arguments, {"tool": tool, "call_id": call_id})

    def result(self, call_id: str, text: str, failed: bool, media: list[str]) -> Passage:
        block = self._add(f"result:{call_id}", "tool", "tool_result", text, {"image": media[0]} if media else None)
        block.parent, block.status = f"call:{call_id}", "error" if failed else "done"
        if media:
            block.content_hash = media[0]
        for stored in media[1:]:
            self.show(stored)
        return block

    def _key(self, sort: str, text: str) -> str:
        key = f"{sort}:{hashlib.sha256(text.encode()).hexdigest()[:16]}"
        self._repeats[key] += 1
        return f"{key}:{self._repeats[key]}"

    def _add(self, key: str, role: Role, kind: Kind, text: str, detail: Record | None) -> Passage:
        if role == "model" and self.model:
            detail = {**(detail or {}), "model": self.model}
        block = Passage(key=key, role=role, kind=kind, content=text, detail=detail, created_at=self.moment)
        if role != "user" or kind == "drift":
            block.author, block.author_kind = self.transcript.tool, "model"
        if kind == "error":
            block.status = "error"
        if not self.transcript.blocks:
            self._reading.transcripts.append(self.transcript)
        self.transcript.blocks.append(self._reading.fitted(block))
        return block


def heading_of(tool: str, id: str, parent: str | None, cwd: str | None, moment: datetime | None) -> Heading:
    """A folder of another system, such as C:\\work, is left out."""
    folder = cwd if cwd and cwd.startswith("/") else None
    label = f"{tool}-{id.rpartition('/')[2][:8]}"
    return msgspec.convert({"id": id, "label": label, "parent": parent, "cwd": folder, "created_at": moment}, Heading)
