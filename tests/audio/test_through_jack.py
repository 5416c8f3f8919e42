"""Whole processes, and real MIDI and sound. A stalled machine may drop or delay a few notes, but can alter none."""

import statistics
import time
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from psycopg.types.json import Jsonb

from kaijutsu.types.cues import NOTES
from tests.audio.listening import pitch_of, rise_of, sound_file, tone
from tests.support.jack import IS_INSTALLED, Jack, Listener
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(not IS_INSTALLED, reason="needs jackd2, libportaudio2 and python-rtmidi")

RATE = 48000
# Well under the eighth note, of 250 ms, that tells one onset from the next.
NEAR = 0.05
CLIP_PITCH = 105

SCORE = """select player, (note ->> 'pitch')::int as pitch, (note ->> 'length')::float8 as beats,
      extract(epoch from kj.time_at(track, beat + (note ->> 'onset')::float8))::float8 as at
    from kj.cells, jsonb_array_elements(notes) note where phrase between %s and %s order by at, pitch"""


@pytest.fixture
def jack(kernel):
    with Jack(period=512) as server:
        server.environment |= {"KJ_DATABASE_URL": kernel.url, "KJ_SOUNDFONT": "builtin"}
        yield server


def clock_offset(kernel):
    """From monotonic time to the kernel's."""
    pings = [(time.monotonic(), kernel.value("select kj.database_time()"), time.monotonic()) for _ in range(30)]
    return min((received - sent, there - (sent + received) / 2) for sent, there, received in pings)[1]


def reach(kernel, phrase):
    eventually(lambda: time.sleep(0.1) or kernel.value("select phrase from kj.track('jam')") >= phrase)


@pytest.mark.slow
def test_a_jam_is_heard_at_the_right_pitches_and_times(kernel, installed, jack, tmp_path):
    words = ("jam", "--players", "bass,flute", "--chords", "C Am F G", "--bars", 1)
    with Listener(jack, tmp_path, "synth") as listener, installed.start(*words, env=jack.environment) as jam:
        try:
            eventually(lambda: "Ctrl+C stops the band" in (line := jam.stderr.readline()) or not line)
            listener.record_speakers()
            kernel.run("select kj.set_route('jam', 'bass', 'listener-synth', channel => 5)")
            # Once each has played, a slow reply means a phrase again, and not silence.
            eventually(lambda: time.sleep(0.1) or kernel.value("select count(distinct player) from kj.cells") == 2)
            first = kernel.value("select phrase from kj.track('jam')") + 1
            clip = kernel.value("select hash from kj.put_object(%s, 'audio/wav')", sound_file(tone(CLIP_PITCH, 1)))
            clip_beats = [4 * (first + 1) + beat for beat in (0.5, 2.5, 4.5)]
            for beat in clip_beats:
                kernel.run("select kj.place_clip('jam', %s, %s, length => 0.15, gain => 0.05)", clip, beat)
            reach(kernel, first + 3)
            [node] = kernel.rows("select * from kj.nodes")
        finally:
            jam.terminate()
            said = jam.communicate()[1]
    assert jam.returncode == 0 and node.synth == "built-in synth", said
    offset, score = clock_offset(kernel), kernel.rows(SCORE, first, first + 2)
    bass, flute = ([note for note in score if note.player == player] for player in ("bass", "flute"))
    assert len({note.pitch for note in bass}) > 1 and len({note.pitch for note in flute}) > 1

    messages = [(at + offset, message) for at, message in listener.messages("synth")]
    ons, offs = ([(at, m[1]) for at, m in messages if m[0] == status] for status in (0x94, 0x84))
    assert len(ons) + len(offs) == len(messages) and Counter(p for _, p in ons) == Counter(p for _, p in offs)
    written = iter(note.pitch for note in kernel.rows(SCORE, 0, first + 9) if note.player == "bass")
    assert all(pitch in written for _, pitch in ons), "a pitch is wrong, doubled or out of order"
    errors = [min((abs(at - note.at) for at, pitch in ons if pitch == note.pitch), default=1) for note in bass]
    assert statistics.median(errors) < NEAR and sum(error < NEAR for error in errors) >= 0.7 * len(bass), errors

    frames, times = listener.sound()
    times += offset

    def between(start, end):
        return frames[slice(*np.searchsorted(times, [start, end]))]

    def late_by(pitch, at):
        return rise_of(between(at - 0.2, at + 0.2), RATE, pitch) - 0.2

    heard = [pitch_of(between(note.at + NEAR, note.at + 0.2), RATE) for note in flute]
    assert sum(pitch == note.pitch for pitch, note in zip(heard, flute, strict=True)) >= 0.7 * len(flute), heard
    changes = [note for before, note in pairwise(flute) if note.pitch != before.pitch]
    assert statistics.median(abs(late_by(note.pitch, note.at)) for note in changes) < NEAR
    placed = [kernel.value("select extract(epoch from kj.time_at('jam', %s))::float8", beat) for beat in clip_beats]
    assert statistics.median(abs(late_by(CLIP_PITCH, at)) for at in placed) < NEAR


@pytest.mark.slow
def test_a_node_whose_command_is_killed_lets_go_of_its_notes(kernel, installed, jack, tmp_path):
    trace = tmp_path / "trace"
    notes = [{"pitch": 60 + number, "onset": number / 10, "length": 600} for number in range(50)]
    words = ("audio", "node", "--midi", "jack", "--output", "listener", "--device", "none", "--trace", trace)
    with Listener(jack, tmp_path, "synth") as listener, installed.start(*words, env=jack.environment) as command:
        try:
            eventually(lambda: "is up" in (line := command.stderr.readline()) or not line)
            kernel.run("select kj.send_cue(%s, %s)", NOTES, Jsonb({"notes": notes}))
            eventually(lambda: trace.read_text().count("\n") > 2)
        finally:
            command.kill()
            # The node shares this pipe, so it closes when the node has gone.
            command.communicate(timeout=60)
    ons, offs = ({m[1] for _, m in listener.messages("synth") if m[0] == status} for status in (0x90, 0x80))
    assert len(ons) > 2 and ons == offs and not kernel.value("select is_up from kj.nodes")
    ran = installed("audio", "node", "--midi", "none", "--device", "no such card", env=jack.environment)
    assert ran.failed_with('the sound card "no such card" will not open')
