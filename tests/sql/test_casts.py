from datetime import timedelta

import pytest
from psycopg.types.json import Jsonb

from tests.support.kernel import refused, text
from tests.support.nowhere import NOWHERE


@pytest.fixture(autouse=True)
def backends(kernel):
    for name in "ab":
        kernel.run(f"select kj.set_backend(%s, 'openai', '{NOWHERE}', 'FIRST')", name)
    kernel.create(model=None)


def playing(kernel, context="main"):
    return kernel.row("select model, model_source from kj.context(%s), kj.readout(%s)", context, context)


def test_a_context_comes_before_its_cast_and_that_before_the_default(kernel):
    assert playing(kernel) == (None, None)
    kernel.run("select kj.set_default_model('a/default')")
    assert playing(kernel) == ("a/default", "default")
    kernel.run("select kj.set_cast('coder', 'b/cast'), kj.set_cast('director', 'b/other') as other")
    assert playing(kernel) == ("b/cast", "cast")
    kernel.run("select kj.set_context('main', 'a/own')")
    assert playing(kernel) == ("a/own", "context")
    kernel.run("select kj.clear_cast('coder')")
    assert kernel.row("select model, source from kj.casts where role = 'coder'") == ("a/default", "default")


@pytest.mark.parametrize(
    "choice", ["set_default_model('fast')", "set_cast('coder', 'fast')", "set_context('main', 'fast')"]
)
def test_whatever_names_an_alias_follows_it_and_keeps_it_from_being_removed(kernel, choice):
    kernel.run(f"select kj.set_alias('fast', 'a/one'), kj.{choice}")
    kernel.fork()
    kernel.run("select kj.set_alias('fast', 'b/two')")
    assert playing(kernel)[0] == playing(kernel, "child")[0] == "b/two"
    with refused("KJC02"):
        kernel.run("select kj.remove_alias('fast')")


@pytest.mark.parametrize(
    "use",
    [
        "set_default_model('a/m')",
        "set_cast('scribe', 'a/m')",
        "set_alias('fast', 'a/m')",
        "set_context('main', 'a/m')",
        "set_backend('c', 'openai', fallback => 'a/m')",
    ],
)
def test_a_backend_in_use_cannot_be_removed(kernel, use):
    kernel.run(f"select kj.{use}")
    with refused("KJC02"):
        kernel.run("select kj.remove_backend('a')")


def test_removal_waits_for_whoever_is_choosing_the_backend(kernel):
    with refused("KJC02"):
        kernel.race(
            lambda one: one.run("select kj.set_cast('coder', 'a/m')"),
            lambda other: other.run("select kj.remove_backend('a')"),
        )


def test_a_backend_that_is_being_removed_cannot_be_chosen(kernel):
    with refused("KJ209"):
        kernel.race(
            lambda one: one.run("select kj.remove_backend('a')"),
            lambda other: other.run("select kj.set_cast('coder', 'a/m')"),
        )


def test_a_removed_backend_keeps_its_history_and_is_never_replaced_by_the_default(kernel):
    kernel.run("select kj.set_default_model('b/m'), kj.set_context('main', 'a/m')")
    kernel.play("hello")
    kernel.run("select kj.archive_context('main')")
    kernel.run("select kj.remove_backend('a')")
    assert kernel.column("select backend from kj.model_calls") == ["a"]
    kernel.run("select kj.promote('main')")
    kernel.drive()
    assert kernel.claim().next_step() is None
    assert "no model" in kernel.turn().error


@pytest.mark.parametrize(
    ("call", "code"),
    [
        ("set_cast('codr', 'a/m')", "KJ306"),
        ("set_cast('coder', 'c/m')", "KJ209"),
        ("set_cast('coder', 'nickname')", "KJ208"),
        ("set_cast('coder', effort => 'lots')", "KJC07"),
        ("set_cast('coder', max_steps => 0)", "KJC08"),
        ("set_cast('coder', extra => '[]')", "KJC09"),
        ("""set_cast('coder', extra => '{"max_tokens": 1}')""", "KJC09"),
        ("set_alias('a/b', 'a/m')", "KJC05"),
        ("set_alias('fast', null)", "KJ208"),
        ("remove_alias('fast')", "KJC06"),
        ("set_model('a/m', input_price => 1)", "KJC03"),
        ("set_model('a/m', input_price => 1, output_price => -1)", "KJC03"),
        ("set_model('a/m', input_price => 'nan', output_price => 1)", "KJC03"),
        ("forget_model('a/m')", "KJC04"),
        ("set_backend('c', 'openai', spare_keys => '{B}')", "KJC01"),
        ("set_backend('c', 'openai', api_key_env => 'A', spare_keys => '{sk-secret}')", "KJ203"),
        ("usage('moon')", "KJC12"),
    ],
)
def test_bad_settings_are_refused(kernel, call, code):
    with refused(code):
        kernel.run(f"select kj.{call}")


