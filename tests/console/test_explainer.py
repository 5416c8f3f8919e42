import pytest
from playwright.sync_api import expect

from tests.support.explaining import humming_voice, needs

pytestmark = [pytest.mark.slow, needs("ffmpeg", "fc-match")]

SCRIPT = "# Opening\n> One\n\n9 first\n\n## `<b>` & after\n> Two\n\n9 `<i>`second\n"


def test_an_explainer_plays_with_its_captions_and_chapters(coder, finish, visit, tmp_path, monkeypatch):
    monkeypatch.setenv("KJ_VOICE", humming_voice(tmp_path / "voice"))
    writes = ("write", {"path": "talk.md", "content": SCRIPT})
    coder("main", [writes], [("shell", {"command": "kj explain talk.md --size 320x180 --frames"})], "Done.")
    finish("main")
    page = visit("artefacts/main")
    video, chapters = page.locator("video"), page.get_by_role("navigation", name="Chapters").get_by_role("button")
    expect(chapters).to_have_text(["0:00 Opening", "0:01 <b> & after"])
    # The script and the video, and nothing of the cache.
    expect(page.get_by_role("article")).to_have_count(2)
    expect(chapters.first).to_have_attribute("aria-pressed", "true")
    expect(video.locator("track[kind=captions]")).to_have_js_property("readyState", 2)
    video.evaluate("""video => {
        video.muted = true;
        window.said = [];
        const track = video.textTracks[0];
        track.oncuechange = () => said.push(...[...track.activeCues].map((cue) => cue.getCueAsHTML().textContent));
    }""")
    chapters.last.click()
    expect(video).to_have_js_property("ended", True)
    expect(chapters.last).to_have_attribute("aria-pressed", "true")
    assert page.evaluate("said") == ["9 <i>second"]
    assert video.evaluate("video => [video.videoWidth, video.webkitAudioDecodedByteCount > 0]") == [320, True]
