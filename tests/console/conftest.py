import pytest
from playwright.sync_api import expect

from tests.console.writes import WRITES, kind_of
from tests.support.browser import CHROMIUM, DESKTOP, chromium

# It only turns a hang into a failure.
expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser(postgres):
    if not CHROMIUM:
        pytest.skip("needs Debian's chromium")
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, api):
    """Opens the console as someone, by their login link. A script error or a breach of the policy fails the test."""
    contexts, faults, sent = [], [], []

    def open_page(place="", name="hajime", screen=DESKTOP, prepare=None):
        contexts.append(browser.new_context(reduced_motion="reduce", **screen))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.faults = faults
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda request: sent.append(request) if request.method != "GET" else None)
        if prepare:
            prepare(page)
        page.goto(f"{api.login_link(name) if name else api.url}#/{place}")
        return page

    yield open_page
    kinds = {kind_of(request) for request in sent}
    for context in contexts:
        context.close()
    assert faults == []
    assert kinds <= {None, *WRITES}, "add it to tests/console/writes.py, so that losing its answer is tested"


@pytest.fixture
def verb(api):
    client = api.http()

    def run(*argv):
        reply = client.post("/v1/kj", json={"argv": list(map(str, argv))})
        assert reply.status_code == 200, reply.text
        return reply.json()

    return run
