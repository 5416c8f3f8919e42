"""Reads a line of music, token by token."""

import re
from collections.abc import Callable
from fractions import Fraction

from kaijutsu.music.errors import Place, TooMuch
from kaijutsu.music.fields import quoted, read_text, whole_number
from kaijutsu.music.voice import VoiceReader, bounded, multiplier
from kaijutsu.music.written import Bar, Ending, Head
from kaijutsu.types.errors import KjError

MOST_PASSES = 64
MOST_HEADS = 128
SYMBOLS = {
    ".": "staccato",
    "~": "roll",
    "H": "fermata",
    "L": "accent",
    "M": "lowermordent",
    "O": "coda",
    "P": "uppermordent",
    "S": "segno",
    "T": "trill",
    "u": "upbow",
    "v": "downbow",
}
_SYNONYMS = {
    ">": "accent",
    "emphasis": "accent",
    "mordent": "lowermordent",
    "pralltriller": "uppermordent",
    "<(": "crescendo(",
    "<)": "crescendo)",
    ">(": "diminuendo(",
    ">)": "diminuendo)",
    "ped(": "ped",
    "ped)": "ped-up",
    "ped-end": "ped-up",
}
_NOTE = r"(?P<note>(\^\^|\^|__|_|=)?([A-Ga-g])([,']*)([0-9/]*))"
_TIE = r"\.?-[,']?"
_PASSES = r"[0-9]+(?:[-,][0-9]+)*"
_DECORATION = r"![^!\s|\[\]:]+!|\+[^+\s|\[\]:]+\+"
# Before ABC 2.0 a chord was written +CEG+. Of the decorations, only +f+ to +ffff+ are spelt in notes.
_OLD_CHORD = r"\+(?!f{1,4}\+)(?:[_^=]{0,2}[A-Ga-g][,']*[0-9/]*-?[ ]*)+\+"
# A microtone's sign, a space as mail encodes it, a length with no note, or any other one character.
_STRAY = r"[_^][0-9/]+|=20|[0-9/]+|."
_TOKEN = re.compile(
    rf"""{_NOTE}
    |(?P<space>\s+)
    |(?P<bar>\.?:*\[?\|(?:[|\]]|\[\|)*:*|::+|:\])
    |(?P<text>"(?:[^"\\]|\\.)*")
    |(?P<rest>[zx][0-9/]*)
    |(?P<ending>(?:\[|(?<=[|:\]])){_PASSES})
    |(?P<field>\[[A-Za-z]:[^\]]*\])
    |(?P<chord>(?:\[[^\[\]|]*\]|{_OLD_CHORD})[0-9/]*)
    |(?P<tuplet>\([0-9]+(?::[0-9]*){{0,2}})
    |(?P<tie>{_TIE})
    |(?P<broken>>+|<+)
    |(?P<slur>\.?(?:\([,']?|\)))
    |(?P<graces>\{{[^{{}}]*\}})
    |(?P<decoration>{_DECORATION})
    |(?P<silence>[ZX][0-9]*)
    |(?P<overlay>&)
    |(?P<comment>%.*|\\\s*(?:%.*)?$)
    |(?P<ignored>[`$!*;?@]|(?<=[^A-Ga-g,'0-9])\#|y[0-9/]*)
    |(?P<symbol>{_STRAY})""",
    re.VERBOSE,
)
_INNER = re.compile(
    rf"{_NOTE}|(?P<tie>{_TIE})|(?P<decoration>{_DECORATION})|(?P<ignored>\([,']|[\s`()<>])|(?P<symbol>{_STRAY})"
)
_RUN_OF_NOTES = re.compile(r"(?:[_^=]{0,2}[A-Ga-g][,']*[0-9/]*-?)*")
_RUN_OF_TEXT = re.compile(r"[^\s|]*")
_BAR_AHEAD = re.compile(r"\s+\|[|\]]*")
_NOTE_AHEAD = re.compile(r"[^|A-Ga-g0-9]{0,20}[A-Ga-g]")
_WORD = re.compile(r"[^\W\d_]+")
_UNCLOSED = {'"': '"', "[": "]", "{": "}", "+": "+"}


def long_name(decoration: str) -> str:
    return _SYNONYMS.get(decoration, decoration)


