"""The context that a person's evidence goes to."""

import re
from pathlib import Path
from typing import Annotated

from kaijutsu.host.environment import toolchain
from kaijutsu.kernel import contexts
from kaijutsu.kernel.database import Database
from kaijutsu.kernel.evidence import read as read
from kaijutsu.types.errors import Code, Refusal, ignoring
from kaijutsu.types.evidence import Action as Action
from kaijutsu.types.evidence import Evidence as Evidence
from kaijutsu.verbs import context as context_verbs
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg

Name = Annotated[str, Arg("what to call it, such as unit-tests")]
Where = Annotated[str | None, Arg("your own unless given, or else evidence-FOLDER", "CONTEXT", is_context=True)]


def named_context(caller: Caller, given: str | None) -> str | None:
    return given or caller.environ.get("KJ_CONTEXT") or None


def folders_context(caller: Caller) -> str:
    return "evidence-" + (re.sub(r"\W+", "-", Path(caller.folder()).name).strip("-")[:60] or "root")


async def context_for(caller: Caller, given: str | None) -> str:
    """The folder's own is made when it is first needed."""
    if named := named_context(caller, given):
        return named
    label = folders_context(caller)
    try:
        await (await caller.client()).call(context_verbs.create, label)
    except Refusal as refusal:
        if refusal.code != Code.LABEL_TAKEN:
            raise
    return label


async def make_folders_context(caller: Caller, db: Database, label: str) -> None:
    """If there is none yet. Called in the transaction that records the evidence, a refusal leaves no empty context."""
    folder, tools = caller.folder() if caller.has_folder else None, toolchain(caller.environ) or None
    with ignoring(Code.LABEL_TAKEN):
        await db.atomically(
            lambda inner: contexts.create(inner, label, "default", None, folder, None, environment=tools)
        )
