"""A child outlives the worker that started it, is started once, and is heard of once."""

import pytest
from psycopg.types.json import Jsonb

from tests.support.kernel import text


def test_a_successor_waits_for_the_same_child(kernel):
    kernel.create()
    kernel.run("select kj.register_types('{coder}')")
    kernel.run("select kj.allow(%s)", kernel.asking("make"))
    dying = kernel.claim()
    dying.redeem(ask := dying.next_step()["ask"])
    for _ in range(2):
        dying.call("assign", ask, Jsonb({"label": "kid", "prompt": "work"}))
    kernel.skip_rc()
    kernel.set_clock_ahead("1 minute")

    child, parent = sorted(kernel.claims(), key=lambda held: -held.lease[0])
    assert parent.next_step() is None and kernel.turn().state == "waiting" and kernel.claims() == []
    child.next_step()
    child.finish_call(text("done"))
    assert kernel.claim().next_step()["result"] == {
        "output": "done\n[kid has finished. It changed no file.]",
        "exit_code": 0,
    }
    assert kernel.column("select context from kj.turns order by id") == ["main", "kid"]


@pytest.fixture
def both_calling(kernel):
    """A parent and its child in the background, each in what would be its last model call."""
    kernel.create()
    kernel.run("select kj.register_types('{coder}')")
    kernel.run("select kj.allow(%s)", kernel.asking("make"))
    parent = kernel.claim()
    parent.redeem(ask := parent.next_step()["ask"])
    parent.call("assign", ask, Jsonb({"label": "kid", "prompt": "work", "background": True}))
    [child] = kernel.skip_rc()
    assert "is at work" in parent.next_step()["result"]["output"]
    parent.call("finish_action", ask, 0, "at work")
    assert parent.next_step()["step"] == child.next_step()["step"] == "call"
    return parent, child


def reports(kernel):
    return sum("kid has finished" in content for content in kernel.contents())


def test_a_report_that_comes_during_the_parents_last_call_keeps_its_turn_going(kernel, both_calling):
    parent, child = both_calling
    child.finish_call(text("done"))
    assert kernel.claims() == [] and parent.finish_call(text("bye")) is True
    assert kernel.claims() == [] and reports(kernel) == 1


def test_a_child_that_ends_as_its_parent_does_wakes_it_once(kernel, both_calling):
    parent, child = both_calling
    other = kernel.another()
    with kernel.connection.transaction():
        assert parent.finish_call(text("bye")) is False
        child.on(other).finish_call(text("done"))
        assert other.claims() == []
    with kernel.connection.transaction():
        early = kernel.claims()
        assert other.claims() == []
    [woken] = early + kernel.claims()
    assert woken.next_step()["step"] == "call" and woken.finish_call(text("heard")) is False
    assert kernel.claims() == [] and reports(kernel) == 1


def test_a_restore_stops_both_and_wakes_neither(kernel, both_calling):
    kernel.run("select kj.settle_restored()")
    assert kernel.claims() == [] and kernel.column("select state from kj.turns") == ["cancelled"] * 2
