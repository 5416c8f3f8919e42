from typing import Annotated

import msgspec
from msgspec import Struct

from kaijutsu.kernel import characters
from kaijutsu.types.calls import Table
from kaijutsu.types.records import Block, Character, Credential, NewKey
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import TEAMWORK, Arg, Effect, verb
from kaijutsu.verbs.display import cell, table

Name = Annotated[str, Arg("a character's name or id")]
Owner = Annotated[str, Arg("the character that it acts as, which must exist", "CHARACTER", "--as")]
Reader = Annotated[str | None, Arg("whose log; your own unless given", "NAME", "--for")]


class Shown(Character, frozen=True):
    contexts: list[str]
    credentials: list[str]


class Noted(Struct, frozen=True):
    id: int


def _table(found: list[Character]) -> Table:
    rows = [(c.name, "retired" if c.retired_at else c.kind, c.is_default_reviewer, c.id) for c in found]
    return table(["name", "kind", "default reviewer", "id"], rows, "There are no characters.")


def _keys(found: list[Credential]) -> Table:
    rows = [(k.id, k.kind, k.character, k.note, k.created_at, k.revoked_at, k.expires_at) for k in found]
    columns = ["id", "kind", "character", "note", "created", "revoked", "expires"]
    return table(columns, rows, "There are no credentials.")


def _notes(notes: list[Block]) -> str:
    return "\n\n".join(f"{note.author}, {cell(note.created_at)}:\n{note.content}" for note in notes)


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


@verb("key add", Effect.WRITE, show=lambda key: key.token)
async def add_key(
    caller: Caller, *, owner: Owner, note: Annotated[str | None, Arg("what it is for", "TEXT")] = None
) -> NewKey:
    """Print a new token, this once. With it in KJ_TOKEN, kj acts as that character."""
    return await characters.add_key(await caller.db(), owner, note)


@verb("key bind", Effect.WRITE, show=lambda key: f"the role {key.id} acts as {key.character}")
async def bind(caller: Caller, role: Annotated[str, Arg("a Postgres role that exists")], *, owner: Owner) -> Credential:
    """Let a Postgres role use the kernel as a character."""
    return await characters.bind_role(await caller.db(), role, owner)


@verb("key list", Effect.READ, show=_keys)
async def list_keys(caller: Caller) -> list[Credential]:
    """List tokens and bound roles. It shows no secret."""
    return await characters.credentials(await caller.db())


@verb("key revoke", Effect.WRITE, show=lambda key: f"revoked {key.character}'s {key.kind} {key.id}")
async def revoke(caller: Caller, id: Annotated[str, Arg("from `kj key list`")]) -> Credential:
    """End a token, or unbind a role."""
    return await characters.revoke_key(await caller.db(), id)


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
