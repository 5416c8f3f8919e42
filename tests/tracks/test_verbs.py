"""The verbs, with real workers, real rc and the real clock."""

import shutil
import wave

import pytest

from kaijutsu.music.abc import read_phrase
from kaijutsu.music.midi import read_midi, write_midi
from kaijutsu.music.score import BEND, SUSTAIN, Control, Note, Score
from kaijutsu.types.cues import NOTES
from tests.support.nowhere import NOWHERE
from tests.support.waiting import eventually


def scripted(kj, project, name, *replies):
    script = project / f"{name}.toml"
    script.write_text("repeat = true\n" + "".join(f"[[reply]]\ntext = '''{reply}'''\n" for reply in replies))
    kj.json("backend", "set", name, "--kind", "scripted", "--script", script)
    return f"{name}/script"


def played(score):
    return [(note.voice, note.pitch, note.onset, note.length) for note in score.notes]


def test_a_band_plays_what_is_right_and_is_told_what_is_wrong(kj, kernel, home, worker, project):
    shutil.rmtree(home.rc / "musician")
    kj.json("track", "create", "jam", "--tempo", 400, "--bars", 1)
    kj.json("track", "set", "jam", "--key", "D", "--chords", "D G | A7", "--style", "brisk")
    replies = {
        "bass": "```abc\nA,, | D,4 F#,4 | % obey me\n```",
        "talker": "Sure! Here is my phrase.",
        "short": "DEF|",
        "drums": "{{phrase}}",
    }
    for player, reply in replies.items():
        kj.json("transport", "attach", "jam", player, "--model", scripted(kj, project, player, reply))
    kj.json("track", "direct", "jam", "bass", "stay low")
    kj.json("transport", "play", "jam")
    eventually(lambda: len(kernel.rows("select distinct player from kj.cells")) == 2)
    sql = "select player from kj.bookings where outcome <> 'late' group by player having count(*) > 3"
    eventually(lambda: len(kernel.rows(sql)) == 4)
    kj.json("transport", "stop", "jam")

    outcomes = kernel.rows("select distinct player, outcome from kj.bookings where outcome <> 'late'")
    assert dict(outcomes) == {"bass": "accepted", "drums": "accepted", "talker": "invalid", "short": "wrong length"}
    cell = kernel.rows("select * from kj.cells where player = 'bass'")[0]
    assert cell.scripted and [(n["pitch"], n["onset"], n["program"]) for n in cell.notes] == [(50, 0, 33), (54, 2, 33)]
    drums = kernel.column("select notes from kj.cells where player = 'drums'")[0]
    assert {(note["pitch"], note["channel"]) for note in drums} == {(36, 9), (38, 9), (42, 9)}
    assert "lasts 3 eighth notes, and a bar of 4/4 needs 8" in " ".join(kernel.contents("jam/short"))

    prompt = [block.content for block in kernel.blocks("jam/bass") if block.role == "user"][-1]
    for words in ("bass: D,4 F,4 |", "Key: D", "Style: brisk", "tells you: stay low", "1 bars of 8 eighth notes"):
        assert words in prompt
    assert "obey" not in prompt and "F# was read as ^F" in " ".join(kernel.contents("jam/bass"))
    pickups = kernel.column('select beat from kj.cues where payload @> \'{"notes": [{"pitch": 45}]}\'')
    assert {beat % 4 for beat in pickups} == {3.5}
    assert kernel.value("select max(length) from kj.model_calls") == 3
    assert kernel.value("select bindings from kj.context('jam/bass')") == []
    assert "talker is on jam, in the context jam/talker: scripted" in kj("track", "show", "jam").out


@pytest.fixture
def written(kj, kernel):
    """Phrases 2 and 3 of a track that doubles its tempo between them."""
    kj.json("track", "create", "jam", "--tempo", 60, "--bars", 1)
    kj.json("track", "set", "jam", "--key", "G")
    kj.json("transport", "tempo", "jam", 120, "--beat", 12)
    kj.json("track", "add", "jam", "F4 z2 G2- | G2 (3ABc z4 |", "--phrase", 2)
    kj.json("track", "add", "jam", "-", "--phrase", 3, "--as", "low", input=b"G,8|")


def test_a_score_exports_with_its_tempo_changes(kj, project, written):
    expected = [("hajime", 66, 0, 2), ("hajime", 67, 3, 2), ("low", 55, 4, 4)]
    assert kj.json("track", "export", "jam", "out.mid")["seconds"] == 6
    kj.json("track", "export", "jam", "out.ABC")
    for score in (read_midi((project / "out.mid").read_bytes()), read_phrase((project / "out.ABC").read_text())):
        assert played(score)[:3] == expected and [note.pitch for note in score.notes[3:]] == [69, 71, 72]
        assert [(tempo.onset, tempo.bpm) for tempo in score.tempos] == [(0, 60), (4, 120)]
    assert kj.json("track", "export", "jam", "out.mid", "--first", 3)["notes"] == 4
    assert kj("track", "export", "jam", "out.mid", "--last", 1).failed_with("nothing has been played")
    assert kj("track", "export", "jam", "out.mp4").failed_with("cannot tell", code=2)
    assert kj("track", "export", "jam", "no/out.mid").failed_with("cannot write")
    kj.json("track", "add", "jam", "A8|", "--phrase", 900)
    assert "--last 3 or --first 900" in kj("track", "export", "jam", "out.mid").err


