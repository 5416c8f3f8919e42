"""A stand-in for /v1/audio/transcriptions, which refuses whatever the strictest real server would."""

import io
import json
import math
import struct
import threading
import wave
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler

from tests.support.local_server import LocalServer

_FIELDS = {"file", "model", "response_format", "language", "prompt", "temperature"}


def tone(seconds, rate=16_000, channels=1, loudness=0.5):
    """A WAV file of A440."""
    second = struct.pack(f"<{rate}h", *(int(32767 * loudness * math.sin(2764.6 * n / rate)) for n in range(rate)))
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((channels, 2, rate, 0, "NONE", ""))
        wav.writeframes((second * math.ceil(seconds))[: 2 * round(seconds * rate)])
    return file.getvalue()


class Whisper(LocalServer):
    """`replies` are given in turn, each a text or (status, body). None is given while `may_answer` is clear."""

    def __init__(self):
        super().__init__(_Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.heard = [], []
        self.may_answer = threading.Event()
        self.may_answer.set()

    def __exit__(self, *_):
        self.may_answer.set()
        super().__exit__()

    def handle_error(self, *_):
        """A caller that has given up closes its connection."""

    def cast(self, kernel, key_variable=None, extra=None):
        kernel.run("select kj.set_backend('ears', 'openai', %s, %s)", self.url, key_variable)
        kernel.run("select kj.set_cast('transcriber', 'ears/base', extra => %s::jsonb)", extra and json.dumps(extra))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        try:
            self.server.heard.append(self._read(body))
            reply = self.server.replies.pop(0) if self.server.replies else "hello"
        except Exception as error:
            reply = (400, {"error": {"message": repr(error)}})
        self.server.may_answer.wait()
        status, answer = (200, {"text": reply}) if isinstance(reply, str) else reply
        is_page = isinstance(answer, str)
        self.send_response(status)
        self.send_header("content-type", "text/html" if is_page else "application/json")
        self.end_headers()
        self.wfile.write((answer if is_page else json.dumps(answer)).encode())

    def _read(self, body):
        assert self.path == "/v1/audio/transcriptions"
        form = message_from_bytes(
            f"content-type: {self.headers['content-type']}\r\n\r\n".encode() + body, policy=policy.HTTP
        )
        parts = {part.get_param("name", header="content-disposition"): part for part in form.iter_parts()}
        assert {"file", "model"} <= parts.keys() <= _FIELDS
        file = parts.pop("file")
        assert file.get_filename().endswith(".wav") and file.get_content_type() == "audio/wav"
        with wave.open(io.BytesIO(file.get_payload(decode=True))) as wav:
            assert wav.getparams()[:3] == (1, 2, 16_000)
            samples = struct.unpack(f"<{wav.getnframes()}h", wav.readframes(wav.getnframes()))
        fields = {name: part.get_payload(decode=True).decode() for name, part in parts.items()}
        return {"fields": fields, "samples": samples, "key": self.headers["authorization"].removeprefix("Bearer ")}

    def log_message(self, *_):
        pass
