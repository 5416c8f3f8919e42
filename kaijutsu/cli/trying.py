import asyncio
import shlex
from collections.abc import Sequence
from typing import Annotated

from kaijutsu.cli import launch
from kaijutsu.types.attempts import Attempt
from kaijutsu.types.errors import UsageError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, verb
from kaijutsu.verbs.start import Folder
from kaijutsu.workflows import attempt as attempts
from kaijutsu.workflows import loop as loops
from kaijutsu.workflows.attempts import report
from kaijutsu.workflows.attempts.follow import follow
from kaijutsu.workflows.checks.protect import read_globs


@verb("try", Effect.WRITE, side=Side.CALLER, show=report.show, judge=report.judge)
async def try_(
    caller: Caller,
    prompt: Annotated[Sequence[str], Arg('what to do; "-" reads standard input')] = (),
    *,
    check: Annotated[str | None, attempts.CHECK] = None,
    count: attempts.Count = None,
    model: attempts.Models = (),
    context: attempts.Source = None,
    resume: attempts.Resume = False,
    before: attempts.Before = None,
    budget: loops.Allowance = None,
    first: attempts.First = False,
    protect: loops.Protect = (),
    check_timeout: loops.CheckSeconds = 600,
    cwd: Folder = ".",
    no_sandbox: attempts.Unconfined = False,
    detach: Annotated[bool, Arg("start them and return")] = False,
    rejoin: Annotated[str | None, Arg("only watch a try that was started earlier", "TRY", is_context=True)] = None,
    highest: attempts.Highest = None,
    lowest: attempts.Lowest = None,
) -> list[Attempt]:
    """Try one job several ways at once, check each, and rank them.

    Each attempt has its own copy of the files and a sandbox, so your folder is untouched until
    `kj attempt keep`. They go on without this command. Exits with 0 if any passed, 1 if none did, and 6 if
    the budget ran out first. See also `kj attempt list`, `kj attempt diff` and `kj attempt drop`.
    """
    if rejoin:
        if any((prompt, check, count, model, context, resume, before, budget, first, protect, highest, lowest)):
            raise UsageError("--rejoin only watches, so it takes no prompt, check or limits", "give only the try")
        client = await launch.reach(caller)
        started = await client.call(attempts.list_attempts, rejoin)
    else:
        text = caller.read_input() if list(prompt) == ["-"] else " ".join(prompt)
        # Before a kernel is started for nothing.
        attempts.check_choice(text, resume, context, before)
        if check is None:
            raise UsageError("there is no --check to rank the attempts by", 'give one, such as --check "make test"')
        attempts.read_models(count, model)
        attempts.read_metric(highest, lowest)
        loops.read_budget(budget)
        read_globs(protect)
        client = await launch.reach(caller)
        started = await client.call(
            attempts.start,
            text,
            check=check,
            count=count,
            model=model,
            context=context,
            resume=resume,
            before=before,
            budget=budget,
            first=first,
            protect=protect,
            check_timeout=check_timeout,
            cwd=cwd,
            no_sandbox=no_sandbox,
            highest=highest,
            lowest=lowest,
        )
    if detach:
        return started
    label = shlex.quote(started[0].try_label)
    caller.notify(f"{started[0].try_label} · {len(started)} attempt{'s' * (len(started) > 1)} in {started[0].cwd}")
    try:
        return await follow(client, started[0].try_id, caller.notify)
    except asyncio.CancelledError:
        caller.notify(f"The attempts go on. To watch: kj try --rejoin {label}; to end them: kj attempt drop {label}")
        raise
