import asyncio
import json
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from msgspec import Struct

from kaijutsu.cluster import config, rc, server_import
from kaijutsu.cluster import servers as server_file
from kaijutsu.cluster.home import expanded, locked
from kaijutsu.kernel import servers, turns
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import Code, Exit, KjError, Unreachable, UsageError, ignoring
from kaijutsu.types.servers import ServerConfig, ServerTool
from kaijutsu.types.text import one_line
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, Unfinished, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.first_run import offer_keys

Name = Annotated[str, Arg("the server's name", "NAME")]


class Standing(Struct, frozen=True):
    name: str
    transport: str
    state: str
    tools: int = 0
    error: str | None = None
    # Settings in the file that mean nothing here.
    ignored: list[str] = []


def _table(found: list[Standing]) -> Table:
    rows = [
        (s.name, s.transport, s.state, s.tools, s.error or (f"ignores {', '.join(s.ignored)}" if s.ignored else None))
        for s in found
    ]
    return table(["name", "transport", "state", "tools", "note"], rows, "There are no servers. See `kj server add -h`.")


def _tools(found: list[ServerTool]) -> Table:
    rows = [(tool.name, tool.effect, one_line(tool.description, 80)) for tool in found]
    return table(["name", "effect", "description"], rows, "No tool matches. See `kj server list`.")


def _all_started(found: list[Standing]) -> Unfinished | None:
    failing = ", ".join(server.name for server in found if server.state == "failing")
    hint = "see its note; correct it with --replace or in mcp.json, or take it out with `kj server remove`"
    return Unfinished(Exit.FAILED, f"saved, but not running: {failing}", hint) if failing else None


def _restarted(found: list[Standing]) -> Unfinished | None:
    return next((Unfinished(Exit.FAILED, f"{s.name} did not start", "see above") for s in found if s.error), None)


async def _standings(caller: Caller, configured: list[ServerConfig]) -> list[Standing]:
    """The file says which servers there are, and the kernel what a worker last saw of each."""
    db = await caller.db()
    seen = {(server.name, server.digest): server for server in await servers.every(db)}
    is_tended = bool(await turns.workers(db))

    def standing(server: ServerConfig) -> Standing:
        known = seen.get((server.name, server.digest))
        state = "disabled" if server.disabled else "stopped" if not is_tended else known.state if known else "starting"
        tools, error = (known.tools, known.error) if known else (0, None)
        return Standing(server.name, server.launch.transport, state, tools, error, server.ignored)

    return [standing(server) for server in configured]


def _warn_if_unbound(caller: Caller) -> None:
    """An upgrade leaves an edited rc file alone, and the first release's binds no server."""
    if caller.home.rc.exists() and not rc.mentions(caller.home.rc, "mcp"):
        caller.notify(
            "No rc file binds mcp, so no new context is offered these tools.\n"
            "hint: run `kj rc reseed _shared/tools.sql`, and `kj binding add CONTEXT mcp` for a context that exists"
        )


async def _started(caller: Caller, configured: list[ServerConfig]) -> list[Standing]:
    await offer_keys(caller)
    deadline = time.monotonic() + max((server.startup_seconds for server in configured), default=0) + 15
    while True:
        found = await _standings(caller, configured)
        if time.monotonic() > deadline or all(server.state != "starting" for server in found):
            return found
        await asyncio.sleep(0.1)


@contextmanager
def _editing(caller: Caller) -> Iterator[server_file.Document]:
    """No other verb reads the file to rewrite it meanwhile, so neither loses the other's change."""
    caller.home.create()
    with locked(caller.home.run / "mcp.json.lock"):
        server_file.seed(caller.home)
        path = server_file.path(caller.home)
        document = server_file.Document(config.read(path), path.name)
        if document.has_comments:
            hint = "edit it yourself; it is read as you save"
            raise KjError(f"{path} has comments, which rewriting it would lose", hint)
        yield document


def _save(caller: Caller, document: server_file.Document) -> list[ServerConfig]:
    path, text = server_file.path(caller.home), json.dumps(document.whole, indent=2) + "\n"
    configured = server_file.parse(text, f"nothing was saved: the new {path.name}")
    try:
        config.write(path, text)
    except OSError as error:
        raise KjError(f"cannot write {path}: {error.strerror}", "check its folder's permissions") from error
    return configured


async def _add(caller: Caller, entries: dict[str, Any], replace: bool) -> list[Standing]:
    with _editing(caller) as document:
        taken = [name for name in entries if document.entries.get(name, entries[name]) != entries[name]]
        if taken and not replace:
            raise KjError(f"mcp.json already has another {taken[0]}", "give --replace to overwrite it")
        document.entries.update(entries)
        added = [server for server in _save(caller, document) if server.name in map(server_file.slug, entries)]
    _warn_if_unbound(caller)
    try:
        return await _started(caller, added)
    except Unreachable:
        caller.notify("Saved. Servers start with the kernel: `kj up`.")
        return [Standing(server.name, server.launch.transport, "stopped") for server in added]


def _pairs(words: Sequence[str], mark: str, flag: str) -> dict[str, str]:
    if any(mark not in word[1:] for word in words):
        raise UsageError(f"{flag} takes a name and a value", f"write it like {flag} 'NAME{mark}VALUE'")
    return {name.strip(): value.strip() for name, _, value in (word.partition(mark) for word in words)}


