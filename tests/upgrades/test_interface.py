import json

import pytest

from tests.upgrades import interface


@pytest.mark.parametrize("saved", sorted(interface.SAVED.glob("*.json")), ids=lambda path: path.stem)
def test_every_released_verb_flag_route_and_python_name_still_takes_what_it_took(saved):
    released = json.loads(saved.read_text())
    assert {"kj run", "GET /health", "kaijutsu.types.errors:KjError"} <= released.keys()
    names = {name: interface.python_words(name) for name in released if name.startswith("kaijutsu")}
    broken = interface.breaks(released, interface.verbs() | interface.routes() | names)
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize(
    ("today", "is_broken"),
    [
        (["0:a", "1:b?", "c"], False),
        (["0:a?", "1:b?", "2:c?", "d?"], False),
        (None, True),
        (["0:a", "c"], True),
        (["0:a", "1:b", "c"], True),
        (["0:a", "1:new?", "2:b?", "c"], True),
        (["0:renamed", "1:b?", "c"], True),
        (["0:a", "b?", "c"], True),
        (["0:a", "1:b?", "c", "d"], True),
        (["0:a", "1:b?", "c", "async"], True),
    ],
)
def test_only_a_change_that_every_old_call_survives_is_let_through(today, is_broken):
    assert bool(interface.breaks({"f": ["0:a", "1:b?", "c"]}, {"f": today})) == is_broken
