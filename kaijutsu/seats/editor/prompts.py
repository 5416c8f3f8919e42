"""Reads what an editor sends as a prompt."""

import base64
from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

from acp import schema

from kaijutsu.host import images
from kaijutsu.types.errors import UsageError
from kaijutsu.types.text import storable

Part = (
    schema.TextContentBlock
    | schema.ImageContentBlock
    | schema.AudioContentBlock
    | schema.ResourceContentBlock
    | schema.EmbeddedResourceContentBlock
)


def read(parts: Sequence[Part]) -> tuple[str, list[tuple[bytes, str]]]:
    """Its text, and each picture with its type. A mention stays in its sentence, and its file follows the whole."""
    sentence, files, pictures = "", [], []
    for part in parts:
        match part.resource if isinstance(part, schema.EmbeddedResourceContentBlock) else part:
            case schema.TextContentBlock(text=words):
                pass
            case schema.ResourceContentBlock(uri=uri):
                words = _name(uri)
            case schema.TextResourceContents(uri=uri, text=text):
                words = _name(uri)
                files.append(f'<file path="{words}">\n{text}\n</file>')
            case schema.ImageContentBlock(data=data) | schema.BlobResourceContents(blob=data):
                pictures.append(_picture(data))
                continue
            case _:
                raise UsageError("a prompt cannot hold audio", "send text, files or pictures")
        runs_on = sentence[-1:].strip() and words[:1].strip() and words[0] not in ".,;:!?)'"
        sentence += " " * bool(runs_on) + words
    if pictures and not sentence.strip():
        sentence = "Look at this."
    return storable("\n\n".join([sentence, *files])), pictures


def split(text: str) -> tuple[str, str]:
    """What `read` gave, as the person's own words and the files that follow them."""
    words, *files = text.partition('\n\n<file path="')
    return words, "".join(files)


def _name(uri: str) -> str:
    """A file's path, with any lines that were selected."""
    if not uri.startswith("file:///"):
        return uri
    address = urlsplit(uri)
    return unquote(address.path) + f"#{address.fragment}" * bool(address.fragment)


def _picture(encoded: str) -> tuple[bytes, str]:
    try:
        raw = base64.b64decode(encoded)
    except ValueError:
        raw = b""
    if (kind := images.image_type(raw)) and len(raw) <= images.LARGEST:
        return raw, kind
    raise UsageError(
        "an attachment is neither text nor a picture that a model can be shown",
        f"send a PNG, JPEG, GIF or WebP of up to {images.LARGEST >> 20} MiB, or name the file's path",
    )
