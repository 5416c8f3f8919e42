from pathlib import Path

import pytest

from kaijutsu.kernel.release import SHIPPED
from kaijutsu.types.explainers import Card, Clip, Picture
from kaijutsu.workflows.explaining.captions import _parts
from kaijutsu.workflows.explaining.script import MARKDOWN, read

HERE = Path("/talk")


def scenes(text):
    script = read(text, HERE)
    assert script.problems == []
    return [(scene.visual, [beat.narration for beat in scene.beats]) for scene in script.scenes]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("between", ["\n", "\n\n", "  \n \n\n", "\n<!-- a note -->\n", "\n\n---\n\n"])
def test_blank_lines_notes_and_rules_change_nothing(between, ending):
    parts = ["# Title", "> A card", "One.", "![](a.png)", "Two.", "```py\nx = 1\n```", "Three."]
    assert scenes(between.join(parts).replace("\n", ending)) == [
        (Card("A card"), ["One."]),
        (Picture(HERE / "a.png"), ["Two."]),
        (Card("```py\nx = 1\n```"), ["Three."]),
    ]


@pytest.mark.parametrize("word", ["", "continue", "(Continue)", "*continued*", "![](continue)", "![continue]()"])
def test_a_visual_is_continued(word):
    assert scenes(f"> Card\n\nOne.\n\n{word}\nTwo.\n---\n") == [(Card("Card"), ["One.", "Two."])]


def test_narration_is_its_words():
    text = "> x\n\n\x1b[32mA\x1b[0m **bold** [link](a.md), `List<T>` and Vec<T> &amp;<!-- hm -->\ncontinue\nso."
    assert scenes(text)[0][1] == ["A bold link, List<T> and Vec<T> & continue so."]


@pytest.mark.parametrize(
    ("written", "visual"),
    [
        ("![a [b]](my chart (1).png)", Picture(HERE / "my chart (1).png")),
        ('![](<my chart.png> "A title")', Picture(HERE / "my chart.png")),
        ("![](my%20chart.png#crop=0,10%,50,50)", Picture(HERE / "my chart.png", None, (0, 10, 50, 50))),
        ("![](c#/#1.png)", Picture(HERE / "c#/#1.png")),
        ("![](a.PDF)", Picture(HERE / "a.PDF", 1)),
        ("![](a.pdf#page=12&crop=1,2,3,4)", Picture(HERE / "a.pdf", 12, (1, 2, 3, 4))),
        ("![](/b.gif#t=,2.5)", Clip(Path("/b.gif"), 0, 2.5)),
    ],
)
def test_a_file_is_named(written, visual):
    assert scenes(f"{written}\nWords.") == [(visual, ["Words."])]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "no beats"),
        ("\nWords.", 2, "nothing is shown"),
        ("> a\n\n> b\n\nWords.", 1, "nothing is said"),
        ("> a\nWords.\n\ncontinue", 4, "nothing is said"),
        ("> a\n\n" + "x" * 301, 3, "301 characters"),
        ("## Empty\n## Full\n> a\n\nWords.", 1, "no beats"),
        ("> a\n\nWords.\n\n## Last", 5, "no beats"),
        ("> a\n\nWords.\n\n- one\n- two", 5, "start each line with >"),
        ("> a\n\nWords.\n\n<img src=a.png>", 5, "HTML"),
        ("---\ntitle: A\n---\n> a\n\nWords.", 1, "front matter"),
        ("![](a.png) Words.", 1, "a line to itself"),
        ("![](a.png) ![](b.png)\n\nWords.", 1, "a line to itself"),
        ("![](https://example.invalid/a.png)\nWords.", 1, "nothing is fetched"),
        ("![]()\nWords.", 1, "names no file"),
        ("![](a.pdf#page=0)\nWords.", 1, "count from 1"),
        ("![](a.png#page=2)\nWords.", 1, "takes no page="),
        ("![](a.png#crop=60,0,50,50)\nWords.", 1, "in percent"),
        ("![](a.mp4#t=5,2)\nWords.", 1, "in seconds"),
    ],
)
def test_a_slip_is_named_by_its_line(text, line, words):
    [problem] = read(text, HERE).problems
    assert problem.line == line and words in problem.message


def test_the_examples_that_people_and_models_learn_from_are_sound():
    stance = (SHIPPED / "rc/explainer/create/S10-stance.md").read_text()
    [taught] = [token.content for token in MARKDOWN.parse(stance) if token.type == "fence"]
    assert [type(visual) for visual, _ in scenes(taught)] == [Card, Card, Picture, Picture, Clip]
    assert len(scenes((SHIPPED / "docs/examples/ledger.md").read_text())) == 6


@pytest.mark.parametrize(
    ("parts", "between"),
    [
        (["The request is a row in the database,", "with the exact command and the name of its reviewer."], " "),
        (["x" * 75] * 4, ""),
        (["長" * 50 + "。", "文" * 60 + "。"], ""),
    ],
)
def test_a_long_caption_is_cut_where_a_reader_would_pause(parts, between):
    assert _parts(between.join(parts)) == parts
