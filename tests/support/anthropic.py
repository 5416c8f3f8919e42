import json
import queue
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.support.local_server import LocalServer


def says(words):
    return {"type": "text", "text": ""}, [{"type": "text_delta", "text": piece} for piece in words.splitlines(True)]


def thinks(words, signature):
    deltas = [{"type": "thinking_delta", "thinking": words}, {"type": "signature_delta", "signature": signature}]
    return {"type": "thinking", "thinking": "", "signature": ""}, deltas


def calls(source, id="toolu_1", name="shell"):
    halves = [{"type": "input_json_delta", "partial_json": half} for half in (source[:5], source[5:])]
    return {"type": "tool_use", "id": id, "name": name, "input": {}}, halves


def uses(tool, **arguments):
    return calls(json.dumps(arguments), name=tool)


def runs(command, id="toolu_1"):
    return calls(json.dumps({"command": command}), id)


def stream(*blocks, stop=None):
    usage = {"input_tokens": 11, "cache_creation_input_tokens": 22, "cache_read_input_tokens": 33, "output_tokens": 1}
    events = [{"type": "message_start", "message": {"role": "assistant", "content": [], "usage": usage}}]
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    stop = stop or ("tool_use" if any(block["type"] == "tool_use" for block, _ in blocks) else "end_turn")
    ending = {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 44}}
    return [*events, ending, {"type": "message_stop"}]


def approve(kj, anthropic, command, context="main"):
    anthropic.will(stream(runs(command)))
    assert kj.turn("go", context).code == 3
    kj.allow(context)


def error(kind, message="no"):
    return {"type": "error", "error": {"type": kind, "message": message}}


@dataclass
class Status:
    code: int
    body: dict
    headers: dict = field(default_factory=dict)


class FakeAnthropic(LocalServer):
    """Answers each request with the next thing queued. A stream waits at an Event or Barrier; bytes go as they are."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(_Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.headers = []
        self.requests, self.keys, self.paths, self.answers = [], [], [], queue.SimpleQueue()

    def will(self, *answers):
        for answer in answers:
            self.answers.put(answer)

    def last_results(self):
        return [b["content"] for b in self.requests[-1]["messages"][-1]["content"] if b["type"] == "tool_result"]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        self.server.keys.append(self.headers["authorization"].removeprefix("Bearer "))
        self.server.paths.append(self.path)
        self.server.headers.append(self.headers)
        answer = stream(says("ok")) if self.server.answers.empty() else self.server.answers.get()
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        is_stream = not isinstance(answer, Status)
        self.send_response(200 if is_stream else answer.code)
        headers = {"content-type": "text/event-stream" if is_stream else "application/json"}
        for header in (headers if is_stream else headers | answer.headers).items():
            self.send_header(*header)
        self.end_headers()
        try:
            for event in answer if is_stream else [answer.body]:
                if isinstance(event, bytes):
                    self.wfile.write(event)
                elif not isinstance(event, dict | list):
                    event.wait(60)
                elif is_stream:
                    self.wfile.write(f"event: {event.get('type', 'message')}\ndata: {json.dumps(event)}\n\n".encode())
                else:
                    self.wfile.write(json.dumps(event).encode())
        except ConnectionError:
            pass
