"""Finds skills: folders with a SKILL.md, which a model reads when the job calls for it."""

import os
from pathlib import Path

from msgspec import Struct

from kaijutsu.host import front_matter
from kaijutsu.host.project import PROSE, Project
from kaijutsu.host.prose import Unreadable
from kaijutsu.types.text import storable

_PLACES = (".agents/skills", ".claude/skills")


class Skill(Struct, frozen=True):
    name: str
    description: str
    # Of its SKILL.md, in full.
    path: Path
    argument_hint: str = ""
    # Whether a model is told of it, and whether a person's menu lists it.
    is_for_models: bool = True
    is_for_people: bool = True


class Skills(Struct, frozen=True):
    found: list[Skill]
    # A sentence for each file that could not be used.
    problems: list[str]


def discover(folder: str | Path | None) -> Skills:
    """The folder's, then those above it in its repository, then the user's. The first of a name hides the others."""
    project, home = Project.around(folder) if folder else None, Path.home()
    found: dict[str, Skill] = {}
    problems = []
    for base in dict.fromkeys([*reversed(project.levels if project else []), home]):
        for file in (file for place in _PLACES for file in _files(base / place)):
            try:
                if project and base != home and not project.holds(file):
                    raise Unreadable("it links outside the project")
                skill = _read(file)
                found.setdefault(skill.name, skill)
            except Unreadable as error:
                name = storable(project.name(file) if project else str(file))
                problems.append(f"The skill {name} was left out: {error.in_one_line}.")
    return Skills([*found.values()], problems)


def is_prose_of_one(folder: str, path: Path) -> bool:
    """Whether a real path is a text in a skill that models are told to read, and that none could have planted."""
    project = Project.around(folder)
    if path.suffix.lower() not in PROSE:
        return False
    return any(
        skill.is_for_models
        and not skill.path.is_relative_to(project.folder)
        and path.is_relative_to(os.path.realpath(skill.path.parent))
        and (project.holds(path) or not skill.path.is_relative_to(project.top))
        for skill in discover(folder).found
    )


def _files(place: Path) -> list[Path]:
    folders = sorted(place.glob("[!.]*")) if os.access(place, os.R_OK) else []
    return [folder / "SKILL.md" for folder in folders if os.path.lexists(folder / "SKILL.md")]


def _read(file: Path) -> Skill:
    document = front_matter.read(file)
    if not (document.fields or document.body):
        raise Unreadable("it is empty")
    opening = " ".join(document.body.partition("\n\n")[0].lstrip("# ").split())
    return Skill(
        document.text("name") or storable(file.parent.name),
        document.text("description") or opening,
        file,
        document.text("argument-hint"),
        is_for_models=not document.flag("disable-model-invocation", False),
        is_for_people=document.flag("user-invocable", True),
    )
