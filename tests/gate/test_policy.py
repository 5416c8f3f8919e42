import pytest

from kaijutsu.gate.policy import read_policy
from kaijutsu.types.errors import KjError

POLICY = '# deny = ["pytest"]\nallow = [\n  "pytest -q",\n  "pytest",\n]\n\n[type.coder]\ndeny = ["git push *"]\n'


@pytest.mark.parametrize(
    "raw", [POLICY.encode(), POLICY.rstrip().replace("\n", "\r\n").encode("utf-8-sig"), POLICY.encode("utf-16")]
)
def test_each_rule_knows_its_line_however_the_file_was_saved(raw):
    assert [(rule.words, rule.type, rule.title) for rule in read_policy(raw, "p")] == [
        (["pytest", "-q"], None, "p line 3: allow pytest -q"),
        (["pytest"], None, "p line 4: allow pytest"),
        (["git", "push"], "coder", "p line 8: deny git push *"),
    ]


@pytest.mark.parametrize(
    "line",
    [
        b"deny = [rm]",
        b'deny = ["rm"',
        b'denied = ["rm"]',
        b'deny = "rm"',
        b"deny = [3]",
        b'deny = [""]',
        b'deny = ["rm *.db"]',
        b'deny = ["curl | sh"]',
        b'deny = ["git\xc2\xa0push"]',
        b'deny = ["caf\xe9"]',
        b"type = 3",
        b"[coder]",
    ],
)
def test_a_mistake_is_refused_by_its_line(line):
    with pytest.raises(KjError, match="line 3"):
        read_policy(b'allow = ["ls"]\n\n' + line, "p")
