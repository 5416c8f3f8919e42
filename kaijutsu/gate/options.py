"""Reads a program's flags against the list of those known to be harmless. Any other flag fails the read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from kaijutsu.gate.finding import Word


class NotUnderstood(Exception):
    pass


@dataclass
class Scanned:
    flags: set[str] = field(default_factory=set)
    operands: list[str] = field(default_factory=list)
    # The values of flags that name files.
    paths: list[str] = field(default_factory=list)
    values: dict[str, str | None] = field(default_factory=dict)
    # With `stops`, the words from the first operand on.
    rest: list[Word] = field(default_factory=list)


class Flags:
    """Flags as in getopt: a ":" after one marks a value, and a "/" a value that is a path. "#" allows -NUMBER.

    Long flags must be written in full, since an abbreviation could mean a flag that is not listed.
    """

    def __init__(self, short: str = "", long: str = "") -> None:
        self._takes = {f"-{name}": mark for name, mark in re.findall(r"([^:/])([:/]?)", short)}
        self._takes |= {f"--{name}": mark for name, mark in re.findall(r"([\w-]+)([:/]?)", long)}

    def scan(self, words: Sequence[Word], stops: bool = False) -> Scanned:
        scanned, waiting, has_ended = Scanned(), list(reversed(words)), False
        while waiting:
            word = waiting.pop()
            if word.text is None:
                raise NotUnderstood("an argument that is known only at run time")
            if word.text == "--" and not has_ended:
                has_ended = True
            elif not has_ended and word.text.startswith("-") and word.text != "-":
                self._take(word.text, waiting, scanned)
            elif stops:
                scanned.rest = [word, *reversed(waiting)]
                break
            else:
                scanned.operands.append(word.text)
        return scanned

    def _take(self, word: str, waiting: list[Word], scanned: Scanned) -> None:
        if "-#" in self._takes and word[1:].isdigit():
            return
        if word.startswith("--"):
            name, is_attached, attached = word.partition("=")
            flags = [(name, attached if is_attached else None)]
        else:
            flags = [(f"-{letter}", word[place:] or None) for place, letter in enumerate(word[1:64], 2)]
        for name, value in flags:
            if name not in self._takes or len(flags) > 60:
                raise NotUnderstood(f"the flag {name}")
            scanned.flags.add(name)
            if mark := self._takes[name]:
                given = Word(value) if value is not None else waiting.pop() if waiting else Word("")
                self._note(name, mark, given, scanned)
                return

    def _note(self, name: str, mark: str, value: Word, scanned: Scanned) -> None:
        # BSD programs take whatever follows an operand for a file.
        may_be_path = mark == "/" or bool(scanned.operands)
        if not value.is_single or (value.text is None and may_be_path):
            raise NotUnderstood(f"a value of {name} that is known only at run time")
        scanned.values[name] = value.text
        if value.text and (mark == "/" or (may_be_path and re.match(r"/|\.\./", value.text))):
            scanned.paths.append(value.text)
