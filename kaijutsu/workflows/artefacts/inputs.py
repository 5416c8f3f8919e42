"""Which files a command read. Nothing traces it, so this follows the names in it and in the code that it names."""

import asyncio
import hashlib
import io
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
    paths = [_require_input(folder, name, private) for name in named]
    if command and folder and (copy := _WORKTREE.match(command.cwd, len(folder))) and within(command.cwd, folder):
        # The file was brought back from a worktree, where its inputs are too until that is removed.
        if Path(command.cwd).is_dir():
            folder += copy[0]
        else:
            command = replace(command, cwd=folder + command.cwd[copy.end() :])
    if folder is None or not Path(folder).is_dir():
        if command:
            caller.notify("Its folder is gone, so its input files are not known.")
        return []
    if command and is_fit(folder, os.environ):
        found = await asyncio.to_thread(_named_by, command, folder, private)
        if len(found) > MOST:
            caller.notify(f"Its command leads to over {MOST} files, and only the first are recorded as inputs.")
        paths += [path for path in found[:MOST] if path != made.full_path]
        await own_folder.catch_up(caller, Path(folder), private)

    earlier = {version.path: version for version in await artefacts.input_versions(db, made.ask_id, paths)}
    largest, ignores, inputs = settings.in_force(caller.home).largest_file_mib << 20, Ignores(folder), {}
    for path in paths:
        name, then = relative(path, folder), earlier.get(path)
        if then and then.is_output:
            continue
        if then:
            inputs[name] = Input(name, then.hash, then.size, is_kept=then.hash is not None)
            continue
        with files.open_regular(path) as file:
            status = os.fstat(file.fileno())
            is_saved = status.st_size <= largest and within(path, folder) and not ignores.ignores(path, False)
            if is_saved:
                raw = await asyncio.to_thread(file.read)
                stored = await objects.put(db, io.BytesIO(raw).read, "application/octet-stream", Path(path).name)
                inputs[name] = Input(name, stored.hash, stored.size, is_kept=True)
            elif command is None or status.st_mtime < command.began_at.timestamp():
                digest = await asyncio.to_thread(hashlib.file_digest, file, "sha256")
                inputs[name] = Input(name, digest.hexdigest(), status.st_size, is_kept=False)
            elif status.st_mtime > made.made_at.timestamp() + 1:
                inputs[name] = Input(name, None, None, is_kept=False)
    return list(inputs.values())


def _require_input(folder: str | None, name: str, private: Collection[str]) -> str:
    path = os.path.normpath(Path(folder or "/", storable(name)))
    if not (folder and is_fit(folder, os.environ) and _is_input(path, folder, private)):
        raise KjError(f"the input {name} is not a file in the context's folder", "name it from there, through no link")
    return path


def _is_input(path: str, folder: str, private: Collection[str]) -> bool:
    is_inside = within(path, folder) and not any(within(path, hidden) for hidden in private)
    if not is_inside or "\0" in path or any(map(is_left_out, relative(path, folder).split("/"))):
        return False
    # Unlike Path.is_file, this is false for a name that is too long.
    return os.path.isfile(path) and os.path.realpath(path) == path  # noqa: PTH113


def _named_by(command: Command, folder: str, private: Collection[str]) -> list[str]:
    words = _WORD.findall(command.command)
    # Any folder that it names may be one that it went into, or put on its import path.
    starts = [command.cwd, f"{folder}/src", *(f"{command.cwd}/{word}" for word in words)]
    starts = [start for start in dict.fromkeys(map(os.path.normpath, starts)) if os.path.isdir(start)]  # noqa: PTH112
    found: dict[str, None] = {}
    waiting = [(starts, [*words, *map(_module_file, words), *_names_in(command.command)])]
    for bases, names in waiting:
        for path in dict.fromkeys(os.path.normpath(Path(base, name)) for name in names for base in bases):
            if path in found or len(found) > MOST or not _is_input(path, folder, private):
                continue
            found[path] = None
            if kind_of(path) == "code":
                with files.open_regular(path) as file:
                    text = decode(file.read(_LONGEST_SCRIPT), "replace")
                waiting.append(([*starts, str(Path(path).parent)], list(_names_in(text))))
    return list(found)


def _names_in(code: str) -> Iterator[str]:
    """Whatever is in quotes, and the files that Python's imports could mean."""
    for double, single in _QUOTED.findall(code):
        yield double or single
    for package, members, modules in _IMPORT.findall(code):
        for module in (package, *(f"{package}.{member}" for member in _WORD.findall(members)), *_WORD.findall(modules)):
            yield _module_file(module)


def _module_file(module: str) -> str:
    return module.strip(".").replace(".", "/") + ".py"
