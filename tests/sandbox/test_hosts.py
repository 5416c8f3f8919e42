import pytest

from kaijutsu.gate import hosts
from kaijutsu.gate.policy import read_policy
from kaijutsu.types.errors import KjError


@pytest.mark.parametrize(
    ("given", "spelled"),
    [
        ("Files.Example.ORG.", "files.example.org"),
        ("https://example.org/simple?x=1", "example.org"),
        ("example.org:0443", "example.org:443"),
        ("*.example.co.uk:8080", "*.example.co.uk:8080"),
        ("bücher.example", "xn--bcher-kva.example"),
        ("localhost:5432", "127.0.0.1:5432"),
        ("0.0.0.0:5432", "127.0.0.1:5432"),
        ("[::ffff:10.0.0.1]:80", "10.0.0.1:80"),
        ("[2001:DB8::0:1]", "[2001:db8::1]"),
    ],
)
def test_a_host_has_one_spelling(given, spelled):
    assert hosts.pattern(given) == spelled


@pytest.mark.parametrize(
    "given",
    [
        "",
        "a b",
        "a\nb",
        "a..b",
        "a:0",
        "a:99999",
        "a:x",
        "me@a.example",
        "127.1",
        "0x7f000001",
        "a.*.b",
        "[::1",
        "$(x)",
    ],
)
def test_a_malformed_host_is_refused_by_name(given):
    with pytest.raises(ValueError, match="is not a host") as refusal:
        hosts.pattern(given)
    assert repr(given) in str(refusal.value)


@pytest.mark.parametrize("given", ["*", "*:443", "*.com", "*.co.uk:443"])
def test_a_wildcard_may_not_cover_strangers(given):
    with pytest.raises(ValueError, match="too wide"):
        hosts.pattern(given)


def test_the_policy_spells_hosts_the_same_way_and_may_deny_widely():
    rules = read_policy(b'allow = ["connect Example.ORG"]\ndeny = ["connect *.com", "connect *"]', "policy.toml")
    assert [rule.words for rule in rules] == [["connect", "example.org"], ["connect", "*.com"], ["connect"]]
    with pytest.raises(KjError, match=r"line 1: \*\.com is too wide"):
        read_policy(b'allow = ["connect *.com"]', "policy.toml")
    with pytest.raises(KjError, match="too wide"):
        read_policy(b'allow = ["connect *"]', "policy.toml")
    with pytest.raises(KjError, match="needs a port"):
        read_policy(b'allow = ["connect localhost"]', "policy.toml")
