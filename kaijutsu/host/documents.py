"""The text of a PDF by page and of a notebook by cell. Each is read in a child process, since its cost is unknown."""

import io
import logging
import re
from collections.abc import Callable

import msgspec
from msgspec import Struct

from kaijutsu.types.errors import KjError
from kaijutsu.types.text import decode, storable, uncoloured

LARGEST_NOTEBOOK = 32 * 1024 * 1024
_LONGEST_OUTPUT = 2000


class _Output(Struct):
    text: str | list[str] = ""
    data: dict[str, object] = {}
    traceback: list[str] = []
    ename: str = ""
    evalue: str = ""


class _Cell(Struct):
    cell_type: str
    source: str | list[str] = ""
    outputs: list[_Output] = []


class _Notebook(Struct):
    cells: list[_Cell]


def is_pdf(raw: bytes) -> bool:
    return raw.startswith(b"%PDF-")


def pages(raw: bytes, offset: int, limit: int, room: int) -> str:
    import pypdf

    # It warns of each flaw that it gets past.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        found = pypdf.PdfReader(io.BytesIO(raw)).pages

        def page(number: int) -> str:
            text = found[number - 1].extract_text().strip()
            return f"[page {number}]\n{text or '[It has no text, and may be a scan.]'}"

        return _in_turn(page, len(found), "page", offset, limit, room)
    except pypdf.errors.FileNotDecryptedError as error:
        raise KjError("the PDF needs a password", "ask for a copy without one") from error
    except MemoryError:
        raise
    # A damaged file can make it raise almost anything.
    except Exception as error:
        raise KjError(f"the PDF cannot be read: {error}", "try pdftotext in the shell") from error


def _cells_in(text: str) -> list[_Cell] | None:
    try:
        return msgspec.json.decode(text, type=_Notebook).cells
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None


def is_notebook(text: str) -> bool:
    return _cells_in(text) is not None


def code_of(raw: bytes) -> str:
    """A notebook's code cells, as one script."""
    found = _cells_in(decode(raw, "replace")) or []
    return "\n".join("".join(cell.source) for cell in found if cell.cell_type == "code")


def cells(raw: bytes, offset: int, limit: int, room: int) -> str | None:
    """None if it is no notebook, as in the middle of a merge."""
    if (found := _cells_in(decode(raw))) is None:
        return None

    def cell(number: int) -> str:
        one = found[number - 1]
        return "\n".join([f"[cell {number}, {one.cell_type}]", "".join(one.source), *map(_output, one.outputs)])

    return _in_turn(cell, len(found), "cell", offset, limit, room)


def _output(output: _Output) -> str:
    plain = output.data.get("text/plain", output.text)
    text = "".join(map(str, plain)) if isinstance(plain, list) else str(plain)
    text = text or "\n".join(output.traceback) or ": ".join(filter(None, [output.ename, output.evalue]))
    # A progress bar reads as it was left.
    text = re.sub(r"(?m)^.*\r(?!$)", "", uncoloured(text)).rstrip()
    if (extra := len(text) - _LONGEST_OUTPUT) > 0:
        text = f"{text[: _LONGEST_OUTPUT // 2]}\n[{extra} characters are left out]\n{text[-_LONGEST_OUTPUT // 2 :]}"
    unseen = ", ".join(kind for kind in output.data if kind != "text/plain")
    return f"[output{f'; not shown: {unseen}' if unseen else ''}]\n{text}".rstrip()


def _in_turn(part: Callable[[int], str], count: int, noun: str, offset: int, limit: int, room: int) -> str:
    """As many whole parts as there is room for. Only a first one that is too long by itself is cut."""
    shown: list[str] = []
    for number in range(offset, min(offset + limit, count + 1)):
        if len(text := part(number)) > room and shown:
            break
        shown.append(
            text if len(text) <= room else f"{text[:room]}\n[Cut here, with {len(text) - room} more characters]"
        )
        if (room := room - len(text)) <= 0:
            break
    if (following := offset + len(shown)) <= count or not shown:
        shown.append(f"[It has {count} {noun}s" + (f"; go on with offset {following}]" if shown else "]"))
    return storable("\n".join(shown))
