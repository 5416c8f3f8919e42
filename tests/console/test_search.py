import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_search_leads_to_a_block_a_fork_and_a_drift(kernel, visit):
    kernel.say(f"The heron (grey) was retrying {MARKUP} at dusk.", kernel.create("river"))
    kernel.say("Later talk.", "river")
    kernel.say("A heron flew off.", kernel.create("marsh"))
    page = visit("search")
    page.get_by_label("Search every context").fill("heron retry? #1")
    page.keyboard.press("Enter")
    first = page.locator(".hit").first
    expect(first.locator("mark").filter(has_text="retrying")).to_be_visible()
    expect(first).to_contain_text(MARKUP)
    expect(page.locator(".results")).to_contain_text("By words alone: this database lacks pgvector")

    first.get_by_role("button", name="Drift").click()
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_text("Sent to marsh")).to_be_visible()
    assert MARKUP in kernel.contents("marsh")[-1]
    first.get_by_role("button", name="Fork").click()
    page.get_by_role("dialog").get_by_label("Label").fill("again")
    page.keyboard.press("Enter")
    expect(page.locator(".title h1")).to_have_text("again")
    assert kernel.contents("again") == kernel.contents("river")[:1]

    page.go_back()
    page.get_by_label("Search every context").fill("(grey")
    page.get_by_role("combobox", name="By").select_option("regex")
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_role("alert")).to_contain_text("parentheses")
    page.get_by_role("combobox", name="By").select_option("exact")
    page.get_by_role("combobox", name="Kind").select_option("text")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".hit mark")).to_have_text("(grey")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".chosen")).to_contain_text("at dusk")


def test_the_well_shows_a_gist_as_it_arrives_and_leads_to_similar_contexts(kernel, visit):
    kernel.say("A heron flew off.", kernel.create("marsh"))
    kernel.say("The heron stands in the river.", kernel.create("river"))
    page = visit()
    expect(page.locator(".side h1")).to_have_text("river")
    kernel.run("select kj.update_index()")
    expect(page.locator(".about")).to_contain_text("The heron stands in the river.")
    page.get_by_role("link", name="similar").click()
    expect(page.locator(".hit")).to_contain_text("A heron flew off.")
