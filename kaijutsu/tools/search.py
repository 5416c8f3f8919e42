"""glob and grep."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from kaijutsu.host import child, ripgrep_program, searching
from kaijutsu.host.lent import LentFolder
from kaijutsu.host.searching import LIMIT_SECONDS, Means, gathered, line_finder
from kaijutsu.host.workspace import within
from kaijutsu.tools import mounts, shares
from kaijutsu.tools.tool import Begin, Intent, Result, Site, Tool, define
from kaijutsu.types.peers import Find
from kaijutsu.types.work import RunStep

__all__ = ["GLOB", "GREP", "LIMIT_SECONDS", "gathered", "in_project", "in_share", "line_finder"]

_Lines = Annotated[int, Meta(ge=0, le=100)]


class _Arguments(Struct, omit_defaults=True):
    pattern: mounts.PathText
    path: mounts.PathText | None = None
    glob: mounts.PathText | None = None
    ignore_case: bool | None = None
    context: _Lines | None = None
    before: _Lines | None = None
    after: _Lines | None = None
    files_only: bool | None = None
    count: bool | None = None
    literal: bool | None = None
    # Of lines in the result. 0 is no limit but the search's own.
    limit: Annotated[int, Meta(ge=0)] | None = None


def _intent(name: str, arguments: dict[str, Any], site: Site) -> Intent:
    if name == "grep" and re.search(r"[\n\r]", str(arguments.get("pattern"))):
        raise ValueError("a pattern is matched against one line at a time; search for one line, and give context")
    given = msgspec.convert(arguments, _Arguments, strict=False)
    located = mounts.locate(given.path or ".", site)
    field = "pattern" if name == "glob" else "glob"
    if (written := getattr(given, field)) and (resolved := _through_links(written, located, site.cwd)):
        given, located = msgspec.structs.replace(given, **{field: resolved}), site.cwd
    options = msgspec.to_builtins(msgspec.structs.replace(given, path=None))
    return Intent(f"{name} {given.pattern} in {located}", options | {"glob": given.glob, "located": located})


def _through_links(glob: str, top: str, project: str) -> str | None:
    """If a glob begins with folders that lead through a link to elsewhere in the project, the glob from its root."""
    if not (within(top, project) and (parts := re.fullmatch(r"([^*?[{!\\]+)/(.+)", glob))):
        return None
    written = os.path.normpath(Path(top, parts[1]))
    real = os.path.realpath(written)
    if real in (written, project) or not within(real, project):
        return None
    return re.sub(r"[*?[\\]|^[!#]", r"\\\g<0>", os.path.relpath(real, project)) + f"/{parts[2]}"


def _glob(path: str, given: _Arguments) -> Find:
    return Find(path, given.pattern, None)


def _grep(path: str, given: _Arguments) -> Find:
    before, after = (given.context or 0 if lines is None else lines for lines in (given.before, given.after))
    pattern = re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", given.pattern) if given.literal else given.pattern
    expression = f"(?i){pattern}" if given.ignore_case else pattern
    return Find(path, given.glob, expression, before, after, bool(given.files_only), bool(given.count))


async def _run(errand: Callable[[str, _Arguments], Find], step: RunStep, site: Site, begin: Begin) -> Result:
    await begin()
    given = msgspec.convert(step.options, _Arguments)
    lines = (await _found(errand(step.options["located"], given), step, site)).split("\n")
    if given.limit and len(lines) > given.limit:
        lines[given.limit :] = [f"[There are more than the {given.limit} asked for.]"]
    return Result("\n".join(lines))


async def _found(find: Find, step: RunStep, site: Site) -> str:
    if shares.is_shared(find.path, site):
        shape = (find.before, find.after, find.files_only, find.count)
        return await shares.find(find.path, find.glob, find.expression, site, *shape)
    if mounts.is_virtual(find.path) and find.expression is not None:
        raw = await mounts.load_virtual(find.path, site)
        return await child.run("the search", searching.in_stored, find, raw, LIMIT_SECONDS, seconds=LIMIT_SECONDS)
    top = str(mounts.planned_path(step))
    private = [path for path in site.home.private if not within(top, path)]
    return await in_project(find, site.cwd, private, list(site.folders))


async def in_project(find: Find, root: str, private: list[str], other_folders: list[str]) -> str:
    means = Means(await ripgrep_program.obtained([root, *other_folders]), LIMIT_SECONDS)
    return await child.run("the search", searching.in_project, find, Path(root), private, means, seconds=means.seconds)


async def in_share(find: Find, folder: LentFolder, mount: str) -> str:
    """On the lender's machine."""
    means = Means(await ripgrep_program.obtained([folder.root]), LIMIT_SECONDS)
    return await child.run("the search", searching.in_share, find, folder, mount, means, seconds=means.seconds)


GLOB = Tool(
    define(
        "glob",
        "List files by a pattern such as *.py or src/**/*.{ts,tsx}, honouring .gitignore.",
        ["pattern"],
        pattern="string",
        path="string",
    ),
    partial(_intent, "glob"),
    partial(mounts.plan_access, "glob", False),
    partial(_run, _glob),
    vet=mounts.vet_read,
    unlisted={"limit": {"type": "integer"}},
)
GREP = Tool(
    define(
        "grep",
        "Find lines by a regular expression, honouring .gitignore.",
        ["pattern"],
        pattern="string",
        path="string",
        glob="string: only files like this",
        ignore_case="boolean",
        context="integer: lines around each match",
        files_only="boolean",
    ),
    partial(_intent, "grep"),
    partial(mounts.plan_access, "grep", False),
    partial(_run, _grep),
    vet=mounts.vet_read,
    unlisted={name: {"type": "integer"} for name in ("before", "after", "limit")}
    | {name: {"type": "boolean"} for name in ("literal", "count")},
)
