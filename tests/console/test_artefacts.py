"""What a context made, in a browser."""

import shutil
import subprocess

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.console.hands import expect_no_sheet, heard, press
from tests.console.writes import kind_of, press_twice
from tests.support.browser import PHONE
from tests.support.trees import put

pytestmark = pytest.mark.slow

SCRIPT = "<script>document.documentElement.setAttribute('data-ran', 1)</script>"
FILES = {
    "report.md": f"# Churn\n\nIt is **0.81**. {SCRIPT}\n\n![The curve](figures/the%20curve.png)\n",
    "eda.ipynb": '{"cells": [{"cell_type": "code", "source": ["rows.head()"], "outputs": [{"text": "3000 rows"}]}]}',
    "rows.parquet": "PAR1",
    "page.html": f"<h1>A page</h1>{SCRIPT}",
    "drawing.svg": f'<svg xmlns="http://www.w3.org/2000/svg" width="90" height="60">{SCRIPT}<circle r="50"/></svg>',
    "scores.csv": "model,auc\n<b>dull</b>,0.5\n" + "tree,0.8\n" * 30,
    "model.pkl": "weights",
    "talk.vtt": "WEBVTT\n\n00:00.000 --> 00:02.000\nFirst words\n\n00:02.000 --> 00:04.000\nLast words\n",
}


def makes(coder, finish, source, label="main"):
    coder(label, [("shell", {"command": f"cp -r {source}/. ."})], "Done.")
    finish(label)


def test_reports_charts_and_tables_are_drawn_as_they_appear_and_run_no_script(
    coder, finish, visit, verb, project, tmp_path
):
    put(source := tmp_path / "source", FILES | {"other.md": f"![By its whole path]({project}/drawing.svg)"})
    (source / "figures").mkdir()
    Image.linear_gradient("L").resize((640, 200)).save(source / "figures/the curve.png")
    coder("main", [("shell", {"command": f"cp -r {source}/. ."})], "Done.")
    page = visit("context/main")
    page.get_by_role("link", name="Made").click()
    expect(page.get_by_text("It has made no files yet")).to_be_visible()
    finish("main")

    report = page.get_by_role("article", name="report.md")
    expect(report).to_contain_text(SCRIPT)
    report.scroll_into_view_if_needed()
    expect(report.get_by_alt_text("The curve")).to_have_js_property("naturalWidth", 640)
    expect(page.locator("tbody tr")).to_have_count(10)
    expect(page.locator("tbody td").first).to_have_text("<b>dull</b>")
    page.locator("iframe").scroll_into_view_if_needed()
    expect(page.frame_locator("iframe").locator("html:not([data-ran]) h1")).to_have_text("A page")
    page.get_by_alt_text("drawing.svg").scroll_into_view_if_needed()
    expect(page.get_by_alt_text("drawing.svg")).to_have_js_property("naturalWidth", 90)
    for name, drawn in (("drawing.svg", "svg:not([data-ran]) circle"), ("page.html", "html:not([data-ran]) h1")):
        tab = page.context.new_page()
        address = page.get_by_role("article", name=name).get_by_role("link", name="Save").evaluate("link => link.href")
        tab.goto(address)
        expect(tab.locator(drawn)).to_have_count(1)

    expect(page.get_by_role("article", name="eda.ipynb")).to_contain_text("3000 rows")
    expect(page.get_by_role("article", name="rows.parquet")).to_contain_text("not drawn here")
    expect(page.get_by_alt_text("By its whole path")).to_have_count(1)

    (project / "model.pkl").write_text("altered")
    page.reload()
    model = page.get_by_role("article", name="model.pkl")
    model.get_by_role("button", name="Promote").click()
    page.get_by_label("Name").fill("churn")
    press_twice(page, "artefact promote", page.get_by_role("dialog").get_by_role("button", name="Promote").click)
    expect(model).to_contain_text("kept as churn@1")
    assert [(kept["version"], kept["is_altered"]) for kept in verb("artefact", "versions")] == [(1, False)]
    page.get_by_role("link", name="Promoted").click()
    expect(page.get_by_role("article", name="churn@1")).to_contain_text("cp -r")


