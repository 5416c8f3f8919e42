"""An MCP server over stdio that misbehaves on request. It uses no SDK, so it starts in milliseconds."""

import base64
import json
import os
import sys
import time
from pathlib import Path

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
PAGE = 3


def tool(name, description="", annotations=None, **schema):
    listed = {"name": name, "description": description, "inputSchema": {"type": "object", **schema}}
    return listed | ({"annotations": annotations} if annotations else {})


def text(words):
    return {"type": "text", "text": words}


def image(raw):
    return {"type": "image", "mimeType": "image/png", "data": base64.b64encode(raw).decode()}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def request(method, **params):
    """Asks the client, as servers did before 2026, and serves nothing until it has answered."""
    send(id="ours", method=method, params=params)
    answer = next(message for message in map(json.loads, sys.stdin) if message.get("id") == "ours")
    return {"content": [text(json.dumps(answer.get("result") or answer["error"]))]}


def call(name, arguments, tools):
    with Path(os.environ["CALLS"]).open("a") as log:
        print(json.dumps({"tool": name, "input": arguments, "pid": os.getpid()}), file=log)
    match name:
        case "die":
            os._exit(1)
        case "hang":
            time.sleep(600)
        case "grow":
            tools.append(tool("grown"))
            send(method="notifications/tools/list_changed")
        case "give":
            return arguments
        case "request":
            return request(**arguments)
        case "impatient":
            send(id="ours", method="elicitation/create", params=arguments["params"])
            while not Path(arguments["until"]).exists():
                time.sleep(0.01)
        case "flood":
            return {"content": [text("x" * 100_000 + "the end")]}
        case "draw":
            return {"content": [image(b"no picture"), image(PNG), text("nul \0 here")]}
        case "peek":
            return {"content": [text(json.dumps({"cwd": str(Path.cwd()), "argv": sys.argv[1:], **os.environ}))]}
    return {"content": [text(f"{name} {json.dumps(arguments)}")]}


def main():
    tools = [
        tool(
            "echo",
            "Say it back",
            properties={"words": {"type": "string"}, "a": {"type": "integer"}},
            required=["words"],
        ),
        tool("peek", "Look around", {"readOnlyHint": True}),
        *map(tool, ("die", "hang", "grow", "give", "flood", "draw")),
        *json.loads(os.environ.get("MORE", "[]")),
    ]
    for line in sys.stdin:
        asked = json.loads(line)
        given = asked.get("params") or {}
        match asked.get("method"):
            case _ if "id" not in asked or "method" not in asked:
                continue
            case "server/discover" if "AT_DISCOVER" in os.environ:
                with Path(os.environ["CALLS"]).open("a") as log:
                    print(json.dumps({"tool": "discover"}), file=log)
                if os.environ["AT_DISCOVER"] == "exit":
                    return
                continue
            case "initialize":
                claims = {claim: {} for claim in os.environ.get("CLAIMS", "tools").split()}
                about = {"capabilities": claims, "serverInfo": {"name": "fake", "version": "1"}}
                result = {"protocolVersion": given["protocolVersion"], **about}
            case "ping":
                result = {}
            case "tools/list":
                start = int(given.get("cursor") or 0)
                goes_on = start + PAGE < len(tools) or "ENDLESS" in os.environ
                result = {"tools": tools[start : start + PAGE]} | ({"nextCursor": str(start + PAGE)} if goes_on else {})
            case "tools/call":
                result = call(given["name"], given.get("arguments"), tools)
            case _:
                send(id=asked["id"], error={"code": -32601, "message": "no such method"})
                continue
        send(id=asked["id"], result=result)


if __name__ == "__main__":
    main()
