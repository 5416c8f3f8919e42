"""Tells the formats apart by what is in a file, whatever its name."""

from contextlib import suppress

from kaijutsu.transcripts import claude, codex, export, markdown
from kaijutsu.transcripts.reading import Reading, parse
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import decode

_FORMATS = ((export.recognises, export.read), (codex.recognises, codex.read), (claude.recognises, claude.read))
_LINES_TRIED = 200


def read(file: str, raw: bytes) -> Reading:
    """Raises if nothing in it can be read. Otherwise each line that could not be is among the problems."""
    # A line that is damaged stays so, and is reported by itself.
    raw = decode(raw, "surrogateescape").encode(errors="surrogateescape")
    lines = raw.split(b"\n" if b"\n" in raw else b"\r")
    reading = Reading(file)
    try:
        if raw.strip() and not any(_read_if_known(reading, line, lines) for line in lines[:_LINES_TRIED]):
            raise KjError("it is not a `kj export`, a Claude Code transcript or a Codex rollout")
    except export.Newer:
        raise KjError("a newer kj exported it, so upgrade this one") from None
    return reading


def _read_if_known(reading: Reading, line: bytes, lines: list[bytes]) -> bool:
    record = {}
    with suppress(ValueError, RecursionError):
        record = parse(line)
    readers = [markdown.read] if markdown.recognises(line) else [read for knows, read in _FORMATS if knows(record)]
    if not readers and claude.is_journal(reading.file, record):
        readers = [claude.read_journal]
    if readers:
        readers[0](reading, lines)
    return bool(readers)
