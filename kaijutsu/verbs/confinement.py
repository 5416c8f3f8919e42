"""What --sandbox, --no-sandbox and a folder's trust come to for a new context."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from kaijutsu.host.sandbox import proven_program, require_confinement
from kaijutsu.kernel import contexts, trust
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.records import Context
from kaijutsu.verbs.caller import Caller


def wanted(sandbox: bool, no_sandbox: bool) -> bool | None:
    """None leaves it to the folder's trust, or keeps what a context has."""
    if sandbox and no_sandbox:
        raise UsageError("--sandbox and --no-sandbox contradict each other", "give one of them")
    return sandbox if sandbox or no_sandbox else None


async def try_out() -> None:
    """Saves `settle` the wait for a trial of the sandbox. What is wrong is left for it to say, if it matters."""
    with suppress(KjError):
        await asyncio.to_thread(proven_program)


async def settle(db: Database, folder: str, sandbox: bool | None, environ: Mapping[str, str] = os.environ) -> bool:
    """Whether a new context will be sandboxed. One whose every command would be refused is not made."""
    if sandbox is None and await trust.is_sandboxed(db, folder):
        try:
            require_confinement(folder, environ)
        except KjError as error:
            hint = f"{error.hint}; the folder is trusted, so only --no-sandbox goes without"
            raise KjError(error.message, hint) from error
        return True
    if sandbox:
        require_confinement(folder, environ)
    return bool(sandbox)


async def after_set_up(caller: Caller, context: Context, sandbox: bool | None) -> Context:
    """A type's rc may have sandboxed it, as an analyst's does. A person's --no-sandbox has the last word."""
    if caller.acting or not context.sandbox:
        return context
    if sandbox is False:
        return await contexts.change(await caller.db(), context.id, None, None, False)
    if context.cwd:
        try:
            require_confinement(context.cwd, os.environ)
        except KjError as error:
            caller.notify(
                f"Its type is sandboxed, and no command can run: {error.message}. `kj doctor` says more, and "
                f"`kj context set {context.label} --no-sandbox` goes without."
            )
    return context


def require_trustable(folder: str) -> None:
    home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 - Path.home raises for a user with none.
    if home.is_relative_to(folder):
        raise KjError(
            f"{folder} cannot be trusted, since it {'is' if home == Path(folder) else 'holds'} your home folder",
            "trust a project's folder, or one that holds only projects",
        )
    require_confinement(folder, os.environ)


def is_trustable(folder: str) -> bool:
    try:
        require_trustable(folder)
    except KjError:
        return False
    return True
