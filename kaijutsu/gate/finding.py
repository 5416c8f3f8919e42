"""What is known about one program's arguments."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from kaijutsu.types.plans import Consequence


class Word(Struct, frozen=True):
    # None where it is known only at run time.
    text: str | None
    # False where it may turn into any number of words.
    is_single: bool = True


ANYTHING = Word(None, is_single=False)
# Stands for a name that a listing of the workspace supplied.
LISTED = Word("./(each listed file)")


@dataclass
class Finding:
    effect: Consequence
    summary: str
    # It needs no approval, provided that its paths and trees pass.
    is_harmless: bool = False
    # Each must be in the workspace.
    paths: list[str] = field(default_factory=list)
    # Each must also hold no link that leads out, and no name that could be misread.
    trees: list[str] = field(default_factory=list)
    # Commands that it runs, as words or as shell text.
    commands: list[list[Word]] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)
    # Its output is the names of files under these paths.
    lists: list[str] | None = None
    # Its output is some of the lines of its input.
    filters: bool = False


def reads(paths: Sequence[str] = (), summary: str | None = None) -> Finding:
    named = ", ".join(paths[:5]) + (", ..." if paths[5:] else "")
    return Finding("read", summary or (f"reads {named}" if paths else "reads"), True, list(paths))


def unknown(summary: str) -> Finding:
    return Finding("unknown", summary)


def literals(words: Sequence[Word]) -> list[str] | None:
    texts = [word.text for word in words if word.text is not None]
    return texts if len(texts) == len(words) else None
