"""A model that answers at once with shell calls, in whichever protocol and under whichever tool name an agent uses."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.anthropic import calls, says, stream

MODEL = "claude-sonnet-4-5"
# Each agent's shell tool: the argument that holds the command, and the others that it needs.
_SHELLS = {
    "shell": ("command", {}),
    "bash": ("command", {"description": "step"}),
    "exec_command": ("cmd", {"login": False}),
}


def _as_messages(made):
    return stream(*([calls(source, id, tool) for id, tool, source in made] or [says("Done.")]))


def _as_responses(made):
    items = [{"type": "function_call", "call_id": id, "name": tool, "arguments": source} for id, tool, source in made]
    closing = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    response = {"id": "reply", "usage": {"input_tokens": 11, "output_tokens": 1, "total_tokens": 12}}
    return [
        {"type": "response.created", "response": response},
        *({"type": "response.output_item.done", "item": item} for item in items or [closing]),
        {"type": "response.completed", "response": response},
    ]


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        made = self.server.answer(self.rfile.read(int(self.headers["content-length"])))
        events = _as_responses(made) if self.path.endswith("/responses") else _as_messages(made)
        body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class InstantModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.on_request = lambda: None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def will(self, replies):
        """Each reply is a list of commands. After the last it says that it is done."""
        self._replies, self.arrivals, self.sizes = iter(replies), [], []

    def answer(self, request):
        """A request that offers no shell, such as one for a title, is not counted."""
        arrived = time.perf_counter()
        offered = {tool.get("name") for tool in json.loads(request).get("tools") or []}
        if not (tool := next((name for name in _SHELLS if name in offered), None)):
            return []
        self.arrivals.append(arrived)
        self.sizes.append(len(request))
        self.on_request()
        argument, others = _SHELLS[tool]
        return [
            (f"toolu_{len(self.arrivals)}_{n}", tool, json.dumps({argument: command, **others}))
            for n, command in enumerate(next(self._replies, []))
        ]
