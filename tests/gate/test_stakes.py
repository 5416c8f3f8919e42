"""Where a script destroys something, and how an ask is named in one line."""

import msgspec
import pytest

from kaijutsu.seats.editor import permission
from kaijutsu.types.records import Ask
from kaijutsu.verbs import stakes


@pytest.fixture
def asked(kernel):
    kernel.create()
    return lambda source: msgspec.convert(kernel.value("select to_jsonb(kj.ask(%s))", kernel.asking(source)), Ask)


@pytest.mark.parametrize(
    ("source", "marked"),
    [
        ("# rm -rf a\necho 'rm -rf a'\nrm -rf a", [3]),
        ("rm a\nls\nrm a\ngit reset --hard", [1, 3, 4]),
        ("ls\nif true; then\n  find . -name '*.x' | xargs rm\nfi", [3]),
        ("ls\nbash -c '\necho é\nrm -rf a\n'\nls", [4]),
        ("ls\nbash <<'END'\necho\nrm -rf a\nEND", [4]),
        ('ls\nsh -c "rm -rf \\"a b\\""', [2]),
        ("ls\npsql -c 'drop table users'", [2]),
        ("touch a\ntouch b", []),
    ],
)
def test_the_lines_that_destroy_are_marked(asked, source, marked):
    lines = stakes.body(asked(source))
    assert [number for number, line in enumerate(lines, 1) if line.kind == "destroys"] == marked
    assert "\n".join(line.text for line in lines) == source


@pytest.mark.parametrize("between", ["\n", " && "])
def test_what_destroys_is_not_the_part_that_is_cut(asked, between):
    ask = asked(between.join(["echo a long step"] * 50 + ["rm -rf keep", "echo end"]))
    assert stakes.headline(ask).startswith("rm -rf keep")
    assert permission.subject(ask, None).title.startswith("rm -rf keep")


def test_an_editor_is_told_what_each_rule_would_allow(asked):
    told = permission.subject(asked("touch a"), None).content[-1].content.text
    assert "Always allow touch ... in this project: Allows any command that begins `touch`, in every" in told
