import re

from kaijutsu.kernel.release import SHIPPED

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[0-9,]*\}+)\+")


def test_no_pattern_repeats_a_group_possessively():
    """Debian 12's Python 3.11.2 matches `(?:X)*+` wrongly, or for ever. `(?>(?:X)*)` means the same, and works."""
    sources = [path for package in ("kaijutsu", "api", "audio") for path in (SHIPPED / package).rglob("*.py")]
    assert sources and [path for path in sources if POSSESSIVE_GROUP.search(path.read_text())] == []
