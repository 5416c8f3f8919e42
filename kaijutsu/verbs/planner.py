"""Hands the gate what it needs from this machine: the files, the policy, and what each `kj` verb does."""

import glob
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from kaijutsu.cluster.bounded import read_file
from kaijutsu.cluster.home import Home
from kaijutsu.gate.policy import read_policy
from kaijutsu.gate.shell import plan_shell
from kaijutsu.gate.world import KjVerb, World
from kaijutsu.host.workspace import Workspace
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.plans import Consequence, Plan, PolicyRule
from kaijutsu.verbs import NOUNS
from kaijutsu.verbs.declare import Side
from kaijutsu.verbs.parse import Help, find_verb, parse_arguments, take_presets, without_switches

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
    home: Home, source: str, cwd: str, environment: Mapping[str, str], folders: Iterable[str] = ()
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
    home: Home, source: str, cwd: str, environment: Mapping[str, str], folders: Iterable[str] = ()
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
    home: Home, source: str, cwd: str, environment: Mapping[str, str], folders: Iterable[str] = ()
) -> Plan:
    """For a model's command, whose globs or SQL could take for ever to read, or crash a parser."""
    from kaijutsu.host import child

    arguments = (home, source, cwd, dict(environment), list(folders))
    return await child.run("planning the command", plan_command, *arguments, seconds=PLANNING_SECONDS)


async def plan_with_limits(home: Home, source: str, cwd: str, environment: Mapping[str, str]) -> Plan:
    return plan_if_quick(home, source, cwd, environment) or await plan_in_child(home, source, cwd, environment)


def kj_verb(argv: Sequence[str]) -> KjVerb | None:
    """What a `kj` command line would do, by its verb's own declaration."""
    words = without_switches(argv)
    try:
        named = Help("") if words == ["--version"] else find_verb(NOUNS, words)
        if isinstance(named, Help):
            return KjVerb("help", "read")
        words, presets = take_presets(named.words)
        arguments = parse_arguments(named.verb, words)
    except UsageError:
        return None
    verb, teamwork = named.verb, named.verb.teamwork
    if verb.side is Side.CALLER:
        return None
    effect: Consequence = verb.effect(arguments).value
    # A preset could set any flag.
    if presets and verb.effect_varies and effect == "read":
        effect = "write"
    if teamwork is None or any(presets or arguments[flag] for flag in teamwork.unless):
        return KjVerb(verb.name, effect)
    return KjVerb(verb.name, effect, True, arguments.get(teamwork.on or ""), arguments.get(teamwork.creates or ""))
