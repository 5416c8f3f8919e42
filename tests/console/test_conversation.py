import json
import re

import pytest
from playwright.sync_api import expect

from tests.support import anthropic as wire
from tests.support.kernel import text
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def stream(kernel, held, words, block=None, kind="text"):
    """As a worker does: write, then ring."""
    block = held.append(words, block, kind)
    kernel.run("select pg_notify('kj_context', id::text) from kj.context('main')")
    return block


def row(page, block):
    return page.locator(f'[data-block="{block}"]')


def test_what_sonnet_says_between_calls_is_shown_as_prose(fake_backend, worker, verb, visit, project):
    verb("context", "create", "main", "--type", "coder", "--model", "fake/claude-sonnet-5-5", "--cwd", project)
    fake_backend.will(wire.stream(wire.thinks("", "hidden"), wire.thinks("I will **look**.", "said"), wire.runs("pwd")))
    page = visit("context/main")
    verb("drive", "main", "--prompt", "go")
    expect(page.locator(".prose")).to_contain_text(["I will look.", "ok"])


def test_two_people_watch_one_stream_and_appear_as_themselves(kernel, visit):
    kernel.create()
    held = kernel.calling("why is it slow?")
    thought = stream(kernel, held, "the index may be missing", kind="thinking")
    reply = stream(kernel, held, "It is **the")
    first, second = visit("context/main"), visit("context/main", "guest")
    for page in (first, second):
        expect(row(page, reply).locator(".prose")).to_have_text("It is **the")
        expect(page.locator(".side [data-presence=attached] .voice")).to_have_count(2)

    stream(kernel, held, " index**:\n\n```python\nreturn 1", reply)
    for page in (first, second):
        expect(row(page, reply).locator("strong")).to_have_text("the index")
        expect(row(page, reply).locator("kj-code .keyword")).to_have_text("return")
    expect(row(first, thought).locator(".unfolded")).to_have_count(0)
    row(first, thought).get_by_role("button", name="thinking").click()
    expect(row(first, thought).locator(".unfolded")).to_have_text("the index may be missing")

    second.keyboard.press("Enter")
    second.keyboard.type("--help, or -")
    second.keyboard.press("Enter")
    joined = first.locator(".row", has_text="--help, or -")
    expect(joined.locator(".gutter .voice")).to_have_text("guest")
    expect(joined.locator(".gutter .voice")).to_be_in_viewport()
    expect(second.get_by_label("Message")).to_have_value("")

    first.get_by_role("button", name="Stop").click()
    expect(row(second, reply)).to_contain_text("was not finished")
    assert kernel.turn().state == "cancelled"


def test_a_restart_of_the_api_mid_stream_loses_and_repeats_nothing(kernel, api, visit):
    kernel.create()
    held = kernel.calling()
    reply = stream(kernel, held, "one")
    page = visit("context/main")
    prose, box = row(page, reply).locator(".prose"), page.get_by_label("Message")
    expect(prose).to_have_text("one")
    stream(kernel, held, " two", reply)
    expect(prose).to_have_text("one two")

    api.stop()
    expect(page.locator(".link")).to_have_text("reconnecting")
    stream(kernel, held, " three", reply)
    box.fill("typed while it was away")
    box.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    expect(box).to_have_value("typed while it was away")

    api.start()
    expect(prose).to_have_text("one two three")
    stream(kernel, held, " four", reply)
    held.finish_call(text("one two three four five", reply))
    expect(prose).to_have_text("one two three four five")
    expect(page.locator(".link")).to_have_text("live")

    eventually(lambda: kernel.rows("select * from kj.ps()") == [])

    # This send is carried out, but its answer is lost.
    page.route("**/draft/send", lambda route: (route.fetch(), route.abort()), times=1)
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/send")):
        box.press("Enter")
    expect(page.locator(".row", has_text="typed while it was away")).to_be_visible()
    expect(box).to_have_value("")
    assert kernel.contents().count("typed while it was away") == 1

    # Away for so long that the feed has been pruned, it takes a snapshot.
    api.stop()
    [held] = kernel.skip_rc()
    held.next_step()
    late = stream(kernel, held, "much")
    held.finish_call(text("much later", stream(kernel, held, " later", late)))
    kernel.set_clock_ahead("2 days")
    kernel.run("select kj.prune_deltas()")
    assert kernel.value("select count(*) from kernel.delta") == 0
    api.start()
    expect(row(page, late).locator(".prose")).to_have_text("much later")


def test_a_draft_follows_its_writer_and_a_rival_draft_is_not_lost(kernel, api, visit):
    kernel.create()
    kernel.run("select kj.save_draft('main', 'begun in the terminal')")
    page = visit("context/main")
    box = page.get_by_label("Message")
    expect(box).to_have_value("begun in the terminal")

    kernel.run("select kj.save_draft('main', 'changed on the phone')")
    box.fill("changed here")
    page.get_by_role("button", name="Keep both").click()
    eventually(lambda: kernel.value("select content from kj.draft('main')") == "changed on the phone\n\nchanged here")

    box.press("Alt+Enter")
    expect(page.locator(".row")).to_contain_text("changed here")
    expect(box).to_have_value("")
    assert kernel.value("select count(*) from kj.turns") == 0

    api.stop()
    box.fill("typed while it was away")
    # A view that has not been seen yet needs nothing more from the server.
    page.get_by_role("link", name="well", exact=True).click()
    expect(page.locator(".dial")).to_be_visible()
    page.go_back()
    expect(box).to_have_value("typed while it was away")