def test_a_promotion_that_fails_says_so_and_leaves_a_way_on(coder, finish, visit, verb, project, tmp_path):
    put(source := tmp_path / "source", {"model.pkl": "weights"})
    makes(coder, finish, source)
    page = visit("artefacts/main")
    model, sheet = page.get_by_role("article", name="model.pkl"), page.get_by_role("dialog")

    press(model, "Promote")
    page.get_by_label("Name").fill("My model")
    press_twice(page, "artefact promote", lambda: press(sheet, "Promote"))
    expect(sheet.get_by_role("alert")).to_contain_text("cannot name an artefact")
    assert page.get_by_text("That had been done already").count() == 0

    held = []
    page.route("**/v1/kj/display", lambda route: held.append(route) if kind_of(route.request) else route.continue_())
    press(sheet, "Promote")
    press(sheet, "Cancel")
    expect_no_sheet(page)
    heard(page, lambda: held)[0].continue_()
    expect(page.locator(".notice.failure")).to_contain_text("cannot name an artefact")
    page.unroute("**/v1/kj/display")

    press(model, "Promote")
    page.get_by_label("Name").fill("churn")
    (project / "model.pkl").write_text("altered by hand")
    press(sheet, "Promote")
    expect(sheet.get_by_role("alert")).to_contain_text("changed since this page listed it")
    sheet.get_by_label("Keep it").select_option("--as-is")
    press(sheet, "Promote")
    expect(model).to_contain_text("kept as churn@1")
    assert [(kept["version"], kept["is_altered"]) for kept in verb("artefact", "versions")] == [(1, True)]


def test_what_could_not_be_read_is_read_when_the_kernel_is_back(coder, finish, visit, api, tmp_path):
    put(source := tmp_path / "source", {"report.md": "# Churn"})
    makes(coder, finish, source)
    previews = "**/preview?*"
    page = visit("artefacts/main", prepare=lambda page: page.route(previews, lambda route: route.abort()))
    report = page.get_by_role("article", name="report.md")
    expect(report).to_contain_text("did not answer")
    api.stop()
    page.unroute(previews)
    api.start()
    expect(report).to_contain_text("Churn")

    page.get_by_role("link", name="Promoted").click()
    expect(page.get_by_text("Nothing is promoted")).to_be_visible()
    api.stop()
    page.go_back()
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
    api.start()
    expect(report).to_contain_text("Churn")


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_a_video_and_a_sound_seek_and_show_their_captions(coder, finish, visit, project, tmp_path):
    put(project, {".gitignore": "*.mp4\n"})
    put(source := tmp_path / "source", {"talk.vtt": FILES["talk.vtt"]})
    for made, name in (("testsrc=d=4:s=320x180:r=10", "talk.mp4"), ("sine=d=4", "talk.wav")):
        subprocess.run(
            ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", made, "-pix_fmt", "yuv420p", source / name], check=True
        )
    makes(coder, finish, source)
    page = visit("artefacts/main", screen=PHONE)
    for tag in ("video", "audio"):
        expect(page.locator(tag)).to_have_js_property("duration", 4)
        page.locator(tag).evaluate("player => { player.muted = true; player.currentTime = 2.5; return player.play(); }")
        page.locator(tag).evaluate("player => player.pause()")
    page.wait_for_function("() => document.querySelector('video').textTracks[0].activeCues?.[0]?.text == 'Last words'")
    expect(page.get_by_role("article", name="talk.wav")).to_contain_text("Last words")
    expect(page.get_by_role("article")).to_have_count(2)


def test_the_page_says_where_the_search_stopped(coder, finish, visit, project, tmp_path):
    put(source := tmp_path / "source", {"report.md": "# Churn"})
    makes(coder, finish, source)
    project.rename(tmp_path / "moved")
    project.symlink_to(tmp_path / "moved")
    expect(visit("artefacts/main").get_by_text("so it was not searched")).to_be_visible()


def test_only_what_the_context_made_is_served(coder, finish, api, project, tmp_path):
    put(project, {".gitignore": ".env\nout/\n", ".env": "KEY=1\n"})
    put(source := tmp_path / "source", {"out/clip.mp4": "0123456789", "run.js": "alert(1)"})
    makes(coder, finish, source)

    def get(path, **headers):
        return api.http().get("/v1/console/artefacts/main/file", params={"path": path}, headers=headers)

    part = get("out/clip.mp4", range="bytes=2-4")
    assert (part.status_code, part.text, part.headers["content-range"]) == (206, "234", "bytes 2-4/10")
    assert get("run.js").headers["content-type"] == "application/octet-stream"
    (project / "out/clip.mp4").unlink()
    (project / "out/clip.mp4").symlink_to(project / ".env")
    for path in (".env", "out/clip.mp4", "../source/run.js", str(source / "run.js"), "a\0b", ""):
        assert 400 <= get(path).status_code < 500, path
