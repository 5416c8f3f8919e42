import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from kaijutsu.types.text import UNICODE_OR_WINDOWS, decode, one_line, recognise, storable, visible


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


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
@example("✓ ok", "utf-8")
@example("→", "utf-8")
@example("# coding: cp1252\né", "utf-8")
def test_unicode_is_never_taken_for_another_encoding_however_odd_its_text(text, encoding):
    assert decode(text.encode(encoding), candidates=UNICODE_OR_WINDOWS) == text


@given(st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]), st.binary(max_size=12))
def test_whatever_is_recognised_gives_back_its_very_bytes(mark, rest):
    found = recognise(mark + rest, UNICODE_OR_WINDOWS)
    assert found is None or found.mark + found.text.encode(found.encoding) == mark + rest


def test_the_command_starts_without_the_library_that_reads_encodings():
    code = "import sys, kaijutsu.cli.main; sys.exit('charset_normalizer' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
