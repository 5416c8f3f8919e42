"""The rules of `kj try`, with the workers and models played by the test."""

import pytest

from tests.support.attempts import fill, finish, play, start, steps, until_checks
from tests.support.kernel import refused, shell_call, text
from tests.support.loops import new_worker


def ranked(kernel, column="number"):
    return kernel.column(f"select {column} from kj.attempts order by rank")


def test_the_order_is_by_check_then_by_having_done_anything_then_by_size(kernel):
    start(kernel, 4)
    play(kernel, (1, 1), (0, 0), (0, 9), (0, 3))
    assert ranked(kernel) == [4, 3, 2, 1] and ranked(kernel, "passed") == [True, True, True, False]
    assert set(ranked(kernel, "try_state")) == {"done"}


def test_the_others_send_the_first_request_once_its_reply_has_begun(kernel):
    start(kernel)
    worker = new_worker(kernel)
    [leader] = kernel.claims()
    first = leader.sent(leader.next_step())
    fill(kernel, worker)
    assert kernel.claims() == []
    leader.append("I will")
    steps(kernel, worker)
    others = [held.sent(held.next_step()) for held in kernel.skip_rc()]
    assert [[e["content"] for e in sent["entries"]] for sent in others] == [
        [e["content"] for e in first["entries"]]
    ] * 2


@pytest.mark.parametrize("fault", ["fails", "is slow"])
def test_a_first_attempt_that_does_not_answer_holds_nobody_back_for_long(kernel, fault):
    start(kernel)
    [leader] = kernel.claims()
    leader.next_step()
    if fault == "fails":
        leader.fail_call(retry_after="1 minute")
        steps(kernel, new_worker(kernel))
    else:
        kernel.set_clock_ahead("10 seconds")
    assert len(kernel.claims()) == 2


def test_a_tool_call_waits_for_the_folder_and_then_for_the_forks_rc(kernel):
    start(kernel, 1)
    held = kernel.claim()
    assert held.job["files"] is None
    held.next_step()
    held.finish_call(shell_call("ls"))
    worker = new_worker(kernel)
    assert held.next_step() is None and len(steps(kernel, worker)) == 1 and kernel.claims() == []
    fill(kernel, worker)
    rc = kernel.claim()
    rc.call("finish_rc")
    held = kernel.claim()
    assert rc.job["step"] == "fork" and held.job["files"] and held.next_step()["step"] == "review"


def test_each_worker_fills_one_folder_at_a_time(kernel):
    start(kernel)
    assert [[step["name"] for step in steps(kernel, new_worker(kernel))] for _ in "ab"] == [["try-1"], ["try-2"]]


def test_a_check_has_one_holder_and_one_result(kernel):
    start(kernel, 1)
    first, second = new_worker(kernel), new_worker(kernel)
    [check] = until_checks(kernel, first)
    assert not kernel.value("select kj_worker.hold_attempt(%s, %s, 'fill', null)", check["context_id"], first)
    assert steps(kernel, second) == []
    kernel.run("select kj_worker.retire(%s)", first)
    assert steps(kernel, second) == [check]
    finish(kernel, first, check, 0)
    finish(kernel, second, check, 1)
    finish(kernel, second, check, 0)
    assert ranked(kernel, "exit_code") == [1]


def test_starting_again_makes_no_second_set(kernel):
    kernel.create()
    sql = "select distinct try_label from kj.start_try(%s, 'main', 'Fix it.', 'make')"
    assert kernel.race(lambda k: k.value(sql, "a"), lambda k: k.value(sql, "b")) == ("a", "a")
    assert start(kernel, label="c", prompt="Another job.")[0].label == "c-1"


def test_first_stops_the_others(kernel):
    start(kernel, stops_at_first=True)
    worker = new_worker(kernel)
    one, two, three = until_checks(kernel, worker)
    finish(kernel, worker, one, 1)
    finish(kernel, worker, three, 0)
    finish(kernel, worker, two, 0)
    assert ranked(kernel) == [3, 1, 2] and ranked(kernel, "output")[2] == "another attempt passed first"


