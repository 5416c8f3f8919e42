import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaijutsu.host import text_file
from kaijutsu.host.text_file import TextFile, count_lines, lines_from, lines_of, tag
from kaijutsu.types.errors import KjError


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("名前\nold\n", "utf-8"),
        ("a\r\nold\r\nb\n\x0c\r", "utf-8"),
        ("a\nold", "utf-8-sig"),
        ("café\nold\n", "cp1252"),
        ("名前を書く\nold\n", "shift_jis"),
        ("名前\r\nold\r\n", "utf-16"),
    ],
)
def test_an_edit_leaves_every_other_byte_as_it_was(text, encoding):
    file, expected = TextFile.of(text.encode(encoding)), text.replace("old", "new").encode(encoding)
    assert file.replaced("old", "new", every=False) == expected
    assert file.spliced(f"2:{tag('old')}", f"2:{tag('old')}", "new\n") == expected


@given(st.binary(max_size=6), st.binary(max_size=6))
def test_an_edit_leaves_other_bytes_even_where_a_short_file_is_guessed_wrong(before, after):
    before, after = (b"#" + part.replace(b"\0", b"") for part in (before, after))
    file = TextFile.of(before + b"<old one>" + after)
    assert file.replaced("<old one>", "new", every=False) == before + b"new" + after


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("padding", [0, 5000])
def test_a_new_accent_is_written_in_the_files_own_encoding(encoding, padding):
    text = "\ufeff" * encoding.startswith("utf-16") + "x = 1\n" * padding + "# It\u2019s old\n" + "y = 2\n" * padding
    assert TextFile.of(text.encode(encoding)).replaced("old", "naïve", every=False) == text.replace(
        "old", "naïve"
    ).encode(encoding)


def test_new_lines_take_the_files_own_endings():
    file = TextFile.of(b"a\r\nb\r\nc\r\n")
    assert file.replaced("a\nb", "x\ny\nz", every=False) == b"x\r\ny\r\nz\r\nc\r\n"
    assert file.rewritten("1\n2\n") == b"1\r\n2\r\n"
    assert file.spliced(f"1:{tag('a')}", f"2:{tag('b')}", "") == b"c\r\n"


@pytest.mark.parametrize(
    ("raw", "old", "new", "cause"),
    [
        ("café".encode("cp1252"), "caf", "会", "cp1252, which cannot hold '会'"),
        ("名前を書く a".encode("shift_jis"), "a", "é", "cp932, which cannot hold 'é'"),
        (b"caf\xc3\xa9 ok \xff", "ok", "é", "only ASCII is known"),
        ("Привет, мир a".encode("cp1251"), "a", "é", "only ASCII is known"),
        (b"aaa", "aa", "b", "more than once"),
        (b"a a\nb\na", "a", "b", "more than once, at lines 1, 3$"),
        (b"a\n" * 11, "a", "b", "9, 10 and more$"),
        (b"abc", "x", "y", "not in the file$"),
        (b"abc", " ", "y", "not in the file$"),
        (b"x\nif a:\r\n\tb\n", "if a:\n    b", "y", "the text at line 2 differs from it only in white space"),
    ],
)
def test_an_edit_that_cannot_be_made_says_why(raw, old, new, cause):
    with pytest.raises(KjError, match=cause):
        TextFile.of(raw).replaced(old, new, every=False)


@pytest.mark.parametrize("anchor", ["1:zzz", "0:a", "9:" + tag("a"), "one"])
def test_a_stale_or_malformed_anchor_is_refused(anchor):
    with pytest.raises(KjError, match="no line has the anchor"):
        TextFile.of(b"a\n").spliced(anchor, anchor, "b")


@given(st.text("a\n\r", max_size=20), st.integers(1, 12))
def test_lines_are_counted_and_found_without_making_them_all(text, number):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_file, "_STRIDE", 3)
        assert list(lines_from(text, number)) == lines_of(text)[number - 1 :]
    assert count_lines(text) == len(lines_of(text))
