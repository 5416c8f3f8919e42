"""The one table of what a path means to the file tools, and how each kind of path passes the gate."""

import os
import re
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from kaijutsu.cluster.home import Home, expanded
from kaijutsu.host import files, nearest
from kaijutsu.host.project import Project
from kaijutsu.host.workspace import Workspace, within
from kaijutsu.kernel import blocks, objects, presence
from kaijutsu.sandbox import own_files, repositories
from kaijutsu.tools import shares
from kaijutsu.tools.tool import Intent, Site
from kaijutsu.types.errors import KjError
from kaijutsu.types.plans import Consequence, Outside, Plan, Statement, Waiver
from kaijutsu.types.work import RunStep
from kaijutsu.verbs.presence import roster_table

PathText = Annotated[str, Meta(min_length=1, max_length=4096, pattern=r"\A[^\n\r]*\Z")]

_CONFIG = "/config"
_OUTSIDE = ", outside the workspace"


async def _stored_object(site: Site, name: str) -> bytes:
    stored = await objects.find(site.db, name)
    if stored.size > files.LARGEST:
        raise files.NotLoaded(
            f"/v/cas/{name} is {stored.size} bytes, too large to load", "run its command with a filter"
        )
    return await objects.get_whole(site.db, stored.hash)


async def _block(site: Site, name: str) -> bytes:
    context, _, block = name.rpartition("/")
    if not re.fullmatch(r"[0-9]{1,18}", block):
        raise KjError(f"/v/blocks/{name} names no block", "use /v/blocks/ID or /v/blocks/CONTEXT/ID")
    found = await blocks.find(site.db, context or site.context_id, int(block))
    return await _stored_object(site, found.content_hash) if found.content_hash else found.content.encode()


async def _roster(site: Site, name: str) -> bytes:
    if name:
        raise KjError("/run/roster is a file", "read just that")
    table = roster_table(await presence.roster(site.db))
    return ("\n".join(map("\t".join, [table.columns, *table.rows])) if table.rows else table.if_empty).encode()


# Kept in the kernel, and read-only.
_VIRTUAL = {"/v/cas": _stored_object, "/v/blocks": _block, "/run/roster": _roster}


def locate(path: str, site: Site) -> str:
    """A virtual path as it is, and any other as the real path that it now leads to."""
    normal = os.path.normpath(path)
    if is_virtual(normal) or shares.is_shared(normal, site):
        return normal
    if within(normal, _CONFIG) and not within(normal, site.cwd):
        return os.path.realpath(site.home.config / os.path.relpath(normal, _CONFIG))
    return os.path.realpath(site.cwd / expanded(path))


def is_virtual(path: str) -> bool:
    return any(within(path, mount) for mount in _VIRTUAL)


async def load_virtual(path: str, site: Site) -> bytes:
    mount = next(mount for mount in _VIRTUAL if within(path, mount))
    return await _VIRTUAL[mount](site, path[len(mount) + 1 :])


def shown(path: Path, site: Site) -> str:
    if shares.is_shared(str(path), site):
        return str(path)
    return str(path.relative_to(site.cwd) if path.is_relative_to(site.cwd) else path)


def no_such_file(path: str, site: Site, otherwise: str) -> KjError:
    """It suggests only names in the workspace, since leave to read one file is no leave to list its folder."""
    workspace = Workspace(site.cwd, site.environment, site.home.private, site.folders)
    is_open = not (is_virtual(path) or shares.is_shared(path, site)) and workspace.is_inside(path)
    names = (
        [shown(near, site) for near in nearest.near_paths(Path(path)) if workspace.is_inside(str(near))]
        if is_open
        else []
    )
    near = [f'"{name}"' + "".join(f" (with {odd})" for odd in nearest.odd_characters(name)) for name in names]
    return KjError(f"there is no file {path}", f"did you mean {' or '.join(near)}?" if near else otherwise)


def planned_path(step: RunStep) -> Path:
    """The path that the gate judged, provided that no link has been put in its way since."""
    path = step.options["located"]
    if is_virtual(path):
        raise KjError(f"{path} can only be read, with read or grep", "`kj block` and `kj cas` do the rest")
    if os.path.realpath(path) != path:
        raise KjError(f"{path} has become a link since it was allowed", "try again")
    return Path(path)


def _may_hold_secrets(path: str, home: Home) -> bool:
    """Beside mcp.json lie an editor's copies of it and the local model's key, so only what is known is open."""
    config = str(home.config).lower()
    is_open = within(path, str(home.rc)) or (path.endswith(".toml") and not Path(path).is_dir())
    return within(config, path.lower()) or (within(path.lower(), config) and not is_open)


async def vet_read(intent: Intent, site: Site) -> str | None:
    """Of a sandbox's own file, a file tool would reach only the machine's namesake, after asking a reviewer in vain."""
    path = intent.options["located"]
    if within(path.lower(), os.path.realpath(site.home.credentials).lower()):
        return "that folder holds the tokens of servers, which no file tool may use"
    if not site.is_sandboxed or any(within(path, folder) for folder in (site.cwd, *site.folders)):
        return None
    home = os.path.realpath(site.environment.get("HOME") or "/")
    if not own_files.is_meant(site.home.sandboxes / site.context_id, home, path):
        return None
    return (
        f"only shell sees the sandbox's {path}; use shell, or a path in the project. "
        "The machine's own needs outside_sandbox"
    )


async def vet_write(intent: Intent, site: Site) -> str | None:
    return await vet_read(intent, site) or await shares.vet_write(intent, site)


def plan_access(tool: str, writes: bool, intent: Intent, site: Site) -> Plan:
    path = intent.options["located"]
    if not Path(site.cwd).is_dir():
        raise KjError(
            f"this context's folder {site.cwd} is gone", "a person can set another with `kj context set --cwd`"
        )
    workspace = Workspace(site.cwd, site.environment, site.home.private, site.folders)
    if tool in ("read", "grep") and _may_hold_secrets(path, site.home):
        where = ", which may hold tokens or keys"
    elif shares.is_shared(path, site):
        where = ", on a connected client's machine" * writes
    elif is_virtual(path) or (not writes and within(path, str(site.home.config))):
        where = ""
    elif not workspace.is_inside(path):
        where = _OUTSIDE
    elif writes and site.is_sandboxed and repositories.is_obeyed(site.cwd, path):
        where = ", which git obeys outside the sandbox"
    else:
        where = ", under .git" if ".git" in os.path.relpath(path, site.cwd).lower().split("/") else ""
    summary = f"{'writes' if writes else 'reads'} {path}{where}"
    waiver: Waiver | None = None if where else "edit" if writes else "read"
    effect: Consequence = "write" if writes else "read"
    outside = [] if workspace.is_in_root(path) else [Outside("named", path, 1)]
    family = [tool, path]
    if where == _OUTSIDE and not writes:
        project = Project.around(site.cwd)
        wider = Workspace(str(project.top), site.environment, site.home.private)
        # What is under .git asks even in a context's own folder.
        if wider.is_inside(path) and project.holds(Path(path)):
            family = project.reading
    return Plan([Statement(f"{tool} {path}", summary, effect, [tool, path], family, waiver, outside=outside)])
