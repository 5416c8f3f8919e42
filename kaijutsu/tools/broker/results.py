"""Turns a server's answer into text for the model. What is not text, or is too long, goes to the content store."""

import base64
import json
import re

from mcp import types

from kaijutsu.host import images
from kaijutsu.tools.overflow import fitted
from kaijutsu.tools.tool import Result, Store
from kaijutsu.types.errors import KjError

_MOST_STORED = 50
_MEDIA_TYPE = re.compile(r"[a-z0-9.+-]+/[a-z0-9.+-]+")


async def render(answer: types.CallToolResult, store: Store) -> Result:
    lines: list[str] = []
    detail: dict[str, str] = {}
    stored = 0
    for part in answer.content:
        content = part.resource if isinstance(part, types.EmbeddedResource) else part
        match content:
            case types.TextContent():
                lines.append(content.text)
            case types.TextResourceContents():
                lines.append(f"[{content.uri}]\n{content.text}")
            case types.ResourceLink():
                lines.append(f"[A link to {content.uri}: {content.description or content.name}]")
            case _ if (stored := stored + 1) > _MOST_STORED:
                lines.append(f"[{content.mime_type}, left out: a result keeps {_MOST_STORED} files]")
            case types.BlobResourceContents():
                lines.append(await _file(content.blob, content.mime_type, store, detail))
            case _:
                lines.append(await _file(content.data, content.mime_type, store, detail))
    if answer.structured_content is not None and not any(isinstance(p, types.TextContent) for p in answer.content):
        lines.append(json.dumps(answer.structured_content, ensure_ascii=False))

    # The store keeps only what some block names.
    remark = f"; the image is /v/cas/{detail['image']}" if detail else ""
    return Result(await fitted("\n".join(lines), store, remark), int(answer.is_error), dict(detail))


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
