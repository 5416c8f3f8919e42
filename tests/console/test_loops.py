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
    expect(page.locator(".why")).to_contain_text("Pass 2 failed the check with exit code 1:it said so")

    page.get_by_role("button", name="Resume").click()
    page.get_by_label("Budget").fill("800k")
    page.keyboard.press("Enter")
    expect(page.locator(".loop[data-state=running] .tally")).to_have_text("1 of 3")
    expect(page.get_by_role("button", name="Resume")).to_have_count(0)
    assert kernel.column("select tokens from kj.budgets") == [800_000]
