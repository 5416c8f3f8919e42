import pytest
from playwright.sync_api import expect

from tests.support.loops import play, start

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"


def test_tasks_turn_green_as_they_pass(kernel, visit):
    start(kernel, "Parse the header", MARKUP, "Write the manual")
    page = visit("loops")
    expect(page.locator('[data-task="in_progress"]')).to_contain_text("Parse the header")
    play(kernel, 0, 1)
    expect(page.locator('[data-task="done"]')).to_contain_text("Parse the header")
    expect(page.locator('[data-task="in_progress"]')).to_contain_text(f"{MARKUP}failed")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".loop .problem")).to_have_text("hajime stopped it")
