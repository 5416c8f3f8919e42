"""The start of a report or a table, as text. No other kind of file is ever parsed."""

import csv
import io
import json
from itertools import islice
from pathlib import PurePosixPath

from kaijutsu.host import documents
from kaijutsu.types.artefacts import Preview
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import recognise_any, storable

HEAD_BYTES = 100_000
_ROWS, _COLUMNS, _CELL = 10, 60, 200


def of(path: str, head: bytes, size: int) -> Preview:
    is_cut = size > len(head)
    text = _text(head, is_cut)
    ending = PurePosixPath(path).suffix.lower()
    if ending not in (".csv", ".tsv", ".jsonl", ".ndjson"):
        return Preview(is_cut, text=text)
    try:
        rows = _separated(text, ending) if ending.endswith("sv") else _records(text)
    except (csv.Error, ValueError, RecursionError) as error:
        raise KjError(f"{path} cannot be read as a table: {error}", "save it, and open it yourself") from error
    shown = [[_cell(cell) for cell in row[:_COLUMNS]] + ["…"] * (len(row) > _COLUMNS) for row in rows[: _ROWS + 1]]
    return Preview(is_cut or len(rows) > _ROWS + 1, rows=shown)


def of_notebook(path: str, raw: bytes) -> Preview:
    """Its cells and their outputs, as a model reads them."""
    text = documents.cells(raw, 1, len(raw), 2 * HEAD_BYTES)
    if text is None:
        raise KjError(f"{path} is too large or too damaged to show as a notebook", "save it, and open it yourself")
    return Preview(len(text) > HEAD_BYTES, text=text[:HEAD_BYTES])


def _text(head: bytes, is_cut: bool) -> str:
    # The cut may fall within a character.
    heads = [head[: len(head) - short] for short in range(4 if is_cut else 1)]
    text = next((found.text for each in heads if (found := recognise_any(each))), None)
    text = head.decode(errors="replace") if text is None else text
    return (text.rpartition("\n")[0] or text) if is_cut else text


def _separated(text: str, ending: str) -> list[list[str]]:
    header = text.partition("\n")[0]
    # Where the comma marks decimals, a spreadsheet separates with semicolons.
    delimiter = "\t" if ending == ".tsv" else max(",;\t", key=header.count)
    return list(islice(filter(None, csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)), _ROWS + 2))


def _records(text: str) -> list[list[str]]:
    values = [json.loads(line) for line in islice(filter(str.strip, io.StringIO(text, newline=None)), _ROWS + 1)]
    records = [value if isinstance(value, dict) else {"value": value} for value in values]
    columns = list(dict.fromkeys(name for record in records for name in record))
    cells = [[record.get(name, "") for name in columns] for record in records]
    return [columns, *([c if isinstance(c, str) else json.dumps(c, ensure_ascii=False) for c in row] for row in cells)]


def _cell(text: str) -> str:
    return storable(text if len(text) <= _CELL else f"{text[:_CELL]}…")
