"""Finds the bars in one line of a reply, among its label, its remarks and whatever sentence it stands in."""

import re
from fractions import Fraction
from itertools import islice

from msgspec import Struct

from kaijutsu.music.reply.asked import Asked
from kaijutsu.music.reply.labels import BARS
from kaijutsu.music.reply.spelling import CHORD, OPAQUE, SURE_CHORD, Habits, length_of, masked, respell

AGAIN = "%"
SILENT = "Z"

BULLET = re.compile(r"^(?>(?:(?:[-*+•>]|#{1,6})\s+|[0-9]{1,3}[.)]\s+)*)")
_TIMES = r"(?:repeat(?:ed)?|play(?:ed)?)? ?(?:[x\u00d7] ?([0-9]{1,2})|([0-9]{1,2}) ?(?:[x\u00d7]|times)|(twice))"
TIMES = re.compile(rf"(?:(?<=\|) ?[(\[]?|[(\[]){_TIMES}[)\]]?\W{{0,3}}$|(?<= )\u00d7 ?([0-9]{{1,2}})$", re.IGNORECASE)
SIMILE = re.compile(r"%|\./\.|\(?(?:(?:the )?same(?: again)?|repeat|ditto|simile|sim\.?)\)?", re.IGNORECASE)
TACET = re.compile(r"\(?(?:tacet|rests?|silen(?:ce|t)|none|lay(?:s|ing)? out)\)?", re.IGNORECASE)

_SAME_AS = re.compile(r"\(?(?:same as|as in|as|like|repeat(?: of)?) (?:bar|measure) ([0-9]{1,7})\)?\.?", re.IGNORECASE)
_UNMARKED_LABEL = re.compile(
    r"^((?:bars?|measures?) [0-9]{1,7}+(?>(?:-[0-9]{1,7}+)?)(?>(?: \([^()]*\))?))(?: ?-+)? +(?![^|]*:)", re.IGNORECASE
)
_PICKUP = re.compile(r"\b(?:pick-?up|anacrusis|upbeat|lead-in)\b", re.IGNORECASE)
_SETTING = re.compile(r"\W*(?:key|meter|time|tempo|style|instrument|range)(?: signature)?\**:", re.IGNORECASE)
_WRAPPED = re.compile(r"\$*\\boxed\{(.*)\}\$*|_(.*\|)_|\[(?![|0-9])([^\[\]|]*+\|.*)\]")
_BAR_LINE = re.compile(r"(:*+\[?\|[|\]]*+:*+|::)")
_ENDING = re.compile(r"\s*\[?([12])\.?(?![0-9\]])")
_NUMBER = re.compile(
    r"\s*(?:[\[(][0-9]{1,4}[\])](?=\s|$)|(?i:bar|measure|m)\.? ?[0-9]{1,4}\b[.)]?(?: -+ )?|[0-9]{1,4}[.)]?(?=\s|$))"
)
_COMMENT = re.compile(r"%(?!\s*(?:\||$))|(?<=[^|\s]) ?%|(?<!\S)(?://|# |<-|->|--|= ?[0-9])|;\s(?=[A-Za-z]*[h-y])")
_ASIDE = re.compile(r"(?<=\|) *+\([^()|0-68]*+\|[^()0-68]*+\)$|\([^()|]*+\)|\[[^\[\]|]*+\]|\{[^{}|]*+\}")
_MUSIC = re.compile(
    r"(?>(?:[A-Ga-gzxZ0-9_^=,'/#♭♮()\[\]{}<>.~&+\\\0-]|(?<![A-Za-z])[rRX](?![A-Za-z])"
    r"|(?<=[A-Ga-g,'])n(?=[,']*[0-9/])|[THLuv](?=[_^=]?[A-Ga-g][,']*[0-9]))+)|p{1,3}|m[pf]"
)
_NOTE = re.compile(r"[A-Ga-gzxZXrR]")
_CHORD = re.compile(rf"[\[(]?(?:{CHORD}|N\.?C\.?)[\])]?[.,]?|[%/-]")
_SURE_CHORD = re.compile(rf"[\[({{]?{SURE_CHORD}[\])}}]?")
_WORDS = re.compile(
    r"(?:a|A|be|bad|bed|add|added|age|ace|cafe|dad|dead|deaf|edge|face|fade|fed|feed|bag|cab|Bad|Dead|Fade)\W?"
)


