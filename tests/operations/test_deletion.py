"""Deleting a context takes all that only it held, and nothing that another can still read."""

import random

import pytest

from tests.support import attempts, loops
from tests.support.kernel import refused, shell_call, text

ERASED, KEPT = "erased", "kept"
# Every table that refers to a context, however indirectly. What is erased is so in db/functions/overview/deletion/.
FATES = {
    **dict.fromkeys(["revision", "delta", "event", "entry", "passage", "gist", "file_change"], ERASED),
    **dict.fromkeys(["job", "budget", "reading", "relayed_ask", "attachment", "draft", "unsaved_edit"], ERASED),
    **dict.fromkeys(["mirror", "origin", "imported_block", "notice", "notice_post", "originals", "brief"], ERASED),
    **dict.fromkeys(["loop", "loop_task", "pass", "try", "attempt", "comparison"], ERASED),
    **dict.fromkeys(["evidence", "desktop_action", "metric"], ERASED),
    # Rows with no text, to which others refer.
    **dict.fromkeys(["context", "head", "block", "checkpoint", "indexed", "guest_context", "handed_call"], KEPT),
    **dict.fromkeys(["drift", "summary", "assignment", "scoring"], KEPT),
    # A schedule must be removed first. A run keeps the row for its due time, without its text.
    **dict.fromkeys(["schedule", "schedule_run"], KEPT),
    # Spending.
    **dict.fromkeys(["turn", "conversation", "model_call", "hold"], KEPT),
    # The ledger.
    **dict.fromkeys(["ask", "referral", "decision", "redemption", "outcome", "finding"], KEPT),
    **dict.fromkeys(["rule", "forgotten_rule", "background", "connection"], KEPT),
    # A track's own record of what was played.
    **dict.fromkeys(["track", "tempo", "segment", "chair", "booking", "cell", "clip", "cue", "route"], KEPT),
    **dict.fromkeys(["section", "step", "stretch", "take", "part_channel"], KEPT),
}
REFERRING = """with recursive referring (id) as (
      select c.oid from pg_class c join pg_attribute a on a.attrelid = c.oid
      where c.relnamespace = 'kernel'::regnamespace and c.relkind = 'r'
        and (c.relname = 'context' or a.attname ~ '(^|_)(context|block|turn|ask)_ids?$')
      union
      select k.conrelid from referring r join pg_constraint k on k.confrelid = r.id
      -- A character refers to its handoff log, and most tables to a character.
      where k.conrelid <> 'kernel.character'::regclass
    ) select relname from referring join pg_class on oid = id"""


def delete(kernel, context="main", **options):
    named = "".join(f", {name} => %s" for name in options)
    return kernel.row(f"select * from kj.delete_context(%s{named})", context, *options.values())


def places(kernel, words):
    return set(kernel.value("select kernel.sweep(%s, false)", words))


def hits(kernel, words):
    kernel.run("select kj.update_index('10 s')")
    return kernel.column("select context from kj.search(%s, 'words')", words)


def put(kernel, data):
    return kernel.value("select hash from kj.put_object(%s)", data)


def stored(kernel):
    return set(kernel.column("select hash from kernel.object"))


def everything(kernel):
    tables = kernel.column("select tablename from pg_tables where schemaname = 'kernel'")
    return {table: sorted(kernel.column(f"select t::text from kernel.{table} t")) for table in tables}


def test_every_table_that_refers_to_a_context_has_a_fate(kernel):
    """For a new table: erase it in kernel.erase_belongings, or say above why it stays. See also kernel.obstacles."""
    assert set(kernel.column(REFERRING)) == set(FATES)
    erasing = " ".join(
        kernel.column("select prosrc from pg_proc where proname ~ '^erase_|^(drop_passages_of|release_job)$'")
    )
    assert [t for t, fate in FATES.items() if (f"delete from kernel.{t} " in erasing) != (fate == ERASED)] == []


