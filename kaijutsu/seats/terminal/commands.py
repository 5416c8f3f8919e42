"""What a colon runs: a verb, or after `:!` a command of the person's own."""

import asyncio
import re
import socket
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any

from rich.table import Table as Grid

from kaijutsu.cluster.home import Home
from kaijutsu.host import bash
from kaijutsu.host.output import Output
from kaijutsu.seats.terminal.ink import ACCENT, BAD, GOOD, QUIET, Lines, drawn, ink
from kaijutsu.types.calls import Answer, Display, Table, Verbatim
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.text import uncoloured
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Side
from kaijutsu.verbs.dispatch import answer, wants_input
from kaijutsu.verbs.parse import (
    Help,
    Named,
    arg_of,
    find_verb,
    parse_arguments,
    split_line,
    take_presets,
    without_switches,
)

_MOST_SECONDS = 4 * 3600
# Given no context, these take the folder's latest, which need not be the one on the screen.
_OF_THE_LATEST = ("diff", "rewind", "undo")
_DIFF_STYLES = {"+": GOOD, "-": BAD, "@": ACCENT}


def words_of(caller: Caller, line: str, folder: str | None = None) -> list[str]:
    """A verb's words, with "." for its context if that is all they lack. `folder` is that context's."""
    try:
        words = split_line(line)
    except ValueError as error:
        raise UsageError(f"that is not a command: {str(error).lower()}", "quote it as in a shell") from error
    if wants_input(words):
        raise UsageError('there is no input for "-" to read here', "give the text itself, in quotes")
    named = _named(caller, words)
    if folder and not isinstance(named, Help) and named.verb.name == "blame":
        path = parse_arguments(named.verb, named.words)["path"]
        return [*words[:-1], str(Path(folder, path))] if words[-1] == path and path[:1] != "~" else words
    if not isinstance(named, Help) and named.verb.name == "try":
        flags = parse_arguments(named.verb, take_presets(named.words)[0])
        at = words.index("try") + 1
        is_chosen = flags["context"] or flags["resume"] or flags["rejoin"]
        return words if is_chosen else [*words[:at], "--context", ".", *words[at:]]
    if isinstance(named, Help) or not named.verb.parameters or not arg_of(named.verb.parameters[0]).is_context:
        return words
    given = take_presets(named.words)[0]
    try:
        arguments = parse_arguments(named.verb, given)
        lacks_context = named.verb.name in _OF_THE_LATEST and arguments["context"] is None
    except UsageError:
        parse_arguments(named.verb, [".", *given])
        lacks_context = True
    if lacks_context:
        words.insert(words.index(named.verb.name.split()[-1]) + 1, ".")
    return words


def rewind_in(caller: Caller, words: list[str]) -> dict[str, Any] | None:
    """The arguments of a `rewind`, which moves the chat. None for any other verb, or for its help."""
    named = _named(caller, words)
    if isinstance(named, Help) or named.verb.name != "rewind" or "--json" in words:
        return None
    return parse_arguments(named.verb, named.words)


def heir_in(kept: Answer) -> str | None:
    """The context that `attempt keep` says to go on in."""
    found = isinstance(kept.display, str) and re.search(r"goes on in (.+): `kj run --continue`$", kept.display)
    return found[1] if found else None


async def run_verb(
    caller: Caller,
    words: list[str],
    context_id: str | None,
    lent: Callable[[], AbstractAsyncContextManager[None]],
    folder: str | None = None,
) -> Answer:
    """One that needs a terminal is lent this one, and is started in `folder`."""
    environ = {**caller.environ, "KJ_CONTEXT": context_id or ""}
    named = _named(caller, words)
    if isinstance(named, Help) or named.verb.side is Side.KERNEL:
        async with Caller(Home.from_environment(environ), caller.nouns, environ, caller.notify, lambda: "") as here:
            return await answer(words, "", here)
    if named.verb.name == "chat":
        raise UsageError("this is the chat", "use `:go CONTEXT` or `:new`")
    async with lent():
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", "kaijutsu.cli", *words, env=environ, cwd=folder
        )
        await process.wait()
    return Answer()


async def run_shell(command: str, folder: str, environ: Mapping[str, str], show: Callable[[str], None]) -> str:
    """The session as the model is to read it. It is the person's own command, so no gate stands before it."""
    if not command.strip():
        raise UsageError("there is no command", "write it like :!git status")
    output, shown = Output(lambda _: None), command.strip().replace("\n", "\n> ")

    def write(chunk: bytes) -> None:
        output.write(chunk)
        show(uncoloured(chunk[-4000:].decode(errors="replace")))

    async with bash.standing_by(folder, {**environ, "PAGER": "cat", "GIT_PAGER": "cat"}) as shell:
        code = await shell.run(command, write, _MOST_SECONDS)
    ending = "" if code == 0 else "\n[Stopped after four hours]" if code is None else f"\n[Exit code {code}]"
    printed = (uncoloured(output.text()).rstrip("\n") + ending).lstrip("\n")
    return f"I ran this myself, in {folder} on {socket.gethostname()}:\n$ {shown}\n{printed}"


def folder_for(cwd: str | None) -> str:
    """The context's folder, if this machine has it."""
    return cwd if cwd and Path(cwd).is_dir() else str(Path.cwd())


def displayed(display: Display, width: int) -> Lines:
    if isinstance(display, Verbatim) and display.is_diff:
        return _coloured(display.text)
    if not isinstance(display, Table):
        text = (display.text if isinstance(display, Verbatim) else display).rstrip("\n")
        return [ink(line) for line in text.split("\n")] if text else []
    if not display.rows:
        return [ink((display.if_empty, QUIET))]
    grid = Grid(box=None, pad_edge=False, header_style=QUIET)
    for column in display.columns:
        grid.add_column(ink(column.upper()), overflow="fold", no_wrap=column == "id")
    for row in display.rows:
        grid.add_row(*map(ink, row))
    return drawn(grid, width)


def _coloured(patch: str) -> Lines:
    lines, is_in_hunk = [], False
    for line in patch.removesuffix("\n").split("\n"):
        is_in_hunk = line.startswith("@@") or (is_in_hunk and not line.startswith("diff "))
        heading = "bold" if line.startswith("diff ") else QUIET
        lines.append(ink((line.removesuffix("\r"), _DIFF_STYLES.get(line[:1], "") if is_in_hunk else heading)))
    return lines


def _named(caller: Caller, words: list[str]) -> Named | Help:
    try:
        return find_verb(caller.nouns, without_switches(words))
    except KjError as error:
        if words[0] in caller.nouns:
            raise
        raise UsageError(error.message, f"{error.hint}\nto send text that starts with a colon, type two") from error
