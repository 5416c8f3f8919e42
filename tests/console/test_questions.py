import pytest
from playwright.sync_api import expect

from tests.console.writes import press_twice
from tests.support.browser import PHONE

pytestmark = pytest.mark.slow


def test_a_question_takes_a_choice_or_words_or_is_declined(coder, verb, visit, kernel):
    questions = [
        {"question": "Which <b>one?", "choices": ["--tabs", "spaces"]},
        {"question": "How wide?", "choices": ["2", "4"]},
        {"question": "Why?"},
    ]
    coder("main", *([("ask", question)] for question in questions), "Thanks.")
    verb("drive", "main", "--prompt", "go")
    page = visit("context/main")
    card = page.locator(".ask:not(.answered)")
    expect(card.locator(".question")).to_have_text("Which <b>one?")
    expect(card.get_by_role("button", name="Allow")).to_have_count(0)
    card.get_by_role("button", name="--tabs").click()

    expect(card.locator(".question")).to_have_text("How wide?")
    expect(page.locator(".answered .answer")).to_contain_text("answered")
    card.get_by_label("Your answer").fill("any dry width")
    expect(card.get_by_role("button", name="Answer")).to_be_enabled()
    card.get_by_label("Your answer").press("Enter")

    expect(card.locator(".question")).to_have_text("Why?")
    expect(card.get_by_role("button", name="Decline")).to_be_enabled()
    card.get_by_role("button", name="Decline").press("Enter")
    page.get_by_role("dialog").get_by_role("button", name="Decline").press("Enter")
    expect(page.get_by_text("Thanks.")).to_be_visible()
    answers = kernel.rows("select state, reason from kj.asks order by created_at")
    assert answers == [("allowed", "--tabs"), ("allowed", "any dry width"), ("denied", None)]


def test_an_answer_that_is_lost_is_given_once(coder, verb, visit):
    coder("main", [("ask", {"question": "Which?"})], "Thanks.")
    verb("drive", "main", "--prompt", "go")
    ask = verb("wait", "main", "--timeout", 20)["ask_id"]
    # Its card goes as soon as the feed tells of the answer, so the page's own request is made directly.
    page = visit("rules")
    run = "id => void import('/console/kernel/api.js').then(({ kj }) => kj('ledger', 'answer', id, 'this'))"
    expect(page.get_by_text("Nothing is remembered")).to_be_visible()
    press_twice(page, "ledger answer", lambda: page.evaluate(run, ask))


def test_a_card_names_the_host_and_remembers_it_rather_than_the_command(kernel, visit):
    kernel.create(sandbox=True)
    kernel.asking("make", hosts=["packages.example.org"])
    page = visit("ledger", screen=PHONE)
    card = page.locator(".ask")
    expect(card.locator(".effect")).to_have_text("network")
    expect(card.locator(".hosts code")).to_have_text(["packages.example.org"])
    card.get_by_role("button", name="Always").tap()
    page.get_by_role("dialog").get_by_role("button", name="Allow").press("Enter")
    expect(card.locator(".answer")).to_contain_text("allowed")
    assert kernel.column("select prefix from kj.rules") == [["connect", "packages.example.org"]]
