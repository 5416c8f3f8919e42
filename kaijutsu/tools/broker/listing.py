"""Turns a server's lists into what the kernel keeps: prompts, and definitions of tools that every provider accepts."""

import hashlib
import json
import re
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from mcp import types

from kaijutsu.conversation.arguments import read_arguments
from kaijutsu.conversation.schemas import is_portable
from kaijutsu.types.errors import KjError
from kaijutsu.types.plans import Consequence
from kaijutsu.types.servers import ListedTool, PromptArgument, ServerPrompt
from kaijutsu.types.text import storable

Page = TypeVar("Page", bound=types.PaginatedResult)

_MOST_PAGES = 200
_LONGEST_NAME = 64
_LONGEST_DESCRIPTION = 4000


async def pages(fetch: Callable[..., Awaitable[Page]], what: str) -> list[Page]:
    found = [await fetch()]
    while cursor := found[-1].next_cursor:
        if len(found) == _MOST_PAGES:
            raise KjError(f"its list of {what} had not ended after {_MOST_PAGES} pages")
        found.append(await fetch(cursor=cursor))
    return found


def describe_prompt(server: str, prompt: types.Prompt) -> ServerPrompt:
    arguments = [
        PromptArgument(storable(each.name), storable(each.description or ""), bool(each.required))
        for each in prompt.arguments or ()
    ]
    description = storable(prompt.description or prompt.title or "")[:_LONGEST_DESCRIPTION]
    return ServerPrompt(server, storable(prompt.name), description, arguments)


def describe(server: str, tools: list[types.Tool]) -> list[ListedTool]:
    """Of two tools with one name the first counts, since a call could not tell them apart."""
    described: dict[str, ListedTool] = {}
    for tool in tools:
        name, schema = model_name(server, tool.name), _schema(tool)
        description = storable(tool.description or tool.title or "")[:_LONGEST_DESCRIPTION]
        definition = json.dumps(
            {"name": name, "description": description, "schema": schema}, ensure_ascii=False, separators=(",", ":")
        )
        described.setdefault(
            name, ListedTool(name, storable(tool.name), _effect(tool), definition, is_portable(schema))
        )
    return list(described.values())


def model_name(server: str, tool: str) -> str:
    """It depends on no other tool, so a name in a loadout or a stored request never comes to mean another."""
    whole = f"mcp__{server}__{tool}"
    plain = re.sub(r"[^a-zA-Z0-9_-]", "_", whole)
    if plain == whole and len(whole) <= _LONGEST_NAME:
        return whole
    return f"{plain[: _LONGEST_NAME - 9]}_{hashlib.sha256(storable(tool).encode()).hexdigest()[:8]}"


def _effect(tool: types.Tool) -> Consequence:
    claims = tool.annotations or types.ToolAnnotations()
    if claims.read_only_hint and not claims.destructive_hint:
        return "read"
    return "unknown" if claims.destructive_hint is None else "destroy" if claims.destructive_hint else "write"


def _schema(tool: types.Tool) -> dict[str, Any]:
    try:
        given = read_arguments(json.dumps(tool.input_schema))
    except ValueError:
        given = {}
    return {"type": "object", "properties": {}} | {key: value for key, value in given.items() if key != "$schema"}
