"""Draws a card of Markdown, in the largest type at which it fits."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from markdown_it.tree import SyntaxTreeNode
from PIL import Image, ImageDraw
from pygments.lexers import TextLexer, get_lexer_by_name
from pygments.styles import get_style_by_name
from pygments.token import Generic
from pygments.util import ClassNotFound

from kaijutsu.types.errors import KjError
from kaijutsu.types.explainers import Card, Size
from kaijutsu.types.text import visible
from kaijutsu.workflows.explaining import lettering
from kaijutsu.workflows.explaining.fonts import Style
from kaijutsu.workflows.explaining.lettering import Line, ems, letters, wrapped
from kaijutsu.workflows.explaining.script import MARKDOWN, plain

BACKGROUND = "#0f141c"
_PANEL, _RULE, _TEXT, _BRIGHT, _ACCENT = "#1b2330", "#344052", "#cfd8e3", "#ffffff", "#f2b450"

# Shares of the frame. A player draws captions over the bottom.
_SIDE, _TOP, _BOTTOM = 0.075, 0.07, 0.15
# Sizes of type, as shares of the frame's shorter side.
_SIZES = [pixels / 720 for pixels in (42, 38, 34, 31, 28, 25, 22, 20)]
_MOST_CHARACTERS = 5000
_TOO_MUCH = ("this card holds too much to read on a screen", "split it; about 18 lines of 90 characters fit")
_STYLES: dict[str, tuple[Style, str]] = {
    "strong": ("sans-serif:bold", _ACCENT),
    "em": ("sans-serif:italic", _BRIGHT),
    "code_inline": ("monospace", "#8cc8ff"),
}


class _Block(NamedTuple):
    kind: Literal["heading", "text", "code", "table"]
    # Each row has one cell, except in a table.
    rows: list[list[Line]]
    # In a list: how deep, and the bullet or number.
    depth: int = 0
    marker: Line | None = None


class _Words(NamedTuple):
    line: Line
    scale: float
    x: float
    baseline: float
    align: float = 0
    leftwards: bool = False


class _Box(NamedTuple):
    edges: tuple[float, float, float, float]
    colour: str


class _Layout:
    """Measured in ems of the card's ordinary type."""

    def __init__(self, blocks: list[_Block], width: float, wraps_code: bool) -> None:
        self.marks: list[_Words | _Box] = []
        self.height = 0.0
        self.is_too_wide = False
        self._width = width
        kinds = [block.kind for block in blocks]
        # A title, with or without a line under it, or a single statement.
        self._is_centred = kinds in (["heading"], ["heading", "text"], ["text"]) and not blocks[-1].depth
        for block in blocks:
            self.height += 0.5 if self.marks else 0
            if block.kind == "code":
                self._code([row[0] for row in block.rows], wraps_code)
            elif block.kind == "table":
                self._table(block.rows)
            elif block.kind == "heading":
                self._heading(block)
            else:
                self._text(block, 1.25 if kinds == ["text"] and self._is_centred else 1)

    def _text(self, block: _Block, scale: float) -> None:
        indent = 1.5 * block.depth
        for number, [text] in enumerate(block.rows):
            leftwards = lettering.reads_leftwards(text)
            x, align = (self._width - indent, 1.0) if leftwards else (indent, 0.0)
            if block.marker and number == 0:
                beside = x + (0.5 if leftwards else -0.5)
                self.marks.append(_Words(block.marker, scale, beside, self.height + scale, 1 - align, leftwards))
            if self._is_centred:
                x, align = self._width / 2, 0.5
            for line in wrapped(text, (self._width - indent) / scale):
                self.marks.append(_Words(line, scale, x, self.height + scale, align, leftwards))
                self.height += 1.35 * scale

    def _heading(self, block: _Block) -> None:
        self._text(block, 1.75 if self._is_centred else 1.3)
        share = 0.5 if self._is_centred else lettering.reads_leftwards(block.rows[0][0])
        left = (self._width - 2.4) * share
        self.marks.append(_Box((left, self.height + 0.15, left + 2.4, self.height + 0.27), _ACCENT))
        self.height += 0.5

    def _code(self, source: list[Line], wraps: bool) -> None:
        scale, padding = 0.9, 0.8
        room = (self._width - 2 * padding) / scale
        self.is_too_wide |= not wraps and max(map(ems, source)) > room
        lines = [(part, n > 0) for line in source for n, part in enumerate(wrapped(line, room - 1.2 * wraps))]
        bottom = self.height + 2 * padding + len(lines) * 1.4 * scale
        self.marks.append(_Box((0, self.height, self._width, bottom), _PANEL))
        for number, (line, is_rest) in enumerate(lines):
            baseline = self.height + padding + (number * 1.4 + 1.05) * scale
            shown = letters("» ", "monospace", _ACCENT) + line if is_rest else line
            self.marks.append(_Words(shown, scale, padding, baseline))
        self.height = bottom

    def _table(self, rows: list[list[Line]]) -> None:
        widths = [max(map(ems, column)) for column in zip(*rows, strict=True)]
        gap = (self._width - sum(widths)) / len(widths)
        self.is_too_wide |= gap < 0.8
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                x = sum(widths[:column]) + column * gap
                self.marks.append(_Words(cell, 1, x, self.height + 1.2, 0, lettering.reads_leftwards(cell)))
            self.height += 1.75
            self.marks.append(_Box((0, self.height - 0.04, self._width, self.height), _RULE if number else _ACCENT))


