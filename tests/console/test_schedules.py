import pytest
from playwright.sync_api import expect

from tests.support import schedules
from tests.support.browser import PHONE
from tests.support.kernel import shell_call

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"


def test_schedules_are_listed_with_their_runs_and_a_waiting_run_opens_its_ask(kernel, visit):
    schedules.add(kernel, cron="0 3 * * *", zone="Asia/Tokyo")
    for note in ("The first.", "The second.", MARKUP):
        schedules.play(kernel, note)
    held = schedules.calling(kernel)
    held.finish_call(shell_call("git push"))
    held.raise_ask()
    page = visit("", screen=PHONE)
    page.get_by_role("link", name="Schedules").tap()
    expect(page.locator(".schedule .when")).to_contain_text("0 3 * * * in Asia/Tokyo · next ")
    expect(page.locator(".run .state")).to_have_text(["waiting", "completed", "completed"])
    expect(page.locator(".run").nth(1)).to_contain_text(MARKUP)
    assert page.evaluate("document.querySelector('.view').scrollWidth <= innerWidth")

    page.get_by_role("link", name="Earlier runs").tap()
    expect(page.locator(".run")).to_have_count(4)
    page.get_by_role("button", name="Run now").tap()
    expect(page.locator(".run .state").first).to_have_text("skipped")
    page.get_by_role("button", name="Pause").tap()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert kernel.value("select state from kj.schedules") == "paused"
    page.locator(".run[data-state=waiting]").tap()
    expect(page.locator(".one-ask .source")).to_have_text("git push")
