"""Finds the agents that a project defines in .claude/agents."""

from pathlib import Path

from kaijutsu.host import front_matter
from kaijutsu.host.project import Project
from kaijutsu.host.prose import Unreadable
from kaijutsu.types.text import storable


def files(project: Project) -> list[Path]:
    """The nearest first."""
    found = (file for level in reversed(project.levels) for file in sorted(level.glob(".claude/agents/[!.]*.md")))
    return [file for file in found if file.name != "README.md"]


def read(project: Project, file: Path) -> front_matter.Document:
    if not project.holds(file):
        raise Unreadable("it links outside the project")
    if (document := front_matter.read(file)).fields is None:
        raise Unreadable("it does not begin with front matter between two lines of ---")
    return document


def described(project: Project) -> tuple[dict[str, str], list[str]]:
    """What each agent is for, by its file's name, and a sentence for each file that could not be used."""
    found: dict[str, str] = {}
    problems = []
    for file in files(project):
        try:
            found.setdefault(storable(file.stem), read(project, file).text("description"))
        except Unreadable as error:
            problems.append(f"The agent {storable(project.name(file))} was left out: {error.in_one_line}.")
    return found, problems
