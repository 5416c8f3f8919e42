"""Gathers a reply's lines of ABC into takes, each of which might be the phrase."""

import re
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.music.reply import grid
from kaijutsu.music.reply.asked import Asked
from kaijutsu.music.reply.header import Header, split_fields, with_field
from kaijutsu.music.reply.labels import BARS, Label, continues, heading_of, read_label, starts_afresh, tone_of
from kaijutsu.music.reply.lines import SILENT, Cell, Finder, Line
from kaijutsu.music.reply.takes import Take
from kaijutsu.music.reply.wrapping import FENCE
from kaijutsu.types.errors import KjError

_MOST_BARS = 512
# In characters.
_LONG = 2000
_SHOWN_AGAIN = re.compile(r"bars [0-9]+-[0-9]+, \S+: \(the same again\)")
_NEXT_VOICE = re.compile(r"(?<=[|\]]) *(?=\[?V:|[RL]H:)")
_REPEAT_IT = re.compile(r"\W*(?:repeat|play)(?: it| this| that)? ([2-9]) times", re.IGNORECASE)


class Staff(Struct):
    """One voice of a take. Each bar has the header that was in force."""

    label: Label
    opening: str = ""
    bars: list[tuple[Header, Cell]] = []

    def add(self, opening: str, bars: list[tuple[Header, Cell]]) -> None:
        if not self.bars:
            self.opening = opening
        elif opening.strip(" |"):
            self.bars[-1][1].closing += opening
        self.bars += [(header, replace(cell)) for header, cell in bars]
        if len(self.bars) > _MOST_BARS:
            raise KjError(f"it is over {_MOST_BARS} bars long", "write only the bars that were asked for")


class Passage(Take, kw_only=True):
    staves: dict[str, Staff]
    has_bar_lines: bool
    is_in_sentence: bool
    # Words or a fence part it from the last, and not only a gap or a label.
    is_apart: bool
    has_words: bool = False

    @property
    def size(self) -> int:
        return max(len(staff.bars) for staff in self.staves.values())


def passages(lines: list[str], asked: Asked) -> list[Passage]:
    runs = _Runs(asked, has_repeats=any(":|" in line for line in lines), is_long=sum(map(len, lines)) > _LONG)
    for line in lines:
        for voice in _NEXT_VOICE.split(line):
            runs.read(voice)
    found: list[Passage] = []
    for run in runs.found:
        if not (found and (_amend(found[-1], run, asked) or _extend(found[-1], run, asked))):
            found.append(run)
    for passage in found:
        passage.is_full = passage.size >= (asked.bars or 1) * 3 / 4
        passage.has_words |= runs.has_words
    return found


def _amend(passage: Passage, run: Passage, asked: Asked) -> bool:
    """As in "Wait, bar 2 should be: ..."."""
    named = list(BARS.finditer(run.introduction))
    if run.tone != "correction" or not named or run.size >= passage.size or run.staves.keys() != passage.staves.keys():
        return False
    at = asked.index(int(named[-1][1]))
    if not all(0 <= at <= len(staff.bars) - run.size for staff in passage.staves.values()):
        return False
    for voice, staff in run.staves.items():
        bars = [(header, replace(cell, change="it was played as you corrected it")) for header, cell in staff.bars]
        passage.staves[voice].bars[at : at + len(bars)] = bars
    return True


def _extend(passage: Passage, run: Passage, asked: Asked) -> bool:
    """Add a run of lines to a take, if it is another voice of it or its next bars."""
    wanted, label = asked.bars or _MOST_BARS, run.label
    if label.other != passage.label.other and (label.other or run.is_introduced or passage.size >= wanted):
        return False
    if run.is_in_sentence or (label.bars is None and (run.tone or (passage.tone == "quotation" and run.is_apart))):
        return False
    if "" not in passage.staves | run.staves and not passage.staves.keys() & run.staves.keys():
        passage.staves |= run.staves
        return True
    if not run.staves.keys() <= passage.staves.keys():
        return False
    written = min(len(passage.staves[voice].bars) for voice in run.staves)
    at = asked.index(label.bars[0]) if label.bars else None
    # One more than was asked for may be a pickup.
    has_room = written + run.size <= wanted + (written == 1 or run.size == 1) and run.size < wanted + (written == 1)
    if at is not None:
        goes_on = (at > 0 or (written == 1 and passage.label.bars is None)) and at >= written - 1 and has_room
    elif run.is_apart:
        is_next = run.size == 1 or (written + run.size == wanted and not starts_afresh(run.introduction))
        goes_on = has_room and run.has_bar_lines and (is_next or continues(run.introduction))
    else:
        goes_on = has_room and (run.has_bar_lines or not (run.is_introduced and passage.has_bar_lines))
    if not goes_on or (passage.is_in_sentence and passage.size > 1):
        return False
    for voice, staff in run.staves.items():
        before = passage.staves[voice]
        if times := _REPEAT_IT.match(run.introduction):
            before.add("", before.bars * (int(times[1]) - 1))
        missing = min(at, wanted) - written if at and passage.label.bars else 0
        before.add("", [(staff.bars[0][0], Cell(SILENT, change="it had no notes, and was silent"))] * missing)
        before.add(staff.opening, staff.bars)
    passage.is_scattered |= run.is_apart or run.has_words
    passage.has_words |= run.has_words
    return True


