"""Plays replies from a TOML file instead of a model. docs/models.md gives the format."""

import asyncio
import json
import re
import tomllib
from collections.abc import AsyncGenerator
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from kaijutsu.cluster.bounded import read_file
from kaijutsu.music.accompany import accompany
from kaijutsu.types.messages import (
    PartGrew,
    PartKind,
    PartStarted,
    ProviderFault,
    Request,
    Stopped,
    StreamEvent,
    Text,
    ToolResult,
)
from kaijutsu.types.records import Backend
from kaijutsu.types.text import decode


class Call(Struct, frozen=True, forbid_unknown_fields=True):
    tool: str
    input: dict[str, Any] = {}


class Reply(Struct, frozen=True, forbid_unknown_fields=True):
    text: str = ""
    text_after_error: str | None = None
    thinking: str = ""
    calls: list[Call] = []


class Script(Struct, frozen=True, forbid_unknown_fields=True):
    reply: Annotated[list[Reply], Meta(min_length=1)]
    pace: Annotated[float, Meta(ge=0, le=60)] = 0
    repeat: bool = False


def read_script(path: Path) -> Script:
    try:
        return _parsed(path, read_file(path))
    except OSError as error:
        hint = "check its path and permissions, or name another with `kj backend set`"
        raise ProviderFault("permanent", f"the script {path} cannot be read: {error.strerror}", hint) from error


@lru_cache(maxsize=16)
def _parsed(path: Path, raw: bytes) -> Script:
    try:
        script = msgspec.convert(tomllib.loads(decode(raw)), Script)
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise _fault(path, f"is not UTF-8 at line {line}") from error
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise _fault(path, f"is not valid: {error}") from error
    for number, reply in enumerate(script.reply, 1):
        if not (reply.text.strip() or reply.calls):
            raise _fault(path, f"has neither text nor calls in reply {number}")
    return script


async def stream(backend: Backend, request: Request) -> AsyncGenerator[StreamEvent]:
    path = Path(backend.script or "")
    script = read_script(path)
    # The place in the script comes from the request, so a takeover or a fork carries on from it.
    played = len(request.messages) // 2
    if played >= len(script.reply) and not script.repeat:
        raise ProviderFault(
            "permanent",
            f"the script {path} has no reply {played + 1}",
            "add a [[reply]] to it, or move to a real model with `kj context set CONTEXT --model BACKEND/MODEL`",
        )
    reply = script.reply[played % len(script.reply)]
    results = [part for part in request.messages[-1].parts if isinstance(part, ToolResult)]
    text = (any(result.is_error for result in results) and reply.text_after_error) or reply.text
    text = text.replace("{{results}}", "\n".join(result.text.rstrip() for result in results))
    if "{{phrase}}" in text:
        prompt = "\n".join(part.text for part in request.messages[-1].parts if isinstance(part, Text))
        text = text.replace("{{phrase}}", accompany(prompt))

    prose: list[tuple[PartKind, str]] = [("thinking", reply.thinking), ("text", text)]
    for index, (kind, words) in enumerate(prose):
        if words:
            yield PartStarted(index, kind)
            for word in re.findall(r"\s*\S+|\s+", words) if script.pace else [words]:
                yield PartGrew(index, word)
                if script.pace:
                    await asyncio.sleep(script.pace)
    for index, call in enumerate(reply.calls, len(prose)):
        yield PartStarted(index, "tool_call")
        yield PartGrew(index, json.dumps(call.input, ensure_ascii=False, default=str), {"tool": call.tool})
    yield Stopped("tool_use" if reply.calls else "end_turn")


def _fault(path: Path, problem: str) -> ProviderFault:
    return ProviderFault("permanent", f"the script {path} {problem}", 'a script is TOML: [[reply]] then text = "..."')
