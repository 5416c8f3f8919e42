"""Finds the servers in another MCP client's config file, and writes each as mcp.json would have it."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from kaijutsu.cluster import config
from kaijutsu.cluster.servers import Source, slug
from kaijutsu.types.errors import KjError

_KEYS = ("mcpServers", "servers", "mcp")
# A file in one of these belongs to the folder above.
_SETTINGS_FOLDERS = (".claude", ".copilot", ".cursor", ".gemini", ".github", ".roo", ".vscode")


class _Found(NamedTuple):
    # The keys that lead to it, the last of which is its name.
    at: tuple[str, ...]
    entry: Any
    # Where the other client starts it, if the file says.
    folder: Path | None


def read(path: Path, shown: str) -> tuple[dict[str, Any], list[str]]:
    """The entries by name, and a sentence on each that was left out, renamed or taken from one project."""
    source = Source(config.read(path), shown)
    entries: dict[str, Any] = {}
    remarks: list[str] = []
    problems: list[KjError] = []
    for at, written, folder in _entries(source.whole, path.absolute()):
        name, entry = at[-1], _translated(written)
        try:
            source.server(at, entry)
        except KjError as problem:
            problems.append(problem)
            continue
        entry = _anchored(entry, folder) if folder else entry
        if entries.get(name) == entry:
            continue
        free = next(other for other in _names(name, folder) if slug(other) not in map(slug, entries))
        entries[free] = entry
        renamed = f", as {free}" if free != name else ""
        if at[0] == "projects":
            remarks.append(f"{name} was for the project {at[1]}, and now serves every context{renamed}.")
        elif renamed:
            remarks.append(f"{name} is named like another, so it is imported{renamed}.")
    if not entries:
        hint = 'give a file that has some under "mcpServers" or "servers"'
        raise problems[0] if problems else KjError(f"{shown} has no servers", hint)
    return entries, [*remarks, *(f"Left out: {problem.message}" for problem in problems)]


def _entries(whole: object, path: Path) -> Iterator[_Found]:
    folder = path.parent.parent if path.parent.name in _SETTINGS_FOLDERS else path.parent
    # The servers in a user's own settings are started in whichever project is open.
    is_users = folder == Path.home() or any(folder.is_relative_to(Path.home() / top) for top in (".config", "Library"))
    for key in _KEYS:
        # VS Code's settings have "servers" inside "mcp".
        keys = (key, "servers") if key == "mcp" and _object(whole, key, "servers") else (key,)
        for name, entry in _object(whole, *keys).items():
            yield _Found((*keys, name), entry, None if is_users else folder)
    for project, settings in _object(whole, "projects").items():
        for name, entry in _object(settings, "mcpServers").items():
            off = settings.get("disabledMcpServers")
            is_off = isinstance(entry, dict) and isinstance(off, list) and name in off
            at = ("projects", project, "mcpServers", name)
            yield _Found(at, entry | {"disabled": True} if is_off else entry, Path(project))


def _object(value: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _translated(entry: Any) -> Any:
    """opencode writes a command with its arguments, and "environment" for "env"."""
    if not isinstance(entry, dict):
        return entry
    entry = {"env" if key == "environment" else key: value for key, value in entry.items()}
    if isinstance(words := entry.get("command"), list) and words:
        entry |= {"command": words[0], "args": words[1:]}
    return entry


def _anchored(entry: dict[str, Any], folder: Path) -> dict[str, Any]:
    """One that names something in its folder starts there, as it did. Any other is kept out of the project."""
    if not entry.get("command"):
        return entry
    if cwd := entry.get("cwd"):
        return entry if cwd.startswith(("~", "${")) else entry | {"cwd": os.path.normpath(folder / cwd)}
    args = [str(word) for word in entry.get("args") or ()]
    paths = [word.rpartition("=")[2] for word in (entry["command"], *args) if "/" in word or "." in word]
    modules = [word.partition(".")[0] for flag, word in itertools.pairwise(args) if flag == "-m"]
    names = [*paths, *modules, *(f"{module}.py" for module in modules)]
    is_local = any(name and not name.startswith("/") and os.path.lexists(folder / name) for name in names)
    return entry | {"cwd": os.path.normpath(folder)} if is_local else entry


def _names(name: str, folder: Path | None) -> Iterator[str]:
    yield name
    if folder:
        yield f"{name}-{folder.name}"
    # Cut so that the number survives in the slug.
    yield from (f"{name[:26]}-{number}" for number in itertools.count(2))
