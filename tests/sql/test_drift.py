import pytest

from tests.support.kernel import refused, shell_call, text


@pytest.fixture(autouse=True)
def two(kernel):
    kernel.create()
    kernel.create("other")
    yield
    for context in kernel.column("select id::text from kj.contexts"):
        assert kernel.replay(context) == kernel.snapshot(context)


def scribe_writes(kernel, summary="the gist", meanwhile=lambda: None):
    """Play the scribe's turn and the job after it. Returns the prompt that it was given."""
    [turn] = kernel.skip_rc()
    [prompt] = turn.sent(turn.next_step())["entries"]
    meanwhile()
    turn.finish_call(text(summary)) if summary else turn.fail_call("permanent")
    job = kernel.claim()
    try:
        job.call("finish_summary")
    except Exception as refusal:
        job.call("fail_job", refusal.diag.message_primary, refusal.diag.message_hint)
    kernel.skip_rc()
    return prompt["content"]


def states(kernel):
    return kernel.column("select state from kj.drifts order by id")


def test_a_push_delivers_records_an_edge_and_starts_no_turn(kernel):
    with kernel.connection.transaction(force_rollback=True):
        kernel.run("select kj.push_drift('main', 'other', 'never')")
    sent = kernel.row("select * from kj.push_drift('main', 'other', 'found it')")
    [block] = kernel.blocks("other")
    assert (block.id, block.kind, block.content, block.detail["from"]) == (sent.block_id, "drift", "found it", "main")
    assert kernel.rows("select source, target, author, state from kj.drifts") == [
        ("main", "other", "hajime", "delivered")
    ]
    assert kernel.column("select argument ->> 'step' from kernel.job") == ["drift"]


def test_staged_drift_waits_and_two_flushes_deliver_it_once(kernel):
    for words in ("one", "withdrawn", "two"):
        kernel.run("select kj.push_drift('main', 'other', %s, stage => true)", words)
    kernel.run("select kj.cancel_drift(2)")
    assert kernel.contents("other") == []

    def flush(connection):
        return connection.column("select id from kj.flush_drift('main')")

    assert kernel.race(flush, flush) == ([1, 3], [])
    assert kernel.contents("other") == ["one", "two"]
    with refused("KJ803"):
        kernel.run("select kj.cancel_drift(1)")


def test_pushes_in_opposite_directions_do_not_wait_for_each_other(kernel):
    rival = kernel.another()
    with kernel.connection.transaction():
        kernel.run("select kj.push_drift('main', 'other', 'there')")
        rival.run("select kj.push_drift('other', 'main', 'back')")
    assert states(kernel) == ["delivered"] * 2


def test_drift_that_loses_a_race_with_an_archive_lands_in_lost_and_found(kernel):
    kernel.run("select kj.push_drift('main', 'other', 'precious', stage => true)")
    kernel.race(
        lambda one: one.run("select kj.archive_context('other')"),
        lambda other: other.run("select kj.flush_drift('main')"),
    )
    [block] = kernel.blocks("lost+found")
    assert (block.content, block.detail["meant_for"], states(kernel)) == ("precious", "other", ["lost"])


def test_two_first_losses_share_one_lost_and_found(kernel):
    kernel.create("third")
    kernel.run("select kj.archive_context('other') a, kj.archive_context('third') b")
    kernel.race(
        lambda one: one.run("select kj.push_drift('main', 'other', 'a')"),
        lambda other: other.run("select kj.push_drift('main', 'third', 'b')"),
    )
    assert kernel.contents("lost+found") == ["a", "b"]


@pytest.mark.parametrize(
    ("call", "code"),
    [
        ("push_drift('main', 'main', 'x')", "KJ801"),
        ("push_drift('main', 'other', ' ')", "KJ802"),
        ("push_drift('main', 'nowhere', 'x')", "KJ303"),
        ("push_drift('main', 'other')", "KJ707"),
        ("pull_drift('other', 'main', budget => 1)", "KJ706"),
        ("merge_drift('main', 'x')", "KJ302"),
        ("compact('main', 'other')", "KJ305"),
        ("compact('main', 'new', ' ')", "KJ503"),
    ],
)
def test_a_refusal_records_nothing(kernel, call, code):
    with refused(code):
        kernel.run(f"select kj.{call}")
    assert (states(kernel), kernel.value("select count(*) from kj.contexts")) == ([], 2)