def test_its_text_is_nowhere_but_the_ledger_and_its_spending_still_counts(kernel):
    kernel.create("above")
    kernel.create()
    kernel.run(
        "select kj.move_context('main', 'above'), kj.set_budget('above', 100000), kj.set_budget('main', 90000) own"
    )
    kernel.run("""select kj.set_environment('main', '{"PATH": "/kingfisher"}')""")
    kernel.run("select kj.create_block('main', 'Be a kingfisher.', kind => 'instruction')")
    held = kernel.calling("find the kingfisher")
    block = held.append("a kingfisher ")
    held.append("kingfisher", block)
    held.finish_call(
        text("a kingfisher kingfisher", block), shell_call("touch kingfisher"), usage={"input": 70, "output": 7}
    )
    ask = held.raise_ask()
    kernel.run("select kj.deny(%s)", ask)
    kernel.run("select kj.interrupt('main')")
    kernel.run("select kj.save_draft('main', 'one more kingfisher')")
    assert hits(kernel, "kingfisher")
    assert {"preamble.instructions", "delta.text", "draft.content", "gist.sentence"} <= places(kernel, "kingfisher")
    accounts = ["kj.usage('total')", "kj.usage('subtree')", "kj.model_calls", "kj.asks", "kj.budgets_over('above')"]
    before = [kernel.rows(f"select * from {account}") for account in accounts]

    done = delete(kernel)
    assert done.contexts == ["main"] and done.blocks >= 4 and done.index_entries > 0 and done.kept_blocks == 0
    assert hits(kernel, "kingfisher") == []
    assert {place.partition(".")[0] for place in places(kernel, "kingfisher")} == {"ask"}
    assert [kernel.rows(f"select * from {account}") for account in accounts] == before and before[0][0].tokens == 77
    assert kernel.column("select label from kj.contexts") == ["above"]
    assert kernel.column("select detail -> 'contexts' from kj.operations where kind = 'deletion'") == [["main"]]
    for ref in ("main", str(before[2][0].context_id), str(before[2][0].context_id)[:8]):
        with refused("KJ303"):
            kernel.run("select kj.promote(%s)", ref)
    kernel.create()
    assert kernel.play("anew") == ["anew"]
    with refused("KJ901"):
        kernel.run("delete from kernel.body")


def test_a_fork_keeps_what_it_inherited_until_it_is_deleted_too(kernel):
    kernel.create()
    early, late = put(kernel, b"early"), put(kernel, b"late")
    said = kernel.say(f"the heron is at /v/cas/{early}")
    kernel.fork()
    kernel.fork("grandchild", "child")
    kernel.run("select kj.edit_block('main', %s, 'the bittern instead')", said)
    kernel.run("select kj.create_block('main', 'a picture', content_hash => %s)", late)
    before = kernel.replay("grandchild")

    done = delete(kernel)
    assert (done.blocks, done.kept_blocks, done.objects, done.moved) == (1, 1, 1, ["child"])
    assert stored(kernel) == {early} and places(kernel, "bittern") == set()
    assert hits(kernel, "heron") == ["child"]
    delete(kernel, "child")
    assert kernel.replay("grandchild")[:1] == before[:1] and hits(kernel, "heron") == ["grandchild"]
    assert kernel.play("hello", context="grandchild") == [f"the heron is at /v/cas/{early}", "hello"]
    delete(kernel, "grandchild")
    assert stored(kernel) == set() and hits(kernel, "heron") == []
    left = everything(kernel)
    assert [table for table, fate in FATES.items() if fate == ERASED and left[table]] == [] == left["body"]


@pytest.mark.parametrize("seed", range(3))
def test_whatever_is_deleted_every_survivor_reads_as_before_at_every_version(kernel, seed):
    dice, living = random.Random(seed), [kernel.create()]
    # With so many, a fork that drops one still reads through its source.
    kernel.run("select count(kj.say('main', 'filler ' || n)) from generate_series(1, 105) n")
    for step in range(45):
        here, roll = dice.choice(living), dice.random()
        blocks = [block.id for block in kernel.blocks(here)]
        if roll < 0.35 or not blocks:
            kernel.say(f"said {step}", here)
        elif roll < 0.65:
            kernel.run("select kj.edit_block(%s, %s, %s)", here, dice.choice(blocks[-4:]), f"edited {step}")
        else:
            past = {"at_version": dice.randint(max(1, kernel.version(here) - 6), kernel.version(here))}
            how = dice.choice([{}, past, {"exclude": [str(blocks[-1])]}, {"include": [str(blocks[-1])]}])
            living.append(kernel.fork(f"fork-{step}.", here, **how))

    def told(context):
        return kernel.rows("select * from kj.changes(%s) where change <> 'context'", context), kernel.snapshot(context)

    before = {context: told(context) for context in living}
    kernel.run("select kj.update_index('10 s')")
    dice.shuffle(living)
    while living:
        delete(kernel, living.pop())
        assert all(told(context) == before[context] for context in living)
        read = {block[3] for context in living for block in before[context][1]}
        kernel.run("select kj.update_index('10 s')")
        assert set(kernel.column("select y.content from kernel.passage join kernel.body y on y.id = body_id")) == read
    assert kernel.column("select count(*) from kernel.revision union select count(*) from kernel.body") == [0]


