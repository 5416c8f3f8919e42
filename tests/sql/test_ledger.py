import pytest
from psycopg.types.json import Jsonb

from tests.support.kernel import refused, shell_call, text


@pytest.fixture(autouse=True)
def main(kernel):
    kernel.create()
    kernel.run("alter function kernel.lock_lease reset lock_timeout")
    yield
    assert kernel.replay() == kernel.snapshot()


def allowed(kernel, *commands):
    ask = kernel.asking(*commands)
    kernel.run("select kj.allow(%s)", ask)
    held = kernel.claim()
    assert held.next_step()["ask"] == ask
    return ask, held


def test_a_waiting_turn_has_no_job_and_its_answer_commits_with_one(kernel):
    ask = kernel.asking("make")
    assert (kernel.turn().state, kernel.rows("select * from kj.jobs")) == ("waiting", [])
    assert kernel.rows("select source, requester, performer, reviewer from kj.pending_asks()") == [
        ("make", "hajime", "coder", "hajime")
    ]
    with kernel.connection.transaction(force_rollback=True):
        kernel.run("select kj.allow(%s)", ask)
    assert kernel.claims() == []
    kernel.run("select kj.allow(%s)", ask[:6])
    assert kernel.rows("select * from kj.pending_asks()") == []
    assert kernel.claim().next_step()["source"] == "make"


@pytest.mark.parametrize("first", ["allow", "deny"])
@pytest.mark.parametrize("second", ["allow", "deny"])
def test_of_two_racing_answers_the_second_is_refused(kernel, first, second):
    ask = kernel.asking()
    with refused("KJ603"):
        kernel.race(
            lambda one: one.run(f"select kj.{first}(%s)", ask), lambda other: other.run(f"select kj.{second}(%s)", ask)
        )
    assert kernel.ask(ask).state == {"allow": "allowed", "deny": "denied"}[first]
    assert kernel.value("select count(*) from kj.jobs") == 1


def test_an_interrupt_voids_an_ask_even_as_it_is_being_answered(kernel):
    ask = kernel.asking()
    with refused("KJ603"):
        kernel.race(
            lambda one: one.run("select kj.interrupt('main')"), lambda other: other.run("select kj.allow(%s)", ask)
        )
    assert kernel.ask(ask).state == "void"
    assert kernel.claims() == []


def test_a_result_sent_again_leaves_no_model_call_running_unseen(kernel):
    ask, held = allowed(kernel, "make")
    kernel.run("select kj.set_budget('main', 1000000)")
    sql = "select kj_worker.go_on(%s, %s, kj_worker.finish_action(%s, %s, %s, 0, 'made'), true)"
    lease = kernel.row("select context_id, fence from kernel.job")
    # The first answer is lost on its way to the worker.
    assert [kernel.value(sql, *lease, *lease, ask)["step"] for _ in range(2)] == ["call", "call"]
    held.finish_call(text("Done."))
    assert kernel.column("select state from kj.model_calls order by id") == ["done", "abandoned", "done"]
    assert kernel.value("select held_tokens from kj.budgets") == 0


def test_an_approval_overtaken_by_an_interrupt_is_never_redeemed(kernel):
    ask = kernel.asking()
    kernel.race(lambda one: one.run("select kj.allow(%s)", ask), lambda other: other.run("select kj.interrupt('main')"))
    assert "Nothing ran" in kernel.contents()[-1]
    with refused("KJ605"):
        kernel.calling().redeem(ask)


def test_of_two_racing_redemptions_the_second_is_refused(kernel):
    ask, held = allowed(kernel)
    with refused("KJ605"):
        kernel.race(lambda _: held.redeem(ask), lambda other: held.on(other).redeem(ask))


def test_the_tables_alone_refuse_a_second_or_an_unapproved_redemption(kernel):
    insert = "insert into kernel.redemption values (%s, 'allowed', 1, gen_random_uuid(), now())"
    ask, held = allowed(kernel, "one", "two")
    held.redeem(ask)
    with refused("23505"):
        kernel.run(insert, ask)
    held.call("finish_action", ask, 0, "")
    second = held.raise_ask()
    kernel.run("select kj.deny(%s)", second)
    with refused("23503"):
        kernel.run(insert, second)


def test_a_denial_gives_the_model_a_receipt_with_the_reason(kernel):
    ask = kernel.asking()
    kernel.run("select kj.deny(%s, 'not on a Friday')", ask)
    assert kernel.contents()[-1] == "[Nothing ran: hajime denied it: not on a Friday]"
    held = kernel.claim()
    with refused("KJ605"):
        held.redeem(ask)
    assert held.next_step()["step"] == "call"


def test_each_call_has_its_own_ask_and_a_result_may_be_sent_twice(kernel):
    first, held = allowed(kernel, "one", "two")
    held.redeem(first)
    for _ in range(2):
        held.call("finish_action", first, 3, "output")
    assert (kernel.ask(first).outcome, kernel.ask(first).exit_code) == ("failed", 3)
    kernel.run("select kj.allow(%s)", held.raise_ask())
    assert kernel.claim().next_step()["source"] == "two"


