import random

import msgspec
import pytest

from kaijutsu.types.cues import TRANSPORT, Transport
from tests.support.kernel import refused

EPOCH = 1_800_000_000


def test_tracks_begin_stopped_and_keep_their_own_time(band):
    band.kernel.run("select kj.create_track('other', 180, '6/8', 2)")
    assert (band.at(5).do("track").state, band.do("beat_at")[0], band.time_at(0)) == ("stopped", 0, None)
    band.do("play_track", "1 s")
    band.at(7).kernel.run("select kj.play_track('other', '1 s')")
    band.at(10)
    assert band.kernel.rows("select playhead, phrase, phrase_beats from kj.tracks order by name") == [
        (4, 1, 4),
        (6, 1, 6),
    ]


def test_beat_and_time_convert_across_tempo_changes_and_pauses(band):
    band.do("set_tempo", 240, 8)
    band.do("play_track", "1 s")
    band.at(3.5).do("set_tempo", 120)
    assert [band.time_at(beat) for beat in (0, 3, 4, 8, 12)] == [1, 4, 4.5, 6.5, 7.5]
    band.at(4.95).do("pause_track")
    assert (band.at(60).do("beat_at")[0], band.time_at(4), band.time_at(5)) == (5, 4.5, None)
    band.do("play_track", "1 s")
    assert [band.time_at(beat) for beat in (4, 5, 8, 12)] == [4.5, 61, 62.5, 63.5]
    assert band.kernel.value("select kj.beat_at('jam', to_timestamp(%s))", EPOCH + 63) == 10


def test_a_stop_goes_on_from_the_next_phrase(band):
    band.do("play_track", "1 s")
    band.at(6).do("stop_track")
    band.at(7).do("stop_track")
    band.at(9).do("play_track", "1 s")
    assert [band.time_at(beat) for beat in (5, 6, 8)] == [6, None, 10]


@pytest.mark.parametrize("seed", range(3))
def test_the_playhead_never_runs_backwards_and_a_node_agrees_with_it(band, seed):
    chance, last = random.Random(seed), 0
    moves = [("play_track",), ("play_track", "2 s"), ("pause_track",), ("stop_track",), *[("set_tempo",)] * 3]
    for _ in range(60):
        function, *arguments = chance.choice(moves)
        band.do(function, *([chance.uniform(20, 400)] if function == "set_tempo" else arguments))
        latest = band.kernel.column("select payload from kj.read_cues() where mime = %s", TRANSPORT)[-1]
        transport = msgspec.convert(latest, Transport)
        for step in (0, chance.choice([0, 0.01, 0.1, 1, 3])):
            beat = band.at(band.now + step).do("beat_at")[0]
            assert beat >= last and transport.beat_at(EPOCH + band.now) == pytest.approx(beat, abs=1e-4)
            last = beat
        ahead = transport.time_at(last + 1)
        assert band.time_at(last + 1) == (ahead and pytest.approx(ahead - EPOCH, abs=1e-4))


def test_the_playhead_holds_when_the_servers_clock_is_set_back(band):
    band.do("play_track", "1 s")
    band.at(100).conduct()
    assert band.at(40).do("beat_at")[0] == 99
    band.do("pause_track")
    assert band.at(200).do("beat_at")[0] == pytest.approx(99.05)


def test_a_track_is_pulled_into_phase_with_the_clock_that_it_follows(band):
    with refused("KJM09"):
        band.do("steer_track", 100, EPOCH)
    band.do("set_clock", "follow", "drum machine")
    with refused("KJM08"):
        band.do("set_tempo", 100)
    band.do("play_track", "1 s")
    band.at(5).do("steer_track", 120, EPOCH + 4.9)
    assert [(band.time_at(beat) - 4.9) % 0.5 for beat in (7, 20)] == pytest.approx([0, 0], abs=1e-4)
    cues = band.kernel.value("select count(*) from kj.cues")
    band.at(10).do("steer_track", 120.01, EPOCH + 9.9004)
    assert band.kernel.value("select count(*) from kj.cues") == cues


def test_given_the_clocks_beat_a_track_makes_up_the_way_to_its_bar_lines(band):
    band.do("set_clock", "follow", "ableton-link")
    band.do("play_track", "1 s")
    # The track is at beat 4, and the clock a beat and a half further into its bar.
    band.at(5).do("steer_track", 120, EPOCH + 5, 101.5)
    assert [band.time_at(beat) for beat in (16, 20)] == pytest.approx([10.25, 12.25], abs=1e-4)


@pytest.mark.parametrize(("bar_line", "starts"), [(0.5, 2.9), (0.9, 0.9), (1.7, 1.7)])
def test_a_count_in_is_stretched_to_the_clocks_bar_line(band, bar_line, starts):
    band.do("set_clock", "follow", "ableton-link")
    band.do("play_track", "1 s")
    band.do("steer_track", 100, EPOCH + bar_line, 8)
    assert [band.time_at(beat) for beat in (0, 4)] == pytest.approx([starts, starts + 2.4], abs=1e-4)
    assert band.at(starts - 0.01).do("beat_at")[0] == 0


def test_bad_settings_are_refused(band):
    band.do("play_track")
    band.at(10)
    for code, call in {
        "KJM01": "play_track('nope')",
        "KJM02": "set_tempo('jam', 'NaN')",
        "KJM03": "create_track('a/b')",
        "KJM04": "create_track('x', meter => '4/0')",
        "KJM05": "create_track('jam')",
        "KJM06": "set_clock('jam', 'send')",
        "KJM07": "set_tempo('jam', 90, 2)",
        "KJM15": "set_player('jam', 'nobody')",
        "KJM16": "request_phrase('jam', 'play')",
        "KJM17": "set_track('jam', e'C\\nM:3/4')",
        "KJM18": "set_track('jam', chords => '{Am,H7}')",
        "KJ001": "create_track('-')",
    }.items():
        with refused(code):
            band.kernel.run(f"select kj.{call}")
