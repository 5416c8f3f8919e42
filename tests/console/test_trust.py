import pytest
from playwright.sync_api import expect

from tests.support.confinement import needs_bubblewrap

pytestmark = [needs_bubblewrap, pytest.mark.slow]


def test_new_context_offers_the_sandbox_once_for_each_folder(visit, verb, worker, project, tmp_path):
    page = visit()
    question = page.get_by_role("dialog", name="Use the sandbox?")

    def create(label, folder, sandbox="if trusted"):
        page.get_by_role("link", name="well").click()
        page.get_by_role("button", name="New context").click()
        page.get_by_label("Label").fill(label)
        page.get_by_role("combobox", name="Sandbox").select_option(label=sandbox)
        page.get_by_label("Folder").fill(str(folder))
        page.keyboard.press("Enter")

    def is_sandboxed(label):
        expect(page.get_by_label("Message")).to_be_visible()
        return verb("context", "info", label)["sandbox"]

    create("first", project)
    expect(question).to_contain_text(f"Trust {project}?")
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    expect(page.get_by_role("alert")).to_contain_text("nothing was created")
    assert verb("trust", "--list") == verb("context", "list") == []
    page.get_by_role("button", name="Create").click()
    page.get_by_role("button", name="Trust this folder").click()
    assert is_sandboxed("first")
    create("second", project)
    assert is_sandboxed("second")
    create("told", project, "off")
    assert not is_sandboxed("told")

    (other := tmp_path / "other").mkdir()
    create("declined", other)
    page.get_by_role("button", name="No, ask me each time").click()
    assert not is_sandboxed("declined")
    assert [row["answer"] for row in verb("trust", "--list")] == ["declined", "trusted"]