def test_a_summary_respects_exclusions_carries_ids_and_leaves_out_a_live_turn(kernel):
    kernel.play("public", "answer")
    kernel.run("select kj.exclude_block('main', %s)", kernel.say("secret"))
    kernel.asking("unfinished")
    kernel.run("select kj.pull_drift('other', 'main', 'the cache')")
    prompt = scribe_writes(kernel)
    assert "[block 1, hajime, text]\npublic" in prompt and "Focus on: the cache" in prompt
    assert "secret" not in prompt and "unfinished" not in prompt
    [block] = kernel.blocks("other")
    assert (block.content, block.detail["source_blocks"]) == ("the gist", [1, 2])
    assert kernel.column("select state from kj.contexts where type = 'scribe'") == ["archived"]


def test_a_summary_is_bounded_by_whole_turns(kernel):
    for n in range(20):
        kernel.play(f"question {n} " + "q" * 80, f"answer {n} " + "a" * 5000)
    kernel.run("select kj.push_drift('main', 'other', stage => true, budget => 1000)")
    prompt = scribe_writes(kernel)
    summary = kernel.row("select * from kj.summaries")
    assert summary.source_blocks == list(range(summary.blocks_left_out + 1, 41)) and summary.blocks_left_out % 2 == 0
    assert "earlier blocks are left out" in prompt and "answer 19" in prompt and len(prompt) < 1200
    assert states(kernel) == ["staged"]


def test_a_summary_drops_an_excluded_calls_result_and_cuts_nothing_that_fits(kernel):
    held = kernel.calling("goal " * 300)
    held.finish_call(*[shell_call("x")] * 12)
    kernel.run("select kj.interrupt('main')")
    kernel.run("select kj.exclude_block('main', id) from kj.blocks('main') where kind = 'tool_call' limit 11")
    kernel.run("select kj.push_drift('main', 'other', budget => 20000)")
    prompt = scribe_writes(kernel)
    assert prompt.count("Nothing ran") == 1 and "goal " * 300 in prompt


def test_a_model_can_report_on_its_own_turn_and_facts_alone_are_nothing_to_report(kernel):
    kernel.run("select kj.post_fact('main', 'date', 'today')")
    kernel.asking()
    with refused("KJ707"):
        kernel.run("select kj.push_drift('main', 'other')")
    with kernel.acting():
        kernel.run("select kj.push_drift('.', 'other')")
    assert "\ngo\n" in scribe_writes(kernel)


def test_a_merge_summarises_only_what_the_fork_added(kernel):
    kernel.play("before the fork")
    kernel.play("after the fork", context=kernel.fork())
    kernel.run("select kj.merge_drift('child')")
    prompt = scribe_writes(kernel)
    assert "after the fork" in prompt and "before the fork" not in prompt
    assert kernel.contents()[-1] == "the gist"


@pytest.mark.parametrize(
    ("summary", "meanwhile", "state"),
    [
        (None, "1", "failed"),
        ("gist", "kj.archive_context('other')", "lost"),
        ("gist", "kj.cancel_drift(1)", "cancelled"),
    ],
)
def test_a_summary_that_cannot_be_delivered_says_why(kernel, summary, meanwhile, state):
    kernel.say("something")
    kernel.run("select kj.push_drift('main', 'other')")
    scribe_writes(kernel, summary, lambda: kernel.run(f"select {meanwhile}"))
    assert (states(kernel), kernel.contents("other")) == ([state], [])


def test_compaction_keeps_instructions_open_tasks_a_continuation_and_the_newest_turn(kernel):
    kernel.run("select kj.create_block('main', 'rules', 'instruction')")
    kernel.run("select kj.set_task('main', (kj.add_task('main', 'finished')).id, 'done'), kj.add_task('main', 'to do')")
    kernel.play("old", "old reply")
    kernel.play("new", "new reply")
    kernel.run("select kj.set_window('main', 1), kj.compact('main', 'small')")
    assert "old reply" in scribe_writes(kernel, "so far")
    assert kernel.play("on", context=kernel.fork("windowed", "small")) == ["to do", "so far", "on"]
    assert kernel.contents("small") == ["rules", "to do", "so far", "new", "new reply"]
    assert kernel.value("select child_id from kj.summaries") == kernel.value("select id from kj.context('small')")


def test_compaction_fails_if_the_source_moved(kernel):
    kernel.play("old")
    kernel.run("select kj.compact('main', 'small')")
    scribe_writes(kernel, meanwhile=lambda: kernel.say("moved"))
    assert "changed while" in kernel.value("select error from kj.summaries where state = 'failed'")
    with refused("KJ303"):
        kernel.blocks("small")
    kernel.drive()
    with refused("KJ311"):
        kernel.run("select kj.compact('main', 'small')")
