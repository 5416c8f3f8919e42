import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

keys = st.text("0123456789", min_size=1, max_size=45).map(lambda key: key.rstrip("0")).filter(bool)


def test_a_key_between_two_is_between_them_and_leaves_room_on_both_sides(kernel):
    @given(st.sets(keys | st.just(""), min_size=2, max_size=2))
    def check(pair):
        low, high = sorted(pair)
        key = kernel.value("select kernel.key_between(%s, %s)", low, high)
        assert low < key < high
        assert not key.endswith("0")
        assert len(key) <= max(len(low), len(high)) + 1

    check()


def test_append_keys_stay_short_and_in_order(kernel):
    @given(st.sets(st.integers(1, 999_999_999) | st.sampled_from([9, 10, 11, 99, 100, 101]), min_size=2, max_size=20))
    def check(counts):
        minted = kernel.column("select kernel.append_key(n) from unnest(%s::bigint[]) n", sorted(counts))
        assert minted == sorted(set(minted))
        assert max(map(len, minted)) <= len(str(max(counts))) + 1

    check()


def insert_after(kernel, neighbour):
    return kernel.value(
        "select kernel.add_block(1, 1, 'user', 'text', '', key => kernel.key_after(1, %s, 1))", neighbour
    )


PLACES = {
    "anywhere": lambda dice, order: dice.randrange(len(order) + 1),
    "front": lambda dice, order: 0,
    "second": lambda dice, order: 1,
    "before the last": lambda dice, order: len(order) - 1,
    "middle": lambda dice, order: len(order) // 2,
}


@pytest.mark.parametrize("place", PLACES)
def test_any_run_of_inserts_keeps_the_order_and_the_cap(kernel, place):
    dice = random.Random(2)
    kernel.create()
    order = [kernel.say("first"), kernel.say("last")]
    for _ in range(300):
        index = PLACES[place](dice, order)
        order.insert(index, insert_after(kernel, order[index - 1] if index else None))
    order.append(kernel.say("appended"))
    assert [block.id for block in kernel.blocks()] == order

    positions, rekeyed = {}, 0
    for change in kernel.rows("select * from kj.changes('main') where block_id is not null"):
        positions[change.block_id] = change.position
        rekeyed += change.change == "updated"
        seen = [positions[block] for block in order if block in positions]
        assert seen == sorted(set(seen)), f"out of order at version {change.version}"
        assert len(change.position) <= 40
    assert (rekeyed > 0) == (place != "anywhere")
