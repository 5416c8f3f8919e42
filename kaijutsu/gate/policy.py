"""Reads the user's policy file. docs/gate.md gives its form; the kernel evaluates it."""

import re
import shlex
import tomllib
from collections.abc import Iterator
from typing import Any

from kaijutsu.gate import hosts
from kaijutsu.types.errors import KjError
from kaijutsu.types.plans import PolicyRule, Verdict
from kaijutsu.types.text import decode

_VERDICTS: tuple[Verdict, ...] = ("allow", "ask", "deny")
_FORM = 'it holds allow, ask and deny lists such as allow = ["npm test"], at the top or under [type.NAME]'


def read_policy(raw: bytes, name: str) -> list[PolicyRule]:
    try:
        text = decode(raw)
        return list(_Reader(text, name).rules(tomllib.loads(text), None))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise KjError(f"{name} line {line} is not UTF-8", "save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        where = str(error).replace("at end of document", f"at line {max(1, len(text.splitlines()))}, its end")
        raise KjError(f"{name} is not valid TOML: {where}", _FORM) from error


def read_pattern(verdict: Verdict, pattern: object) -> list[str]:
    """Its words. Raises ValueError if it is not one."""
    try:
        words = shlex.split(pattern) if isinstance(pattern, str) else []
    except ValueError:
        words = []
    # A closing "*" says what every pattern already means.
    opens_every_host = verdict == "allow" and words == ["connect", "*"]
    words = words[:-1] if words[1:] and words[-1] == "*" and not opens_every_host else words
    if not words:
        raise ValueError(f"{pattern!r} is not the start of a command")
    if len(words) == 2 and words[0] == "connect":
        return ["connect", hosts.pattern(words[1], verdict != "allow")]
    # Such a pattern would never match, and a denial that never matches is a silent one.
    if any(re.search(r"\*|^(\|\|?|&&|;)$|[^\S ]|[\u2018-\u201d]", word) for word in words) or words[0].endswith(";"):
        raise ValueError(f"{pattern!r} is not the plain first words of one statement; there are no wildcards")
    return words


class _Reader:
    """tomllib keeps no positions, so each item is found again in the text, in order."""

    def __init__(self, text: str, name: str) -> None:
        self._lines = [re.sub(r"^\s*#.*", "", line) for line in text.split("\n")]
        self._name = name
        self._line = 0

    def rules(self, table: dict[str, Any], type: str | None) -> Iterator[PolicyRule]:
        for key, value in table.items():
            self._find(key)
            if key == "type" and type is None and isinstance(value, dict):
                for name, own in value.items():
                    self._find(name)
                    if not isinstance(own, dict):
                        raise self._problem(f"type.{name} is not a table")
                    yield from self.rules(own, name)
            elif key not in _VERDICTS:
                raise self._problem(f'"{key}" is not allow, ask, deny or type')
            elif not isinstance(value, list):
                raise self._problem(f"{key} is not a list")
            else:
                yield from (self._rule(key, pattern, type) for pattern in value)

    def _rule(self, verdict: Verdict, pattern: object, type: str | None) -> PolicyRule:
        self._find(str(pattern), quote="[\"']" if isinstance(pattern, str) else "")
        try:
            words = read_pattern(verdict, pattern)
        except ValueError as error:
            raise self._problem(str(error)) from error
        return PolicyRule(verdict, words, type, f"{self._name} line {self._line + 1}: {verdict} {pattern}")

    def _find(self, text: str, quote: str = "") -> None:
        order = [*range(self._line, len(self._lines)), *range(self._line)]
        whole = re.compile(rf"(?<![\w-]){quote}{re.escape(text)}{quote}(?![\w-])")
        self._line = next((n for n in order if whole.search(self._lines[n])), self._line)

    def _problem(self, problem: str) -> KjError:
        return KjError(f"{self._name} line {self._line + 1}: {problem}", _FORM)
