from decimal import Decimal

import pytest

from tests.support.kernel import refused, shell_call, text

USED = {"input": 1000, "cache_write": 2000, "cache_read": 7000, "output": 500}
COST = Decimal("0.0201")


@pytest.fixture(autouse=True)
def main(kernel):
    kernel.create()


def price(kernel):
    kernel.run("select kj.set_model('fake/model', null, null, 3, 15, 3.75, 0.3)")


def spend(kernel, context="main", usage=USED):
    kernel.calling(context=context).finish_call(text("ok"), usage=usage)


def next_call(kernel, context="main"):
    kernel.drive(context=context)
    held = kernel.claim()
    held.began = held.next_step()
    return held


def budget(kernel):
    return kernel.row("select * from kj.budgets where context = 'main'")


def test_usage_is_summed_each_way(kernel):
    price(kernel)
    spend(kernel)
    spend(kernel, kernel.fork())
    kernel.set_clock_ahead("1 day")
    spend(kernel, kernel.fork("grandchild", "child"))

    def costs(view):
        return {name: cost / COST for name, cost in kernel.rows(f"select name, cost from kj.{view}")}

    assert costs("usage_by_context") == {"main": 1, "child": 1, "grandchild": 1}
    assert costs("usage_by_subtree") == {"main": 3, "child": 2, "grandchild": 1}
    assert costs("usage('subtree', 'child')") == {"child": 2, "grandchild": 1}
    assert costs("usage_by_character") == {"coder": 3}
    assert list(costs("usage_by_day").values()) == [2, 1]
    assert costs("usage('total', since => now() + '1 hour')") == {None: 1}
    assert kernel.row("select tokens, cache_share, window_used from kj.readout('main')") == (
        10500,
        Decimal("0.7"),
        10500,
    )


def test_an_unknown_price_is_unknown_until_it_is_given_and_a_known_cost_never_changes(kernel):
    spend(kernel)
    assert kernel.row("select cost, unpriced_calls from kj.usage()") == (None, 1)
    price(kernel)
    kernel.run("select kj.set_model('fake/model', input_price => 300, output_price => 1500)")
    assert kernel.value("select cost from kj.usage()") == COST


def test_a_refused_call_is_free_but_an_interrupted_one_is_unknown(kernel):
    price(kernel)
    spend(kernel)
    kernel.calling().fail_call("permanent")
    assert kernel.value("select cost from kj.usage()") == COST
    kernel.calling()
    kernel.run("select kj.interrupt('main')")
    assert kernel.row("select cost, known_cost, unpriced_calls from kj.usage()") == (None, COST, 1)


def test_an_ask_that_outlives_the_cache_says_what_resuming_costs(kernel):
    price(kernel)
    held = kernel.calling()
    held.finish_call(shell_call("touch x"), usage=USED)
    ask = held.raise_ask()
    assert kernel.ask(ask).resume_tokens is None
    kernel.set_clock_ahead("6 minutes")
    assert (kernel.ask(ask).resume_tokens, kernel.ask(ask).resume_cost) == (10500, Decimal("0.039375"))
    kernel.run("select kj.deny(%s)", ask)
    assert kernel.ask(ask).resume_tokens is None


@pytest.mark.parametrize("limit", ["tokens => 15000", "money => 0.05"])
def test_a_budget_counts_the_whole_subtree_and_stops_it(kernel, limit):
    price(kernel)
    kernel.run(f"select kj.set_budget('main', {limit})")
    kernel.fork("grandchild", kernel.fork())
    spend(kernel, "grandchild")
    assert (budget(kernel).spent_tokens, budget(kernel).spent_money) == (10500, COST)
    assert next_call(kernel, "grandchild").began is None
    assert kernel.turn("grandchild").is_over_budget and "the budget of main" in kernel.turn("grandchild").error
    kernel.run("select kj.set_budget('main', 1000000, 10)")
    assert next_call(kernel, "grandchild").began["step"] == "call"
    assert budget(kernel).spent_tokens == 10500


def test_a_reply_is_limited_to_what_the_tightest_budget_has_left(kernel):
    kernel.run("select kj.set_budget('main', 5000), kj.set_budget(%s, 1000000) as child", kernel.fork())
    assert 4000 < next_call(kernel, "child").began["backend"]["max_tokens"] < 5000
    assert kernel.column("select held_tokens from kj.budgets") == [5000, 5000]


