import asyncio
import json
import threading
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kaijutsu.providers import server_limits
from kaijutsu.providers.server_limits import ask_server
from kaijutsu.types.casts import Listing
from kaijutsu.types.records import Backend
from tests.support.nowhere import NOWHERE

DROP, HANG = object(), object()


@pytest.fixture
def ask():
    """Asks a server that gives each route's answers in turn, and the last from then on."""
    asked, routes, over = [], {}, threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            self.rfile.read(int(self.headers.get("content-length", 0)))
            asked.append(f"{self.command} {self.path}")
            answers = routes.get(self.path, routes.get("*", [404]))
            answer = answers.pop(0) if len(answers) > 1 else answers[0]
            if answer is HANG:
                over.wait()
            elif answer is not DROP:
                self.send_response(answer if isinstance(answer, int) else 200)
                self.end_headers()
                self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

        def do_POST(self):
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def play(answers, model="m", kind="openai"):
            routes.update(answers)
            return asyncio.run(ask_server(Backend("b", kind, 1, f"http://127.0.0.1:{server.server_port}"), model))

        play.asked = asked
        yield play
        over.set()
        server.shutdown()


def listed(*entries):
    return {"/v1/models": [{"data": list(entries)}]}


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
@pytest.mark.parametrize(
    "routes",
    [
        pytest.param(listed({"id": "x", "max_model_len": 999}, {"id": "m", "max_model_len": 8192}), id="vLLM"),
        pytest.param(listed({"id": "a.gguf", "owned_by": "llamacpp", "meta": {"n_ctx": 8192}}), id="llama.cpp"),
        pytest.param(
            listed({"id": "m", "meta": {"n_ctx_train": 131072}})
            | {"/props": [{"default_generation_settings": {"n_ctx": 8192}}]},
            id="older llama.cpp",
        ),
    ],
)
def test_a_server_on_this_machine_tells_its_window_and_is_free(ask, routes, kind):
    assert ask(routes, kind=kind) == Listing(8192, 0, 0, server="own")


@pytest.mark.parametrize(
    ("pricing", "prices"),
    [
        ({"prompt": "0.000003", "completion": "0.000015"}, (Decimal(3), Decimal(15))),
        ({"prompt": "-1", "completion": "-1"}, ()),
        ({"prompt": "0.000003", "completion": "0.000015", "overrides": [{"min_prompt_tokens": 100000}]}, ()),
    ],
)
def test_openrouter_tells_the_limits_of_the_provider_that_it_would_use(ask, pricing, prices):
    entry = {
        "id": "maker/m",
        "context_length": 1_000_000,
        "top_provider": {"context_length": 64000, "max_completion_tokens": 8000},
        "architecture": {"input_modalities": ["text"]},
        "pricing": pricing,
    }
    told = Listing(64000, *prices, max_tokens=8000, sees_images=False, server="hosted")
    assert ask(listed(entry), "maker/m:nitro") == told


def test_ollama_is_made_to_load_the_model_since_only_then_has_it_a_window(ask):
    loaded = {"models": [{"name": "other:1b", "context_length": 999}, {"name": "m:latest", "context_length": 2048}]}
    routes = listed({"id": "m:latest"}) | {"/api/ps": [{"models": []}, loaded], "/api/generate": [{"done": True}]}
    assert ask(routes) == Listing(2048, 0, 0, truncates=True, server="own")
    assert "POST /api/generate" in ask.asked
    ask.asked.clear()
    assert ask({}).context_window == 2048
    assert ask.asked == ["GET /v1/models", "GET /api/ps"]


@pytest.mark.parametrize(
    ("shown", "told"),
    [
        ({"parameters": "top_k    20\nnum_ctx    16384"}, Listing(16384, 0, 0, truncates=True, server="own")),
        ({"parameters": ""}, Listing(4096, 0, 0, truncates=True, server="own")),
        (
            {"remote_host": "x", "model_info": {"general.architecture": "q", "q.context_length": 131072}},
            Listing(131072, server="hosted"),
        ),
        (404, Listing(server="down")),
    ],
)
def test_an_ollama_that_does_not_list_the_model_as_loaded_is_asked_to_describe_it(ask, shown, told):
    assert ask({"/api/ps": [{"models": []}], "/api/show": [shown]}) == told


@pytest.mark.parametrize(
    "answer",
    [404, 500, DROP, HANG, b"<html>\xff", b'"\xff"', b"[" * 100_000, [], {"data": 5}, {"data": [None, 7]}]
    + [{"data": [{"id": "m", "max_model_len": size}]} for size in (0, -1, True, "many", 1e9, 10**30)],
    ids=lambda answer: "object" if type(answer) is object else repr(answer)[:50],
)
def test_a_server_that_tells_nothing_fails_nothing_and_is_sent_no_post(ask, answer, monkeypatch):
    if answer is HANG:
        monkeypatch.setattr(server_limits, "ANSWER_SECONDS", 0.05)
    assert ask({"*": [answer]}) == Listing(server="silent")
    assert all(line.startswith("GET") for line in ask.asked)


def test_a_server_that_is_not_up_yet_is_told_from_one_that_is_silent(ask):
    assert ask({"*": [503]}).server == "down"
    assert asyncio.run(ask_server(Backend("b", "openai", 1, NOWHERE), "m")).server == "down"
    assert asyncio.run(ask_server(Backend("b", "openai", 1, NOWHERE, "NO_SUCH_KEY"), "m")).server == "down"