def read_music(
    line: str,
    number: int,
    current: Callable[[], VoiceReader],
    apply_field: Callable[[str, str, Place], None],
    symbols: dict[str, str],
) -> None:
    """`current` gives the voice that music now goes to, which an inline field may change."""
    voice: VoiceReader | None = None
    at = 0
    while token := _TOKEN.match(line, at):
        kind, place, at = token.lastgroup, Place(number, at + 1), token.end()
        if kind == "field":
            apply_field(token[0][1], token[0][3:-1].strip(), Place(number, place.column + 3))
            voice = None
        elif kind == "space":
            if voice:
                voice.is_spaced = True
        elif kind == "comment":
            if token[0][0] == "\\":
                return
        else:
            voice = voice or current()
            try:
                if kind == "note":
                    _note(voice, token, place)
                elif kind == "symbol" and token[0] not in symbols:
                    at = _stray(voice, token, place, symbols)
                else:
                    _take(voice, token, place, symbols)
            except KjError as error:
                voice.slips.forgive(place, error)
    if voice:
        voice.is_spaced = True


def _note(voice: VoiceReader, token: re.Match[str], place: Place) -> None:
    try:
        length = voice.length(token[5])
    except KjError as error:
        voice.slips.forgive(place, error, "the note lasts one unit")
        length = voice.unit
    try:
        voice.add(place, [voice.head(token[2], token[3], token[4], length)], length)
    except KjError as error:
        voice.slips.forgive(place, error, "it is a rest")
        voice.add(place, [], length)


def _chord(voice: VoiceReader, inner: str, after: str, place: Place, symbols: dict[str, str]) -> None:
    factor = multiplier(after)
    heads = _heads(voice, inner, place, symbols, lambda length: bounded(voice.length(length) * factor))
    voice.add(place, heads, heads[0].length)


def _take(voice: VoiceReader, token: re.Match[str], place: Place, symbols: dict[str, str]) -> None:
    text = token[0]
    match token.lastgroup:
        case "bar":
            voice.add_bar(place, *_bar(text))
        case "text":
            if (words := read_text(text[1:-1])).strip():
                voice.texts.append(words)
        case "rest":
            voice.add(place, [], voice.length(text[1:])).is_hidden = text[0] == "x"
        case "ending":
            voice.voice.items.append(_ending(text.lstrip("[")))
        case "chord":
            inner, _, after = text[1:].partition(_UNCLOSED[text[0]])
            _chord(voice, inner, after, place, symbols)
        case "tuplet":
            notes, time, count = [*text[1:].split(":"), "", ""][:3]
            voice.start_tuplet(
                whole_number(notes, "a tuplet", 2, 64),
                whole_number(time, "a tuplet's time", 1, 64) if time else None,
                whole_number(count, "a tuplet's count", 1, 64) if count else None,
            )
        case "tie":
            if voice.last is None:
                raise KjError("this tie follows no note", "write A-A; send only ABC, with any remark after a %")
            for head in voice.last.heads:
                head.is_tied = True
        case "broken":
            voice.break_rhythm(place, text)
        case "slur":
            if "(" in text:
                voice.slurs += 1
            elif voice.last:
                voice.last.slurs_closed += 1
        case "graces":
            voice.has_slashed_graces = text[1] == "/"
            voice.graces += _heads(voice, text[1:-1].replace("/", " ", text[1] == "/"), place, symbols, multiplier)
        case "decoration":
            voice.marks.append(long_name(text[1:-1]))
        case "silence":
            bars = whole_number(text[1:] or "1", "a number of bars", 1, 9999)
            if not voice.meter.count:
                raise KjError("a rest of whole bars needs a meter", "add an M: field, or use z")
            rest = voice.add(place, [], voice.meter.bar * bars)
            rest.bars, rest.is_hidden = bars, text[0] == "X"
        case "overlay":
            voice.add_overlay()
        case "symbol":
            voice.marks += [symbols[text]] if symbols[text] else []


def _bar(text: str) -> tuple[str, int, int]:
    lines = text.strip(".:")
    if lines:
        closes, opens = text.partition(lines)[0].count(":"), text.partition(lines)[2].count(":")
    else:
        closes, opens = len(text) // 2, len(text) - len(text) // 2
    if max(closes, opens) >= MOST_PASSES:
        raise TooMuch(f"this section is played more than {MOST_PASSES} times", "use fewer colons")
    if lines in ("|", "[|]", ""):
        return "hidden" if lines == "[|]" else "dotted" if text[0] == "." else "single", closes, opens
    return "final" if lines.endswith("]") else "double", closes, opens


def _ending(label: str) -> Ending:
    passes: set[int] = set()
    for span in label.split(","):
        ends = [whole_number(end, "the number of an ending", 1, MOST_PASSES) for end in span.split("-")]
        passes.update(range(min(ends), max(ends) + 1))
    return Ending(label, frozenset(passes))


