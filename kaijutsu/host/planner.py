"""Hands the gate what it needs from this machine: the files and the policy.

The verbs are in a higher layer, so each caller passes `kj_verb`, which says what one does.
"""

import glob
import os
import time
from collections.abc import Iterable, Mapping
from functools import lru_cache

from kaijutsu.cluster.bounded import read_file
from kaijutsu.cluster.home import Home
from kaijutsu.gate.policy import read_policy
from kaijutsu.gate.shell import plan_shell
from kaijutsu.gate.world import VerbLookUp, World
from kaijutsu.host.workspace import Workspace
from kaijutsu.types.errors import KjError
from kaijutsu.types.plans import Plan, PolicyRule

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
    return plan_shell(source, World(Workspace(cwd, environment, home.private, folders), environment, kj_verb))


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

    try:
        spend(len(source))
        files = _ShallowWorkspace(cwd, environment, home.private, folders)
        return plan_shell(source, World(files, environment, kj_verb, spend))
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
