import pytest
from playwright.sync_api import expect

from tests.console.hands import press
from tests.support.browser import DESKTOP, PHONE
from tests.support.trees import put
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_changes_by_turn_or_in_all_and_comments_that_become_the_prompt(coder, finish, visit, kernel, project, screen):
    put(project, {"a.py": "one\n-- two\n"})
    edit = ("edit", {"path": "a.py", "old_string": "-- two", "new_string": "<b>2"})
    many = ("shell", {"command": r"seq 1500 > long.txt; printf '\0' > blob"})
    coder("main", [edit], "Edited.", [many], "Made.", "Noted.")
    finish("main", "first")
    page = visit("context/main", screen=screen)
    page.get_by_role("button", name="Changes", exact=True).click()
    panel, box = page.get_by_role("complementary", name="Changes"), page.get_by_label("Message")
    files = panel.locator(".patched header code")
    expect(files).to_have_text(["a.py"])
    finish("main", "second")
    expect(files).to_have_text(["a.py", "blob", "long.txt"])
    expect(panel.locator("[data-path=blob]")).to_contain_text("It is binary.")
    panel.get_by_role("button", name="1,101 more lines").click()
    expect(panel.get_by_role("button", name="⋯ 101 more lines")).to_be_visible()

    panel.get_by_label("Whose changes").select_option(label="1. first")
    expect(files).to_have_text(["a.py"])
    for line, words in (("line 2", "Spell it out."), ("removed line 2", "Keep this.")):
        panel.get_by_role("button", name=f"Comment on {line}").click()
        page.keyboard.type(words)
        page.keyboard.press("Escape")
        panel.get_by_role("button", name="Add to the prompt").click()
    prompt = "a.py:2\n> <b>2\nSpell it out.\n\na.py, the line that was removed from 2\n> -- two\nKeep this."
    expect(box).to_have_value(prompt)
    assert panel.evaluate("panel => panel.scrollWidth <= panel.clientWidth")
    page.get_by_role("button", name="Send", exact=True).click()
    expect(box).to_have_value("")
    assert prompt in kernel.contents()

    panel.get_by_role("button", name="Fork from here").click()
    press(page.get_by_role("dialog"), "Fork from here")
    expect(page.locator("h1")).to_contain_text("main-")
    expect(box).to_have_value("first")


def test_a_name_is_text_in_its_own_order_in_the_panel_and_the_landscape(coder, finish, visit):
    markup = "<img src=x>"
    name = f"{markup}\N{RIGHT-TO-LEFT OVERRIDE}gpj.py"
    coder("main", [("write", {"path": name, "content": markup})], "Done.")
    finish("main", name)
    note_lettering = """
      window.lettered = [];
      CanvasRenderingContext2D.prototype.fillText = (text) => lettered.push(text);
    """
    page = visit("context/main?changes=all", prepare=lambda page: page.add_init_script(note_lettering))
    spelled = f"{markup}[U+202E]gpj.py"
    expect(page.locator(".patched header code")).to_have_text(f"{markup}U+202Egpj.py")
    expect(page.locator(".patched .added span")).to_have_text(f"+{markup}")
    expect(page.locator(".changes option").last).to_have_text(f"1. {spelled}")
    expect(page.locator("#stage img")).to_have_count(0)
    page.keyboard.type("gm")
    expect(page.locator(".roll .path")).to_be_visible()
    eventually(lambda: spelled in page.evaluate("lettered"))
