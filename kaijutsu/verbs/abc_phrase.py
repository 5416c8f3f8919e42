import sys
from contextlib import nullcontext
from typing import Annotated

from msgspec import Struct

from kaijutsu.music import fields, instruments
from kaijutsu.music.abc import decode_abc
from kaijutsu.music.reply.asked import Asked
from kaijutsu.music.reply.read import MOST_CHARACTERS, read_reply
from kaijutsu.music.score import Note
from kaijutsu.types.errors import Exit, KjError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, Unfinished, verb
from kaijutsu.verbs.reading import open_file


class Refusal(Struct, frozen=True):
    message: str
    hint: str | None


class Heard(Struct, frozen=True):
    """The notes of a pickup have onsets below 0."""

    notes: list[Note]
    length: float
    repairs: list[str]
    error: Refusal | None


def _show(heard: Heard) -> str:
    if heard.error:
        return ""
    lines = [f"{'onset':<10}{'length':<10}{'pitch':<7}velocity"] if heard.notes else ["No notes."]
    lines += [f"{note.onset:<10.6g}{note.length:<10.6g}{note.pitch:<7}{note.velocity}" for note in heard.notes]
    return "\n".join([*lines, *(f"mended: {repair}" for repair in heard.repairs)])


def _judge(heard: Heard) -> Unfinished | None:
    if heard.error is None:
        return None
    return Unfinished(Exit.FAILED, f"it would not be played: {heard.error.message}", heard.error.hint)


@verb("abc phrase", Effect.READ, side=Side.CALLER, show=_show, judge=_judge)
async def phrase(
    caller: Caller,
    file: Annotated[str, Arg('a musician\'s reply; "-" reads standard input')],
    *,
    player: Annotated[str, Arg("whose reply it is; a name such as drums makes it a drummer's", "NAME")] = "",
    bars: Annotated[int, Arg("how many were asked for", "N", least=1, most=256)] = 4,
    key: Annotated[str, Arg("such as Dm", "KEY")] = "C",
    meter: Annotated[str, Arg("such as 6/8", "METER")] = "4/4",
    first_bar: Annotated[int | None, Arg("the number that the prompt gave it", "N", least=1, most=10**7)] = None,
) -> Heard:
    """Show how a musician's reply would be played, and what would be mended. It needs no kernel.

    It exits with 1 if the reply would be refused.
    """
    fields.check_key(key)
    fields.bar_length(meter)
    with nullcontext(sys.stdin.buffer) if file == "-" else open_file(file) as opened:
        reply = decode_abc(opened.read(4 * MOST_CHARACTERS + 4))
    if "\0" in reply:
        raise KjError(f"{file} is not text", "name a file that holds the reply, saved as UTF-8")
    is_drums = instruments.suggested_by(player) == instruments.DRUMS
    try:
        read = read_reply(reply, Asked(player, is_drums, key.strip(), meter, bars, first_bar))
    except KjError as error:
        return Heard([], 0, [], Refusal(error.message, error.hint))
    return Heard(read.notes, read.length, read.repairs, None)
