from typing import Annotated

from kaijutsu.kernel import characters
from kaijutsu.types.calls import Table
from kaijutsu.types.records import Character
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.display import table


def _table(found: list[Character]) -> Table:
    rows = [(c.name, c.kind, c.is_default_reviewer, c.id) for c in found]
    return table(["name", "kind", "default reviewer", "id"], rows, "There are no characters.")


@verb("whoami", Effect.READ, show=lambda character: character.name)
async def whoami(caller: Caller) -> Character:
    """Show the character that you act as."""
    return await characters.whoami(await caller.db())


@verb("character list", Effect.READ, show=_table)
async def list_characters(caller: Caller) -> list[Character]:
    """List everyone who acts, person or model."""
    return await characters.everyone(await caller.db())


@verb("character rename", Effect.WRITE, show=lambda character: f"renamed to {character.name}")
async def rename(
    caller: Caller, name: Annotated[str, Arg("its name or id")], new_name: Annotated[str, Arg("what to call it")]
) -> Character:
    """Rename a character. It keeps its id and all that it wrote."""
    return await characters.rename(await caller.db(), name, new_name)
