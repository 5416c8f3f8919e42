"""Keeps the MCP servers in step with mcp.json and with requests to restart them, and fetches their prompts."""

import logging
from collections.abc import AsyncGenerator

from kaijutsu.kernel.doorbell import pause, until_next_poll
from kaijutsu.worker.chore_runner import as_task
from kaijutsu.worker.stage import Stage

log = logging.getLogger(__name__)


async def rounds(stage: Stage) -> AsyncGenerator[None]:
    while True:
        await pause(stage.broker.prompts_due, until_next_poll())
        await stage.broker.follow_file()
        await stage.broker.follow_restarts()
        await stage.broker.serve_prompts()
        yield


run = as_task("servers", rounds)
