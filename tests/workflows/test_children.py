"""Work that a model leaves to a child in the background is part of its attempt, pass or scheduled run."""

import pytest
from psycopg.types.json import Jsonb

from tests.support import attempts, loops, schedules
from tests.support.kernel import SHELL, shell_call, text


def an_attempt(kernel):
    attempts.start(kernel, 1)
    worker = loops.new_worker(kernel)
    attempts.fill(kernel, worker)
    return lambda: bool(attempts.steps(kernel, worker))


def a_pass(kernel):
    loops.start(kernel, "One")
    worker = loops.new_worker(kernel)
    return lambda: bool(loops.tend(kernel, worker))


def a_scheduled_run(kernel):
    def has_ended():
        schedules.tend(kernel)
        return schedules.runs(kernel)[0].state != "running"

    schedules.add(kernel, cron="0 3 * * *")
    kernel.run("select kj.run_schedule('nightly')")
    schedules.begin(kernel)
    return has_ended


def leave_a_child(kernel):
    """The one turn that is due hands a job on, and ends. The child's model call has begun."""
    kernel.run("select kj_worker.offer_tools('{shell}', %s)", [SHELL])
    kernel.run("select kj.bind(id::text, 'shell') from kj.contexts where type = 'coder' and state = 'open'")
    [parent] = kernel.skip_rc()
    parent.next_step()
    parent.finish_call(shell_call("true"))
    if parent.next_step() is None:  # An attempt's first call waits for the fork's rc.
        attempts.steps(kernel, loops.new_worker(kernel))
        [parent] = kernel.skip_rc()
    ask = parent.raise_ask()
    parent.next_step()
    parent.redeem(ask)
    parent.call("assign", ask, Jsonb({"label": "kid", "prompt": "Help.", "background": True}))
    parent.call("finish_action", ask, 0, parent.next_step()["result"]["output"])
    assert parent.next_step()["step"] == "call"
    parent.finish_call(text("It is in hand."))
    kernel.run("select kj.bind('kid', 'shell')")
    [child] = kernel.skip_rc()
    child.next_step()
    return child


@pytest.mark.parametrize("start", [an_attempt, a_pass, a_scheduled_run])
def test_work_is_over_only_once_a_child_has_reported_and_its_parent_has_answered(kernel, start):
    is_over = start(kernel)
    child = leave_a_child(kernel)
    assert not is_over()
    child.finish_call(text("Helped."))
    assert not is_over()
    assert kernel.claims() == []  # This passes the report on.
    assert not is_over()
    woken = kernel.claim()
    woken.next_step()
    woken.finish_call(text("Done."))
    assert is_over()


def test_a_pass_shows_its_childs_ask_and_takes_the_child_with_it_when_stopped(kernel):
    a_pass(kernel)
    child = leave_a_child(kernel)
    assert kernel.value("select state from kj.passes") == "working"
    child.finish_call(shell_call("touch x"))
    ask = child.raise_ask()
    assert kernel.row("select state, ask_id::text from kj.passes") == ("asking", ask)
    kernel.run("select kj.stop_loop('job')")
    assert kernel.turn("kid").state == "cancelled" and kernel.skip_rc() == []
    assert kernel.row("select state, ask_id from kj.passes") == ("unchecked", None)
