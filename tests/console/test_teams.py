import pytest
import tomlkit
from playwright.sync_api import expect

from tests.console.hands import expect_waiting
from tests.support.waiting import eventually


@pytest.mark.slow
def test_a_parents_page_leads_to_each_childs_ask(kernel, worker, verb, visit, project, tmp_path):
    def script(name, *calls):
        made = [{"tool": tool, "input": given} for tool, given in calls]
        (tmp_path / name).write_text(tomlkit.dumps({"reply": [{"calls": made}, {"text": f"{name} is done."}]}))
        kernel.run("select kj.set_backend(%s, 'scripted', script => %s)", name, str(tmp_path / name))
        return f"{name}/script"

    jobs = [
        ("delegate", {"prompt": "work", "name": name, "model": script(name, ("shell", {"command": f"touch {name}"}))})
        for name in ("one", "two")
    ]
    verb("context", "create", "main", "--type", "coder", "--model", script("main", *jobs), "--cwd", project)
    page = visit(f"context/{kernel.value('select id from kj.contexts')}")
    verb("drive", "main", "--prompt", "go")
    for answered in (1, 2):
        expect_waiting(page, 3 - answered)
        expect(page.get_by_text("waits for an approval.")).to_be_visible()
        page.get_by_role("link", name="Open", exact=True).click()
        page.locator(".ask").get_by_role("button", name="Allow").first.click()
        eventually(lambda n=answered: len(list(project.iterdir())) == n)
        page.go_back()
    expect(page.get_by_text("main is done.")).to_be_visible()
    expect(page.get_by_text("waits for an approval.")).to_have_count(0)


@pytest.mark.slow
def test_a_child_works_asks_and_reports_inside_its_parents_conversation(coder, script, verb, visit, project):
    model = script(
        "helper", [("shell", {"command": "touch one"})], "First done.", [("glob", {"pattern": "*"})], "Again."
    )
    first, again = {"prompt": "make <b>one", "name": "helper", "model": model}, {"prompt": "look", "name": "helper"}
    coder("main", [("delegate", first)], [("delegate", again)], "All done.")
    page = visit("context/main")
    verb("drive", "main", "--prompt", "go")
    jobs = page.get_by_role("region", name="Child helper")
    expect(jobs.locator(".job")).to_have_text("make <b>one")
    jobs.get_by_role("button", name="Allow").click()
    expect(page.get_by_text("All done.")).to_be_visible()
    assert (project / "one").exists()
    expect(jobs.locator("> .output")).to_contain_text(["First done.", "Again."])

    page.reload()
    expect(jobs).to_have_count(2)
    for job, tool in ((jobs.first, "shell"), (jobs.last, "glob")):
        job.get_by_role("button", name="its work").press("Enter")
        expect(job.locator(".call .legend")).to_have_text([tool])