def require_fit(card: Card, size: Size) -> None:
    _fitted(card, size)


def draw(card: Card, size: Size) -> Image.Image:
    layout, em = _fitted(card, size)
    # Small type is spaced better when it is drawn large and then reduced.
    fine = 2 if size.height < 1000 else 1
    left = size.width * _SIDE * fine
    top = (size.height * (1 + _TOP - _BOTTOM) - layout.height * em) / 2 * fine
    em *= fine
    image = Image.new("RGB", (size.width * fine, size.height * fine), BACKGROUND)
    pen = ImageDraw.Draw(image)
    for mark in layout.marks:
        if isinstance(mark, _Box):
            x0, y0, x1, y1 = (edge * em for edge in mark.edges)
            radius = 0.4 * em if mark.colour == _PANEL else 0
            pen.rounded_rectangle((left + x0, top + y0, left + x1, top + y1), radius, mark.colour)
        else:
            at = (left + mark.x * em, top + mark.baseline * em)
            lettering.draw(pen, mark.line, max(1, int(mark.scale * em)), at, mark.align, mark.leftwards)
    return image.reduce(fine)


def _fitted(card: Card, size: Size) -> tuple[_Layout, float]:
    """With the pixels to an em. A line of code is wrapped only if no size fits without that."""
    if len(card.markdown) > _MOST_CHARACTERS:
        raise KjError(*_TOO_MUCH)
    blocks = list(_blocks(SyntaxTreeNode(MARKDOWN.parse(card.markdown))))
    if not any(letter.text.strip() for block in blocks for row in block.rows for cell in row for letter in cell):
        raise KjError("a gap: this card is empty", "write something on it")
    for wraps_code, shares in ((False, _SIZES), (True, _SIZES[4:])):
        for em in (share * min(size) for share in shares):
            layout = _Layout(blocks, size.width * (1 - 2 * _SIDE) / em, wraps_code)
            if not layout.is_too_wide and layout.height * em <= size.height * (1 - _TOP - _BOTTOM):
                return layout, em
    raise KjError(*_TOO_MUCH)


def _blocks(parent: SyntaxTreeNode, depth: int = 0) -> Iterator[_Block]:
    for node in parent.children:
        match node.type:
            case "heading":
                yield _Block("heading", [[line] for line in _lines(node, "sans-serif:bold", _BRIGHT)])
            case "paragraph":
                yield _Block("text", [[line] for line in _lines(node, "sans-serif", _TEXT)], depth)
            case "fence" | "code_block" | "html_block":
                yield _Block("code", [[line] for line in _highlighted(node.content, node.info)])
            case "table":
                rows = [row for part in node.children for row in part.children]
                yield _Block("table", [[_cell(cell) for cell in row.children] for row in rows])
            case "bullet_list" | "ordered_list":
                for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                    marker = letters(f"{number}." if node.type == "ordered_list" else "•", "sans-serif:bold", _ACCENT)
                    for place, block in enumerate(_blocks(item, depth + 1)):
                        yield block if place else block._replace(marker=marker)
            case _:
                yield from _blocks(node, depth)


def _cell(node: SyntaxTreeNode) -> Line:
    return (_lines(node, "sans-serif:bold", _BRIGHT) if node.type == "th" else _lines(node, "sans-serif", _TEXT))[0]


def _lines(node: SyntaxTreeNode, style: Style, colour: str) -> list[Line]:
    """A card keeps the breaks between its lines, as a slide would."""
    style, colour = _STYLES.get(node.type, (style, colour))
    if node.type == "image":
        raise KjError("a card cannot hold an image", "give the image a beat of its own, with no > before it")
    if node.type in ("softbreak", "hardbreak"):
        return [[], []]
    if not node.children:
        return [letters(_printable(plain(node)).replace("\n", " "), style, colour)]
    lines: list[Line] = [[]]
    for first, *rest in (_lines(child, style, colour) for child in node.children):
        lines = [*lines[:-1], lines[-1] + first, *rest]
    return lines


def _highlighted(code: str, info: str) -> list[Line]:
    try:
        lexer = get_lexer_by_name(re.split(r"[\s{:]", info.strip())[0])
    except ClassNotFound:
        lexer = TextLexer()
    theme = get_style_by_name("github-dark")
    lines: list[Line] = [[]]
    for kind, text in lexer.get_tokens(_printable(code)):
        while not theme.styles_token(kind) and kind.parent:
            kind = kind.parent
        # The theme dims what a command printed, which is often the point of the card.
        colour = _TEXT if kind is Generic.Output else f"#{theme.style_for_token(kind)['color'] or _TEXT[1:]}"
        first, *rest = (letters(part, "monospace", colour) for part in text.split("\n"))
        lines = [*lines[:-1], lines[-1] + first, *rest]
    return lines[:-1] or lines


def _printable(text: str) -> str:
    return visible(text).expandtabs(4)
