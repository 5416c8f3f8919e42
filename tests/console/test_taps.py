"""A second tap, or a key left over from earlier, answers nothing that was not chosen."""

import time

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE
from tests.support.kernel import shell_call
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

GAPS = (0.05, 0.15, 0.4, 0.7, 1.2, 2)


def tap_twice(page, button, gap, meanwhile=lambda: None):
    """Returns where the button was. The taps carry their own times, so a slow machine does not widen the gap."""
    expect(button).to_be_enabled()
    # This waits until it has stopped moving and can be pressed, and presses nothing.
    button.click(trial=True)
    box = button.bounding_box()
    point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    browser, began = page.context.new_cdp_session(page), time.time()

    def tap(at):
        if page.viewport_size == PHONE["viewport"]:
            for kind, points in (("touchStart", [point]), ("touchEnd", [])):
                browser.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points, "timestamp": at})
        else:
            for kind in ("mousePressed", "mouseReleased"):
                click = {"type": kind, "button": "left", "clickCount": 1, "timestamp": at}
                browser.send("Input.dispatchMouseEvent", click | point)

    tap(began)
    meanwhile()
    page.wait_for_timeout(max(0, began + gap - time.time()) * 1000)
    tap(began + gap)
    # Anything that the second tap sent has been answered once a later request has, and the next tap is a first one.
    page.evaluate("fetch('/v1/me').then(() => fetch('/v1/me')).then(() => null)")
    page.keyboard.press("Shift")
    return box


def card_of(page, command):
    return page.locator(".ask", has=page.get_by_text(command, exact=True))


def asks_in_contexts(kernel, count):
    for number in range(count):
        kernel.create(f"c{number}")
    return [kernel.asking(f"touch {number}", context=f"c{number}") for number in range(count)]


def states(kernel, asks):
    return [kernel.ask(ask).state for ask in asks]


@pytest.mark.parametrize("screen", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_two_taps_on_allow_approve_one_ask_and_its_card_stays_with_the_answer(kernel, visit, screen):
    asks = asks_in_contexts(kernel, len(GAPS) + 1)
    page = visit("ledger", screen=screen)
    for done, gap in enumerate(GAPS, 1):
        card = card_of(page, f"touch {done - 1}")
        box = tap_twice(page, card.get_by_role("button", name="Allow"), gap)
        expect(card.get_by_role("status")).to_have_text("allowedby hajime")
        assert card.locator(".urgent").bounding_box() == box
        assert states(kernel, asks) == ["allowed"] * done + ["pending"] * (len(asks) - done), gap
    expect(page.locator(".notice")).to_have_count(0)
    page.get_by_role("button", name="Clear answered").click()
    expect(page.locator(".ask .source")).to_have_text([f"touch {len(GAPS)}"])


@pytest.mark.parametrize("screen", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_two_taps_on_reclaim_only_reclaim(kernel, api, visit, screen):
    api.token("guest")
    asks = asks_in_contexts(kernel, len(GAPS))
    kernel.run("select kj.escalate(id::text, 'guest', 'too big for me') from kj.pending_asks()")
    page = visit("ledger", screen=screen)
    for number, gap in enumerate(GAPS):
        card = card_of(page, f"touch {number}")
        expect(card).to_contain_text("escalated by hajime to guest: too big for me")
        tap_twice(page, card.get_by_role("button", name="Reclaim"), gap)
        expect(card.get_by_role("button", name="Allow")).to_be_enabled()
        expect(page.get_by_role("dialog")).to_have_count(0)
    assert [(ask.state, ask.reviewer) for ask in map(kernel.ask, asks)] == [("pending", "hajime")] * len(GAPS)


def test_two_taps_in_a_conversation_leave_the_next_ask_waiting(kernel, visit):
    kernel.create()
    for _ in range(12):
        kernel.play("a question", "an answer")
    held = kernel.calling()
    held.finish_call(*(shell_call(f"touch {number}") for number in range(len(GAPS) + 1)))
    asks = [held.raise_ask()]
    page = visit("context/main", screen=PHONE)

    def run_and_ask_again():
        eventually(lambda: kernel.ask(asks[-1]).state == "allowed")
        held = kernel.claim()
        held.next_step()
        held.redeem(asks[-1])
        held.call("finish_action", asks[-1], 0, "done")
        asks.append(held.raise_ask())

    for number, gap in enumerate(GAPS):
        card = card_of(page, f"touch {number}")
        tap_twice(page, card.get_by_role("button", name="Allow"), gap, run_and_ask_again)
        expect(card.get_by_role("status")).to_contain_text("allowed")
        expect(card_of(page, f"touch {number + 1}").get_by_role("button", name="Allow")).to_be_in_viewport()
        assert kernel.ask(asks[-1]).state == "pending", gap


def test_two_taps_on_forget_forget_one_rule(kernel, visit):
    for ask in asks_in_contexts(kernel, len(GAPS) + 1):
        kernel.run("select kj.allow(%s, 'always')", ask)
    page = visit("rules")
    for done, gap in enumerate(GAPS, 1):
        tap_twice(page, page.get_by_role("button", name="Forget").first, gap)
        expect(page.get_by_role("button", name="Forget")).to_have_count(len(GAPS) + 1 - done)
        assert kernel.value("select count(forgotten_at) from kj.rules") == done


def test_a_first_y_expires_belongs_to_its_ask_and_is_no_part_of_a_word(kernel, visit):
    asks = asks_in_contexts(kernel, 3)
    page = visit("ledger")
    browser, clock = page.context.new_cdp_session(page), [time.time()]

    def press(keys, after):
        clock[0] += after
        for key in keys:
            browser.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "timestamp": clock[0]})

    def chosen(command):
        expect(page.locator(".ask.chosen .source")).to_have_text(command)
        expect(page.locator(".ask.chosen .urgent")).to_be_enabled()

    chosen("touch 0")
    press("y", after=0)
    press("y", after=2)
    press("heyy", after=2)
    press("y", after=2)
    kernel.run("select kj.deny(%s)", asks[0])
    chosen("touch 1")
    press("y", after=0.1)
    press("j", after=2)
    chosen("touch 2")
    press("yy", after=0.1)
    eventually(lambda: kernel.ask(asks[2]).state == "allowed")
    assert states(kernel, asks) == ["denied", "pending", "allowed"]


