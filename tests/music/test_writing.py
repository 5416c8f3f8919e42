import io
from pathlib import Path

import mido
import pytest

from kaijutsu.music.abc import read_book, read_phrase
from kaijutsu.music.midi import read_midi, write_midi
from kaijutsu.music.perform import perform
from kaijutsu.music.score import Note, Program, Score, Tempo
from kaijutsu.music.transcribe import quantise, write_abc
from kaijutsu.types.errors import KjError

BAND = Score(
    [Note(40, 0, 3, 60, 1, "bass"), Note(72, 0.5, 1 / 3, 105, 0, "lead"), Note(36, 3, 0.5, 120, 9, "drums")],
    6,
    [Program(0, 1, 33, "bass"), Program(0.5, 0, 73, "lead")],
    [Tempo(0, 100), Tempo(2.5, 150)],
    "夜の歌 100% &amp; \\'e",
    "F#m",
    "3/4",
)


def saved(*tracks, **options):
    file = io.BytesIO()
    mido.MidiFile(tracks=[mido.MidiTrack(track) for track in tracks], **options).save(file=file)
    return file.getvalue()


def test_a_midi_file_has_a_track_for_each_voice_and_keeps_time():
    file = mido.MidiFile(file=io.BytesIO(write_midi(BAND)), charset="utf-8")
    assert [track.name for track in file.tracks] == [BAND.title, "bass", "lead", "drums"]
    assert file.length == pytest.approx(2.5 * 0.6 + 3.5 * 0.4)
    assert [message.type for message in file.tracks[2]][1:4] == ["program_change", "note_on", "note_off"]
    assert read_midi(write_midi(BAND)) == BAND


def test_a_key_is_never_struck_while_it_is_down():
    score = Score([Note(60, 0, 1), Note(60, 0, 4), Note(60, 1, 1), Note(60, 4, 1e-9)], 5)
    assert [(note.onset, round(note.length, 3)) for note in read_midi(write_midi(score)).notes] == [
        (0, 1),
        (1, 3),
        (4, 0),
    ]


def test_a_silence_too_long_for_one_delta_is_kept():
    assert read_midi(write_midi(Score([Note(60, 90_000, 1)], 90_001))).notes == [Note(60, 90_000, 1)]


def test_someone_elses_midi_file():
    def on(note, time, velocity=64, channel=0):
        return mido.Message("note_on", note=note, time=time, velocity=velocity, channel=channel)

    track = [mido.Message("note_off", note=1), on(60, 0), on(38, 48, channel=9), on(60, 48, velocity=0), on(2, 96, 0)]
    score = read_midi(saved(track, type=0, ticks_per_beat=96))
    assert score.notes == [Note(60, 0, 1, 64, 0, "1-1"), Note(38, 0.5, 1.5, 64, 9, "1-10")]


@pytest.mark.parametrize(
    "raw", [b"", b"X:1", write_midi(BAND)[:60], saved([], type=2), saved([], ticks_per_beat=-6000)]
)
def test_what_is_not_a_playable_midi_file_is_refused(raw):
    with pytest.raises(KjError):
        read_midi(raw)


@pytest.mark.parametrize("write", [write_midi, write_abc])
@pytest.mark.parametrize("note", [Note(128, 0, 1), Note(60, -1, 1), Note(60, 0, float("nan")), Note(60, 1e12, 1)])
def test_an_impossible_note_is_refused(write, note):
    with pytest.raises(KjError):
        write(Score([note], 4))


def test_abc_keeps_voices_channels_programs_and_tempo():
    assert read_phrase(write_abc(BAND)) == BAND


@pytest.mark.parametrize(
    "bars",
    ["F2 =F2 _B2 =B2 | z8 |", "(3CDE F2 (3:2:2G2A B2- | B8 |", "[C-E]4 [CG]4 |", "!p!c/2d/2ef2 ^G,2 =g'2 |"],
)
def test_bars_are_written_as_a_person_would(bars):
    written = write_abc(read_phrase(bars, key="G"), header=False)
    assert written.replace(" ", "") == bars.replace(" ", "") + "\n"


def test_the_sample_tunes_survive_being_written_down():
    for tune in read_book((Path(__file__).parent / "tunes/lantern.abc").read_text()):
        score = perform(tune)
        spans = [
            sorted((n.onset, n.pitch, n.length, n.voice) for n in s.notes)
            for s in (score, read_phrase(write_abc(score)))
        ]
        assert spans[0] == spans[1]


def test_a_voices_name_cannot_write_music_or_merge_with_another():
    score = Score([Note(60, 0, 1, voice="a\nGGG|"), Note(62, 0, 1, voice="a GGG%")], 1, title="t\nK:D")
    assert [(note.pitch, note.voice) for note in read_phrase(write_abc(score)).notes] == [
        (60, "a_GGG_"),
        (62, "a_GGG__"),
    ]


def test_silence_is_written_as_rests():
    assert write_abc(Score([], 6, meter="3/4"), header=False) == "z6 | z6 |\n"


def test_live_playing_is_moved_to_the_grid():
    live = [Note(60, -0.03, 0.46, 71), Note(62, 0.52, 0.02), Note(64, 0.97, 1.1)]
    assert quantise(live) == [Note(60, 0, 0.5, 71), Note(62, 0.5, 0.25), Note(64, 1, 1)]
    assert quantise([Note(60, 1.7, 0.3)], 1 / 3) == [Note(60, 5 / 3, 1 / 3)]
    with pytest.raises(KjError):
        quantise(live, 0)


@pytest.mark.parametrize("key", ["B#lyd", "Fbloc"])
def test_every_pitch_can_be_written_in_the_furthest_keys(key):
    scale = [Note(60 + step, step, 1) for step in range(12)]
    assert read_phrase(write_abc(Score(scale, 12, key=key))).notes == scale
