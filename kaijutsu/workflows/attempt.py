"""The kernel's half of `kj try`."""

import asyncio
import secrets
import shlex
from collections.abc import Sequence
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from kaijutsu.checkpoints import outcome
from kaijutsu.host.environment import toolchain
from kaijutsu.host.worktrees import is_top_with_commit
from kaijutsu.kernel import attempts, casts, checkpoints, contexts
from kaijutsu.types.attempts import Attempt
from kaijutsu.types.calls import Verbatim
from kaijutsu.types.errors import Code, Exit, KjError, Refusal, UsageError
from kaijutsu.types.records import Context
from kaijutsu.verbs import confinement, file_history, own_folder, waiting, worktree
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, Arg, Effect, Unfinished, verb
from kaijutsu.verbs.first_run import NO_MODEL_HINT
from kaijutsu.verbs.start import Folder, fresh_label, latest
from kaijutsu.workflows.attempts import folders, installs, report
from kaijutsu.workflows.checks import protect as protection
from kaijutsu.workflows.checks.run import require_readable
from kaijutsu.workflows.loop import Allowance, CheckSeconds, Protect, read_budget

MOST = 16
Count = Annotated[
    int | None, Arg("how many: 3, or one for each --model", "N", "--attempts", least=1, most=MOST, also=("-n",))
]
Models = Annotated[Sequence[str], Arg("a model to try; repeat it for each", "BACKEND/MODEL")]
Source = Annotated[str | None, Arg("fork this conversation, in its folder", "CONTEXT", is_context=True)]
Resume = Annotated[bool, Arg("fork the folder's latest conversation", flag="--continue")]
First = Annotated[bool, Arg("stop the others once one passes")]
Highest = Annotated[str | None, Arg("rank by this metric, which the check prints; higher is better", "METRIC")]
Lowest = Annotated[str | None, Arg("rank by this metric, which the check prints; lower is better", "METRIC")]
Before = Annotated[int | None, Arg("replay this prompt, from the files as they were", "BLOCK", most=LARGEST_ID)]
Unconfined = Annotated[bool, Arg("do not confine the attempts or the check; risky commands then ask")]
AttemptRef = Annotated[str, Arg("its label, from `kj attempt list`", "ATTEMPT", is_context=True)]
CHECK = Arg("exits with 0 in an attempt's folder if it has done the job", "CMD")


class Kept(Struct, frozen=True):
    attempt: str
    # The context to go on in. None if nothing was kept.
    label: str | None
    into: str
    changed: list[str]
    removed: list[str]
    conflicts: list[str]
    caveats: list[str]


class Dropped(Struct, frozen=True):
    attempts: list[str]
    caveats: list[str]


def read_models(count: int | None, models: Sequence[str]) -> list[str | None]:
    """One for each attempt. None is the conversation's own."""
    cast: list[str | None] = [model for model in models for _ in range(count or 1)]
    if len(cast) > MOST:
        raise UsageError(f"that is {len(cast)} attempts, and a try makes at most {MOST}", "-n counts for each --model")
    return cast or [None] * (count or 3)


def read_metric(highest: str | None, lowest: str | None) -> str | None:
    if highest is not None and lowest is not None:
        raise UsageError("--highest and --lowest each choose the order", "give one of them")
    return lowest if highest is None else highest


def check_choice(prompt: str, resume: bool, context: str | None, before: int | None) -> None:
    if resume and context:
        raise UsageError("--continue and --context each choose the conversation", "give one of them")
    if not prompt.strip() and before is None:
        raise UsageError("there is no prompt", 'say what to do: kj try "fix the parser" --check "make test"')


