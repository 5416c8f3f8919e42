"""What an ask would do, as lines that any client can draw."""

from typing import Literal

from msgspec import Struct

from kaijutsu.types.records import Ask

Kind = Literal["source", "destroys", "added", "removed", "diff"]
_SIGNS: dict[str, Kind] = {"+": "added", "-": "removed"}


class Line(Struct, frozen=True):
    kind: Kind
    # Ours, and before every line, so that nothing in the text can pass for a line of another kind.
    mark: str
    text: str


def body(ask: Ask) -> list[Line]:
    """The whole source and each diff. The whole diff of a write or an edit stands for the text after its path."""
    source = ask.source.split("\n")
    if ask.tool in ("write", "edit") and any(preview.is_whole and preview.diff for preview in ask.previews):
        source = source[:1]
    lines = []
    for number, text in enumerate(source, 1):
        if number == 1:
            lines.append(Line("source", "$ " if ask.tool in ("shell", "kj") else "● ", text))
        else:
            lines.append(Line(_SIGNS.get(text[:1], "source") if ask.tool == "edit" else "source", "> ", text))
    diffs = [text for preview in ask.previews if preview.diff for text in preview.diff.split("\n")]
    return lines + [Line(_SIGNS.get(text[:1], "diff"), "│ ", text) for text in diffs]


def plain(ask: Ask) -> str:
    return "\n".join(line.mark + line.text for line in body(ask))
