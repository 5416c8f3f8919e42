"""`kj mcp` as an outside agent reaches it: through the official client, over real stdio or HTTP."""

import os
from contextlib import asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.command import KJ


def over_stdio(*flags, env=None, **options):
    command = StdioServerParameters(command=str(KJ), args=["mcp", *flags], env={**os.environ, **(env or {})})
    return Client(command, **options)


@asynccontextmanager
async def over_http(url, token, **options):
    async with (
        httpx2.AsyncClient(headers={"authorization": f"Bearer {token}"}, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield client


async def use(client, tool, **arguments):
    """The result's facts, with its text and whether it is an error."""
    result = await client.call_tool(tool, arguments)
    assert result.content[0].text == result.structured_content["text"]
    return {**result.structured_content, "is_error": result.is_error}


def guest_token(kernel, name="claude"):
    kernel.run("select kj.create_character(%s, 'model')", name)
    return kernel.value("select token from kj.add_key(%s)", name)


def request(method, **params):
    return {"jsonrpc": "2.0", "id": method, "method": method, "params": params}


def handshake(version="2025-06-18"):
    return request("initialize", protocolVersion=version, capabilities={}, clientInfo={"name": "test", "version": "1"})
