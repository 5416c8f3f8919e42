"""Finds a drummer's rows of steps in a reply, and gathers them into takes."""

import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.music.reply import kit
from kaijutsu.music.reply.asked import Asked
from kaijutsu.music.reply.labels import BARS, Label, Tone, adds, heading_of, read_label, tone_of
from kaijutsu.music.reply.lines import AGAIN, BULLET, SIMILE, TACET, TIMES, times_in
from kaijutsu.music.reply.steps import HITS, RESTS
from kaijutsu.music.reply.takes import Take
from kaijutsu.music.reply.wrapping import FENCE

_ODD_MARKS = re.compile(rf"[^{re.escape(HITS + RESTS)}\s]+")
_ONLY_IN = re.compile(rf"(?:{BARS.pattern}) only\W*$", re.IGNORECASE)
_NAME_END = re.compile(r"\s*[:=]\s*|\s*(?=\|)|\s+")
_REMARK = re.compile(r"(?<!\S)(?:%(?!\s*(?:\||$))|//|# (?=\w\w)|<-|->|-- (?=[a-z]{3})|\((?=[^()]{2}))|;")
_NEXT_ROW = re.compile(r"(?<=[|.xXg-])(?: ?[,;/])? +(?=[A-Za-z][a-z-]{1,14}[0-9]?:)")
_COUNTING = re.compile(r"counts?|beats?|steps?|bars?|time|drums?|style|chords?|key", re.IGNORECASE)
_LONGEST_NAME = 48


class Row(Struct):
    name: str
    # None if no drum has that name.
    pitch: int | None
    # What stands between its bar lines.
    cells: list[str]
    has_bar_lines: bool
    # The first and last, if its name gives them.
    bars: tuple[int, int] | None = None


class Block(Struct):
    """Rows that sound together."""

    rows: list[Row]
    label: Label
    introduction: str
    tone: Tone | None
    is_introduced: bool
    is_fenced: bool
    is_fill: bool
    times: int


class Grid(Take, kw_only=True):
    blocks: list[Block]
    has_words: bool


def is_row(line: str) -> bool:
    """Beyond doubt, so that another player's echo of it is not taken for ABC, where x is a rest."""
    row = _row(line)
    return row is not None and re.fullmatch(r"[xXgo.\s%-]+", steps := "".join(row.cells)) is not None and "." in steps


def blocks(lines: list[str], asked: Asked) -> tuple[list[Block], bool]:
    """And whether there were words among them."""
    found: list[Block] = []
    words: list[str] = []
    is_fenced = has_edge = has_words = False
    for paragraph in _paragraphs(lines):
        if paragraph == FENCE:
            is_fenced, has_edge = not is_fenced, True
        elif isinstance(paragraph, str):
            words.append(paragraph)
            has_words |= len(paragraph.split()) > 4
        else:
            heading = heading_of(words)
            introduction = " ".join(words[-2:])
            label, tone = read_label(heading, asked), tone_of(introduction)
            is_fill = bool(re.search(r"\bfill\b", heading, re.IGNORECASE)) and len(heading.split()) <= 4
            drums = {row.pitch for row in paragraph if not row.bars}
            is_new = bool(label.bars or tone or is_fill or (found and drums & {row.pitch for row in found[-1].rows}))
            if found and (not is_new or (adds(introduction) and not found[-1].label.bars and len(drums) < 3)):
                found[-1].rows += [replace(row, bars=row.bars or label.bars) for row in paragraph]
            else:
                times = TIMES.search(heading.rstrip(":* "))
                is_introduced = bool(words or has_edge)
                found.append(
                    Block(
                        paragraph,
                        label,
                        introduction,
                        tone,
                        is_introduced,
                        is_fenced,
                        is_fill,
                        times_in(times) if times else 1,
                    )
                )
            words, has_edge = [], False
    return [block for block in found if any(row.pitch for row in block.rows)], has_words


def _paragraphs(lines: list[str]) -> Iterator[str | list[Row]]:
    """Each line of words, and each run of rows, which ends where its first drum begins another."""
    rows: list[Row] = []
    for (line, row), (_, following) in pairwise([*((line, _row(line)) for line in _one_row_each(lines)), ("", None)]):
        if row and rows and row.pitch and row.name == rows[-1].name and not row.bars:
            rows[-1].cells += row.cells
        elif rows and not row and (cells := _nameless(line)):
            rows[-1].cells += cells
        elif row and not (rows and row.name == rows[0].name and not row.bars and following):
            rows.append(row)
        elif row or not line or line == FENCE or re.search("[A-Za-z]{2}", line):
            if rows:
                yield rows
            rows = [row] if row else []
            if line and not row:
                yield line
    if rows:
        yield rows


