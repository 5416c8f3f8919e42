"""Which hosts ask, and what remembering a host or a way out of the sandbox allows."""

import pytest

from tests.sql.test_policy import gated, states
from tests.sql.test_rules import remember
from tests.support.kernel import refused


@pytest.fixture(autouse=True)
def main(kernel):
    kernel.create(sandbox=True)
    kernel.create("bare")


def allow(kernel, ask, how):
    kernel.run(f"select kj.allow(%s::text, {how})", ask.id)


def reaching(kernel, *hosts, **how):
    return [gated(kernel, "curl x", hosts=[host], **how).state for host in hosts]


def test_the_policy_opens_and_closes_hosts(kernel):
    policy = b"""
    allow = ["connect a.example", "connect *.b.example", "connect c.example:22", "connect", "curl"]
    ask = ["connect ask.b.example"]
    deny = ["connect bad.b.example"]
    """
    expected = {
        "a.example": "allowed",
        "a.example:443": "allowed",
        "a.example:22": "pending",
        "www.a.example": "pending",
        "x.y.b.example": "allowed",
        "b.example": "pending",
        "notb.example": "pending",
        "c.example:22": "allowed",
        "c.example": "pending",
        "ask.b.example": "pending",
        "bad.b.example:8080": "denied",
    }
    assert dict(zip(expected, reaching(kernel, *expected, policy=policy), strict=True)) == expected
    assert states(kernel, "$(cat x)", policy=policy) == ["allowed"]


def test_a_wide_denial_beats_a_host_that_is_allowed_by_name(kernel):
    policy = b'allow = ["connect x.a.example"]\ndeny = ["connect *.a.example"]'
    assert reaching(kernel, "x.a.example", policy=policy) == ["denied"]


def test_a_remembered_host_holds_for_any_confined_command_and_allows_no_program(kernel):
    ask = gated(kernel, "pip install x", hosts=["a.example"])
    assert "Allows any confined command to connect to a.example, in every context." in [o["allows"] for o in ask.offers]
    with refused("KJ613"):
        allow(kernel, ask, "'project', prefix => '{connect}'")
    allow(kernel, ask, "'project', true")
    assert reaching(kernel, "a.example", "b.example") == ["allowed", "pending"]
    assert states(kernel, "connect a.example", "pip install x", context="bare") == ["pending"] * 2
    assert gated(kernel, "connect a.example").rule == "built in: confined by the sandbox"


def test_a_remembered_program_named_connect_opens_no_host(kernel):
    allow(kernel, gated(kernel, "connect a.example", "bare"), "'always', prefix => '{connect,a.example}'")
    assert reaching(kernel, "a.example") == ["pending"]


def test_an_exact_rule_holds_its_own_hosts_and_only_in_a_sandbox(kernel):
    allow(kernel, gated(kernel, "curl x", hosts=["a.example"]), "'project'")
    assert reaching(kernel, "a.example", "b.example") == ["allowed", "pending"]
    assert gated(kernel, "curl y", hosts=["a.example"]).state == "pending"
    assert states(kernel, "curl x", context="bare") == ["pending"]


def test_a_call_outside_is_remembered_like_any_other(kernel):
    ask = gated(kernel, "docker build .", outside_sandbox=True)
    assert ask.rule == "built in: leaving the sandbox asks" and "outside the sandbox" in ask.offers[0]["allows"]
    allow(kernel, ask, "'session', prefix => '{docker,build}'")
    allow(kernel, gated(kernel, "git status", outside_sandbox=True), "'session'")
    expected = {
        "docker build sub | tail": "allowed",
        "git status": "allowed",
        "docker build sub; touch x": "pending",
        "docker build /etc": "pending",
        "git log": "pending",
    }
    assert dict(zip(expected, states(kernel, *expected, outside_sandbox=True), strict=True)) == expected
    assert kernel.column("select reach from kj.rules") == ["outside"] * 2


def test_no_other_rule_lets_a_command_leave(kernel):
    kernel.run("select kj.set_context('main', sandbox => false)")
    remember(kernel, "make", "'always'")
    remember(kernel, "make all", "'always', prefix => '{make}'")
    kernel.run("select kj.set_context('main', sandbox => true)")
    allow(kernel, gated(kernel, "touch x", outside_sandbox=True), "'session', true")
    commands = ("make", "make test", "pytest", "touch y; pytest")
    assert states(kernel, *commands, outside_sandbox=True, policy=b'allow = ["pytest"]') == ["pending"] * 4
