"""Changes a notebook's cells by their text, as `read` shows it, and leaves the rest of its JSON as it was written."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from kaijutsu.host.documents import is_notebook
from kaijutsu.host.nearest import nearest_text
from kaijutsu.host.text_file import TextFile, lines_of
from kaijutsu.types.errors import KjError

_BETWEEN = re.compile(r"[\s,:]*")
# An escaped quote, or the end of one of a cell's lines.
_SIGN_OF_JSON = re.compile(r'\\"|\\n",')
_DECODER = json.JSONDecoder()


class _Value(NamedTuple):
    value: object
    start: int
    end: int


def is_named(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def require_whole(before: str, after: str) -> None:
    if is_notebook(before) and not is_notebook(after):
        raise KjError("the change would leave the notebook's JSON broken", "read it with raw: true, and keep it valid")


def with_replaced(file: TextFile, old: str, new: str, every: bool) -> TextFile:
    """Text that is in no cell is looked for in the JSON, and so is text whose replacement is written as JSON."""
    if not is_notebook(file.text):
        return file.with_replaced(old, new, every)
    cells = [(source, _text(source.value)) for source in _sources(file.text)]
    found = [(source, text) for source, text in cells if old in text]
    if not found:
        try:
            return file.with_replaced(old, new, every)
        except KjError as error:
            near = "\n" in old and nearest_text("\n".join(text for _, text in cells), old)
            raise KjError(error.message, near or error.hint) from error
    if _SIGN_OF_JSON.search(new) and old in file.text and is_notebook(file.text.replace(old, new)):
        return file.with_replaced(old, new, every)
    if not every and (len(found) > 1 or found[0][1].find(old) != found[0][1].rfind(old)):
        raise KjError(
            "old_string is in the cells more than once", "give more of the text around it, or set replace_all"
        )
    whole = file.text
    for source, text in reversed(found):
        written = _written_like(whole[source.start : source.end], text.replace(old, new))
        whole = whole[: source.start] + written + whole[source.end :]
    return replace(file, text=whole)


def _text(source: object) -> str:
    return "".join(source) if isinstance(source, list) else str(source)


def _written_like(model: str, text: str) -> str:
    """As one string or as a list of lines, whichever `model` is, and with its indentation."""
    is_escaped = model.isascii() and not _text(json.loads(model)).isascii()
    if model.startswith('"'):
        return json.dumps(text, ensure_ascii=is_escaped)
    inner = model[1:-1]
    opening, closing = inner[: -len(inner.lstrip())], inner[len(inner.rstrip()) :]
    lines = f",{opening or ' '}".join(json.dumps(line, ensure_ascii=is_escaped) for line in lines_of(text))
    return f"[{opening}{lines}{closing}]" if lines else "[]"


def _sources(text: str) -> Iterator[_Value]:
    for cells in _named("cells", text, text.index("{")):
        for cell in _values(text, cells.start):
            yield from _named("source", text, cell.start)


def _named(key: str, text: str, start: int) -> Iterator[_Value]:
    values = _values(text, start)
    return (value for name, value in zip(values, values, strict=True) if name.value == key)


def _values(text: str, start: int) -> Iterator[_Value]:
    """Those of the array that opens at `start`, or an object's keys and values in turn."""
    end = start + 1
    while (gap := _BETWEEN.match(text, end)) and text[gap.end()] not in "]}":
        value, end = _DECODER.raw_decode(text, gap.end())
        yield _Value(value, gap.end(), end)
