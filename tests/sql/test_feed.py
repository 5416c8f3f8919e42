import pytest

from tests.support.kernel import refused, shell_call, text

MIB = 1024 * 1024


@pytest.fixture(autouse=True)
def main(kernel):
    kernel.create()


def rings(listener):
    listener.run("select")
    return [ring.payload for ring in listener.connection.notifies(timeout=0)]


def test_writers_take_versions_in_commit_order(kernel):
    kernel.race(lambda first: first.say("one"), lambda second: second.say("two"))
    assert kernel.contents() == ["one", "two"]
    assert kernel.replay() == kernel.snapshot()


def test_a_rolled_back_write_leaves_no_gap(kernel):
    with kernel.connection.transaction(force_rollback=True):
        kernel.say("never")
    kernel.say("kept")
    assert kernel.replay() == kernel.snapshot()


def test_a_write_is_durable_even_where_the_session_asks_otherwise(kernel):
    kernel.run("set synchronous_commit = off")
    with kernel.connection.transaction():
        kernel.say("x")
        assert kernel.value("show synchronous_commit") == "on"


def test_the_doorbell_carries_only_the_id(kernel):
    listener = kernel.another()
    listener.run("listen kj_context")
    kernel.say("x" * 20_000)
    assert next(listener.connection.notifies()).payload == str(kernel.value("select id from kj.contexts"))


def test_in_the_middle_of_a_job_a_worker_rings_only_when_it_chooses(kernel):
    held = kernel.calling()
    kernel.run("listen kj_context")
    held.finish_call(text("a", held.append("a")), shell_call("ls"))
    assert rings(kernel) == []
    kernel.run("select kj_worker.ring_contexts(%s)", [held.lease[0]])
    assert len(rings(kernel)) == 1


@pytest.mark.parametrize(
    "let_go",
    [lambda held: held.finish_call(text("a")), lambda held: held.fail_call()],
    ids=["ends the turn", "puts it back"],
)
def test_the_commit_that_lets_go_of_a_job_rings(kernel, let_go):
    held = kernel.calling()
    kernel.run("listen kj_context")
    let_go(held)
    assert rings(kernel) == [str(kernel.value("select id from kj.contexts"))]


def test_streamed_text_reads_back_at_every_version(kernel):
    held = kernel.calling()
    block = held.append("会")
    first = kernel.version()
    held.append("術", block)
    assert kernel.contents()[-1] == "会術"
    assert kernel.replay() == kernel.snapshot()
    held.finish_call(text("会術!", block))
    assert [kernel.contents(at=first + n)[-1] for n in range(3)] == ["会", "会術", "会術!"]


@pytest.mark.parametrize(
    ("final", "change"),
    [("ab", ("updated", None)), ("ab術", ("appended", "術")), ("b", ("replaced", "b")), ("", ("replaced", ""))],
)
def test_a_text_change_is_classed_by_comparing_content(kernel, final, change):
    held = kernel.calling()
    block = held.append("b", held.append("a"))
    before = kernel.version()
    held.finish_call(text(final, block))
    assert kernel.row("select change, text from kj.changes('main', %s, 1)", before) == change
    assert kernel.replay() == kernel.snapshot()


def test_a_batch_skips_a_locked_context_and_writes_the_others(kernel):
    kernel.create("other")
    stuck, free = kernel.calling(), kernel.calling(context="other")
    psql = kernel.another()
    with psql.connection.transaction():
        psql.say("held open")
        sql = "select kj_worker.append_deltas(%s, %s, '{null,null}', '{text,text}', '{a,b}')"
        written = kernel.value(sql, *map(list, zip(stuck.lease, free.lease, strict=True)))
    assert written[0] is None
    assert kernel.contents("other")[-1] == "b"


def test_pruning_keeps_all_text_and_tells_a_follower_that_is_behind(kernel):
    held = kernel.calling()
    held.finish_call(text("ab", held.append("b", held.append("a"))))
    ended = kernel.version()
    live = kernel.calling()
    live.append("d", live.append("c"))
    assert kernel.value("select kj.prune_deltas()") == 0
    kernel.set_clock_ahead("25 hours")
    assert kernel.value("select kj.prune_deltas()") == 1

    assert kernel.contents() == ["go", "ab", "go", "cd"]
    with refused("KJ308"):
        kernel.run("select * from kj.changes('main', 0)")
    assert kernel.column("select version from kj.changes('main', %s)", ended) == list(
        range(ended + 1, kernel.version() + 1)
    )


def test_pruning_passes_over_a_locked_context(kernel):
    held = kernel.calling()
    held.finish_call(text("ab", held.append("b", held.append("a"))))
    psql = kernel.another()
    with psql.connection.transaction():
        psql.say("held open")
        assert kernel.value("select kj.prune_deltas('0 s')") == 0
    assert kernel.value("select kj.prune_deltas('0 s')") == 1


@pytest.mark.parametrize("call", ["changes('main', 99)", "changes('main', -1)", "blocks('main', 99)"])
def test_a_reader_ahead_of_the_database_is_told(kernel, call):
    with refused("KJ307"):
        kernel.run(f"select * from kj.{call}")


def test_a_block_holds_16_mib_counted_in_bytes(kernel):
    kernel.run("select kj.say('main', repeat('x', %s))", 16 * MIB)
    before = kernel.version()
    for function in ("say", "drive"):
        with refused("KJ403"):
            kernel.run(f"select kj.{function}('main', repeat('é', %s) || 'x')", 8 * MIB)
    with refused("KJ402"):
        kernel.say(None)
    assert kernel.version() == before


@pytest.mark.parametrize(
    "table", ["block", "body", "revision", "event", "entry", "ask", "decision", "redemption", "outcome"]
)
def test_history_cannot_be_deleted_even_by_the_owner(kernel, table):
    with refused("KJ901"):
        kernel.run(f"delete from kernel.{table}")
