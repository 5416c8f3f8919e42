"""Servers' tools in the shape of the built-in ones, so that they take the same path through the gate."""

import json
import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct

from kaijutsu.conversation.misfit import misfit
from kaijutsu.conversation.slips import understood
from kaijutsu.gate.reach import Reach
from kaijutsu.host import child
from kaijutsu.host.workspace import Workspace
from kaijutsu.kernel import servers
from kaijutsu.tools.broker import Broker
from kaijutsu.tools.overflow import store_in
from kaijutsu.tools.peers import call_peer
from kaijutsu.tools.tool import Begin, Intent, Result, Site, Tool, define
from kaijutsu.types.messages import ToolDefinition
from kaijutsu.types.plans import Plan, Statement, Waiver
from kaijutsu.types.servers import ServerTool
from kaijutsu.types.text import one_line
from kaijutsu.types.work import RunStep

_CHECK_SECONDS = 2
_MOST_FOUND = 6
_MOST_CHARACTERS = 20_000
_CLAIMS = {"read": "only reads", "write": "destroys nothing", "destroy": "may destroy things"}
_USE_SCHEMA = {"properties": {"name": {"type": "string"}, "input": {"type": "object"}}}


class _Use(Struct):
    name: str
    input: dict[str, Any] | None = None


class _Search(Struct):
    query: str = ""


def unwrap(name: str, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """A call through use_tool is a call of the tool that it names, to the gate, the hooks and the ledger."""
    if name != "use_tool":
        return name, arguments
    try:
        use = msgspec.convert(understood(name, _USE_SCHEMA, arguments), _Use)
    except ValueError as error:
        raise ValueError(f"{error}, and whatever the tool takes belongs inside input") from error
    return use.name, use.input or {}


def served(offered: ServerTool, broker: Broker) -> Tool:
    return Tool(
        ToolDefinition(offered.name, offered.description, offered.schema),
        partial(_intent, offered),
        partial(_plan, offered, broker),
        call_peer if offered.is_peer else partial(call_server, broker),
        vet=partial(_vet, offered),
    )


def _intent(offered: ServerTool, arguments: dict[str, Any], _: Site) -> Intent:
    # Kept as text, since jsonb would reorder it.
    written = json.dumps(arguments, ensure_ascii=False)
    return Intent(
        f"{shlex.join(['mcp', offered.server, offered.own_name])} {written}",
        {"server": offered.server, "tool": offered.own_name, "input": written}
        | ({"peer": True} if offered.is_peer else {}),
    )


async def _vet(offered: ServerTool, intent: Intent, _: Site) -> str | None:
    """Only to spare a reviewer. Whatever this cannot check, or not quickly, the server does."""
    with suppress(child.TooCostly):
        written = intent.options["input"]
        return await child.run("checking the input", misfit, written, offered.schema, seconds=_CHECK_SECONDS)
    return None


def _plan(offered: ServerTool, broker: Broker, intent: Intent, site: Site) -> Plan:
    words = ["mcp", offered.server, offered.own_name]
    summary = f"calls {offered.own_name} on the {'connected client' if offered.is_peer else 'server'} {offered.server}"
    summary += f", which says that it {_CLAIMS[offered.effect]}" if offered.effect in _CLAIMS else ""
    summary += "; a server is outside the sandbox" * site.is_sandboxed
    trusts_reads = not offered.is_peer and broker.config(offered.server).trusts_reads
    is_trusted = trusts_reads and offered.effect == "read" and not site.is_sandboxed
    waiver: Waiver | None = "trusted" if is_trusted else None
    reach = Reach(Workspace(site.cwd, site.environment, site.home.private))
    outside = reach.of_texts(_strings(json.loads(intent.options["input"])))
    return Plan([Statement(shlex.join(words), summary, offered.effect, [*words], words, waiver, outside=outside)])


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


async def call_server(broker: Broker, step: RunStep, site: Site, begin: Begin) -> Result:
    connection = await broker.connect(step.options["server"], step.cwd)
    tool, arguments = step.options["tool"], json.loads(step.options["input"])
    return await connection.call(tool, arguments, await begin(), store_in(site.db), step.cwd, site.question)


def _search_intent(arguments: dict[str, Any], _: Site) -> Intent:
    query = msgspec.convert(arguments, _Search).query[:1000]
    return Intent(f"find_tools {query}", {"query": query})


def _search_plan(intent: Intent, _: Site) -> Plan:
    return Plan([Statement(intent.source, "searches the servers' tools", "read", ["find_tools"], None, "read")])


async def _search(step: RunStep, site: Site, begin: Begin) -> Result:
    await begin()
    query = step.options["query"].strip()
    found = await servers.find_tools(site.db, query, site.context_id)
    lines = [] if found else ["No tool matches those words."]
    for tool in found[:_MOST_FOUND] if query else []:
        described = f"{tool.name}: {tool.description}\ninput: {json.dumps(tool.schema, ensure_ascii=False)}\n"
        if lines and sum(map(len, lines)) + len(described) > _MOST_CHARACTERS:
            break
        lines.append(described[: 2 * _MOST_CHARACTERS])
    others = found[len(lines) :] if found else await servers.find_tools(site.db, "", site.context_id)
    if others:
        names = one_line(", ".join(tool.name for tool in others), _MOST_CHARACTERS // (8 if found and query else 1))
        lines.append(f"Search for one of these names to see its input: {names}")
    return Result("\n".join(lines))


# The kernel writes its definition, which names the servers.
SEARCH = Tool(define("find_tools", "", [], query="string"), _search_intent, _search_plan, _search)
