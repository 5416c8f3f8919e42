"""What the console reads in order to say how things stand."""

import pytest
from psycopg.types.json import Jsonb

from tests.support import loops
from tests.support.kernel import refused


def unapplied(kernel):
    return kernel.rows("select * from kj.unapplied_changes('main')")


def test_a_change_is_unapplied_from_when_the_model_has_passed_its_block_until_a_boundary(kernel):
    kernel.create()
    edited, excluded, included, restored = (kernel.say(words) for words in "abcd")
    kernel.run("select kj.exclude_block('main', %s)", included)
    kernel.play("go")
    unread = kernel.say("later")
    assert unapplied(kernel) == []

    for block, words in [(edited, "A"), (unread, "LATER"), (restored, "D"), (restored, "d")]:
        kernel.run("select kj.edit_block('main', %s, %s)", block, words)
    kernel.run("select kj.exclude_block('main', %s), kj.include_block('main', %s)", excluded, included)
    changes = [(edited, "edited"), (excluded, "excluded"), (included, "included")]
    assert unapplied(kernel) == changes
    kernel.play("again")
    assert unapplied(kernel) == changes

    kernel.run("select kj.create_block('main', 'Be brief.', 'instruction')")
    assert unapplied(kernel) == []
    kernel.play("once more")
    assert unapplied(kernel) == []


def test_an_ask_can_go_only_to_those_with_a_way_to_answer(kernel):
    kernel.create()
    ask = kernel.asking()
    for name in ("keyed", "revoked", "keyless"):
        kernel.run("select kj.create_character(%s)", name)
    kernel.run("select kj.add_key('keyed'); select kj.add_key('revoked')")
    kernel.run("select kj.revoke_key(id) from kj.credentials where character = 'revoked'")
    assert kernel.column("select name from kj.possible_reviewers(%s)", ask) == ["keyed"]
    kernel.run("select kj.escalate(%s, 'keyed')", ask)
    assert kernel.column("select name from kj.possible_reviewers(%s)", ask) == ["hajime"]


def test_bars_keep_the_chords_that_they_were_played_to(kernel):
    kernel.run("select kj.create_track('band', 20, '4/4', 2)")
    kernel.run("select kj.set_track('band', chords => '{C,G}')")
    kernel.run("select kj.play_track('band')")
    kernel.set_clock_ahead("3 s")
    kernel.run("select kj.pause_track('band')")
    for chords in ("{E}", "{Am,F}"):
        kernel.run("select kj.set_track('band', chords => %s)", chords)
    assert kernel.column("select kj.chords_at('band', n) from generate_series(0, 3) n") == ["C", "G", "Am", "F"]


@pytest.mark.parametrize(("port", "left"), [("synth:in", ["minisynth:in"]), ("synth", [])])
def test_a_whole_name_removes_only_that_ports_route(kernel, port, left):
    kernel.run("select kj.create_track('band')")
    session = kernel.value("select kj.node_join('den', 'host', 1)")
    ports = [{"direction": "out", "name": name, "wiring": []} for name in ("synth:in", "minisynth:in")]
    kernel.run("select kj.node_report(%s, %s)", session, Jsonb({"dropped": 0, "warnings": [], "ports": ports}))
    for each in ports:
        kernel.run("select kj.set_route('band', null, %s, replace => false)", each["name"])
    kernel.run("select kj.remove_routes('band', port => %s)", port)
    assert kernel.column("select port from kj.routes") == left
    with refused("KJN12"):
        kernel.run("select kj.remove_routes('band', port => 'synth:in')")


def test_a_resumed_loop_has_the_tasks_limits_and_protection_of_the_last(kernel, kj, project):
    (project / "test_a.py").write_text("assert True\n")
    originals = Jsonb({"globs": ["test_*"], "files": {}, "ignored": []})
    loops.start(kernel, "one", "two", tokens=10**9, patience=7, originals=originals)
    loops.play(kernel, 0)
    with refused("KJW06"):
        kernel.run("select kj.resume_loop('job', 'again')")
    kernel.run("select kj.stop_loop('job')")
    kernel.run("update kernel.loop set cwd = %s", str(project))

    kj("loop", "resume", "job")
    sql = "select tasks_done, tasks, patience, goes_on_from, protects from kj.loops where state = 'running'"
    assert kernel.row(sql) == (1, 2, 7, "job", ["test_*"])
    assert kernel.column("select tokens from kj.budgets") == [10**9] * 2
    assert kernel.column("select jsonb_object_keys(described -> 'files') from kernel.originals") == ["test_a.py"]
