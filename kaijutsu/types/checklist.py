"""A task as one line of a Markdown checklist, such as "[x] Mend the parser"."""

import re

MARKS = {"open": " ", "in_progress": ">", "done": "x", "cancelled": "-"}
_STATUSES = {mark: status for status, mark in MARKS.items()} | {"": "open", "X": "done", "~": "in_progress"}
_ITEM = re.compile(r"(?:[-*] )?(?:\[([ >xX~-]?)\] ?)?(.*)")


def read_item(line: str) -> tuple[str, str]:
    """Its status and title. With no mark it is open."""
    [(mark, title), *_] = _ITEM.findall(" ".join(line.split()))
    return _STATUSES[mark], title


def write_item(status: str, title: str) -> str:
    return f"[{MARKS[status]}] {title}"
