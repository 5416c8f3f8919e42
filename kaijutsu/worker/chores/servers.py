"""Keeps the MCP servers in step with mcp.json and with requests to restart them."""

import logging

from kaijutsu.kernel.doorbell import next_poll
from kaijutsu.types.errors import KjError
from kaijutsu.worker.stage import Stage

log = logging.getLogger(__name__)


async def run(stage: Stage) -> None:
    while True:
        await next_poll()
        try:
            await stage.broker.follow_file()
            await stage.broker.follow_restarts()
        except KjError as error:
            log.warning("could not record the MCP servers: %s", error)
