"""Reaches a kernel from a program: through KJ_URL if that is set, and otherwise through its database."""

import os
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager

from kaijutsu.client.base import Client
from kaijutsu.cluster.home import Home
from kaijutsu.verbs import NOUNS
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.caller import client_of as client_of


@asynccontextmanager
async def connect(
    environ: Mapping[str, str] = os.environ, notify: Callable[[str], None] = lambda _: None
) -> AsyncIterator[Client]:
    """The kernel that `kj` would use in this environment."""
    async with Caller(Home.from_environment(environ), NOUNS, environ, notify, lambda: "") as caller:
        yield await caller.client()
