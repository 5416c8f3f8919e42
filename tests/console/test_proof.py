import json
import shlex
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
DIFF = """diff --git a/shop/cart.py b/shop/cart.py
--- a/shop/cart.py
+++ b/shop/cart.py
@@ -8,4 +8,5 @@ class Cart:
     def total(self):
-        return sum(self.prices)
+        rate = rates[self.zone]
+        return sum(self.prices) * rate
     def clear(self):
         self.prices = []
diff --git a/db/zones.sql b/db/zones.sql
new file mode 100644
@@ -0,0 +1 @@
+create table zone (rate numeric);
\\ No newline at end of file
"""


def scripted(kernel, path, text):
    path.write_text(text)
    kernel.run("select kj.set_backend('play', 'scripted', script => %s)", str(path))
    return "play/script"


def test_notes_stand_beside_their_lines_and_chosen_lines_start_a_fork(kernel, worker, visit, verb, tmp_path):
    note = {"path": "shop/cart.py", "line": 9, "end_line": 10, "severity": 4, "text": f"`rates` may lack it. {MARKUP}"}
    said = json.dumps(f"Totals are taxed by zone.\n{json.dumps(note)}")
    model = scripted(kernel, tmp_path / "s.toml", f"[[reply]]\ntext = {said}\n[[reply]]\ntext = 'It would raise.'")
    made = verb("review", "patch", "--model", model, DIFF)
    page = visit(f"context/{made['context']}")
    page.get_by_role("link", name="Open the review").click()
    expect(page.locator(".note")).to_contain_text(MARKUP)
    expect(page.locator(".file summary code")).to_have_text(["db/zones.sql", "shop/cart.py"])
    card, line = page.locator(".note").bounding_box(), page.locator(".noted").first.bounding_box()
    assert abs(card["y"] - line["y"]) < 5 and card["x"] > line["x"] + line["width"]

    page.get_by_label("Old line 9").click()
    page.get_by_label("New line 10").click(modifiers=["Shift"])
    page.get_by_role("button", name="Ask about this").click()
    page.get_by_label("Question").fill("What then?")
    page.get_by_role("button", name="Ask", exact=True).click()
    expect(page.get_by_text("It would raise.")).to_be_visible()
    fork = kernel.value("select label from kj.contexts where parent = %s", made["context"])
    question = kernel.contents(fork)[-2]
    assert "shop/cart.py, old line 9 to new line 10" in question and "-        return sum(self.prices)\n" in question


def test_odd_names_stay_text_and_a_finger_chooses_a_range(visit, verb):
    odd = DIFF.replace("a/shop/cart.py", '"a/<i>`\\033/x\\n.py"').replace("b/shop/cart.py", '"b/<i>`\\033/x\\n.py"')
    made = verb("review", "patch", "--no-model", "--title", MARKUP, odd)
    page = visit(f"review/{made['context']}", screen=PHONE)
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator(".file summary code").last).to_have_text("<i>`U+001B/x\\n.py")
    page.get_by_label("New line 9").tap()
    page.get_by_label("New line 11").tap()
    expect(page.locator(".chooser")).to_contain_text("new lines 9-11")


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs Debian's ffmpeg")
def test_a_log_reads_as_in_a_terminal_and_a_video_plays_from_a_chapter(kernel, api, visit, tmp_path):
    subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "color=s=32x32:d=9:r=1", tmp_path / "v.mp4"])
    put = "select (kj.put_object(%s, %s)).hash"
    video, output = (
        kernel.value(put, (tmp_path / "v.mp4").read_bytes(), "video/mp4"),
        kernel.value(put, b"x", "text/plain"),
    )
    kernel.create()
    printed = f"1%\r\x1b[32m100%\x1b[0m\r\n{MARKUP}"
    kernel.run("select kj.end_log(kj.begin_log('main', 'unit', 'make'), 2, %s, %s)", output, printed)
    kernel.run("select kj_worker.open_desktop('main', 'demo', null, null, '{}', 7)")
    kernel.run("select kj_worker.note_desktop_action('demo', 'chapter', %s, null)", MARKUP)
    kernel.run("select kj_worker.close_desktop('demo', %s, 9)", video)
    page = visit("context/main")
    expect(page.locator(".output")).to_have_text(f"$ make\n100%\n{MARKUP}")
    expect(page.locator(".call")).to_contain_text("Exit code 2")
    expect(page.get_by_role("link", name="Whole output")).to_have_attribute("href", f"/v1/objects/{output}")
    page.get_by_role("button", name=MARKUP).click()
    page.locator("video").evaluate("video => video.play()")
    assert page.locator("video").evaluate("video => [video.duration, video.currentTime >= 7]") == [9, True]


def test_a_chart_grows_while_its_command_runs_and_compares_forks(kernel, worker, visit, verb, project, tmp_path):
    line = shlex.quote('{"step": %s, "metrics": {"loss": %s, "rate": 0.10000%s}}\\n')
    # The metrics come after more output than a result holds.
    command = f"seq 9000; printf {line} 0 8 1 1 0.5 2; until [ -e go ]; do sleep 0.1; done; printf {line} 2 0.1 3"
    call = f"[[reply]]\ncalls = [{{tool = 'shell', input = {{command = {json.dumps(command)}}}}}]\n"
    model = scripted(kernel, tmp_path / "s.toml", f"{call}[[reply]]\ntext = 'Trained.'")
    verb("context", "create", "main", "--type", "coder", "--model", model, "--cwd", project)
    verb("fork", "main", "--name", "other")
    (project / "apart").mkdir()
    verb("context", "set", "other", "--cwd", project / "apart")
    for context in ("main", "other"):
        verb("drive", context, "--prompt", "Train.")
        verb("ledger", "allow", verb("wait", context)["ask"]["id"])
    page = visit("context/main")
    loss = page.locator(".plot").first
    expect(loss.locator("span.trace")).to_have_text("0.5")
    expect(page.locator("kj-chart")).to_contain_text("live")
    (project / "go").touch()
    expect(page.locator("kj-chart header")).not_to_contain_text("live")
    assert len(loss.locator("polyline").get_attribute("points").split()) == 3
    page.get_by_role("button", name="Compare forks").click()
    expect(loss.locator("polyline")).to_have_count(2)
    expect(page.locator("kj-chart header")).to_contain_text("a fork is live")
    (project / "apart/go").touch()
    expect(page.locator("kj-chart header")).not_to_contain_text("live")
    assert len(loss.locator("polyline").last.get_attribute("points").split()) == 3
    labels = page.locator(".plot").last.locator("text[text-anchor=end]").all_text_contents()
    assert labels == ["0.100001", "0.1000015", "0.100002", "0.1000025", "0.100003"][-len(labels) :] and len(labels) > 3
