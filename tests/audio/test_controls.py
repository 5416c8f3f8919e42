"""The sustain pedal, controllers and pitch bend, from a cue to an instrument."""

import asyncio

import msgspec
import numpy as np
import pytest
import soundfile
from psycopg.types.json import Jsonb

from kaijutsu.music.controls import between, cue_controls, in_force
from kaijutsu.music.midi import write_midi
from kaijutsu.music.score import BEND, SUSTAIN, Control, Note, Program, Score
from kaijutsu.types.audio import Rendering
from kaijutsu.types.cues import NOTES, STOP, Cue, CueControl, CueNote, Notes
from kaijutsu.types.nodes import Route
from kaijutsu_audio import kinds, midi
from kaijutsu_audio.builtin import BuiltinSynth
from kaijutsu_audio.render import render
from kaijutsu_audio.synth import open_synth
from tests.audio.listening import pitch_of, span
from tests.audio.test_node import receives
from tests.audio.test_programme import Stage
from tests.audio.test_rendering import SOUNDFONT, needs_soundfont
from tests.support.kernel import refused

DOWN, UP, BENT, CENTRED = "b0407f", "b04000", "e07f7f", "e00040"
RATE = 22050
either_synth = pytest.mark.parametrize("soundfont", ["builtin", pytest.param(str(SOUNDFONT), marks=needs_soundfont)])


def events(notes, *controls, length=0):
    """Notes are (onset, length), and controls (controller, onset, value)."""
    payload = Notes([CueNote(60, *note, 100) for note in notes], [CueControl(*each) for each in controls], length)
    cue = Cue(1, "a", "a", None, NOTES, msgspec.to_builtins(payload), None, 0, None, 0)
    return asyncio.run(kinds.prepare(cue, None))


@pytest.fixture
def stage():
    """Beats are seconds."""
    made = Stage()
    made.transport((0, 0, 60))
    return made


def test_at_one_instant_a_key_comes_up_then_controls_move_then_a_key_goes_down(stage):
    stage.cue(*events([(1, 1), (0, 1)], (SUSTAIN, 1, 127), (BEND, 1, -8192), (SUSTAIN, 1.5, 0)), beat=0)
    assert stage.play_to(1.9).heard()[1:] == [(1, "803c00"), (1, DOWN), (1, "e00000"), (1, "903c64"), (1.5, UP)]


@pytest.mark.parametrize("how", ["stopped", "paused", "deleted", "mute", "exit"])
def test_silencing_lifts_the_pedal_and_centres_the_bend_but_not_another_tracks(stage, how):
    stage.cue(*events([(0, 9)], (SUSTAIN, 0, 127), (BEND, 0, 8191), (74, 0, 5)), beat=0, player="piano")
    if how != "exit":
        stage.transport((0, 0, 60), track="b")
        stage.cue(*events([], (SUSTAIN, 0, 127, 1), length=9), beat=0, track="b")
    stage.play_to(2).sent.clear()
    if how == "mute":
        stage.cue(mime=STOP, player="piano")
    elif how == "exit":
        stage.sent += stage.agenda.plan({}, 2)
    else:
        stage.transport((0, 0, 60), (2, 2, 0), state=how)
    assert stage.play_to(5).heard() == [(2, "803c00"), (2, UP), (2, CENTRED)]


def test_after_a_pause_the_controls_are_as_they_stood(stage):
    stage.cue(*events([(3, 1)], (11, 0, 10), (SUSTAIN, 0.5, 127), (11, 1, 20)), beat=0)
    stage.play_to(2).transport((0, 0, 60), (2, 2, 0), state="paused")
    stage.play_to(5).sent.clear()
    stage.transport((0, 0, 60), (2, 2, 0), (6, 2, 60))
    assert stage.play_to(7).heard() == [(6, DOWN), (6, "b00b14"), (7, "903c64")]


def test_a_control_is_sent_however_late_it_is(stage):
    stage.cue(*events([(0, 0.5), (1, 0.5), (8, 1)], (SUSTAIN, 0, 127), (SUSTAIN, 1, 0)), beat=0)
    stage.play_to(0.6).now = 3
    assert stage.play_to(4).heard()[3:] == [(3, UP)] and stage.agenda.dropped == 1


