"""The tracker shows a song's form, and the leader calls it from there."""

import pytest
from playwright.sync_api import expect
from psycopg.types.json import Jsonb

from tests.console.hands import press
from tests.console.writes import press_twice
from tests.support.browser import PHONE
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

CHART = {
    "tempo": 20,
    "swing": 0.66,
    "sections": [
        {"name": "verse", "bars": 6, "chords": ["C", "F G"]},
        {"name": "bridge", "key": "Am", "chords": ["Am", "E7"], "swing": 0.5},
    ],
    "order": [{"section": "verse", "times": 2}, {"section": "bridge"}, {"section": "verse"}],
}


@pytest.fixture
def song(kernel):
    kernel.run("select kj.create_track('song'); select kj.create_track('vamp')")
    kernel.rows("select * from kj.set_chart('song', %s)", Jsonb(CHART))
    notes = Jsonb([{"pitch": 60, "onset": onset, "length": 0.5} for onset in (0, 0.5)])
    kernel.run("select kj.add_phrase('song', %s, 'CC', 0)", notes)


def test_the_form_is_shown_and_called_and_a_take_is_locked(kernel, visit, song):
    page = visit("tracker", screen=PHONE)
    column = page.get_by_role("region", name="song")
    form = column.get_by_role("group", name="Form")
    sections = form.locator(".sections button")
    expect(sections).to_have_text(["verse", "verse", "bridge", "verse", "ending"])
    expect(form.locator(".place")).to_have_text("verse bar 1 of 6 · then verse")
    expect(sections.first).to_have_attribute("aria-current", "step")
    expect(column.get_by_title("Lead the band")).to_contain_text("swing 66%")
    expect(column.locator(".bar b").nth(1)).to_have_text("F G")
    expect(column.locator(".bar em").first).to_have_text("verse")
    first, second = (note.bounding_box()["y"] for note in column.locator(".lane i").all())
    assert second - first == pytest.approx(0.66 * 56, abs=1)
    assert len({window.bounding_box()["y"] for window in page.locator(".window").all()}) == 1

    lock = column.get_by_role("button", name="Lock the take of hajime")
    for is_locked in (True, False):
        lock.click()
        expect(lock).to_have_attribute("aria-pressed", str(is_locked).lower())
        assert kernel.value("select count(*) from kj.takes") == is_locked

    kernel.run("select kj.play_track('song')")
    eventually(lambda: kernel.value("select playhead > 0 from kj.track('song')"))
    kernel.run("select kj.pause_track('song')")
    form.get_by_role("button", name="Hold").click()
    expect(form.locator(".place")).to_have_text("verse bar 1 of 6 · held")
    expect(form.get_by_role("button", name="Hold")).to_have_attribute("aria-pressed", "true")
    form.get_by_role("button", name="Next").click()
    expect(form.locator(".place")).to_have_text("verse bar 1 of 6 · then bridge")
    form.get_by_role("button", name="End", exact=True).click()
    expect(sections).to_have_text(["verse", "ending"])


def test_calls_survive_a_lost_answer_a_reload_and_a_kernel_that_is_away(api, visit, song):
    page = visit("tracker")
    column, failure = page.get_by_role("region", name="song"), page.get_by_role("alert")
    present = column.locator(".sections [aria-current]")
    expect(present).to_have_text("verse")

    # Its answer is lost, but it moves the song on, so the next Next is not a second try.
    page.route("**/v1/kj", lambda route: (route.fetch(), route.abort()), times=1)
    press(column, "Next")
    expect(failure).to_contain_text("did not answer")
    page.reload()
    expect(present).to_have_text("bridge")
    press(column, "Next")
    expect(present).to_have_text("verse")
    press_twice(page, "track call", lambda: press(column, "Hold"))
    expect(page.get_by_text("That had been done already")).to_be_visible()

    lock = column.get_by_role("button", name="Lock the take of hajime")
    api.stop()
    lock.click()
    expect(failure).to_contain_text("did not answer")
    api.start()
    expect(failure).to_have_count(0)
    expect(lock).to_have_attribute("aria-pressed", "false")
    lock.click()
    expect(lock).to_have_attribute("aria-pressed", "true")

    page.keyboard.press("j")
    page.reload()
    expect(page.locator(".column.chosen")).to_have_accessible_name("vamp")
    page.keyboard.press("H")
    expect(failure).to_contain_text('"vamp" is not playing a song')


def test_the_form_moves_on_with_the_playhead(kernel, visit):
    kernel.run("select kj.create_track('song')")
    chart = {"tempo": 240, "sections": [{"name": "a", "bars": 1}, {"name": "b", "bars": 64}, {"name": "c", "bars": 1}]}
    kernel.rows("select * from kj.set_chart('song', %s)", Jsonb(chart | {"order": [{"section": s} for s in "abc"]}))
    page = visit("tracker")
    expect(page.locator(".sections [aria-current]")).to_have_text("a")
    page.keyboard.press(" ")
    expect(page.locator(".sections [aria-current]")).to_have_text("b")
    expect(page.locator(".sections .played")).to_have_text("a")
    expect(page.locator(".place")).to_contain_text(" of 64 · then c")


def test_a_replys_repairs_are_counted_and_listed_as_text(kernel, visit, verb):
    verb("track", "create", "band")
    verb("track", "seat", "band", "--players=bass", "--scripted")
    repairs = ["bar 1: <b>C#</b> was read as ^C", "bar 2: a rest was added"]
    kernel.run(
        """insert into kernel.booking (chair_id, phrase, context_id, booked_at, key, first_bar, bars, repairs)
        select id, 0, context_id, now(), 'C', 0, 4, %s from kernel.chair""",
        repairs,
    )
    page = visit("tracker")
    count = page.get_by_role("button", name="Repairs to bass")
    expect(count).to_have_text("2")
    count.click()
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(repairs)
