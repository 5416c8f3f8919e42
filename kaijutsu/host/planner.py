"""Hands the gate what it needs from this machine: the files and the policy.

The verbs are in a higher layer, so each caller passes `kj_verb`, which says what one does.
"""

import glob
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache

from msgspec.structs import replace

from kaijutsu.cluster.bounded import read_file
from kaijutsu.cluster.home import Home
from kaijutsu.gate.policy import read_policy
from kaijutsu.gate.shell import plan_shell
from kaijutsu.gate.world import VerbLookUp, World
from kaijutsu.host.environment import LIBRARIES, library_folders
from kaijutsu.host.project import Project
from kaijutsu.host.workspace import Workspace
from kaijutsu.types.errors import KjError
from kaijutsu.types.plans import Plan, PolicyRule, Statement

PLANNING_SECONDS = 10.0
# The clock is read only between steps, so it is the length of the text that keeps each step short.
_QUICK_SECONDS = 0.1
_QUICK_CHARACTERS = 1000

_read_policy = lru_cache(maxsize=4)(read_policy)


def load_policy(home: Home) -> list[PolicyRule]:
    """Read for each call, so an edit holds at once. Only a file that is absent counts as empty."""
    try:
        return _read_policy(read_file(home.policy), home.policy.name)
    except OSError as error:
        if not os.path.lexists(home.policy):
            return []
        raise KjError(f"cannot read {home.policy}: {error.strerror}", "fix it, or remove it") from error


def plan_command(
    kj_verb: VerbLookUp, home: Home, source: str, cwd: str, environment: Mapping[str, str], folders: Iterable[str] = ()
) -> Plan:

    def world(*more: str) -> World:
        return World(Workspace(cwd, environment, home.private, [*folders, *more]), environment, kj_verb)

    folders = list(folders)
    return _plan(source, cwd, world)


def _plan(source: str, cwd: str, world: Callable[..., World]) -> Plan:
    """`world` takes any folders that are to count as inside the workspace besides."""
    here = world()
    plan = plan_shell(source, here)
    statements = plan.statements
    if any(map(_asks_to_read, statements)) and (project := Project.around(cwd)).top != project.folder:
        # What would pass if the whole repository were the workspace can be allowed with one rule.
        wider = plan_shell(source, world(str(project.top))).statements
        passing = {each.text for each in wider} - {each.text for each in wider if each.waiver != "read"}
        statements = [
            replace(each, family=project.reading) if _asks_to_read(each) and each.text in passing else each
            for each in statements
        ]
    return replace(plan, statements=[*statements, *_own_libraries(here)])


def _asks_to_read(statement: Statement) -> bool:
    return statement.effect == "read" and statement.waiver is None


def _own_libraries(world: World) -> Iterator[Statement]:
    """With one of these in its path, even `ls` may run what a model wrote."""
    for folder in library_folders(world.environment):
        if world.files.holds_own_files(folder):
            words = [LIBRARIES, folder]
            yield Statement(
                f"{LIBRARIES}={folder}", f"loads the workspace's own libraries from {folder}", "read", [*words], words
            )


class _NotQuick(Exception):
    pass


class _ShallowWorkspace(Workspace):
    def matches(self, folder: str, pattern: str) -> list[str] | None:
        # Each level with a wildcard multiplies the folders to list, and links can make them endless.
        if sum(map(glob.has_magic, pattern.split("/"))) > 1:
            raise _NotQuick
        return super().matches(folder, pattern)


def plan_if_quick(
    kj_verb: VerbLookUp, home: Home, source: str, cwd: str, environment: Mapping[str, str], folders: Iterable[str] = ()
) -> Plan | None:
    """An everyday command takes less time to plan than to send to a child. Any other gives None."""
    deadline = time.thread_time() + _QUICK_SECONDS
    characters = 0.0

    def spend(more: float) -> None:
        nonlocal characters
        characters += more
        if characters > _QUICK_CHARACTERS or time.thread_time() > deadline:
            raise _NotQuick

    def world(*more: str) -> World:
        return World(_ShallowWorkspace(cwd, environment, home.private, [*folders, *more]), environment, kj_verb, spend)

    folders = list(folders)
    try:
        spend(len(source))
        return _plan(source, cwd, world)
    except _NotQuick:
        return None


async def plan_in_child(
    kj_verb: VerbLookUp, home: Home, source: str, cwd: str, environment: Mapping[str, str], folders: Iterable[str] = ()
) -> Plan:
    """For a model's command, whose globs or SQL could take for ever to read, or crash a parser."""
    from kaijutsu.host import child

    arguments = (kj_verb, home, source, cwd, dict(environment), list(folders))
    return await child.run("planning the command", plan_command, *arguments, seconds=PLANNING_SECONDS)


async def plan_with_limits(
    kj_verb: VerbLookUp, home: Home, source: str, cwd: str, environment: Mapping[str, str]
) -> Plan:
    command = (kj_verb, home, source, cwd, environment)
    return plan_if_quick(*command) or await plan_in_child(*command)
