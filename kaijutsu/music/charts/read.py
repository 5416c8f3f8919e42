"""Reads a chart. Its lines are first sorted under their headings, so that settings may come in any order."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from kaijutsu.music.charts import values
from kaijutsu.music.charts.values import STRAIGHT, perhaps, quoted
from kaijutsu.music.chords import TIMES, Bars, number_in, read_chords, read_key
from kaijutsu.types.errors import KjError
from kaijutsu.types.songs import Chart, ChartSection, Step

T = TypeVar("T")

LARGEST_CHART = 64_000
USUAL_BAND = ("drums", "bass", "piano")

_LONGEST_LINE = 2000
_OF_THE_SONG = ("title", "tempo", "meter", "style", "order")
_SETTINGS = (*_OF_THE_SONG, "key", "feel", "swing", "players", "bars", "chords", "direction")
_SYNONYMS = {"bpm": "tempo", "time": "meter", "metre": "meter", "time signature": "meter", "form": "order"}
_SYNONYMS |= {"name": "title", "song": "title", "band": "players", "who": "players", "plays": "players"}
_SYNONYMS |= {"measures": "bars", "changes": "chords", "directions": "direction", "note": "direction"}
# Each further line of these adds to the first.
_ADDING = ("chords", "order", "direction", "style")

_COMMENT = re.compile(r"^\s*(#|//).*|\s(#|//(?=\s*[^\W\d_]{3}[^|]*$))(\s.*|$)")
# As a page of lyrics or of Markdown has them.
_PARTS = r"intro|verse|pre-?chorus|chorus|refrain|bridge|interlude|solo|head|tag|vamp|outro|coda|ending"
_BARE_HEADING = re.compile(rf"^\s*(?:#{{2,6}}\s*|\*\*)?((?:{_PARTS})(?: \d)?(?: {TIMES})?)(?:\*\*)?\s*$", re.I)
_HEADING = re.compile(r"\[(?!\|)([^\]]*)\]\s*:?\s*(.*)")
_LENGTH = re.compile(r"[\s,:(]{0,4}\b(\d{1,9})[ -]?(?:bars?|measures?)\b\)?\s*:?", re.I)
_SETTING = re.compile(r"([^\W_][\w '\u2019-]{0,47}?)\s*[:=](?!\|)\s*(.*)")


class _Line(NamedTuple):
    number: int
    text: str


@dataclass
class _Part:
    """The lines under one heading, or above the first."""

    name: str
    number: int
    lines: dict[str, list[_Line]] = field(default_factory=dict)
    directions: dict[str, str] = field(default_factory=dict)
    # As in "[verse] x2".
    times: int = 1

    def add(self, setting: str, line: _Line) -> None:
        if setting in self.lines and setting not in _ADDING:
            earlier = self.lines[setting][0].number
            raise KjError(f"the {setting} was given already, on line {earlier}", "remove one of the two")
        self.lines.setdefault(setting, []).append(line)

    def value(self, setting: str, read: Callable[[str], T]) -> T | None:
        if not (lines := self.lines.get(setting)):
            return None
        with _at(lines[0].number):
            return read(" ".join(line.text for line in lines))


@contextmanager
def _at(number: int) -> Iterator[None]:
    try:
        yield
    except KjError as error:
        raise KjError(f"line {number}: {error.message}", error.hint) from None


def read_chart(text: str) -> Chart:
    if len(text) > LARGEST_CHART or "\0" in text:
        raise KjError(f"a chart is plain text, of up to {LARGEST_CHART:,} characters", "see one: kj track chart blues")
    song, *parts = _sort(text)
    if not parts:
        if not song.lines.keys() & {"chords", "bars"}:
            raise KjError("the chart has no sections", "start one with a line like [verse], and put its chords below")
        own = {setting: song.lines.pop(setting) for setting in song.lines.keys() & {"chords", "bars", "direction"}}
        parts = [_Part("tune", 1, own, song.directions)]
    for setting in ("chords", "bars"):
        if setting in song.lines:
            with _at(song.lines[setting][0].number):
                raise KjError(f"these {setting} are in no section", "put a line like [intro] above them")

    key = song.value("key", lambda text: read_key(text).name) or "C"
    meter = song.value("meter", values.read_meter)
    band = song.value("players", values.read_names)
    swing, feel = _feel(song, meter)
    sections = [_section(part, song, key, meter, band) for part in parts]
    if not band:
        named = [name for section in sections for name in [*(section.players or []), *section.directions]]
        has_everyone = any(section.players is None for section in sections)
        band = list(dict.fromkeys([*(USUAL_BAND if has_everyone and named else ()), *named]))
    style = ", ".join(filter(None, [song.value("style", _words), feel, song.value("direction", _words)]))
    title, tempo = song.value("title", _title), song.value("tempo", values.read_tempo)
    return Chart(title, key, tempo, swing or STRAIGHT, style, sections, _order(song, parts), meter, band)


def _sort(text: str) -> list[_Part]:
    tidy = unicodedata.normalize("NFC", text).translate({0xFEFF: None, 0x200B: None, 0xFF1A: ":", 0x1A: None})
    lines = [
        _Line(number, " ".join(_COMMENT.sub("", _BARE_HEADING.sub(r"[\1]", " ".join(line.split()))).split()))
        for number, line in enumerate(re.split(r"\r\n|\r|\n", tidy), 1)
    ]
    players = _players_in(lines)
    parts = [_Part("", 1)]
    for line in lines:
        if line.text.strip("-=_ "):
            with _at(line.number):
                _sort_line(line, parts, players)
    return parts


def _setting(text: str) -> tuple[str, str] | None:
    if not (found := _SETTING.fullmatch(text)):
        return None
    value = found[2][1:-1] if re.fullmatch(r'"[^"]*"|“[^”]*”', found[2]) else found[2]
    return _SYNONYMS.get(found[1].lower(), found[1].lower()), value


def _players_in(lines: list[_Line]) -> list[str]:
    named = list(USUAL_BAND)
    for line in lines:
        if (setting := _setting(line.text)) and setting[0] == "players":
            with _at(line.number):
                named += values.read_names(_who(setting[1])[1])
    return list(dict.fromkeys(named))


def _sort_line(line: _Line, parts: list[_Part], players: list[str]) -> None:
    song, part = parts[0], parts[-1]
    _words(line.text, _LONGEST_LINE)
    if heading := _HEADING.fullmatch(line.text):
        _begin(parts, line.number, heading[1], heading[2])
    elif not (setting := _setting(line.text)):
        if part is song and not song.lines and not _are_chords(line.text):
            song.add("title", line)
        else:
            part.add("chords", line)
    elif setting[0] in _SETTINGS:
        name, value = setting
        if part is not song and name in ("tempo", "meter"):
            raise KjError(f"a section cannot have its own {name}", "put the song's above the first section")
        if part is not song and name == "style":
            name = "direction"
        if value:
            (song if name in _OF_THE_SONG else part).add(name, _Line(line.number, value))
    elif (player := setting[0].replace(" ", "-")) in players:
        part.directions[player] = _words(" ".join(filter(None, [part.directions.get(player), setting[1]])))
    elif _are_chords(_LENGTH.sub("", setting[1], 1)) and not _is_misspelt(setting[0]):
        _begin(parts, line.number, re.split(r"\s*[:=]", line.text)[0], setting[1])
    else:
        hint = perhaps(setting[0], [*_SETTINGS, *players])
        raise KjError(f"{quoted(setting[0])} is neither a setting nor one of the players", hint)


def _are_chords(text: str) -> bool:
    """A line with bar lines is meant for chords, so a slip in it is reported as one in a chord."""
    try:
        return "|" in text or read_chords(text, "C") is not None
    except KjError:
        return False


def _is_misspelt(name: str) -> bool:
    """Or "kye: G" would begin a section."""
    return any(sorted(name) == sorted(each) or name in (each + "s", each[:-1]) for each in _SETTINGS)


def _begin(parts: list[_Part], number: int, name: str, rest: str) -> None:
    times = re.search(rf"\s{TIMES}$", name) or re.fullmatch(TIMES, rest)
    if times:
        name, rest = (name[: times.start()], rest) if times.string is name else (name, "")
    length = _LENGTH.search(name) or _LENGTH.match(rest)
    if length and length.string is name:
        name = _LENGTH.sub("", name, 1)
    elif length:
        rest = rest[length.end() :]
    name = name.strip()
    if not re.fullmatch(r"[^\W_][\w '\u2019.-]{0,39}", name) or name.lower() in ("next", "hold"):
        raise KjError(f"{quoted(name)} cannot be a section's name", "use a word or two, like [verse] or [solo 2]")
    if name.lower() == "end":
        raise KjError('"end" is a call, and cannot be a section\'s name', "call it [ending]")
    if earlier := next((part for part in parts if part.name.casefold() == name.casefold()), None):
        hint = f"to play it again, name it twice in a line like: order: {name}, {name}"
        raise KjError(f"there is already a section {name}, on line {earlier.number}", hint)
    if len(parts) > 64:
        raise KjError("there are more than 64 sections", "write each once, and repeat it in the order")
    parts.append(_Part(name, number, times=number_in(times[0]) if times else 1))
    if length:
        parts[-1].add("bars", _Line(number, length[1]))
    if rest.strip():
        parts[-1].add("chords", _Line(number, rest))


def _words(text: str, most: int = 600) -> str:
    if len(text) > most:
        raise KjError(f"that is {len(text):,} characters long", f"say it in {most}")
    return text


def _title(text: str) -> str:
    return _words(text, 200)


def _feel(part: _Part, meter: str | None) -> tuple[float | None, str | None]:
    """Its swing, and its feel if that says more than how much to swing."""
    feel = part.value("feel", _words)
    swing = part.value("swing", values.read_swing) or part.value("feel", values.swing_in)
    if swing and swing > STRAIGHT and meter and not meter.endswith(("/2", "/4")):
        with _at((part.lines.get("swing") or part.lines["feel"])[0].number):
            raise KjError(f"{meter} cannot swing", "leave it straight: 6/8 and 12/8 have the lilt already")
    is_bare = feel and re.fullmatch(r"(straight|even|light|hard|swing|swung|[\d.,% ])+", feel, re.I)
    return swing, None if is_bare else feel


def _who(text: str) -> tuple[bool, str]:
    """Whether it is everyone except the players named, and their names."""
    found = re.fullmatch(r"(?:all|everyone|everybody|tutti)(?: (?:but|except) (.+))?|(?:no|without) (.+)", text, re.I)
    if found:
        return True, found[1] or found[2] or ""
    return False, "" if text.lower() in ("none", "nobody", "tacet") else text


def _players(text: str, band: list[str] | None) -> list[str] | None:
    are_left_out, names = _who(text)
    named, known = values.read_names(names), band or list(USUAL_BAND)
    for name in named if band or are_left_out else []:
        if name not in known:
            raise KjError(f"{name} is not one of the song's players", perhaps(name, known))
    if not are_left_out:
        return named
    return [name for name in known if name not in named] if named else None


def _section(part: _Part, song: _Part, key: str, meter: str | None, band: list[str] | None) -> ChartSection:
    own_key = part.value("key", lambda text: read_key(text).name)
    chords = Bars(read_key(own_key or key))
    for line in part.lines.get("chords", []):
        with _at(line.number):
            chords.read(line.text)
    bars = part.value("bars", values.read_bars) or len(chords.bars)
    if not bars:
        with _at(part.number):
            raise KjError(f"{part.name} has no chords and no length", "give it chords, or a line like bars: 4")
    if chords.bars and bars % len(chords.bars):
        with _at(part.lines["bars"][0].number):
            hint = "write a chord for each bar, or a run of them that goes into it evenly"
            raise KjError(f"{part.name} has {bars} bars, but chords for {len(chords.bars)}", hint)
    swing, feel = _feel(part, meter)
    direction = ", ".join(filter(None, [feel, part.value("direction", _words)])) or None
    players = part.value("players", lambda text: _players(text, band))
    directions = song.directions | part.directions
    return ChartSection(part.name, bars, chords.bars, own_key, swing, players, direction, directions)


def _order(song: _Part, parts: list[_Part]) -> list[Step]:
    names, steps = [part.name for part in parts], list[Step]()
    for line in song.lines.get("order", []):
        with _at(line.number):
            steps += values.read_order(line.text, names)
            if len(steps) > 256:
                raise KjError("the order has more than 256 steps", "write repeats like verse x4")
    if steps and (repeated := next((part for part in parts if part.times > 1), None)):
        with _at(repeated.number):
            hint = f"put it only in the order: {repeated.name} x{repeated.times}"
            raise KjError(f"{repeated.name} has a repeat of its own, and the song has an order", hint)
    return steps or [Step(part.name, part.times) for part in parts]
