"""`kj run`. The first request waits for what this imports, so whatever a run may not need yet is imported late."""

import asyncio
import os
import select
import shlex
import sys
from collections.abc import Sequence
from typing import Annotated

from kaijutsu.cli import launch
from kaijutsu.seats.keyboard import Keyboard
from kaijutsu.types.errors import UsageError
from kaijutsu.types.records import Context, Turn
from kaijutsu.verbs import confinement
from kaijutsu.verbs import start as start_verbs
from kaijutsu.verbs import turn as turn_verbs
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, ModelRef, NoSandbox, Sandbox, Side, verb
from kaijutsu.verbs.start import (
    Allow,
    Chosen,
    Edit,
    Folder,
    Money,
    Plan,
    Resume,
    allowed_words,
    check_choice,
    require_prompt,
)
from kaijutsu.verbs.start import start_coder as start_coder
from kaijutsu.verbs.turn import Outcome, judge

_INPUT_SECONDS = 3


@verb("run", Effect.WRITE, side=Side.CALLER, show=lambda _: "", judge=judge)
async def run(
    caller: Caller,
    prompt: Annotated[
        Sequence[str], Arg('what to do, or /COMMAND; @FILE and piped input join it, and "-" waits for that input')
    ] = (),
    *,
    resume: Resume = False,
    context: Chosen = None,
    cwd: Folder = ".",
    model: ModelRef = None,
    sandbox: Sandbox = False,
    no_sandbox: NoSandbox = False,
    plan: Plan = False,
    edit: Edit = False,
    dollars: Money = None,
    allow: Allow = (),
    events: Annotated[bool, Arg("print JSON Lines as it works, ending with the usage, cost and changed files")] = False,
) -> Outcome:
    """Give a coder a job in this folder, and watch it work.

    It starts the kernel if need be, streams the reply, and asks before risky commands. With no terminal
    to ask at, it exits with 3 and prints the command that approves. Ctrl+C stops the turn. With
    --continue or --context and no prompt, it rejoins a turn that is under way. The first time in a folder,
    at a terminal, it offers the sandbox; see `kj trust`.
    """
    check_choice(resume, context, plan, edit)
    allowed_words(allow)
    if events and caller.wants_json:
        raise UsageError("--events and --json each decide what is printed", "give one of them")
    confined = confinement.wanted(sandbox, no_sandbox)
    text = _whole_prompt(caller, prompt)
    require_prompt(text, bool(resume or context))

    is_new = not (resume or context)
    trying_out = [confinement.try_out()] if is_new and confined is not False and not caller.url else []
    await asyncio.gather(launch.reach(caller), *trying_out)
    client = await caller.client()
    if prompt and prompt[0].startswith("/"):
        text = await _with_command(caller, _typed(prompt), text, context, cwd)
    # Only what was typed: piped text may come from anyone, and must not pull in files.
    attached, pictures = await _attachments(caller, " ".join(prompt))
    if confined is None and is_new:
        from kaijutsu.cli.offer import offer_sandbox

        await offer_sandbox(caller, cwd)
    turn = await client.call(
        start_verbs.start,
        "\n\n".join([text, *attached]),
        resume=resume,
        context=context,
        cwd=cwd,
        model=model,
        sandbox=sandbox,
        no_sandbox=no_sandbox,
        plan=plan,
        edit=edit,
        dollars=dollars,
        attach=pictures,
        allow=allow,
        headless=Keyboard.find() is None,
    )
    from kaijutsu.seats.watch import watch
    from kaijutsu.verbs import context as context_verbs

    playing = await client.call(context_verbs.info, turn.context_id)
    modes = " · sandbox" * playing.sandbox + " · plan mode" * playing.planning
    caller.notify(f"context {turn.context} · {context_verbs.model_of(playing)}{modes}")
    outcome = await (_as_events(caller, turn, playing) if events else watch(caller, turn))
    if allow and outcome.ended_at is None:
        await client.call(turn_verbs.leave, turn.id)
        again = shlex.join(["--context", turn.context, *(f"--allow={pattern}" for pattern in allow)])
        caller.notify(f"What --allow allowed ends with this run. To go on with it: kj run {again}")
    if playing.planning and outcome.state == "completed":
        caller.notify(f"To go ahead: kj run --context {shlex.quote(turn.context)} --edit")
    return outcome


async def _attachments(caller: Caller, typed: str) -> tuple[list[str], list[str]]:
    if "@" not in typed:
        return [], []
    from kaijutsu.cli import attachments

    return await attachments.gather(caller, typed)


async def _as_events(caller: Caller, turn: Turn, playing: Context) -> Outcome:
    from kaijutsu.seats import events
    from kaijutsu.seats.watch import watch

    events.begin(turn, playing)
    outcome = await watch(caller, turn, transcript=events.Events())
    await events.end(await caller.client(), outcome)
    return outcome


async def _with_command(caller: Caller, typed: str, text: str, context: str | None, cwd: str) -> str:
    """Puts a command's text in place of what was typed. Piped input follows it, and is no argument."""
    from kaijutsu.verbs import command

    expansion = await (await caller.client()).call(command.expand, typed, context=context, cwd=cwd)
    for caveat in expansion.caveats:
        caller.notify(caveat)
    return expansion.prompt + text.removeprefix(typed)


def _typed(words: Sequence[str]) -> str:
    return " ".join(words[:-1] if words[-1:] == ["-"] else words)


def _whole_prompt(caller: Caller, words: Sequence[str]) -> str:
    must_read, typed = words[-1:] == ["-"], _typed(words)
    if must_read or (not os.isatty(0) and _input_is_coming(caller)):
        return "\n\n".join(part for part in (typed, caller.read_input()) if part.strip())
    return typed.strip() and typed


def _input_is_coming(caller: Caller) -> bool:
    """A program may leave its child an open pipe that it never writes to, and that must not hang."""
    if select.select([0], [], [], _INPUT_SECONDS)[0]:
        return True
    if sys.stderr.isatty():
        caller.notify("Waiting for the piped input.")
        return True
    caller.notify(
        f'Nothing came on standard input in {_INPUT_SECONDS} s, so it is left out; end with "-" to wait for it.'
    )
    return False
