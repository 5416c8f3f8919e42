"""Reads the agents that a project defines in .claude/agents. Such a file can only narrow what a child may do."""

import re

from msgspec import Struct

from kaijutsu.conversation.aliases import tool_meant
from kaijutsu.host import agent_files
from kaijutsu.host.front_matter import Document
from kaijutsu.host.project import Project
from kaijutsu.host.prose import Unreadable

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
    project = Project.around(folder)
    for file in agent_files.files(project):
        try:
            document = agent_files.read(project, file)
        except Unreadable as error:
            if file.stem == name and project.holds(file):
                raise ValueError(f"{project.name(file)} cannot be used: {error.in_one_line}") from error
        else:
            if name in (document.text("name"), file.stem):
                return _agent(document)
    return None


def _agent(document: Document) -> Agent:
    model = document.text("model")
    listed = next((document.text(key) for key in ("tools", "allowed-tools") if document.has(key)), "*")
    return Agent(
        document.body,
        None if listed.strip("[]\"' ") == "*" else _bindings(listed),
        [binding.partition(":")[0] for binding in _bindings(document.text("disallowed-tools"))],
        None if model in ("", "inherit") else model,
        document.text("permission-mode") == "plan",
    )


def _bindings(listed: str) -> list[str]:
    """A tool that Kaijutsu lacks is left out. One that is held to some inputs, as in Bash(git:*), may only read."""
    names = ((name if name.startswith("mcp__") else tool_meant(name), held) for name, held in _TOOL.findall(listed))
    return [name.removesuffix("__") + ":read" * bool(held) for name, held in names if name]
