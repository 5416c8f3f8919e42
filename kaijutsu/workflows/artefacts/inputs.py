"""Which files a command read. Nothing traces it, so this follows the names in it and in the code that it names."""

import asyncio
import hashlib
import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from kaijutsu.checkpoints import settings
from kaijutsu.checkpoints.history import relative
from kaijutsu.checkpoints.ignores import Ignores
from kaijutsu.host.workspace import is_fit, within
from kaijutsu.kernel import artefacts, objects
from kaijutsu.kernel.database import Database
from kaijutsu.types.artefacts import Command, Input, Made
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import decode, storable
from kaijutsu.verbs import own_folder
from kaijutsu.verbs.caller import Caller
from kaijutsu.workflows.artefacts import files
from kaijutsu.workflows.artefacts.kinds import is_left_out, kind_of

MOST = 200
_LONGEST_SCRIPT = 1024 * 1024
_QUOTED = re.compile(r"""(?="([^"\n]{1,300})"|'([^'\n]{1,300})')""")
_WORKTREE = re.compile(r"(/\.kj/worktrees/[^/]+)+")
_WORD = re.compile(r"[\w./@+-]{1,300}")
_IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +import +\(?([\w, ]*)|import +([\w., ]+))", re.MULTILINE)


async def of(caller: Caller, folder: str | None, made: Made, named: Sequence[str]) -> list[Input]:
    """Each as it was when the command began. The bytes of those that checkpoints would save are stored."""
    db, private = await caller.db(), await own_folder.private_paths(caller)
    command = await artefacts.command_of(db, made.ask_id)
    given = [_require_input(folder, name, private) for name in named]
    if command and folder and within(command.cwd, folder) and (copy := _WORKTREE.match(command.cwd, len(folder))):
        # The file was brought back from a worktree, where its inputs are too until that is removed.
        if Path(command.cwd).is_dir():
            folder += copy[0]
        else:
            command = replace(command, cwd=folder + command.cwd[copy.end() :])
    if folder is None or not (Path(folder).is_dir() and is_fit(folder, os.environ)):
        if command:
            caller.notify("Its folder is gone or cannot be searched, so its input files are not known.")
        return []
    found: dict[str, bool] = {}
    if command:
        found = await asyncio.to_thread(_named_by, command, folder, private)
        if sum(found.values()) >= MOST:
            caller.notify(f"Only the first {MOST} files that its command leads to are recorded as inputs.")
        found.pop(made.full_path, None)
        # So that a change which a person has made since is in the record.
        await own_folder.catch_up(caller, Path(folder), private)
    found |= dict.fromkeys(given, True)

    earlier = {version.path: version for version in await artefacts.input_versions(db, made.ask_id, list(found))}
    largest, ignores, inputs = settings.in_force(caller.home).largest_file_mib << 20, Ignores(folder), {}
    for path, is_there in found.items():
        name, then = relative(path, folder), earlier.get(path)
        if then and (path in given or (then.was_file and not then.is_output)):
            inputs[name] = Input(name, then.hash, then.size, is_kept=then.hash is not None)
        elif is_there and not then:
            room = largest if within(path, folder) and not ignores.ignores(path, False) else -1
            if read := await _unrecorded(db, path, name, room, command):
                inputs[name] = read
    return list(inputs.values())


async def _unrecorded(db: Database, path: str, name: str, room: int, command: Command | None) -> Input | None:
    """A file of which no change is on record since the command began. None if that command wrote it."""
    with files.open_regular(path) as file:
        status = os.fstat(file.fileno())
        if command and status.st_mtime > command.began_at.timestamp() and status.st_size > room:
            is_output = command.ended_at is None or status.st_mtime <= command.ended_at.timestamp()
            return None if is_output else Input(name, None, None, is_kept=False)
        if status.st_size > room:
            digest = await asyncio.to_thread(hashlib.file_digest, file, "sha256")
            return Input(name, digest.hexdigest(), status.st_size, is_kept=False)
        stored = await objects.put(db, file.read, "application/octet-stream", Path(path).name)
        return Input(name, stored.hash, stored.size, is_kept=True)


def _require_input(folder: str | None, name: str, private: Collection[str]) -> str:
    path = os.path.normpath(Path(folder or "/", storable(name)))
    if not (folder and is_fit(folder, os.environ) and _is_within_reach(path, folder, private) and _is_file(path)):
        raise KjError(f"the input {name} is not a file in the context's folder", "name it from there, through no link")
    return path


def _is_within_reach(path: str, folder: str, private: Collection[str]) -> bool:
    is_inside = within(path, folder) and not any(within(path, hidden) for hidden in private)
    return is_inside and "\0" not in path and not any(map(is_left_out, relative(path, folder).split("/")))


def _is_file(path: str) -> bool:
    # Unlike Path.is_file, this is false for a name that is too long.
    return os.path.isfile(path) and os.path.realpath(path) == path  # noqa: PTH113


def _named_by(command: Command, folder: str, private: Collection[str]) -> dict[str, bool]:
    """Each path that it could mean, and whether a file is there now."""
    words = _WORD.findall(command.command)
    # Any folder that it names may be one that it went into, or put on its import path.
    starts = [command.cwd, f"{folder}/src", *(f"{command.cwd}/{word}" for word in words)]
    starts = [start for start in dict.fromkeys(map(os.path.normpath, starts)) if os.path.isdir(start)]  # noqa: PTH112
    found, room = dict[str, bool](), MOST
    waiting = [(starts, [*words, *map(_module_file, words), *_names_in(command.command)])]
    for bases, names in waiting:
        for path in (os.path.normpath(Path(base, name)) for name in dict.fromkeys(names) for base in bases):
            if not room:
                return found
            if path in found or not _is_within_reach(path, folder, private):
                continue
            found[path] = _is_file(path)
            room -= found[path]
            if found[path] and kind_of(path) == "code":
                with files.open_regular(path) as file:
                    text = decode(file.read(_LONGEST_SCRIPT), "replace")
                waiting.append(([*starts, str(Path(path).parent)], list(_names_in(text))))
    return found


def _names_in(code: str) -> Iterator[str]:
    """Whatever is in quotes, and the files that Python's imports could mean."""
    for double, single in _QUOTED.findall(code):
        yield double or single
    for package, members, modules in _IMPORT.findall(code):
        for module in (package, *(f"{package}.{member}" for member in _WORD.findall(members)), *_WORD.findall(modules)):
            yield _module_file(module)


def _module_file(module: str) -> str:
    return module.strip(".").replace(".", "/") + ".py"
