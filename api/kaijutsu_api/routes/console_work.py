"""What the console draws of the work itself. These change with it, so the schema leaves them out."""

import asyncio
from typing import Annotated

from litestar import get
from litestar.params import QueryParameter

from kaijutsu.checkpoints import tree
from kaijutsu.host import child
from kaijutsu.kernel import attempts, contexts, landscape
from kaijutsu.types.attempts import Try
from kaijutsu.types.errors import KjError
from kaijutsu.types.landscape import LatestChange, Touch, Tree
from kaijutsu.verbs import own_folder
from kaijutsu_api.parameters import Ref
from kaijutsu_api.visit import Db, Visitor

_WALK_SECONDS = 60


@get("/v1/console/landscape/{ref:str}/tree", include_in_schema=False)
async def project_tree(db: Db, caller: Visitor, ref: Ref) -> Tree:
    context, private = await contexts.find(db, ref), await own_folder.private_paths(caller)
    hint = "choose a context that works in a project's own folder"
    if context.cwd is None:
        raise KjError(f"{context.label} has no folder", hint)
    folder = tree.project_of(context.cwd)
    try:
        top = await asyncio.to_thread(own_folder.fit_to_copy, context.label, folder, private)
    except KjError:
        raise KjError(
            f"{folder} is not drawn: it holds a home folder, is the kernel's, or is behind a link", hint
        ) from None
    try:
        # A large walk would keep the interpreter from every other request.
        return await child.run("listing the folder", tree.read, top, private, seconds=_WALK_SECONDS)
    except OSError as error:
        raise KjError(f"{folder} cannot be listed: {error.strerror}", hint) from error


@get("/v1/console/landscape/{ref:str}/touches", include_in_schema=False)
async def file_touches(db: Db, ref: Ref) -> list[Touch]:
    return await landscape.touches(db, ref)


@get("/v1/console/landscape/{ref:str}/latest", include_in_schema=False)
async def latest_change(
    db: Db, ref: Ref, path: Annotated[str, QueryParameter(description="From the project's top")]
) -> LatestChange | None:
    return await landscape.latest_change(db, ref, path)


@get("/v1/console/tries/{ref:str}", include_in_schema=False)
async def tries(db: Db, ref: Ref) -> list[Try]:
    return await attempts.tries_of(db, ref)
