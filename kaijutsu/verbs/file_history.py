"""Reading what contexts did to files: `kj diff` and `kj blame`."""

import asyncio
import os
from pathlib import Path
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.checkpoints import authors, disk, history, outcome, reversal, settings
from kaijutsu.checkpoints.ignores import repository_of
from kaijutsu.cluster.home import expanded
from kaijutsu.host.workspace import is_fit, within
from kaijutsu.kernel import characters, contexts
from kaijutsu.types.calls import Display, Table, Verbatim
from kaijutsu.types.checkpoints import FileDiff
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.records import Context
from kaijutsu.types.text import decode
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, Arg, Effect, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.start import latest

MaybeContext = Annotated[str | None, Arg("this folder's latest unless given", is_context=True)]
Force = Annotated[bool, Arg("also overwrite what someone else changed, or may have")]


class BlamedLine(Struct, frozen=True):
    line: int
    # These are None where no context is known to have written it.
    context: str | None
    prompt_block: int | None
    model: str | None
    # Someone else was at work in the folder at the time.
    is_unsure: bool
    text: str


async def find_context(caller: Caller, ref: str | None) -> Context:
    if ref is None and caller.acting is None:
        return await _latest_here(caller)
    return await contexts.find(await caller.db(), caller.anchor(".") if ref is None else ref)


async def _latest_here(caller: Caller) -> Context:
    """As git does, it looks in the folders above too, as far as the top of the repository."""
    here = caller.folder(".")
    top = repository_of(here) or here
    for folder in (here, *map(str, Path(here).parents)):
        if within(folder, str(top)) and (found := await contexts.latest_in(await caller.db(), folder)):
            return found
    return await latest.run(caller)


def when_off(caller: Caller, context: Context) -> list[str]:
    is_off = context.cwd and settings.in_force(caller.home).is_off(context.cwd)
    return [f"Checkpoints are off in {context.cwd}, so what commands change there is not known."] if is_off else []


def show_diffs(diffs: list[FileDiff]) -> Display:
    """With no patches, as after --stat, it is a table."""
    if any(diff.patch for diff in diffs):
        return Verbatim("".join(diff.patch for diff in diffs), is_diff=True)
    rows = [(diff.path, diff.change, f"+{diff.added}", f"-{diff.removed}") for diff in diffs]
    return table(("path", "change", "added", "removed"), rows, "No file was changed.")


@verb("diff", Effect.READ, show=show_diffs)
async def diff(
    caller: Caller,
    context: MaybeContext = None,
    other: Annotated[str | None, Arg("show how this one's files differ from the first's", is_context=True)] = None,
    *,
    turn: Annotated[int | None, Arg("only this turn's part; `kj rewind` lists them", "ID", most=LARGEST_ID)] = None,
    stat: Annotated[bool, Arg("list the files, with how many lines each gained and lost")] = False,
) -> list[FileDiff]:
    """Show what a context has changed in its files, by edit or by command, as a patch that `git apply` takes.

    What you or another context changed is left out.
    """
    if other is not None and turn is not None:
        raise UsageError("--turn is of one context", "leave out the second context, or --turn")
    db, found = await caller.db(), await find_context(caller, context)
    past = await history.read(db, found, turn=turn)
    problems = when_off(caller, found) + past.problems
    if other is None:
        diffs = await history.net_effect(db, [change for change in past.changes if change.is_own or turn], found.cwd)
    else:
        second = await history.read(db, await contexts.find(db, other))
        diffs = await history.difference(db, past.changes, second.changes, found.cwd)
        problems += second.problems
    for reason in sorted({diff.skipped for diff in diffs if diff.skipped}):
        problems.append(
            f"No patch, since {reason}: {outcome.named([d.path for d in diffs if d.skipped == reason], None)}."
        )
    if unsure := [diff.path for diff in diffs if diff.is_unsure]:
        problems.append(f"Someone else may have made some of the changes to {outcome.named(unsure, None)}.")
    for problem in dict.fromkeys(problems):
        caller.notify(problem)
    return [replace(diff, patch="") for diff in diffs] if stat else diffs


def _show_blame(lines: list[BlamedLine]) -> Table:
    rows = [
        (each.line, each.context and each.context + "?" * each.is_unsure, each.model, each.prompt_block, each.text)
        for each in lines
    ]
    return table(("line", "context", "model", "prompt", "text"), rows, "The file is empty.")


@verb("blame", Effect.READ, show=_show_blame)
async def blame(caller: Caller, path: Annotated[str, Arg("a text file", "PATH")]) -> list[BlamedLine]:
    """Name the context, model and prompt behind each line of a file.

    A line that no context wrote has none. A "?" marks one that someone else may have written.
    """
    real = await _file_in_reach(caller, path)
    state, raw = await asyncio.to_thread(disk.present, real, reversal.LARGEST)
    if raw is None or b"\0" in raw:
        why = state.skipped or ("it is a folder" if state.is_folder else "it is binary" if raw else "it does not exist")
        raise KjError(f"{path} has no lines, since {why}", "name a text file; the view kj.file_changes covers any path")
    written = await authors.of_lines(await caller.db(), real, raw)
    texts = decode(raw, "replace").split("\n")
    return [
        BlamedLine(n, by.context, by.prompt_block, by.model, by.is_unsure, text.removesuffix("\r"))
        if by
        else BlamedLine(n, None, None, None, False, text.removesuffix("\r"))
        for n, (by, text) in enumerate(zip(written, texts, strict=False), 1)
    ]


async def _file_in_reach(caller: Caller, path: str) -> str:
    """It shows the file's text, so a model gets only its own folder, and a visitor only the folders of contexts.

    An outside agent is a visitor, even where `kj mcp` runs its verbs on the kernel's own machine.
    """
    if "\0" in path:
        raise UsageError("a path cannot hold a NUL", "name a text file")
    given = path if caller.is_visiting else str(expanded(path))
    real = os.path.realpath(given if given.startswith("/") else f"{caller.folder()}/{given}")
    if caller.acting or caller.is_visiting or (await characters.whoami(await caller.db())).kind == "model":
        owners = [caller.acting] if caller.acting else await contexts.every(await caller.db(), with_archived=True)
        is_inside = any(own.cwd and within(real, own.cwd) and is_fit(own.cwd, os.environ) for own in owners)
        if not is_inside or any(within(real, private) for private in caller.home.private):
            raise KjError(f"{path} is outside the folders that you may read", "name a file in a context's folder")
    return real
