import json
import math
import random
import re
from http.server import BaseHTTPRequestHandler

import psycopg
import pytest

from tests.support.local_server import LocalServer

SYNONYMS = {"automobile": "car", "physician": "doctor", "hound": "dog"}


def found(kernel, query, **options):
    kernel.run("select kj.update_index('1 min')")
    named = "".join(f", {name} => %s" for name in options)
    return kernel.rows(f"select * from kj.search(%s{named})", query, *options.values())


def snippets(kernel, query, **options):
    return [hit.snippet for hit in found(kernel, query, **options)]


def add_pgvector(postgres, kernel, schema="public"):
    """As a superuser would, for a kernel whose owner is none."""
    with psycopg.connect(kernel.url.replace("owner@", "admin@"), autocommit=True) as admin:
        if not admin.execute("select from pg_available_extensions where name = 'vector'").rowcount:
            pytest.skip(f"the Postgres in {postgres.programs} has no pgvector")
        admin.execute(f"create schema if not exists {schema}; grant usage on schema {schema} to owner")
        admin.execute(f"create extension vector schema {schema}")


def toy_vector(text, seed=0, width=256):
    """The sum of a random direction for each word, which synonyms share."""
    directions = [random.Random(f"{seed} {SYNONYMS.get(word, word)}") for word in re.findall(r"\w+", text.lower())]
    summed = [sum(direction.gauss() for direction in directions) for _ in range(width)]
    return [number / (math.hypot(*summed) or 1) for number in summed]


class FakeEmbeddings(LocalServer):
    """An OpenAI-compatible embedding endpoint. `seed` and `width` are its model, whatever name it is asked for."""

    def __init__(self):
        super().__init__(_Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seed, self.width, self.reply = 0, 256, None
        self.texts, self.keys = [], set()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, texts = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
        assert self.path == "/v1/embeddings"
        server.keys.add(self.headers["authorization"])
        data = [{"index": n, "embedding": toy_vector(text, server.seed, server.width)} for n, text in enumerate(texts)]
        status, body = server.reply or (200, {"data": data[::-1]})
        if server.reply is None:
            server.texts += texts[1:]
        encoded = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    def log_message(self, *_):
        pass