def test_the_pedal_comes_up_with_its_cue_and_the_rest_go_back_before_the_next_note(stage):
    stage.cue(*events([(0, 1)], (SUSTAIN, 0, 127), (7, 0, 20), length=4), beat=0)
    stage.cue(*events([(0.5, 1)]), beat=4)
    assert stage.play_to(4.6).heard()[4:] == [(4, UP), (4.5, "b00764"), (4.5, "903c64")]


@pytest.mark.parametrize(("last", "sent"), [(127, [DOWN, DOWN]), (0, [UP, DOWN])])
def test_the_next_phrase_has_the_last_word_on_the_pedal(stage, last, sent):
    stage.cue(*events([], (SUSTAIN, 0, 127), (SUSTAIN, 4, last)), beat=0)
    stage.cue(*events([], (SUSTAIN, 0, 127), length=4), beat=4)
    stage.play_to(6).read()
    assert stage.play_to(9).heard()[1:] == [*((4, message) for message in sent), (8, UP)]


def test_a_bend_range_is_put_back_and_a_bank_is_followed_by_its_program(stage):
    stage.routes = [Route("a", None, "out", "den", "speakers")]
    stage.cue(*events([(0, 1), (1, 9)], (0, 1, 8), (101, 1, 0), (100, 1, 0), (6, 1, 12)), beat=0)
    assert stage.play_to(2).heard("speakers", "c") == [(0, "c000"), (1, "c000")]
    stage.sent.clear()
    stage.cue(mime=STOP)
    assert " ".join(m for _, m in stage.heard("speakers", "b")) == "b00000 b06500 b06400 b00602 b0657f b0647f"


def test_a_route_moves_controls_to_its_channel_and_leaves_its_bank_alone(stage):
    stage.routes = [Route("a", None, "out", "den", "synth", 3)]
    stage.cue(*events([(0, 1)], (0, 0, 8), (SUSTAIN, 0, 127)), beat=0)
    assert [message for _, message in stage.play_to(2).heard()] == ["b2407f", "923c64", "823c00", "b24000"]


def test_a_files_channel_modes_reach_no_cue_and_a_stretch_opens_as_things_stood():
    moves = [(0, 121, 0), (0, 7, 90), (1, SUSTAIN, 127), (2, 123, 0), (3, 121, 0), (5, BEND, 100)]
    cued = cue_controls(Control(onset, 0, controller, value) for onset, controller, value in moves)
    assert [(c.onset, c.controller, c.value) for c in cued] == [moves[1], moves[2], (3, SUSTAIN, 0), moves[5]]
    assert between(cued, 4, 8) == [CueControl(7, 0, 90), CueControl(BEND, 1, 100)]


def test_of_many_settings_of_a_parameter_the_last_is_kept_with_the_moves_that_chose_it():
    steps = [(101, 0), (100, 0), (6, 5), (6, 12), *[(99, 1), (98, 2), (6, 3)] * 50, (101, 127), (100, 127)]
    kept = in_force([CueControl(controller, 0, value) for controller, value in steps])
    assert [(c.controller, c.value) for c in kept] == [*steps[:2], (6, 12), *steps[-5:]]


def sound(soundfont, *steps, program=19):
    """Steps are messages, and seconds to wait. Returns the last of the waits."""
    synth = open_synth(soundfont, RATE)
    for step in (midi.program_change(0, program), *steps):
        frames = synth.send(step) if isinstance(step, bytes) else synth.render(round(step * RATE))
    return frames


def level(frames):
    return np.sqrt((frames**2).mean(axis=0))


@either_synth
def test_a_synth_holds_a_note_under_the_pedal_until_it_is_lifted_or_there_is_a_panic(soundfont):
    held = [midi.control(0, SUSTAIN, 127), midi.note_on(0, 69, 110), 0.1, midi.note_off(0, 69), 0.5]
    assert level(sound(soundfont, *held, 0.1, program=73)).min() > 0.01
    for lift in ([midi.control(0, SUSTAIN, 0)], midi.PANIC):
        assert level(sound(soundfont, *held, *lift, 1.5, 0.1, program=73)).max() < 0.001


@either_synth
def test_a_synth_bends_a_sounding_note_by_its_range_and_a_panic_centres_it(soundfont):
    note, bend = [midi.note_on(0, 72, 110), 0.1], midi.control(0, BEND, 8191)
    wide = [midi.control(0, *step) for step in ((101, 0), (100, 0), (6, 7))]
    tried = [note, [*note, bend], [*wide, *note, bend], [bend, *midi.PANIC, *note]]
    assert [pitch_of(sound(soundfont, *steps, 0.3, program=73), RATE) for steps in tried] == [72, 74, 79, 72]