def _one_row_each(lines: list[str]) -> Iterator[str]:
    """Rows may share a line, with each other or with a heading. A name may be on the line above, or be two drums'."""
    waiting = ""
    for line, following in pairwise([*lines, ""]):
        if _nameless(following) and not _row(line) and kit.drum_named(line.strip("*#: ")):
            waiting = f"{line.strip('*#: ')}: "
            continue
        for part in _NEXT_ROW.split(waiting + line):
            name, _, rest = part.partition(":")
            drums = re.split(r"[+/&]| and ", name)
            if ":" in rest and (row := _row(rest)) and row.pitch:
                yield from (name, rest)
            elif drums[1:] and all(map(kit.drum_named, drums)):
                yield from (f"{drum}:{rest}" for drum in drums)
            else:
                yield part
        waiting = ""


def _nameless(line: str) -> list[str]:
    return _cells(line) if re.fullmatch(r"[xXgo.|\s-]*", line) and re.search(r"[xX]|\.{4}", line) else []


def _row(line: str) -> Row | None:
    line = re.sub(r'\*\*(?=[A-Za-z]{2})|(?<=[a-z:)]{2})\*\*|[`"]', "", line).strip()
    line = BULLET.sub("", line, count=1).lstrip("| ")
    # Where the rests are dots, a dash after the name is no step.
    line = re.sub(r"^([^:|.]+?) -+>? (?=[^-]*\.)", r"\1: ", line)
    ends = [end for end in _NAME_END.finditer(line[:_LONGEST_NAME]) if end.start()]
    # A colon or a bar line ends the name. Before one, it is the longest that is a drum's.
    marked = next((end for end in ends if end[0].strip() or line[end.end() :].startswith("|")), None)
    unmarked = [end for end in ends if re.fullmatch(r"[\w\s()^,-]*[\w),]", line[: end.start()])]
    unknown = None
    for end in [*filter(None, [marked]), *reversed(unmarked)]:
        name, rest = line[: end.start()], line[end.end() :]
        if not (cells := _cells(rest)):
            continue
        numbers = BARS.search(name) or _ONLY_IN.search(rest)
        bars = (int(numbers[1]), int(numbers[2] or numbers[1])) if numbers else None
        bare = BARS.sub("", name).replace("()", "").strip().removesuffix(" ,")
        cells = [cell.replace("x", "g") for cell in cells] if "ghost" in bare.lower() else cells
        row = Row(bare, kit.drum_named(bare), cells, "|" in rest, bars)
        if row.pitch is not None:
            return row
        if end is marked and re.fullmatch("[A-Za-z][A-Za-z0-9 -]+", bare) and not _COUNTING.fullmatch(bare):
            unknown = row if re.search("[xX]", rest) else None
    return unknown


def _cells(text: str) -> list[str]:
    """Empty unless it is all steps, but for a remark at its end."""
    times = TIMES.search(text)
    text = re.sub(r"\([xXo]\)", "g", text[: times.start()] if times else text)
    text = "|".join(
        ".." if TACET.fullmatch(cell.strip()) else AGAIN if SIMILE.fullmatch(cell.strip()) else cell
        for cell in text.split("|")
    )
    text = re.sub(r"(?<=\|) {4,}(?=\|)", "..", text)
    if remark := _REMARK.search(text):
        text = text[: remark.start()]
    cells = [steps for cell in re.sub(r"[\[\]]|,(?= )| / ", " ", text).split("|") if (steps := cell.strip(" :,"))]
    if len(cells) > 1 and not text.rstrip().endswith("|") and not _is_steps(cells[-1]):
        cells.pop()
    steps = "".join(cells)
    if len(steps) < 2 or cells[0] == AGAIN or not all(map(_is_steps, cells)):
        return []
    # Words and ABC can be spelt with the marks alone, but a row has a rest or an x, or is one mark throughout.
    if not (set(steps) & set(RESTS + "xX") or len(set(steps) - {" "}) == 1):
        return []
    return cells * (times_in(times) if times else 1)


def _is_steps(cell: str) -> bool:
    """Among plain steps, a few marks of the drummer's own are hits too."""
    odd = _ODD_MARKS.findall(cell)
    is_plain = cell.count(".") + cell.count("-") >= 3 * len(odd) and all(
        mark.isalpha() and not mark[1:] for mark in odd
    )
    return cell == AGAIN or (is_plain and not (odd and re.search("[A-Za-z]{5}", cell)))
