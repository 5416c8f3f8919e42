"""Changes several files by one patch, all or none. Each file passes the gate as a write or an edit of it would."""

import asyncio
import os
import stat
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.host import files, notebooks, patch
from kaijutsu.host.text_file import TextFile
from kaijutsu.kernel import checkpoints
from kaijutsu.kernel.work import is_beyond_us
from kaijutsu.tools import change, mounts, shares
from kaijutsu.tools.overflow import fitted, store_in
from kaijutsu.tools.preview import bounded
from kaijutsu.tools.tool import Begin, Intent, Result, Site, Tool, define
from kaijutsu.types.errors import KjError
from kaijutsu.types.plans import Plan, Statement
from kaijutsu.types.records import Preview
from kaijutsu.types.work import PlannedChange, RunStep

_MOST_FILES = 100

_DEFINITION = define(
    "apply_patch",
    "Edit files, all or none. Between *** Begin Patch and *** End Patch: *** Add File: PATH, *** Delete File: PATH, "
    "or *** Update File: PATH and its @@ hunks.",
    ["input"],
    input="string",
)

# By real path: what a file holds, and what it is to hold. None is no file.
_Contents = dict[str, tuple[bytes | None, bytes | None]]


class _Arguments(Struct):
    input: str


class _Touch(Struct, frozen=True):
    """What the patch does to one real path: "edit", "write", "delete", or "move" it away."""

    deed: str
    path: str

    @property
    def tool(self) -> str:
        return "edit" if self.deed == "edit" else "write"


class _Options(Struct):
    touches: list[_Touch]
    # The real path of each that the patch names.
    paths: dict[str, str]


def meant_by_shell(arguments: dict[str, Any]) -> dict[str, Any] | None:
    """This tool's arguments, for a shell call that would only run it as a program in the project's folder."""
    command = arguments.get("command")
    is_meant = isinstance(command, str) and patch.is_command(command) and arguments.get("workdir") in (None, ".")
    return {"input": command} if is_meant else None


def _intent(arguments: dict[str, Any], site: Site) -> Intent:
    text = patch.bare(msgspec.convert(arguments, _Arguments).input)
    touches: list[_Touch] = []
    paths: dict[str, str] = {}
    for section in patch.parse(text):
        here, there = (name and _located(name, site) for name in (section.path, section.moved_to))
        paths |= {name: real for name, real in ((section.path, here), (section.moved_to, there)) if name and real}
        deed = "move" if there and there != here else {"Add": "write", "Delete": "delete"}.get(section.action, "edit")
        # Its real path is that of the file that it leads to, which would be removed instead.
        if deed in ("move", "delete") and Path(site.cwd, section.path).is_symlink():
            raise ValueError(f"{section.path} is a link; move or remove it with a command")
        touches.append(_Touch(deed, paths[section.path]))
        touches += [_Touch("write", there)] if there and deed == "move" else []
    if len(touches := list(dict.fromkeys(touches))) > _MOST_FILES:
        raise ValueError(f"a patch may change up to {_MOST_FILES} files")
    heading = [f"{touch.tool} {touch.path}" for touch in touches]
    return Intent("\n".join([*heading, text]), msgspec.to_builtins(_Options(touches, paths)))


def _located(name: str, site: Site) -> str:
    located = mounts.locate(msgspec.convert(name, mounts.PathText), site)
    if "\n" in located or name.endswith("/"):
        raise ValueError(f"{name} names a folder, or leads to a name with a line break")
    if mounts.is_virtual(located) or shares.is_shared(located, site):
        raise ValueError(f"{name} is not on this machine, and a patch cannot change it; use write")
    return located


def _options(given: dict[str, Any]) -> _Options:
    return msgspec.convert(given, _Options)


async def _vet(intent: Intent, site: Site) -> str | None:
    for path in _options(intent.options).paths.values():
        if objection := await mounts.vet_write(Intent("", {"located": path}), site):
            return objection
    return None


def _plan(intent: Intent, site: Site) -> Plan:
    def statement(touch: _Touch) -> Statement:
        [writing] = mounts.plan_access(touch.tool, True, Intent("", {"located": touch.path}), site).statements
        if touch.deed != "delete":
            return writing
        # As rm does, it asks unless there is a sandbox.
        summary, waiver = writing.summary.replace("writes", "deletes", 1), writing.waiver if site.is_sandboxed else None
        return replace(writing, text=f"delete {touch.path}", summary=summary, effect="destroy", waiver=waiver)

    return Plan([statement(touch) for touch in _options(intent.options).touches])