@pytest.mark.parametrize(
    "call", ["set_cast('coder', max_steps => 9999)", "clear_cast('coder')", "set_model('a/m', null, null, 0, 0)"]
)
def test_a_model_cannot_recast_or_reprice(kernel, call):
    with refused("KJ319"), kernel.acting():
        kernel.run(f"select kj.{call}")


def test_a_model_cannot_recast_by_moving_an_alias(kernel):
    kernel.run("select kj.set_alias('fast', 'a/m'), kj.set_cast('scorer', 'fast')")
    with refused("KJ319"), kernel.acting():
        kernel.run("select kj.set_alias('fast', 'b/lenient')")


def test_settings_cast_with_a_model_stay_with_that_model(kernel):
    kernel.run("select kj.set_cast('coder', 'a/m', 'high', 777), kj.set_model('b/m', sees_images => false)")
    held = kernel.calling()
    assert (held.began["options"], held.began["backend"]["max_tokens"]) == ({"effort": "high"}, 777)
    held.finish_call(text("ok"))
    kernel.run("select kj.set_context('main', 'b/m')")
    began = kernel.calling().began
    assert (began["options"], began["backend"]["max_tokens"]) == ({"images": False}, 32000)
    assert kernel.value("select kj.request('main', 1)")["options"] == {"effort": "high"}


def test_a_summary_is_written_by_its_sources_model_unless_the_scribe_is_cast(kernel):
    kernel.run("select kj.set_default_model('b/default'), kj.set_cast('coder', 'a/private')")
    kernel.play("hello")
    assert playing(kernel, str(kernel.value("select kj.compact('main', 'one')")))[0] == "a/private"
    kernel.run("select kj.set_cast('scribe', 'b/cheap')")
    assert playing(kernel, str(kernel.value("select kj.compact('main', 'two')")))[0] == "b/cheap"


def test_a_turn_ends_at_its_limit_of_steps(kernel):
    kernel.run("select kj.set_cast('coder', 'a/m', max_steps => 2)")
    held = kernel.calling()
    for _ in range(2):
        kernel.drive("and another thing")
        assert held.finish_call(text("ok"))
        step = held.next_step()
    assert step is None and "limit of 2 steps" in kernel.turn().error
    assert kernel.play("go on")[-1] == "go on"


def test_a_hosted_model_is_looked_up_before_its_first_call_and_the_operator_has_the_last_word(kernel):
    kernel.run("select kj.set_backend('hosted', 'openai'), kj.set_default_model('hosted/m')")
    kernel.run("select kj.set_model('hosted/m', max_tokens => 5)")
    kernel.drive()
    held = kernel.claim()
    assert held.next_step()["step"] == "look_up"
    listing = {"context_window": 64000, "input_price": "1", "output_price": "2", "cache_read_price": "0.1"}
    kernel.run("select kj_worker.list_model('hosted/m', %s)", Jsonb(listing))
    assert held.next_step()["backend"]["kind"] == "responses"
    facts = "select context_window, max_tokens, input_price, cache_read_price::float, priced_by from kj.models"
    assert kernel.row(facts) == (64000, 5, 1, 0.1, "catalogue")
    kernel.run("select kj.set_model('hosted/m', input_price => 3, output_price => 4)")
    assert kernel.row(facts) == (64000, 5, 3, 3, "operator")


