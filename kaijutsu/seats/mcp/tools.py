"""The tools that an outside agent is offered. Each is a struct, whose fields are its input."""

import asyncio
import inspect
import json
import shlex
from abc import abstractmethod
from typing import Annotated, Any, ClassVar

import msgspec
from mcp import types
from msgspec import Meta, Struct

from kaijutsu.seats.contexts import endings
from kaijutsu.seats.mcp import guest as seat
from kaijutsu.seats.mcp.guest import Guest, Told
from kaijutsu.seats.mcp.resources import quoted, transcript
from kaijutsu.tools.kj import told
from kaijutsu.types.errors import UsageError
from kaijutsu.types.text import storable
from kaijutsu.verbs import recent as recent_verbs
from kaijutsu.verbs.effects import kj_verb
from kaijutsu.verbs.parse import split_line

Words = Annotated[str, Meta(min_length=1)]
ContextName = Annotated[Words, Meta(description='a label or an id; "." is your own')]
Again = Annotated[bool, Meta(description="ask and run anew, though an identical call has just given its result")]


class _Tool(Struct, forbid_unknown_fields=True):
    hints: ClassVar[types.ToolAnnotations]

    @abstractmethod
    async def run(self, guest: Guest) -> Told: ...


_READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = types.ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_GATED = types.ToolAnnotations(read_only_hint=False, destructive_hint=True)


class Join(_Tool):
    """Take a seat in a context that people and models share, and read its latest blocks. Call it again with `after`
    to catch up. With no context it reads your own, where drift for you arrives."""

    hints = _READS
    context: ContextName = "."
    after: Annotated[int, Meta(ge=0, description="only what changed since this version, from an earlier join")] = 0
    last: Annotated[int, Meta(ge=1, le=1000, description="the most blocks to show")] = 30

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


class Say(_Tool):
    """Write to a context under your own name. It starts no turn, but one that is under way reads it."""

    hints = _ADDS
    context: ContextName
    text: Words

    async def run(self, guest: Guest) -> Told:
        return await _verb(guest, ["say", "--", (await guest.client.context(self.context)).id, _literal(self.text)])


class Drift(_Tool):
    """Send a finding from your own context to another, marked with where it came from. It starts no turn."""

    hints = _ADDS
    to: ContextName
    text: Words

    async def run(self, guest: Guest) -> Told:
        target = await guest.client.context(self.to)
        return await _verb(guest, ["drift", "push", "--", guest.home.id, target.id, _literal(self.text)])


class Search(_Tool):
    """Search all that was said and done in every context, by words and by meaning."""

    hints = _READS
    query: Words
    context: Annotated[str, Meta(description="only in this context")] = ""
    exact: Annotated[bool, Meta(description="find this very text")] = False

    async def run(self, guest: Guest) -> Told:
        flags = [*[f"--context={self.context}"] * bool(self.context), *["--exact"] * self.exact]
        return await _verb(guest, ["search", *flags, "--", self.query])


class Kj(_Tool):
    """Run a kj verb; "help all" lists them, and "." is your own context. For example: context list; context create fix
    --type coder; drive fix --prompt '...'; wait fix; ledger list; ledger allow ID; sql QUERY. One that needs approval
    returns its pending ask at once: make the identical call later for the result."""

    hints = _GATED
    command: Annotated[Words, Meta(description="a verb and its arguments, quoted as in a shell; no pipes or variables")]
    again: Again = False

    async def run(self, guest: Guest) -> Told:
        try:
            words = split_line(self.command)
        except ValueError as error:
            raise UsageError(f"the command cannot be read: {error}", "quote it as in a shell") from error
        return await _verb(guest, words, self.again)


class Shell(_Tool):
    """Run a bash command in your folder on the kernel's machine, through its gate. Plain reads run at once. Anything
    else may return a pending ask: make the identical call later for the result. Each call is a new shell."""

    hints = _GATED
    command: Words
    timeout: Annotated[int, Meta(ge=1, le=4 * 3600, description="seconds after which it is stopped")] = 600
    outside_sandbox: Annotated[bool, Meta(description="ask to run unconfined, if you are in a sandbox")] = False
    again: Again = False
    hosts: Annotated[list[str], Meta(description="in a sandbox, each HOST or HOST:PORT that it must reach")] = []

    async def run(self, guest: Guest) -> Told:
        arguments = {"command": self.command, "timeout": self.timeout, "outside_sandbox": self.outside_sandbox}
        arguments |= {"hosts": self.hosts} if self.hosts else {}
        return await guest.call("shell", json.dumps(arguments), self.again)


TOOLS: dict[str, type[_Tool]] = {tool.__name__.lower(): tool for tool in (Join, Say, Kj, Shell, Search, Drift)}


def definitions() -> list[types.Tool]:
    def define(name: str, tool: type[_Tool]) -> types.Tool:
        schema = msgspec.json.schema_components([tool])[1][tool.__name__]
        del schema["title"], schema["description"]
        description = " ".join((inspect.getdoc(tool) or "").split())
        return types.Tool(name=name, description=description, input_schema=schema, annotations=tool.hints)

    return [define(name, tool) for name, tool in TOOLS.items()]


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


async def _verb(guest: Guest, words: list[str], again: bool = False) -> Told:
    """The gate holds back no verb that only reads, so those take no turn and leave nothing in the agent's context."""
    planned = kj_verb(words)
    if planned is None or planned.effect != "read":
        return await guest.call("kj", json.dumps({"command": shlex.join(words)}), again)
    try:
        async with asyncio.timeout(seat.WAIT_SECONDS):
            result = told(await guest.client.answer(words))
    except TimeoutError:
        return Told("There is no answer yet. Make the same call to go on waiting.", {"state": "running"})
    return Told(result.output or "[No output.]", {"state": "done"}, result.exit_code != 0)
