import html
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support.command import Installed
from tests.support.explaining import FRAME, RATE, changes, cuts, ffmpeg, frames, needs, probe, samples, sounds
from tests.support.waiting import eventually

pytestmark = [needs("ffmpeg", "fc-match"), pytest.mark.slow]


def test_over_a_hundred_beats_silence_is_even_and_sound_keeps_to_picture(explain, project):
    for name in ("red", "blue"):
        Image.new("RGB", (16, 9), name).save(project / f"{name}.png")
    made = explain("".join(f"![]({('red', 'blue')[n % 2]}.png)\n{1 + n % 3 * 3}\n\n" for n in range(100)))
    (starts, ends), pictures = sounds(made["video"]), frames(made["video"])
    assert np.abs(starts[1:] - ends[:-1] - 0.6).max() < 0.03
    assert np.abs(starts - np.r_[0, cuts(pictures)] - 0.25).max() < 0.007
    assert len(samples(made["video"])) == len(pictures) * FRAME == pytest.approx(made["seconds"] * RATE, abs=48)
    last = Path(made["captions"]).read_text().splitlines()[-2]
    assert int(last[3:5]) * 60 + float(last[6:12]) == pytest.approx(starts[-1], abs=0.007)
    assert np.abs(pictures[0] - (255, 0, 0)).max() < 6


def test_a_continued_visual_does_not_flash(explain, project):
    Image.effect_mandelbrot((320, 180), (-2, -1, 1, 1), 50).save(project / "a.png")
    made = explain("![](a.png)\n9\n\n3\n\n> # Card\n> of words\n2\n\ncontinue\n7", "--size=480x270")
    assert np.count_nonzero(changes(frames(made["video"], 480, 270))) == 1


