"""The kernel's half of `kj edit`."""

from typing import Annotated

from kaijutsu.kernel import contexts, unsaved
from kaijutsu.types.calls import Table, Verbatim
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Context, Revised
from kaijutsu.types.text import decode
from kaijutsu.types.unsaved import Unsaved
from kaijutsu.verbs.block import BlockId
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.reading import read_json

EditRef = Annotated[str, Arg("an id from `kj unsaved list`, or the start of it", "EDIT")]
Force = Annotated[bool, Arg("save even over a newer version")]


def _table(found: list[Unsaved]) -> Table:
    rows = [(e.id[:8], e.subject, e.updated_at, len(e.content)) for e in found if e.content is not None]
    return table(["id", "of", "kept", "bytes"], rows, "You have no unsaved work.")


@verb("unsaved list", Effect.READ, show=_table)
async def list_edits(caller: Caller) -> list[Unsaved]:
    """List the work from `kj edit` that you have not saved."""
    return await unsaved.every(await caller.db())


@verb("unsaved show", Effect.READ, show=lambda edit: Verbatim(decode(edit.content or b"", "replace")))
async def show(caller: Caller, edit: EditRef) -> Unsaved:
    """Print an unsaved edit's text."""
    return await unsaved.find(await caller.db(), edit)


@verb("unsaved keep", Effect.WRITE, show=lambda _: "kept")
async def keep(
    caller: Caller,
    edit: Annotated[str, Arg('a row of `kj unsaved list --json`; "-" reads standard input', "JSON", reads_input=True)],
    *,
    replaces: Annotated[str | None, Arg("the whole id of an edit that this one goes on from", "EDIT")] = None,
) -> None:
    """Keep work in the kernel. `kj edit` does this each time that the editor writes."""
    work = read_json(edit, Unsaved, "that is not an edit", "see `kj unsaved list --json`")
    await unsaved.keep(await caller.db(), work, replaces)


@verb(
    "unsaved save", Effect.WRITE, show=lambda r: f"block {r.id} is at version {r.version}" if r else "nothing clashes"
)
async def save(
    caller: Caller,
    edit: EditRef,
    *,
    force: Force = False,
    file_hash: Annotated[str | None, Arg("for a file, which is only checked: its SHA-256 now", "HASH")] = None,
) -> Revised | None:
    """Save an edit to its block, unless that has changed since it was opened."""
    return await unsaved.save(await caller.db(), edit, force, file_hash)


@verb("unsaved drop", Effect.DESTROY, show=lambda edit: f"dropped your work on {edit.subject}")
async def drop(caller: Caller, edit: EditRef) -> Unsaved:
    """Throw an unsaved edit away."""
    return await unsaved.drop(await caller.db(), edit)


@verb("block origin", Effect.READ, show=lambda context: context.label)
async def origin(caller: Caller, block: BlockId) -> Context:
    """Name the context in which a block was made."""
    db = await caller.db()
    if made_in := await unsaved.origin(db, block):
        return await contexts.find(db, made_in)
    raise KjError(f"there is no block {block}", f"use an id from `kj block list`; for a file, write ./{block}")
