"""An MCP server for version 1.9 of the Python SDK, which runs in an environment of its own."""

import os
import socket
import sys
from pathlib import Path

import uvicorn
from mcp.server.fastmcp import Context, FastMCP

server = FastMCP("old", log_level="CRITICAL")


@server.tool()
def add(a: int, b: int) -> int:
    return a + b


@server.tool()
async def roots(context: Context) -> str:
    return " ".join(str(root.uri) for root in (await context.session.list_roots()).roots)


@server.prompt()
def greet(name: str) -> str:
    return f"Greet {name}."


@server.resource("old://motto")
def motto() -> str:
    return "Still here"


if __name__ == "__main__":
    with Path(sys.argv[1]).open("a") as starts:
        print(os.getpid(), file=starts)
    if sys.argv[2] == "stdio":
        server.run()
    else:
        app = server.sse_app() if sys.argv[2] == "sse" else server.streamable_http_app()
        uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([socket.socket(fileno=int(sys.argv[3]))])
