"""From a reply to the phrase that is played."""

import re
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.music.reply.asked import Asked, Played, Repair, told
from kaijutsu.music.reply.drums import grids, play_grid
from kaijutsu.music.reply.melody import play_passage
from kaijutsu.music.reply.passages import passages
from kaijutsu.music.reply.takes import play_best
from kaijutsu.music.reply.wrapping import FENCE, unwrapped
from kaijutsu.music.score import DRUM_CHANNEL, Control, Note
from kaijutsu.types.errors import KjError

MOST_CHARACTERS = 20_000
MOST_NOTES = 4096
_MOST_LINES = 1000

_LABELLED = r"(?:[^:]{1,40}:)?\W*(?:{})\W*"
_AGAIN = re.compile(_LABELLED.replace("{}", "(?:the )?same(?: again| as before)?"), re.IGNORECASE)
_TACET = re.compile(
    _LABELLED.replace("{}", r"(?:tacet|rests?|silen(?:ce|t)|lay(?:s|ing)? out)(?: for)?(?: \w+ bars)?"), re.IGNORECASE
)


class Phrase(Struct, frozen=True):
    """The notes of a pickup have onsets below 0."""

    notes: list[Note]
    # In quarter notes, without the pickup.
    length: float
    # As the player is told them, each with its bars.
    repairs: list[str]
    controls: list[Control]


def read_reply(reply: str, asked: Asked) -> Phrase:
    """Raises KjError if it has no plain meaning, and Misfit if that is for its length."""
    if len(reply) > MOST_CHARACTERS:
        raise KjError(f"it is over {MOST_CHARACTERS} characters long", "send only the phrase")
    played = _play(reply, asked)
    if len(played.notes) + len(played.controls) > MOST_NOTES:
        raise KjError(f"it has over {MOST_NOTES} notes", "play fewer")
    channel = DRUM_CHANNEL if asked.is_drums else 0
    notes = [replace(note, channel=channel) for note in played.notes if note.velocity and note.length > 0]
    return Phrase(
        sorted(notes, key=lambda note: note.onset),
        float(played.bars * asked.bar),
        told(played.repairs, asked),
        sorted(played.controls, key=lambda control: control.onset),
    )


def _play(reply: str, asked: Asked) -> Played:
    lines, is_thought = unwrapped(reply)
    if sum(map(bool, lines)) > _MOST_LINES:
        raise KjError(f"it is over {_MOST_LINES} lines long", "send only the phrase")
    whole = " ".join(line for line in lines if line and line != FENCE)
    if asked.previous and _AGAIN.fullmatch(whole):
        played = _play(asked.previous, replace(asked, previous=None))
        return replace(played, repairs=[Repair(None, "it had no notes, and was taken to mean your last phrase again")])
    if asked.bars and _TACET.fullmatch(whole):
        return Played([], asked.bars, [Repair(None, "it had no notes, and was taken to mean silence")])

    if found := grids(lines, asked) if asked.is_drums else []:
        played = play_best(found, whole, asked, partial(play_grid, asked=asked))
    elif takes := [take for take in passages(lines, asked) if take.is_full or not is_thought]:
        played = play_best(takes, whole, asked, partial(play_passage, asked=asked))
    else:
        like = "a row for each drum, like kick: x... x... |" if asked.is_drums else "notes in bars, like C2 EG c4 |"
        raise KjError("there is no music in it", f"write {like}")
    if not played.notes and "x." in whole and not found:
        raise KjError("its rows of steps name no drum", "begin each with a drum and a colon, like kick: x... x... |")
    if is_thought:
        played.repairs.append(Repair(None, "its thinking was never closed, so the phrase was taken from there"))
    return played
