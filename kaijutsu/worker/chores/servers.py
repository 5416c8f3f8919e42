"""Keeps the MCP servers in step with mcp.json and with requests to restart them."""

from collections.abc import AsyncGenerator

from kaijutsu.kernel.doorbell import next_poll
from kaijutsu.worker.stage import Stage


async def run(stage: Stage) -> AsyncGenerator[None]:
    while True:
        await next_poll()
        await stage.broker.follow_file()
        await stage.broker.follow_restarts()
        yield
