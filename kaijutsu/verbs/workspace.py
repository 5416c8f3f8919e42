import socket
from collections.abc import Sequence
from typing import Annotated

from kaijutsu.kernel import contexts
from kaijutsu.types.calls import Table
from kaijutsu.types.records import Context, NamedWorkspace
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, ContextRef, Effect, Side, verb
from kaijutsu.verbs.display import table


def _table(found: list[NamedWorkspace]) -> Table:
    rows = [(w.name, w.host, w.writable, w.read_only) for w in found]
    return table(
        ["name", "host", "writable", "read-only"], rows, "There are no workspaces. See `kj workspace set --help`."
    )


@verb("workspace list", Effect.READ, show=_table)
async def list_workspaces(caller: Caller) -> list[NamedWorkspace]:
    """List the named sets of folders."""
    return await contexts.workspaces(await caller.db())


@verb("workspace set", Effect.WRITE, side=Side.CALLER)
async def store(
    caller: Caller,
    name: Annotated[str, Arg("what to call it")],
    writable: Annotated[Sequence[str], Arg("folders that may be changed unasked", "DIR")] = (),
    *,
    read_only: Annotated[Sequence[str], Arg("a folder that may only be read", "DIR")] = (),
) -> NamedWorkspace:
    """Create or replace a set of folders on this host."""
    folders = [[caller.folder(path) for path in paths] for paths in (writable, read_only)]
    return await contexts.set_workspace(await caller.db(), name, socket.gethostname(), *folders)


@verb("workspace use", Effect.WRITE, show=lambda c: f"{c.label} works in {c.workspace or 'its own folder only'}")
async def use(
    caller: Caller,
    context: ContextRef,
    name: Annotated[str | None, Arg("the workspace; with none, it leaves its own")] = None,
) -> Context:
    """Add a workspace's folders to a context's own. Only that host's workers then take its turns."""
    return await contexts.use_workspace(await caller.db(), context, name)
