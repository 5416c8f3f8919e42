"""Ableton Link multicasts, so the tests that run it do so only where there is nothing but loopback."""

import asyncio
import math
import statistics
import sys
import time
from importlib.util import find_spec

import psutil
import pytest
from psycopg.types.json import Jsonb

from tests.support.kernel import refused
from tests.support.waiting import eventually

# Wide enough for a busy machine, and a hundredth of a bar.
IN_PHASE = 0.01


def report(kernel, name, **health):
    session = kernel.value("select kj.node_join(%s, 'host', 1)", name)
    kernel.run("select kj.node_report(%s, %s)", session, Jsonb({"dropped": 0, "warnings": [], "ports": [], **health}))
    return session


def test_the_clock_needs_one_node_that_has_it_and_has_one_leader(kj, kernel):
    kernel.run("select kj.create_track('jam'); select kj.create_track('other')")
    assert kj("transport", "clock", "jam", "follow", "--link", "--port", "x").failed_with("one clock", code=2)
    assert kj("transport", "clock", "jam", "--link").failed_with("give send or follow")
    report(kernel, "old")
    assert kj("transport", "clock", "jam", "follow", "--link").failed_with("pip install aalink")
    report(kernel, "den", has_ableton_link=True)
    assert kj("transport", "clock", "jam", "send", "--link").out.startswith("jam leads Ableton Link on den;")
    with refused("KJN20"):
        kernel.run("select kj.set_clock('other', 'send', 'ableton-link')")
    report(kernel, "loft", has_ableton_link=True)
    for code, node in [("KJN19", None), ("KJN18", "old")]:
        with refused(code):
            kernel.run("select kj.set_clock('other', 'follow', 'ableton-link', %s)", node)
    assert kj.json("transport", "clock", "other", "follow", "--link", "--node", "loft")["clock_node"] == "loft"


def test_without_the_package_the_verb_and_the_node_say_what_to_install(kj, kernel, start_node, monkeypatch):
    monkeypatch.setitem(sys.modules, "aalink", None)
    kernel.run("select kj.create_track('jam')")
    assert "pip install 'aalink" in kj("transport", "clock", "jam", "follow", "--link").err
    node = start_node()
    eventually(lambda: node.has_said("pip install 'aalink"))
    assert not node.has_said("no single port")


@pytest.fixture
def peer():
    """Another program in the session, at 200 beats a minute."""
    if [name for name, interface in psutil.net_if_stats().items() if interface.isup] != ["lo"]:
        pytest.skip("Ableton Link multicasts; `make link-check` runs it in a network namespace with only loopback")
    if not find_spec("aalink"):
        pytest.skip("needs the extra ableton-link, which `make link-check` installs")
    import aalink

    async def make():
        return aalink.Link(200)

    with asyncio.Runner() as runner:
        link = runner.run(make())
        link.quantum, link.start_stop_sync_enabled, link.enabled = 4, True, True
        # Of two sessions that began within half a second, Link keeps either. Otherwise it keeps the older.
        began = link.beat
        eventually(lambda: link.beat > began + 3)
        yield link
        link.enabled = False


def phase_error(kernel, node, peer):
    """How many seconds the peer's bar lines are ahead of the track's."""

    def once():
        now, beat = time.monotonic() + node.clock.offset, peer.beat
        ours = kernel.value("select kj.beat_at('jam', to_timestamp(%s))", now)
        return math.remainder(beat - ours, 4) * 60 / peer.tempo

    return statistics.median(once() for _ in range(5))


def comes_into_step(kernel, node, peer, bpm):
    def is_in_step():
        track = kernel.row("select playhead, bpm from kj.track('jam')")
        tempos = [track.bpm, peer.tempo] == pytest.approx([bpm, bpm], abs=0.1)
        is_in_phase = abs(phase_error(kernel, node, peer)) < IN_PHASE
        return tempos and is_in_phase and kernel.value("select kj.beat_at('jam')") > track.playhead

    eventually(is_in_step)
    began = peer.beat
    eventually(lambda: peer.beat > began + 2)
    assert abs(phase_error(kernel, node, peer)) < IN_PHASE


@pytest.mark.slow
def test_a_track_follows_the_sessions_start_tempo_bars_and_stop(peer, kj, kernel, start_node):
    node = start_node()
    kernel.run("select kj.create_track('jam', 90)")
    kj.json("transport", "clock", "jam", "follow", "--link")
    eventually(lambda: kernel.value("select round(bpm) from kj.track('jam')") == 200)
    peer.playing = True
    comes_into_step(kernel, node, peer, 200)
    peer.tempo = 300
    comes_into_step(kernel, node, peer, 300)
    peer.force_beat(peer.beat + 1.7)
    comes_into_step(kernel, node, peer, 300)
    peer.playing = False
    eventually(lambda: kernel.value("select state from kj.track('jam')") == "paused")
    # The playhead runs on for a moment after a pause, and is in step for that long.
    eventually(lambda: kernel.value("select kj.beat_at('jam') = kj.beat_at('jam', now() + '1 minute')"))

    kj.json("transport", "play", "jam")
    comes_into_step(kernel, node, peer, 300)
    assert not peer.playing
    kj.json("transport", "clock", "jam", "internal")
    eventually(lambda: not peer.num_peers)


@pytest.mark.slow
def test_a_track_leads_the_session_and_takes_back_its_tempo(peer, kj, kernel, start_node):
    node = start_node()
    kernel.run("select kj.create_track('jam', 240)")
    kj.json("transport", "clock", "jam", "send", "--link")
    eventually(lambda: peer.num_peers)
    kj.json("transport", "play", "jam")
    eventually(lambda: peer.playing)
    comes_into_step(kernel, node, peer, 240)
    kj.json("transport", "tempo", "jam", 333)
    comes_into_step(kernel, node, peer, 333)
    peer.tempo = 100
    comes_into_step(kernel, node, peer, 333)
    kj.json("transport", "stop", "jam")
    eventually(lambda: not peer.playing)
    node.stop()
    eventually(lambda: not peer.num_peers)
