"""Works out a settings file's new bytes, and proves that they mean the old settings plus ours."""

import codecs
import copy
from pathlib import Path

from kaijutsu.seats.settings import jsonc, toml
from kaijutsu.seats.settings.programs import Need
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import decode


def merged(path: Path, raw: bytes, needs: list[Need]) -> bytes:
    load, edited = (toml.load, toml.edited) if path.suffix == ".toml" else (jsonc.load, jsonc.edited)
    mark = codecs.BOM_UTF8 * raw.startswith(codecs.BOM_UTF8)
    # A comment in another encoding keeps its bytes.
    text = decode(raw, "surrogateescape")
    newline = "\r\n" if "\r\n" in text else "\n"
    try:
        if b"\0" in raw:
            raise ValueError("it is not UTF-8")
        settings = load(text)
        for edit in [edit for need in needs for edit in need(settings)]:
            text = edited(text, copy.deepcopy(edit), newline)
            copy.deepcopy(edit).apply(settings)
        if load(text) != settings:
            raise ValueError("adding to it would change its other settings")
    except (ValueError, RecursionError) as error:
        raise KjError(
            f"cannot merge into {path}: {error}", "nothing was changed; mend that, or leave out --merge and paste it in"
        ) from error
    return mark + text.encode(errors="surrogateescape")
