import pytest
from playwright.sync_api import expect

from tests.console.hands import enter
from tests.console.writes import press_twice
from tests.support import attempts
from tests.support.trees import put

pytestmark = pytest.mark.slow


def test_attempts_are_started_compared_dropped_and_kept(coder, script, visit, kernel, project):
    put(project, {"a b.txt": "old\n"})
    coder("main")
    models = [script(word, [("shell", {"command": f"echo {word} > 'a b.txt'"})], "Done.") for word in ("bad", "good")]
    page = visit("context/main")
    page.get_by_label("Message").fill("/try mend it")
    page.get_by_label("Message").press("Enter")
    sheet = page.get_by_role("dialog")
    sheet.get_by_label("Check", exact=True).fill("cat a*; grep -q good a*")
    sheet.get_by_label("Models", exact=True).fill(" ".join(models))
    sheet.get_by_label("Sandbox").select_option("--no-sandbox")

    def press(name):
        return lambda: enter(sheet.get_by_role("button", name=name))

    press_twice(page, "attempt start", press("Start"))
    expect(page.locator("h1")).to_have_text("mend it")
    bad, good = (page.locator(".attempt", has_text=model) for model in models)
    for waiting, column, outcome, word in ((2, bad, "failed (1)", "bad"), (1, good, "passed", "good")):
        expect(page.locator(".ask:not(.answered)")).to_have_count(waiting)
        enter(column.get_by_role("button", name="Allow"))
        expect(column.locator(".outcome")).to_have_text(outcome)
        expect(column.locator(".checked")).to_contain_text(word)
        expect(column.locator('[data-path="a b.txt"] .added span')).to_have_text(f"+{word}")
        expect(column.locator(".figures")).to_contain_text("+1 \N{MINUS SIGN}1")
    expect(good.locator("header").first).to_contain_text("best")
    assert bad.bounding_box()["y"] == good.bounding_box()["y"]

    enter(bad.get_by_role("button", name="Drop"))
    press_twice(page, "attempt drop", press("Drop it"))
    expect(bad.locator("header").first).to_contain_text("dropped")

    put(project, {"a b.txt": "mine\n"})
    enter(good.get_by_role("button", name="Keep"))
    press("Keep it")()
    expect(sheet.get_by_role("button", name="Keep it with conflict markers")).to_be_visible()
    assert (project / "a b.txt").read_text() == "mine\n"
    press_twice(page, "attempt keep", press("Keep it with conflict markers"))
    expect(page.locator("h1")).to_contain_text("-kept")
    assert {"mine", "good"} <= set((project / "a b.txt").read_text().split())
    assert kernel.column("select fate from kj.attempts order by number") == ["dropped", "kept"]

    page.evaluate("location.hash = '/context/main'")
    expect(page.locator("h1")).to_have_text("main")
    enter(page.locator(".side a[href^='#/attempts/']"))
    expect(page.locator(".trial")).to_contain_text("1 of 2 passed, one kept")
    expect(page.get_by_role("button", name="Keep")).to_have_count(0)
    page.keyboard.type("ga")
    expect(page.locator(".tries .line")).to_contain_text(["mend it"])


def test_an_attempt_shows_the_score_that_ranks_it(kernel, visit):
    attempts.start(kernel, 2, metric="auc", higher_is_better=True)
    attempts.play(kernel, (0, 1), (0, 1, {"auc": 0.8125}))
    page = visit("attempts/try")
    expect(page.locator(".attempt.best")).to_contain_text("auc 0.8125")
    expect(page.get_by_role("article", name="try-1")).to_contain_text("auc was not printed")
