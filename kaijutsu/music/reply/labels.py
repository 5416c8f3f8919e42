"""What the words before a line of music say about it: whose it is, which bars, and whether it replaces another."""

import re
from typing import Literal

from msgspec import Struct

from kaijutsu.music import instruments
from kaijutsu.music.reply.asked import Asked

Tone = Literal["correction", "alternative", "quotation"]

BARS = re.compile(
    r"\b(?:bars?|measures?|mm?\.?)[ ]?#?([0-9]{1,7})(?:[ ]?(?:--?|to|through|and|&)[ ]?([0-9]{1,7}))?\b", re.IGNORECASE
)
_AS_PROMPTED = re.compile(r"\W*bars [0-9]+-[0-9]+, ([^\s:*]+)\W*", re.IGNORECASE)
_FILLER = re.compile(r"\([^()]*\)|\b(?:my|the|part|line|phrase|solo|groove|pattern|reply|for|v)\b|[\W_]", re.IGNORECASE)
_HAND = re.compile(
    r"\b(?:(r\.?h|right(?= hand|\W*$)|treble|upper|^melody$|(?:v|voice) ?1)"
    r"|l\.?h|left(?= hand|\W*$)|lower|^(?:chords|comping|accompaniment)$|(?:v|voice) ?2)\b",
    re.IGNORECASE,
)
_ONWARD = re.compile(
    r"\b(?:then|second|last|answer|response|resolution|turnaround|ending|fill|half|(?:part|line) [2-9b]|section)\b",
    re.IGNORECASE,
)
_AFRESH = re.compile(r"\b(?:my|here|instead|try|simpler|better|too|version|attempt|draft|hmm+|no)\b", re.IGNORECASE)
_ADDING = re.compile(r"\b(?:add(?:ing)?|plus|also|forgot)\b", re.IGNORECASE)
_TONES: dict[Tone, str] = {
    "correction": r"\b(?:wait|oops|sorry|correct(?:ed|ion|ing)|fix(?:ed|ing)?|revis\w+"
    r"|final(?!(?: \w+)? (?:bar|note|chord))"
    r"|actually|redo|(?:try|start) (?:that )?(?:again|over)|scratch that|rewrit\w+|no,)",
    "quotation": r"\b(?:so far|for reference|(?:played|was|were|example)\W*$)"
    r"|^\W*(?:\w+ )?(?:previous|last) (?:phrase|reply)",
    "alternative": r"\b(?:(?:option|version|idea) [2-9b-d]\b|alternat|another|variation|variant"
    r"|if (?:you|needed|desired)|you c(?:ould|an)|optional|next (?:phrase|time|\w+ bars)|continu)|(?:^|[.!?] )\W*or\b",
}


class Label(Struct, frozen=True):
    # The name of another player, if the music is theirs.
    other: str | None = None
    is_own: bool = False
    # The first and last, as it numbers them.
    bars: tuple[int, int] | None = None
    # It has the form in which a prompt shows what the band has played.
    is_as_prompted: bool = False
    hand: str | None = None


def read_label(words: str, asked: Asked) -> Label:
    numbers = BARS.search(words)
    bars = (int(numbers[1]), int(numbers[2] or numbers[1])) if numbers else None
    prompted = _AS_PROMPTED.fullmatch(words)
    name = _letters(prompted[1] if prompted else BARS.sub(" ", words))
    hand = _HAND.search(words.strip(" *#:")) if len(words.split()) <= 5 else None
    is_seated = name in map(_letters, asked.others)
    is_own = bool(name) and (name == _letters(asked.player) or (not is_seated and _is_like(name, asked)))
    is_named = bool(name) and (is_seated or prompted or instruments.named(name))
    return Label(
        name if is_named and not is_own else None,
        is_own,
        bars,
        bool(prompted),
        hand and ("right" if hand[1] else "left"),
    )


def heading_of(lines: list[str]) -> str:
    """The last of some lines of words, if it is short and no label of something else."""
    last = lines[-1] if lines else ""
    is_spent = "|" in last or (
        _AS_PROMPTED.fullmatch(last.partition(": ")[0]) and any(map(str.isalpha, last.partition(": ")[2]))
    )
    return "" if is_spent or len(last.split()) > 8 else last


def is_seated(label: Label, asked: Asked) -> bool:
    """Whether it names another member of the band, and not merely another instrument."""
    is_history = label.is_as_prompted and not (label.bars and label.bars[0] == asked.first_bar)
    return label.other is not None and (is_history or label.other in map(_letters, asked.others))


def tone_of(words: str) -> Tone | None:
    return next((tone for tone, signs in _TONES.items() if re.search(signs, words.strip(), re.IGNORECASE)), None)


def continues(words: str) -> bool:
    """Whether words between two passages lead on to the second, and do not put it in the first one's place."""
    return _ONWARD.search(words) is not None or not re.search("[a-z]{2}", words.replace("maj", ""))


def starts_afresh(words: str) -> bool:
    return _AFRESH.search(words) is not None


def adds(words: str) -> bool:
    return _ADDING.search(words) is not None


def _letters(name: str) -> str:
    return _FILLER.sub("", name).lower()


def _is_like(name: str, asked: Asked) -> bool:
    """The player "keys" may call itself "piano"."""
    theirs, own = instruments.named(name), instruments.suggested_by(asked.player)
    if theirs is None or asked.is_drums or instruments.is_drums(theirs):
        return asked.is_drums and instruments.is_drums(name)
    # General MIDI has its families in eights.
    return own is not None and instruments.PROGRAMS[theirs] // 8 == instruments.PROGRAMS[own] // 8