class _Runs:
    """Lines of music with nothing between them but fields and comments."""

    def __init__(self, asked: Asked, *, has_repeats: bool, is_long: bool) -> None:
        self.found: list[Passage] = []
        self.has_words = False
        self._asked = asked
        self._finder = partial(Finder, asked, has_repeats=has_repeats, is_long=is_long)
        self._is_fenced = False
        self._hand = ""
        self._begin_tune()
        # What has come since the last line of music.
        self._words: list[str] = []
        self._has_gap = self._has_edge = False

    def _begin_tune(self) -> None:
        self._voice = ""
        # By voice, with the tune's own under "".
        self._headers = {"": Header(self._asked.key, self._asked.meter)}
        self._names: dict[str, str] = {}
        self._in_header = True

    def read(self, text: str) -> None:
        if text == FENCE:
            self._is_fenced, self._has_edge = not self._is_fenced, True
        elif not text:
            self._has_gap = True
        elif grid.is_row(text) or _SHOWN_AGAIN.fullmatch(text):
            self._words, self._has_edge = [], True
        else:
            found, text = split_fields(text)
            for letter, value in found:
                self._field(letter, value)
            if not text or (text.startswith("%") and "|" not in text[:4]):
                return
            if line := self._finder(self._headers[self._voice].unit).find(text):
                self._add(line)
                remark = text.rpartition("|")[2]
                self._words = [remark] if line.has_remarks and "|" in text and tone_of(remark) == "correction" else []
            elif any(map(str.isalnum, text)):
                self._words.append(text)
                self.has_words = True

    def _field(self, letter: str, value: str) -> None:
        if letter == "X":
            self._begin_tune()
            self._has_edge = True
        elif letter == "V" and value:
            self._voice, _, staff = value.partition(" ")
            header = self._headers.get(self._voice, self._headers[""])
            self._headers[self._voice] = replace(header, staff=staff or header.staff)
            if name := re.search(r'\b(?:name|nm)="?([^"]+)', staff):
                self._names[self._voice] = name[1]
        else:
            for voice in self._headers if self._in_header or letter == "%" else [self._voice]:
                self._headers[voice] = with_field(self._headers[voice], letter, value, self._asked)
            self._in_header &= letter != "K"

    def _label(self, line: Line) -> Label:
        """Its own, or else that of the heading above it."""
        heading, label = read_label(heading_of(self._words), self._asked), read_label(line.label, self._asked)
        label = replace(label, other=label.other or heading.other, hand=label.hand or heading.hand)
        label = heading if label == Label(heading.other, hand=heading.hand) else label
        # Under a right hand, "bass" is the left.
        return Label(hand="left") if label.other == "bass" and self._hand == "right" else label

    def _add(self, line: Line) -> None:
        asked, label = self._asked, self._label(line)
        is_apart = bool(self._words or self._has_edge)
        self._hand = label.hand or ("" if is_apart or (line.label and not label.bars) else self._hand)
        run = self.found[-1] if self.found else None
        has_ended = run and (run.is_in_sentence or run.label.is_as_prompted) and run.size >= (asked.bars or 1)
        if run is None or has_ended or is_apart or line.label or (self._has_gap and not self._voice):
            introduction = " ".join([*self._words[-2:], line.label])
            run = Passage(
                label=label,
                introduction=introduction,
                tone=tone_of(introduction),
                is_introduced=is_apart or bool(line.label),
                is_fenced=self._is_fenced,
                is_in_sentence=line.is_in_sentence,
                is_scattered=line.is_in_sentence or not line.has_bar_lines,
                is_apart=is_apart,
                has_bar_lines=line.has_bar_lines,
                staves={},
            )
            self.found.append(run)
        run.has_words |= line.has_remarks or len(line.label.split()) > 4

        voice, times = self._voice or self._hand, line.times
        staff = run.staves.setdefault(voice, Staff(read_label(self._names.get(voice, voice), asked)))
        span = label.bars[1] - label.bars[0] + 1 if label.bars else 0
        if times > 1 and line.cells[-1].closing.startswith(":"):
            # `|: ... :| x4` says how often in all.
            line.cells[-1].closing, line.opening = "|", line.opening.replace(":", "")
        elif times == 1 and 1 < span < (asked.bars or 0) and line.label and span % len(line.cells) == 0:
            times = span // len(line.cells)
        staff.add(line.opening, [(self._headers[self._voice], cell) for cell in line.cells * times])
        self._has_gap = self._has_edge = self._in_header = False
