import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kaijutsu.verbs import NOUNS
from kaijutsu.verbs.parse import find_verb, split_line


@settings(max_examples=500)
@given(st.text("a '\"\\\n\t#$\x0c", max_size=12))
def test_a_line_is_split_as_shlex_splits_it(line):
    try:
        expected = shlex.split(line)
    except ValueError:
        with pytest.raises(ValueError, match=r"No closing quotation|No escaped character"):
            split_line(line)
    else:
        assert split_line(line) == expected


def test_a_word_of_millions_of_characters_is_one_word():
    assert split_line(f"kj notify '{'a' * 4_000_000}'") == ["notify", "a" * 4_000_000]


def test_help_about_help_is_the_overview():
    assert find_verb(NOUNS, ["help"] * 2) == find_verb(NOUNS, ["help"] * 5000) == find_verb(NOUNS, [])
