"""Those of the chat's own commands that an editor has no button for, and the menu that lists them with the others."""

import asyncio
import os
import sys
import uuid
from collections.abc import Iterable
from pathlib import Path

import msgspec
from acp import schema

from kaijutsu.client.base import Client
from kaijutsu.seats import readouts
from kaijutsu.seats.editor.calls import content_of, fenced
from kaijutsu.seats.editor.diffs import Diffs
from kaijutsu.seats.editor.thread import Update, note
from kaijutsu.types.calls import Display, Table, Verbatim
from kaijutsu.types.checkpoints import FileDiff
from kaijutsu.types.commands import OF_THE_CHAT, Command, Invocation
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.text import visible
from kaijutsu.verbs import context as context_verbs
from kaijutsu.verbs import fork as fork_verbs
from kaijutsu.verbs.context import Described
from kaijutsu.verbs.parse import split_line

# Each with its hint and description. A session is one context, so a command that makes a fork only names it.
OWN = {
    "model": ("[MODEL]", "List the models, or choose one"),
    "plan": ("[JOB]", "Turn plan mode on or off, or plan a job"),
    "diff": ("[--turn ID]", "Show what this context has changed"),
    "undo": ("[--turn ID] [--force]", "Put back the files of the last turn"),
    "rewind": ("[--before BLOCK]", "List the prompts, or go back to before one, files and all"),
    "fork": ("[LABEL]", "Copy this conversation into a new session"),
    "compact": ("", "Make a new session that starts from a summary of this one"),
    "review": ("[RANGE]", "Review the uncommitted work, or a range"),
    "cost": ("", "Show the tokens and the cost so far"),
    "context": ("", "Show what fills the window"),
}


def menu(listed: Iterable[Command]) -> list[schema.AvailableCommand]:
    """As in the chat, a file's command that has a built-in's name is called with its source in front."""
    others = [
        (f"{each.source}:{each.name}" if each.name.lower() in OF_THE_CHAT else each.name, each) for each in listed
    ]
    offered = {name: (each.hint or "anything to add", each.description) for name, each in others} | OWN
    return [
        schema.AvailableCommand(
            name=name,
            description=description,
            input=schema.AvailableCommandInput(schema.UnstructuredCommandInput(hint=hint)) if hint else None,
        )
        for name, (hint, description) in offered.items()
    ]


async def run(client: Client, context: Described, called: Invocation) -> list[Update]:
    name, given = called.name.lower(), called.arguments
    match name, given:
        case "model", "":
            known = [f"{model}  {about}".rstrip() for model, about in (await readouts.models(client)).items()]
            return [
                note("\n".join([f"The model is {context.model or 'not set'}. /model NAME chooses another:", *known]))
            ]
        case "model", _:
            chosen = readouts.whole_name(given, await readouts.models(client)) or given
            return [
                note(f"The model is now {(await client.call(context_verbs.change, context.id, model=chosen)).model}.")
            ]
        case "plan", _:
            await client.call(context_verbs.plan, context.id, off=context.planning and not given)
            return [] if given else [note(f"Plan mode is {'off' if context.planning else 'on'}.")]
        case "diff", _:
            return [await changed_files(client, context, f"diff-{uuid.uuid4()}", "Changed files", _words(given))]
        case "rewind", _:
            answer = await client.answer(["rewind", context.id, *_words(given)])
            if answer.failure:
                raise answer.failure.error()
            return [*map(note, answer.notices), _printed(answer.display)]
        case "undo", _:
            return [await _on_this_machine(context, "undo", context.id, *_words(given))]
        case "review", _:
            return [await _on_this_machine(context, "review", *_words(given))]
        case ("fork", _) | ("compact", ""):
            child = await client.call(fork_verbs.fork, context.id, name=given or None, compact=name == "compact")
            return [
                note(f"Made {child.label}. Open it from the list of sessions to go on there; this one is as it was.")
            ]
        case "cost", "":
            return [note(await readouts.cost(client, context))]
        case "context", "":
            return [note(await readouts.window(client, context))]
    raise UsageError(f"/{name} takes nothing after it", "send it by itself")


async def changed_files(
    client: Client, context: Described, id: str, title: str, words: list[str]
) -> schema.ToolCallStart:
    """`kj diff` as a finished call, which is where the protocol has diffs."""
    answer = await client.answer(["--json", "diff", context.id, *words])
    if answer.failure:
        raise answer.failure.error()
    if not isinstance(answer.display, Verbatim):
        raise UsageError("/diff has no help of its own", "see `kj diff --help`")
    files = msgspec.json.decode(answer.display.text, type=list[FileDiff])
    diffs = Diffs.of_files(context.cwd or "/", files)
    diffs.remarks += [*answer.notices, *["No file was changed."] * (not files)]
    return schema.ToolCallStart(
        tool_call_id=id,
        title=title,
        kind="edit",
        status="completed",
        content=content_of(diffs),
        locations=diffs.locations,
    )


def _words(given: str) -> list[str]:
    try:
        return split_line(given) if given else []
    except ValueError as error:
        raise UsageError(f"that is not a command: {str(error).lower()}", "quote it as in a shell") from error


def _printed(display: Display) -> schema.AgentMessageChunk:
    if isinstance(display, Table):
        rows = [[column.upper() for column in display.columns], *display.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        display = "\n".join(lines) if display.rows else display.if_empty
    text = display.text if isinstance(display, Verbatim) else display
    return schema.AgentMessageChunk(content=fenced(visible(text)).content, message_id=str(uuid.uuid4()))


async def _on_this_machine(context: Described, *words: str) -> schema.AgentMessageChunk:
    """A verb that works in the caller's folder. This process's own streams are the editor's, so it gets another."""
    if not (context.cwd and Path(context.cwd).is_dir()):
        raise KjError(f"/{words[0]} needs the context's folder, which is not on this machine", "run it where that is")
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "kaijutsu.cli", *words),
        cwd=context.cwd,
        env=os.environ | {"KJ_CONTEXT": context.id},
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    try:
        output, _ = await process.communicate()
    finally:
        if process.returncode is None:
            process.terminate()
            await process.wait()
    return _printed(output.decode(errors="replace"))
