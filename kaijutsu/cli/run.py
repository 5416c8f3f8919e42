import os
import re
import secrets
import select
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from kaijutsu.cli import attachments, launch
from kaijutsu.host.environment import toolchain
from kaijutsu.host.sandbox import require_confinement
from kaijutsu.kernel import backends, contexts, turns
from kaijutsu.kernel.database import Database
from kaijutsu.seats.watch import watch
from kaijutsu.types.errors import Code, KjError, Refusal, UsageError
from kaijutsu.types.records import Context, Turn
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.context import model_of
from kaijutsu.verbs.declare import Arg, Effect, ModelRef, Sandbox, Side, verb
from kaijutsu.verbs.turn import Outcome, judge, outcome_of
from kaijutsu.verbs.waiting import warn_if_idle

_INPUT_SECONDS = 3


@verb("run", Effect.WRITE, side=Side.CALLER, show=lambda _: "", judge=judge)
async def run(
    caller: Caller,
    prompt: Annotated[
        Sequence[str], Arg('what to do; @FILE and piped input join it, and "-" waits for that input')
    ] = (),
    *,
    resume: Annotated[bool, Arg("go on in this folder's latest context", flag="--continue")] = False,
    context: Annotated[str | None, Arg("go on in this context", "CONTEXT", is_context=True)] = None,
    model: ModelRef = None,
    sandbox: Sandbox = False,
    plan: Annotated[bool, Arg("let it only read, and reply with a plan")] = False,
    edit: Annotated[bool, Arg("end plan mode; with no prompt, carry out the plan")] = False,
) -> Outcome:
    """Give a coder a job in this folder, and watch it work.

    It starts the kernel if need be, streams the reply, and asks before risky commands. With no terminal
    to ask at, it exits with 3 and prints the command that approves. Ctrl+C stops the turn. With
    --continue or --context and no prompt, it rejoins a turn that is under way.
    """
    if resume and context:
        raise UsageError("--continue and --context each choose the context", "give one of them")
    if edit and (plan or not (resume or context)):
        raise UsageError("--edit goes on from a plan", "use it with --continue or --context, and without --plan")
    text = _whole_prompt(caller, prompt) or ("Carry out the plan." if edit else "")
    if not text and not (resume or context):
        raise UsageError("there is no prompt", 'say what to do: kj run "fix the failing test"')

    await launch.bring_up(caller)
    db = await caller.db()
    # Only what was typed: piped text may come from anyone, and must not pull in files.
    attached, pictures = await attachments.gather(caller, " ".join(prompt))
    text = "\n\n".join([text, *attached])
    if resume or context:
        chosen = await _chosen(caller, context)
        if plan or edit:
            await contexts.set_planning(db, chosen.id, plan)
        turn = await _go_on(db, chosen, model, sandbox, text, pictures)
    elif model or await backends.default_model(db):
        turn = await start_coder(db, Path(caller.folder()).name, model, caller.folder(), text, sandbox, pictures, plan)
    else:
        raise KjError(
            "no model is configured",
            "export ANTHROPIC_API_KEY, or see `kj backend set --help` and `kj backend default`",
        )
    playing = await contexts.find(db, turn.context_id)
    caller.notify(f"context {turn.context} · {model_of(playing)}" + " · plan mode" * playing.planning)
    await warn_if_idle(caller)
    outcome = await outcome_of(db, await watch(caller, turn))
    if playing.planning and outcome.state == "completed":
        caller.notify(f"To go ahead: kj run --context {shlex.quote(turn.context)} --edit")
    return outcome


async def start_coder(
    db: Database,
    name: str,
    model: str | None,
    cwd: str,
    prompt: str,
    sandbox: bool = False,
    pictures: Sequence[str] = (),
    planning: bool = False,
) -> Turn:
    if sandbox:
        require_confinement(cwd, os.environ)
    stem = re.sub(r"\W+", "-", name).strip("-")[:40] or "coder"
    while True:
        try:
            label = f"{stem}-{secrets.token_hex(2)}"
            return await turns.find(
                db,
                await turns.drive_new(
                    db, label, "coder", model, cwd, sandbox, prompt, pictures, toolchain(os.environ), planning
                ),
            )
        except Refusal as refusal:
            if refusal.code != Code.LABEL_TAKEN:
                raise


async def _chosen(caller: Caller, ref: str | None) -> Context:
    db = await caller.db()
    found = await contexts.find(db, ref) if ref else await contexts.latest_in(db, caller.folder())
    if found is None:
        raise KjError(f"no context has worked in {caller.folder()}", "leave out --continue to start one")
    return found


async def _go_on(
    db: Database, context: Context, model: str | None, sandbox: bool, prompt: str, pictures: Sequence[str]
) -> Turn:
    if not prompt and context.turn_state not in ("queued", "running", "waiting"):
        raise UsageError(
            f"{context.label} has no turn under way", "give a prompt, or read its last reply with `kj wait`"
        )
    if model or sandbox:
        await contexts.change(db, context.id, model, None, sandbox or None)
    await contexts.run_rc(db, context.id, "attach")
    if prompt:
        return await turns.find(db, await turns.drive(db, context.id, prompt, pictures))
    return await turns.latest(db, context.id)


def _whole_prompt(caller: Caller, words: Sequence[str]) -> str:
    must_read = words[-1:] == ["-"]
    typed = " ".join(words[:-1] if must_read else words)
    if must_read or (sys.stdin and not os.isatty(0) and _input_is_coming(caller)):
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
