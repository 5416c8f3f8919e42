"""What a person does to a page, where Playwright's own way does not wait until they could."""

from playwright.sync_api import expect

from tests.support.waiting import eventually


def enter(control):
    """Playwright presses a key even if the control is disabled or behind a sheet, and so presses something else."""
    eventually(lambda: control.evaluate("control => (control.focus(), document.activeElement === control)"))
    control.press("Enter")


def press(within, name):
    """By the keyboard, since the console holds off a quick second tap on a button that has just appeared."""
    enter(within.get_by_role("button", name=name, exact=True))


def expect_no_sheet(page):
    """The feed may show what a form did before its reply closes it. Until then, keys and typing go to the form."""
    expect(page.get_by_role("dialog")).to_have_count(0)


def expect_waiting(page, count):
    """Buttons are disabled for a moment when an ask comes or goes, so let the page hear of them all first."""
    expect(page.locator(".tabs .count")).to_have_text(str(count))


def expect_copied(page, text):
    eventually(lambda: page.evaluate("navigator.clipboard.readText()") == text)


def heard(page, check):
    """As `eventually`, for what a route or a listener notes. Those run only during a call to Playwright."""
    return eventually(lambda: page.evaluate("true") and check())
