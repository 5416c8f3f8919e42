import os
from pathlib import Path
from typing import Annotated, Any

from kaijutsu.kernel import characters, trust
from kaijutsu.types.calls import Display
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.text import storable
from kaijutsu.types.trust import Answer, Standing
from kaijutsu.verbs import confinement
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.display import table

_QUESTION = (
    "Trust {folder}? Commands will then run unasked, confined to this folder. "
    "The network asks host by host, and changes to files can be rewound."
)


def describe(standing: Standing) -> str:
    effect = "new contexts there are sandboxed" if standing.trusted else "new contexts there ask before risky commands"
    if (held := standing.decided_by) is None:
        return f"{standing.folder} has no answer: {effect}"
    return f"{standing.folder} is {held.answer}{f', as {held.folder} is' * (held.folder != standing.folder)}: {effect}"


def _shown(result: Standing | list[Answer]) -> Display:
    if isinstance(result, Standing):
        return describe(result)
    rows = [(each.folder, each.answer, each.answered_by, each.answered_at) for each in result]
    return table(("folder", "answer", "by", "when"), rows, "No folder is trusted. `kj trust` trusts this one.")


def _effect(arguments: dict[str, Any]) -> Effect:
    return Effect.READ if arguments["list_all"] or arguments["show"] else Effect.WRITE


@verb("trust", _effect, show=_shown)
async def answer(
    caller: Caller,
    folder: Annotated[str, Arg("a folder on the kernel's machine; this one unless given", "DIR")] = ".",
    *,
    decline: Annotated[bool, Arg("do not sandbox new contexts there, and do not offer to")] = False,
    withdraw: Annotated[bool, Arg("forget the folder's answer")] = False,
    show: Annotated[bool, Arg("say which answer holds there, and change nothing")] = False,
    list_all: Annotated[bool, Arg("list every folder that has an answer", flag="--list")] = False,
) -> Standing | list[Answer]:
    """Have new contexts in a folder sandboxed, so that their commands run unasked.

    The answer holds for the folders below it too, unless they have their own. Contexts that exist do not
    change, and --no-sandbox makes one without. Only a person can give or withdraw an answer.
    """
    if decline + withdraw + show + list_all > 1:
        raise UsageError("--decline, --withdraw, --show and --list each do something else", "give one of them")
    if not folder:
        # An unset shell variable must not trust whatever folder the script is in.
        raise UsageError("argument DIR: it is empty", 'name a folder, or "." for this one')
    if list_all and folder != ".":
        raise UsageError("--list takes no folder", "for one folder's answer, use --show")
    db = await caller.db()
    if list_all:
        return await trust.answers(db)

    path = await _answered(caller, folder) if withdraw else caller.folder(folder)
    if withdraw:
        await trust.withdraw(db, path)
    elif decline:
        await trust.store(db, path, False)
    elif not show:
        confinement.require_trustable(path)
        await trust.store(db, path, True)
    held = await trust.answer_for(db, path)
    is_open = held is None and await _is_person(caller) and confinement.is_trustable(path)
    return Standing(path, await trust.is_sandboxed(db, path), held, _QUESTION.format(folder=path) if is_open else None)


async def _answered(caller: Caller, folder: str) -> str:
    """A folder that has been deleted, or replaced by a link, keeps its answer under the path that is listed."""
    if any(each.folder == folder.rstrip("/") for each in await trust.answers(await caller.db())):
        return folder.rstrip("/")
    try:
        return caller.folder(folder)
    except KjError:
        if storable(folder) != folder or not (caller.has_folder or Path(folder).is_absolute()):
            raise
        return os.path.normpath(folder if Path(folder).is_absolute() else Path(caller.folder(), folder))


async def _is_person(caller: Caller) -> bool:
    return caller.acting is None and (await characters.whoami(await caller.db())).kind != "model"
