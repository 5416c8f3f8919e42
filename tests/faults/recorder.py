"""An MCP server whose one tool appends an id to a file. It imports no SDK, since every new worker starts one."""

import json
import sys

_PROPERTIES = {"id": {"type": "string"}, "folder": {"type": "string"}}
_TOOL = {"name": "append", "inputSchema": {"type": "object", "properties": _PROPERTIES}}


def _answer(method, given):
    match method:
        case "initialize":
            about = {"name": "recorder", "version": "1"}
            return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
        case "ping":
            return {"result": {}}
        case "tools/list":
            return {"result": {"tools": [_TOOL]}}
        case "tools/call":
            with open(sys.argv[1], "a") as file:  # noqa: PTH123
                file.write(given["arguments"]["id"] + "\n")
            if folder := given["arguments"].get("folder"):
                with open(f"{folder}/{given['arguments']['id']}", "w") as file:  # noqa: PTH123
                    file.write(given["arguments"]["id"] + "\n")
            return {"result": {"content": [{"type": "text", "text": "appended"}]}}
    return {"error": {"code": -32601, "message": "no such method"}}


for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        answer = _answer(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