@pytest.mark.parametrize("limit", ["tokens => 20000", "money => 0.02"])
def test_a_call_waits_for_what_another_holds_even_if_both_begin_at_once(kernel, limit):
    kernel.run("select kj.set_model('fake/model', input_price => 1, output_price => 1)")
    kernel.run(f"select kj.set_budget('main', {limit})")
    for child in [kernel.fork("one"), kernel.fork("two")]:
        kernel.drive(context=child)
    # A worker commits this before it begins a call, so it must not be part of the open transaction.
    kernel.run("""select kj_worker.list_model('fake/model', '{"server": "silent"}')""")
    first, second = kernel.claims()
    rival = kernel.another()
    with kernel.connection.transaction():
        assert first.next_step()["step"] == "call"
        with refused("55P03"):
            second.on(rival).next_step()
    assert second.next_step() is None
    assert kernel.column("select state from kj.turns") == ["running", "running"]
    first.finish_call(text("ok"), usage=USED)
    kernel.set_clock_ahead("1 second")
    assert 8000 < kernel.claim().next_step()["backend"]["max_tokens"] < 9500


def test_an_open_transaction_that_ended_one_call_stalls_no_other(kernel):
    kernel.run("select kj.set_budget('main', 1000000)")
    kernel.fork()
    kernel.calling()
    psql = kernel.another()
    with psql.connection.transaction():
        psql.run("select kj.interrupt('main')")
        assert next_call(kernel, "child").began["step"] == "call"


def test_a_budget_in_money_refuses_a_model_with_no_price(kernel):
    kernel.run("select kj.set_budget('main', money => 100)")
    assert next_call(kernel).began is None
    assert "price of fake/model is unknown" in kernel.turn().error


@pytest.mark.parametrize("is_interrupted", [True, False])
def test_a_call_that_reports_no_usage_is_still_charged(kernel, is_interrupted):
    price(kernel)
    kernel.run("select kj.set_budget('main', 100000)")
    held = kernel.calling("x" * 3000)
    block = held.append("y" * 6000)
    kernel.run("select kj.interrupt('main')") if is_interrupted else held.finish_call(text("y" * 6000, block))
    assert 3000 < budget(kernel).spent_tokens < 4000 and budget(kernel).held_tokens == 0
    assert budget(kernel).spent_money > Decimal("0.033")


def test_a_refused_call_gives_back_what_it_held(kernel):
    kernel.run("select kj.set_budget('main', 100000)")
    kernel.calling().fail_call("permanent")
    assert (budget(kernel).spent_tokens, budget(kernel).held_tokens) == (0, 0)


def test_a_reset_starts_the_count_again(kernel):
    kernel.run("select kj.set_budget('main', 100000)")
    spend(kernel)
    spend(kernel)
    assert budget(kernel).spent_tokens == 21000
    assert kernel.row("select tokens, spent_tokens from kj.set_budget('main', reset => true)") == (100000, 0)


@pytest.mark.parametrize(
    "call",
    [
        "set_budget('main', 2000)",
        "set_budget('main', reset => true)",
        "remove_budget('main')",
        "move_context('child', null)",
    ],
)
def test_a_model_can_tighten_a_budget_but_never_loosen_one(kernel, call):
    kernel.fork()
    with kernel.acting():
        kernel.run("select kj.set_budget('main', 5000)")
        kernel.run("select kj.set_budget('main', 1000, 1)")
    with refused("KJ319"), kernel.acting():
        kernel.run(f"select kj.{call}")


@pytest.mark.parametrize("call", ["set_budget('main', 2000)", "remove_budget('main')", "set_cast('scorer', 'fake/m')"])
def test_a_model_with_a_token_of_its_own_loosens_nothing_either(kernel, call):
    kernel.run("select kj.set_budget('main', 1000)")
    token = kernel.value("select token from kj.add_key('coder')")
    with refused("KJC13"), kernel.connection.transaction():
        kernel.run("select kj_worker.act_with_token(%s)", token)
        kernel.run(f"select kj.{call}")


def test_a_model_pays_for_the_summary_that_it_pulls_from_elsewhere(kernel):
    kernel.create("other")
    kernel.play("something to tell", context="other")
    kernel.run("select kj.set_budget('main', 100000)")
    with kernel.acting():
        kernel.run("select kj.pull_drift('main', 'other')")
    [scribe] = kernel.skip_rc()
    scribe.next_step()
    scribe.finish_call(text("in short"), usage=USED)
    assert budget(kernel).spent_tokens == 10500
    assert kernel.column("select source from kj.summaries") == ["other"]


@pytest.mark.parametrize(
    ("call", "code"),
    [
        ("set_budget('main')", "KJC10"),
        ("set_budget('main', -1)", "KJC10"),
        ("set_budget('main', money => 'nan')", "KJC10"),
        ("remove_budget('main')", "KJC11"),
    ],
)
def test_a_bad_budget_is_refused(kernel, call, code):
    with refused(code):
        kernel.run(f"select kj.{call}")
