import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import msgspec
from litestar import Litestar
from litestar.datastructures import MutableScopeHeaders
from litestar.types import Message, Scope

from kaijutsu.cluster.address import Address
from kaijutsu.cluster.home import Home
from kaijutsu.kernel import telemetry
from kaijutsu_api import openapi, problems, routes, visit
from kaijutsu_api.door import Door
from kaijutsu_api.idempotency import Idempotency
from kaijutsu_api.limits import JSON_BYTES, Limits
from kaijutsu_api.service import Service
from kaijutsu_api.tracing import Tracing

# On every reply, unless its route sets that header itself.
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


def create_app(
    database_url: str,
    home: Home | None = None,
    address: Address | None = None,
    limits: Limits | None = None,
    ticket: str | None = None,
) -> Litestar:
    """`home` is where the kernel's files are: its rc, its policy and its jobs' output."""
    home = msgspec.structs.replace(home or Home.from_environment(os.environ), external_url=database_url)

    @asynccontextmanager
    async def connected(app: Litestar) -> AsyncIterator[None]:
        async with Service(home, address or Address(), limits or Limits(), ticket) as app.state.service:
            with telemetry.exporting("kaijutsu-api"):
                yield

    return Litestar(
        [*routes.every()],
        lifespan=[connected],
        middleware=[Tracing(), Door(), Idempotency()],
        dependencies=visit.DEPENDENCIES,
        exception_handlers={Exception: problems.respond},
        before_send=[_add_headers],
        request_max_body_size=JSON_BYTES,
        openapi_config=openapi.CONFIG,
        logging_config=None,
    )


async def _add_headers(message: Message, _scope: Scope) -> None:
    if message["type"] == "http.response.start":
        headers = MutableScopeHeaders.from_message(message)
        for name, value in _HEADERS.items():
            headers.setdefault(name, value)
