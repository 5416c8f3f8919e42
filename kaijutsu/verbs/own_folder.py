"""Gives a fork a folder of its own. Each function leaves on the stack that it is given the way to remove that."""

import asyncio
import os
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TypeVar

from kaijutsu.checkpoints import copying, manifest, outcome, reporting, set_up, settings, survey
from kaijutsu.checkpoints.ignores import repository_of
from kaijutsu.checkpoints.tracker import NotTracked
from kaijutsu.host.environment import toolchain
from kaijutsu.host.workspace import is_fit, within
from kaijutsu.host.worktrees import Place, Worktree, is_top_with_commit
from kaijutsu.kernel import backends, checkpoints
from kaijutsu.types.checkpoints import History
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Context
from kaijutsu.verbs.caller import Caller

T = TypeVar("T")


async def private_paths(caller: Caller) -> set[str]:
    """The kernel's own folders, and the files that hold keys."""
    keys = [
        key
        for backend in await backends.every(await caller.db())
        for key in (backend.api_key_file, *backend.spare_keys)
    ]
    return {*caller.home.private, *(os.path.realpath(key) for key in keys if key and key.startswith("/"))}


async def catch_up(caller: Caller, folder: Path, private: set[str]) -> str | None:
    """Record what has changed in a folder. Returns why that could not be done, as a clause."""
    in_force = settings.in_force(caller.home)
    if in_force.is_off(str(folder)):
        return "checkpoints are off there"
    try:
        await reporting.catch_up(await caller.db(), caller.home, in_force, str(folder), private)
    except NotTracked as error:
        return error.message
    return None


async def from_last_commit(caller: Caller, undo: AsyncExitStack, parent: Context, label: str) -> str:
    def add() -> Worktree:
        tree = Worktree.add(parent.cwd, label)
        undo.push_async_callback(asyncio.to_thread, tree.delete)
        return tree

    tree = await to_its_end(add)
    if await asyncio.to_thread(tree.home_has_uncommitted_work):
        caller.notify(f"The worktree starts from the last commit, without the uncommitted changes in {tree.home}.")
    if empty := await asyncio.to_thread(tree.unfilled_submodules):
        caller.notify(
            f"These submodules are empty in the worktree: {outcome.named(empty, None)}. "
            "`git submodule update --init` fills them, and --files would bring them along."
        )
    return str(tree.folder)


async def with_files(
    caller: Caller, undo: AsyncExitStack, parent: Context, label: str, before: int | None, sets_up: bool
) -> str:
    private = await private_paths(caller)
    home = fit_to_copy(parent.label, parent.cwd, private)

    def fill() -> tuple[Place, copying.Copied]:
        place = Worktree.add(str(home), label, is_empty=True) if is_top_with_commit(home) else Place.claim(home, label)
        undo.push_async_callback(asyncio.to_thread, place.delete)
        return place, copying.copy(place, private)

    place, copied = await to_its_end(fill)
    # After the copy, so that the record has every change that the copy has.
    unrecorded = await catch_up(caller, home, private)
    told = _caveats(place, copied)
    if before is not None:
        told += await _go_back(caller, place, copied, await past_of(caller, parent, home, before, unrecorded))
    if isinstance(place, Worktree):
        await to_its_end(place.reset_index)
    if sets_up and (command := set_up.command_for(settings.in_force(caller.home), home)):
        # It runs the project's code, which a model may have written.
        is_confined = parent.sandbox or caller.acting or caller.is_visiting
        tools = caller.acting.environment if caller.acting else toolchain(caller.environ)
        caller.notify(f"Setting up with: {command}")
        await set_up.run(command, place.folder, tools, private if is_confined else None)
    await to_its_end(lambda: manifest.write(place, manifest.Manifest(survey.states(place.folder, copied.covered))))
    for sentence in told:
        caller.notify(sentence)
    return str(place.folder)


def fit_to_copy(label: str, cwd: str | None, private: set[str]) -> Path:
    hint = "give it a project's own folder, with `kj context set --cwd`"
    if cwd is None:
        raise KjError(f"{label} has no folder to copy", hint)
    if not is_fit(cwd, os.environ) or any(within(cwd, path) for path in private):
        raise KjError(f"{cwd} is not copied: it holds a home folder, is the kernel's, or is behind a link", hint)
    return Path(cwd)


def _caveats(place: Place, copied: copying.Copied) -> list[str]:
    told = outcome.by_reason("Not copied", copied.missing)
    if names := outcome.named(copied.bare_of_history, None):
        told.append(f"Copied without their git history, which is kept elsewhere: {names}.")
    if (top := repository_of(str(place.folder))) not in (None, place.folder):
        told.append(f"The folder is a plain copy, so git run in it would act on {top}.")
    return told


async def past_of(caller: Caller, parent: Context, home: Path, before: int, unrecorded: str | None) -> History:
    """What has changed in a folder since a prompt. `unrecorded` is what `catch_up` said of it."""
    if unrecorded:
        raise KjError(f"the past of {home} is not known, since {unrecorded}", "leave out --before, or --files")
    since = await checkpoints.folder_history(await caller.db(), parent.id, before, str(home))
    if since.is_expired:
        raise KjError(
            f"the changes since block {before} are older than checkpoints are kept",
            "choose a later prompt, or leave out --files to fork only the conversation",
        )
    return since


async def _go_back(caller: Caller, place: Place, copied: copying.Copied, since: History) -> list[str]:
    left = await copying.reverse(await caller.db(), place, copied, since.changes)
    told = since.problems + outcome.by_reason("Not as it was then", left, str(place.folder))
    if any(change.path.endswith("/.gitignore") for change in since.changes):
        told.append("A .gitignore has changed since then, and what it ignores now was not copied.")
    return told


async def to_its_end(work: Callable[[], T]) -> T:
    """A thread cannot be cancelled, and must not still be writing in a folder while that is removed."""
    task = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(task)
    finally:
        await asyncio.wait([task])
