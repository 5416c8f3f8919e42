"""Finds the Markdown files that a person can call as /NAME: commands, in Claude Code's format, and skills."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from kaijutsu.host import front_matter, skills
from kaijutsu.host.project import Project
from kaijutsu.host.prose import Unreadable
from kaijutsu.types.commands import Command
from kaijutsu.types.text import storable

_SHIPPED = Path(__file__).with_name("shipped_commands")


def discover(folder: str | None, config: Path) -> tuple[list[Command], list[str]]:
    """The commands, each under a name of its own, and a sentence on each skill or folder that was left out.

    The user's commands come first, so that a cloned project cannot change what one of them does.
    """
    project, theirs = Project.around(folder) if folder else None, skills.discover(folder)
    own = [config / "commands", Path.home() / ".claude/commands"]
    problems = list(theirs.problems)
    found = [command for place in own for command in _commands_in(place, "user", problems)]
    for level in reversed(project.levels if project else []):
        if (place := level / ".claude/commands") not in own:
            found += _commands_in(place, "project", problems, project)
    found += [
        Command(_as_name(skill.name), skill.description, skill.argument_hint, "skill", str(skill.path))
        for skill in theirs.found
        if skill.is_for_people and storable(str(skill.path)) == str(skill.path)
    ]
    named: dict[str, Command] = {}
    for command in (*found, *_commands_in(_SHIPPED, "shipped", problems)):
        first = named.setdefault(command.name.lower(), command)
        if first.source != command.source and command.source != "shipped":
            longer = f"{command.source}:{command.name}"
            named.setdefault(longer.lower(), replace(command, name=longer))
    return list(named.values()), problems


def _commands_in(place: Path, source: str, problems: list[str], project: Project | None = None) -> Iterator[Command]:
    """`git/commit.md` is /git:commit. With a project, no file is read that lies outside it."""
    for file in _markdown_in(place, problems, project):
        name = _as_name(":".join(file.relative_to(place).with_suffix("").parts))
        command = Command(name, "", "", source, storable(str(file)))
        try:
            if project and not project.holds(file):
                raise Unreadable("it links outside the project")
            if command.path != str(file):
                raise Unreadable("its path is not UTF-8", "rename it")
            document = front_matter.read(file)
            if not document.body:
                raise Unreadable("it has no text")
        except Unreadable as error:
            yield replace(command, description=f"Cannot be used: {error.message}", problem=error.in_one_line)
        else:
            opening = document.body.partition("\n")[0].lstrip("# ")
            yield replace(
                command, description=document.text("description") or opening, hint=document.text("argument-hint")
            )


def _markdown_in(place: Path, problems: list[str], project: Project | None) -> Iterator[Path]:
    """People link folders of commands into their own, so links are followed, each folder once."""

    def leave_out(folder: str, why: str | None) -> None:
        problems.append(storable(f"The commands in {folder} were left out: {why}."))

    def failed(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            leave_out(error.filename, error.strerror)

    seen = set()
    for parent, folders, names in os.walk(place, onerror=failed, followlinks=True):
        real = os.path.realpath(parent)
        if is_outside := project and not project.holds(Path(parent)):
            leave_out(parent, "it links outside the project")
        if is_outside or real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name[0] != ".")
        yield from (Path(parent, name) for name in sorted(names) if name[0] != "." and name.lower().endswith(".md"))


def _as_name(written: str) -> str:
    """One that can be typed after a slash."""
    return re.sub(r"[^\w.:+-]+", "-", written).lstrip(".:+-").rstrip("-") or "unnamed"
