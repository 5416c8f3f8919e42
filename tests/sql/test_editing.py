import pytest

from tests.support.kernel import refused


@pytest.fixture(autouse=True)
def abc(kernel):
    kernel.create()
    yield [kernel.say(letter) for letter in "abc"]
    assert kernel.replay() == kernel.snapshot()


def test_every_change_is_a_revision_and_the_past_stays_readable(kernel, abc):
    a, b, c = abc
    before = kernel.version()
    kernel.run("select kj.append_block('main', %s, '+')", a)
    kernel.run("select kj.edit_block('main', %s, 'A')", a)
    kernel.run("select kj.move_block('main', %s, before => %s)", c, a)
    kernel.run("select kj.exclude_block('main', %s)", a)
    kernel.run("select kj.create_block('main', 'between', after => %s)", a)
    kernel.run("select kj.move_block('main', %s)", c)
    assert kernel.contents() == ["A", "between", "b", "c"]
    assert kernel.contents(at=before) == ["a", "b", "c"]
    assert kernel.contents(at=before + 3) == ["c", "A", "b"]
    assert kernel.rows("select change, content, excluded from kj.block_history('main', %s)", a) == [
        ("created", "a", False),
        ("appended", "a+", False),
        ("replaced", "A", False),
        ("updated", "A", True),
    ]
    assert kernel.value("select count(*) from kernel.body") == 6
    assert kernel.value("select content from kj.block('main', %s, %s)", b, before) == "b"


def test_a_change_that_changes_nothing_takes_no_version(kernel, abc):
    before = kernel.version()
    kernel.run("select kj.edit_block('main', %s, 'a'), kj.include_block('main', %s)", abc[0], abc[0])
    assert kernel.version() == before


def test_of_two_edits_from_one_version_the_second_is_stale(kernel, abc):
    seen = kernel.blocks()[0].version

    def edit(words):
        return lambda connection: connection.run("select kj.edit_block('main', %s, %s, %s)", abc[0], words, seen)

    with refused("KJ409"):
        kernel.race(edit("first"), edit("second"))
    assert kernel.contents()[0] == "first"


def test_two_racing_appends_both_land(kernel, abc):
    def append(connection):
        return connection.run("select kj.append_block('main', %s, '+')", abc[0])

    kernel.race(append, append)
    assert kernel.contents()[0] == "a++"


@pytest.mark.parametrize(
    ("call", "code"),
    [
        ("edit_block('main', 99, 'x')", "KJ401"),
        ("edit_block('main', 1, null)", "KJ402"),
        ("append_block('main', 1, null)", "KJ402"),
        ("edit_block('main', 1, 'x', 99)", "KJ307"),
        ("move_block('main', 1, 2, 3)", "KJ406"),
        ("move_block('main', 1, 99)", "KJ401"),
        ("create_block('main', 'x', 'tool_call')", "KJ407"),
        ("create_block('main', 'x', 'media')", "KJ407"),
        ("create_block('main', 'x', content_type => 'nonsense')", "KJ405"),
        ("create_block('main', 'x', parent => 99)", "KJ401"),
        ("latest_block('main', 'image/png')", "KJ404"),
        ("add_task('main', ' ')", "KJ411"),
        ("add_task('main', 'x', 1)", "KJ410"),
        ("set_task('main', 1, 'done')", "KJ410"),
        ("set_task('main', 1, 'maybe')", "KJ412"),
    ],
)
def test_a_refusal_changes_nothing(kernel, call, code):
    before = kernel.version()
    with refused(code):
        kernel.run(f"select kj.{call}")
    assert kernel.version() == before


def test_a_block_of_another_context_is_out_of_reach(kernel, abc):
    kernel.create("other")
    with refused("KJ401"):
        kernel.run("select kj.edit_block('other', %s, 'x')", abc[0])


def test_a_block_in_flight_cannot_be_changed(kernel):
    call = kernel.ask(kernel.asking()).call_block_id
    for change in ("edit_block('main', %s, 'x')", "exclude_block('main', %s)", "move_block('main', %s)"):
        with refused("KJ408"):
            kernel.run(f"select kj.{change}", call)


def test_the_latest_block_of_a_type_skips_what_is_excluded(kernel):
    _, second = (kernel.value("select kj.create_block('main', %s, content_type => 'text/vnd.abc')", n) for n in "12")
    kernel.say("after")
    assert kernel.value("select content from kj.latest_block('main', 'TEXT/vnd.abc')") == "2"
    kernel.run("select kj.exclude_block('main', %s)", second)
    assert kernel.value("select content from kj.latest_block('main', 'text/vnd.abc')") == "1"
    assert kernel.value("select content from kj.latest_block('main', 'text/*')") == "after"


def test_a_fact_is_posted_only_when_it_changes(kernel):
    for day in ("Monday", "Monday", "Tuesday", "Monday"):
        kernel.run("select kj.post_fact('main', 'date', %s)", day)
    assert kernel.contents()[3:] == ["Monday", "Tuesday", "Monday"]


def test_a_fork_knows_the_facts_it_inherits_but_not_those_it_left_out_or_never_saw(kernel):
    def post(context, day):
        return kernel.value("select kj.post_fact(%s, 'date', %s)", context, day)

    monday = post("main", "Monday")
    kernel.run("select kj.say('main', n::text) from generate_series(1, 120) n")
    kernel.fork("whole")
    kernel.fork("without", exclude=[str(monday)])
    kernel.fork("excluding")
    kernel.run("select kj.exclude_block('excluding', %s)", monday)
    tuesday = post("main", "Tuesday")

    assert post("whole", "Monday") == monday
    assert post("without", "Monday") != monday
    assert post("excluding", "Monday") != monday
    assert post("whole", "Tuesday") != tuesday


def test_tasks_nest_and_a_fork_keeps_its_own_statuses(kernel):
    first, _ = (kernel.value("select id from kj.add_task('main', %s)", title) for title in ("first", "second"))
    kernel.run("select kj.add_task('main', 'part', %s)", first)
    kernel.fork()
    kernel.run("select kj.set_task('child', %s, 'in progress')", first)
    assert kernel.rows("select title, status, depth from kj.tasks('child')") == [
        ("first", "in_progress", 0),
        ("part", "open", 1),
        ("second", "open", 0),
    ]
    assert kernel.column("select status from kj.tasks('main')") == ["open"] * 3
