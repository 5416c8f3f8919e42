"""Reads the agents that a project defines in .claude/agents. Such a file can only narrow what a child may do."""

import re
import textwrap
from pathlib import Path

from msgspec import Struct

from kaijutsu.cluster.bounded import MIB, read_file
from kaijutsu.conversation.aliases import tool_meant
from kaijutsu.types.text import decode, storable

_FOLDER = ".claude/agents"
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)", re.S)
# People write descriptions that no YAML reader takes, so only the top-level keys are looked for.
_FIELD = re.compile(r"""^["']?(\w[\w-]*)["']?[ \t]*:(.*(?:\n(?:[ \t#-].*)?)*)""", re.M)
_TOOL = re.compile(r"([A-Za-z][\w-]*)(\([^)]*\))?")


class Agent(Struct, frozen=True):
    instructions: str
    # None leaves it its parent's.
    tools: list[str] | None
    without: list[str]
    model: str | None
    plans: bool


def find(folder: str, name: str) -> Agent | None:
    """By the name in its front matter, or else by its file's. Raises ValueError if that file cannot be used."""
    top = Path(folder).resolve()
    for file in sorted(top.glob(f"{_FOLDER}/*.md")):
        # A link in a cloned project could lead to any of the user's files.
        if not (file.is_file() and file.resolve().is_relative_to(top)):
            continue
        try:
            fields, body = _read(file)
        except (OSError, ValueError) as error:
            if file.stem == name:
                raise ValueError(f"{_FOLDER}/{file.name} cannot be used: {error}") from error
        else:
            if name in (_word(fields.get("name", "")), file.stem):
                return _agent(fields, body)
    return None


def _read(file: Path) -> tuple[dict[str, str], str]:
    text = storable(re.sub(r"\r\n?", "\n", decode(read_file(file, MIB))))
    if not (front := _FRONT_MATTER.match(text)):
        raise ValueError("it does not begin with front matter between two lines of ---")
    fields = _FIELD.findall(textwrap.dedent(front[1] or ""))
    return {re.sub("[-_]", "", key.lower()): value for key, value in fields}, text[front.end() :].strip()


def _agent(fields: dict[str, str], body: str) -> Agent:
    model, listed = _word(fields.get("model", "")), _plain(fields.get("tools", fields.get("allowedtools", "*")))
    return Agent(
        body,
        None if listed.strip("[]\"' ") == "*" else _bindings(listed),
        [binding.partition(":")[0] for binding in _bindings(_plain(fields.get("disallowedtools", "")))],
        None if model in ("", "inherit") else model,
        _word(fields.get("permissionmode", "")) == "plan",
    )


def _bindings(listed: str) -> list[str]:
    """A tool that Kaijutsu lacks is left out. One that is held to some inputs, as in Bash(git:*), may only read."""
    names = ((name if name.startswith("mcp__") else tool_meant(name), held) for name, held in _TOOL.findall(listed))
    return [name.removesuffix("__") + ":read" * bool(held) for name, held in names if name]


def _plain(value: str) -> str:
    return re.sub(r"(^|\s)#.*", "", value).strip()


def _word(value: str) -> str:
    return _plain(value).strip("\"'")
