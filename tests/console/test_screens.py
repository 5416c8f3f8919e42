"""What the screens say is so, and can be read and found, on a desktop and on a phone."""

import json
import re
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect
from psycopg.types.json import Jsonb

from tests.console.hands import expect_copied, press
from tests.support.browser import DESKTOP, PHONE
from tests.support.kernel import shell_call, text

pytestmark = pytest.mark.slow

CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}
SCREENS = pytest.mark.parametrize("screen", [PHONE, DESKTOP], ids=["phone", "desktop"])


def go(page, place):
    page.evaluate("place => { location.hash = `/${place}` }", place)


@SCREENS
def test_a_conversation_marks_what_the_model_lacks_and_has_its_controls(kernel, visit, screen):
    patch = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b"
    reply = f"**注意\uff1a**これは\n\n```diff\n{patch}\n```"
    kernel.create()
    kernel.play("first", reply)
    kernel.play("second")
    first, second = kernel.id_of("first"), kernel.id_of("second")
    kernel.run("select kj.edit_block('main', %s, 'changed')", first)
    page = visit("context/main", screen=screen | CLIPBOARD)
    marks = page.locator(".unapplied")
    expect(marks).to_have_text(["Edited, but the model still gets the original."])
    page.locator(f'[data-block="{second}"] .body').click()
    press(page.locator(f'.chosen[data-block="{second}"]'), "Exclude")
    expect(marks.last).to_have_text("Excluded, but the model still gets it.")
    expect(page.locator(".row.excluded")).to_have_count(0)
    press(page, "Apply")
    expect(marks).to_have_count(0)
    expect(page.locator(".row.excluded")).to_have_count(1)

    page.locator("strong", has_text="注意").click()
    press(page.locator(".chosen", has_text="注意"), "Copy")
    expect_copied(page, reply)
    press(page, "Copy the diff")
    expect_copied(page, patch)

    if screen is PHONE:
        press(page, "Details")
    press(page, "Set a budget")
    page.get_by_label("Dollars").fill("0.125")
    press(page, "Set")
    expect(page.locator(".gauge", has_text="Budget")).to_contain_text("of $0.125")
    press(page, "Lift budget")
    expect(page.locator(".gauge", has_text="Budget")).to_have_count(0)
    press(page, "Archive")
    press(page.get_by_role("dialog"), "Archive")
    expect(page.locator(".banner")).to_contain_text("Archived")


@SCREENS
def test_the_well_and_the_ledger_put_first_what_needs_a_person(kernel, api, visit, screen):
    labels = [f"refactor-the-billing-module-{n}" for n in range(12)]
    for label in labels:
        kernel.create(label)
    kernel.play("go", context=labels[11])
    kernel.calling(context=labels[10]).fail_call("fatal")
    reading = kernel.calling(context=labels[7])
    reading.finish_call(shell_call("pwd"))
    reading.raise_ask()
    script = "cd /project\n" + "".join(f"touch file{n}\n" for n in range(7))
    kernel.run("select kj.allow(%s, 'project')", kernel.asking(script, context=labels[8]))
    kernel.skip_rc()
    kernel.asking("make", context=labels[9])
    page = visit(screen=screen)
    needs = page.locator(".needs .line")
    expect(needs).to_have_text([re.compile("-9make"), re.compile("-10failed: .*it broke"), re.compile("-11unread")])
    expect(needs.last).to_be_in_viewport()
    page.get_by_role("button", name="2 beyond the horizon").click()
    expect(page.locator(".sunk .line").first).to_be_in_viewport()
    if screen is PHONE:
        expect(page.locator(".seated bdi").first).to_have_text(labels[9])
        page.get_by_role("button", name=f"More of {labels[9]}").tap()
        expect(page.locator(".preview .tail")).to_contain_text("shell make")
        expect(page.locator(".preview").get_by_role("button", name="Archive")).to_be_visible()
        page.set_viewport_size(DESKTOP["viewport"])
    expect(page.locator(".seat .name")).to_have_count(10)
    assert all(re.search(r"….*-\d+$", name) for name in page.locator(".seat .name").all_text_contents())
    fits = "text => text.getComputedTextLength() < text.previousSibling.getTotalLength()"
    assert page.locator(".seat .name").evaluate_all(f"texts => texts.every({fits})")
    expect(page.locator(".seat[data-state=unread]")).to_have_count(1)
    page.set_viewport_size(screen["viewport"])

    page.get_by_role("link", name="Remembered rules").click()
    expect(page.locator(".remembered dd code").first).to_have_text("/project")
    go(page, "ledger")
    expect(page.locator(".entry")).to_have_count(2)
    expect(page.locator(".script")).to_contain_text("touch file3and 3 more lines")
    press(page, "Hide automatic reads")
    expect(page.locator(".entry")).to_have_count(1)
    press(page, "Escalate")
    expect(page.get_by_text("Nobody else can answer")).to_be_visible()

    api.stop()
    expect(page.locator("html")).to_have_attribute("data-link", "reconnecting")
    for view in ("forest", "usage", "casts", "loops", "tracker", "patch", "rules", "ledger"):
        go(page, view)
        expect(page.locator(f".view.{view}").get_by_text("The kernel is away")).to_be_visible()
    press(page, "Allow")
    failure = page.locator(".notice.failure")
    expect(failure).to_contain_text("did not answer")
    stage = page.locator("#stage").bounding_box()
    assert failure.bounding_box()["y"] >= stage["y"] + stage["height"] - 1
    api.start()
    expect(failure).to_have_count(0)


