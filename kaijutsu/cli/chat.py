import shlex
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from kaijutsu import __version__
from kaijutsu.cli import attachments, console, launch, offer
from kaijutsu.client.base import Client
from kaijutsu.cluster.home import Home
from kaijutsu.types.calls import Verbatim
from kaijutsu.types.errors import UsageError
from kaijutsu.verbs import backend as backend_verbs
from kaijutsu.verbs import character as character_verbs
from kaijutsu.verbs import confinement
from kaijutsu.verbs import context as context_verbs
from kaijutsu.verbs import start as start_verbs
from kaijutsu.verbs import unsaved as unsaved_verbs
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, ModelRef, NoSandbox, Sandbox, Side, verb
from kaijutsu.verbs.dispatch import as_words
from kaijutsu.verbs.start import Folder, Resume

if TYPE_CHECKING:
    from kaijutsu.seats.terminal.bindings import Bindings


@verb("chat", Effect.WRITE, side=Side.CALLER, show=Verbatim)
async def chat(
    caller: Caller,
    context: Annotated[str | None, Arg("where to sit; a new coder unless given", "CONTEXT", is_context=True)] = None,
    *,
    resume: Resume = False,
    cwd: Folder = ".",
    model: ModelRef = None,
    sandbox: Sandbox = False,
    no_sandbox: NoSandbox = False,
    keys: Annotated[bool, Arg("print the bindings in force, as config/bindings.toml would give them")] = False,
) -> str:
    """Talk to a model in this terminal. `kj` alone does the same.

    It starts the kernel if need be. Type / for the commands, and :help for the keys. Turns go on when you leave.
    """
    if keys:
        return _bindings(caller).as_toml()
    if resume and context:
        raise UsageError("--continue and CONTEXT each choose the context", "give one of them")
    return await sit(caller, context, resume, cwd, model, confinement.wanted(sandbox, no_sandbox), offers_sandbox=True)


def _bindings(caller: Caller) -> "Bindings":
    # Imported late, since listing the verbs imports this module.
    from kaijutsu.seats.terminal import bindings

    return bindings.load(Home.from_environment(caller.environ).config / "bindings.toml")


async def sit(
    caller: Caller,
    context: str | None = None,
    resume: bool = False,
    cwd: str = ".",
    model: str | None = None,
    sandbox: bool | None = None,
    offers_sandbox: bool = False,
) -> str:
    """Returns what to say on leaving."""
    from kaijutsu.seats.terminal.chat import Chat
    from kaijutsu.seats.terminal.ink import QUIET, URGENT, ink
    from kaijutsu.seats.terminal.session import NewContext

    # Keys and history belong to this machine, wherever the kernel is.
    home = Home.from_environment(caller.environ)
    bound = _bindings(caller)
    if caller.wants_json or not console.is_interactive():
        raise UsageError("`kj chat` needs a terminal", "from a script, use `kj run PROMPT` or `kj tail -f CONTEXT`")

    home.create()
    client = await launch.reach(caller)
    me = await client.call(character_verbs.whoami)
    folder = cwd if caller.url and Path(cwd).is_absolute() else caller.folder(cwd)
    if resume:
        context = (await client.call(start_verbs.latest, cwd=folder)).id
    if context and (model or sandbox is not None):
        await client.call(
            context_verbs.change, context, model=model, sandbox=sandbox is True, no_sandbox=sandbox is False
        )
    elif offers_sandbox and not context and sandbox is None:
        await offer.offer_sandbox(caller, folder)

    default = model or await _default_model(client)
    where = "" if context else f" in {folder}"
    greeting = [ink(("Kaijutsu", "bold"), (f" {__version__}{where}", QUIET))]
    if not (default or context):
        greeting.append(ink(("No model is configured: export ANTHROPIC_API_KEY, or see `kj tour`.", URGENT)))
    unsaved = await client.call(unsaved_verbs.list_edits)
    greeting += [ink((edit.announcement, URGENT)) for edit in unsaved if edit.content is not None]

    flags = as_words({"cwd": cwd != "." and folder, "model": model, "sandbox": sandbox, "no-sandbox": sandbox is False})
    new = NewContext(Path(folder).name, flags, default, folder)
    history = home.logs / "history"
    seat = Chat(caller, client, me.name, bound, history, partial(attachments.gather, caller), new, attachments.fits)
    await seat.run(context, greeting)
    if visit := seat.session.visit:
        going = "Its turn goes on. " * bool(visit.turn)
        return f"\n{going}To come back: kj chat {shlex.quote(visit.info.label)}\n"
    return ""


async def _default_model(client: Client) -> str | None:
    backends = await client.call(backend_verbs.list_backends)
    return next((f"{backend.name}/{backend.default_model}" for backend in backends if backend.default_model), None)
