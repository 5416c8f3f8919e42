import uuid

import pytest

from tests.support.kernel import refused, text


@pytest.fixture(autouse=True)
def main(kernel):
    kernel.create()


def test_a_job_being_claimed_is_passed_over_by_another_worker(kernel):
    kernel.drive()
    rival = kernel.another()
    with kernel.connection.transaction():
        kernel.claim()
        assert rival.claims() == []
    assert rival.claims() == []


def test_a_claim_passes_over_a_context_held_open(kernel):
    kernel.create("other")
    kernel.drive()
    kernel.drive(context="other")
    psql = kernel.another()
    with psql.connection.transaction():
        psql.say("held open")
        assert kernel.claim().lease[0] == 2
    assert kernel.claim().lease[0] == 1


def test_set_up_runs_before_the_first_turn_and_its_blocks_come_first(kernel):
    kernel.run("select kj.drive(kj.create_context('new')::text, 'prompt')")
    setup = kernel.claim()
    assert kernel.claims() == []
    for name in "ab":
        setup.call("finish_rc_file", name, name, None)
    setup.call("finish_rc")
    assert kernel.contents("new") == ["a", "b", "prompt"]
    assert kernel.claim().job["kind"] == "turn"


def test_a_failed_set_up_leaves_an_error_and_frees_the_turn_behind_it(kernel):
    kernel.run("select kj.drive(kj.create_context('new')::text, 'prompt')")
    kernel.claim().call("fail_job", "it broke", "fix it")
    assert kernel.contents("new")[-1] == "it broke\nhint: fix it"
    assert kernel.claim().job["kind"] == "turn"


def test_a_heartbeat_keeps_a_lease_and_silence_loses_it(kernel):
    held = kernel.calling()
    kernel.set_clock_ahead("10 s")
    assert held.heartbeat()
    kernel.set_clock_ahead("20 s")
    assert kernel.claims() == []
    assert kernel.column("select jobs from kj.workers()") == [1]
    kernel.set_clock_ahead("30 s")
    assert kernel.rows("select * from kj.workers()") == []
    kernel.claim()
    assert not held.heartbeat()


def test_a_heartbeat_waits_for_neither_a_context_nor_a_job(kernel):
    held = kernel.calling()
    psql = kernel.another()
    kernel.run("set lock_timeout = '1 ms'")
    with psql.connection.transaction():
        psql.run("select kj.interrupt('main')")
        assert held.heartbeat()
    assert not held.heartbeat()


def test_a_retired_workers_jobs_are_free_at_once(kernel):
    held = kernel.calling()
    kernel.run("select kj_worker.retire(%s)", uuid.uuid4())
    assert kernel.claims() == []
    kernel.run("select kj_worker.retire(%s)", held.worker)
    assert kernel.claim().lease > held.lease


def test_a_worker_that_lost_its_lease_can_write_nothing(kernel):
    stale = kernel.calling()
    block = stale.append("half")
    kernel.set_clock_ahead("1 minute")
    kernel.claim()
    before = kernel.version()
    assert stale.append(" more", block) is None
    for write in (
        stale.next_step,
        stale.fail_call,
        lambda: stale.finish_call(text("whole", block)),
        lambda: stale.redeem(uuid.uuid4()),
        lambda: stale.call("finish_action", uuid.uuid4(), 0, ""),
        lambda: stale.review({"block": block, "cwd": "/"}, "true"),
        lambda: stale.call("reject_call", block, ""),
        lambda: stale.call("fail_job", "", ""),
    ):
        with refused("KJ501"):
            write()
    assert kernel.version() == before


def test_a_write_that_was_waiting_on_the_lock_sees_the_takeover(kernel):
    stale = kernel.calling()
    kernel.run("alter function kernel.lock_lease reset lock_timeout")
    kernel.set_clock_ahead("1 minute")
    with refused("KJ501"):
        kernel.race(lambda new: new.claim(), lambda old: stale.on(old).finish_call(text("late")))
    assert "late" not in kernel.contents()


def test_a_worker_gives_its_connection_back_rather_than_wait_on_psql(kernel):
    held = kernel.calling()
    psql = kernel.another()
    with psql.connection.transaction(), refused("55P03"):
        psql.say("held open")
        held.finish_call(text("later"))