@SCREENS
def test_a_search_says_when_there_is_more_and_opens_at_its_match(kernel, visit, screen):
    kernel.create()
    lines = "".join(f"line {n}\n\n" for n in range(60))
    kernel.run("select kj.create_block('main', %s, 'instruction')", f"{lines}a heron at last\n\n{lines}")
    kernel.run("select count(kj.say('main', 'heron ' || n)) from generate_series(1, 34) n")
    # A zone in which it is another day than in UTC.
    now = datetime.now(UTC)
    zone, hours = ("Etc/GMT+12", -12) if now.hour < 11 else ("Etc/GMT-14", 14)
    day = (now + timedelta(hours=hours)).date()
    query = f"q=heron&by=exact&kind=text,instruction&since={day}&until={day}"
    page = visit(f"search?{query}", screen=screen | {"timezone_id": zone})
    expect(page.locator(".hit")).to_have_count(30)
    press(page, "More than these 30")
    expect(page.locator(".hit")).to_have_count(35)
    expect(page.locator(".further")).to_have_count(0)

    last = page.locator(".hit > a").last
    last.click()
    match = "() => [...CSS.highlights.get('found') ?? []][0]?.getBoundingClientRect().top"
    expect(page.locator(".unfolded")).to_contain_text("a heron at last")
    assert 100 < page.evaluate(match) < 500
    page.go_back()
    expect(last).to_be_in_viewport()
    expect(last).to_be_focused()
    page.go_forward()
    expect(page.locator(".unfolded")).to_be_in_viewport()


@SCREENS
def test_a_review_is_reached_says_that_it_failed_and_keeps_notes_by_their_lines(kernel, visit, verb, screen):
    kernel.create()
    patch = "--- /dev/null\n+++ b/a.py\n@@ -0,0 +1,69 @@\n" + "".join(f"+line {n}\n" for n in range(1, 70))
    note = json.dumps({"path": "a.py", "line": 3, "severity": 3, "text": "Why?"})
    for title, end in [
        ("noted", lambda held: held.finish_call(text(note))),
        ("broken", lambda h: h.fail_call("fatal")),
    ]:
        diff = f"diff --git a/a.py b/a.py\nnew file mode 100644\n{patch}"
        verb("review", "patch", "--model=fake/model", f"--title={title}", diff)
        [held] = kernel.skip_rc()
        held.next_step()
        end(held)
    page = visit(screen=screen | CLIPBOARD)
    page.get_by_role("link", name="Reviews").click()
    page.get_by_role("row", name="broken").get_by_role("link").click()
    expect(page.get_by_role("alert")).to_contain_text(re.compile("not whole.*it broke"))
    page.go_back()
    page.get_by_role("row", name="noted").get_by_role("link").click()
    line, card = page.locator(".noted").bounding_box(), page.locator(".note").bounding_box()
    assert 0 <= card["y"] - line["y"] < 2 * line["height"]
    expect(page.get_by_role("alert")).to_have_count(0)
    press(page, "Copy the diff of a.py")
    expect_copied(page, patch)


@SCREENS
def test_figures_are_whole_and_casts_tracks_and_pins_have_their_controls(kernel, visit, verb, screen):
    kernel.create()
    verb("model", "set", "fake/model", "--input=0.015", "--output=1.125")
    verb("cast", "set", "coder", "fake/model")
    for n in range(13):
        kernel.play("go", context=kernel.create(f"c{n}"))
    page = visit("casts", screen=screen)
    expect(page.locator(".wide").get_by_role("row", name="fake/model")).to_contain_text(re.compile(r"\$0.015.*\$1.125"))
    press(page, "Clear coder")
    expect(page.get_by_role("row", name="coder")).to_contain_text("nobody")

    go(page, "usage")
    expect(page.get_by_label("Today").locator("dd").last).to_have_text("13")
    press(page, "Show all 13")
    expect(page.locator("td a")).to_have_count(13)
    page.clock.set_fixed_time(datetime.now(UTC) + timedelta(days=2))
    page.reload()
    expect(page.get_by_label("Today").locator("dd").last).to_have_text("0")

    kernel.run("select kj.create_track('band')")
    go(page, "tracker")
    press(page, "Download")
    press(page.get_by_role("dialog"), "Download")
    expect(page.get_by_role("alert")).to_contain_text("nothing has been played")
    kernel.run("select kj.add_phrase('band', %s, 'C|', 0)", Jsonb([{"pitch": 60, "onset": 0, "length": 1}]))
    with page.expect_download() as download:
        press(page.get_by_role("dialog"), "Download")
    assert (download.value.suggested_filename, download.value.path().read_bytes()[:4]) == ("band.mid", b"MThd")
    press(page.get_by_role("region", name="band"), "Download")
    page.get_by_role("dialog").get_by_label("Files").select_option("stems")
    with page.expect_download() as download:
        press(page.get_by_role("dialog"), "Download")
    assert sorted(zipfile.ZipFile(download.value.path()).namelist()) == ["track-hajime.mid", "track.mid"]

    session = kernel.value("select kj.node_join('den', 'host', 1)")
    ports = [{"direction": "out", "name": name, "wiring": []} for name in ("synth:in", "minisynth:in")]
    kernel.run("select kj.node_report(%s, %s)", session, Jsonb({"dropped": 0, "warnings": [], "ports": ports}))
    for port in ports:
        verb("audio", "route", "band", "--also", f"--port={port['name']}")
    go(page, "patch")
    press(page, "band to den synth:in")
    press(page, "Pull the pin")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert kernel.column("select port from kj.routes") == ["minisynth:in"]