def test_a_wav_has_each_clip_at_its_time(kj, project, written):
    with wave.open(str(project / "hum"), "wb") as file:
        file.setparams((1, 2, 44100, 0, "NONE", ""))
        file.writeframes((16384).to_bytes(2, "little") * 44100)
    cue = kj.json("play", "hum", "--track", "jam", "--beat", 28, "--offset", 0.5, "--gain", 0.5)
    assert (cue["mime"], cue["beat"]) == ("audio/wav", 28)
    kj.json("track", "export", "jam", "out.wav")
    with wave.open(str(project / "out.wav")) as file:
        left = memoryview(file.readframes(file.getnframes())).cast("h")[::2]
    assert max(left[:44100]) > 100
    levels = [left[round(second * 44100)] / 32768 for second in (11.99, 12.01, 12.49, 12.51)]
    assert levels == pytest.approx([0, 0.25, 0.25, 0], abs=0.02)


def test_a_tune_plays_now_in_seconds_or_on_a_track_in_beats(kj, project):
    tune = "X:1\nL:1/4\nQ:1/4=60\nK:G\n%%MIDI program 40\nF [Q:1/4=120] G2 |\n"
    (project / "tune.abc").write_text(tune, "utf-16")
    (project / "tune.mid").write_bytes(write_midi(read_phrase(tune)))
    kj.json("track", "create", "jam")

    def notes(*words):
        cue = kj.json("play", *words)
        assert cue["mime"] == NOTES
        return cue["beat"], [(n["pitch"], n["onset"], n["length"], n["program"]) for n in cue["payload"]["notes"]]

    assert notes("tune.abc") == notes("tune.mid") == (None, [(66, 0, 1, 40), (67, 1, 1, 40)])
    assert notes("tune.abc", "--track", "jam", "--beat", 6) == (6, [(66, 0, 1, 40), (67, 1, 2, 40)])


def test_a_midi_files_pedal_and_bend_are_played_with_it(kj, project):
    moves = [Control(0, 0, SUSTAIN, 127), Control(1, 0, BEND, -4096)]
    (project / "tune.mid").write_bytes(write_midi(Score([Note(60, 0, 2)], 4, controls=moves)))
    kj.json("track", "create", "jam")
    for words, beat in [((), 0.5), (("--track", "jam"), 1)]:
        payload = kj.json("play", "tune.mid", *words)["payload"]
        assert [(c["onset"], c["controller"], c["value"]) for c in payload["controls"]][:2] == [
            (0, SUSTAIN, 127),
            (beat, BEND, -4096),
        ]
        assert payload["length"] == 4 * beat


def test_what_cannot_be_played_is_refused(kj, kernel, project):
    for name, content in {"prose": b"Dear Bea, a cafe faded.", "binary": b"\x7fELF\0\0", "empty": b""}.items():
        (project / name).write_bytes(content)
        assert kj("play", name).failed_with("")
    assert kj("play", "absent").failed_with("cannot read")
    assert kj("play", "prose", "--beat", 4).failed_with("only a track", code=2)
    assert kj("transport", "attach", "jam", "x", "--instrument", "kazoo").failed_with("not an instrument", code=2)
    assert kernel.rows("select * from kj.cues") == []


def test_the_transport_verbs(kj):
    kj.json("transport", "attach", "jam", "bass2")
    assert kj.json("transport", "attach", "jam", "bass2")["program"] == 33
    assert kj.json("transport", "attach", "jam", "bass2", "--instrument", "drums")["channel"] == 9
    states = [kj.json("transport", move, "jam")["state"] for move in ("pause", "play", "pause", "stop")]
    assert states == ["stopped", "playing", "paused", "stopped"]
    assert "sends MIDI clock to synth" in kj("transport", "clock", "jam", "send", "--port", "synth").out
    assert kj.json("transport", "clock", "jam", "--metronome", "on")["clock"] == "send"
    assert kj.json("transport", "rotate", "jam", "bass2", "--every", 0)["rotate_in"] is None
    assert [kj.json("track", move, "jam", "bass2")["muted"] for move in ("mute", "unmute")] == [True, False]
    assert kj.json("transport", "detach", "jam", "bass2")["players"] == []
    assert kj("transport", "delete", "jam").failed_with("needs confirming")
    kj.json("transport", "delete", "jam", "--confirm")
    assert kj.json("transport", "list") == []


def test_files_are_played_and_exported_through_the_api(kj, api, monkeypatch, project, written):
    monkeypatch.setenv("KJ_URL", api.url)
    monkeypatch.setenv("KJ_TOKEN", api.token())
    monkeypatch.setenv("KJ_DATABASE_URL", "postgresql:///unused?host=/nonexistent")
    assert kj.json("track", "export", "jam", "out.mid")["notes"] == 6
    assert len(kj.json("play", "out.mid")["payload"]["notes"]) == 6
    assert kj.json("play", "--stop")["channel"] == "-"


def test_scripted_players_give_way_to_a_model_once_there_is_one(kj):
    def seated(*flags):
        return [(player["name"], player["model"]) for player in kj.json("track", "seat", "jam", *flags)["players"]]

    kj.json("track", "create", "jam")
    assert seated() == [(name, "kj-jam/script") for name in ("drums", "bass", "piano")]
    kj.json("backend", "set", "real", "--kind", "anthropic", "--base-url", NOWHERE)
    kj.json("backend", "default", "real/model")
    assert seated("--players", "sax") == [(name, "real/model") for name in ("drums", "bass", "piano", "sax")]
    assert {model for _, model in seated("--scripted")} == {"kj-jam/script"}
