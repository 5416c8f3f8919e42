from typing import Annotated

from msgspec import Struct

from kaijutsu.kernel import characters
from kaijutsu.types.records import Block
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import TEAMWORK, Arg, Effect, verb
from kaijutsu.verbs.display import cell

Reader = Annotated[str | None, Arg("whose log; your own unless given", "NAME", "--for")]


class Noted(Struct, frozen=True):
    id: int


def _notes(notes: list[Block]) -> str:
    return "\n\n".join(f"{note.author}, {cell(note.created_at)}:\n{note.content}" for note in notes)


@verb("handoff note", Effect.WRITE, show=lambda noted: f"added note {noted.id}", teamwork=TEAMWORK)
async def note(
    caller: Caller,
    text: Annotated[str, Arg('the note; "-" reads standard input', reads_input=True)],
    *,
    reader: Reader = None,
) -> Noted:
    """Leave a note, under your name, that a character's next context starts with."""
    return Noted(await characters.handoff_note(await caller.db(), text, reader))


@verb("handoff tail", Effect.READ, show=_notes)
async def tail(
    caller: Caller, *, reader: Reader = None, limit: Annotated[int, Arg("how many", "N", also=("--last",))] = 10
) -> list[Block]:
    """Show the newest notes in a character's log."""
    return await characters.handoff_tail(await caller.db(), reader, limit)
