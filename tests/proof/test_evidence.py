import json
import os
import shutil
import subprocess
import sys

import pytest

from kaijutsu.kernel.release import SHIPPED
from kaijutsu.workflows.proof import keyboard, screen
from kaijutsu.workflows.proof.meter import points_in
from tests.support.anthropic import calls, stream
from tests.support.browser import CHROMIUM
from tests.support.kernel import refused
from tests.support.waiting import eventually, is_gone

EXAMPLE = SHIPPED / "docs/examples/optimisers.py"
FINAL = "select distinct on (metric) metric, value from kj.metrics where evidence = 'train' order by metric, step desc"
PAGE = """<body style="margin:0;background:#00f"><input style="width:100%;height:100px"
onkeydown="if (event.key == 'Enter' && value == 'Élan; $x 日本 😀') document.body.style.background = '#0f0'">"""

needs_desktop = pytest.mark.skipif(
    not all(map(shutil.which, ["Xvfb", "ffmpeg", "xdotool"])), reason="needs Debian's xvfb, ffmpeg and xdotool"
)


def test_a_model_trains_the_example_through_the_gate_and_sql_has_its_losses(kj, kernel, git, calls_kj):
    def nothing_yet():
        assert kernel.rows("select from kj.evidence") == []

    ask, result = calls_kj(f"evidence log train -- {sys.executable} {EXAMPLE}", nothing_yet)
    assert (ask["tool"], ask["source"]) == ("shell", f"{sys.executable} {EXAMPLE}")
    losses = {metric: f"{value:.6g}" for metric, value in kernel.rows(FINAL)}
    assert losses == {"sgd": "0.0304436", "adam": "0.145701", "muon": "1.56281e-05"}
    [piece] = kj.json("evidence", "list", "main")
    facts = [piece[name] for name in ("performer", "model", "commit", "is_dirty", "exit_code", "ask_id")]
    assert facts == ["coder", "fake/claude-sonnet-5-6", git("rev-parse", "HEAD"), False, 0, ask["id"]]
    assert piece["hash"] in result and kj("cas", "get", piece["hash"]).out.count("\n") == 80

    with refused("KJV04"), kernel.acting():
        kernel.run("select kj.begin_log('main', 'made-up', 'make test')")
    with refused("KJV03"), kernel.acting():
        kernel.run("select kj.end_log(%s, 0, %s, '')", piece["id"], piece["hash"])


def test_a_log_through_the_api_is_exported_with_its_failed_attempt(kj, kernel, api, git, project, monkeypatch):
    monkeypatch.setenv("KJ_TOKEN", api.token())
    monkeypatch.setenv("KJ_URL", api.url)
    assert kj("evidence", "export").failed_with("this folder has no evidence")
    (project / ".gitignore").write_text("*.log\n")
    assert kj("evidence", "log", "../x", "--", "touch", "ran").failed_with("cannot name evidence")
    assert kj("evidence", "log", "unit", "--", "sh", "-c", "echo no; exit 3").failed_with("exit code 3")
    printed = '```<b>\n{"step": 1, "metrics": {"loss": oops}}\n{"step": 2, "metrics": {"loss": 0.5}}'
    assert kj("evidence", "log", "unit", "--", "printf", "%s", printed).out == printed
    assert kernel.rows("select context, step, value from kj.metrics") == [("evidence-project", 2, 0.5)]
    assert kj("cas", "gc", "--older-than", 0, "--confirm").out.startswith("removed 0")

    assert kj("evidence", "export", "out").code == 0 and not (project / "ran").exists()
    page = (project / "out/README.md").read_text()
    assert "attempt 2; the first gave exit code 3" in page and "````console" in page
    assert git("rev-parse", "HEAD")[:12] in page and (project / "out/01-unit.log").read_text() == printed
    assert kj("evidence", "export", "out").failed_with("is not empty")
    assert kj("evidence", "export", "out/README.md").failed_with("is a file")
    assert "out/01-unit.log" in kj("review").out


def test_a_background_job_has_all_its_points_by_the_time_that_it_has_ended(kj, kernel, calls_kj, anthropic):
    command = """printf '{"step": 1, "metrics": {"a": 1}}\\n{"step": 2, "metrics": {"a": 4}}'"""
    anthropic.will(stream(calls(json.dumps({"command": command, "background": True}))))
    assert kj.turn("go").code == 0
    sql = "select array(select value from kj.metrics order by id) from kj.runs where not is_live"
    assert eventually(lambda: kernel.column(sql)) == [[1, 4]]


