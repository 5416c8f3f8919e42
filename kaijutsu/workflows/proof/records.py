"""The rows of kj.evidence and kj.desktop_actions, and the context that a person's evidence goes to."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from kaijutsu.host.environment import toolchain
from kaijutsu.kernel import contexts
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import Code, Refusal, ignoring
from kaijutsu.types.records import Context
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg

Name = Annotated[str, Arg("what to call it, such as unit-tests")]
Where = Annotated[str | None, Arg("your own unless given, or else evidence-FOLDER", "CONTEXT", is_context=True)]


class Action(Struct, frozen=True):
    performer: str
    action: str
    detail: str
    seconds: float


class Evidence(Struct):
    id: int
    context: str
    name: str
    kind: str
    attempt: int
    performer: str
    model: str | None
    commit: str | None
    is_dirty: bool | None
    command: str | None
    ask_id: str | None
    block_id: int | None
    started_at: datetime
    ended_at: datetime | None
    exit_code: int | None
    hash: str | None
    seconds: float | None
    actions: list[Action] = []

    @property
    def outcome(self) -> str:
        if self.ended_at is None:
            return "not ended"
        if self.kind == "desktop":
            return f"{self.seconds:.1f} s of video" if self.seconds else "no video"
        return "stopped" if self.exit_code is None else f"exit code {self.exit_code}"

    @property
    def chapters(self) -> list[Action]:
        return [action for action in self.actions if action.action == "chapter"]


async def read(db: Database, *, id: int | None = None, context_id: str | None = None) -> list[Evidence]:
    sql = """select e.*, (
            select coalesce(jsonb_agg(a order by a.id), '[]') from kj.desktop_actions a where a.evidence_id = e.id
        ) as actions
        from kj.evidence e where ($1::bigint is null or e.id = $1) and ($2::uuid is null or e.context_id = $2)
        order by e.id"""
    return await db.rows(Evidence, sql, id, context_id)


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
        await (await caller.client()).run(Context, "context", "create", label)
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
