"""A Messages server with limits of its own, which it tells only by refusing."""

import base64
import io
import json
import random
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler

from PIL import Image

from tests.support.anthropic import error, says, stream
from tests.support.local_server import LocalServer

WORDINGS = [
    "prompt is too long: {tokens} tokens > {window} maximum",
    "This model's maximum context length is {window} tokens. However, your messages resulted in {tokens} tokens.",
    "The input token count ({tokens}) exceeds the maximum number of tokens allowed ({window}).",
    "Your input exceeds the context window of this model.",
]


@dataclass
class Limits:
    window: int = 200_000
    bytes_per_token: float = 4
    # Whether the reply's limit has to fit in the window too.
    counts_reply: bool = False
    wording: str = WORDINGS[0]
    reply: int = 64_000
    bytes: int = 32_000_000
    images: int = 100
    writes_summaries: bool = True


def prose(characters, seed=0):
    words = random.Random(seed).choices(
        ["order", "cart", "price", "stock", "refund", "invoice", "parcel", "tax"], k=characters // 6
    )
    return "\n".join(" ".join(words[at : at + 12]) for at in range(0, len(words), 12))


def picture(width, height, seed=0, kind="PNG", noisy=False, **options):
    if noisy:
        drawn = Image.frombytes("RGB", (width, height), random.Random(seed).randbytes(3 * width * height))
    else:
        drawn = Image.new("RGB", (width, height), (seed % 256, seed // 256 % 256, 0))
    drawn.save(written := io.BytesIO(), kind, **options)
    return written.getvalue()


def encoded_images(value):
    if isinstance(value, dict) and value.get("type") == "image":
        return [value["source"]["data"]]
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return [data for item in inner for data in encoded_images(item)]


def images_in(request):
    return [Image.open(io.BytesIO(base64.b64decode(data))) for data in encoded_images(request)]


class Limited(LocalServer):
    """`will` queues replies for the coder. A scribe's summary is "summary N"."""

    def __init__(self):
        super().__init__(_Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.limits, self.replies = Limits(), []
        self.accepted, self.transcripts, self.refusals = [], [], []

    def will(self, *replies):
        self.replies += replies

    @property
    def last(self):
        return json.dumps(self.accepted[-1], ensure_ascii=False)

    def answer(self, raw):
        """A status and its message, or 200 and events."""
        limits, request = self.limits, json.loads(raw)
        images = encoded_images(request)
        tokens = int((len(raw) - sum(map(len, images))) / limits.bytes_per_token)
        tokens += sum(image.width * image.height // 750 for image in images_in(request))
        if len(raw) > limits.bytes:
            return 413, "Request Entity Too Large"
        if request["max_tokens"] > limits.reply:
            return (
                400,
                f"max_tokens: {request['max_tokens']} > {limits.reply}, the maximum allowed number of output tokens",
            )
        if len(images) > limits.images:
            return 400, "too many images" if limits.images else "this model does not support image input"
        if tokens + request["max_tokens"] * limits.counts_reply > limits.window:
            return 400, limits.wording.format(tokens=tokens, window=limits.window)
        if "tools" in request:
            self.accepted.append(request)
            events = self.replies.pop(0) if self.replies else stream(says("ok"))
        elif limits.writes_summaries:
            self.transcripts.append(request["messages"][0]["content"][-1]["text"])
            events = stream(says(f"summary {len(self.transcripts)}"))
        else:
            return 400, "no summaries today"
        events[0]["message"]["usage"] = {"input_tokens": tokens, "output_tokens": 1}
        return 200, events


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        status, answer = self.server.answer(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(status)
        self.send_header("content-type", "text/event-stream" if status == 200 else "application/json")
        self.end_headers()
        if status == 200:
            self.wfile.write("".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in answer).encode())
        else:
            self.server.refusals.append(answer)
            self.wfile.write(json.dumps(error("invalid_request_error", answer)).encode())
