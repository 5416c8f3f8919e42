"""Turns a server's answer into text for the model. What is not text, or is too long, goes to the content store."""

import base64
import json
import re
from collections.abc import Sequence

from mcp import types

from kaijutsu.host import images
from kaijutsu.tools.overflow import fitted
from kaijutsu.tools.tool import Result, Store
from kaijutsu.types.errors import KjError
from kaijutsu.types.servers import PromptReply
from kaijutsu.types.text import storable

_MOST_STORED = 50
_MEDIA_TYPE = re.compile(r"[a-z0-9.+-]+/[a-z0-9.+-]+")

_Words = types.TextContent | types.TextResourceContents | types.ResourceLink


async def render(answer: types.CallToolResult, store: Store, notes: Sequence[str] = ()) -> Result:
    lines: list[str] = []
    detail: dict[str, str] = {}
    stored = 0
    for part in answer.content:
        content = part.resource if isinstance(part, types.EmbeddedResource) else part
        match content:
            case types.TextContent() | types.TextResourceContents() | types.ResourceLink():
                lines.append(_words(content))
            case _ if (stored := stored + 1) > _MOST_STORED:
                lines.append(f"[{content.mime_type}, left out: a result keeps {_MOST_STORED} files]")
            case types.BlobResourceContents():
                lines.append(await _file(content.blob, content.mime_type, store, detail))
            case _:
                lines.append(await _file(content.data, content.mime_type, store, detail))
    if answer.structured_content is not None and not _is_repeated(answer):
        lines.append(json.dumps(answer.structured_content, ensure_ascii=False))
    lines += notes

    # The store keeps only what some block names.
    remark = f"; the image is /v/cas/{detail['image']}" if detail else ""
    return Result(await fitted("\n".join(lines), store, remark), int(answer.is_error), dict(detail))


def _is_repeated(answer: types.CallToolResult) -> bool:
    """The protocol asks for structured content to be given as text too, and then once is enough."""
    texts = [part.text for part in answer.content if isinstance(part, types.TextContent)]
    structured = answer.structured_content
    if any(_says(text, structured) for text in texts):
        return True
    # The Python SDK wraps what is no object in {"result": ...}, and gives each item of a list as a text of its own.
    if not (texts and isinstance(structured, dict) and structured.keys() == {"result"}):
        return False
    items = structured["result"] if isinstance(structured["result"], list) else [structured["result"]]
    return len(items) == len(texts) and all(map(_says, texts, items))


def _says(text: str, value: object) -> bool:
    try:
        return text == value or bool(json.loads(text) == value)
    except (ValueError, RecursionError):
        return False


def render_prompt(answer: types.GetPromptResult) -> PromptReply:
    """A command stands for one text, so a prompt that is a dialogue says who speaks."""
    is_dialogue = any(message.role != "user" for message in answer.messages)
    parts: list[str] = []
    caveats: list[str] = []
    for message in answer.messages:
        part = message.content
        content = part.resource if isinstance(part, types.EmbeddedResource) else part
        if isinstance(content, _Words):
            parts.append(f"[{message.role}]\n" * is_dialogue + _words(content))
        else:
            caveats.append(storable(f"A prompt is only text, so its {content.mime_type or 'file'} is left out."))
    text = storable("\n\n".join(parts))
    return PromptReply(text, caveats) if text.strip() else PromptReply(error="the server's prompt has no text")


def _words(content: _Words) -> str:
    match content:
        case types.TextContent():
            return content.text
        case types.TextResourceContents():
            return f"[{content.uri}]\n{content.text}"
        case types.ResourceLink():
            return f"[A link to {content.uri}: {content.description or content.name}]"


async def _file(encoded: str, claimed: str | None, store: Store, detail: dict[str, str]) -> str:
    """The first picture is shown with the result. The read tool shows the others."""
    kind = claimed if claimed and _MEDIA_TYPE.fullmatch(claimed) else "application/octet-stream"
    try:
        raw = base64.b64decode(encoded + "==")
        # What is stored as a picture may be sent as one, and a false one would fail every later request.
        picture = images.image_type(raw)
        digest = await store(raw, picture or ("application/octet-stream" if kind.startswith("image/") else kind))
    except (ValueError, KjError) as error:
        return f"[{kind}, which could not be stored: {error}]"
    if picture and len(raw) <= images.LARGEST:
        detail.setdefault("image", digest)
    return f"[{picture or kind}, {len(raw)} bytes, at /v/cas/{digest}]"
