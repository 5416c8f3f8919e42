import asyncio
import os
import platform
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Struct

from kaijutsu.kernel import casts, contexts, feed, turns
from kaijutsu.types.calls import Verbatim
from kaijutsu.types.errors import Exit, KjError, UsageError
from kaijutsu.types.text import one_line, visible
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, Unfinished, verb
from kaijutsu.verbs.dispatch import as_words
from kaijutsu.verbs.first_run import NO_MODEL_HINT, offer_keys

ROLE = "suggester"
# For a kernel that never answers at all.
_GRACE_SECONDS = 5

Draft = Annotated[str, Arg("what is on the command line so far", "TEXT")]
Shell = Annotated[str | None, Arg("the shell that will run it; yours unless given", "NAME")]
Timeout = Annotated[float, Arg("give up after this long", "SECONDS")]


class Suggestion(Struct, frozen=True):
    """One line: a command, or "# " and why there is none."""

    line: str


def command_in(reply: str) -> str:
    """The one command in a model's reply, without the wrapping that models add."""
    fenced = re.findall(r"^ *```[^\n`]*\n(.*?)\n *```", reply := reply.replace("\r\n", "\n"), re.S | re.M)
    text = "\n".join(fenced) or re.sub(r"\A(`+)([^`]*)\1\Z", r"\2", reply.strip())
    lines = [line.strip() for line in re.sub(r" \\\n\s*", " ", text).split("\n") if line.strip()]
    commands = [line.removeprefix("$ ") for line in lines if not line.startswith("#")]
    if not commands:
        raise KjError(lines[0].lstrip("# ") if lines else "the model gave no command")
    if len(commands) > 1 or commands[0].startswith("```"):
        raise KjError("the model's reply was not one command", "try again, or ask for less")
    if visible(commands[0]) != commands[0]:
        raise KjError("the model's command held characters that a terminal would hide", "try again")
    return commands[0]


@verb("suggestion", Effect.WRITE, show=lambda found: found.line)
async def suggestion(
    caller: Caller,
    request: Annotated[str, Arg("what the command should do")] = "",
    *,
    draft: Draft = "",
    shell: Annotated[str, Arg("the shell that will run it", "NAME")] = "bash",
    system: Annotated[str, Arg("the system that it will run on", "NAME")] = "Linux",
    timeout: Timeout = 30,
) -> Suggestion:
    """Ask the suggester for a command, as `kj suggest` does, but fail like any other verb."""
    if not (request + draft).strip():
        raise UsageError("there is nothing to go on", "say what you want, such as: find files over 100 MB")
    db = await caller.db()
    await offer_keys(caller)
    if not (caller.home.rc / ROLE).is_dir():
        raise KjError(f"the {ROLE} role is not installed", f"run `kj rc reseed {ROLE}`")
    await contexts.register_types(db, [ROLE])
    if not await casts.model_for(db, ROLE):
        raise KjError("no model is configured", NO_MODEL_HINT)
    if not await turns.workers(db):
        raise KjError("no worker is running", "start one with `kj up`")
    facts = {"Shell": shell, "System": system, "Request": request, "Typed so far": draft}
    prompt = "\n".join(f"{name}: {fact}" for name, fact in facts.items() if fact.strip())
    # With no folder it is offered no tools, whatever its rc binds.
    turn = await turns.find(db, await turns.drive_folderless(db, f"suggestion-{secrets.token_hex(4)}", ROLE, prompt))
    try:
        async with asyncio.timeout(timeout):
            ended = await feed.until(
                await caller.doorbell(), turn.context_id, lambda: turns.find(db, turn.id), lambda t: bool(t.ended_at)
            )
    except TimeoutError:
        raise KjError(
            f"no answer came in {timeout:g} seconds", f"choose a faster model with `kj cast set {ROLE}`"
        ) from None
    finally:
        await contexts.archive(db, turn.context_id)
    if ended.state != "completed":
        raise KjError(ended.error or "the turn was cancelled", ended.hint)
    return Suggestion(command_in(await turns.reply(db, turn.id) or ""))


def _judge(found: Suggestion) -> Unfinished | None:
    if found.line.startswith("# "):
        return Unfinished(Exit.FAILED, "", None)
    return None


@verb("suggest", Effect.WRITE, side=Side.CALLER, show=lambda found: Verbatim(found.line + "\n"), judge=_judge)
async def suggest(
    caller: Caller,
    request: Annotated[Sequence[str], Arg("what the command should do")] = (),
    *,
    draft: Draft = "",
    shell: Shell = None,
    timeout: Timeout = 30,
) -> Suggestion:
    """Print one shell command that does what you ask, and run nothing.

    What it cannot know is left as a <PLACEHOLDER>. A failure is a line that starts with "# ", and exit code 1.
    `kj widget` puts this on a key.
    """
    shell = shell or Path(caller.environ.get("SHELL") or "sh").name
    words = as_words({"draft": draft, "shell": shell, "system": _system(), "timeout": timeout})
    try:
        async with asyncio.timeout(timeout + _GRACE_SECONDS):
            return await (await caller.client()).run(Suggestion, "suggestion", *words, "--", " ".join(request))
    except KjError as error:
        problem = error.in_one_line
    except OSError as error:
        problem = str(error) or "the kernel did not answer"
    return Suggestion("# " + visible(one_line(" ".join(problem.split()), 400)))


def _system() -> str:
    with suppress(OSError):
        return f"Linux, {platform.freedesktop_os_release()['PRETTY_NAME']}"
    return os.uname().sysname.replace("Darwin", "macOS")


@verb("widget", Effect.READ, side=Side.CALLER, show=Verbatim)
async def widget(caller: Caller, shell: Annotated[Literal["bash", "zsh"], Arg("the shell")]) -> str:
    """Print the script that makes Ctrl+X then k turn the command line into a suggested command.

    in ~/.bashrc:    eval "$(kj widget bash)"
    in ~/.zshrc:     eval "$(kj widget zsh)"
    """
    return Path(__file__).with_name("widgets").joinpath(f"suggest.{shell}").read_text()
