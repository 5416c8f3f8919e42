"""What may follow each name in a chart."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from kaijutsu.types.errors import KjError
from kaijutsu.types.songs import Step
from kaijutsu.types.text import one_line

STRAIGHT = 0.5

# The first that is found in a feel decides it.
_FEELS = {
    r"straight|even|(no|not|without) (swing|swung|shuffle)": STRAIGHT,
    r"light(ly)? (swing|swung|shuffle)": 0.58,
    r"(hard|heavy) (swing|shuffle)": 0.72,
    r"shuffle|triplets?": 0.667,
    r"swing(ing)?|swung": 0.64,
}
_SWITCHES = {"no": STRAIGHT, "off": STRAIGHT, "none": STRAIGHT, "0": STRAIGHT, "yes": 0.64, "on": 0.64}
_SWITCHES |= {"light": 0.58, "medium": 0.64, "hard": 0.72, "heavy": 0.72}
_NUMBER = r"\d{1,6}(?:[.,]\d{1,6})?"
_REPEAT = re.compile(
    r"\s*\(?\s*(?:[x\u00d7*]\s*(\d{1,6})|(\d{1,6})\s*(?:x|\u00d7|times)|(twice)|(hold|held|open|vamp))(?![^\W_])\s*\)?",
    re.I,
)


def quoted(text: str) -> str:
    return f'"{one_line(text, 40)}"'


def perhaps(word: str, known: Sequence[str]) -> str:
    close = get_close_matches(word[:40].lower(), known, 1)
    return f"did you mean {close[0]}?" if close else f"use one of: {', '.join(known)}"


def swing_in(feel: str) -> float | None:
    """The swing that some words ask for, if they speak of it."""
    if found := re.search(rf"({_NUMBER})\s*%", feel):
        return read_swing(found[0])
    return next((swing for words, swing in _FEELS.items() if re.search(rf"\b({words})\b", feel, re.I)), None)


def read_swing(text: str) -> float:
    """The share of a beat that its first eighth takes."""
    text = text.strip().lower()
    if text in _SWITCHES:
        return _SWITCHES[text]
    swing = None
    if found := re.fullmatch(rf"({_NUMBER})\s*%?", text):
        number = float(found[1].replace(",", "."))
        swing = number / 100 if number > 1 else number
    elif "%" not in text:
        swing = swing_in(text)
    if swing is None or not STRAIGHT <= swing <= 0.8:
        raise KjError(f"{quoted(text)} is not a swing", "write straight, light, swing, shuffle, hard, or 50% to 80%")
    return swing


def read_tempo(text: str) -> float:
    found = re.fullmatch(rf"(?:(?:♩|q|1/4)\s*=\s*)?(?:~|ca?\.\s*)?({_NUMBER})\s*(?:bpm)?", text, re.I)
    if not found or not 20 <= (tempo := float(found[1].replace(",", "."))) <= 400:
        raise KjError(f"{quoted(text)} is not a tempo", "give 20 to 400 quarter notes a minute")
    return tempo


def read_meter(text: str) -> str:
    meter = {"C": "4/4", "C|": "2/2"}.get(text.upper(), "".join(text.split()))
    if not re.fullmatch(r"([1-9]|[12][0-9]|3[012])/(2|4|8|16)", meter):
        raise KjError(f"{quoted(text)} is not a meter", "write it like 4/4 or 6/8")
    return meter


def read_bars(text: str) -> int:
    found = re.fullmatch(r"(\d{1,3})(?:\.0+)?(?:\s*(?:bars?|measures?))?", text, re.I)
    if not found or not 1 <= int(found[1]) <= 256:
        raise KjError(f"{quoted(text)} is not a number of bars", "give a whole number from 1 to 256")
    return int(found[1])


def read_names(text: str) -> list[str]:
    """With commas between them, a name may have spaces, which become hyphens."""
    pieces = re.split(r"[,;&+]|\band\b", text.lower())
    names = ["-".join(piece.split()) for piece in pieces if piece.strip()] if pieces[1:] else pieces[0].split()
    for name in names:
        if not re.fullmatch(r"\w[\w-]{0,47}", name):
            raise KjError(f"{quoted(name)} cannot be a player's name", "write them like: drums, bass, piano2")
    return list(dict.fromkeys(names))


def read_order(text: str, sections: Sequence[str]) -> list[Step]:
    """Sections whose names are single letters may be run together, as in AABA."""
    by_name = {name.casefold(): name for name in sections}
    letters = "".join(re.escape(name) for name in by_name if len(name) == 1)
    choices = [rf"{re.escape(name)}(?=$|[\W_]|x\d)" for name in sorted(by_name, key=len, reverse=True)]
    if letters:
        choices.append(rf"[{letters}](?=[{letters}]+(?:$|\W))")
    section = re.compile("|".join(choices))
    steps, rest = [], " ".join(text.casefold().split())
    while rest := re.sub(r"^(?:[\s,;|>→\u2013-]|then\b)+", "", rest):
        if not (found := section.match(rest)):
            word = re.split(r"[\s,;]", rest)[0]
            raise KjError(f"there is no section {quoted(word)}", perhaps(word, sections))
        name, rest = by_name[found[0]], rest[found.end() :]
        if not (repeat := _REPEAT.match(rest)):
            steps.append(Step(name))
            continue
        times, rest = int(repeat[1] or repeat[2] or (2 if repeat[3] else 1)), rest[repeat.end() :]
        if not 1 <= times <= 99:
            raise KjError(f"{name} cannot be played {times} times", f'give 1 to 99, or "{name} hold"')
        steps.append(Step(name, times, hold=bool(repeat[4])))
    return steps