def _worked_out(source: str, options: _Options) -> tuple[_Contents, dict[str, int]]:
    """Also the mode of each file that is moved, by its new path."""
    before = {path: files.load(Path(path)) for path in options.paths.values()}
    now, modes = dict(before), dict[str, int]()
    for section in patch.parse(source.split("\n", len(options.touches))[-1]):
        path = options.paths[section.path]
        try:
            after = _content(section, now[path])
        except KjError as error:
            raise KjError(f"no file was changed, since in {section.path}, {error.message}", error.hint) from error
        target = options.paths[section.moved_to] if section.moved_to else path
        if target != path and before[path] is not None and before[target] is None:
            modes[target] = Path(path).stat().st_mode
        now[path] = None
        now[target] = after
    if not (changed := {path: (before[path], now[path]) for path in before if before[path] != now[path]}):
        raise KjError("the patch changes nothing")
    return changed, {path: mode for path, mode in modes.items() if now[path] is not None}


def _content(section: patch.Section, raw: bytes | None) -> bytes | None:
    if raw is None and section.action != "Add":
        raise KjError("there is no such file", "find it with glob, or use *** Add File")
    if section.action == "Delete":
        return None
    if section.action == "Update" and not section.chunks:
        return raw
    if (file := TextFile.of(raw or b"")) is None:
        raise KjError("the file is binary", "change it with a command")
    if section.action == "Add":
        return file.rewritten(section.added)
    text = patch.updated(file.text, section.chunks)
    if notebooks.is_named(section.moved_to or section.path):
        notebooks.require_whole(file.text, text)
    return file.encoded(text)


async def _changes(source: str, options: _Options) -> tuple[_Contents, dict[str, int]]:
    for path in options.paths.values():
        if os.path.realpath(path) != path:
            raise KjError(f"{path} has become a link since it was allowed", "try again")
    return await change.in_child("the patch", _worked_out, source, options)


async def _preview(intent: Intent, site: Site) -> Preview:
    try:
        contents, _ = await _changes(intent.source, _options(intent.options))
        each = [await change.preview_of(path, before, after, "changes") for path, (before, after) in contents.items()]
    except (KjError, OSError) as error:
        if is_beyond_us(error):
            raise
        return change.no_preview(error)
    diff = [line for path, one in zip(contents, each, strict=True) for line in (f"=== {path}", one.diff) if line]
    summary = "; ".join(one.summary for one in each)
    return bounded(summary, diff, all(one.is_whole for one in each), any(one.is_destructive for one in each))


async def _run(step: RunStep, site: Site, begin: Begin) -> Result:
    options = _options(step.options)
    contents, modes = await _changes(step.source, options)
    known = [
        await change.require_fresh(site, Path(path), before, needs_reading=_Touch("write", path) in options.touches)
        for path, (before, _) in contents.items()
    ]
    await checkpoints.put_contents(site.db, [raw for both in contents.values() for raw in both if raw is not None])
    await begin(
        change=[
            PlannedChange(path, files.digest(before), files.digest(after), modes.get(path))
            for path, (before, after) in contents.items()
        ]
    )
    changes = {Path(path): both for path, both in contents.items()}
    await asyncio.to_thread(
        files.replace_all, changes, {Path(path): stat.S_IMODE(mode) for path, mode in modes.items()}
    )

    told = [await change.report(mounts.shown(path, site), *both) for path, both in changes.items()]
    [(path, (_, after)), *others] = contents.items()
    seen = {"path": path, "sha256": files.digest(after)} if known[0] and after is not None and not others else {}
    return Result(await fitted("\n".join(told), store_in(site.db)), 0, seen)


def as_file_calls(source: str, options: dict[str, Any]) -> list[tuple[str, str, dict[str, Any]]]:
    """The tool, source and options of the write or the edit that the patch amounts to for each file."""
    given = _options(options)
    text = source.split("\n", len(given.touches))[-1]
    return [(touch.tool, f"{touch.tool} {touch.path}\n{text}", {"located": touch.path}) for touch in given.touches]


TOOL = Tool(_DEFINITION, _intent, _plan, _run, vet=_vet, preview=_preview)
