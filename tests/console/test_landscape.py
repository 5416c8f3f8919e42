import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE
from tests.support.teams import writes
from tests.support.trees import put

# How opaque the lights are in the middle of something that lies over them.
LIGHT_UNDER = """mark => {
  const lights = document.querySelector(".lights");
  const [box, whole] = [mark, lights].map((node) => node.getBoundingClientRect());
  const at = [box.x + box.width / 2 - whole.x, box.y + box.height / 2 - whole.y].map((n) => n * devicePixelRatio);
  return lights.getContext("2d").getImageData(...at, 1, 1).data[3];
}"""
# The files that are not found again in the middle of their own cell.
MISPLACED = """async () => {
  const { Land, middleOf } = await import("/console/landscape/land.js");
  const names = {};
  for (let n = 0; n < 5000; n++) (names[[n % 3, n % 40, n % 7].slice(0, n % 4).join("/")] ??= []).push(`f${n}`);
  const paths = Object.entries(names).flatMap(([folder, files]) => files.map((f) => (folder ? `${folder}/${f}` : f)));
  const land = new Land(names);
  land.add("new/deep/file");
  land.arrange(374, 500);
  const foundAt = (path) => land.fileAt(...Object.values(middleOf(land.cellOf(path))));
  return [...paths, "new/deep/file"].filter((path) => foundAt(path) !== path);
}"""


@pytest.mark.slow
@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_it_lights_up_warns_fades_and_leads_to_the_latest_change(coder, finish, visit, kernel, project, screen):
    put(project, {"src/a.py": "", "src/b.py": "", "docs/c.md": ""})
    coder("one", [writes("src/<b>.py")], "Done.")
    coder(
        "two", [("shell", {"command": "grep -c word ./src/b.py"})], "Done.", [("read", {"path": "src/<b>.py"})], "Done."
    )
    page = visit("landscape", screen=screen)
    expect(page.get_by_text("3 files")).to_be_visible()
    finish("one")
    finish("two")
    expect(page.locator(".roll .path")).to_have_text(["src/b.py", "src/<b>.py"])
    expect(page.get_by_text("4 files")).to_be_visible()
    expect(page.locator(".collision")).to_have_count(0)
    assert len(set(page.locator(".flag").evaluate_all("all => all.map((flag) => getComputedStyle(flag).color)"))) == 2

    finish("two")
    ring = page.locator(".ring.collision")
    expect(ring).to_have_attribute("data-path", "src/<b>.py")
    expect(page.locator(".clash .voice")).to_have_text(["two", "one"])
    # The roll has grown, so the map is laid out again.
    expect(page.locator(".view.landscape")).to_have_attribute("aria-busy", "false")
    box = ring.bounding_box()
    (page.touchscreen.tap if screen is PHONE else page.mouse.click)(box["x"] + box["width"] / 2, box["y"] + 20)
    chosen = page.locator(".ring.chosen")
    expect(chosen).to_have_attribute("data-path", "src/<b>.py")
    bright = chosen.evaluate(LIGHT_UNDER)

    kernel.set_clock_ahead("30 minutes")
    page.reload()
    page.locator(".roll .path").last.press("Enter")
    expect(ring).to_have_count(0)
    assert 0 < chosen.evaluate(LIGHT_UNDER) < bright / 2
    page.get_by_role("link", name="Latest change").press("Enter")
    expect(page.locator("h1")).to_have_text("one")
    expect(page.locator(".changes .added span")).to_have_text(["+src/<b>.py"])
    assert page.evaluate(MISPLACED) == []


@pytest.mark.slow
def test_work_in_a_copy_counts_for_the_project_and_no_other(coder, finish, verb, kernel, project):
    put(project, {"a.py": ""})
    coder("main", [writes("new.py"), ("read", {"path": "a.py"})], "Done.")
    verb("fork", "main", "--files", "--name=copy")
    finish("copy")
    kernel.run("select kj.create_context('near', cwd => %s)", str(project)[:-1])
    touches = "select label, path, since_read > 0 as read, since_write > 0 as wrote from kj.file_touches(%s) order by 2"
    assert kernel.rows(touches, "main") == [("copy", "a.py", True, None), ("copy", "new.py", None, True)]
    assert kernel.rows(touches, "near") == []
    assert kernel.rows("select touched from kj.file_touches('copy', max_rows => 1)") == [(2,)]
    kernel.set_clock_ahead("2 hours")
    assert kernel.rows(touches, "main") == []
    assert kernel.column("select label from kj.latest_change('main', 'new.py')") == ["copy"]
    assert kernel.rows("select from kj.latest_change('main', 'a.py')") == []


def test_the_tree_leaves_out_what_is_ignored_and_refuses_what_is_no_project(kernel, api, home, project):
    put(project, {".gitignore": "*.log", "a/b.py": "", "a/c.log": "", "node_modules/d.js": "", ".kj/worktrees/e/f": ""})
    (project / "link").symlink_to(home.path)
    folders = {"main": project / ".kj/worktrees/e", "gone": home.path.parent / "gone", "linked": project / "link"}
    for label, folder in folders.items():
        kernel.create(label, cwd=str(folder))
    tree = {label: api.http().get(f"/v1/console/landscape/{label}/tree").json() for label in folders}
    assert tree["main"] == {"top": str(project), "folders": {"": [".gitignore", "link"], "a": ["b.py"]}}
    assert "cannot be listed" in tree["gone"]["detail"] and "is not drawn" in tree["linked"]["detail"]