def _anchored(word: str) -> str:
    """A server is not started from here, so a word that plainly names a path from here is spelt in full."""
    is_path = word == "." or word.startswith(("./", "../")) or ("/" in word and os.path.lexists(word))
    return os.path.normpath(Path(word).absolute()) if is_path and not word.startswith("/") else word


Replace = Annotated[bool, Arg("overwrite a server of the same name")]


@verb("server list", Effect.READ, show=_table)
async def list_servers(caller: Caller) -> list[Standing]:
    """List the MCP servers in force, and say so if mcp.json is broken."""
    in_force = server_file.load(caller.home)
    if complaint := in_force.complaint():
        caller.notify(f"{complaint.message}\nhint: {complaint.hint}")
    if in_force.entries:
        _warn_if_unbound(caller)
    return await _standings(caller, in_force.entries)


@verb("server tools", Effect.READ, show=_tools)
async def tools(
    caller: Caller,
    words: Annotated[Sequence[str], Arg("search for these, as a model does", "WORD")] = (),
    *,
    context: Annotated[str | None, Arg("only those in this context's loadout", "CONTEXT", is_context=True)] = None,
) -> list[ServerTool]:
    """List or search the servers' tools."""
    return await servers.find_tools(await caller.db(), " ".join(words), context)


@verb("server add", Effect.WRITE, side=Side.CALLER, show=_table, judge=_all_started)
async def add(
    caller: Caller,
    name: Name,
    target: Annotated[Sequence[str], Arg('its URL, or after "--" its command and arguments', "URL|COMMAND")],
    *,
    env: Annotated[Sequence[str], Arg("a variable for its command; '${NAME}' takes yours", "NAME=VALUE")] = (),
    header: Annotated[Sequence[str], Arg("a header for its URL", "NAME:VALUE")] = (),
    trust_read_only: Annotated[bool, Arg("run unasked the tools that it marks read-only")] = False,
    replace: Replace = False,
) -> list[Standing]:
    """Add an MCP server to mcp.json, and wait to see that it starts."""
    is_url = "://" in target[0]
    if (env or target[1:]) if is_url else header:
        raise UsageError("--header goes with a URL, and --env and arguments with a command", "leave one out")
    first, *rest = map(_anchored, target)
    entry = {
        "url" if is_url else "command": first,
        "args": rest,
        "env": _pairs(env, "=", "--env"),
        "headers": _pairs(header, ":", "--header"),
        "trustReadOnly": trust_read_only,
    }
    return await _add(caller, {name: {key: value for key, value in entry.items() if value}}, replace)


@verb("server import", Effect.WRITE, side=Side.CALLER, show=_table, judge=_all_started)
async def import_servers(
    caller: Caller, file: Annotated[str, Arg("another client's file, such as .mcp.json")], *, replace: Replace = False
) -> list[Standing]:
    """Copy the servers of another MCP client's config file into mcp.json."""
    entries, remarks = server_import.read(expanded(file), file)
    for remark in remarks:
        caller.notify(remark)
    return await _add(caller, entries, replace)


@verb("server login", Effect.WRITE, side=Side.CALLER, show=_table, judge=_restarted)
async def login(
    caller: Caller,
    name: Name,
    *,
    scope: Annotated[Sequence[str], Arg("ask for this too, if the server has said that it needs it", "SCOPE")] = (),
    out: Annotated[bool, Arg("sign out: revoke its tokens and delete them")] = False,
) -> list[Standing]:
    """Sign in to a remote server in your browser, with OAuth."""
    server = next((s for s in server_file.load(caller.home).entries if s.name == server_file.slug(name)), None)
    if server is None:
        raise KjError(f"mcp.json has no server {name}", "see `kj server list`")
    if out and scope:
        raise UsageError("--scope is for signing in", "leave out --scope or --out")
    # The SDK takes over a second to import.
    from kaijutsu.cluster import oauth

    caller.home.create()
    launch = server_file.filled(server.launch, caller.environ, str(caller.home.path / "servers" / server.name))
    if not out:
        await oauth.sign_in(caller.home, server.name, launch, scope, caller.notify)
        caller.notify(f"Signed in to {server.name}.")
    elif await oauth.sign_out(caller.home, server.name, launch):
        caller.notify(f"Signed out of {server.name}.")
    else:
        caller.notify(f"The tokens of {server.name} are deleted here, but it did not confirm that they are revoked.")
    try:
        with ignoring(Code.NO_SUCH_SERVER):
            await servers.restart(await caller.db(), server.name)
        [standing] = await _started(caller, [server])
    except Unreachable:
        return [Standing(server.name, launch.transport, "stopped")]
    return [Standing(server.name, launch.transport, "signed out") if out else standing]


@verb("server remove", Effect.WRITE, side=Side.CALLER, show=lambda name: f"removed {name}")
async def remove(caller: Caller, name: Name) -> str:
    """Take a server out of mcp.json, and delete any tokens that it was signed in with."""
    with _editing(caller) as document:
        written = next((key for key in document.entries if name in (key, server_file.slug(key))), None)
        if written is None:
            raise KjError(f"mcp.json has no server {name}", "see `kj server list`")
        del document.entries[written]
        _save(caller, document)
    if (tokens := caller.home.credentials / server_file.slug(written)).exists():
        shutil.rmtree(tokens)
    return name


@verb("server restart", Effect.WRITE, show=_table, judge=_restarted)
async def restart(caller: Caller, name: Name) -> list[Standing]:
    """Stop a server and start it again, and wait to see that it does."""
    server = await servers.restart(await caller.db(), name)
    return await _started(caller, [c for c in server_file.load(caller.home).entries if c.name == server.name])
