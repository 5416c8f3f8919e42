"""Makes what a model is sent of a stored file, whatever its name or its uploader said that it is."""

from kaijutsu.host import images
from kaijutsu.host.text_file import TextFile
from kaijutsu.types.text import storable
from kaijutsu.types.work import ModelCopy

# As a block.
_LONGEST_TEXT = 16 * 1024 * 1024


def of(raw: bytes) -> ModelCopy:
    if images.image_type(raw):
        try:
            return images.model_copy(raw)
        except images.Unreadable as error:
            return not_shown(f"the image cannot be read: {error}")
    if images.is_heic(raw):
        return not_shown(f"it is {images.HEIC}; {images.CONVERT_HEIC}")
    if raw.startswith(b"%PDF-") or (file := TextFile.of(raw)) is None:
        return not_shown(f"it is {len(raw)} bytes, and neither text nor an image")
    if len(raw) > _LONGEST_TEXT:
        return not_shown(f"it is {len(raw)} bytes of text")
    return ModelCopy(storable(file.text) or "[It is empty.]")


def not_shown(reason: str) -> ModelCopy:
    return ModelCopy(f"[It is not shown: {reason}]")
