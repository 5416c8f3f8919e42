"""What lay behind a file: the inputs of the command that made it, and the later commands that scored it."""

import asyncio
import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from kaijutsu.checkpoints import settings
from kaijutsu.checkpoints.history import relative
from kaijutsu.checkpoints.ignores import Ignores
from kaijutsu.host.workspace import is_fit, within
from kaijutsu.kernel import artefacts, contexts, objects
from kaijutsu.kernel.database import Database
from kaijutsu.types.artefacts import Command, Input, Made
from kaijutsu.types.errors import KjError
from kaijutsu.types.key_files import is_key_file
from kaijutsu.types.records import Context
from kaijutsu.types.text import storable
from kaijutsu.verbs import own_folder
from kaijutsu.verbs.caller import Caller
from kaijutsu.workflows.artefacts import files, names
from kaijutsu.workflows.artefacts.names import Reach
from kaijutsu.workflows.artefacts.timetable import TICK_SECONDS

_WORKTREE = re.compile(r"(/\.kj/worktrees/[^/]+)+")


async def reach_of(caller: Caller, source: Context) -> Reach | None:
    """None if its folder is gone, or may not be searched."""
    if source.cwd is None or not (Path(source.cwd).is_dir() and is_fit(source.cwd, os.environ)):
        return None
    db = await caller.db()
    # A model learns nothing of a workspace that is not its own.
    is_open = not caller.acting or (await contexts.find(db, caller.acting.id)).workspace == source.workspace
    used = [each for each in await contexts.workspaces(db) if is_open and each.name == source.workspace]
    folders = [folder for each in used for folder in (*each.writable, *each.read_only)]
    return Reach(source.cwd, folders, await own_folder.private_paths(caller))


async def scorers(db: Database, reach: Reach | None, made: Made) -> list[int]:
    """The later runs that printed metrics, and whose command or code names this model."""
    if reach is None or made.kind != "model" or made.state != "present":
        return []
    return [
        later.run
        for later in await artefacts.measurings_after(db, made.ask_id)
        if made.full_path in (await asyncio.to_thread(names.named_by, later.command, later.cwd, reach)).paths
    ]


async def of(caller: Caller, reach: Reach | None, made: Made, named: Sequence[str]) -> list[Input]:
    """Each as it was when the command began. The bytes are stored if checkpoints would save them, but for keys."""
    db = await caller.db()
    command = await artefacts.command_of(db, made.ask_id)
    given = [_require_input(reach, name) for name in named]
    if reach is None:
        if command:
            caller.notify("Its folder is gone or cannot be searched, so its input files are not known.")
        return []
    folder = reach.folder
    if command and within(command.cwd, folder) and (copy := _WORKTREE.match(command.cwd, len(folder))):
        # The file was brought back from a worktree, where its inputs are too until that is removed.
        if Path(command.cwd).is_dir():
            folder += copy[0]
        else:
            command = replace(command, cwd=folder + command.cwd[copy.end() :])
    found: dict[str, bool] = {}
    if command:
        found, beyond = await asyncio.to_thread(
            names.named_by, command.command, command.cwd, reach._replace(folder=folder)
        )
        if sum(found.values()) >= names.MOST:
            caller.notify(f"Only the first {names.MOST} files that its command leads to are recorded as inputs.")
        # A model is not told which files exist outside its folder.
        if beyond and not caller.acting:
            caller.notify(f"Not recorded as inputs, being outside its folder and workspace: {', '.join(beyond)}")
        found.pop(made.full_path, None)
        # So that a change which a person has made since is in the record.
        await own_folder.catch_up(caller, Path(folder), set(reach.private))
    found |= dict.fromkeys(given, True)

    earlier = {version.path: version for version in await artefacts.input_versions(db, made.ask_id, list(found))}
    largest, ignores, inputs = settings.in_force(caller.home).largest_file_mib << 20, Ignores(folder), {}
    for path, is_there in found.items():
        name, then = relative(path, folder), earlier.get(path)
        if then and (path in given or (then.was_file and not then.is_output)):
            inputs[name] = Input(name, then.hash, then.size, is_kept=then.hash is not None and not is_key_file(path))
        elif is_there and not then:
            may_keep = within(path, folder) and not (ignores.ignores(path, False) or is_key_file(path))
            if read := await _unrecorded(db, path, name, largest if may_keep else -1, command):
                inputs[name] = read
    if secret := ", ".join(filter(is_key_file, inputs)):
        caller.notify(f"Recorded by hash alone, being named like a file of secrets: {secret}")
    return list(inputs.values())


async def _unrecorded(db: Database, path: str, name: str, room: int, command: Command | None) -> Input | None:
    """A file of which no change is on record since the command began. None if that command wrote it."""
    with files.open_regular(path) as file:
        status = os.fstat(file.fileno())
        if command and status.st_mtime > command.began_at.timestamp() - TICK_SECONDS and status.st_size > room:
            is_output = command.ended_at is None or status.st_mtime <= command.ended_at.timestamp()
            return None if is_output else Input(name, None, None, is_kept=False)
        if status.st_size > room:
            digest = await asyncio.to_thread(hashlib.file_digest, file, "sha256")
            return Input(name, digest.hexdigest(), status.st_size, is_kept=False)
        stored = await objects.put(db, file.read, "application/octet-stream", Path(path).name)
        return Input(name, stored.hash, stored.size, is_kept=True)


def _require_input(reach: Reach | None, name: str) -> str:
    path = reach.place(reach.folder, storable(name)) if reach else None
    if path is None or not names.is_file(path):
        raise KjError(
            f"the input {name} is not a file in the context's folder or workspace", "name it from that folder"
        )
    return path
