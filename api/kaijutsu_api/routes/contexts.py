from litestar import get, patch, post
from litestar.params import FromQuery, JSONBody
from msgspec import Struct

from kaijutsu.kernel import contexts, pages
from kaijutsu.types.records import Context
from kaijutsu.types.wire import Page
from kaijutsu.verbs import context as context_verbs
from kaijutsu.verbs import fork as fork_verbs
from kaijutsu_api.parameters import PAGE, Cursor, Limit, Number, Ref, page_of
from kaijutsu_api.visit import Db, Visitor


class NewContext(Struct, forbid_unknown_fields=True):
    label: str
    type: str = "default"
    model: str | None = None
    cwd: str | None = None
    performer: str | None = None
    reviewer: str | None = None
    sandbox: bool | None = None


class ContextChange(Struct, forbid_unknown_fields=True):
    model: str | None = None
    cwd: str | None = None
    sandbox: bool | None = None


class NewFork(Struct, forbid_unknown_fields=True):
    label: str | None = None
    at: Number | None = None
    include: list[str] = []
    exclude: list[str] = []
    prompt: str | None = None
    model: str | None = None


@get("/v1/contexts")
async def list_contexts(
    db: Db, archived: FromQuery[bool] = False, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[Context]:
    """List contexts, oldest first; with `archived`, those too."""
    return page_of(await pages.contexts(db, archived, cursor, limit + 1), limit, lambda context: context.id)


@post("/v1/contexts")
async def create_context(caller: Visitor, data: JSONBody[NewContext]) -> Context:
    """Create a context, and wait for its rc. `cwd` is an absolute path on the kernel's machine.

    Without `sandbox`, it is sandboxed if that folder is trusted.
    """
    return await context_verbs.create.run(
        caller,
        data.label,
        type=data.type,
        model=data.model,
        cwd=data.cwd or ".",
        performer=data.performer,
        reviewer=data.reviewer,
        sandbox=data.sandbox is True,
        no_sandbox=data.sandbox is False,
    )


@get("/v1/contexts/{ref:str}")
async def get_context(db: Db, ref: Ref) -> Context:
    """A context's settings and state."""
    return await contexts.find(db, ref)


@patch("/v1/contexts/{ref:str}")
async def change_context(db: Db, caller: Visitor, ref: Ref, data: JSONBody[ContextChange]) -> Context:
    """Change a context's model, folder or sandbox."""
    return await contexts.change(db, ref, data.model, data.cwd and caller.folder(data.cwd), data.sandbox)


@post("/v1/contexts/{ref:str}/forks")
async def fork_context(caller: Visitor, ref: Ref, data: JSONBody[NewFork]) -> Context:
    """Branch a context, now or as of a version."""
    return await fork_verbs.fork.run(
        caller,
        ref,
        name=data.label,
        at=data.at,
        include=data.include,
        exclude=data.exclude,
        prompt=data.prompt,
        model=data.model,
    )
