"""The kernel's half of `kj run`, which is all that a seat needs to begin a job.

`show` and `list_workers` are here for programs that import them from this module.
"""

import os
import re
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from kaijutsu.gate.policy import read_pattern
from kaijutsu.host.environment import toolchain
from kaijutsu.kernel import casts, contexts, turns
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import Code, KjError, Refusal, UsageError
from kaijutsu.types.records import Context, Turn
from kaijutsu.verbs import confinement
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Attached, Effect, ModelRef, NoSandbox, Sandbox, verb
from kaijutsu.verbs.first_run import NO_MODEL_HINT
from kaijutsu.verbs.turn import show as show
from kaijutsu.verbs.turn import show_turn
from kaijutsu.verbs.waiting import warn_if_idle
from kaijutsu.verbs.worker import list_workers as list_workers

Resume = Annotated[bool, Arg("go on in the folder's latest context", flag="--continue")]
Chosen = Annotated[str | None, Arg("go on in this context", "CONTEXT", is_context=True)]
Folder = Annotated[str, Arg("the folder to work in, on the kernel's machine", "DIR")]
Plan = Annotated[bool, Arg("let it only read, and reply with a plan")]
Edit = Annotated[bool, Arg("end plan mode; with no prompt, carry out the plan")]
Money = Annotated[float | None, Arg("the context's budget in US dollars, its children included", "DOLLARS", "--money")]
Allow = Annotated[Sequence[str], Arg("allow commands that begin with these words, for this run alone", "PATTERN")]


def allowed_words(patterns: Sequence[str]) -> list[list[str]]:
    hint = 'give it once for each command, as in --allow make --allow "npm test"'
    try:
        allowed = [read_pattern("allow", pattern) for pattern in patterns]
    except ValueError as error:
        raise UsageError(f"--allow: {error}", hint) from error
    # Other agents take Bash(make) and make,ls. Here they would silently allow nothing.
    if odd := [words[0] for words in allowed if re.search("[(,]", words[0])]:
        raise UsageError(f"--allow: {odd[0]!r} is not a program's name", hint)
    return allowed


def check_choice(resume: bool, context: str | None, plan: bool, edit: bool) -> None:
    if resume and context:
        raise UsageError("--continue and --context each choose the context", "give one of them")
    if edit and (plan or not (resume or context)):
        raise UsageError("--edit goes on from a plan", "use it with --continue or --context, and without --plan")


def require_prompt(prompt: str, goes_on: bool) -> None:
    if not (prompt or goes_on):
        raise UsageError("there is no prompt", 'say what to do: kj run "fix the failing test"')


@verb("start", Effect.WRITE, show=show_turn)
async def start(
    caller: Caller,
    prompt: Annotated[str, Arg('what to do; "-" reads standard input', reads_input=True)] = "",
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
    attach: Attached = (),
    allow: Allow = (),
    headless: Annotated[bool, Arg("nobody is there to answer, so let the model put no question")] = False,
) -> Turn:
    """Give a coder a job in a folder, as `kj run` does, and return at once."""
    check_choice(resume, context, plan, edit)
    require_prompt(prompt, bool(resume or context))
    confined, allowed = confinement.wanted(sandbox, no_sandbox), allowed_words(allow)
    db, prompt = await caller.db(), prompt or ("Carry out the plan." if edit else "")
    if resume or context:
        chosen = context or (await latest.run(caller, cwd=cwd)).id
        try:
            started = await turns.go_on(
                db,
                chosen,
                prompt or None,
                model=model or None,
                sandbox=confined,
                planning=plan if plan or edit else None,
                dollars=dollars,
                attachments=attach,
                allow=allowed,
                headless=headless,
            )
        except Refusal as refusal:
            if refusal.code == Code.NOTHING_TO_REJOIN:
                raise UsageError(refusal.message, refusal.hint) from refusal
            raise
        turn = await turns.find(db, started)
    elif model or await casts.model_for(db, "coder"):
        folder = caller.folder(cwd)
        settings = (confined, attach, plan, caller.environ, dollars, allowed, headless)
        turn = await start_coder(db, Path(folder).name, model, folder, prompt, *settings)
    else:
        raise KjError("no model is configured", NO_MODEL_HINT)
    await warn_if_idle(caller)
    return turn


@verb("context latest", Effect.READ, show=lambda context: context.label)
async def latest(caller: Caller, *, cwd: Folder = ".") -> Context:
    """Name the context that --continue would go on in."""
    folder = caller.folder(cwd)
    if found := await contexts.latest_in(await caller.db(), folder):
        return found
    raise KjError(f"no context has worked in {folder}", "start one with `kj run PROMPT`, or see `kj context list`")


def fresh_label(name: str) -> str:
    """Most likely free."""
    stem = re.sub(r"\W+", "-", name).strip("-")[:40] or "coder"
    return f"{stem}-{secrets.token_hex(2)}"


async def start_coder(
    db: Database,
    name: str,
    model: str | None,
    cwd: str,
    prompt: str,
    sandbox: bool | None = None,
    pictures: Sequence[str] = (),
    planning: bool = False,
    makers: Mapping[str, str] = os.environ,
    dollars: float | None = None,
    allow: Sequence[list[str]] = (),
    headless: bool = False,
) -> Turn:
    """`makers` is the environment whose toolchain the coder takes."""
    await confinement.settle(db, cwd, sandbox)
    while True:
        try:
            label = fresh_label(name)
            settings = (toolchain(makers) or None, planning, dollars, allow, headless)
            return await turns.find(
                db, await turns.drive_new(db, label, "coder", model, cwd, sandbox, prompt, pictures, *settings)
            )
        except Refusal as refusal:
            if refusal.code != Code.LABEL_TAKEN:
                raise
