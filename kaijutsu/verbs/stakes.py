"""What an ask would do, as lines that any client can draw."""

from typing import Literal

from msgspec import Struct

from kaijutsu.types.records import Ask
from kaijutsu.types.text import one_line

Kind = Literal["source", "destroys", "added", "removed", "diff"]
_SIGNS: dict[str, Kind] = {"+": "added", "-": "removed"}
_FIRST_MARKS = {"shell": "$ ", "kj": "$ ", "ask": "? "}
_FILE_TOOLS = ("write", "edit", "apply_patch")
# A source of one line and this length is shown whole wherever an ask is named.
_SHORT = 40


class Line(Struct, frozen=True):
    kind: Kind
    # Ours, and before every line, so that nothing in the text can pass for a line of another kind.
    mark: str
    text: str


def body(ask: Ask) -> list[Line]:
    """The whole source and each diff. The whole diff of a write or an edit stands for the text after its path."""
    source = ask.source.split("\n")
    if ask.tool in _FILE_TOOLS and any(preview.is_whole and preview.diff for preview in ask.previews):
        source = source[: len(ask.statements) if ask.tool == "apply_patch" else 1]
    lines, destructive = [], {number for s in ask.statements if s.effect == "destroy" for number in s.lines}
    for number, text in enumerate(source, 1):
        if number in destructive and len(source) > 1:
            lines.append(Line("destroys", "! ", text))
        elif number == 1:
            lines.append(Line("source", _FIRST_MARKS.get(ask.tool, "● "), text))
        else:
            lines.append(Line(_SIGNS.get(text[:1], "source") if ask.tool == "edit" else "source", "> ", text))
    diffs = [text for preview in ask.previews if preview.diff for text in preview.diff.split("\n")]
    return lines + [Line(_SIGNS.get(text[:1], "diff"), "│ ", text) for text in diffs]


def destruction(ask: Ask) -> list[str]:
    """Each destructive statement and where it is, unless the source is too short to hide one."""
    if "\n" not in ask.source and len(ask.source) <= _SHORT:
        return []
    total = ask.source.count("\n") + 1
    return [
        s.text + (f" (line {s.lines[0]} of {total})" if s.lines and total > 1 else "")
        for s in ask.statements
        if s.effect == "destroy"
    ]


def headline(ask: Ask) -> str:
    """For where there is room for one line. What destroys comes first, so that it is never the part that is cut."""
    start = one_line(ask.source, 500)
    if (found := destruction(ask)) and found != [ask.source]:
        return found[0] + f" and {len(found) - 1} more that destroy" * (len(found) > 1) + f", in: {start}"
    return next((preview.summary for preview in ask.previews if ask.tool in _FILE_TOOLS and preview.diff), start)


def plain(ask: Ask) -> str:
    return "\n".join(line.mark + line.text for line in body(ask))