class TestKeys:
    @pytest.fixture(autouse=True)
    def keys(self, kernel, backends):
        kernel.run(
            f"select kj.set_backend('a', 'openai', '{NOWHERE}', 'FIRST', spare_keys => '{{/second}}',"
            " fallback => 'b/spare'), kj.set_default_model('a/m')"
        )

    @staticmethod
    def line(step):
        backend = step["backend"]
        return backend["name"], backend.get("api_key_env") or backend["api_key_file"]

    @staticmethod
    def switches(kernel):
        return [block.content for block in kernel.blocks() if block.kind == "notification"]

    def test_a_limited_key_gives_way_to_the_next_and_then_to_the_fallback(self, kernel):
        held, hour = kernel.calling(), timedelta(hours=1)
        lines = [self.line(held.began)]
        for _ in range(2):
            assert held.fail_call("limited", hour) == timedelta(0)
            held = kernel.claim()
            lines.append(self.line(step := held.next_step()))
        assert lines == [("a", "FIRST"), ("a", "/second"), ("b", "FIRST")]
        assert self.switches(kernel) == [
            "Switched to a/m, with the key in /second: it broke",
            "Switched to b/spare, the fallback, with the key in FIRST: it broke",
        ]
        assert [entry["content"] for entry in held.sent(step)["entries"]] == ["go"]
        assert held.fail_call("limited", hour) is None

    def test_a_cooling_key_is_passed_over_by_every_context(self, kernel):
        kernel.calling().fail_call("limited", timedelta(minutes=5))
        kernel.run("select kj.interrupt('main')")
        kernel.create("other", model=None)
        assert self.line(kernel.calling(context="other").began) == ("a", "/second")
        assert kernel.column("select cooling_keys from kj.backends order by name") == [["FIRST"], []]

    def test_with_every_key_cooling_a_turn_waits_and_makes_no_call(self, kernel):
        kernel.run(f"select kj.set_backend('a', 'openai', '{NOWHERE}', 'FIRST')")
        assert timedelta(seconds=59) < kernel.calling().fail_call("limited", timedelta(minutes=1))
        kernel.drive(context=kernel.create("other", model=None))
        assert kernel.claim().next_step() is None
        assert kernel.turn("other").state == "queued" and kernel.claims() == []
        kernel.set_clock_ahead("61 seconds")
        assert [held.next_step()["step"] for held in kernel.claims()] == ["call", "call"]

    def test_a_key_that_got_its_credit_back_does_not_sit_out_the_end_of_its_hour(self, kernel):
        kernel.run(f"select kj.set_backend('a', 'openai', '{NOWHERE}', 'FIRST')")
        assert kernel.calling().fail_call("limited", timedelta(hours=1)) is None
        kernel.play("there is credit again")
        kernel.set_clock_ahead("55 minutes")
        kernel.drive()
        assert kernel.claim().next_step()["step"] == "call"

    def test_the_fallback_plays_after_a_third_outage_until_its_turn_ends(self, kernel):
        held, lines = kernel.calling(), []
        for seconds in (3, 6, 9):
            held.fail_call("unreachable")
            kernel.set_clock_ahead(f"{seconds} seconds")
            held = kernel.claim()
            lines.append(self.line(held.next_step())[0])
        assert lines == ["a", "a", "b"]
        kernel.set_clock_ahead("2 minutes")
        kernel.drive("more")
        held.finish_call(text("ok"))
        assert self.line(held.next_step())[0] == "b"
        held.finish_call(text("ok"))
        assert self.line(kernel.calling().began)[0] == "a"
        assert self.switches(kernel)[-1] == "Switched to a/m, with the key in FIRST."

    def test_a_rejected_key_is_not_papered_over(self, kernel):
        assert kernel.calling().fail_call("permanent") is None

    def test_a_check_tries_each_key_once(self, kernel):
        kernel.run("select kj.check_model('a/m')")
        checks = kernel.claims()
        assert sorted(self.line(held.next_step()) for held in checks) == [("a", "/second"), ("a", "FIRST")]
        assert [held.fail_call("limited") for held in checks] == [None, None]

    def test_no_sandbox_shows_a_spare_key(self, kernel):
        assert kernel.value("select kernel.key_files()") == ["/second"]


def test_a_bound_role_reads_every_view_that_resolves_a_model(kernel):
    kernel.run("select kj.set_alias('fast', 'a/m'), kj.set_default_model('fast'), kj.set_budget('main', 100000)")
    kernel.asking()
    kernel.run("select kj.bind_role('guest', 'hajime')")
    guest = kernel.another(kernel.url.replace("owner@", "guest@"))
    for view in ("contexts", "backends", "aliases", "casts", "asks", "budgets", "usage_by_day"):
        assert guest.rows(f"select * from kj.{view}")
    with refused("42501"):
        guest.run("select kernel.max_steps('coder')")