@verb("attempt start", Effect.WRITE, show=report.show)
async def start(
    caller: Caller,
    prompt: Annotated[str, Arg('what to do; "-" reads standard input', reads_input=True)] = "",
    *,
    check: Annotated[str, CHECK],
    count: Count = None,
    model: Models = (),
    context: Source = None,
    resume: Resume = False,
    before: Before = None,
    budget: Allowance = None,
    first: First = False,
    protect: Protect = (),
    check_timeout: CheckSeconds = 600,
    cwd: Folder = ".",
    no_sandbox: Unconfined = False,
    highest: Highest = None,
    lowest: Lowest = None,
) -> list[Attempt]:
    """Start attempts as `kj try` does, and return at once."""
    check_choice(prompt, resume, context, before)
    models, (dollars, tokens), globs = read_models(count, model), read_budget(budget), protection.read_globs(protect)
    metric = read_metric(highest, lowest)
    if caller.acting:
        raise KjError(
            "a model cannot start attempts, since their check runs unasked", "use `delegate`, or ask a person"
        )
    await asyncio.to_thread(require_readable, check)
    db, source = await caller.db(), None
    await attempts.check_models(db, model)
    if context or resume or before is not None:
        source = await contexts.find(db, context) if context else await latest.run(caller, cwd=cwd)
    elif not (model or await casts.model_for(db, "coder")):
        raise KjError("no model is configured", NO_MODEL_HINT)
    private = await own_folder.private_paths(caller)
    folder = own_folder.fit_to_copy(
        source.label if source else "", source.cwd if source else caller.folder(cwd), private
    )
    await confinement.settle(db, caller.folder(str(folder)), not no_sandbox, caller.environ)
    await asyncio.to_thread(is_top_with_commit, folder)
    if source and before is not None:
        await own_folder.past_of(caller, source, folder, before, await own_folder.catch_up(caller, folder, private))
        if not prompt.strip():
            prompt = next(each.content for each in await checkpoints.prompts(db, source.id) if each.block == before)
    environment = toolchain(caller.environ)
    paths = await asyncio.to_thread(installs.import_paths, folder, environment)

    async with AsyncExitStack() as unless_started:
        source = source or await _fresh_coder(caller, unless_started, folder, environment)
        begin = partial(
            attempts.start,
            check=check,
            models=models,
            dollars=dollars,
            tokens=tokens,
            first=first,
            protect=globs,
            before=before,
            sandbox=not no_sandbox,
            check_seconds=check_timeout,
            environment=environment or None,
            import_paths=paths,
            metric=metric,
            higher_is_better=highest is not None,
        )
        while True:
            label = f"try-{secrets.token_hex(2)}"
            # An archived try has given up its label, and may still have its folders.
            if any((folder / ".kj" / "worktrees").glob(f"{label}-*")):
                continue
            try:
                started = await begin(db, label, source.id, prompt)
                break
            except Refusal as refusal:
                if refusal.code != Code.LABEL_TAKEN:
                    raise
        if started[0].try_label == label:
            unless_started.pop_all()
        else:
            caller.notify(f"{started[0].try_label} is already trying this, with the limits that it began with.")

    told = await asyncio.to_thread(installs.caveats, caller.home, folder, paths)
    told += await asyncio.to_thread(protection.unmatched, folder, globs)
    told += [f"The folders of the workspace {source.workspace} are not copied, so the attempts share them."] * bool(
        source.workspace
    )
    for sentence in told:
        caller.notify(sentence)
    await waiting.warn_if_idle(caller)
    return started


async def _fresh_coder(caller: Caller, undo: AsyncExitStack, folder: Path, environment: dict[str, str]) -> Context:
    """Set up once, in the folder itself, so that every attempt has the same instructions."""
    db, label = await caller.db(), fresh_label(f"{folder.name[:30]}-start")
    made = await contexts.create(db, label, "coder", None, str(folder), None, environment=environment or None)
    undo.push_async_callback(contexts.archive, db, made)
    # So that --continue passes over it.
    await contexts.conclude(db, made)
    return await waiting.until_set_up(caller, made)


@verb("attempt list", Effect.READ, show=report.show)
async def list_attempts(
    caller: Caller,
    which: Annotated[str | None, Arg("a try, or one of its attempts", "TRY", is_context=True)] = None,
    *,
    every: Annotated[bool, Arg("the latest 200 attempts, of every try", flag="--all")] = False,
) -> list[Attempt]:
    """List the attempts of the folder's latest try, or of another, best first, and say what that order rests on."""
    db = await caller.db()
    if every:
        if which:
            raise UsageError("--all lists every try", "leave out the try, or --all")
        return await attempts.recent(db)
    if which:
        return await attempts.of_try(db, which)
    here = caller.folder() if caller.has_folder else None
    newest = await attempts.latest_try(db, here)
    found = await attempts.of_try(db, newest) if newest else []
    if found and here and not Path(here).is_relative_to(found[0].cwd):
        caller.notify(f"This folder has had no try. These attempts are of {found[0].cwd}, and would be kept there.")
    return found


@verb("attempt diff", Effect.READ, show=lambda found: Verbatim(found.diff, is_diff=True))
async def diff(caller: Caller, attempt: AttemptRef) -> worktree.Diff:
    """Show what an attempt changed, as a patch. That works after its folder has gone, too."""
    db = await caller.db()
    wanted = await contexts.find(db, attempt)
    found = next((each for each in await attempts.of_try(db, wanted.id) if each.id == wanted.id), None)
    if found is None:
        raise KjError(f"{wanted.label} is a try, not one of its attempts", f"see `kj attempt list {wanted.label}`")
    if found.start_digest and Path(found.folder).is_dir():
        return await worktree.diff.run(caller, found.id)
    return worktree.Diff("".join(each.patch for each in await file_history.diff.run(caller, found.id)))


