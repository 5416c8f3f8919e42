"""Calls the people who have opted in, and posts notices to their webhooks."""

import asyncio
import logging
from collections.abc import AsyncGenerator

from kaijutsu.kernel import notices
from kaijutsu.kernel.doorbell import next_poll
from kaijutsu.types.errors import KjError
from kaijutsu.types.notices import Post
from kaijutsu.worker.chore_runner import as_task
from kaijutsu.worker.stage import Stage

log = logging.getLogger(__name__)

_POST_SECONDS = 10


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    while True:
        await next_poll()
        for post in await notices.announce(stage.db):
            stage.detach(_deliver(stage, post))
        yield


async def _deliver(stage: Stage, post: Post) -> None:
    if problem := await _send(post):
        log.warning("notice %d did not reach a webhook: %s", post.notice, problem)
    try:
        await notices.finish_post(stage.db, post, problem)
    except KjError as error:
        log.warning("notice %d may be posted again: %s", post.notice, error)


async def _send(post: Post) -> str | None:
    """What went wrong, in words that leave out the address, which may be a secret."""
    import httpx2

    try:
        async with (
            asyncio.timeout(_POST_SECONDS),
            httpx2.AsyncClient(timeout=None) as client,
            client.stream("POST", post.url, json=post.body) as response,
        ):
            return None if response.is_success else f"it answered {response.status_code}"
    except TimeoutError:
        return f"it did not answer in {_POST_SECONDS} seconds"
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, OverflowError, ExceptionGroup) as error:
        return f"it could not be reached ({type(error).__name__})"


run = as_task("notices", rounds)