class Cell(Struct):
    """What stands between two bar lines."""

    text: str
    # The bar line after it, with any ending that it opens.
    closing: str = "|"
    # The number of the bar that it repeats, if that is not the one before.
    copies: int | None = None
    # What the player is to be told of it.
    change: str | None = None


class Line(Struct):
    # All that came before the music.
    label: str
    cells: list[Cell]
    opening: str = ""
    # How often it says to play its bars.
    times: int = 1
    has_remarks: bool = False
    is_in_sentence: bool = False
    has_bar_lines: bool = True


class Finder:
    """Where words and notes could be told apart in two ways, the one that fills a bar is taken."""

    def __init__(self, asked: Asked, unit: str, *, has_repeats: bool, is_long: bool) -> None:
        self._asked, self._unit, self._has_repeats = asked, unit, has_repeats
        # Each doubt doubles the readings to try. The passage that is chosen is read with them all.
        self._habits = Habits(most_doubts=1) if is_long else Habits()

    def find(self, text: str) -> Line | None:
        text = BULLET.sub("", text, count=1)
        if _SETTING.match(text):
            return None
        if wrapped := _WRAPPED.fullmatch(text):
            text = wrapped[wrapped.lastindex or 0]
        spans = list(re.finditer(r'`([^`]+)`|(?<![^\s:(])"([^"|]*+\|[^"]*+)"(?!\w)', text))
        quoted = [(span, line) for span in spans if (line := self._bare(span[1] or span[2]))]
        if not quoted:
            return self._bare(text.replace("`", ""))
        span, line = max(reversed(quoted), key=lambda each: len(each[1].cells))
        if all(len(each.cells) == 1 for _, each in quoted):
            span, line = quoted[0]
            line.cells = [each.cells[0] for _, each in quoted]
        before = text[: span.start()].strip(" *")
        line.label = f"{before.rstrip(':')} {line.label}".strip()
        line.is_in_sentence = bool(before) and not before.endswith(":")
        line.has_remarks |= any(map(str.isalpha, text[spans[-1].end() :]))
        return line

    def _bare(self, text: str) -> Line | None:
        text, line = _UNMARKED_LABEL.sub(r"\1: ", text.replace("*", "").strip()), Line("", [])
        if times := TIMES.search(text):
            text, line.times = text[: times.start()], times_in(times)
        text = _without_comment(_without_asides(text, line), line)
        if (
            "|" not in text
            and self._fills((parts := re.split(r" / |; ", text[_label_end(masked(text)) :]))[0])
            and parts[1:]
        ):
            text = re.sub(r" / |; ", " | ", text)
        cells = self._cells(text, line)
        if not cells or self._is_chart([cell.text for cell in cells], line.label):
            return None
        line.has_bar_lines = "|" in text
        for cell in cells:
            is_first, is_open = not line.cells, not cell.closing
            if stand_in := _stand_in(cell, line):
                line.cells.append(stand_in)
            elif not _is_beside_music(cell, line) and (notes := self._without_words(cell, line)):
                notes = re.sub(r"^-+ ", "", notes) if is_first else notes
                ends_sentence = is_open and self._fills(notes.removesuffix("."))
                line.cells.append(Cell(notes.removesuffix(".") if ends_sentence else notes, cell.closing))
        while line.cells and not _is_mostly_music(line.cells[-1].text):
            line.cells.pop()
        if not line.cells or 2 * sum(not _is_mostly_music(cell.text) for cell in line.cells) > len(line.cells):
            return None
        if not line.has_bar_lines and not self._is_bars(line):
            return None
        line.cells[-1].closing = line.cells[-1].closing or "|"
        return line

    def _cells(self, text: str, line: Line) -> list[Cell]:
        cells, start = list[Cell](), 0
        # An empty bar is a rest only where the count needs it, since | | may be a double bar line.
        if text.strip("| ").count("|") + 1 == self._asked.bars:
            text = re.sub(r"(?<=[^|]\|) +(?=\|[^|]*\w)", " rest ", text)
        for bar in [*_BAR_LINE.finditer(masked(text)), None]:
            inner = text[start : bar.start() if bar else None]
            closing, start = (bar[0], bar.end()) if bar else ("", 0)
            if cells and self._has_repeats and (ending := _ENDING.match(inner)):
                cells[-1].closing += f"[{ending[1]}"
                inner = inner[ending.end() :]
            elif not cells and self._has_repeats and (ending := re.match(r"\s*\[([12])(?![0-9\]])", inner)):
                line.opening += f"[{ending[1]}"
                inner = inner[ending.end() :]
            if colon := _label_end(masked(inner)):
                line.label += "" if any(_is_mostly_music(cell.text) for cell in cells) else inner[: colon - 1]
                inner = inner[colon:]
            if number := _NUMBER.match(inner):
                line.label += "" if cells or not number[0].strip()[0].isalpha() else number[0]
                inner = inner[number.end() :]
            if inner.strip(" .\\"):
                cells.append(Cell(inner.strip(" \\"), closing))
            elif cells:
                cells[-1].closing += f" {closing}" * (":" in closing)
            else:
                line.opening += f" {closing}"
        return cells

    def _without_words(self, cell: Cell, line: Line) -> str:
        """Empty if it is only words at an end of the line. Those that it cannot part from a bar are left in it."""
        tokens, is_first, is_open = _tokens(cell.text), not line.cells, not cell.closing
        if not (words := [index for index, token in enumerate(tokens) if _is_word(token)]):
            return cell.text
        line.has_remarks = True
        before, after = " ".join(tokens[: words[0]]), " ".join(tokens[words[-1] + 1 :])
        among = " ".join(token for index, token in enumerate(tokens) if index not in words)
        if not (is_first and self._fills(after)):
            if self._fills(before) or (is_open and self._nearly_fills(before)):
                return before.rstrip(" -")
            if self._fills(among) and 2 * len(words) <= len(tokens):
                return among
            if not is_first or re.search("[0-9,]", before):
                return "" if is_open or (is_first and not _is_mostly_music(cell.text)) else cell.text
        line.label += f" {' '.join(tokens[: words[-1] + 1])}"
        line.is_in_sentence = len(words) > 2 and not after.startswith("- ")
        return after if self._nearly_fills(after) or re.search(r"[A-Ga-g][,']*[0-9,]", after) else ""

    def _length(self, text: str) -> Fraction:
        spelt = respell(re.sub(r"^-+ | -+$", "", text), self._unit, self._asked.meter, (self._asked.bar,), self._habits)
        return length_of(spelt.text, self._unit, self._asked.meter) or Fraction(0)

    def _fills(self, text: str) -> bool:
        return bool(text) and self._length(text) == self._asked.bar

    def _nearly_fills(self, text: str) -> bool:
        return bool(text) and abs(self._length(text) - self._asked.bar) <= self._asked.bar / 4

    def _is_bars(self, line: Line) -> bool:
        """With no bar line, it takes more to tell notes from words."""
        text = line.cells[0].text
        tokens = _tokens(text)
        is_named = line.has_remarks and _CHORD.fullmatch(text)
        if line.cells[0].change:
            return bool(BARS.search(line.label))
        if line.is_in_sentence or is_named or all(map(_WORDS.fullmatch, tokens)):
            return False
        return self._length(text) >= self._asked.bar * (Fraction(1, 2) if tokens[2:] else Fraction(3, 4))

    def _is_chart(self, cells: list[str], label: str) -> bool:
        """C | F | G7 | is well-formed ABC, but its bars are not full."""
        tokens = [_tokens(cell) for cell in cells]
        if not all(_CHORD.fullmatch(token) for cell in tokens for token in cell) or set(cells) == {AGAIN}:
            return False
        if any(_SURE_CHORD.fullmatch(token) for cell in tokens for token in cell):
            return True
        if _PICKUP.search(label):
            return False
        is_sparse = all(len(cell) <= 2 for cell in tokens) and (len(cells) > 1 or len(cells[0]) > 1)
        return is_sparse and 2 * sum(map(self._fills, cells)) <= len(cells) - 1


