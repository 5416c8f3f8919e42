"""The wall clock jumps while every worker is asleep."""

import uuid
from datetime import timedelta

import pytest

from tests.sql.test_peers import ask, hear, offer
from tests.support import loops
from tests.support.kernel import refused

NAPS = ["12 s", "10 minutes", "9 hours", "3 days"]


def beat(kernel, worker):
    kernel.run("select kj_worker.heartbeat(%s, 'here', 2, '15 s', '{}', '{}')", worker)


@pytest.fixture
def held(kernel):
    kernel.create()
    calling = kernel.calling()
    assert calling.heartbeat()
    return calling


@pytest.fixture
def other(kernel, held):
    """A second worker, which was heard four seconds after the first."""
    kernel.set_clock_ahead("4 s")
    beat(kernel, worker := uuid.uuid4())
    return worker


@pytest.mark.parametrize("nap", NAPS)
def test_the_first_worker_to_wake_takes_nothing_from_the_others(kernel, held, other, nap):
    kernel.set_clock_ahead(f"{nap} 4000 ms")
    assert kernel.claims(other) == []
    beat(kernel, other)
    assert kernel.claims(other) == []
    assert len(kernel.rows("select * from kj.workers()")) == 2
    assert held.heartbeat()


def test_a_worker_that_died_in_the_night_loses_its_job_within_its_lease(kernel, held, other):
    taken = []
    for seconds in (0, 5, 10):
        kernel.set_clock_ahead(f"9 hours {seconds} s")
        beat(kernel, other)
        taken.append(len(kernel.claims(other)))
    assert taken == [0, 0, 1] and not held.heartbeat()


def test_a_new_worker_takes_over_at_once(kernel, held):
    kernel.set_clock_ahead("9 hours")
    beat(kernel, newcomer := uuid.uuid4())
    assert len(kernel.claims(newcomer)) == 1


def test_workers_that_wake_together_add_the_night_once(kernel, held, other):
    kernel.set_clock_ahead("9 hours")
    beat(kernel, third := uuid.uuid4())
    kernel.run("update kernel.worker set expected_by = now() + '7 s', alive_until = now() + '15 s'")
    kernel.race(lambda first: beat(first, other), lambda second: beat(second, third))
    assert kernel.value("select max(alive_until) <= kernel.now() + '15 s' from kernel.worker")


def test_a_job_that_is_claimed_on_waking_gets_no_longer_a_lease(kernel, held, other):
    kernel.create("fresh")
    kernel.set_clock_ahead("9 hours")
    kernel.drive(context="fresh")
    assert len(kernel.claims(other)) == 1
    beat(kernel, other)
    assert kernel.value("select max(available_at) <= kernel.now() + '15 s' from kj.jobs")


def test_a_worker_never_takes_a_job_that_it_is_working_on_but_does_one_that_it_left(kernel, held):
    kernel.run("update kernel.job set available_at = kernel.now()")
    assert kernel.rows("select kj_worker.claim(%s, '15 s', 10, %s)", held.worker, [held.lease[0]]) == []
    assert len(kernel.claims(held.worker)) == 1


def test_a_request_to_a_peer_keeps_its_time(kernel, held):
    attachment, request = offer(kernel), ask(kernel)
    kernel.set_clock_ahead("9 hours")
    for wake in (lambda: offer(kernel, "another"), held.heartbeat):
        wake()
        assert hear(kernel, request) is None
        assert kernel.column("select id from kj.peer_requests(%s)", attachment) == [request]
    for seconds in range(5, 40, 5):
        kernel.set_clock_ahead(f"9 hours {seconds} s")
        held.heartbeat()
    assert hear(kernel, request) == {"reply": None, "is_late": False}


def test_a_wait_for_another_turn_keeps_its_time(kernel, held):
    kernel.create("lead")
    assert kernel.calling(context="lead").call("await_turn", "main", timedelta(seconds=12))
    kernel.set_clock_ahead("9 hours")
    taken = [len(kernel.claims(held.worker))]
    for seconds in (0, 5, 10):
        kernel.set_clock_ahead(f"9 hours {seconds} s")
        held.heartbeat()
        taken.append(len(kernel.claims(held.worker)))
    assert taken == [0, 0, 0, 1]


@pytest.mark.parametrize("nap", NAPS)
def test_a_loops_check_stays_with_its_worker(kernel, nap):
    loops.start(kernel, "one")
    loops.claim_success(kernel)
    beat(kernel, first := uuid.uuid4())
    [check] = loops.tend(kernel, first)
    kernel.set_clock_ahead("4 s")
    beat(kernel, second := uuid.uuid4())
    kernel.set_clock_ahead(f"{nap} 4000 ms")
    assert loops.tend(kernel, second) == []
    beat(kernel, second)
    assert loops.tend(kernel, second) == [] and loops.tend(kernel, first) == [check]


def test_a_worker_is_not_called_overdue_while_its_heartbeat_would_be_locked_out(kernel, held):
    overdue = "select kj_worker.is_overdue(%s)"
    assert not kernel.value(overdue, held.worker)
    kernel.set_clock_ahead("1 minute")
    assert kernel.value(overdue, held.worker)
    kernel.run("alter function kj_worker.is_overdue set lock_timeout = '1 ms'")
    redacting = kernel.another()
    with redacting.connection.transaction(), refused("55P03"):
        redacting.run("lock table kernel.job in exclusive mode")
        kernel.run(overdue, held.worker)
