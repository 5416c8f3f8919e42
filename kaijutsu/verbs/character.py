"""Characters. The names from `key` and `handoff` are here for programs that import them from this module."""

from typing import Annotated

import msgspec

from kaijutsu.kernel import characters
from kaijutsu.types.calls import Table
from kaijutsu.types.records import Character
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.handoff import Noted as Noted
from kaijutsu.verbs.handoff import Reader as Reader
from kaijutsu.verbs.handoff import note as note
from kaijutsu.verbs.handoff import tail as tail
from kaijutsu.verbs.key import Owner as Owner
from kaijutsu.verbs.key import add_key as add_key
from kaijutsu.verbs.key import bind as bind
from kaijutsu.verbs.key import list_keys as list_keys
from kaijutsu.verbs.key import revoke as revoke

Name = Annotated[str, Arg("a character's name or id")]


class Shown(Character, frozen=True):
    contexts: list[str]
    credentials: list[str]


def _table(found: list[Character]) -> Table:
    rows = [(c.name, "retired" if c.retired_at else c.kind, c.is_default_reviewer, c.id) for c in found]
    return table(["name", "kind", "default reviewer", "id"], rows, "There are no characters.")


@verb("whoami", Effect.READ, show=lambda character: character.name)
async def whoami(caller: Caller) -> Character:
    """Show the character that you act as."""
    return await characters.whoami(await caller.db())


@verb("character list", Effect.READ, show=_table)
async def list_characters(caller: Caller) -> list[Character]:
    """List everyone who acts, person or model."""
    return await characters.everyone(await caller.db())


@verb("character show", Effect.READ)
async def show(caller: Caller, name: Name) -> Shown:
    """Show a character, the contexts that it performs in and its credentials."""
    db = await caller.db()
    found = await characters.find(db, name)
    held = [
        f"{k.kind} {k.id}" for k in await characters.credentials(db) if k.character == found.name and not k.revoked_at
    ]
    return Shown(
        **msgspec.structs.asdict(found), contexts=await characters.contexts_of(db, found.name), credentials=held
    )


@verb("character create", Effect.WRITE, show=lambda character: f"created {character.name} ({character.kind})")
async def create(
    caller: Caller,
    name: Annotated[str, Arg("what to call it")],
    *,
    kind: Annotated[str, Arg("human or model")] = "human",
) -> Character:
    """Make a character. `kj key add` gives it a credential, and `kj context create --as` casts it."""
    return await characters.create(await caller.db(), name, kind)


@verb("character rename", Effect.WRITE, show=lambda character: f"renamed to {character.name}")
async def rename(caller: Caller, name: Name, new_name: Annotated[str, Arg("what to call it")]) -> Character:
    """Rename a character. It keeps its id and all that it wrote."""
    return await characters.rename(await caller.db(), name, new_name)


@verb("character retire", Effect.DESTROY, show=lambda character: f"{character.name} is retired")
async def retire(caller: Caller, name: Name) -> Character:
    """Archive the contexts that a character performs in, and end its credentials for good.

    It needs --confirm. What the character wrote keeps its name.
    """
    return await characters.retire(await caller.db(), name)