def times_in(found: re.Match[str]) -> int:
    return 2 if found[3] else max(1, int(found[1] or found[2] or found[4]))


def _stand_in(cell: Cell, line: Line) -> Cell | None:
    """A bar for which a word stands. After the last bar line, such a word is about the whole line."""
    if line.cells and not cell.closing and cell.text != AGAIN:
        return None
    if same := _SAME_AS.fullmatch(cell.text):
        return Cell(AGAIN, cell.closing, int(same[1]), f"it was read as bar {same[1]} again")
    if SIMILE.fullmatch(cell.text):
        return Cell(AGAIN, cell.closing, change="it was read as the bar before, again")
    if TACET.fullmatch(cell.text):
        return Cell(SILENT, cell.closing, change="it had no notes, and was silent")
    return None


def _is_beside_music(cell: Cell, line: Line) -> bool:
    """A chord's name, a number or a stray sign, before the first bar or after the last bar line."""
    tokens = _tokens(cell.text)
    is_chords = all(map(_SURE_CHORD.fullmatch, tokens))
    has_no_notes = not _NOTE.search(masked(cell.text))
    if line.cells:
        is_name = len(line.cells) == 1 and re.fullmatch(r"\(?[A-G][#b]?[79]?\)?", cell.text)
        return not cell.closing and bool(is_chords or has_no_notes or is_name or all(map(_WORDS.fullmatch, tokens)))
    follows_words = line.has_remarks and line.label and _CHORD.fullmatch(cell.text)
    is_column = line.opening and re.fullmatch(r"[A-G][#b]?(?:7|9|13)", cell.text)
    return bool(is_chords or has_no_notes or follows_words or is_column)


