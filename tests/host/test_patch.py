import pytest

from kaijutsu.host import patch
from kaijutsu.types.errors import KjError


def applied(text, hunks):
    [section] = patch.parse(f"*** Begin Patch\n*** Update File: f\n{hunks}\n*** End Patch\n")
    return patch.updated(text, section.chunks)


@pytest.mark.parametrize(
    ("text", "hunks", "expected"),
    [
        ("a\nb\na\n", "-a\n+x\n@@\n-a\n+y", "x\nb\ny\n"),
        ("A\n f\n  x\nB\n f\n  x\n", "@@ B\n@@  f\n-  x\n+  y", "A\n f\n  x\nB\n f\n  y\n"),
        ("a\nb\na\n", "@@\n-a\n+z\n*** End of File", "a\nb\nz\n"),
        ("a\n", "@@\n+b", "a\nb\n"),
        ("", "@@\n+b", "b\n"),
        ("a\r\nb", " a\n-b\n+c\n+d", "a\r\nc\r\nd"),
        ("\tit\u2019s  \nb\n", " it's\n-b\n+c", "\tit\u2019s  \nc\n"),
        (" a\na\n", "-a\n+b", " a\nb\n"),
        ("a\n\nb\n", " a\n\n-b\n+c\n\n", "a\n\nc\n"),
        ("*** Add File: x\nb\n", " *** Add File: x\n-b", "*** Add File: x\n"),
    ],
)
def test_hunks_are_placed_in_order_and_context_stays_as_it_was(text, hunks, expected):
    assert applied(text, hunks) == expected


def test_a_hunk_that_is_not_found_is_told_the_nearest_text():
    with pytest.raises(KjError) as refused:
        applied("x\ntotal = price * count\n", "-total = price * counts\n+y")
    assert "2|total = price * count\n" in refused.value.hint


def test_a_here_document_around_a_patch_is_ignored():
    [section] = patch.parse("<<'EOF'\n*** Begin Patch\n*** Add File: a b\n+x\n+\n*** End Patch\nEOF\n")
    assert (section.path, section.added) == ("a b", "x\n\n")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "names no file"),
        ("--- a\n", "line 2"),
        ("*** Add File: a\nbare\n", "line 3"),
        ("*** Delete File: a\n-x\n", "line 3"),
        ("*** Update File: a\n", "no lines"),
        ("*** Update File: a\n-x\n@@\n", "no lines"),
        ("*** Update File: a\n-x\ncut sho", "ends with"),
    ],
)
def test_a_malformed_patch_is_refused(body, cause):
    with pytest.raises(ValueError, match=cause):
        patch.parse(f"*** Begin Patch\n{body}*** End Patch")
