import asyncio
import os

import numpy as np
import pytest
from PIL import Image

from kaijutsu.types.explainers import Card, Picture, Size
from kaijutsu.workflows.explaining import cache, cards, fonts, lettering, pictures
from tests.support.documents import pdf
from tests.support.explaining import needs

pytestmark = needs("ffmpeg", "fc-match", "pdftoppm")


def test_every_problem_is_found_at_once_and_nothing_is_written(explain, project):
    (project / "paper.pdf").write_bytes(pdf("One", "Two"))
    Image.effect_noise((64, 64), 50).save(project / "cut.png")
    os.truncate(project / "cut.png", 500)
    (project / "drawing.svg").write_text("<svg/>")
    (project / "notes.txt").write_text("Notes.")
    (project / "talk.mp4").write_text("A clip.")
    beats = {
        "![](gone.png)\n1": "there is no file",
        "![](paper.pdf#page=3)\n1": "its last is 2",
        "![](cut.png)\n1": "cannot be read",
        "![](drawing.svg)\n1": "NAME.svg NAME.png",
        "![](notes.txt)\n1": "use PNG",
        "![](talk.mp4)\n1": "would replace talk.mp4",
        f"> {'word ' * 900}\n1": "holds too much",
        "> \U000f1234\n1": "U+F1234",
        ">\n1": "is empty",
        f"{'x' * 301}\n": "301 characters",
        "> Unspoken\n": "nothing is said",
    }
    found = explain("\n\n".join(beats), "--check", code=1)["problems"]
    assert [problem["line"] for problem in found] == [1 + 3 * n for n in range(len(beats))]
    assert [
        words for problem, words in zip(found, beats.values(), strict=True) if words not in problem["message"]
    ] == []
    assert not (project / ".kj").exists() and not explain.said.exists()
    assert "\ntalk.md:4: paper.pdf has no page 3" in explain.kj("explain", "talk.md").out
    assert (project / "talk.mp4").read_text() == "A clip."


def test_each_missing_program_is_named_once_with_its_package(explain, project, monkeypatch):
    (project / "a.pdf").write_bytes(pdf("One"))
    monkeypatch.setenv("PATH", str(project))
    monkeypatch.delenv("KJ_VOICE")
    fonts._ranked.cache_clear(), fonts.identity.cache_clear()
    found = explain("> a\n1\n\n> b\n1\n\n![](a.pdf)\n1", code=1)["problems"]
    packages = [problem["message"].split("apt install ")[1].split("`")[0] for problem in found]
    assert packages == ["ffmpeg", "espeak-ng", "fontconfig fonts-dejavu-core", "poppler-utils"]


def test_the_cache_is_never_used_through_a_link(explain, project, tmp_path):
    (tmp_path / "yours" / "explain" / "scratch").mkdir(parents=True)
    (project / ".kj").symlink_to(tmp_path / "yours")
    assert explain("> a\n1", code=1).failed_with("behind a link")
    assert [path.name for path in (tmp_path / "yours" / "explain").iterdir()] == ["scratch"]


def test_the_check_names_a_voice_that_is_not_installed(explain, monkeypatch):
    def problems(voice, code):
        monkeypatch.setenv("KJ_VOICE", voice)
        return [problem["message"] for problem in explain("> a\n1", "--check", code=code)["problems"]]

    for program in ("no-piper", "/no/piper"):
        assert f"KJ_VOICE runs {program}, which is not installed" in problems(f"{program} -m a.onnx", 1)[0]
    for voice in ("if true; then cat a; fi", "RATE=2 cat a", "speak () { cat a; }; speak", "$HOME/speak"):
        assert problems(voice, 0) == []


def test_two_renders_in_a_folder_take_turns(tmp_path):
    events = []

    async def render(name):
        async with cache.opened(tmp_path, events.append):
            events.append(f"{name} begins")
            await asyncio.sleep(0)
            events.append(f"{name} ends")

    async def both():
        await asyncio.gather(render("a"), render("b"))

    asyncio.run(both())
    assert events == ["a begins", f"waiting for another render in {tmp_path}", "a ends", "b begins", "b ends"]


def test_the_cache_keeps_what_was_used_and_the_newest_of_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "SPARE_BYTES", 10_000)
    (tmp_path / "scratch").mkdir()
    pieces = [cache.Cache(tmp_path).piece(cache.key_of(n), "pcm", lambda: bytes(5000)) for n in range(5)]
    for age, path in enumerate(pieces):
        os.utime(path, (age, age))
    store = cache.Cache(tmp_path)
    store.piece(cache.key_of(0), "pcm", bytes)
    store.prune()
    assert {path.name for path in store.folder.iterdir()} == {"scratch", *(pieces[n].name for n in (0, 3, 4))}


@pytest.mark.parametrize("size", [Size(320, 180), Size(180, 320)])
@pytest.mark.parametrize(
    "markdown",
    ["# " + "W" * 70, "- " + "Привет, мир! " * 30, f"```\n{'x = 1; ' * 50}\n```", "|a|b|\n|-|-|\n|1|%{n}: 'two'|"],
)
def test_a_card_keeps_to_its_margins(markdown, size):
    drawn = np.asarray(cards.draw(Card(markdown), size))
    rows, columns = np.nonzero((drawn != drawn[0, 0]).any(axis=2))
    assert size.width * 0.06 < columns.min() < columns.max() < size.width * 0.94
    assert size.height * 0.05 < rows.min() < rows.max() < size.height * 0.87


def test_text_without_spaces_never_starts_a_line_with_a_closing_mark():
    face = fonts.face_for("a", "monospace")
    text = [lettering.Letter(each, face, "white") for each in "日本語、日本語。"]
    lines = lettering.wrapped(text, lettering.ems(text[:3]) + 0.01)
    assert ["".join(letter.text for letter in line) for line in lines] == ["日本", "語、日", "本語。"]


@pytest.mark.parametrize(
    ("mode", "shape", "ink", "middle", "corner"),
    [
        ("RGB", (1, 1), "red", (255, 0, 0), (255, 0, 0)),
        ("CMYK", (3001, 1), (0, 255, 255, 0), (255, 0, 0), (255, 0, 0)),
        ("I;16", (7, 9), 0x8000, (128, 128, 128), (128, 128, 128)),
        ("RGBA", (9, 9), (0, 0, 0, 128), (127, 127, 127), (255, 255, 255)),
        ("LA", (9, 9), (255, 128), (135, 138, 142), (15, 20, 28)),
    ],
)
def test_any_image_fits_and_shows(tmp_path, mode, shape, ink, middle, corner):
    Image.new(mode, shape, ink).save(tmp_path / "a.tiff")
    drawn = pictures.draw(Picture(tmp_path / "a.tiff"), Size(160, 90))
    assert (drawn.size, drawn.getpixel((80, 44)), drawn.getpixel((0, 0))) == ((160, 90), middle, corner)


def test_a_page_is_chosen_and_cropped(tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf("", "Two"))

    def has_ink(page, crop):
        return np.asarray(pictures.draw(Picture(tmp_path / "a.pdf", page, crop), Size(160, 90))).min() < 128

    assert [has_ink(1, (0, 0, 50, 60)), has_ink(2, (0, 0, 50, 60)), has_ink(2, (50, 0, 50, 60))] == [False, True, False]
