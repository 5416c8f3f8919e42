import pytest

from kaijutsu.types.text import one_line, storable, visible


def test_only_what_cannot_be_stored_is_replaced():
    assert storable("a\0b\udcff会\ud83d\ude00") == "a\ufffdb\ufffd会😀"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[2J", r"\x1b[2J"),
        ("rm x\rls", r"rm x\rls"),
        ("\x9b", r"\x9b"),
        ("a\u202eb", r"a\u202eb"),
        ("会\t👩‍💻\n", "会\t👩‍💻\n"),
    ],
)
def test_a_terminal_is_shown_controls_and_never_obeys_them(text, shown):
    assert visible(text) == shown


def test_a_shortened_line_says_so():
    assert [one_line(text, 3) for text in ("abc", "abcd", "a\nb")] == ["abc", "abc…", "a…"]
