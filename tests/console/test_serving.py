import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from kaijutsu.types.errors import KjError
from kaijutsu_api.console.press import Press
from kaijutsu_api.console.typeset import highlight
from tests.console.hands import heard


def test_the_files_need_no_credential_and_nothing_else_is_served(api):
    stranger = api.http(None)
    page = stranger.get("/")
    assert "default-src 'none'; script-src 'self';" in page.headers["content-security-policy"]
    script = stranger.get("/" + re.search(r'src="(console/\w+/main.js)"', page.text)[1])
    assert script.headers["content-type"].startswith("text/javascript")
    assert "immutable" in script.headers["cache-control"] and page.headers["cache-control"] == "no-cache"
    for name in ("%2e%2e/files.py", "..%2ffiles.py", "views", "0123456789abcdef/main.js", "main.js%00"):
        assert stranger.get(f"/console/{name}").status_code == 404
    assert stranger.post("/v1/console/highlight", json={"text": "", "language": ""}).status_code == 401

    refused = api.http().post("/v1/console/staves", json={"text": "K:C\nL:1/0\nC", "width": 400})
    assert refused.status_code == 422 and refused.json()["detail"].startswith("line 2")


@pytest.mark.parametrize("language", ["python", "cache.py", "console", "sql", "no-such-language", ""])
@pytest.mark.parametrize("text", ["", "\n\ndef f():\r\n\treturn '\ufeff😀' # x\n\n", "$ ls\nout"])
def test_highlighting_never_changes_the_text(text, language):
    assert "".join(words for _, words in highlight(text, language)) == text


def test_a_job_that_overruns_is_refused_and_the_next_one_runs():
    async def both():
        press = Press()
        with pytest.raises(KjError, match="could not be drawn"):
            await press.run("highlight", "x = 1\n" * 3000, "python", seconds=0.001)
        return await press.run("highlight", "pass", "python")

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(asyncio.run, both()).result() == [["keyword", "pass"]]


@pytest.mark.slow
def test_a_conversation_waits_only_for_what_it_needs_and_the_rest_follows(kernel, api, visit):
    kernel.create()
    kernel.run("select count(kj.say('main', 'line ' || n)) from generate_series(1, 150) n")
    asked, held = [], []

    def prepare(page):
        page.on("request", lambda request: asked.append(request.post_data or request.url))
        page.route(re.compile("cursor="), lambda route: held.append(route))

    page = visit("context/main", prepare=prepare)
    expect(page.get_by_text("line 150")).to_be_visible()
    page.get_by_label("Message").fill("The page works meanwhile.")
    heard(page, lambda: held)
    first = set(re.findall(r'modulepreload" href="console/\w+/([^"]+)', api.http(None).get("/").text))
    assert {url.split("/", 5)[-1] for url in asked if url.endswith(".js")} == first
    assert {name for name in first if name.startswith("views/")} == {"views/index.js", "views/context.js"}
    assert [json.loads(body)["argv"][:2] for body in asked if '"argv"' in body] == [["turn", "changes"]]

    with page.expect_response(re.compile("views/rules.js")):
        held.pop().continue_()
    expect(page.get_by_role("heading", name="Readout")).to_be_visible()
