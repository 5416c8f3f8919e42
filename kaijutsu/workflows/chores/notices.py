"""Calls the people who have opted in, and posts notices to their webhooks and services."""

import logging
from collections.abc import AsyncGenerator

from kaijutsu.kernel import notices
from kaijutsu.kernel.doorbell import next_poll
from kaijutsu.types.errors import KjError
from kaijutsu.types.notices import Post
from kaijutsu.worker.chore_runner import as_task
from kaijutsu.worker.stage import Stage
from kaijutsu.workflows.notices import posting

log = logging.getLogger(__name__)


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    while True:
        await next_poll()
        for post in await notices.announce(stage.db):
            stage.detach(_deliver(stage, post))
        yield


async def _deliver(stage: Stage, post: Post) -> None:
    if problem := await posting.send(post, stage.home):
        log.warning("notice %d did not reach %s: %s", post.notice, post.service or "a webhook", problem)
    try:
        await notices.finish_post(stage.db, post, problem)
    except KjError as error:
        log.warning("notice %d may be posted again: %s", post.notice, error)


run = as_task("notices", rounds)
