import os
import shlex
from collections.abc import Sequence
from typing import Annotated

from kaijutsu.host.environment import command_environment, toolchain
from kaijutsu.host.planner import load_policy, plan_command
from kaijutsu.kernel import contexts, ledger, trust
from kaijutsu.types.errors import KjError
from kaijutsu.types.plans import Judgement
from kaijutsu.verbs import confinement, costly
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.effects import kj_verb


def _explained(judged: Judgement) -> str:
    lines = [f"{judged.verdict}: {judged.rule}"]
    lines += [f"  {s.verdict:6}{s.text}\n        {s.summary} ({s.rule})" for s in judged.statements]
    return "\n".join(lines)


@verb("gate check", Effect.READ, show=_explained)
async def check(
    caller: Caller,
    command: Annotated[Sequence[str], Arg('after "--": one quoted command, its words, or "-" for standard input')],
    *,
    cwd: Annotated[str, Arg("the new context's folder", "DIR")] = ".",
    type: Annotated[str, Arg("the new context's type")] = "coder",
    sandbox: Annotated[bool, Arg("as if the new context were sandboxed")] = False,
    no_sandbox: Annotated[bool, Arg("as if it were not, even in a trusted folder")] = False,
    context: Annotated[
        str | None, Arg("judge for this context instead of a new one", "CONTEXT", is_context=True)
    ] = None,
) -> Judgement:
    """Say whether a command would run unasked, ask or be denied, and which rule decides. It runs nothing."""
    source = caller.read_input() if command == ["-"] else command[0] if len(command) == 1 else shlex.join(command)
    db = await caller.db()
    found = await contexts.find(db, context) if context else None
    folder = found.cwd if found else caller.folder(cwd)
    others = (
        [p for w in await contexts.workspaces(db) if w.name == found.workspace for p in w.writable + w.read_only]
        if found
        else []
    )
    if folder is None:
        raise KjError(f"{context} has no folder, and so no shell", "give it one with `kj context set --cwd`")
    policy = load_policy(caller.home)
    # As a worker on this machine would make it, for a context of the caller's.
    environment = command_environment(os.environ, toolchain(caller.environ))
    plan = await costly.run(
        caller, "planning the command", plan_command, kj_verb, caller.home, source, folder, environment, others
    )
    confined = await trust.is_sandboxed(db, folder, confinement.wanted(sandbox, no_sandbox))
    return await ledger.check(db, source, plan, policy, context, type, folder, confined)
