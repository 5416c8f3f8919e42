from datetime import timedelta

import pytest

from tests.support.kernel import refused, text


@pytest.fixture
def turns(kernel):
    kernel.run("alter function kj_worker.await_turns reset lock_timeout")
    for label in "abc":
        kernel.create(label)
    return [kernel.calling(context=label) for label in "abc"]


def test_a_waiting_turn_is_claimed_again_only_when_the_other_ends_or_time_runs_out(kernel, turns):
    a, b, c = turns
    assert a.call("await_turn", "c", None) and b.call("await_turn", "c", timedelta(seconds=5))
    assert kernel.claims() == []
    kernel.set_clock_ahead("10 s")
    assert kernel.claim().call("await_turn", "c", timedelta(seconds=5)) is False
    c.finish_call(text("done"))
    assert kernel.claim().lease[0] == a.lease[0]


def test_a_cycle_of_waits_is_refused_even_when_it_closes_in_a_race(kernel, turns):
    a, b, c = turns
    a.call("await_turn", "b", None)
    with refused("KJ507"):
        kernel.race(lambda _: b.call("await_turn", "c", None), lambda other: c.on(other).call("await_turn", "a", None))


def test_a_waiting_turn_can_be_interrupted(kernel, turns):
    turns[0].call("await_turn", "b", None)
    assert kernel.value("select state from kj.interrupt('a', soft => true)") == "cancelled"
    assert "a" not in kernel.column("select context from kj.jobs")