def test_a_run_keeps_its_own_series_among_those_of_its_forks(kj, kernel):
    kernel.create()
    kernel.fork()
    for context in ("child", "main"):
        points = json.dumps([[f"m{n}", 0, n] for n in range(40)] + [[context, 0, 0]])
        kernel.run("select kj.measure_log(kj.begin_log(%s, 'train', 'true'), %s)", context, points)
    shown = [(series["context"], series["metric"]) for series in kj.json("chart", "--forks")["series"]]
    assert [context for context, _ in shown] == ["main"] * 41 + ["child"] * 23


@pytest.mark.skipif(not shutil.which("bwrap") and not os.environ.get("CI"), reason="needs bubblewrap")
def test_in_a_sandbox_a_log_is_confined_and_a_launch_asks_to_leave(kj, git, calls_kj, project, tmp_path):
    kj.json("context", "set", "main", "--sandbox")
    ask, _ = calls_kj(f"evidence log mine -- sh -c 'touch inside {tmp_path}/outside; echo made'")
    assert ask is None and (project / "inside").exists() and not (tmp_path / "outside").exists()
    [piece] = kj.json("evidence", "list")
    assert piece["commit"] == git("rev-parse", "HEAD") and kj("cas", "get", piece["hash"]).out.endswith("made\n")
    ask, result = calls_kj("evidence desktop launch nowhere -- touch launched")
    assert not ask["sandboxed"] and "no open desktop" in result and not (project / "launched").exists()


def test_characters_keep_their_keys_until_there_is_no_room():
    many = "".join(map(chr, range(0x4E00, 0x4E00 + 300)))
    assert list(keyboard.stretches("aÉé日", "é")) == [("aÉé日", "éÉ日")]
    assert list(keyboard.stretches(many, "")) == [(many[:216], many[:216]), (many[216:], many[216:])]


@needs_desktop
@pytest.mark.slow
def test_a_desktop_ends_by_itself_with_all_that_a_person_launched_and_keeps_its_record(kj, kernel, monkeypatch):
    def desktop(*words):
        return kj("evidence", "desktop", *words)

    assert desktop("start", "demo", "--width", 160, "--height", 120).code == 0
    try:
        ran = desktop("launch", "demo", "--", "sh", "-c", "echo no window on $DISPLAY; exit 4")
        assert ran.failed_with("exit code 4") and "no window on :" in ran.err
        assert desktop("chapter", "demo", "One\nVideo: <b>").code == desktop("screenshot", "demo").code == 0
        monkeypatch.setattr(screen, "LONGEST_SECONDS", 1)
        desktop("launch", "demo", "--", "sleep", 600)
        sleeper = kernel.row("select * from kj_worker.desktop('demo')").launched[-1]
        eventually(lambda: is_gone(sleeper["pid"]))
        assert kj("cas", "gc", "--older-than", 0, "--confirm").out.startswith("removed 0")

        assert desktop("start", "brief", "--width", 160, "--height", 120).code == 0
        eventually(lambda: "has ended" in desktop("chapter", "brief", "Late").err)
        assert "brief: 1.0 s of video" in desktop("stop", "brief").out
    finally:
        desktop("stop", "demo"), desktop("stop", "brief")
    assert " s: One Video: <b>\nScreenshot" in kernel.contents("evidence-project")[-1]


@pytest.mark.parametrize(
    "line",
    [
        b'{"step": 1, "metrics": {"a": NaN}}',
        b'{"step": 1, "metrics": {"a": 1e999}}',
        b'{"step": true, "metrics": {"a": 1}}',
        b'{"step": 1, "metrics": {"a": "1"}}',
        b'{"step": 1, "metrics": {"\xff": 1}}',
        b'{"metrics": {"a": 1}}',
        b'so {"step": 1, "metrics": {"a": 1}}',
    ],
)
def test_a_malformed_metric_line_is_ordinary_output(line):
    assert points_in(line) == []