def test_the_builtin_synth_follows_volume_expression_pan_and_modulation_while_a_note_sounds():
    def after(*moves):
        return sound("builtin", midi.note_on(0, 69, 100), 0.1, *(midi.control(0, *move) for move in moves), 0.2)

    plain = after()
    assert level(after((7, 50), (11, 64))) == pytest.approx(level(plain) / 4, rel=0.02)
    assert level(after((10, 0))) == pytest.approx([level(plain)[0], 0])
    wavering = after((1, 127))
    assert pitch_of(wavering, RATE) == 69 and np.abs(wavering - plain).max() > 0.05


def test_striking_one_key_under_the_pedal_does_not_crowd_out_the_others():
    synth = BuiltinSynth(8000)
    for message in (midi.program_change(0, 19), midi.control(0, SUSTAIN, 127), midi.note_on(0, 50, 127)):
        synth.send(message)
    for _ in range(60):
        synth.send(midi.note_on(0, 80, 20))
        synth.send(midi.note_off(0, 80))
        synth.render(400)
    assert pitch_of(synth.render(2000), 8000) == 50


PEDALLED = {
    "notes": [{"pitch": 60, "onset": 0, "length": 600, "velocity": 100}],
    "controls": [{"controller": 64, "onset": 0, "value": 127}, {"controller": 128, "onset": 0, "value": 8191}],
    "length": 700,
}


def test_a_node_sends_a_cues_controls_and_undoes_them_at_a_stop(kj, kernel, instruments, start_node):
    start_node()
    kernel.run("select kj.send_cue(%s, %s)", NOTES, Jsonb(PEDALLED))
    receives(instruments, "synth", DOWN, BENT, "903c64")
    kj.json("play", "--stop")
    receives(instruments, "synth", "803c00", UP, CENTRED)


class FormerNote(msgspec.Struct):
    pitch: int
    onset: float
    length: float
    velocity: int = 80
    channel: int = 0
    program: int | None = None


class FormerNotes(msgspec.Struct):
    """The payload as nodes read it before cues had controls."""

    notes: list[FormerNote]


def test_an_older_node_reads_the_notes_and_ignores_the_controls(kernel):
    payload = kernel.value("select payload from kj.send_cue(%s, %s)", NOTES, Jsonb(PEDALLED))
    assert payload == PEDALLED and msgspec.convert(payload, FormerNotes) == FormerNotes([FormerNote(60, 0, 600, 100)])


def test_what_is_not_a_control_is_refused(kernel):
    good = {"controller": 64, "onset": 0, "value": 0}
    slips = [{"controller": 123}, {"controller": 1.5}, {"value": 128}, {"value": -1}, {"value": "1"}, {"onset": -1}]
    slips += [{"channel": 16}, {"channel": None}, {"pedal": 1}, {"controller": 128, "value": 8192}, {"value": [1]}]
    for controls in (None, {}, [1], [[good]], [{"controller": 64, "onset": 0}], *([good | slip] for slip in slips)):
        with refused("KJN16"):
            kernel.run("select kj.send_cue(%s, %s)", NOTES, Jsonb({"notes": [], "controls": controls}))
    for code, length in [("KJN17", "4"), ("KJN17", None), ("KJM02", -1)]:
        with refused(code):
            kernel.run("select kj.send_cue(%s, %s)", NOTES, Jsonb({"notes": [], "length": length}))


@either_synth
def test_a_rendered_file_has_the_pedal_and_the_bend(tmp_path, soundfont):
    moves = [Control(0, 0, SUSTAIN, 127), Control(2, 0, BEND, -8192), Control(4, 0, SUSTAIN, 0)]
    score = Score([Note(72, 0, 0.5, 110)], 8, [Program(0, 0, 73)], controls=moves)
    render(Rendering(write_midi(score), [], 4, soundfont), tmp_path)
    frames, rate = soundfile.read(tmp_path / Rendering.OUTPUT)
    assert [pitch_of(span(frames, rate, at, 0.3), rate) for at in (0.6, 1.5)] == [72, 70]
    assert level(span(frames, rate, 3.7, 0.2)).max() < level(span(frames, rate, 1.5, 0.3)).max() / 20