def _heads(
    voice: VoiceReader, inner: str, opened: Place, symbols: dict[str, str], length: Callable[[str], Fraction]
) -> list[Head]:
    """What stands between the brackets of a chord, or the braces of a grace."""
    heads: list[Head] = []
    # Where a chord of grace notes began.
    stack: int | None = None
    for token in _INNER.finditer(inner):
        if token.lastgroup == "note":
            heads.append(voice.head(token[2], token[3], token[4], length(token[5])))
            heads[-1].is_stacked = stack is not None and len(heads) > stack + 1
        elif token.lastgroup == "tie" and heads:
            heads[-1].is_tied = True
        elif token.lastgroup == "decoration":
            voice.marks.append(long_name(token[0][1:-1]))
        elif token[0] in symbols:
            voice.marks.append(symbols[token[0]])
        elif token[0] in "[]":
            stack = len(heads) if token[0] == "[" else None
        elif token.lastgroup != "ignored":
            _pass_over(voice, token, Place(opened.line, opened.column + 1 + token.start()))
    if not 0 < len(heads) <= MOST_HEADS:
        kind = TooMuch if heads else KjError
        raise kind(f"this pair of brackets holds {len(heads)} notes", f"put in 1 to {MOST_HEADS}, like [CEG] or {{g}}")
    return heads


def _stray(voice: VoiceReader, token: re.Match[str], place: Place, symbols: dict[str, str]) -> int:
    """Make what can be made of a sign that is out of place. Returns where to read on from.

    Most were parted from their note or bar line by a space, or by a mailer that broke the line.
    """
    sign, line, at, latest = token[0], token.string, token.end(), voice.latest

    def forgive(outcome: str) -> None:
        voice.slips.forgive(place, _not_music(sign), outcome)

    if sign in "[{" and (run := _RUN_OF_NOTES.match(line, at)) and run[0]:
        forgive("it ends with the notes that touch it")
        if sign == "[":
            _chord(voice, run[0], "", place, symbols)
        else:
            voice.graces += _heads(voice, run[0], place, symbols, multiplier)
        return run.end()
    if sign == '"' and (run := _RUN_OF_TEXT.match(line, at)):
        forgive("it is passed over, with what touches it")
        return run.end()
    if sign == ":" and (bar := _BAR_AHEAD.match(line, at)):
        forgive("it is read as :|")
        voice.add_bar(place, *_bar(sign + bar[0].lstrip()))
        return bar.end()
    if sign == ":" and isinstance(latest, Bar):
        forgive("it is read as |:")
        voice.add_bar(place, "single", 0, 1)
    elif sign in ("1", "2") and isinstance(latest, Bar) and _NOTE_AHEAD.match(line, at):
        forgive(f"it is read as the ending [{sign}")
        voice.voice.items.append(_ending(sign))
    elif sign[0] in "/23468" and voice.last and latest is voice.last and voice.last.length == voice.unit:
        factor = multiplier(sign)
        forgive("it is read as the length of the note before")
        voice.lengthen(factor)
    else:
        _pass_over(voice, token, place)
    return at


def _pass_over(voice: VoiceReader, token: re.Match[str], place: Place) -> None:
    sign = token[0]
    if voice.slips.are_forgiven and sign.isalpha():
        error = KjError(f"no U: field says what {quoted(sign)} stands for")
        voice.slips.forgive(place, error, "it is passed over, here and after", once=True)
        return
    for word in _WORD.finditer(token.string) if sign.isalpha() else ():
        if word.start() <= token.start() < word.end():
            sign, place = word[0], Place(place.line, place.column - token.start() + word.start())
            break
    voice.slips.forgive(place, _not_music(sign))


def _not_music(sign: str) -> KjError:
    if sign in _UNCLOSED:
        return KjError(f"this {sign} is not closed", f"close it with {_UNCLOSED[sign]} in the same bar")
    if sign == "#":
        # The standard would have it ignored, which plays F for F# and a Markdown heading as notes.
        return KjError('"#" is not ABC music', "write ^F for F sharp; any remark goes after a %")
    if sign in ("^", "_", "="):
        return KjError("this accidental stands before no note", "write ^F for F sharp and _B for B flat")
    if sign[0] in "^_":
        return KjError(f"{quoted(sign)} is a microtone", "write a whole semitone, like ^F or _B")
    hint = "notes are A to G and a to g, and z is a rest; any remark goes after a %"
    return KjError(f"{quoted(sign)} is not ABC music", hint)
