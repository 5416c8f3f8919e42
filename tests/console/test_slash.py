import re

import pytest
from playwright.sync_api import expect

from kaijutsu.types.commands import OF_THE_CHAT
from tests.console.hands import expect_no_sheet
from tests.console.writes import press_twice
from tests.support.trees import put

pytestmark = pytest.mark.slow


def run(page, line):
    expect_no_sheet(page)
    box = page.get_by_label("Message")
    box.fill(line)
    box.press("Enter")


def test_the_menu_lists_fills_in_and_sends(kernel, visit, project):
    put(project, {".claude/commands/mend.md": "Mend <b>$ARGUMENTS.", ".claude/commands/review.md": "Look."})
    kernel.create(cwd=str(project))
    page = visit("context/main")
    box, options = page.get_by_label("Message"), page.get_by_role("option")
    box.fill("/")
    expect(options.filter(has_text="/mend")).to_contain_text("Mend <b>$ARGUMENTS.")
    names = {text.split()[0][1:] for text in options.locator("code").all_inner_texts()}
    assert names >= OF_THE_CHAT - {"quit", "exit"} | {"init", "project:review"}
    box.press("Escape")
    expect(options).to_have_count(0)
    expect(box).to_be_focused()

    box.fill("/rev")
    expect(options).to_have_count(2)
    box.press("ArrowDown")
    box.press("Tab")
    expect(box).to_have_value("/project:review ")
    run(page, "/men")
    expect(box).to_have_value("/mend ")
    run(page, "/mend it")
    expect(box).to_have_value("")
    run(page, "/cost of living")
    expect(page.get_by_role("alert")).to_contain_text("/cost takes nothing after it")
    expect(box).to_have_value("/cost of living")
    assert kernel.contents() == ["Mend <b>it."]


def test_plan_switches_back_before_the_feed_has_told_of_the_first_switch(kernel, visit):
    def pass_only_the_first_news(socket):
        server = socket.connect_to_server()
        server.on_message(lambda news: (server.on_message(lambda _: None), socket.send(news)))

    kernel.create()
    feed = re.compile("/v1/feed")
    page = visit("context/main", prepare=lambda page: page.route_web_socket(feed, pass_only_the_first_news))
    for state in ("on", "off"):
        run(page, "/plan")
        expect(page.locator(".notice", has_text=f"Plan mode is {state}")).to_be_visible()
        expect(page.get_by_label("Message")).to_have_value("")
        assert kernel.value("select planning from kj.contexts") == (state == "on")


def test_the_consoles_own_commands(coder, finish, script, visit, verb, kernel, project):
    coder("main", [("write", {"path": "a.py", "content": "one\n"})], "Written.", "A plan.")
    finish("main")
    page = visit("context/main")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    box, sheet = page.get_by_label("Message"), page.get_by_role("dialog")
    expect(page.get_by_text("Written.")).to_be_visible()

    def shows(line, locator):
        run(page, line)
        expect(locator.first).to_be_visible()
        expect(box).to_have_value("")
        if sheet.count():
            sheet.evaluate("sheet => sheet.close()")

    shows("/diff", page.locator(".changes .added"))
    shows("/cost", page.get_by_text("2 calls"))
    shows("/context", page.get_by_text("tool definitions"))
    shows("/copy", page.get_by_text("Copied."))
    assert page.evaluate("navigator.clipboard.readText()") == "Written."
    shows("/rewind", sheet.get_by_text("would remove"))
    shows("/help", sheet.get_by_text("Show or hide the changes"))
    shows("/model", sheet.get_by_text("Choose the model"))
    shows("/resume", sheet.get_by_label("Command", exact=True))
    run(page, "/new")
    expect(sheet.get_by_label("Folder")).to_have_value(str(project))
    sheet.get_by_role("button", name="Cancel").click()

    verb("cast", "set", "critic", script("critic", "Fine."))
    run(page, "/review")
    expect(page.locator(".view.review")).to_contain_text("a.py")
    page.go_back()
    expect(page.get_by_text("Written.")).to_be_visible()
    expect(box).to_have_value("")
    run(page, "/undo")
    sheet.get_by_role("button", name="Rewind the files only").press("Enter")
    expect(page.get_by_text("Files put back: 1.")).to_be_visible()
    assert not (project / "a.py").exists()
    shows("/plan think", page.get_by_text("A plan."))
    assert kernel.value("select planning from kj.contexts where label = 'main'") and "think" in kernel.contents()

    press_twice(page, "context plan", lambda: run(page, "/plan"))
    expect(box).to_have_value("")
    assert not kernel.value("select planning from kj.contexts where label = 'main'")

    other = script("other", "A summary.")
    shows(f"/model {other}", page.get_by_text(f"now played by {other}"))
    run(page, "/fork twin")
    expect(page.locator("h1")).to_have_text("twin")
    verb("cast", "set", "scribe", other)
    run(page, "/compact")
    expect(page.get_by_text("A summary stands in for the past")).to_be_visible()
    expect(page.locator("h1")).not_to_have_text("twin")
