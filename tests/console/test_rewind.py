import re

import pytest
from playwright.sync_api import expect

from tests.console.hands import press
from tests.support.anthropic import stream, uses
from tests.support.browser import DESKTOP, PHONE
from tests.support.trees import put

pytestmark = pytest.mark.slow

FORK = re.compile("main-")


@pytest.fixture
def play(fake_backend, worker, verb, project):
    """Runs a turn of one call in `main`, and gives the id of its prompt."""
    put(project, {"a.py": "one\n", "b.py": "two\n"})
    verb("context", "create", "main", "--type", "coder", "--model", "fake/claude-sonnet-5", "--cwd", project)

    def turn(call, prompt="go"):
        fake_backend.will(stream(call))
        verb("drive", "main", "--prompt", prompt)
        while not (outcome := verb("wait", "main", "--timeout", 20))["ended_at"]:
            if outcome["ask"]:
                verb("ledger", "allow", outcome["ask_id"])
        return verb("rewind", "main")["prompts"][-1]["block"]

    return turn


@pytest.fixture
def prompts(play):
    return [
        play(uses("edit", path="a.py", old_string="one", new_string="1"), prompt="first"),
        play(uses("shell", command="echo 2 > b.py; touch '<b>c'"), prompt="second"),
    ]


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def rewinding(page, block):
    row = page.locator(f'[data-block="{block}"]')
    row.locator(".body").click()
    press(row, "Rewind")
    return page.get_by_role("dialog", name="Rewind")


def test_the_line_is_live_survives_a_reload_and_opens_its_diff(prompts, play, visit):
    page = visit("context/main")
    lines = ["Changed a.py.", "Changed <b>c (new), b.py."]
    expect(page.locator(".changed")).to_have_text(lines)
    play(uses("write", path="d.py", content="4\n"))
    lines.append("Changed d.py (new).")
    expect(page.locator(".changed")).to_have_text(lines)
    page.reload()
    expect(page.locator(".changed")).to_have_text(lines)
    button(page, lines[1]).click()
    expect(page.locator(".changes .diff .added span")).to_have_text(["+2"])


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_rewind_is_previewed_done_once_and_followed(prompts, visit, kernel, project, screen):
    page = visit("context/main", screen=screen)
    sheet = rewinding(page, prompts[1])
    expect(sheet.locator("li")).to_have_text(["would restore b.py", "would remove <b>c"])
    assert (project / "b.py").read_text() == "2\n"
    assert sheet.evaluate("sheet => sheet.scrollWidth <= sheet.clientWidth")
    button(sheet, "Rewind both").dblclick()
    for _ in range(2):
        expect(page.locator("h1")).to_have_text(FORK)
        expect(page.get_by_label("Message")).to_have_value("second")
        expect(page.locator(".changed")).to_have_text(["Changed a.py."])
        page.reload()
    assert (project / "b.py").read_text() == "two\n" and kernel.value("select count(*) from kj.contexts") == 2
    button(page, "Changed a.py.").click()
    expect(page.locator(".changes .diff .added span")).to_have_text(["+1"])


def test_a_change_after_the_preview_fails_in_place_and_force_is_its_own_step(prompts, visit, project):
    page = visit("context/main", screen=PHONE)
    sheet = rewinding(page, prompts[1])
    expect(button(sheet, "Rewind both")).to_be_visible()
    (project / "b.py").write_text("mine\n")
    button(sheet, "Rewind both").tap()
    expect(sheet.get_by_role("alert")).to_contain_text("nothing was rewound")
    expect(sheet).to_contain_text("b.py has been changed since")
    expect(button(sheet, "Rewind both")).to_have_count(0)
    press(sheet, "Preview it with force")
    expect(button(sheet, "Rewind both, by force")).to_be_visible()
    assert (project / "b.py").read_text() == "mine\n"
    press(sheet, "Rewind both, by force")
    expect(page.locator("h1")).to_have_text(FORK)
    assert (project / "b.py").read_text() == "two\n"

    press(page, "Take back")
    expect(page.locator("h1")).to_have_text("main")
    assert (project / "b.py").read_text() == "mine\n"


def test_it_follows_a_rewind_from_elsewhere_and_keeps_what_was_typed(prompts, visit, verb):
    page, other = visit("context/main"), visit("context/main", "guest")
    for each in (page, other):
        expect(each.locator(".side [data-presence=attached] .voice")).to_have_count(2)
    page.get_by_label("Message").fill("half a thought")
    fork = verb("rewind", "main", "--before", prompts[0])["label"]
    for each in (page, other):
        expect(each.locator("h1")).to_have_text(fork)
        expect(each.get_by_label("Message")).to_have_value("first")
        expect(each.get_by_label("Message")).to_be_focused()
    page.go_back()
    expect(page.get_by_label("Message")).to_have_value("half a thought")


def test_a_fork_with_its_own_files(prompts, visit, kernel, project):
    page = visit("context/main")
    sheet = rewinding(page, prompts[1])
    sheet.get_by_label("Fork with its own files").press("Space")
    button(sheet, "Fork with its own files").click()
    expect(page.locator("h1")).to_have_text(FORK)
    expect(page.get_by_label("Message")).to_have_value("second")
    folder = project / kernel.value("select cwd from kj.contexts where parent = 'main'")
    assert [(each / "b.py").read_text() for each in (project, folder)] == ["2\n", "two\n"]
