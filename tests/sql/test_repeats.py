"""A model that makes the same calls, and gets the same results."""

import itertools

import pytest

from tests.support.kernel import shell_call

POLICY = b'allow = ["sleep", "kj", "grep", "python"]'


@pytest.fixture
def held(kernel):
    kernel.create()
    return kernel.calling()


def play(held, command, output="same", meanwhile=lambda: None):
    """One round. Whether the model is called again."""
    held.finish_call(shell_call(command))
    ask = held.raise_ask(policy=POLICY)
    meanwhile()
    held.call("finish_action", ask, 0, output)
    return held.next_step() is not None


def warnings(kernel):
    return [block.content for block in kernel.blocks() if block.kind == "notification"]


@pytest.mark.parametrize(
    "cycle", [["ls"], ["grep sleep a"], ["ls", "pwd"], ["ls", "ls", "pwd"], ["ls", "pwd", "ls a", "ls b"]], ids=" ".join
)
def test_a_model_that_repeats_itself_is_told_once_and_then_its_turn_ends(kernel, held, cycle):
    assert play(held, "ls first")
    for number, command in enumerate(cycle * 6, 1):
        assert play(held, command) == (number < 6 * len(cycle))
        assert len(warnings(kernel)) == (number >= 3 * len(cycle))
    turn = kernel.turn()
    assert turn.state == "failed" and "6 times running" in turn.error and "prompt again" in turn.hint
    assert play(kernel.calling(), cycle[0])


def test_the_warning_is_in_the_very_next_request(kernel, held):
    for _ in range(2):
        play(held, "ls")
    held.finish_call(shell_call("ls"))
    held.call("finish_action", held.raise_ask(), 0, "same")
    assert "repeated the same call (shell)" in held.sent(held.next_step())["entries"][-1]["content"]


def test_a_call_that_is_refused_again_and_again_ends_the_turn_too(kernel, held):
    for _ in range(6):
        held.finish_call(shell_call("sleep 1"))
        held.call("reject_call", held.next_step()["block"], "it is not valid")
        held.next_step()
    assert kernel.turn().state == "failed"


@pytest.mark.parametrize(
    "cycle",
    [["sleep 5; ls"], ["sleep 5", "ls"], ["kj wait . --timeout 5"], ["python -c 'time.sleep(5)'"]],
    ids=" ".join,
)
def test_polling_goes_on(kernel, held, cycle):
    assert all(play(held, command) for command in cycle * 7) and not warnings(kernel)


def test_a_new_result_or_a_word_from_someone_starts_the_count_again(kernel, held):
    assert all(play(held, "ls", str(number // 2)) for number in range(8))
    for speaks in itertools.islice(itertools.cycle([True, False, False]), 9):
        assert play(held, "ls", meanwhile=lambda speaks=speaks: speaks and kernel.say("go on"))
    assert not warnings(kernel)


def test_a_round_is_counted_once_and_only_the_last_few_are_kept(kernel, held):
    for number in range(26):
        play(held, f"ls {number}")
    held.finish_call(shell_call("ls"))
    held.call("finish_action", held.raise_ask(), 0, "same")
    for _ in range(6):
        assert kernel.value("select kernel.check_repeats(t) from kernel.turn t")
    assert kernel.value("select cardinality(recent_rounds) from kernel.turn") == 24 and not warnings(kernel)