def test_only_what_a_change_touches_is_made_again(explain, project, monkeypatch, tmp_path):
    subprocess.run(["git", "init", "-q"], check=True)
    Image.new("RGB", (4, 4), "red").save(picture := project / "a.bmp")
    first, second = "> One\n1 a\n\n", "![](a.bmp)\n2 b\n\n"
    preview = explain(first + "![](later.png)\n2", "--first=1")
    assert (preview["beats"], Path(preview["video"]).name) == (1, "talk.preview.mp4")
    assert explain(first + second)["rendered"] == 1
    assert explain("## Moved\n" + second + first)["rendered"] == 0
    assert explain(first.replace("1 a", "1 c") + second)["rendered"] == 1
    before = picture.stat()
    Image.new("RGB", (4, 4), "blue").save(picture)
    os.utime(picture, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert explain(first + second)["rendered"] == 1
    assert explain(first + second, "--size=90x160")["rendered"] == 2
    assert explain.said.read_text() == "1 a\n2 b\n1 c\n"
    (voice := tmp_path / "my voice.sh").write_text(os.environ["KJ_VOICE"])
    monkeypatch.setenv("KJ_VOICE", f"sh '{voice}'")
    assert explain(first)["rendered"] == 1
    voice.write_text(voice.read_text() + " # retrained")
    made = explain(first, "--frames")
    assert made["rendered"] == 1 and Image.open(made["frames"][0]).format == "PNG"
    assert ".kj" not in subprocess.run(["git", "status", "--short"], capture_output=True, text=True).stdout


def test_a_clip_plays_on_through_its_beats_and_is_neither_cut_nor_looped(explain, project):
    brightening = "color=black:s=33x18:r=30:d={},format=gray,geq=lum='20+T*50'"
    hum = ("-f", "lavfi", "-i", "sine=100:d=4")
    ffmpeg("-f", "lavfi", "-i", brightening.format(4), *hum, "-c:v", "ffv1", "-c:a", "flac", "long.mkv")
    ffmpeg("-f", "lavfi", "-i", brightening.format(0.5), "-c:v", "ffv1", "short.mkv")

    made = explain("![](long.mkv)\n1\n\n2\n\n1")
    levels = frames(made["video"])[:, 45, 80, 1]
    assert made["seconds"] == pytest.approx(4, abs=0.05) and made["problems"] == []
    assert np.abs(levels - (20 + np.arange(len(levels)) * FRAME / RATE * 50)).max() < 5
    heard = np.abs(samples(made["video"]).astype(int))
    assert heard[: RATE // 5].max() == pytest.approx(heard[3 * RATE :].max() / 5, rel=0.15)
    assert heard[960 : 3 * RATE].reshape(-1, 240).max(axis=1).min() > 600

    made = explain("![](short.mkv)\n5\n\n5\n\n![](long.mkv#t=2,3.5)\n1")
    pictures = frames(made["video"])
    [cut] = cuts(pictures, 10)
    at = round(cut * RATE / FRAME)
    assert np.abs(pictures[12:at, 45, 80, 1] - 43).max() < 4 and abs(pictures[at, 45, 80, 1] - 120) < 5
    assert made["seconds"] - cut == pytest.approx(1.5, abs=0.05)


def test_a_clip_is_checked(explain, project):
    ffmpeg("-f", "lavfi", "-i", "color=s=16x16:r=2:d=9", "a.gif")
    (project / "list.mp4").write_text("ffconcat version 1.0\nfile a.gif\n")
    found = explain("![](a.gif)\n1\n![](a.gif#t=20)\n1\n![](list.mp4)\n1", "--check", code=1)["problems"]
    assert [(each["line"], each["is_warning"], each["message"][:24]) for each in found] == [
        (1, True, "a gap: the clip plays on"),
        (3, False, "a.gif ends at 9.0 s; sta"),
        (5, False, "list.mp4 is not a clip t"),
    ]


def test_text_stays_text(explain, project):
    odd = "-a b'c:d,[e];%03d=é#1"
    (project / odd).mkdir()
    ffmpeg("-f", "lavfi", "-i", "color=s=16x16:d=0.2", "clip.mp4")
    (project / "clip.mp4").rename(project / odd / f"{odd}.mp4")
    title, words = "a=b; #c --> <i>日本 \\", "1 <b>a</b> --> {\\an8} &lt; \\N $(x) 'é'"
    made = explain(f"# `{title}`\n![]({odd}.mp4)\n`{words}`\n## [CHAPTER]\n2", name=f"{odd}/{odd}.v2.md")
    assert made["video"] == str(project / odd / f"{odd}.v2.mp4")
    found = probe(made["video"])
    assert [chapter["tags"]["title"] for chapter in found["chapters"]] == [title, "[CHAPTER]"]
    assert found["format"]["tags"]["title"] == title
    for file, text in ((made["captions"], words), (made["chapters"], title)):
        cue = Path(file).read_text().splitlines()[3]
        assert html.unescape(cue) == text and not {"<", ">"} & {*cue}
    inside = ffmpeg("-i", made["video"], "-map", "0:s", "-c", "copy", "-f", "data", "-").decode()
    assert "1 <b>a</b> --> \uff5b\uff3can8\uff5d &lt; \uff3cN $(x) 'é'" in inside
    assert explain.said.read_text().startswith(words)


def test_a_failed_or_interrupted_render_leaves_the_old_video(explain, project, monkeypatch, tmp_path):
    def outputs():
        return {path.name: path.read_bytes() for path in project.glob("talk.*") if path.suffix != ".md"}

    explain("> a\n1")
    old = outputs()
    assert explain("> a\n2\n\nunknown", code=1).failed_with("talk.md:4: the voice exited with 1")
    for voice, words in (("true", "wrote no sound"), ("echo hello", "ffmpeg failed")):
        monkeypatch.setenv("KJ_VOICE", voice)
        assert explain("> a\n1", code=1).failed_with(words)
    stuck = {"KJ_VOICE": f"touch {tmp_path}/begun; exec tail -f /dev/null"}
    with Installed(tmp_path / "home", project).start("explain", "talk.md", env=stuck, process_group=0) as running:
        eventually((tmp_path / "begun").exists)
        os.killpg(running.pid, signal.SIGINT)
        assert (running.communicate(timeout=60)[1], running.returncode) == ("", 130)
    assert outputs() == old and len(old) == 3 and not (project / ".kj/explain/scratch").exists()
