import os

import pytest
from playwright.sync_api import expect

from tests.console.hands import expect_no_sheet
from tests.support.browser import PHONE, PHONE_ON_ITS_SIDE
from tests.support.waiting import eventually

SCRIPT = """
[[reply]]
calls = [{ tool = "shell", input = { command = "echo begun; read line < pipe; echo once >> ran; echo ended" } }]
[[reply]]
calls = [{ tool = "edit", input = { path = "ran", old_string = "once", new_string = "just once" } }]
[[reply]]
text = "All done."
"""


def fits_the_screen(page):
    return page.evaluate(
        "[document.body, ...document.querySelectorAll('.view, .scroller')].every(n => n.scrollWidth <= innerWidth)"
    )


def test_an_ask_is_approved_on_a_phone_and_its_output_is_live(kernel, worker, verb, visit, project, tmp_path):
    os.mkfifo(project / "pipe")
    (tmp_path / "script.toml").write_text(SCRIPT)
    kernel.run("select kj.set_backend('demo', 'scripted', script => %s)", str(tmp_path / "script.toml"))
    verb("context", "create", "main", "--type", "coder", "--model", "demo/script", "--cwd", project)
    page = visit("", screen=PHONE)
    verb("drive", "main", "--prompt", "go")
    page.get_by_role("link", name="ledger 1").tap()

    card = page.locator(".ask")
    expect(card.locator(".source")).to_have_text("echo begun; read line < pipe; echo once >> ran; echo ended")
    expect(card.locator(".identities dd")).to_have_text(["hajime", "coder", "hajime"])
    expect(card.locator(".consequences")).to_contain_text("ran")
    allow = card.get_by_role("button", name="Allow")
    for screen in (PHONE_ON_ITS_SIDE, PHONE):
        page.set_viewport_size(screen["viewport"])
        expect(allow).to_be_in_viewport(ratio=1)
        assert allow.bounding_box()["height"] >= 44 and fits_the_screen(page)
    allow.tap()
    expect(page.locator(".entry")).to_contain_text("allowed")

    page.locator(".entry button").tap()
    page.locator(".opened a").tap()
    expect(page.locator(".output")).to_have_text("begun")
    (project / "pipe").write_text("go\n")
    expect(page.locator(".output")).to_have_text("begun\nended")
    expect(page.locator(".diff .added span")).to_have_text("+just once")
    expect(page.locator(".prose")).to_have_text("All done.")
    assert (project / "ran").read_text() == "just once\n" and fits_the_screen(page)


@pytest.mark.slow
def test_keys_remember_deny_and_escalate_but_never_answer_a_card_that_just_moved(kernel, api, visit):
    api.token("guest")
    for label in "abcde":
        kernel.create(label)
    asks = [kernel.asking(f"touch {label}\u202e", context=label) for label in "abcde"]
    page = visit("ledger", prepare=lambda page: page.clock.install())
    chosen = page.locator(".ask.chosen")

    def ready(label):
        expect_no_sheet(page)
        expect(chosen.locator(".source")).to_have_text(f"touch {label}U+202E")
        expect(chosen.get_by_role("button", name="Allow")).to_be_enabled()
        # Answered cards keep their places, and a key answers only a card that is on the screen.
        chosen.scroll_into_view_if_needed()

    ready("a")
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 5)
    kernel.run("select kj.deny(%s)", asks[0])
    expect(chosen.locator(".source")).to_contain_text("touch b")
    page.keyboard.type("yy")
    expect(chosen.get_by_role("button", name="Allow")).to_be_disabled()
    page.clock.resume()

    ready("b")
    page.keyboard.type("why you ")
    page.keyboard.press("d")
    page.get_by_label("Reason").press_sequentially("--not now")
    page.keyboard.press("Enter")
    ready("c")
    page.keyboard.press("a")
    page.get_by_label("Where").select_option("Everywhere")
    page.get_by_role("dialog").get_by_role("button", name="Allow").click()
    ready("d")
    kernel.run("select kj.add_key('guest')")
    page.keyboard.press("s")
    expect(page.get_by_role("dialog").get_by_role("option")).to_have_text(["guest"])
    page.get_by_role("combobox", name="To").select_option("guest")
    page.get_by_role("dialog").get_by_role("button", name="Escalate").click()
    expect(page.locator(".ask", has_text="touch d")).to_contain_text("Waiting for guest")
    expect_no_sheet(page)
    page.keyboard.press("j")
    ready("e")
    page.keyboard.type("yy")

    eventually(lambda: kernel.ask(asks[4]).state == "allowed")
    assert [(ask.state, ask.reviewer, ask.reason) for ask in map(kernel.ask, asks[1:4])] == [
        ("denied", "hajime", "--not now"),
        ("allowed", "hajime", None),
        ("pending", "guest", None),
    ]
    assert kernel.column("select scope from kj.rules") == ["always"]
    page.get_by_role("link", name="Remembered rules").click()
    page.get_by_role("button", name="Forget").click()
    eventually(lambda: kernel.value("select forgotten_by from kj.rules"))