def test_a_judge_orders_those_that_passed_and_its_failures_are_told(kernel):
    start(kernel, 4)
    kernel.run("select kj.set_cast('judge', 'fake/judge')")
    worker = play(kernel, (0, 1), (0, 2), (0, 3), (1, 1))
    for held in kernel.skip_rc():
        prompt = held.sent(held.next_step())["entries"][-1]["content"]
        assert "Fix it." in prompt and "try-4" not in prompt and "fake/" not in prompt
        letter = "AB"[prompt.find("+try-3") > prompt.index('name="B"')]
        verdict = f'One said "Winner: A", but this is sound.\n\n**Winner: {letter}**'
        held.finish_call(text(verdict if "+try-3" in prompt else "Hard to say."))
    assert set(ranked(kernel, "try_state")) == {"judging"}
    steps(kernel, worker)
    assert ranked(kernel) == [3, 1, 2, 4] and set(ranked(kernel, "try_state")) == {"done"}
    assert set(kernel.column("select reason from kj.comparisons")) == {
        'One said "Winner: A", but this is sound.',
        "its reply named no winner",
    }


def test_a_judge_that_never_answers_does_not_keep_the_try_open(kernel):
    start(kernel, 2)
    kernel.run("select kj.set_cast('judge', 'fake/judge')")
    play(kernel, (0, 2), (0, 1))
    kernel.set_clock_ahead("6 minutes")
    kernel.run("delete from kernel.worker")
    steps(kernel, new_worker(kernel))
    assert ranked(kernel) == [2, 1] and set(ranked(kernel, "try_state")) == {"done"}


def test_one_budget_covers_them_all_and_is_left_behind_by_the_one_that_is_kept(kernel):
    start(kernel, 2, tokens=10**6)
    kernel.run("select kj.set_budget('main', 2000000)")
    play(kernel, (0, 1), (0, 2))
    assert kernel.column("select context from kj.budgets_over('try-2')") == ["try", "main"]
    assert kernel.value("select label from kj.latest_context('/project')") == "main"
    heir = kernel.value("select kj.keep_attempt('try-2')")
    assert kernel.value("select kj.keep_attempt('try-2')") == heir
    assert kernel.row("select label, sandbox from kj.latest_context('/project')") == ("try-2-kept", False)
    assert kernel.column("select context from kj.budgets_over('try-2-kept')") == ["main"]
    with refused("KJW26"):
        kernel.run("select kj.keep_attempt('try-1')")


def test_a_model_can_neither_start_nor_keep_nor_drop_nor_report(kernel):
    start(kernel, 2)
    worker = new_worker(kernel)
    one, two = until_checks(kernel, worker)
    finish(kernel, worker, one, 0)
    for deed in ("start_try('mine', 'try-1', 'x', 'true')", "keep_attempt('try-1')", "drop_attempts('try-2')"):
        with refused("KJ319"), kernel.acting("try-1"):
            kernel.run(f"select kj.{deed}")
    with refused("KJ319"), kernel.acting("try-2"):
        finish(kernel, worker, two, 0)


def test_what_cannot_be_started_or_kept_is_refused(kernel):
    start(kernel, 1)
    kernel.create("nowhere", cwd=None)
    for code, deed in [
        ("KJW20", "start_try('a', 'nowhere', 'x', 'true')"),
        ("KJW20", "start_try('a', 'main', 'x', ' ')"),
        ("KJW21", "start_try('../a', 'main', 'x', 'true')"),
        ("KJW21", "start_try('a', 'main', 'x', 'true', '{}')"),
        ("KJW23", "keep_attempt('main')"),
        ("KJW24", "keep_attempt('try')"),
        ("KJW25", "keep_attempt('try-1')"),
    ]:
        with refused(code):
            kernel.run(f"select kj.{deed}")


@pytest.mark.parametrize("deed", ["drop_attempts('try')", "archive_context('try')", "settle_restored()", None])
def test_a_try_stops_with_what_it_stands_on_and_leaves_no_turn_waiting(kernel, deed):
    start(kernel)
    if deed:
        kernel.run(f"select kj.{deed}")
    fill(kernel, new_worker(kernel), "the disk is full")
    assert set(ranked(kernel, "state || try_state")) == {"uncheckeddone"}
    assert kernel.rows("select from kj.jobs") == kernel.rows("select from kj.turns where ended_at is null") == []


@pytest.mark.parametrize(("higher_is_better", "order"), [(True, [3, 2, 1, 4]), (False, [2, 3, 1, 4])])
def test_a_metric_ranks_those_that_passed_and_calls_no_judge(kernel, higher_is_better, order):
    start(kernel, 4, metric="auc", higher_is_better=higher_is_better)
    kernel.run("select kj.set_cast('judge', 'fake/model')")
    play(kernel, (0, 1, {"other": 1}), (0, 5, {"auc": -0.5}), (0, 9, {"auc": 0.8}), (1, 1, {"auc": 0.9}))
    assert kernel.column("select number from kj.attempts where try_state = 'done' order by rank") == order
    with refused("KJW27"):
        start(kernel, label="again", metric="auc", stops_at_first=True)
