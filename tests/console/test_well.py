import re

import pytest
from playwright.sync_api import expect

from tests.console.hands import expect_no_sheet

pytestmark = pytest.mark.slow


def test_the_keyboard_plays_the_well_and_the_command_bar(kernel, visit):
    for label in ("sunk", "docs", "main"):
        kernel.create(label)
    kernel.run("select kj.promote('main', 3), kj.demote('sunk')")
    page = visit()
    seat = page.get_by_role("link", name="ACTIVE 3: main")
    expect(seat).to_have_attribute("data-state", "idle")
    expect(page.get_by_role("button", name="1 beyond the horizon")).to_be_visible()
    kernel.calling("a prompt to preview")
    expect(seat).to_have_attribute("data-state", "running")
    expect(page.locator(".tail")).to_contain_text("a prompt to preview")

    page.get_by_role("link", name="RECENT 0: docs").hover()
    expect(page.locator(".side h1")).to_have_text("docs")
    page.keyboard.press("ArrowUp")
    expect(page.locator(".side h1")).to_have_text("main")
    page.mouse.move(0, 0)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("p")
    expect(page.get_by_role("link", name="ACTIVE 0: docs")).to_be_visible()
    page.keyboard.press("d")
    expect(page.get_by_role("link", name="RECENT 0: docs")).to_be_visible()
    title = page.locator(".title h1")
    for keys, label in [("r0", "docs"), ("3", "main"), ("/sun\n", "sunk")]:
        page.keyboard.type(keys)
        expect(title).to_have_text(label)

    page.keyboard.type(":context ren")
    expect(page.get_by_role("option")).to_contain_text(["context rename"])
    page.keyboard.press("Tab")
    page.keyboard.type(". 'risen again'\n")
    expect(title).to_have_text("risen again")
    answer = page.locator(".answer")
    for line, shown in [
        ("kj context list", re.compile("label.*risen again", re.S)),
        ("context archive docs", "needs confirming"),
        ("say . 'unclosed", "is not closed"),
    ]:
        page.get_by_label("Command", exact=True).fill(line)
        page.keyboard.press("Enter")
        expect(answer).to_contain_text(shown)
    page.keyboard.press("Escape")

    ground = "getComputedStyle(document.documentElement).backgroundColor"
    light = page.evaluate(ground)
    page.keyboard.press("t")
    assert page.evaluate(ground) != light
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Wind back")


def test_without_a_credential_it_says_how_to_get_one(kernel, api, visit):
    kernel.create("private")
    page = visit(name=None)
    expect(page.get_by_role("main")).to_contain_text("kj login")

    link = api.login_link()
    page.goto(link)
    expect(page.get_by_role("link", name="RECENT 0: private")).to_be_visible()
    kernel.run("select kj.revoke_key(id) from kj.credentials where note like 'login from%'")
    expect(page.get_by_role("main")).to_contain_text("You are not signed in")
    page.goto(link)
    expect(page.get_by_role("main")).to_contain_text("That link is used")


def test_usage_and_casts_show_what_the_kernel_counted(kernel, worker, verb, visit, anthropic):
    kernel.run("select kj.set_backend('fake', 'anthropic', %s)", anthropic.url)
    verb("model", "set", "fake/big", "--window=100000", "--input=1000", "--output=10000")
    page = visit("casts")
    expect(page.get_by_role("row", name="fake/big")).to_contain_text("100K")
    page.get_by_role("button", name="Recast coder").click()
    page.get_by_role("combobox", name="Model").fill("fake/big")
    page.keyboard.press("Enter")
    expect(page.get_by_role("row", name="coder")).to_contain_text("fake/big")

    expect_no_sheet(page)
    page.keyboard.press("n")
    page.get_by_label("Label").fill("main")
    page.get_by_role("combobox", name="Type").select_option("coder")
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_label("Message")).to_be_focused()
    page.keyboard.type("hello")
    page.locator("input[type=file]").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"notes"})
    expect(page.get_by_role("button", name="a.txt")).to_be_visible()
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("link", name="Save a.txt")).to_be_visible()
    # The stand-in reports 11 plain, 22 written and 33 cached tokens of input, and 44 of output.
    expect(page.locator(".figures dd")).to_have_text(["110", "$0.51"])
    expect(page.locator(".gauge code")).to_have_text(["110 of 100K", "50%"])
    verb("budget", "set", "main", "--tokens=5000")
    page.reload()
    expect(page.locator(".gauge", has_text="Budget")).to_contain_text("of 5K")

    page.get_by_role("link", name="usage").click()
    expect(page.get_by_label("All time").locator("dd")).to_have_text(["$0.51", "110", "50%", "1"])
    expect(page.get_by_role("row", name="fake/big")).to_contain_text("$0.51")
    shares = page.locator(".columns i").evaluate_all("bars => bars.map(bar => bar.style.getPropertyValue('--share'))")
    assert [round(float(share) * 200) for share in shares] == [33, 33, 44]
    expect(page.get_by_role("row", name="main")).to_contain_text("$0.51")


def test_every_tab_is_on_the_screen_at_every_width(kernel, visit):
    kernel.create()
    kernel.asking("make")
    page = visit("loops")
    expect(page.locator(".tabs .count")).to_have_text("1")
    for width in (1280, 801, 700, 390):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.locator(".tabs").evaluate("tabs => tabs.scrollWidth <= tabs.clientWidth"), width


def test_a_large_kernel_is_counted_and_searched_without_being_loaded(kernel, visit):
    kernel.create("ancestor")
    kernel.fork("forgotten", "ancestor")
    kernel.run("select count(kj.create_context('c' || n)) from generate_series(1, 250) n")
    page = visit()
    page.get_by_role("button", name="242 beyond the horizon").click()
    expect(page.get_by_text("And 142 more.")).to_be_visible()
    page.keyboard.type("/forgot\n")
    expect(page.locator(".title h1")).to_have_text("forgotten")
    expect(page.locator(".side")).to_contain_text("ancestor")
    page.evaluate("location.hash = '#/forest'")
    expect(page.locator(".names a")).to_have_count(200)
    page.get_by_role("button", name="Show 200 more").click()
    expect(page.locator(".names a")).to_have_count(252)
