"""An export as Markdown. Each record is a comment, and every line of anyone's text is quoted, so none can forge one."""

import base64
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from kaijutsu.transcripts import export
from kaijutsu.transcripts.reading import Reading, Record, parse
from kaijutsu.types.text import fence, visible
from kaijutsu.types.transcripts import Heading, Media, Passage

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_OPEN, _CLOSE = "<!-- kj ", " -->"
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_PROSE = ("text", "thinking", "instruction", "drift", "task")
_OBJECT = re.compile(rb"\[[0-9a-f]{64}\]: data:[^,]*,")


def write(entries: Iterable[export.Entry]) -> str:
    pictures: set[str] = set()
    return (
        "\n\n".join(piece for entry, record in export.records(entries) for piece in _dress(entry, record, pictures))
        + "\n"
    )


def _dress(entry: export.Entry, record: Record, pictures: set[str]) -> Iterator[str]:
    match entry:
        case Heading():
            yield f"{_comment(record)}\n# {_literal(entry.label)}"
        case export.Inherited():
            yield f"{_comment(record)}\n###### {len(entry.keys)} as in its parent"
        case Media():
            del record["data"]
            is_picture = entry.content_type in _PICTURES
            pictures.update([entry.hash] * is_picture)
            shown_as = entry.content_type if is_picture else "application/octet-stream"
            yield _comment(record)
            yield f"[{entry.hash}]: data:{shown_as};base64,{base64.b64encode(entry.data).decode()}"
        case Passage():
            yield from _dress_block(entry, record, pictures)
        case _:
            yield _comment(record)


def _dress_block(block: Passage, record: Record, pictures: set[str]) -> Iterator[str]:
    shown = visible(block.content)
    # Text with carriage returns or hidden characters is shown escaped, and its record keeps it exactly.
    if shown == block.content and shown:
        del record["content"]
    lines = shown.split("\n")
    if shown and (block.kind not in _PROSE or not _is_inert(shown)):
        lines, record["fenced"] = [fence(shown), *lines, fence(shown)], True
    detail = block.detail or {}
    facts = [
        block.author,
        None if block.kind == "text" else block.kind.replace("_", " "),
        detail.get("tool") or detail.get("task"),
        "failed" if block.status == "error" and block.kind != "error" else None,
        "excluded" if block.excluded else None,
        block.created_at and f"{block.created_at:%Y-%m-%d %H:%M} UTC",
    ]
    yield f"{_comment(record)}\n### {' · '.join(_literal(str(fact)) for fact in facts if fact)}"
    if shown:
        yield "\n".join(f"> {line}" if line else ">" for line in lines)
    for stored in export.media_of(block):
        yield f"{'!' * (stored in pictures)}[media][{_literal(stored)}]"


def _comment(record: Record) -> str:
    return _OPEN + export.as_json(record).replace("<", r"\u003c").replace(">", r"\u003e") + _CLOSE


def _literal(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#!|~$]", r"\\\g<0>", visible(text).replace("\n", " "))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt()


def _is_inert(text: str) -> bool:
    """Whether, as Markdown, it holds no HTML, loads no image, and defines no link for the rest of the page."""
    if "![" in text or "]:" in text or "javascript:" in text.lower():
        return False
    if "<" not in text:
        return True
    # Parsed as it will stand, since a tab indents less inside a quote.
    tokens = _parser().parse("> " + text.replace("\n", "\n> "))
    return not any(inner.type.startswith("html") for token in tokens for inner in [token, *(token.children or [])])


def recognises(line: bytes) -> bool:
    return line.startswith(_OPEN.encode())


def read(reading: Reading, lines: Iterable[bytes]) -> None:
    reader = _Reader(reading)
    reading.each(lines, reader.take)
    reader.finish()


class _Reader:
    """Holds each record until the next begins, which shows that its text is whole."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._records = export.Reader(reading)
        self._record: Record | None = None
        self._began: int | None = None
        self._quoted: list[bytes] = []

    def take(self, line: bytes) -> None:
        line = line.removesuffix(b"\r")
        if recognises(line):
            self._flush()
            self._record, self._began = parse(line[len(_OPEN) :].rstrip().removesuffix(b"-->")), self._reading.line
        elif line.startswith(b"### ") and self._quoted:
            # The comment above this heading is damaged, and its text is not the last block's.
            self._flush()
        elif line.startswith(b">"):
            if self._record is None or self._record.get("type") != "block":
                raise ValueError("it is quoted under no block")
            self._quoted.append(line[1:].removeprefix(b" "))
        elif (prefix := _OBJECT.match(line)) and self._record:
            self._record["data"] = line[prefix.end() :].strip().decode(errors="replace")
        elif not line.startswith((b"#", b"![media]", b"[media]")):
            raise ValueError("it is neither a record nor quoted")

    def finish(self) -> None:
        if self._record and self._record.get("type") == "block":
            # Kept, its key would shut out the whole block when the whole file is imported.
            self._record = None
            self._reading.line = self._began
            self._reading.report("its text may be cut short")
        self._flush()
        self._records.finish()

    def _flush(self) -> None:
        record, quoted, line = self._record, self._quoted, self._reading.line
        self._record, self._quoted = None, []
        if record is not None:
            self._reading.line = self._began
            self._reading.attempt(lambda lines: self._records.take(_with_text(record, lines)), quoted)
            self._reading.line = line


def _with_text(record: Record, quoted: list[bytes]) -> Record:
    if record.get("type") != "block" or "content" in record:
        return record
    with suppress(UnicodeDecodeError):
        text = b"\n".join(quoted[1:-1] if record.get("fenced") else quoted).decode()
        return record | {"content": text.replace("\0", "\ufffd")}
    raise ValueError("its text is not UTF-8")