@pytest.mark.parametrize(("program", "package"), [("Xvfb", "xvfb"), ("ffmpeg", "ffmpeg")])
def test_a_missing_program_names_its_package(kj, monkeypatch, program, package):
    monkeypatch.setattr(screen, "system_program", lambda name: None if name == program else name)
    assert kj("evidence", "desktop", "start", "demo").failed_with(f"apt install {package}")


def colour(*source):
    """Of the bottom of a picture, or of a video's frame."""
    wanted = ["-vf", "crop=20:20:300:300,scale=1:1", "-frames:v", "1", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    done = subprocess.run(["ffmpeg", "-v", "error", *map(str, source), *wanted], capture_output=True, check=True)
    return tuple(round(value / 255) for value in done.stdout)


@pytest.mark.slow
@needs_desktop
@pytest.mark.skipif(not CHROMIUM, reason="needs Debian's chromium")
def test_a_model_records_a_real_browser_into_a_playable_video(kj, kernel, git, calls_kj, project, tmp_path):
    def on_screen():
        kj("cas", "get", kj.json("evidence", "desktop", "screenshot", "demo")["detail"], "--output", tmp_path / "s.png")
        return colour("-i", tmp_path / "s.png")

    if shutil.which("bwrap"):
        kj.json("context", "set", "main", "--sandbox")
    (project / "page.html").write_text(f"<meta charset=utf-8>{PAGE}")
    flags = (
        "--no-sandbox --disable-gpu --no-first-run --disable-background-networking --disable-component-update "
        "--no-proxy-server '--host-resolver-rules=MAP * ~NOTFOUND' --test-type --window-position=0,0 "
        f"--window-size=640,480 --user-data-dir={tmp_path}/profile --app=file://{project}/page.html"
    )
    try:
        assert calls_kj("evidence desktop start demo --width 640 --height 480")[0]
        ask, _ = calls_kj(f"evidence desktop launch demo -- {CHROMIUM} {flags}")
        assert ask["tool"] == "shell" and ask["source"].split("\n")[1] == "# on the desktop 'demo'"
        eventually(lambda: on_screen() == (0, 0, 1), 120)
        assert calls_kj("evidence desktop chapter demo 'Typing = fun; #1'")[0] is None
        for action in ("click demo 300 70", "type demo 'Élan; $x 日本 😀'", "key demo Return"):
            assert calls_kj(f"evidence desktop {action}")[0]
        eventually(lambda: on_screen() == (0, 1, 0))
        assert "/v/cas/" in calls_kj("evidence desktop screenshot demo")[1]

        desktop = kernel.row("select * from kj_worker.desktop('demo')")
        uninvited = {"DISPLAY": f":{desktop.screen['number']}", "XAUTHORITY": "/dev/null"}
        assert subprocess.run([shutil.which("xdotool"), "key", "a"], env=uninvited, capture_output=True).returncode
        kj.json("fork", "main", "--name", "other")
        with refused("KJV05"), kernel.acting("other"):
            kernel.run("select kj_worker.desktop('demo')")
        assert "s of video" in calls_kj("evidence desktop stop demo")[1]
    finally:
        kj("evidence", "desktop", "stop", "demo")
    for group in (desktop.screen["server"], desktop.screen["recorder"], *desktop.launched):
        eventually(lambda pid=group["pid"]: is_gone(pid))

    kj.json("evidence", "export", "out", "--context", "main")
    [piece] = json.loads((project / "out/manifest.json").read_text())["evidence"]
    video = project / "out/01-demo.mp4"
    subprocess.run(["ffmpeg", "-v", "error", "-xerror", "-i", video, "-f", "null", "-"], check=True)
    probe = ["ffprobe", "-v", "error", "-of", "json", "-show_format", "-show_chapters", video]
    probed = json.loads(subprocess.check_output(probe))
    [chapter] = probed["chapters"][-1:]
    assert (piece["seconds"], piece["performer"]) == (float(probed["format"]["duration"]), "coder")
    [marked] = [action["seconds"] for action in piece["actions"] if action["action"] == "chapter"]
    assert chapter["tags"]["title"] == "Typing = fun; #1"
    assert float(chapter["start_time"]) == pytest.approx(marked, abs=0.01)
    assert colour("-ss", marked, "-i", video) == (0, 0, 1) and colour("-sseof", -0.3, "-i", video) == (0, 1, 0)