def _show_kept(kept: Kept) -> str:
    if kept.label is None:
        return ""
    lines = [f"changed {name}" for name in kept.changed] + [f"removed {name}" for name in kept.removed]
    going_on = f"Its conversation goes on in {kept.label}: `kj run --continue`"
    return "\n".join([*lines, *kept.caveats, f"Kept {kept.attempt}. {going_on}"])


def _judge_kept(kept: Kept) -> Unfinished | None:
    if not kept.conflicts:
        return None
    names = outcome.named(kept.conflicts, None)
    if kept.label:
        hint = "resolve the markers; a binary file, or one that either side deleted, stays as your folder had it"
        return Unfinished(Exit.FAILED, f"the rest was applied, but these conflict: {names}", hint)
    return Unfinished(
        Exit.FAILED,
        f"nothing was kept, because these conflict with changes made in the folder meanwhile: {names}",
        f"no work is lost; `kj attempt keep {shlex.quote(kept.attempt)} --markers` writes both sides' lines",
    )


@verb("attempt keep", Effect.WRITE, show=_show_kept, judge=_judge_kept)
async def keep(
    caller: Caller,
    attempt: AttemptRef,
    *,
    markers: Annotated[bool, Arg("on a conflict, write markers and apply the rest")] = False,
) -> Kept:
    """Bring an attempt's changes, uncommitted, into the folder, and go on in its conversation.

    The others are stopped, and every attempt's folder and branch goes. Their history stays. On a conflict
    nothing is changed. `kj undo` puts the files back.
    """
    db = await caller.db()
    chosen = await attempts.require_keepable(db, attempt)

    async def heir() -> Context:
        return await contexts.find(db, await attempts.keep(db, chosen.id))

    applied, told = worktree.AppliedWork(chosen.cwd), []
    if Path(chosen.folder).is_dir():
        if chosen.state == "unchecked" and chosen.protect:
            told.append("It was never checked, so any changes that it made to protected files were kept too.")
        elif not chosen.passed:
            told.append("It did not pass the check.")
        elif await attempts.was_prompted_since(db, chosen):
            told.append("It has had another turn since its check.")
        if chosen.passed and (names := await asyncio.to_thread(folders.changed_since_start, chosen.folder)):
            told.append(f"The folder has changed since the attempt's copy, so run the check again: {names}.")
        applied = await worktree.bring(caller, chosen.id, markers, heir)
        if applied.conflicts and not markers:
            return Kept(chosen.label, None, chosen.cwd, [], [], applied.conflicts, [])
    else:
        hint = f"`kj attempt diff {shlex.quote(chosen.label)}` prints its work, for `git apply`"
        if chosen.fate != "kept":
            raise KjError(f"the folder of {chosen.label} is gone", hint)
        told.append(f"It was kept before, so no file was changed now. If that was undone, {hint}.")
    going_on = await heir()
    others = await attempts.of_try(db, chosen.id)
    # What could not be applied, such as a very large file, may have no other copy.
    if applied.caveats:
        others = [other for other in others if other.id != chosen.id]
        told.append(f"Its folder stays, for what was not applied; `kj attempt drop {chosen.label}` removes it.")
    told += await _discard(caller, others)
    await waiting.until_set_up(caller, going_on.id)
    return Kept(chosen.label, going_on.label, chosen.cwd, applied.changed, applied.removed, applied.conflicts, told)


async def _discard(caller: Caller, given_up: list[Attempt]) -> list[str]:
    """One that cannot go does not keep the others."""
    told = []
    for attempt in given_up:
        try:
            told += await folders.discard(caller, attempt)
        except (KjError, OSError) as error:
            told.append(f"{attempt.folder} stays, until `kj attempt drop {attempt.label}` works: {error}")
    return told


@verb("attempt drop", Effect.WRITE, show=lambda done: "\n".join([f"dropped {', '.join(done.attempts)}", *done.caveats]))
async def drop(
    caller: Caller, attempt: Annotated[str, Arg("an attempt, or a try for all of its own", "ATTEMPT", is_context=True)]
) -> Dropped:
    """Stop an attempt or a whole try, and remove the folders and branches. `kj attempt diff` still shows the work."""
    given_up = await attempts.drop(await caller.db(), attempt)
    return Dropped([each.label for each in given_up], await _discard(caller, given_up))
