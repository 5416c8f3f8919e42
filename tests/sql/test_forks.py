import pytest

from tests.support.kernel import refused, shell_call, text


@pytest.fixture(autouse=True)
def main(kernel):
    kernel.create()
    yield
    for label in kernel.column("select label from kj.contexts"):
        assert kernel.replay(label) == kernel.snapshot(label)


def numbered(kernel, count):
    kernel.run("select kj.say('main', n::text) from generate_series(0, %s) n", count - 1)


def stored(kernel):
    return [kernel.value(f"select count(*) from kernel.{table}") for table in ("body", "block", "revision")]


def test_a_fork_copies_nothing_and_each_side_goes_its_own_way(kernel):
    a, b = kernel.say("a"), kernel.say("b")
    before = stored(kernel)
    kernel.fork()
    assert stored(kernel) == before
    kernel.run("select kj.edit_block('main', %s, 'parent a') a, kj.edit_block('child', %s, 'child b') b", a, b)
    kernel.say("parent c")
    kernel.say("child c", "child")
    assert kernel.contents() == ["parent a", "b", "parent c"]
    assert kernel.contents("child") == ["a", "child b", "child c"]
    assert kernel.column("select content from kj.block_history('child', %s)", b) == ["b", "child b"]


def test_a_fork_at_a_version_may_reach_back_past_its_sources_own_start(kernel):
    kernel.say("old")
    early = kernel.version()
    kernel.say("new")
    kernel.fork()
    kernel.fork("grandchild", "child", at_version=early)
    kernel.say("mine", "grandchild")
    assert kernel.contents("grandchild") == ["old", "mine"]


def test_a_fork_inherits_settings_and_a_prompt_starts_it(kernel):
    kernel.run("select kj.set_window('main', 7, 2)")
    kernel.run("select kj.fork('main', 'child', prompt => 'go')")
    settings = "select type, model, cwd, performer, window_prefix, window_last from kj.context(%s)"
    assert kernel.row(settings, "child") == kernel.row(settings, "main")
    assert (kernel.turn("child").state, kernel.contents()) == ("queued", [])


def test_a_fork_waits_for_no_lock_and_sees_no_uncommitted_write(kernel):
    psql = kernel.another()
    with psql.connection.transaction():
        psql.say("uncommitted")
        kernel.fork()
    assert kernel.contents("child") == []


def steps_of(kernel, label):
    sql = (
        "select argument ->> 'step' from kernel.job where id in (select id from kj.jobs where context = %s) order by id"
    )
    return kernel.column(sql, label)


def test_a_fork_takes_on_set_up_that_was_unfinished_at_its_version(kernel):
    kernel.run("select kj.fork(kj.create_context('new')::text, 'early')")
    assert steps_of(kernel, "early") == ["create", "fork"]
    for held in kernel.claims():
        held.call("finish_rc_file", "S10-a.md", "be calm", None)
        held.call("finish_rc")
    kernel.run("select kj.fork('new', 'late') a, kj.fork('new', 'past', at_version => 1) b")
    assert (steps_of(kernel, "late"), steps_of(kernel, "past")) == (["fork"], ["create", "fork"])
    set_up = kernel.version("new")
    kernel.say("later", "new")
    kernel.run("select kj.fork(kj.fork('new', 'child')::text, 'grandchild', at_version => %s)", set_up)
    assert steps_of(kernel, "grandchild") == ["fork"]


@pytest.mark.parametrize("options", [{}, {"exclude": ["0:1"]}])
def test_a_streaming_block_is_interrupted_in_the_child_only_and_outlives_pruning(kernel, options):
    held = kernel.calling()
    block = held.append("b", held.append("a"))
    at = kernel.version()
    held.append("c", block)
    kernel.fork(at_version=at, **options)
    assert kernel.replay("child") == kernel.snapshot("child")
    held.finish_call(text("abc", block))
    with kernel.connection.transaction(force_rollback=True):
        kernel.run("select kj.prune_deltas('0 s')")
        assert kernel.snapshot("child")[-1] == (block, "error", False, "ab")
    assert kernel.snapshot()[-1] == (block, "done", False, "abc")


@pytest.mark.parametrize("options", [{}, {"exclude": ["0:2"]}, {"include": ["end-3:end"]}, {"include": ["0:3"]}])
def test_a_fork_is_complete_at_the_version_that_it_names(kernel, options):
    kernel.run("select kj.say('main', n::text) from generate_series(1, 120) n")
    kernel.calling().append("unfinished")
    kernel.fork(**options)
    assert kernel.value("select forked_version from kj.context('child')") == kernel.version("child")


