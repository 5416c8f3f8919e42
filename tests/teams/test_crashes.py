"""A child outlives the worker that started it, and is started once."""

from psycopg.types.json import Jsonb

from tests.support.kernel import text


def test_a_successor_waits_for_the_same_child(kernel):
    kernel.create()
    kernel.run("select kj.register_types('{coder}')")
    kernel.run("select kj.allow(%s)", kernel.asking("make"))
    dying = kernel.claim()
    dying.redeem(ask := dying.next_step()["ask"])
    for _ in range(2):
        dying.call("assign", ask, Jsonb({"label": "kid", "prompt": "work"}))
    kernel.skip_rc()
    kernel.set_clock_ahead("1 minute")

    child, parent = sorted(kernel.claims(), key=lambda held: -held.lease[0])
    assert parent.next_step() is None and kernel.turn().state == "waiting" and kernel.claims() == []
    child.next_step()
    child.finish_call(text("done"))
    assert kernel.claim().next_step()["result"] == {
        "output": "done\n[kid has finished. It changed no file.]",
        "exit_code": 0,
    }
    assert kernel.column("select context from kj.turns order by id") == ["main", "kid"]