def test_keys_bring_back_a_card_that_is_off_the_screen_and_do_not_answer_it(kernel, visit):
    asks = asks_in_contexts(kernel, 6)
    page = visit("ledger")
    expect(page.locator(".ask")).to_have_count(6)
    for ask in asks[:5]:
        kernel.run("select kj.deny(%s)", ask)
    expect(card_of(page, "touch 5").and_(page.locator(".chosen")).locator(".urgent")).to_be_enabled()
    page.keyboard.type("yy")
    expect(card_of(page, "touch 5")).to_be_in_viewport()
    # The second y has begun a sequence, which the next key ends.
    page.keyboard.type(".d")
    page.get_by_role("dialog").get_by_role("button", name="Deny").click()
    eventually(lambda: states(kernel, asks) == ["denied"] * 6)


def test_a_sentence_that_opens_the_remember_form_allows_nothing_and_the_form_words_its_rule(kernel, visit):
    [ask] = asks_in_contexts(kernel, 1)
    page = visit("ledger")
    expect(page.locator(".ask .urgent")).to_be_enabled()
    page.keyboard.type("actually\n\n")
    expect(page.locator(".rule")).to_contain_text("Allows this exact command, in every context that works in")
    page.get_by_label("What").select_option("touch …")
    page.get_by_label("Where").select_option("Everywhere")
    expect(page.locator(".rule")).to_have_text("Allows any command that begins `touch`, in every context, on any path.")
    assert kernel.ask(ask).state == "pending"


def test_a_card_shows_a_diff_and_what_a_long_script_destroys(kernel, worker, verb, visit, project, tmp_path):
    (tmp_path / "notes").write_text("precious\n")
    script = tmp_path / "script.toml"
    script.write_text('[[reply]]\ncalls = [{ tool = "write", input = { path = "../notes", content = "" } }]')
    kernel.run("select kj.set_backend('demo', 'scripted', script => %s)", str(script))
    verb("context", "create", "main", "--type", "coder", "--model", "demo/script", "--cwd", project)
    verb("drive", "main", "--prompt", "go")
    page = visit("ledger", screen=PHONE)
    expect(page.locator(".ask .diff .removed span")).to_have_text("-precious")
    expect(page.locator(".ask li.destroys")).to_contain_text("empties")
    expect(page.locator(".ask .effect")).to_have_text("destroy")
    (script.parent / "long.toml").write_text(
        '[[reply]]\ncalls = [{ tool = "shell", input = { command = "ls\\nrm -rf keep\\nls" } }]'
    )
    kernel.run("select kj.set_backend('long', 'scripted', script => %s)", str(script.parent / "long.toml"))
    verb("context", "create", "other", "--type", "coder", "--model", "long/script", "--cwd", project)
    verb("drive", "other", "--prompt", "go")
    expect(page.locator(".ask .source .destroys")).to_have_text("rm -rf keep")
    expect(page.locator(".ask li.destroys").last).to_have_text("rm -rf keep (line 2 of 3)")