def test_a_pending_ask_stays_the_parents(kernel):
    ask = kernel.asking("one", "two")
    kernel.fork()
    assert [block.status for block in kernel.blocks("child")] == ["done", "error", "error"]
    assert [block.status for block in kernel.blocks()] == ["done", "waiting", "pending"]
    kernel.play("go on", context="child")
    assert kernel.column("select id::text from kj.pending_asks()") == [ask]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"include": ["2:5"]}, "234"),
        ({"include": ["2:end-5"]}, "234"),
        ({"include": [":2, end-1:"]}, "019"),
        ({"include": ["end-99:end"]}, "0123456789"),
        ({"exclude": ["0:3", "8:"]}, "34567"),
        ({"include": ["1", "4"]}, "03"),
        ({"include": ["text"], "exclude": ["1:"]}, "0"),
        ({"exclude": ["text"]}, ""),
        ({"preset": "full"}, "0123456789"),
        ({"preset": "window"}, "0123456789"),
        ({"preset": "spawn", "include": ["3"]}, "2"),
    ],
)
def test_filters_take_ranges_ids_and_kinds(kernel, options, kept):
    numbered(kernel, 10)
    kernel.fork(**options)
    assert "".join(kernel.contents("child")) == kept


def test_instructions_go_only_when_named(kernel):
    rules = kernel.value("select kj.create_block('main', 'rules', 'instruction')")
    numbered(kernel, 30)
    assert kernel.contents(kernel.fork("a", preset="window")) == ["rules", *map(str, range(10, 30))]
    assert kernel.contents(kernel.fork("b", include=["end-1:"])) == ["rules", "29"]
    assert kernel.contents(kernel.fork("c", preset="spawn")) == ["rules"]
    assert kernel.contents(kernel.fork("d", include=["end-1:"], exclude=[str(rules)])) == ["29"]


def test_a_result_is_included_with_its_call_and_never_without(kernel):
    kernel.run("select kj.deny(%s)", kernel.asking())
    [held] = kernel.skip_rc()
    held.next_step()
    held.finish_call(text("ok"))
    _, call, result, _ = (str(block.id) for block in kernel.blocks())
    assert [b.kind for b in kernel.blocks(kernel.fork(include=[result]))] == ["tool_call", "tool_result"]
    assert [b.kind for b in kernel.blocks(kernel.fork("plain", exclude=["tool_call"]))] == ["text", "text"]
    with refused("KJ703"):
        kernel.fork("broken", include=[result], exclude=[call])


def test_a_block_included_by_id_is_seen_though_its_parent_excluded_it(kernel):
    block = kernel.say("wanted")
    kernel.run("select kj.exclude_block('main', %s)", block)
    assert kernel.play("go", context=kernel.fork(include=[str(block)])) == ["wanted", "go"]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"include": ["a:b"]}, "KJ701"),
        ({"include": ["1:2:3"]}, "KJ701"),
        ({"include": ["-1:2"]}, "KJ701"),
        ({"include": [""]}, "KJ701"),
        ({"exclude": ["thinkin"]}, "KJ701"),
        ({"include": ["9" * 30]}, "KJ701"),
        ({"include": ["5:2"]}, "KJ702"),
        ({"include": ["8:end-5"]}, "KJ702"),
        ({"exclude": ["0:11"]}, "KJ702"),
        ({"include": ["99"]}, "KJ401"),
        ({"include": ["3"], "exclude": ["text"]}, "KJ703"),
        ({"include": ["0:3"], "exclude": ["2:5"]}, "KJ703"),
        ({"include": ["text"], "exclude": ["text"]}, "KJ703"),
        ({"at_version": 99}, "KJ307"),
        ({"preset": "nope"}, "KJ708"),
        ({"prompt": " "}, "KJ503"),
        ({"label": "main"}, "KJ305"),
    ],
)
def test_a_refused_fork_leaves_nothing(kernel, options, code):
    numbered(kernel, 10)
    with refused(code):
        kernel.fork(**options)
    assert kernel.column("select label from kj.contexts") == ["main"]


def test_a_filter_writes_rows_for_the_smaller_side_and_no_text(kernel):
    numbered(kernel, 300)
    bodies, blocks, revisions = stored(kernel)
    kernel.fork("most", exclude=["0:2"])
    assert stored(kernel) == [bodies, blocks, revisions + 2]
    kernel.fork("few", "most", include=["0:3"])
    assert stored(kernel) == [bodies, blocks, revisions + 5]
    assert kernel.value("select base_id from kernel.context where label = 'few'") is None
    assert len(kernel.blocks("most")) == 298
    with refused("KJ401"):
        kernel.run("select kj.edit_block('most', 1, 'back')")
    assert kernel.play("a", context="few") == ["2", "3", "4", "a"]
    assert kernel.play("b", context="few") == ["2", "3", "4", "a", "ok", "b"]


def test_a_running_commands_output_is_marked_in_the_child(kernel):
    held = kernel.calling()
    held.finish_call(shell_call("make"))
    ask = held.raise_ask()
    kernel.run("select kj.allow(%s)", ask)
    (held := kernel.claim()).next_step()
    held.append("so far", held.redeem(ask))
    assert kernel.contents(kernel.fork())[-1].startswith("so far\n[Interrupted")
