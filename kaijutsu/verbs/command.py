"""The commands that a person calls as /NAME. Every seat lists and expands them through these two verbs."""

import asyncio
import difflib
import os
from typing import Annotated

from kaijutsu.host import command_files, command_text
from kaijutsu.host.project import Project
from kaijutsu.kernel import contexts
from kaijutsu.types.calls import Table, Verbatim
from kaijutsu.types.commands import OF_THE_CHAT, Command, Expansion, invocation_in
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.text import one_line
from kaijutsu.verbs import server_prompts
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.display import table

Whose = Annotated[str | None, Arg("use this context's folder", "CONTEXT", is_context=True)]
Where = Annotated[str, Arg("use this folder, on the kernel's machine", "DIR")]

_AS_TEXT = "to send it as it is, put a space before the slash"


def _table(commands: list[Command]) -> Table:
    rows = [(f"/{each.name} {each.hint}".rstrip(), each.source, one_line(each.description, 100)) for each in commands]
    return table(["command", "from", "description"], rows, "")


@verb("command list", Effect.READ, show=_table)
async def list_commands(
    caller: Caller,
    *,
    context: Whose = None,
    cwd: Where = ".",
    quiet: Annotated[bool, Arg("say nothing of skills and folders that cannot be read")] = False,
) -> list[Command]:
    """List the commands and skills that a prompt can start with, as /NAME.

    They are the Markdown files in config/commands, ~/.claude/commands and the project's .claude/commands, and
    the prompts of MCP servers.
    """
    folder = await _folder(caller, context, cwd)
    commands, problems = await asyncio.to_thread(command_files.discover, folder, caller.home.config)
    commands += await server_prompts.discover(caller, commands, problems)
    for problem in () if quiet else problems:
        caller.notify(problem)
    return commands


@verb("command expand", Effect.READ, show=lambda expansion: Verbatim(expansion.prompt + "\n"))
async def expand(
    caller: Caller,
    text: Annotated[str, Arg('such as "/fix 123"; "-" reads standard input', reads_input=True)],
    *,
    context: Whose = None,
    cwd: Where = ".",
) -> Expansion:
    """Print the prompt that /NAME and its arguments stand for. It runs nothing, and other text comes back as it is."""
    if not (called := invocation_in(text)):
        return Expansion(text)
    folder = await _folder(caller, context, cwd)
    commands, problems = await asyncio.to_thread(command_files.discover, folder, caller.home.config)
    named = {f"{each.source}:{each.name}".lower(): each for each in commands}
    named |= {each.name.lower(): each for each in commands}
    if command := named.get(called.name.lower()):
        places = {"CLAUDE_PROJECT_DIR": str(Project.around(folder).top)} if folder else {}
        return await asyncio.to_thread(command_text.expand, command, called.arguments, places)
    prompts = await server_prompts.for_call(caller, called, commands, problems)
    for command, prompt in prompts.items():
        if server_prompts.is_named(command, prompt, called):
            return await server_prompts.expand(caller, command, prompt, called.arguments, folder)
    commands += prompts
    if called.name.lower() in OF_THE_CHAT:
        raise UsageError(f"/{called.name} works only in the chat", f"see `kj command list` and `kj --help`; {_AS_TEXT}")
    # Such as "/tmp is full" and "/index.html is blank".
    if "." in called.name or os.path.lexists(f"/{called.name.rstrip(':')}"):
        return Expansion(text)
    for problem in problems:
        caller.notify(problem)
    near = difflib.get_close_matches(called.name.lower(), [*OF_THE_CHAT, *(each.name for each in commands)], n=1)
    nearest = f"did you mean /{near[0]}?" if near else "`kj command list` has the names;"
    raise UsageError(f"there is no command /{called.name}", f"{nearest} {_AS_TEXT}")


async def _folder(caller: Caller, context: str | None, cwd: str) -> str | None:
    # These verbs read files in any folder, and the gate would not see which.
    if caller.acting:
        raise KjError("commands are for people to call", "read the command's file instead")
    if context:
        return (await contexts.find(await caller.db(), context)).cwd
    return caller.folder(cwd) if caller.has_folder or cwd != "." else None
