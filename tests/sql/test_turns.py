from datetime import timedelta

import pytest

from tests.support.kernel import refused, shell_call, text


@pytest.fixture(autouse=True)
def main(kernel):
    kernel.create()
    kernel.run("alter function kernel.lock_lease reset lock_timeout")
    yield
    assert kernel.replay() == kernel.snapshot()


def test_a_turn_completes_with_its_reply_and_its_usage(kernel):
    usage = {"input": 1, "cache_write": 2, "cache_read": 3, "output": 4}
    assert kernel.calling().finish_call(text("hi"), usage=usage) is False
    assert kernel.turn().state == "completed"
    assert kernel.value("select kj.reply(%s)", kernel.turn().id) == "hi"
    assert [(b.author, b.role) for b in kernel.blocks()] == [("hajime", "user"), ("coder", "model")]
    sql = "select state, input_tokens, cache_write_tokens, cache_read_tokens, output_tokens from kj.model_calls"
    assert kernel.rows(sql) == [("done", 1, 2, 3, 4)]
    assert kernel.rows("select * from kj.jobs") == []


def test_two_racing_prompts_share_one_turn(kernel):
    first, second = kernel.race(lambda one: one.drive("a"), lambda other: other.drive("b"))
    assert first == second
    assert kernel.contents() == ["a", "b"]


def test_a_prompt_that_waited_on_a_turns_end_gets_a_new_turn(kernel):
    held = kernel.calling()
    kernel.race(lambda _: held.finish_call(text("done")), lambda other: other.drive("more"))
    assert kernel.column("select state from kj.turns order by id") == ["completed", "queued"]


def test_a_turn_does_not_end_with_a_note_unanswered(kernel):
    held = kernel.calling()
    _, goes_on = kernel.race(lambda one: one.say("also"), lambda other: held.on(other).finish_call(text("done")))
    assert goes_on
    assert [entry["content"] for entry in held.sent(held.next_step())["entries"]] == ["go", "done", "also"]
    assert held.finish_call(text("and that")) is False


def test_a_note_never_splits_a_round(kernel):
    held = kernel.calling()
    kernel.say("early")
    block = held.append("reply")
    kernel.say("late")
    held.finish_call(text("reply", block), shell_call("touch x"))
    kernel.run("select kj.deny(%s)", held.raise_ask())
    assert [b.kind if b.role != "user" else b.content for b in kernel.blocks()] == [
        *("go", "text", "tool_call", "tool_result", "early", "late")
    ]


@pytest.mark.parametrize("prompt", ["", " \n", None])
def test_an_empty_prompt_is_refused(kernel, prompt):
    with refused("KJ503"):
        kernel.drive(prompt)
    with refused("KJ502"):
        kernel.turn()


def test_a_turn_with_no_model_fails_and_says_how_to_get_one(kernel):
    kernel.create("bare", model=None)
    kernel.drive(context="bare")
    assert kernel.claim().next_step() is None
    assert "ANTHROPIC_API_KEY" in kernel.turn("bare").hint
    assert kernel.blocks("bare")[-1].kind == "error"


def test_a_retry_holds_no_worker_and_honours_retry_after(kernel):
    held = kernel.calling()
    held.append("half")
    assert held.fail_call(retry_after=timedelta(minutes=5)) == timedelta(minutes=5)
    assert kernel.turn().state == "queued"
    kernel.set_clock_ahead("4 minutes")
    assert kernel.claims() == []
    kernel.set_clock_ahead("6 minutes")
    again = kernel.claim()
    assert [entry["content"] for entry in again.sent(again.next_step())["entries"]] == ["go"]
    again.finish_call(text("whole"))
    assert [(b.status, b.content) for b in kernel.blocks()[1:]] == [("error", "half"), ("done", "whole")]


@pytest.mark.parametrize(("fault", "attempts"), [("permanent", 1), ("unreachable", 5), ("transient", 10)])
def test_retries_back_off_and_then_give_up(kernel, fault, attempts):
    held, delays = kernel.calling(), []
    while delay := held.fail_call(fault):
        delays.append(delay.total_seconds())
        kernel.set_clock_ahead(f"{len(delays)} minutes")
        (held := kernel.claim()).next_step()
    assert delays[:6] == sorted(delays[:6]) and all(delay < 38 for delay in delays)
    assert kernel.column("select state from kj.model_calls") == ["failed"] * attempts
    assert (kernel.turn().state, kernel.blocks()[-1].kind) == ("failed", "error")
    assert kernel.calling().finish_call(text("fine")) is False
    assert kernel.turn().state == "completed"


def test_a_takeover_sends_the_same_request_into_new_blocks(kernel):
    dead = kernel.calling()
    dead.append("half")
    kernel.set_clock_ahead("1 minute")
    assert kernel.claim().next_step() == dead.began | {"id": dead.began["id"] + 1, "failures": 1}
    assert kernel.column("select state from kj.model_calls order by id") == ["abandoned", "running"]
    assert kernel.blocks()[-1].status == "error"


def test_a_turn_that_keeps_killing_workers_fails(kernel):
    kernel.calling()
    for minute in range(1, 11):
        kernel.set_clock_ahead(f"{minute} minutes")
        kernel.claim().next_step()
    assert kernel.turn().state == "failed"


def test_an_interrupt_that_wins_the_lock_shuts_the_worker_out(kernel):
    held = kernel.calling()
    block = held.append("half")
    with refused("KJ501"):
        kernel.race(
            lambda one: one.run("select kj.interrupt('main')"),
            lambda other: held.on(other).finish_call(text("all", block)),
        )
    assert (kernel.turn().state, kernel.blocks()[-1].status) == ("cancelled", "error")


def test_an_interrupt_that_loses_the_lock_changes_nothing(kernel):
    held = kernel.calling()
    with refused("KJ504"):
        kernel.race(lambda _: held.finish_call(text("all")), lambda other: other.run("select kj.interrupt('main')"))
    assert kernel.turn().state == "completed"


def test_a_soft_interrupt_keeps_the_reply_and_runs_none_of_its_calls(kernel):
    held = kernel.calling()
    kernel.run("select kj.interrupt('main', soft => true)")
    held.finish_call(text("kept"), shell_call("touch x"))
    assert held.next_step() is None
    assert kernel.turn().state == "cancelled"
    assert [block.status for block in kernel.blocks()] == ["done", "done", "error", "error"]
    assert "Nothing ran" in kernel.contents()[-1]


def test_a_conversation_is_extended_until_its_tools_or_model_change(kernel):
    def play(tool="{}"):
        kernel.run("select kj_worker.offer_tools('{shell}', %s)", [tool])
        kernel.drive()
        held = kernel.claim()
        step = held.next_step()
        held.finish_call(text("ok"))
        return step["conversation"], step["length"]

    assert [play(), play(), play("{ }")] == [(1, 1), (1, 3), (2, 5)]
    kernel.run("select kj.set_context('main', 'fake/other')")
    assert play("{ }") == (3, 7)


def test_a_past_request_outlives_an_edit_and_a_rename(kernel):
    held = kernel.calling("original")
    sent = held.sent()
    held.finish_call(text("ok"))
    kernel.run("select kernel.revise_block(1, %s, 1, 'edited')", kernel.blocks()[0].id)
    kernel.run("select kj.rename_character('hajime', 'other')")
    assert kernel.calling().sent()["entries"][0] == sent["entries"][0]
    assert held.sent() == sent


def test_a_context_with_no_folder_is_offered_no_tools(kernel):
    kernel.create("log", cwd=None)
    assert kernel.calling(context="log").sent()["tools"] == []
