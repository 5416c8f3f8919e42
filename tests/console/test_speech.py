import re

import pytest
from playwright.sync_api import expect

from kaijutsu_api.routes import speech
from tests.support.browser import PHONE
from tests.support.waiting import eventually
from tests.support.whisper import Whisper

pytestmark = pytest.mark.slow

# Keeps each track of Chromium's fake microphone, which beeps twice a second, where a test can look at it.
WATCH = """{
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  window.tracks = [];
  navigator.mediaDevices.getUserMedia = async (wanted) => {
    const stream = await open(wanted);
    tracks.push(...stream.getTracks());
    tracks.at(-1).enabled = !window.isMuted;
    await window.permission;
    return stream;
  };
}"""


@pytest.fixture
def whisper():
    with Whisper() as server:
        yield server


@pytest.fixture
def seat(kernel, visit):
    def open_page(is_allowed=True, **options):
        def prepare(page):
            page.context.grant_permissions(["microphone"] if is_allowed else [])
            page.add_init_script(WATCH)

        page = visit("context/main", prepare=prepare, **options)
        return page, page.get_by_label("Message"), page.get_by_role("button", name="Dictate")

    kernel.create()
    return open_page


def talk(page):
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"0:(?!00)\d\d / 5:00"))


def is_released(page):
    return page.wait_for_function("() => tracks.length && tracks.every((track) => track.readyState === 'ended')")


def draft_of(kernel, context="main"):
    return kernel.value("select content from kj.draft(%s)", context)


def test_speech_goes_in_at_the_caret_once_a_model_is_cast_and_is_not_sent(kernel, whisper, seat):
    page, box, button = seat()
    box.fill("Run, please.")
    with page.expect_response(re.compile("/v1/transcriber")):
        page.evaluate("dispatchEvent(new Event('focus'))")
    expect(button).to_have_count(0)
    whisper.cast(kernel)
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(button).to_have_attribute("title", re.compile("up to 5:00, heard by ears/base"))

    whisper.replies = ["the <b>tests</b>"]
    whisper.may_answer.clear()
    box.evaluate("(box) => box.setSelectionRange(0, 3)")
    box.press("Control+m")
    expect(button).to_have_attribute("aria-pressed", "true")
    talk(page)
    box.press("Enter")
    expect(page.get_by_role("status").filter(has_text="Transcribing")).to_be_visible()
    assert is_released(page)
    box.press("Enter")
    expect(page.get_by_text("Nothing was sent")).to_be_visible()
    whisper.may_answer.set()
    expect(box).to_have_value("Run the <b>tests</b>, please.")
    page.keyboard.type(" now")
    eventually(lambda: draft_of(kernel) == "Run the <b>tests</b> now, please.")
    [heard] = whisper.heard
    assert len(heard["samples"]) > 8000 and max(heard["samples"]) > 1000
    assert kernel.contents() == []

    kernel.run("select kj.clear_cast('transcriber')")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(button).to_have_count(0)


def test_speech_stays_with_its_context_through_a_failure_and_a_move(kernel, whisper, seat):
    kernel.create("other")
    whisper.cast(kernel)
    whisper.replies = [(503, {"error": {"message": "loading the model"}}), "unheard", "そうです"]
    page, box, button = seat(screen=PHONE)
    button.tap()
    talk(page)
    assert page.locator(".compose").evaluate("(node) => node.scrollWidth <= node.clientWidth")
    page.evaluate("location.hash = '#/context/other'")
    expect(page.get_by_text("What you said in main was not transcribed")).to_be_visible()
    assert is_released(page)
    page.get_by_role("button", name="Open").tap()
    expect(page.locator(".dictation").get_by_role("alert")).to_contain_text("loading the model")
    assert page.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))")

    whisper.may_answer.clear()
    for count, then in [(2, "Cancel"), (3, None)]:
        page.get_by_role("button", name="Retry").click()
        eventually(lambda count=count: len(whisper.heard) == count)
        if then:
            page.get_by_role("button", name=then).click()
    page.evaluate("location.hash = '#/context/other'")
    expect(page.get_by_role("heading", name="other")).to_be_visible()
    kernel.run("select kj.save_draft('main', 'はい、')")
    whisper.may_answer.set()
    expect(page.get_by_text("What you said is in your draft in main.")).to_be_visible()
    eventually(lambda: draft_of(kernel) == "はい、そうです")
    expect(box).to_have_value("")
    assert whisper.heard[0] == whisper.heard[2]
    assert page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")


def test_nothing_is_uploaded_after_escape_or_silence_and_the_limit_ends_a_recording(kernel, whisper, seat, monkeypatch):
    whisper.cast(kernel)
    page, box, button = seat()
    button.click()
    talk(page)
    page.keyboard.press("Escape")
    assert is_released(page) and "#/context/" in page.url

    page.evaluate("() => void (window.permission = new Promise((resolve) => (window.allow = resolve)))")
    button.click()
    page.wait_for_function("() => tracks.length === 2")
    page.get_by_role("button", name="Cancel").press("Enter")
    expect(button).to_be_focused()
    page.evaluate("allow(), (window.isMuted = true)")
    assert is_released(page)

    button.click()
    talk(page)
    page.get_by_role("button", name="Done").click()
    expect(page.get_by_text("No words were heard.")).to_be_visible()
    assert whisper.heard == []

    monkeypatch.setattr(speech, "MAX_SECONDS", 2)
    page.evaluate("(window.isMuted = false), dispatchEvent(new Event('focus'))")
    expect(button).to_have_attribute("title", re.compile("up to 0:02"))
    button.click()
    expect(page.get_by_text("The recording stopped at its limit of 0:02.")).to_be_visible()
    expect(box).to_have_value("hello")
    expect(box).to_be_focused()
    assert is_released(page) and len(whisper.heard) == 1


def test_a_microphone_that_cannot_be_had_says_why(kernel, whisper, seat):
    whisper.cast(kernel)
    page, _, button = seat(is_allowed=False)
    button.click()
    expect(page.get_by_role("alert")).to_contain_text("the microphone is not allowed")
    expect(button).to_have_attribute("aria-pressed", "false")
    page.evaluate("Object.defineProperty(window, 'isSecureContext', { value: false }) && null")
    button.click()
    expect(page.get_by_role("alert")).to_contain_text("open the console by https")
