import json
import sys

import pytest
from playwright.sync_api import expect

from kaijutsu.cluster import servers as server_file
from tests.console.hands import press
from tests.console.writes import press_twice
from tests.support import asking_server
from tests.support.browser import DESKTOP, PHONE
from tests.support.waiting import eventually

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
    press(card, "Decline")
    press(page.get_by_role("dialog"), "Decline")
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


def test_a_question_is_not_called_an_approval(coder, verb, visit):
    coder("main", [("ask", {"question": "Which?", "choices": ["this", "that"]})])
    verb("drive", "main", "--prompt", "go")
    page = visit()
    expect(page.locator(".needs small")).to_have_text("question")
    expect(page.locator(".tail p").last).to_contain_text("ask Which?")
    page.locator(".needs .line").click()
    expect(page.locator(".title")).to_contain_text("has a question")


def test_a_servers_prompt_shows_its_arguments_and_its_question_is_a_card(coder, kernel, home, visit):
    home.policy.write_text('allow = ["mcp"]')
    trips = {"command": sys.executable, "args": [asking_server.__file__]}
    server_file.path(home).write_text(json.dumps({"mcpServers": {"trips": trips}}))
    coder("main", [("mcp__trips__book", {})], "Booked.")
    eventually(lambda: kernel.column("select state from kj.servers") == ["ready"])
    page = visit("context/main", screen=PHONE)
    page.get_by_label("Message").fill("/tri")
    option = page.get_by_role("option")
    for screen in (DESKTOP, PHONE):
        page.set_viewport_size(screen["viewport"])
        expect(option.get_by_text("<city> [wishes]")).to_be_visible()
        assert option.locator("code").evaluate("code => code.scrollWidth <= code.clientWidth")
    option.tap()
    page.keyboard.type("Oslo")
    page.get_by_role("button", name="Send", exact=True).press("Enter")
    expect(page.get_by_text("Plan a trip to Oslo, with anything.")).to_be_visible()
    card = page.locator(".ask:not(.answered)")
    expect(card.locator(".question")).to_contain_text("The server trips asks: Where to?")
    card.get_by_role("button", name="Oslo").tap()
    expect(card.locator(".question")).to_contain_text("How long you stay")
