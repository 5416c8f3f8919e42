"""What each tool in `offer` does."""

import asyncio
import json
import shlex
from typing import Any, get_args

import msgspec
from mcp import types

from kaijutsu.seats.contexts import endings
from kaijutsu.seats.mcp import guest as seat
from kaijutsu.seats.mcp import offer
from kaijutsu.seats.mcp.guest import Guest, Told
from kaijutsu.seats.mcp.offer import Again as Again
from kaijutsu.seats.mcp.offer import ContextName as ContextName
from kaijutsu.seats.mcp.offer import Words as Words
from kaijutsu.seats.mcp.resources import quoted, transcript
from kaijutsu.tools.kj import told
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.text import storable
from kaijutsu.verbs import NOUNS
from kaijutsu.verbs import recent as recent_verbs
from kaijutsu.verbs.effects import kj_verb
from kaijutsu.verbs.parse import Named, find_verb, parse_arguments, split_line, take_presets, without_switches


class Join(offer.Join):
    async def run(self, guest: Guest) -> Told:
        found = await guest.client.context(self.context)
        await guest.sit(found.id)
        recent = await guest.client.call(recent_verbs.recent, found.id, last=self.last)
        ended = await endings(guest.client, found.id, recent)
        ended = {block: ending for block, ending in ended.items() if ending.version > self.after}
        fresh = [block for block in recent.blocks if block.version > self.after or block.id in ended]
        asks = await guest.client.run(list[dict[str, Any]], "ledger", "list")
        lines = [
            f"You are {guest.home.performer}, in {found.label} at version {recent.version}.",
            transcript(found.id, fresh, recent.has_earlier and len(fresh) == len(recent.blocks), ended)
            or "[Nothing new.]",
            *(
                f"Ask {ask['id'][:8]} by {ask['performer']} waits for {ask['reviewer']}:\n"
                + quoted(ask["source"][:2000])
                for ask in asks
                if ask["tool"] != "result"
                and (ask["context_id"] == found.id or ask["reviewer"] == guest.home.performer)
            ),
        ]
        return Told("\n\n".join(lines), {"context": found.label, "id": found.id, "version": recent.version})


class Say(offer.Say):
    async def run(self, guest: Guest) -> Told:
        return await _verb(guest, ["say", "--", (await guest.client.context(self.context)).id, _literal(self.text)])


class Drift(offer.Drift):
    async def run(self, guest: Guest) -> Told:
        target = await guest.client.context(self.to)
        return await _verb(guest, ["drift", "push", "--", guest.home.id, target.id, _literal(self.text)])


class Search(offer.Search):
    async def run(self, guest: Guest) -> Told:
        flags = [*[f"--context={self.context}"] * bool(self.context), *["--exact"] * self.exact]
        return await _verb(guest, ["search", *flags, "--", self.query])


class Look(offer.Look):
    async def run(self, guest: Guest) -> Told:
        words = _words(self.command)
        if _only_reads(words):
            return await _read(guest, words)
        # A command that is only mistyped is told so.
        if isinstance(named := find_verb(NOUNS, without_switches(words)), Named):
            parse_arguments(named.verb, take_presets(named.words)[0])
        raise KjError("look runs only verbs that read the kernel, so nothing was run", "use the kj tool for this one")


class Kj(offer.Kj):
    async def run(self, guest: Guest) -> Told:
        return await _verb(guest, _words(self.command), self.again)


class Shell(offer.Shell):
    async def run(self, guest: Guest) -> Told:
        arguments = {"command": self.command, "timeout": self.timeout, "outside_sandbox": self.outside_sandbox}
        arguments |= {"hosts": self.hosts} if self.hosts else {}
        return await guest.call("shell", json.dumps(arguments), self.again)


_Tool = Join | Say | Look | Kj | Shell | Search | Drift
TOOLS: dict[str, type[_Tool]] = {tool.__name__.lower(): tool for tool in get_args(_Tool)}


def definitions() -> list[types.Tool]:
    return [types.Tool.model_validate(tool) for tool in offer.definitions()]


async def call(guest: Guest, name: str, arguments: dict[str, Any]) -> Told:
    given = {key: storable(v) if isinstance(v, str) else v for key, v in arguments.items() if v is not None}
    try:
        tool = msgspec.convert(given, TOOLS[name], strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"the input is not valid: {error}", "see the tool's schema") from error
    return await tool.run(guest)


def _literal(text: str) -> str:
    """A lone dash would stand for standard input."""
    return "- " if text == "-" else text


def _words(command: str) -> list[str]:
    try:
        return split_line(command)
    except ValueError as error:
        raise UsageError(f"the command cannot be read: {error}", "quote it as in a shell") from error


def _only_reads(words: list[str]) -> bool:
    planned = kj_verb(words)
    return planned is not None and planned.effect == "read"


async def _verb(guest: Guest, words: list[str], again: bool = False) -> Told:
    if _only_reads(words):
        return await _read(guest, words)
    return await guest.call("kj", json.dumps({"command": shlex.join(words)}), again)


async def _read(guest: Guest, words: list[str]) -> Told:
    """The gate holds back no verb that only reads, so those take no turn and leave nothing in the agent's context."""
    # These read files in any folder and call servers, and the gate would see neither.
    if (planned := kj_verb(words)) and planned.name.startswith("command "):
        raise KjError("commands are for people to call", "read the command's file instead")
    try:
        async with asyncio.timeout(seat.WAIT_SECONDS):
            result = told(await guest.client.answer(words))
    except TimeoutError:
        return Told("There is no answer yet. Make the same call to go on waiting.", {"state": "running"})
    return Told(result.output or "[No output.]", {"state": "done"}, result.exit_code != 0)