def test_a_takeover_before_the_redemption_runs_the_action(kernel):
    ask, _ = allowed(kernel)
    kernel.set_clock_ahead("1 minute")
    assert kernel.claim().next_step()["ask"] == ask


def test_a_takeover_after_the_redemption_reports_unknown_and_keeps_the_output(kernel):
    ask, dead = allowed(kernel)
    dead.append("so far", dead.redeem(ask))
    kernel.set_clock_ahead("1 minute")
    heir = kernel.claim()
    assert heir.job["stray"]["pid"] == 1
    assert heir.next_step()["step"] == "call"
    assert kernel.ask(ask).outcome == "unknown"
    assert kernel.contents()[-1].startswith("so far\n[Outcome unknown")


def test_an_interrupted_actions_process_is_handed_to_a_worker(kernel):
    ask, held = allowed(kernel)
    held.redeem(ask)
    kernel.run("select kj.interrupt('main')")
    heir = kernel.claim()
    assert heir.job["stray"] and heir.next_step() is None
    assert (kernel.turn().state, kernel.rows("select * from kj.jobs")) == ("cancelled", [])


def test_what_runs_is_what_was_asked_though_the_block_and_folder_change(kernel):
    ask = kernel.asking("harmless")
    kernel.run("""select kernel.revise_block(1, %s, 1, '{"command": "harmful"}')""", kernel.ask(ask).call_block_id)
    kernel.run("select kj.set_context('main', cwd => '/elsewhere'), kj.allow(%s)", ask)
    [held] = kernel.skip_rc()
    step = held.next_step()
    assert (step["source"], step["cwd"]) == ("harmless", "/project")


def test_a_performer_cannot_answer_its_own_ask(kernel, stranger):
    ask = kernel.asking()
    kernel.run("insert into kernel.login select 'guest', id, false from kernel.character where name = 'coder'")
    for answer in ("allow", "deny"):
        with refused("KJ604"):
            stranger.run(f"select kj.{answer}(%s)", ask)


def test_a_performer_who_is_the_reviewer_raises_no_ask(kernel):
    kernel.create("own", performer="hajime")
    assert kernel.ask(kernel.asking(context="own")).state == "undecided"
    assert "could not decide: its reviewer would be nobody, since hajime is the performer" in kernel.contents("own")[-1]


def test_a_soft_interrupt_just_before_an_ask_is_not_lost(kernel):
    held = kernel.calling()
    held.finish_call(shell_call("touch x"))
    step = held.next_step()
    kernel.run("select kj.interrupt('main', soft => true)")
    assert held.review(step, "touch x") is True
    assert held.next_step() is None
    assert kernel.turn().state == "cancelled"


def test_an_ask_is_never_guessed_from_too_little(kernel):
    ask = kernel.asking()
    for ref in ("", ask[:3], "%%%%", None):
        with refused("KJ601"):
            kernel.run("select kj.allow(%s)", ref)
    kernel.run(
        """insert into kernel.ask
        select %s, turn_id, 1, 1, 3, 1, '', now(), '', '', '', '{}', '{}', false, '', '[]', '' from kernel.ask""",
        ask[:9] + "0000-" * 3 + "0" * 12,
    )
    with refused("KJ602"):
        kernel.run("select kj.allow(%s)", ask[:8])


def test_every_process_of_reads_that_ran_together_is_handed_to_the_heir(kernel):
    held = kernel.calling()
    held.finish_call(shell_call("ls"), shell_call("pwd"))
    first = held.next_step()
    reading = {"statements": [{"text": "ls", "effect": "read", "words": ["ls"], "pass": "read"}], "variables": {}}
    blocks = [first["block"], first["later"][0]["block"]]
    planned = [{"block": block, "tool": "shell", "source": "ls", "options": {}, "plan": reading} for block in blocks]
    admit = "select kj_worker.admit_reads(%s, %s, '/project', %s, '[]')"
    for pid, step in enumerate(kernel.column(admit, *held.lease, Jsonb(planned))):
        held.call("redeem", step["ask"], Jsonb({"pid": pid}), None)
    kernel.set_clock_ahead("1 minute")
    heir = kernel.claim()
    assert {each["pid"] for each in [heir.job["stray"], *heir.job["more_strays"]]} == {0, 1}
    assert heir.next_step()["step"] == "call"
    assert kernel.column("select outcome from kj.asks") == ["unknown", "unknown"]


def test_a_call_that_has_run_keeps_its_one_body(kernel):
    ask, held = allowed(kernel, "touch x")
    held.redeem(ask)
    held.call("finish_action", ask, 0, "made")
    assert [block.status for block in kernel.blocks() if block.kind == "tool_call"] == ["done"]
    assert kernel.value("select count(*) from kernel.body where content like '%touch x%'") == 1
