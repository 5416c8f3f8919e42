from typing import Annotated

from kaijutsu.kernel import characters
from kaijutsu.kernel.database import Database
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import Code, ignoring
from kaijutsu.types.records import Credential, NewKey
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.display import cell, table

Owner = Annotated[str, Arg("the character that it acts as, which must exist", "CHARACTER", "--as")]


def _keys(found: list[Credential]) -> Table:
    rows = [(k.id, k.kind, k.character, k.note, k.created_at, k.revoked_at, k.expires_at) for k in found]
    columns = ["id", "kind", "character", "note", "created", "revoked", "expires"]
    return table(columns, rows, "There are no credentials.")


@verb("key add", Effect.WRITE, show=lambda key: key.token)
async def add_key(
    caller: Caller,
    *,
    owner: Owner,
    note: Annotated[str | None, Arg("what it is for", "TEXT")] = None,
    create: Annotated[bool, Arg("first make a model character of that name, if nobody has it")] = False,
    lease: Annotated[int | None, Arg("it expires after this long, unless renewed", "SECONDS", least=1)] = None,
) -> NewKey:
    """Print a new token, this once. With it in KJ_TOKEN, kj acts as that character."""

    async def add(db: Database) -> NewKey:
        if create:
            with ignoring(Code.NAME_TAKEN):
                await db.atomically(lambda inner: characters.create(inner, owner, "model"))
        return await characters.add_key(db, owner, note, lease)

    return await (await caller.db()).atomically(add)


@verb("key renew", Effect.WRITE, show=lambda key: f"token {key.id} lasts until {cell(key.expires_at)}")
async def renew(caller: Caller, id: Annotated[str, Arg("of a token that was made with --lease")]) -> Credential:
    """Start a token's lease afresh."""
    return await characters.renew_key(await caller.db(), id)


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
