"""A text file's bytes as text, and back, such that whatever an edit does not touch stays identical."""

import hashlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

from kaijutsu.host.nearest import nearest_text
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import recognise_any

LONGEST_LINE = 2000
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_STRIDE = 65536
_MOST_NAMED = 10


def lines_of(text: str) -> list[str]:
    """With their endings. str.splitlines would also split at form feeds and other characters that editors do not."""
    return _LINE.findall(text)


def count_lines(text: str) -> int:
    return text.count("\n") + (not text.endswith("\n") and bool(text))


def lines_from(text: str, number: int) -> Iterator[str]:
    """Like `lines_of`, from that line on. It makes none of the others, of which there may be millions."""
    start, to_skip = 0, number - 1
    while start < len(text) and (skipped := text.count("\n", start, start + _STRIDE)) < to_skip:
        start, to_skip = start + _STRIDE, to_skip - skipped
    return (line[0] for line in itertools.islice(_LINE.finditer(text, start), to_skip, None))


def folded(text: str) -> str:
    """No command reaches stored text, so the tools continue a long line of it on the next instead of cutting it."""
    return re.sub(rf"([^\n]{{1,{LONGEST_LINE}}})\n?", r"\1\n", text)


def tag(line: str) -> str:
    return hashlib.sha256(line.rstrip("\r\n").encode(errors="replace")).hexdigest()[:3]


@dataclass(frozen=True)
class TextFile:
    text: str
    encoding: str = "utf-8"
    mark: bytes = b""

    @classmethod
    def of(cls, raw: bytes) -> Self | None:
        """None if it is binary. In an unknown encoding, each byte past ASCII stands for itself."""
        found = recognise_any(raw)
        if b"\0" in raw[:8192] and not (found and found.encoding.startswith("utf-16")):
            return None
        return cls(*found) if found else cls(raw.decode("ascii", "surrogateescape"), "ascii")

    def encoded(self, text: str) -> bytes:
        try:
            raw = self.mark + text.encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            raise self._cannot_hold(text[error.start], self.encoding != "ascii") from error
        # UTF-8 with one stray byte can pass for Windows-1252, and new accents in that would add to the damage.
        if self.encoding == "cp1252" and not self.text.encode("cp1252").decode(errors="ignore").isascii():
            for character in sorted(set(text) - set(self.text)):
                if not character.isascii():
                    raise self._cannot_hold(character, is_known=False)
        return raw

    def _cannot_hold(self, character: str, is_known: bool) -> KjError:
        name = self.encoding if is_known else "an encoding of which only ASCII is known"
        return KjError(f"the file is in {name}, which cannot hold {character!r}", "use other characters")

    def rewritten(self, content: str) -> bytes:
        return self.encoded(self._with_own_endings(content, self.text))

    def replaced(self, old: str, new: str, every: bool) -> bytes:
        return self.encoded(self.with_replaced(old, new, every).text)

    def with_replaced(self, old: str, new: str, every: bool) -> Self:
        pattern = re.compile(r"\r?\n".join(map(re.escape, re.split(r"\r?\n", old))))
        if not (found := pattern.search(self.text)):
            raise self._missing(old)
        if not every and pattern.search(self.text, found.start() + 1):
            raise KjError(
                f"old_string is in the file more than once, at {self._places(pattern)}",
                "give more of the text around it, or set replace_all",
            )
        replacement = cache(lambda replaced: self._with_own_endings(new, replaced))
        return replace(self, text=pattern.sub(lambda match: replacement(match[0]), self.text))

    def _missing(self, old: str) -> KjError:
        nearest = nearest_text(self.text, old)
        if old.strip() and (places := self._places(re.compile(r"\s++".join(map(re.escape, old.split()))))):
            return KjError(
                f"old_string is not in the file, but the text at {places} differs from it only in white space",
                nearest or "copy its indentation and line breaks exactly",
            )
        return KjError(
            "old_string is not in the file", nearest or "read it again, and copy the text without the line numbers"
        )

    def _places(self, pattern: re.Pattern[str]) -> str:
        """Such as "lines 3, 40". Empty if the pattern matches nowhere."""
        numbers: list[int] = []
        start = 0
        while len(numbers) <= _MOST_NAMED and (found := pattern.search(self.text, start)):
            numbers.append(self.text.count("\n", 0, found.start()) + 1)
            start = self.text.find("\n", found.start()) + 1 or len(self.text)
        named = ", ".join(map(str, numbers[:_MOST_NAMED])) + " and more" * (len(numbers) > _MOST_NAMED)
        return named and f"{'lines' if len(numbers) > 1 else 'line'} {named}"

    def spliced(self, start: str, end: str, new: str) -> bytes:
        """Replace the lines from one anchor to another, both included."""
        lines = lines_of(self.text)
        first, last = self._anchored(lines, start), self._anchored(lines, end)
        if last < first:
            raise KjError(f"the anchor {end} comes before {start}", "give the first line as start")
        old = "".join(lines[first : last + 1])
        ending = old[len(old.rstrip("\r\n")) :][-2:].replace("\n\n", "\n")
        new = new and self._with_own_endings(re.sub(r"\r?\n\Z", "", new), old) + ending
        return self.encoded("".join([*lines[:first], new, *lines[last + 1 :]]))

    @staticmethod
    def _anchored(lines: list[str], anchor: str) -> int:
        match = re.fullmatch(r"([1-9]\d{0,8}):(\w+)\|?", anchor.strip())
        if not match or int(match[1]) > len(lines) or tag(lines[int(match[1]) - 1]) != match[2]:
            raise KjError(
                f"no line has the anchor {anchor}", "give old_string, or a tag such as 12:a3f from a new read"
            )
        return int(match[1]) - 1

    def _with_own_endings(self, new: str, replaced: str) -> str:
        sample = replaced if "\n" in replaced else self.text
        return re.sub(r"\r?\n", "\r\n", new) if sample.count("\r\n") * 2 > sample.count("\n") else new