def test_a_preview_is_exact_and_changes_nothing(kj, kernel):
    kernel.create()
    kernel.play(f"see {put(kernel, b'x' * 5000)}")
    before = everything(kernel)
    preview, asked = kj.json("context", "delete", "main", "--dry-run"), kj("context", "delete", "main")
    assert asked.failed_with("needs confirming") and "Would delete main" in asked.out and "backups" in asked.out
    assert "1 stored object, of 5.0 KB" in asked.out and everything(kernel) == before
    assert kj.json("context", "delete", "main", "--confirm") | {"id": None} == preview


def test_an_object_that_another_holds_or_has_just_put_stays(kernel):
    kernel.create()
    kernel.create("other")
    shared, again, alone, unrelated = (put(kernel, data) for data in (b"shared", b"again", b"alone", b"unrelated"))
    kernel.say(f"{shared} {again} {alone}")
    kernel.say(shared, "other")
    put(kernel, b"again")
    delete(kernel)
    assert stored(kernel) == {shared, again, unrelated}


def test_only_a_person_may_and_only_what_nothing_depends_on(kernel):
    kernel.create()
    kernel.fork()
    for call in ("delete_context('child')", "prune_contexts('infinity')"):
        with refused("KJ319"), kernel.acting():
            kernel.run(f"select kj.{call}")
    with refused("KJO11"), kernel.connection.transaction():
        kernel.run("set transaction isolation level repeatable read")
        delete(kernel)
    for begin, reason, end in [
        ("drive('main', 'go')", "turn under way", "interrupt('main')"),
        ("set_budget('main', 1000)", "also caps child", "remove_budget('main')"),
        ("push_drift('child', 'main', 'news', stage => true)", "not delivered", "cancel_drift(1)"),
    ]:
        kernel.run(f"select kj.{begin}")
        with refused("KJO12") as caught:
            delete(kernel)
        assert reason in str(caught.value)
        kernel.run(f"select kj.{end}")
    kernel.run("select kj.create_track('jam')")
    with refused("KJO12"):
        delete(kernel, kernel.value("select label from kj.contexts where type = 'score'"))
    kernel.run("select kj.set_budget('main', 1000)")
    assert delete(kernel, subtree=True).contexts == ["main", "child"]


@pytest.mark.parametrize("options", ["", ", include => '{text}'"])
def test_a_fork_that_races_a_deletion_is_whole_or_refused(kernel, options):
    kernel.create()
    kernel.say("heron")
    kernel.race(lambda k: k.run(f"select kj.fork('main', 'child'{options})"), delete)
    assert kernel.contents("child") == ["heron"]
    with refused("KJO10"):
        kernel.race(lambda k: delete(k, "child"), lambda k: k.run(f"select kj.fork('child', 'late'{options})"))
    kernel.create()
    with refused("KJO10"):
        kernel.race(delete, lambda k: k.run("select kj.promote('main')"))


def test_a_compacted_fork_stays_and_the_scribes_copy_goes(kernel):
    kernel.create()
    kernel.play("the kingfisher dives")
    kernel.play("and then?")
    kernel.run("select kj.compact('main', 'brief')")
    with refused("KJO12"):
        delete(kernel)
    [scribe] = kernel.skip_rc()
    scribe.next_step()
    scribe.finish_call(text("a bird dived"))
    [finishing] = kernel.skip_rc()
    finishing.call("finish_summary")
    before = kernel.contents("brief")
    assert len(delete(kernel).contexts) == 2 and places(kernel, "kingfisher") == set()
    assert kernel.contents("brief") == before and "a bird dived" in "".join(before)


def test_a_deleted_import_can_be_imported_again(kernel):
    importing = "select label from kj.import_context('codex', 'abc', 'old')"
    kernel.run(importing)
    delete(kernel, "old")
    assert kernel.value(importing) == "old"


def test_pruning_takes_only_what_has_long_been_archived_and_says_what_it_spared(kj, kernel):
    kernel.set_clock_ahead("-100 days")
    for label in ("old", "lately", "open", "capping"):
        kernel.say("heron", kernel.create(label))
    kernel.fork("capped", "capping")
    kernel.run("select kj.set_budget('capping', 10), kj.archive_context('capping'), kj.archive_context('old') too")
    kernel.set_clock_ahead("-10 days")
    kernel.run("select kj.archive_context('lately')")
    kernel.set_clock_ahead("0")
    assert kj("db", "prune", "--older-than", "90d").failed_with("needs confirming")
    assert "not a day or a time" in kj("db", "prune", "--older-than", "soon", "--confirm").err
    done = kj.json("db", "prune", "--older-than", "90d", "--confirm")
    assert (done["contexts"], done["spared"]) == (["old"], ["capping has a budget that also caps capped"])
    assert sorted(kernel.column("select label from kj.contexts")) == ["capped", "capping", "lately", "open"]
    assert "nothing to delete" in kj("db", "prune", "--older-than", "90d", "--confirm").out


