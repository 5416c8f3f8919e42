"""A few contexts out of thousands, for a client that holds only those that it shows."""

from typing import Annotated

from litestar import get
from litestar.params import FromQuery, QueryParameter

from kaijutsu.kernel import contexts, outline
from kaijutsu.types.presence import Forest
from kaijutsu.types.records import Context
from kaijutsu_api.parameters import PAGE, Limit
from kaijutsu_api.visit import Db


@get("/v1/outline/latest")
async def latest_contexts(
    db: Db,
    label: Annotated[str, QueryParameter(description="Only those whose label has this, in either case")] = "",
    parent: Annotated[str | None, QueryParameter(description="Only this context's children")] = None,
    limit: Limit = PAGE,
) -> list[Context]:
    """The contexts that last gained a block, without archived ones. One with exactly that label comes first."""
    return await outline.latest(db, label, None if parent is None else (await contexts.find(db, parent)).id, limit)


@get("/v1/outline/forest")
async def forest(db: Db, archived: FromQuery[bool] = False, limit: Limit = PAGE) -> Forest:
    """The first contexts of the tree, each after its parent, and how many there are."""
    return await outline.forest(db, archived, limit)
