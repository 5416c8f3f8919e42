import pytest
from psycopg.types.json import Jsonb

from tests.support.kernel import text
from tests.support.nowhere import NOWHERE


@pytest.fixture(autouse=True)
def context(kernel):
    kernel.create()


def tell(kernel, server="own", **facts):
    kernel.run("select kj_worker.list_model('fake/model', %s)", Jsonb({"server": server, **facts}))


def limits(kernel):
    return kernel.row("select context_window, max_tokens from kernel.casting")


def test_a_server_narrows_the_backends_limits_but_not_those_given_for_the_model(kernel):
    tell(kernel, context_window=8192, max_tokens=1000)
    assert limits(kernel) == (8192, 1000)
    kernel.run(f"select kj.set_backend('fake', 'anthropic', '{NOWHERE}', context_window => 4000)")
    assert limits(kernel) == (4000, 32000)
    tell(kernel, context_window=8192, max_tokens=1000)
    assert limits(kernel) == (4000, 1000)
    kernel.run("select kj.set_model('fake/model', 16000, 2000)")
    assert limits(kernel) == (16000, 2000)


@pytest.mark.parametrize("server", ["down", "silent"])
def test_a_server_that_says_nothing_describes_no_model_and_takes_nothing_back(kernel, server):
    tell(kernel, server)
    assert kernel.rows("select from kj.models") == []
    tell(kernel, context_window=8192)
    tell(kernel, server)
    assert limits(kernel)[0] == 8192


@pytest.mark.parametrize(
    ("server", "fresh", "stale"),
    [("down", "-1 min", "6 s"), ("own", "6 s", "2 min"), ("silent", "50 min", "2 h"), ("hosted", "23 h", "25 h")],
)
def test_a_server_is_asked_again_as_soon_as_its_answer_may_have_changed(kernel, server, fresh, stale):
    is_due = "select kernel.needs_listing(c) from kernel.casting c"
    assert kernel.value(is_due)
    tell(kernel, server)
    kernel.set_clock_ahead(fresh)
    assert not kernel.value(is_due)
    kernel.set_clock_ahead(stale)
    assert kernel.value(is_due)


@pytest.mark.parametrize(
    ("window", "truncates", "said", "warning"),
    [
        (4096, True, None, "only 4096 tokens"),
        (32768, True, 64000, "says 64000"),
        (32768, True, None, None),
        (4096, False, None, None),
    ],
)
def test_people_are_warned_once_of_a_window_that_ollama_would_truncate_to(kernel, window, truncates, said, warning):
    tell(kernel, context_window=window, truncates=truncates)
    kernel.run("select kj.set_model('fake/model', %s)", said)
    for _ in range(2):
        held = kernel.calling()
        assert "Ollama" not in str(held.sent())
        held.finish_call(text("ok"))
    assert [warning in each for each in kernel.contents() if "Ollama" in each] == ([True] if warning else [])
