"""Chooses among several phrases in one reply: drafts, corrections, alternatives, and echoes of the prompt."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from msgspec import Struct

from kaijutsu.music.reply.asked import Asked, Played, Repair
from kaijutsu.music.reply.labels import Label, Tone, is_seated
from kaijutsu.types.errors import KjError


class Take(Struct, kw_only=True):
    label: Label
    # The last words before it.
    introduction: str
    tone: Tone | None
    # Words, a label or a fence stand before it. With only a gap, it is more of what came before.
    is_introduced: bool
    is_fenced: bool
    is_full: bool = False
    # It is gathered from lines of explanation, or quoted inside a sentence.
    is_scattered: bool = False


_FAVOURED = re.compile(r"(?:go(?:ing)? with|choose|pick|prefer|use) ((?:option|version) [1-9A-D])\b", re.IGNORECASE)

T = TypeVar("T", bound=Take)


def play_best(takes: Sequence[T], reply: str, asked: Asked, play: Callable[[T], Played]) -> Played:
    """If the best cannot be played, one that stands as high is. Otherwise its refusal is the reply's."""
    own = [take for take in takes if not is_seated(take.label, asked)]
    if not own:
        raise KjError(f"it only repeats what {takes[0].label.other} played", "write your own part, with no label")
    if favoured := _FAVOURED.search(reply):
        heading = re.compile(rf"{favoured[1]}\b(?!\.)", re.IGNORECASE)
        own = [take for take in own if heading.search(take.introduction)][-1:] or own
    highest = max(_standing(take, asked) for take in own)
    rivals = [take for take in own if _standing(take, asked) == highest]
    refusals: list[KjError] = []
    while rivals and len(refusals) < 3:
        chosen = rivals.pop(_meant(rivals))
        try:
            played = play(chosen)
        except KjError as error:
            refusals.append(error)
            continue
        if takes[1:]:
            place = next(number for number, take in enumerate(takes, 1) if take is chosen)
            played.repairs.append(Repair(None, f"the reply held {len(takes)} passages, and number {place} was played"))
        if chosen.label.other:
            played.repairs.append(Repair(None, f"it was labelled {chosen.label.other}, but was played as yours"))
        return played
    raise refusals[0]


def _standing(take: Take, asked: Asked) -> tuple[bool, bool, bool, bool]:
    label = take.label
    is_asked_for = label.bars is not None and label.bars[0] == asked.first_bar
    is_old = label.is_as_prompted and asked.first_bar is not None and not is_asked_for
    is_quoted = is_old or (take.tone == "quotation" and not is_asked_for)
    return label.other is None, not is_quoted, take.is_full, is_asked_for and label.is_as_prompted


def _meant(takes: Sequence[Take]) -> int:
    """The last, unless it is offered as an alternative or only explains an earlier one."""
    best = 0
    for index, take in enumerate(takes[1:], 1):
        plainness, best_plainness = [(each.is_fenced, not each.is_scattered) for each in (take, takes[best])]
        is_plainer = plainness > best_plainness or (plainness == best_plainness and take.is_introduced)
        follows_echo = takes[best].label.is_as_prompted
        if take.tone == "correction" or follows_echo or (is_plainer and not take.tone):
            best = index
    return best