def test_blocks_are_edited_excluded_wound_back_and_forked_from(kernel, worker, verb, visit):
    verb("context", "create", "main")
    one, two, three = (kernel.say(words) for words in ("one", "two", "three"))
    before = kernel.version()
    page = visit("context/main")
    expect(row(page, three)).to_be_visible()

    page.keyboard.type("kke")
    kernel.run("select kj.edit_block('main', %s, 'theirs')", two)
    page.get_by_label("Text").fill("-")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("changed")
    expect(page.get_by_label("Text")).to_have_value("-")
    expect(page.locator(".rival pre")).to_have_text("theirs")
    for _ in range(3):
        page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_contain_text("Cancel discards it")
    page.get_by_label("Text").focus()
    page.keyboard.press("Control+Enter")
    expect(row(page, two).locator(".body")).to_have_text("-")

    row(page, one).locator(".body").click()
    page.keyboard.press("x")
    expect(row(page, one)).to_have_class(re.compile("excluded"))
    kernel.run("select kj.move_block('main', %s, before => %s)", three, one)
    said = page.locator("[data-kind=text] .body")
    expect(said).to_have_text(["three", "one", "-"])

    page.get_by_label("Version").fill(str(before))
    expect(said).to_have_text(["one", "two", "three"])
    expect(page.get_by_label("Message")).to_be_hidden()
    row(page, two).hover()
    row(page, two).get_by_role("button", name="Fork here").click()
    page.get_by_label("Label").fill("another way")
    page.keyboard.press("Enter")
    expect(page.locator(".title h1")).to_have_text("another way")
    expect(said).to_have_text(["one", "two"])
    assert [block.content for block in kernel.blocks("another way") if block.kind == "text"] == ["one", "two"]

    verb("drift", "push", "another way", "main", "it worked")
    expect(page.get_by_label("Message")).to_be_focused()
    page.keyboard.press("Escape")
    page.keyboard.type("gf")
    expect(page.locator(".names bdi")).to_have_text(["main", "another way"])
    expect(page.locator(".crossing title")).to_have_text("push from another way to main, delivered")


def test_a_long_context_draws_few_rows_and_holds_still_while_it_changes(kernel, visit):
    kernel.create()
    sql = "select kj.say('main', n || repeat(e'\\nline', n %% 5)) from generate_series(1, %s) n"
    ids = kernel.column(sql, 400)
    page = visit(f"context/main?block={ids[150]}")
    expect(row(page, ids[150])).to_be_in_viewport()
    assert page.locator(".row").count() < 60

    place = row(page, ids[150]).bounding_box()["y"]
    kernel.run("select kj.edit_block('main', %s, repeat(e'tall\\n', 30))", ids[135])
    kernel.run("select kj.create_block('main', 'early', before => %s)", ids[3])
    last = kernel.say("the end")
    expect(page.locator(".version b")).to_have_text(f"v{kernel.version()}")
    assert abs(row(page, ids[150]).bounding_box()["y"] - place) <= 1

    page.get_by_role("button", name="Latest").click()
    expect(row(page, last)).to_be_in_viewport()
    expect(row(page, kernel.say("and it follows"))).to_be_in_viewport()
    page.mouse.move(500, 300)
    page.mouse.wheel(0, -(10**6))
    expect(row(page, ids[0])).to_be_in_viewport()


def test_a_folded_call_says_which_folder_it_was_given(kernel, visit):
    inputs = [
        ("shell", {"command": "make", "workdir": "web"}),
        ("shell", {"command": "make", "cwd": "<i>api"}),
        ("grep", {"pattern": "x", "path": "docs"}),
        ("shell", {"command": "make"}),
    ]
    kernel.create()
    calls = [{"kind": "tool_call", "content": json.dumps(given), "detail": {"tool": tool}} for tool, given in inputs]
    kernel.calling().finish_call(*calls)
    page = visit("context/main")
    expect(page.locator(".call")).to_have_count(4)
    expect(page.locator(".call .place")).to_have_text(["in web", "in <i>api", "in docs"])


def test_a_command_is_expanded_and_an_unknown_one_stays_in_the_box(kernel, visit, project):
    (project / ".claude/commands").mkdir(parents=True)
    (project / ".claude/commands/mend.md").write_text("Mend $ARGUMENTS, the heron way.")
    kernel.create(cwd=str(project))
    page = visit("context/main")
    box = page.get_by_label("Message")
    box.fill("/mend the parser")
    box.press("Enter")
    expect(page.locator(".row").first).to_contain_text("Mend the parser, the heron way.")
    expect(box).to_have_value("")

    box.fill("/mnd it")
    box.press("Enter")
    expect(page.get_by_text("did you mean /mend?")).to_be_visible()
    expect(box).to_have_value("/mnd it")


def test_a_draft_that_another_seat_has_sent_leaves_the_box(kernel, visit):
    kernel.create()
    here = visit("context/main").get_by_label("Message")
    here.fill("only once")
    eventually(lambda: kernel.value("select content from kj.draft('main')") == "only once")
    there = visit("context/main").get_by_label("Message")
    expect(there).to_have_value("only once")
    there.press("Alt+Enter")
    expect(here).to_have_value("")
    assert kernel.contents() == ["only once"]
