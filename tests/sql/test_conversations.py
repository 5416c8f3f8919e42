import random

import pytest

from tests.support.kernel import refused, shell_call, text


@pytest.fixture(autouse=True)
def main(kernel):
    kernel.create()


def next_request(kernel, call=None):
    return kernel.value("select kj.request('main', %s)", call)["conversation"]


@pytest.mark.parametrize(
    ("change", "landed"),
    [
        ("edit_block('main', 1, 'edited')", ["edited", "ok"]),
        ("exclude_block('main', 1)", ["ok", "two"]),
        ("move_block('main', 1, after => 2)", ["ok", "one"]),
    ],
)
def test_a_change_to_what_was_sent_waits_for_a_boundary_and_says_so(kernel, change, landed):
    kernel.play("one")
    assert kernel.value(f"select waits_for_boundary from kj.{change}")
    assert kernel.play("two") == ["one", "ok", "two"]
    assert kernel.play("x", context=kernel.fork())[:2] == landed
    kernel.run("select kj.hydrate('main')")
    assert kernel.play("three")[:2] == landed


def test_a_change_to_what_was_not_yet_sent_lands_at_once(kernel):
    kernel.play("one")
    assert not kernel.value("select waits_for_boundary from kj.edit_block('main', %s, 'fixed')", kernel.say("typo"))
    assert kernel.play("two") == ["one", "ok", "fixed", "two"]


def test_an_edited_instruction_is_read_at_the_next_turn(kernel):
    rules = kernel.value("select kj.create_block('main', 'old rules', 'instruction')")
    kernel.play("one")
    assert not kernel.value("select waits_for_boundary from kj.edit_block('main', %s, 'new rules')", rules)
    assert kernel.calling().sent()["instructions"] == "new rules"
    assert next_request(kernel, 1)["instructions"] == "old rules"


def test_a_tasks_new_status_is_told_without_a_boundary(kernel):
    task = kernel.value("select id from kj.add_task('main', 'job')")
    kernel.play("one")
    kernel.run("select kj.set_task('main', %s, 'done')", task)
    held = kernel.calling("two")
    told = [(entry["content"], entry["detail"].get("task")) for entry in held.sent()["entries"]]
    assert told == [("job", "open"), ("one", None), ("ok", None), ("two", None), ("job", "done")]


def test_the_next_request_is_the_one_then_sent_and_looking_changes_nothing(kernel):
    kernel.play("one")
    kernel.drive("two")
    before, foreseen = kernel.version(), next_request(kernel)
    assert kernel.version() == before
    held = kernel.claim()
    assert held.sent(held.next_step()) == foreseen == next_request(kernel, 2)
    for call in (0, -1, 3):
        with refused("KJ505"):
            next_request(kernel, call)


def test_a_window_pins_its_prefix_and_cuts_at_whole_turns(kernel):
    kernel.run("select kj.set_window('main', last => 4, prefix => 1)")
    sent = [kernel.play(f"p{n}", f"r{n}") for n in range(5)]
    assert sent[2] == ["p0", "r0", "p1", "r1", "p2"]
    assert sent[4] == ["p0", "r0", "p3", "r3", "p4"]
    kernel.run("select kj.set_window('main', null)")
    assert len(kernel.play("all")) == 11


def test_a_window_never_cuts_or_slides_inside_a_turn(kernel):
    kernel.play("old")
    kernel.run("select kj.set_window('main', 1)")
    held = kernel.calling("new")
    first = held.began
    held.finish_call(shell_call("touch x"))
    kernel.say("note")
    kernel.run("select kj.deny(%s)", held.raise_ask())
    step = (held := kernel.claim()).next_step()
    assert step["conversation"] == first["conversation"]
    held.finish_call(text("done"))
    kernel.run("select kj.set_window('main', 5)")
    assert kernel.play("next") == ["next"]
    with refused("KJ310"):
        kernel.run("select kj.set_window('main', 0)")


def test_the_entries_that_come_with_a_call_are_those_that_a_cold_worker_reads(kernel):
    kernel.play("first")
    kernel.say('a "note"\n会術')
    held = kernel.calling("second")
    assert [entry["content"] for entry in held.began["joined"]] == ["ok", 'a "note"\n会術', "second"]
    assert held.began["joined"] == held.sent()["entries"][1:]


@pytest.mark.parametrize("seed", range(4))
def test_a_window_that_slides_on_from_the_last_is_the_one_that_the_whole_context_gives(kernel, seed):
    seeded = random.Random(seed)
    kernel.run("select kj.set_window('main', last => 5, prefix => %s)", seed % 2 * 2)
    kernel.run("select kj.post_fact('main', 'date', 'Monday')")
    slid = 0
    for number in range(25):
        kernel.play(f"p{number}", f"r{number}")
        some = seeded.choice(kernel.blocks()[-12:]).id
        match seeded.randrange(8):
            case 0:
                kernel.say(f"note {number}")
            case 1:
                kernel.run("select kj.exclude_block('main', %s)", some)
            case 2:
                kernel.run("select kj.create_block('main', 'inserted', after => %s)", some)
        slid += kernel.value("select (kernel.last_window(1)).revisions is not null")
        window = "select array(select block_id from kernel.in_window(1) order by position)"
        from_last = kernel.value(window)
        with kernel.connection.transaction(force_rollback=True):
            kernel.run("select kernel.close_conversation(1)")
            assert from_last == kernel.value(window)
    assert slid > 5
