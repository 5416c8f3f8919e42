"""Gathers all that a context is told of its project as it starts."""

from pathlib import Path

from kaijutsu.cluster.home import Home
from kaijutsu.host import agent_files, skills
from kaijutsu.host.guides import Reading
from kaijutsu.host.project import Project
from kaijutsu.host.survey import survey
from kaijutsu.types.errors import KjError
from kaijutsu.types.guides import Briefing
from kaijutsu.types.text import storable

# How an rc file asks for it.
COMMAND = "kj context guide ."


def gather(home: Home, folder: str | None) -> Briefing:
    """No instruction holds the folder's own path, so that copies of a project share a cached prefix."""
    if folder and not Path(folder).is_dir():
        raise KjError(f"the folder {folder} is gone", "set another with `kj context set --cwd`")
    project = Project.around(folder) if folder else None
    reading = Reading(project, home.private)
    own = reading.own(home.config / "AGENTS.md")
    guides = [reading.of_folder(level) for level in project.levels] if project else []
    agents, unusable = agent_files.described(project) if project else ({}, [])
    found = skills.discover(folder)
    offered = {
        storable(project.name(skill.path) if project else str(skill.path)): skill.description
        for skill in found.found
        if skill.is_for_models
    }
    # An rc script of the user's own may still give guides under these topics, and then neither adds to the other.
    instructions = {
        "own-guide": own,
        "guide": "\n\n".join(filter(None, guides)),
        # Where a script gave the heading and the text apart, the text is withdrawn.
        "guide-text": "",
        "agents": _listed("The project's agents, for the type of delegate:", agents),
        "skills": _listed("When one of these skills fits the job, read its file first.", offered),
    }
    problems = [*reading.problems, *unusable, *found.problems]
    return Briefing(instructions, survey(project, home.git_indexes) if project else None, problems, reading.files)


def _listed(heading: str, described: dict[str, str]) -> str:
    return "\n".join([heading, *(f"- {name}: {about}" for name, about in described.items())]) if described else ""
