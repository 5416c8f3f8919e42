"""Loopback stand-ins for the places that notices go to."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer
from types import SimpleNamespace


class _Web(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        self.server.received.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
        answer = b"ok" if "/slack/" in self.path else b'{"ok": true}'
        self.send_response_only(self.server.status)
        self.send_header("content-length", len(answer))
        self.send_header("location", "/elsewhere")
        self.end_headers()
        self.wfile.write(answer)


class _Mail(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.server.received.append(b"".join(iter(self.rfile.readline, b".\r\n")))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


@contextmanager
def inbox(is_mail=False):
    kind, handler = (ThreadingTCPServer, _Mail) if is_mail else (ThreadingHTTPServer, _Web)
    with kind(("127.0.0.1", 0), handler) as server:
        server.received, server.status, server.at = [], 200, f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
