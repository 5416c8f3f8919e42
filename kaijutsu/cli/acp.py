import os
import stat
from typing import Annotated

from kaijutsu.cli import launch
from kaijutsu.client.base import Client
from kaijutsu.cluster.home import Home
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.verbs import confinement
from kaijutsu.verbs import worker as worker_verbs
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, ModelRef, NoSandbox, Sandbox, Side, verb
from kaijutsu.verbs.dispatch import as_words


@verb("acp", Effect.WRITE, side=Side.CALLER, show=lambda _: "")
async def acp(
    caller: Caller,
    *,
    character: Annotated[
        str | None, Arg("who performs in new sessions, instead of the type's own", "NAME", also=("--as",))
    ] = None,
    type: Annotated[str, Arg("the type of new sessions' contexts")] = "coder",
    model: ModelRef = None,
    sandbox: Sandbox = False,
    no_sandbox: NoSandbox = False,
    cwd: Annotated[str | None, Arg("the folder on the kernel's machine, if it is not the editor's", "DIR")] = None,
) -> None:
    """Serve an editor over the Agent Client Protocol, on standard input and output.

    Each session is a context. It starts the kernel if need be. `kj connect zed` sets Zed up to run this.
    """
    confinement.wanted(sandbox, no_sandbox)
    if caller.wants_json or not all(_is_stream(descriptor) for descriptor in (0, 1)):
        raise UsageError("`kj acp` speaks to an editor through pipes, and takes no --json", "see `kj connect zed`")
    # Imported late, since listing the verbs imports this module.
    from kaijutsu.seats.editor.agent import serve

    async def reach() -> Client:
        if not caller.url and not await _has_workers(caller):
            await launch.bring_up(caller)
        return await caller.client()

    flags = as_words({"type": type, "as": character, "model": model, "sandbox": sandbox, "no-sandbox": no_sandbox})
    await serve(reach, Home.from_environment(caller.environ), flags, cwd)


def _is_stream(descriptor: int) -> bool:
    return stat.S_IFMT(os.fstat(descriptor).st_mode) in (stat.S_IFIFO, stat.S_IFSOCK)


async def _has_workers(caller: Caller) -> bool:
    try:
        return bool(await (await caller.client()).call(worker_verbs.list_workers))
    except KjError:
        return False  # Bringing the kernel up either mends that or says what is wrong.
