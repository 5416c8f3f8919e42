"""A song taken elsewhere: its sections, keys, chords, swing and stems, as read back from each kind of file."""

import re
import shutil
import subprocess

import numpy as np
import pytest
import soundfile
from psycopg.types.json import Jsonb

from kaijutsu.music.abc import read_phrase
from kaijutsu.music.midi import read_midi
from kaijutsu.music.score import BEND, SUSTAIN, Label
from tests.support.kernel import text

SWING = 0.64
CHART = {
    "tempo": 120,
    "key": "C",
    "swing": SWING,
    "sections": [
        {"name": "verse", "chords": ["C", "Dm7 G7", "G7"]},
        {"name": 'the "bridge" [50%]', "key": "Eb", "chords": ["Eb"], "swing": 0.5},
    ],
    "order": [{"section": "verse", "times": 2}, {"section": 'the "bridge" [50%]'}],
}
MARKERS = [Label(0, "verse"), Label(12, "verse"), Label(24, 'the "bridge" [50%]')]
VERSE = [(0, "C"), (4, "Dm7"), (6, "G7")]
CHORDS = [Label(start + onset, name) for start in (0, 12) for onset, name in VERSE] + [Label(24, "Eb")]
STRAIGHT = [eighth / 2 for eighth in range(56)]
SWUNG = [beat // 1 + SWING if beat % 1 and beat < 24 else beat for beat in STRAIGHT]


@pytest.fixture
def song(kj, kernel):
    """Eighths on a side stick over a bass, in phrases of two bars that are cut short at the end of each section."""
    kj.json("track", "create", "jam", "--bars", 2)
    kernel.run("select kj.set_chart('jam', %s)", Jsonb(CHART))
    for phrase, bars in enumerate([2, 1, 2, 1, 1]):
        stick = [{"pitch": 37, "onset": beat, "length": 0.1, "channel": 9} for beat in STRAIGHT[: 8 * bars]]
        bass = [{"pitch": 39, "onset": 0, "length": 4 * bars, "program": 33}]
        for player, notes in (("drums", stick), ("low/end", bass)):
            kernel.run("select kj.add_phrase('jam', %s, 'z', %s, %s)", Jsonb(notes), phrase, player)


def onsets(score, channel=9):
    return [note.onset for note in score.notes if note.channel == channel]


def test_a_midi_file_has_the_form_and_is_swung(kj, project, song):
    done = kj.json("track", "export", "jam", "song.mid", "--stems")
    assert done["stems"] == ["song-drums.mid", "song-low_end.mid"]
    whole, stem = (read_midi((project / name).read_bytes()) for name in ("song.mid", "song-drums.mid"))
    for score in (whole, stem):
        assert (score.markers, score.chords, score.key, score.keys) == (MARKERS, CHORDS, "C", [Label(24, "Eb")])
        assert onsets(score) == pytest.approx(SWUNG, abs=0.001) and score.length == 28
    assert (len(whole.notes), len(stem.notes)) == (61, 56)


def test_abc_has_the_form_and_is_straight_with_a_marking(kj, project, song):
    kj.json("track", "export", "jam", "song.abc")
    score = read_phrase(abc := (project / "song.abc").read_text())
    assert (score.markers, score.chords, score.key, score.keys) == (MARKERS, CHORDS, "C", [Label(24, "Eb")])
    assert onsets(score) == STRAIGHT and {note.pitch for note in score.notes} == {37, 39}
    assert re.findall(r'"\^([^"]*)"', abc) == ["Swing 64:36", "Straight"] and "V:drums clef=perc" in abc


@pytest.mark.skipif(not shutil.which("abc2midi"), reason="needs abc2midi, from Debian's abcmidi")
def test_abc2midi_plays_an_export_with_every_drum_and_adds_nothing_for_its_chords(kj, kernel, project, song):
    kit = [{"pitch": 35 + n, "onset": n / 8, "length": 0.1, "channel": 9} for n in range(47)]
    kernel.run("select kj.add_phrase('jam', %s, 'z', 0, 'kit')", Jsonb(kit))
    chords = "F6/9 C7alt | Bb13sus4b9 N.C. | Cm6/9/G F-maj7 | Dbmaj7#11/Ab G7(b9,#11)"
    kernel.run("select kj.set_chart('jam', %s)", Jsonb({"sections": [{"name": "a", "chords": chords.split(" | ")}]}))
    kj.json("track", "export", "jam", "song.abc")
    said = subprocess.check_output(["abc2midi", "song.abc", "-o", "song.mid"], cwd=project, text=True)
    assert not re.search("Error|Warning", said)
    assert {"F6(9)", "Bb13(sus4b9)", "^N.C."} < set(re.findall(r'"(.*?)"', (project / "song.abc").read_text()))
    scores = read_midi((project / "song.mid").read_bytes()), read_phrase((project / "song.abc").read_text())
    theirs, ours = (sorted((round(n.onset * 8), n.pitch, n.channel) for n in score.notes) for score in scores)
    assert theirs == ours and {pitch for _, pitch, _ in ours} == set(range(35, 82))


def test_a_wav_has_its_markers_and_its_swing_can_be_heard(kj, project, song, monkeypatch):
    monkeypatch.setenv("KJ_SOUNDFONT", "builtin")
    kj.json("track", "export", "jam", "song.wav", "--stems")
    whole, drums, bass = (soundfile.read(project / f"song{end}.wav")[0][:, 0] for end in ("", "-drums", "-low_end"))
    assert np.abs(whole - drums - bass).max() < 0.01 < np.abs(bass).max()
    loud = np.flatnonzero(np.abs(drums) > 0.3 * np.abs(drums).max())
    struck = loud[np.diff(loud, prepend=-44100) > 4410] / 44100
    assert struck == pytest.approx([beat / 2 for beat in SWUNG], abs=0.005)
    # libsndfile's own account of the file's chunks.
    log = soundfile.info(project / "song.wav").extra_info
    frames = dict(re.findall(r"Cue ID : +(\d+) +Pos : +(\d+)", log))
    markers = {text: int(frames[id]) / 22050 for id, text in re.findall(r"labl : (\d+) : (.*)", log)}
    assert markers.items() >= {"verse; key of C; C": 0, "verse; C": 12, 'the "bridge" [50%]; key of Eb; Eb': 24}.items()


def test_part_of_a_song_begins_with_its_own_section_and_key(kj, project, song):
    kj.json("track", "export", "jam", "end.mid", "--first", 3)
    score = read_midi((project / "end.mid").read_bytes())
    assert [(marker.onset, marker.text[:5]) for marker in score.markers] == [(0, "verse"), (4, 'the "')]
    assert (score.chords, score.keys) == ([Label(0, "G7"), Label(4, "Eb")], [Label(4, "Eb")])


def test_a_pedal_and_a_bend_are_exported_on_their_players_channel(kj, project, song):
    kj.json("track", "add", "jam", "!ped!C4 !ped-up![I:MIDI pitchbend 0 96]D4|", "--phrase", 0, "--as", "keys")
    for file in ("song.mid", "song.abc"):
        kj.json("track", "export", "jam", file)
    for score in (read_midi((project / "song.mid").read_bytes()), read_phrase((project / "song.abc").read_text())):
        moves = {(move.onset, move.channel, move.controller, move.value) for move in score.controls}
        assert moves >= {(0, 1, SUSTAIN, 127), (2, 1, SUSTAIN, 0), (2, 1, BEND, 4096)} and onsets(score, 1) == [0, 2]


def test_a_stem_that_cannot_be_written_leaves_every_file_as_it_was(kj, project, song):
    (project / "song-low_end.mid").mkdir()
    assert kj("track", "export", "jam", "song.mid", "--stems").failed_with("it is a folder")
    assert not (project / "song.mid").exists()


def test_people_and_musicians_each_keep_a_channel_of_their_own(band):
    def add(player, phrase, channel=0):
        notes = Jsonb([{"pitch": 60, "onset": 0, "length": 1, "channel": channel}])
        return band.do("add_phrase", notes, "C", phrase, player).notes[0]["channel"]

    band.seat("bass")
    assert [add("ann", 0), add("bo", 0), add("cy", 0, 1), add("bo", 1), add("di", 0, 9)] == [0, 2, 3, 2, 9]
    band.seat("sax")
    assert (band.player("bass").channel, band.player("sax").channel) == (1, 4)
    sql = "select distinct payload #>> '{notes,0,channel}' from kj.cues where player = 'bo'"
    assert band.kernel.column(sql) == ["2"]
    assert ["%%MIDI channel 10" in block for block in band.kernel.contents("jam")] == [False] * 4 + [True]


def test_a_pickup_is_exported_before_its_bar_and_swung_once(kj, project, band):
    band.kernel.run("select kj.set_track('jam', swing => %s)", SWING)
    band.seat("bass")
    band.do("play_track", "8 s")
    notes, pickup = (Jsonb([{"pitch": 60, "onset": onset, "length": 0.5}]) for onset in (0, -0.5))
    for second in range(13):
        for player in band.at(second).tick():
            band.waiting.pop(player).finish_call(text("music"))
            band.kernel.claim().call("finish_phrase", notes, 4, "C", [], pickup)
    assert "pickup to the first bar is left out" in kj("track", "export", "jam", "end.mid", "--first", 1).err
    for file in ("song.mid", "song.abc"):
        kj.json("track", "export", "jam", file, "--last", 1)
    assert onsets(read_midi((project / "song.mid").read_bytes()), 1) == pytest.approx([0, 3 + SWING, 4], abs=0.001)
    assert onsets(read_phrase((project / "song.abc").read_text()), 1) == [0, 3.5, 4]
