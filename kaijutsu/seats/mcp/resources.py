"""Contexts and blocks as resources: kj://contexts/CONTEXT, and kj://contexts/CONTEXT/blocks/ID."""

import base64
import re
from collections.abc import Mapping, Sequence
from urllib.parse import unquote

from mcp import types

from kaijutsu.client.base import Client
from kaijutsu.seats.contexts import endings
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.records import Block, TurnChanges
from kaijutsu.verbs import context as context_verbs
from kaijutsu.verbs import recent as recent_verbs

_URI = re.compile(r"kj://contexts/([^/]+)(?:/blocks/([0-9]{1,18}))?")
_PAGE = 200
_BLOCKS = 200
_BLOCK_CHARACTERS = 8000
_MOST_CHARACTERS = 60_000
_MOST_BYTES = 16 * 1024 * 1024

TEMPLATES = [
    types.ResourceTemplate(
        name="context",
        uri_template="kj://contexts/{context}",
        description="A context's latest blocks. Name it by its label or id.",
        mime_type="text/markdown",
    ),
    types.ResourceTemplate(
        name="block",
        uri_template="kj://contexts/{context}/blocks/{block}",
        description="One whole block; for media, its stored bytes.",
    ),
]


def parse(uri: str) -> tuple[str, str | None]:
    if not (match := _URI.fullmatch(uri)):
        raise UsageError(f"{uri} names no resource", "use kj://contexts/CONTEXT or kj://contexts/CONTEXT/blocks/ID")
    return unquote(match[1]), match[2]


async def page(client: Client, cursor: str | None) -> types.ListResourcesResult:
    """In order of id, so that activity between two pages moves nothing."""
    contexts = await client.call(context_verbs.list_contexts)
    rest = sorted((context for context in contexts if context.id > (cursor or "")), key=lambda context: context.id)
    listed = [
        types.Resource(
            uri=f"kj://contexts/{context.id}",
            name=context.label,
            description=context.gist or f"A context of type {context.type}, played by {context.performer}.",
            mime_type="text/markdown",
        )
        for context in rest[:_PAGE]
    ]
    return types.ListResourcesResult(resources=listed, next_cursor=rest[_PAGE - 1].id if rest[_PAGE:] else None)


async def read(client: Client, uri: str) -> types.TextResourceContents | types.BlobResourceContents:
    ref, block_id = parse(uri)
    context = await client.context(ref)
    if block_id is None:
        recent = await client.call(recent_verbs.recent, context.id, last=_BLOCKS)
        text = f"# {context.label}, at version {recent.version}\n\n"
        text += transcript(context.id, recent.blocks, recent.has_earlier, await endings(client, context.id, recent))
        return types.TextResourceContents(uri=uri, mime_type="text/markdown", text=text)
    block = await client.run(Block, "block", "cat", context.id, block_id)
    if block.content_hash is None:
        return types.TextResourceContents(uri=uri, mime_type=block.content_type, text=block.content)
    if (size := (await client.stored(block.content_hash)).size) > _MOST_BYTES:
        raise KjError(f"that block holds {size} bytes, too many to send", f"use `kj cas get {block.content_hash}`")
    raw = bytearray()
    await client.get(block.content_hash, raw.extend)
    return types.BlobResourceContents(uri=uri, mime_type=block.content_type, blob=base64.b64encode(raw).decode())


async def labels(client: Client, prefix: str) -> types.Completion:
    found = [c.label for c in await client.call(context_verbs.list_contexts) if c.label.startswith(prefix)]
    return types.Completion(values=found[:100], total=len(found), has_more=len(found) > 100)


def transcript(
    context_id: str, blocks: Sequence[Block], has_earlier: bool, ended: Mapping[int, TurnChanges] | None = None
) -> str:
    """As many of the last blocks as fit."""
    shown: list[str] = []
    room = _MOST_CHARACTERS
    for block in reversed(blocks):
        if ended and (ending := ended.get(block.id)):
            shown.append(f"## End of turn {ending.turn}\n{quoted(ending.changed)}")
            room -= len(shown[-1])
        if block.kind in ("instruction", "thinking") or block.excluded:
            continue
        if (room := room - len(entry := _entry(context_id, block))) < 0:
            has_earlier = True
            break
        shown.append(entry)
    return "\n\n".join(["[Earlier blocks are left out.]"] * has_earlier + shown[::-1])


def quoted(text: str) -> str:
    """So that nobody's text can pass for another author's heading."""
    return "\n".join(f"> {line}" for line in text.splitlines())


def _entry(context_id: str, block: Block) -> str:
    detail = block.detail or {}
    marks = [block.kind, detail.get("tool"), "from" in detail and f"from {detail['from']}"]
    heading = " ".join(str(mark) for mark in [*marks, block.status != "done" and block.status] if mark)
    lines = [f"## {block.author} ({heading}), block {block.id}"]
    lines += [quoted(block.content[:_BLOCK_CHARACTERS])] if block.content else []
    if block.content_hash or len(block.content) > _BLOCK_CHARACTERS:
        lines.append(f"[The whole is at kj://contexts/{context_id}/blocks/{block.id}]")
    return "\n".join(lines)
