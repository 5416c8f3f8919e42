"""Seeing where the disk space is, and giving it back."""

from typing import Annotated, Any

from kaijutsu.kernel import space
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import Exit, KjError
from kaijutsu.types.space import Deletion, Shrunk, Size
from kaijutsu.types.text import one_line
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, ContextRef, Effect, Side, Unfinished, verb
from kaijutsu.verbs.reading import read_moment

DryRun = Annotated[bool, Arg("only say what would go")]

_MOST_NAMED = 20


def _bytes(count: float) -> str:
    for unit in ("bytes", "KB", "MB", "GB"):
        if count < 999.5 or unit == "GB":
            break
        count /= 1000
    return f"{count:,.1f} {unit}" if count < 9.95 and unit != "bytes" else f"{count:,.0f} {unit}"


def _counted(count: int, thing: str, things: str | None = None) -> str:
    return f"{count:,} {thing if count == 1 else things or thing + 's'}"


def _named(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more (--json has all)" if names[_MOST_NAMED:] else ""
    return ", ".join(one_line(name, 200) for name in names[:_MOST_NAMED]) + more


def _show_deletion(done: Deletion) -> str:
    spared = [f"Spared: {why}." for why in done.spared]
    if not done.contexts:
        return "\n".join([*spared, "There is nothing to delete."])
    lines = [
        f"{'Would delete' if done.id is None else 'Deleted'} {_named(done.contexts)}:",
        f"  {_counted(done.blocks, 'block')}, with {_bytes(done.text_bytes)} of text",
        f"  {_counted(done.objects, 'stored object')}, of {_bytes(done.object_bytes)}",
        f"  {_counted(done.file_changes, 'recorded change')} to files",
        f"  {_counted(done.index_entries, 'entry', 'entries')} in the search index",
    ]
    if done.kept_blocks:
        lines.append(f"Kept, since other contexts read them: {_counted(done.kept_blocks, 'block')}.")
    if done.kept_file_changes:
        lines.append(f"Kept, so that others can go back: {_counted(done.kept_file_changes, 'change')} to files.")
    if done.moved:
        lines.append(f"Moved up in the tree: {_named(done.moved)}.")
    if done.worktrees:
        lines.append(f"Left on the disk, unless removed already: {_named(done.worktrees)}.")
    lines += [
        *spared,
        "Spending and the ledger, with each command that was asked for, stay on record.",
        "Earlier backups still hold all of it.",
    ]
    if done.id is not None:
        lines.append("Postgres reuses the room. `kj db shrink` returns it to the disk.")
    return "\n".join(lines)


def _effect(given: dict[str, Any]) -> Effect:
    return Effect.READ if given["dry_run"] else Effect.DESTROY


@verb("context delete", _effect, show=_show_deletion, previews=True)
async def delete_context(
    caller: Caller,
    context: ContextRef,
    *,
    subtree: Annotated[bool, Arg("all the contexts below it too")] = False,
    dry_run: DryRun = False,
) -> Deletion:
    """Delete a context for good, with its blocks, checkpoints and the objects that only it held.

    Without --confirm it only says what would go. Its forks stay whole, and its spending and the ledger's decisions
    stay on record. No file in its folder is touched. Only a person may.
    """
    return await space.delete_context(await caller.db(), context, subtree, dry_run)


@verb("db prune", _effect, show=_show_deletion, previews=True)
async def prune(
    caller: Caller,
    *,
    older_than: Annotated[str, Arg("an age such as 90d, 6mo or 1y, or a day", "WHEN")],
    dry_run: DryRun = False,
) -> Deletion:
    """Delete every context that has been archived for longer than this.

    Without --confirm it only says what would go. Each goes as with `kj context delete`. It never happens by itself.
    """
    cutoff = read_moment(older_than)
    assert cutoff
    return await space.prune(await caller.db(), cutoff, dry_run)


def _show_size(size: Size) -> str:
    lines = [f"{_bytes(kind.bytes):>9}  {kind.kind}" for kind in size.kinds] + [f"{_bytes(size.bytes):>9}  in all"]
    if size.contexts:
        lines += ["", "".join(f"{name:>11}" for name in ("total", "blocks", "objects", "files", "index")) + "  context"]
    for c in size.contexts:
        parts = (c.bytes, c.block_bytes, c.object_bytes, c.checkpoint_bytes, c.index_bytes)
        state = {"open": "", "deleted": " (deleted, and still read by others)"}.get(c.state, f" ({c.state})")
        lines.append("".join(f"{_bytes(part):>11}" for part in parts) + f"  {c.context}{state}")
    return "\n".join(lines)


@verb("db size", Effect.READ, show=_show_size)
async def size(
    caller: Caller, *, limit: Annotated[int, Arg("list this many of the largest contexts", "N", most=10_000)] = 10
) -> Size:
    """Show where the database's disk space is: by kind, and by largest context."""
    return await space.size(await caller.db(), limit)


def _judge_shrunk(done: Shrunk) -> Unfinished | None:
    if not done.busy:
        return None
    message = f"these tables were in use, and are as large as before: {', '.join(done.busy)}"
    return Unfinished(Exit.FAILED, message, "run it again when the kernel is quiet and no backup is running")


@verb(
    "db shrink",
    Effect.WRITE,
    side=Side.CALLER,
    show=lambda done: f"The database took {_bytes(done.bytes_before)}, and now takes {_bytes(done.bytes)}.",
    judge=_judge_shrunk,
)
async def shrink(caller: Caller) -> Shrunk:
    """Return the room that deleted rows have left to the disk.

    Each table is rewritten in turn, which needs room for a copy of what it holds. Work that uses it waits meanwhile.
    """
    async with Database(caller.home.database_url) as db:
        with caller.reaching():
            if not await space.may_shrink(db):
                raise KjError(
                    "only the owner of the kernel's tables can shrink them", "connect as the role that made them"
                )
            return await space.shrink(db)
