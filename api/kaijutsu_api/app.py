from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from litestar import Litestar, Response, get
from litestar.datastructures import State

from kaijutsu.kernel import release
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError


@get("/health")
async def health(state: State) -> Response[dict[str, str]]:
    """Whether the kernel's database answers and has the schema that this release expects."""
    try:
        await release.require_match(state.db)
    except KjError:
        return Response({"status": "unavailable"}, status_code=503)
    return Response({"status": "ok"})


def create_app(database_url: str) -> Litestar:
    @asynccontextmanager
    async def connected(app: Litestar) -> AsyncIterator[None]:
        async with Database(database_url) as app.state.db:
            yield

    return Litestar([health], lifespan=[connected], openapi_config=None)
