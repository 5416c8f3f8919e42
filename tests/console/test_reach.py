"""The console as what a notice leads to, and as an app that calls."""

import pytest
from playwright.sync_api import Error, expect

from tests.console.hands import heard
from tests.support.browser import PHONE
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

# Under the console's own lock, since Chromium forgets a notification that is listed while it is being shown.
NOTIFICATIONS = """() => navigator.locks.request("notifications", async () => {
  const worker = await navigator.serviceWorker.getRegistration("/console/");
  return (await worker.getNotifications()).map(({ title, body, data }) => [title, body, data]);
})"""
HOLD_THE_LOCK = """() => new Promise((held) => navigator.locks.request(
  "notifications", () => new Promise((release) => held(void (window.release = release)))))"""
WAITS_FOR_THE_LOCK = "async () => (await navigator.locks.query()).pending.length > 0"
LOOKING_ELSEWHERE = "document.hasFocus = () => false; navigator.setAppBadge = async (count) => (window.badge = count)"


def test_a_link_opens_that_very_ask_after_logging_in_and_says_if_it_is_answered(kernel, api, visit):
    asks = [kernel.asking(f"touch {label}", context=kernel.create(label)) for label in ("one", "two", "three")]
    page = visit(f"ask/{asks[1]}", name=None, screen=PHONE)
    expect(page.get_by_role("main")).to_contain_text("It will bring you back to this ask.")
    tab = page.context.new_page()
    tab.goto(api.login_link())
    expect(tab.locator(".ask .source")).to_have_text("touch two")
    tab.get_by_role("button", name="Allow").tap()
    expect(tab.locator(".ask .answer")).to_contain_text("allowed")
    expect(tab.get_by_role("link", name="2 other asks waiting")).to_be_visible()
    assert [kernel.ask(ask).state for ask in asks] == ["pending", "allowed", "pending"]
    tab.goto(api.url)
    expect(tab.locator(".view.well")).to_be_visible()

    pasting = visit(f"ask/{asks[1]}", name=None, screen=PHONE)
    for text in ("nonsense", api.login_link()):
        pasting.get_by_label("Login link").fill(text)
        pasting.keyboard.press("Enter")
    expect(pasting.locator(".ask .answer")).to_contain_text("allowed")
    pasting.goto(f"{api.url}#/ask/00000000")
    expect(pasting.locator(".empty .problem")).to_contain_text("00000000")


def test_a_link_opens_a_question_to_be_answered(coder, verb, visit, kernel):
    coder("main", [("ask", {"question": "Which?", "choices": ["tabs", "spaces"]})], "Thanks.")
    verb("drive", "main", "--prompt", "go")
    ask = verb("wait", "main", "--timeout", 20)["ask_id"]
    page = visit(f"ask/{ask}", screen=PHONE)
    page.get_by_role("button", name="spaces").tap()
    expect(page.locator(".ask .answer")).to_contain_text("answered")
    assert kernel.ask(ask).reason == "spaces"


def test_it_can_be_installed_counts_what_waits_and_notifies_until_an_ask_is_answered(kernel, visit):
    def prepare(page):
        page.context.grant_permissions(["notifications"])
        page.add_init_script(LOOKING_ELSEWHERE)

    kernel.asking(context=kernel.create("old"))
    page = visit("ledger", prepare=prepare)
    switch = page.get_by_role("button", name="Notify me in this browser")
    switch.click()
    expect(switch).to_have_attribute("aria-pressed", "true")
    errors = page.context.new_cdp_session(page).send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {error["errorId"] for error in errors} <= {"in-incognito"}
    with pytest.raises(Error, match="already exists"):
        page.evaluate("trustedTypes.createPolicy('alerts', { createHTML: (text) => text })")
    heard(page, lambda: page.faults).clear()

    # As another tab does while it lists or shows them.
    page.evaluate(HOLD_THE_LOCK)
    ask = kernel.asking("touch private-plans", context=kernel.create("shop"))
    eventually(lambda: page.evaluate(WAITS_FOR_THE_LOCK))
    page.evaluate("release()")
    eventually(lambda: page.evaluate(NOTIFICATIONS) == [["shop", "Is waiting for your approval.", f"#/ask/{ask}"]])
    assert page.title().startswith("(2)") and page.evaluate("badge") == 2
    [worker] = page.context.service_workers
    # Only a real press lets a worker focus a window.
    worker.evaluate("registration.getNotifications().then(([shown]) => show(shown.data)).catch(() => {})")
    expect(page.locator(".one-ask .source")).to_have_text("touch private-plans")
    kernel.run("select kj.deny(%s)", str(ask))
    eventually(lambda: page.evaluate(NOTIFICATIONS) == [] and page.evaluate("badge") == 1)


def test_the_ledger_says_which_service_is_failing(kernel, visit):
    kernel.run("select kj.set_listening(service => 'ntfy://s3cret')")
    kernel.run("select kj.notify('Hello.')")
    post = kernel.value("select kj_worker.announce()")
    kernel.run("select kj_worker.finish_post(%s, %s, 'it answered 503', 'ntfy')", post["listener"], post["notice"])
    page = visit("ledger")
    expect(page.locator(".reach .problem")).to_contain_text("did not reach ntfy: it answered 503.It is tried again at")
