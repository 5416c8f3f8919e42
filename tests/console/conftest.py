import pytest
import tomlkit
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


@pytest.fixture
def script(kernel, tmp_path):
    """Makes a model that gives these replies in turn. Each is a text, or a list of calls as (tool, input)."""

    def make(name, *replies):
        def reply(given):
            if isinstance(given, str):
                return {"text": given}
            return {"calls": [{"tool": tool, "input": arguments} for tool, arguments in given]}

        path = tmp_path / f"{name}.toml"
        path.write_text(tomlkit.dumps({"reply": list(map(reply, replies))}))
        kernel.run("select kj.set_backend(%s, 'scripted', script => %s)", name, str(path))
        return f"{name}/script"

    return make


@pytest.fixture
def coder(worker, verb, script, project):
    """Makes a coder in the project, played by a script."""

    def make(label, *replies, flags=()):
        model = script(label, *replies)
        return verb("context", "create", label, "--type=coder", f"--model={model}", f"--cwd={project}", *flags)

    return make


@pytest.fixture
def finish(verb):
    """Runs a turn to its end, and allows whatever it asks."""

    def run(label, prompt="go"):
        verb("drive", label, "--prompt", prompt)
        while not (outcome := verb("wait", label, "--timeout", 20))["ended_at"]:
            if outcome["ask"]:
                verb("ledger", "allow", outcome["ask"]["id"])

    return run
