"""Reads a plan: a Markdown checklist, or a prd.json of prioritised stories."""

import math
import re
import textwrap
from pathlib import Path

import msgspec
from msgspec import Struct

from kaijutsu.types.errors import KjError
from kaijutsu.types.text import decode, storable, uncoloured

_LARGEST = 1024 * 1024
_ITEM = re.compile(r"( *)(?:[-*+]|\d{1,9}[.)]) +\[([ xX]?)\](?: +(.*))?")
_FENCE = re.compile(r"`{3,}(?!.*`)|~{3,}")
_ALMOST = re.compile(r"(?!<!--|`)(?:[^\w\[]|\d)*\[[^\w\]]?[xX]? ?\](?![(\[:])")
_STORIES = 'write it like {"userStories": [{"title": "Add a parser", "priority": 1, "passes": false}]}'


class PlannedTask(Struct, frozen=True):
    title: str
    detail: str = ""
    done: bool = False


class _Story(Struct, rename="camel"):
    title: str | None = None
    description: str | None = None
    acceptance_criteria: list[str] | str | None = None
    steps: list[str] | str | None = None
    notes: str | None = None
    priority: float | None = None
    passes: bool | None = None


class _Prd(Struct, rename="camel"):
    user_stories: list[_Story] = []
    stories: list[_Story] = []


def read_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(_LARGEST + 1)
        if len(raw) > _LARGEST:
            raise KjError(f"the plan {path} is over 1 MiB", "split it into several")
        return decode(raw)
    except OSError as error:
        raise KjError(f"cannot read the plan {path}: {error.strerror}", "name a checklist or a prd.json") from error
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise KjError(f"line {line} of the plan {path} is not UTF-8", "save it as UTF-8") from error


def read_plan(text: str) -> list[PlannedTask]:
    """The tasks, in the order that they are to be done."""
    text = re.sub(r"\r\n?", "\n", storable(text).removeprefix("\ufeff"))
    text = uncoloured(text)
    if fenced := re.fullmatch(r"```(?:json)?\n(\s*\{.*)```", text.strip(), re.S):
        text = fenced[1]
    is_json = re.match(r"\s*(\{|\[\s*\{|//|/\*)", text)
    if not (tasks := _stories(text) if is_json else _checklist(text)):
        raise KjError("the plan has no tasks", _STORIES if is_json else "write each on a line like: - [ ] Add a parser")
    return tasks


def _stories(text: str) -> list[PlannedTask]:
    try:
        read: _Prd | list[_Story] = msgspec.json.decode(text, type=_Prd | list[_Story], strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise KjError(f"the plan is not a valid prd.json: {error}", _STORIES) from error
    stories = [*read.user_stories, *read.stories] if isinstance(read, _Prd) else read
    ranked = sorted(enumerate(stories, 1), key=lambda each: math.inf if each[1].priority is None else each[1].priority)
    return [_story(number, story) for number, story in ranked]


def _story(number: int, story: _Story) -> PlannedTask:
    title = " ".join((story.title or story.description or "").split())
    if not title:
        raise KjError(f"story {number} of the plan has no title", _STORIES)
    parts = [story.title and story.description]
    for heading, listed in (("Acceptance criteria:", story.acceptance_criteria), ("Steps:", story.steps)):
        if listed:
            parts.append("\n- ".join([heading, *([listed] if isinstance(listed, str) else listed)]))
    detail = "\n\n".join(filter(None, [*parts, story.notes]))
    return PlannedTask(storable(title), storable(detail.strip()), bool(story.passes))


def _checklist(text: str) -> list[PlannedTask]:
    """Each outermost checkbox is a task, and all that is indented under it is its detail."""
    items: list[tuple[str, bool, list[str]]] = []
    # Of the task that is being read, and what will close the code or comment that the line is in.
    indent: int | None = None
    closer = None
    for number, line in enumerate(text.split("\n"), 1):
        line = line.expandtabs(4).replace("\xa0", " ").rstrip()
        bare = line.lstrip()
        if indent is not None and (not line or len(line) - len(bare) > indent + 1):
            items[-1][2].append(line)
        elif closer:
            closer = None if (closer in line if closer == "-->" else bare.startswith(closer)) else closer
        elif item := _ITEM.fullmatch(line):
            if not (title := " ".join((item[3] or "").split())):
                raise KjError(f"the task on line {number} of the plan has no title", "say what to do, or remove it")
            indent = len(item[1])
            items.append((title, item[2] in ("x", "X"), []))
        elif _ALMOST.match(bare):
            raise KjError(f"line {number} of the plan is almost a task", "write it like: - [ ] Add a parser")
        else:
            indent, fence = None, _FENCE.match(bare)
            closer = fence[0] if fence else "-->" if bare.startswith("<!--") and "-->" not in bare else None
    if closer:
        raise KjError(f"the plan never closes a block with {closer}", "close it, since it hides the tasks after it")
    return [PlannedTask(title, textwrap.dedent("\n".join(lines)).strip(), done) for title, done, lines in items]
