import pytest

from tests.support.kernel import refused, text


def place(kernel, label):
    return tuple(kernel.row("select placement, seat from kj.context(%s)", label))


def step(kernel, verb, label):
    return kernel.value(f"select placement from kj.{verb}(%s)", label)


def test_archiving_stops_one_context_and_never_its_children(kernel):
    kernel.create()
    ask = kernel.asking()
    kernel.fork()
    kernel.run("select kj.archive_context('main')")
    assert (kernel.turn().state, kernel.ask(ask).state) == ("cancelled", "void")
    for write in ("say('main', 'x')", "drive('main', 'x')", "edit_block('main', 1, 'x')", "run_rc('main')"):
        with refused("KJ309"):
            kernel.run(f"select kj.{write}")
    assert kernel.play("still here", context="child")[0] == "go"
    assert kernel.contents(kernel.fork("second"))[0] == "go"


def test_a_write_that_waited_on_an_archive_is_refused(kernel):
    kernel.create()
    with refused("KJ309"):
        kernel.race(lambda one: one.run("select kj.archive_context('main')"), lambda other: other.say("late"))


def test_archiving_shuts_out_the_worker(kernel):
    kernel.create()
    held = kernel.calling()
    kernel.run("select kj.archive_context('main')")
    with refused("KJ501"):
        held.finish_call(text("late"))


def test_an_archived_label_is_free_and_reviving_needs_it_back(kernel):
    old = str(kernel.value("select kj.create_context('main')"))
    kernel.run("select kj.archive_context('main')")
    new = kernel.value("select kj.create_context('main')")
    assert kernel.value("select id from kj.context('ma')") == new
    with refused("KJ305"):
        step(kernel, "promote", old)
    kernel.run("select kj.rename_context(%s, 'old')", old)
    assert step(kernel, "promote", "old") == "recent"
    assert kernel.column("select kind from kj.jobs where context = 'old'") == ["rc"]
    with refused("KJ305"):
        kernel.run("select kj.rename_context('old', 'main')")


def test_concluding_gives_up_the_seat_and_a_prompt_reopens(kernel):
    kernel.create()
    step(kernel, "promote", "main")
    assert kernel.row("select state, placement from kj.conclude('main')") == ("concluded", "horizon")
    kernel.drive()
    assert place(kernel, "main") == ("recent", 0)
    with refused("KJ311"):
        kernel.run("select kj.conclude('main')")


def test_a_move_never_makes_a_cycle_or_changes_blocks(kernel):
    kernel.create()
    kernel.say("inherited")
    kernel.fork()
    kernel.fork("grandchild", "child")
    for parent in ("main", "grandchild"):
        with refused("KJ312"):
            kernel.run("select kj.move_context('main', %s)", parent)
    assert kernel.value("select parent from kj.move_context('child', null)") is None
    assert kernel.value("select parent from kj.move_context('main', 'grandchild')") == "grandchild"
    assert kernel.contents("grandchild") == ["inherited"]


@pytest.mark.parametrize(("isolation", "code"), [("read committed", "KJ312"), ("repeatable read", "40001")])
def test_two_racing_moves_cannot_close_a_cycle(kernel, isolation, code):
    kernel.create("a")
    kernel.create("b")

    def second(other):
        other.run(f"set default_transaction_isolation = '{isolation}'")
        other.run("select kj.move_context('b', 'a')")

    with refused(code):
        kernel.race(lambda one: one.run("select kj.move_context('a', 'b')"), second)


def test_ten_recent_seats_follow_activity_and_promote_and_demote_step(kernel):
    for n in range(12):
        kernel.create(f"c{n:02}")
    assert [place(kernel, label) for label in ("c11", "c02", "c01")] == [
        ("recent", 0),
        ("recent", 9),
        ("horizon", None),
    ]
    kernel.say("hello", "c01")
    assert place(kernel, "c01") == ("recent", 0)
    assert [step(kernel, "promote", "c00") for _ in range(3)] == ["recent", "active", "active"]
    assert [step(kernel, "demote", "c00") for _ in range(3)] == ["recent", "horizon", "horizon"]
    kernel.say("again", "c00")
    assert place(kernel, "c00") == ("recent", 0)


def test_active_seats_keep_their_numbers_and_the_last_goes_to_one_of_two(kernel):
    for n in range(11):
        kernel.create(f"c{n:02}")
    for n in range(9):
        kernel.run("select kj.promote(%s, %s)", f"c{n:02}", 9 - n)
    with refused("KJ313"):
        kernel.run("select kj.promote('c09', 5)")
    with refused("KJ313"):
        kernel.race(lambda one: step(one, "promote", "c09"), lambda other: step(other, "promote", "c10"))
    assert [place(kernel, label) for label in ("c00", "c09")] == [("active", 9), ("active", 0)]
