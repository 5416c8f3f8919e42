"""fetch's character sets and web search, against stand-ins on loopback."""

import json
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.anthropic import Status, stream, uses
from tests.support.documents import pdf
from tests.support.local_server import LocalServer

pytestmark = pytest.mark.usefixtures("coder")


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.paths.append(self.path)
        status, kind, body = self.server.answer
        self.send_response(status)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def web():
    with LocalServer(_Handler) as server:
        server.paths, server.url = [], f"http://127.0.0.1:{server.server_port}"
        yield server


def test_a_page_is_read_in_its_own_character_set(use, web, home):
    home.policy.write_text('allow = ["fetch"]')
    for kind, body in [
        ("text/html", '<meta charset="Shift_JIS"><p>①設定'.encode("cp932")),
        ("text/html; charset=utf-8", '<meta charset="Shift_JIS"><p>①設定'.encode()),
        (
            "text/html; charset=hex",
            '<meta http-equiv="Content-Type" content="text/html; charset=gb2312">①設定'.encode("gbk"),
        ),
        ("text/plain; charset=iso-8859-1", "①設定".encode("utf-16")),
    ]:
        web.answer = (200, kind, body)
        assert use("fetch", url=web.url) == "①設定"
    web.answer = (200, "application/pdf", pdf("heron"))
    assert use("fetch", url=web.url) == "[page 1]\nheron"


def test_a_search_needs_a_provider_and_an_approval(kj, use, web, anthropic):
    def is_offered():
        return any(tool["name"] == "web_search" for tool in anthropic.requests[-1]["tools"])

    assert "web search is off" in use("web_search", query="heron") and not is_offered()
    assert kj("backend", "search", "http://me:pw@127.0.0.1").failed_with("not a plain")
    assert kj.json("backend", "search", f"{web.url}/search/")["searxng_url"] == web.url
    page = {"url": "https://example.org/h", "title": "Heron", "content": "A\nbird"}
    web.answer, early = (200, "application/json", json.dumps({"results": [page]}).encode()), []
    told = use("web_search", asks=True, meanwhile=lambda: early.extend(web.paths), query="a&b=c")
    assert told == "Heron\nA bird\nhttps://example.org/h" and is_offered() and not early
    assert parse_qs(urlsplit(web.paths[0]).query) == {"q": ["a&b=c"], "format": ["json"]}
    web.answer = (403, "text/html", b"no")
    assert "search.formats" in use("web_search", asks=True, query="heron")
    assert kj.json("backend", "search", "--off") is None


PAGE = {"url": "https://example.org/h", "title": "Heron"}
SEARCHED = {
    "anthropic": {
        "content": [{"type": "web_search_tool_result", "content": [PAGE]}, {"type": "text", "text": "A bird"}]
    },
    "responses": {
        "output": [
            {"type": "web_search_call"},
            {"type": "message", "content": [{"text": "A bird", "annotations": [PAGE]}]},
        ]
    },
}


@pytest.mark.parametrize("kind", SEARCHED)
def test_a_model_service_searches_and_its_mere_opinion_is_refused(kj, kernel, anthropic, home, kind):
    def told(reply):
        anthropic.will(stream(uses("web_search", query="heron")), Status(200, reply))
        assert kj.turn("go").code == 0
        return anthropic.last_results()[0]

    home.policy.write_text('allow = ["web_search"]')
    kernel.run("select kj.set_backend('finder', %s, base_url, api_key_env) from kj.backends where name = 'fake'", kind)
    kj.json("backend", "search", "finder/seeker")
    assert told(SEARCHED[kind]) == "A bird\n\nHeron\nhttps://example.org/h"
    assert anthropic.requests[1]["model"] == "seeker" and anthropic.requests[1]["tools"][0]["type"].startswith(
        "web_search"
    )
    assert "made no search" in told({name: items[1:] for name, items in SEARCHED[kind].items()})
    assert kj("backend", "remove", "finder").failed_with("web search")