def test_size_shows_where_the_space_is_and_shrinking_gives_it_back(kj, kernel):
    kernel.create()
    kernel.say("a few words", kernel.create("small"))
    kernel.say(f"The whole output is at /v/cas/{put(kernel, random.Random(1).randbytes(3_000_000))}")
    kernel.fork()
    size = kj.json("db", "size", "--limit", "2")
    assert [(c["context"], c["object_bytes"] // 10**6) for c in size["contexts"]] == [("main", 3), ("small", 0)]
    assert size["bytes"] == sum(kind["bytes"] for kind in size["kinds"])
    assert {kind["kind"]: kind["bytes"] for kind in size["kinds"]}["objects"] > 3_000_000
    delete(kernel)
    assert "main (deleted, and still read by others)" in kj("db", "size").out
    delete(kernel, "child")
    with kernel.connection.transaction():
        kernel.run("select from kernel.chunk")
        assert kj("db", "shrink").failed_with("kernel.chunk")
    shrunk = kj.json("db", "shrink")
    assert shrunk["bytes"] < size["bytes"] - 2_500_000


def test_a_kept_attempt_outlives_its_try_its_rivals_and_its_source(kernel):
    labels = [attempt.label for attempt in attempts.start(kernel, 2)]
    attempts.play(kernel, (0, 1), (1, 1))
    for undecided in ("main", "try", labels[1]):
        with refused("KJO12"):
            delete(kernel, undecided)
    heir = str(kernel.value("select kj.keep_attempt(%s)", labels[0]))
    kernel.skip_rc()
    before, spent = kernel.snapshot(heir), kernel.rows("select * from kj.usage('total')")
    delete(kernel, labels[1])
    assert kernel.column("select fate from kj.attempts order by number") == ["kept", "dropped"]
    delete(kernel, "try", subtree=True)
    delete(kernel)
    assert kernel.rows("select * from kj.attempts") == [] and kernel.rows("select * from kj.usage('total')") == spent
    assert kernel.snapshot(heir) == before and "Fix it." in kernel.play("go on", context=heir)


def test_every_view_can_still_be_read(kernel):
    kernel.create()
    kernel.run("select kj.allow(%s)", kernel.asking())
    kernel.run("select kj.interrupt('main')")
    kernel.fork()
    kernel.run("select kj.push_drift('main', 'child', 'news')")
    delete(kernel)
    views = kernel.column("select viewname from pg_views where schemaname = 'kj'")
    read = {view: kernel.rows(f"select * from kj.{view}") for view in views}
    assert len(read["asks"]) == len(read["drifts"]) == len(read["contexts"]) == 1 and "news" in kernel.contents("child")


def test_a_finished_loop_goes_with_or_without_its_passes(kernel):
    loops.start(kernel, "one")
    worker = loops.new_worker(kernel)
    loops.tend(kernel, worker)
    loops.claim_success(kernel)
    [check] = loops.tend(kernel, worker)
    [first_pass] = kernel.column("select label from kj.contexts where parent = 'job'")
    for running in ("job", first_pass):
        with refused("KJO12"):
            delete(kernel, running)
    loops.finish(kernel, worker, check, 0)
    loops.tend(kernel, worker)
    delete(kernel, first_pass)
    assert kernel.column("select state from kj.loops") == ["done"]
    delete(kernel, "job")
    assert kernel.rows("select * from kj.loops") == [] == kernel.rows("select * from kernel.revision")


def test_redaction_reaches_what_a_fork_inherited_and_writes_nothing_for_the_deleted(kernel):
    kernel.create()
    kernel.say("the key is hunter2hunter2")
    kernel.fork("gone")
    kernel.fork()
    delete(kernel, "gone")
    delete(kernel)
    assert len(kernel.row("select * from kj.redact('hunter2hunter2')").contexts) == 1
    assert kernel.contents("child") == ["the key is " + "*" * 14]
    delete(kernel, "child")
    assert kernel.rows("select * from kernel.body") == []


@pytest.mark.slow
def test_a_follower_is_told_that_its_context_is_gone(api, kernel):
    kernel.create()
    feed = api.feed("/v1/contexts/main/feed")
    feed.next()
    delete(kernel)
    assert feed.until(lambda message: "problem" in message)["problem"]["status"] == 404
