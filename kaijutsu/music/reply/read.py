"""From a reply to the phrase that is played."""

import re
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.music.abc import read_phrase
from kaijutsu.music.fields import quoted
from kaijutsu.music.reply.asked import Asked, Played, Repair, told
from kaijutsu.music.reply.drums import grids, play_grid
from kaijutsu.music.reply.grid import is_row
from kaijutsu.music.reply.hands import with_hands
from kaijutsu.music.reply.kit import drum_named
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
_AGAIN = re.compile(_LABELLED.replace("{}", "(?:the )?same(?: again| as before)?|as before|unchanged"), re.IGNORECASE)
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
        told(played.repairs + _out_of_range(notes, asked), asked),
        sorted(played.controls, key=lambda control: control.onset),
    )


def _out_of_range(notes: list[Note], asked: Asked) -> list[Repair]:
    """A few such notes may be meant. Most of them is a mistake of octave, which a player would go on making."""
    if asked.compass is None:
        return []
    low, high = (read_phrase(note).notes[0].pitch for note in asked.compass)
    for count, side, way in [
        (sum(note.pitch > high for note in notes), "above", "a comma lowers a note by an octave, as in C,"),
        (sum(note.pitch < low for note in notes), "below", "each comma lowers a note by an octave"),
    ]:
        if 2 * count > len(notes):
            return [Repair(None, f"most of it lay {side} your range, and was played as written ({way})")]
    return []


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

    hands = with_hands(lines, asked)
    if found := grids(lines, asked) if asked.is_drums else []:
        played = _with_kept_rows(play_best(found, whole, asked, partial(play_grid, asked=asked)), lines, asked)
    elif takes := [take for take in passages(hands or lines, asked) if take.is_full or not is_thought]:
        played = play_best(takes, whole, asked, partial(play_passage, asked=asked))
        if hands:
            played.repairs.append(Repair(None, "its high and low lines were played together, as two hands"))
    elif asked.is_drums and (row := next(filter(is_row, lines), None)):
        raise KjError(f"there is no drum called {quoted(row.partition(':')[0])}", "use one such as kick, snare or hat")
    else:
        like = "a row for each drum, like kick: x... x... |" if asked.is_drums else "notes in bars, like C2 EG c4 |"
        raise KjError("there is no music in it", f"write {like}")
    if not played.notes and "x." in whole and not found:
        raise KjError("its rows of steps name no drum", "begin each with a drum and a colon, like kick: x... x... |")
    if is_thought:
        played.repairs.append(Repair(None, "its thinking was never closed, so the phrase was taken from there"))
    return played


def _with_kept_rows(played: Played, lines: list[str], asked: Asked) -> Played:
    """A row such as "hat: (the same again)" is that drum's part in the player's last phrase."""
    names = [line.partition(":")[0].strip("-* ") for line in lines if ":" in line and _AGAIN.fullmatch(line)]
    written = {note.pitch for note in played.notes}
    kept = {pitch: name for name in names if (pitch := drum_named(name)) and pitch not in written}
    before = _play(asked.previous, replace(asked, previous=None)).notes if kept and asked.previous else []
    for pitch, name in kept.items():
        notes = [note for note in before if note.pitch == pitch]
        played.notes.extend(notes)
        what = "was taken from your last phrase" if notes else "was silent"
        played.repairs.append(Repair(None, f"the {name} row had no steps, and {what}"))
    return played