def _without_asides(text: str, line: Line) -> str:
    """Brackets that hold no notes. One with a length after it stands for notes, and is left to be refused."""
    label = _label_end(masked(text).partition("|")[0].partition("%")[0])
    body = text[label:]

    def without(aside: re.Match[str]) -> str:
        if "|" in aside[0]:
            return ""
        inner = aside[0][1:-1]
        is_count = aside[0][0] == "(" and aside[0] != "(3)" and not _NOTE.search(inner)
        is_kept = masked(aside[0]).startswith("\0") or (is_music(inner) and not is_count) or _CHORD.fullmatch(aside[0])
        if (
            is_kept
            or body[aside.end() : aside.end() + 1].isdigit()
            or any(words.fullmatch(aside[0]) for words in (SIMILE, TACET, _SAME_AS))
        ):
            return aside[0]
        line.has_remarks = True
        return " "

    return text[:label] + _ASIDE.sub(without, body)


def _without_comment(text: str, line: Line) -> str:
    """A label may hold a dash or an arrow of its own, so but for %, a comment begins only after some music."""
    mask = masked(text)
    label = _label_end(mask.partition("|")[0].partition("%")[0])
    for comment in islice(_COMMENT.finditer(mask, label), 20):
        if comment[0].strip() == "%":
            return text[: comment.start()]
        _, bar_line, before = text[label : comment.start()].rpartition("|")
        follows_music = is_music(before) and bool(_NOTE.search(before))
        if (bar_line or follows_music) and "|" not in text[comment.end() :]:
            line.has_remarks = True
            return text[: comment.start()]
    return text


def _label_end(mask: str) -> int:
    """Just past the colon that ends a label, or 0. One that follows a bar's notes belongs to a remark or a repeat."""
    colons = [colon.end() for colon in re.finditer(r":(?!:|$)|(?<=[^\s0-9,'A-Ga-gz\]]):$", mask)]
    return next((end for end in reversed(colons) if not re.search(r"(?:[A-Ga-gz][,']*[0-9] +){2}", mask[:end])), 0)


def _tokens(text: str) -> list[str]:
    return [text[found.start() : found.end()] for found in re.finditer(r"\S+", masked(text))]


def is_music(text: str) -> bool:
    return all(_MUSIC.fullmatch(token) or _SURE_CHORD.fullmatch(token) for token in OPAQUE.sub("\0", text).split())


def _is_word(token: str) -> bool:
    """H2 is neither a word nor a note, and is left for the reader to refuse."""
    return not is_music(token) and not re.search(r"[A-Za-z\]][,']*[0-9/]|^[_^=]*[A-Za-z],*$(?<!I)", token)


def _is_mostly_music(text: str) -> bool:
    tokens = _tokens(text)
    notes = sum(
        is_music(token) and not _SURE_CHORD.fullmatch(token) and not _WORDS.fullmatch(token) for token in tokens
    )
    if all(map(_SURE_CHORD.fullmatch, tokens)):
        return False
    return text == AGAIN or not any(map(_is_word, tokens)) or 2 * notes >= len(tokens)
