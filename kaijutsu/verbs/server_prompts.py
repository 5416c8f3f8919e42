"""The prompts of MCP servers, as commands. Only a worker can reach a server, so one is asked to get the text."""

import asyncio
import re
import time
from contextlib import suppress

from kaijutsu.cluster import servers as server_file
from kaijutsu.kernel import servers, turns
from kaijutsu.kernel.database import Database
from kaijutsu.types.commands import Command, Expansion, Invocation
from kaijutsu.types.errors import KjError, Unreachable, UsageError
from kaijutsu.types.servers import ServerConfig, ServerPrompt
from kaijutsu.verbs.caller import Caller

_WORD = re.compile(r"""(?:(?P<name>[^\s="']+)=)?(?:"(?P<a>[^"]*)"(?!\S)|'(?P<b>[^']*)'(?!\S)|(?P<c>\S+))""")
_SERVER = re.compile(r"mcp__(.+?)__|(?:mcp:)*([^:]+):")
_POLL_SECONDS = 0.05
_SPARE_SECONDS = 15
_USUAL_SECONDS = 180


async def discover(caller: Caller, others: list[Command], problems: list[str]) -> dict[Command, ServerPrompt]:
    """Someone who has no server needs no kernel to use their own commands."""
    if not (caller.is_visiting or _configured(caller)):
        return {}
    try:
        prompts = await servers.prompts(await caller.db())
    except Unreachable as error:
        problems.append(f"The prompts of MCP servers were left out: {error.message}.")
        return {}
    taken, found = {command.name.lower() for command in others}, {}
    for prompt in prompts:
        name = re.sub(r"[^\w.:+-]+", "-", f"{prompt.server}:{prompt.name}").lstrip("-")
        while name.lower() in taken:
            name = f"mcp:{name}"
        taken.add(name.lower())
        hint = " ".join(f"<{each.name}>" if each.required else f"[{each.name}]" for each in prompt.arguments)
        found[Command(name, prompt.description, hint, "mcp", "")] = prompt
    return found


async def for_call(
    caller: Caller, called: Invocation, others: list[Command], problems: list[str]
) -> dict[Command, ServerPrompt]:
    """As `discover`, once the server that is named has answered: `kj run` may only just have started it."""
    if not (spelt := _SERVER.match(called.name)):
        return {}
    for config in _configured(caller):
        if config.name.lower() == (spelt[1] or spelt[2]).lower() and not config.disabled:
            with suppress(Unreachable):
                problems += await _until_listed(await caller.db(), config)
    return await discover(caller, others, problems)


async def _until_listed(db: Database, config: ServerConfig) -> list[str]:
    deadline = time.monotonic() + config.startup_seconds + _SPARE_SECONDS
    while time.monotonic() < deadline and await turns.workers(db):
        known = next((server for server in await servers.every(db) if server.name == config.name), None)
        if known and known.state != "starting":
            return [f"The server {known.name} is failing: {known.error}"] if known.error else []
        await asyncio.sleep(_POLL_SECONDS)
    return [f"The server {config.name} has not started. See `kj server list`."]


def is_named(command: Command, prompt: ServerPrompt, called: Invocation) -> bool:
    """The last is how Claude Code spells it."""
    names = (command.name, f"mcp:{command.name}", f"mcp__{prompt.server}__{prompt.name}")
    return called.name.lower() in map(str.lower, names)


async def expand(caller: Caller, command: Command, prompt: ServerPrompt, typed: str, folder: str | None) -> Expansion:
    arguments, db = _arguments(command, prompt, typed), await caller.db()
    if not await turns.workers(db):
        raise KjError(f"/{command.name} needs its server, and no worker is running", "start one with `kj up`")
    limits = [each.startup_seconds + each.seconds for each in _configured(caller) if each.name == prompt.server]
    deadline = time.monotonic() + max(limits, default=_USUAL_SECONDS) + _SPARE_SECONDS
    request, reply, is_late = await servers.request_prompt(db, prompt, arguments, folder), None, False
    while not (reply or is_late):
        await asyncio.sleep(_POLL_SECONDS)
        is_late = time.monotonic() > deadline
        reply = await servers.collect_prompt(db, request, give_up=is_late)
    if reply is None or reply.error:
        cause = reply.error if reply else "no worker answered"
        raise KjError(f"/{command.name} failed: {cause}", "see `kj server list`")
    return Expansion(reply.text, command.name, reply.caveats)


def _configured(caller: Caller) -> list[ServerConfig]:
    return server_file.load(caller.home).entries


def _arguments(command: Command, prompt: ServerPrompt, typed: str) -> dict[str, str]:
    """They are given as NAME=VALUE or in order, and the last takes whatever words are left."""
    names, usage = [each.name for each in prompt.arguments], f"write it like /{command.name} {command.hint}".rstrip()
    given = {word["name"]: _value(word) for word in _WORD.finditer(typed) if word["name"] in names}
    words = [word for word in _WORD.finditer(typed) if word["name"] not in names]
    free = [name for name in names if name not in given]
    if words and not free:
        raise UsageError(f"/{command.name} has no argument for {words[0][0]}", usage)
    given |= {name: word[0] if word["name"] else _value(word) for name, word in zip(free, words, strict=False)}
    if len(words) > len(free):
        rest = typed[words[len(free) - 1].start() :]
        given[free[-1]] = _WORD.sub(lambda word: "" if word["name"] in names else word[0], rest).strip()
    if missing := [each for each in prompt.arguments if each.required and each.name not in given]:
        about = f" ({missing[0].description})" if missing[0].description else ""
        raise UsageError(f"/{command.name} needs {missing[0].name}{about}", usage)
    return given


def _value(word: re.Match[str]) -> str:
    return word["a"] or word["b"] or word["c"] or ""
