import json
import shutil
from pathlib import Path

import pytest

from kaijutsu.music.midi import read_midi
from tests.support.command import InProcess


@pytest.fixture
def kj(monkeypatch, capfd, tmp_path):
    """With no kernel, in a folder that has a book of two tunes."""
    shutil.copy(Path(__file__).parent / "tunes/lantern.abc", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KJ_HOME", str(tmp_path / "no-kernel"))
    yield InProcess(monkeypatch, capfd)
    assert not (tmp_path / "no-kernel").exists()


def test_notes_are_listed_as_played(kj):
    reel, round_ = kj.json("abc", "notes", "lantern.abc")
    assert (reel["number"], reel["error"], reel["length"], round_["title"]) == (1, None, 57, "Café Round")
    assert reel["notes"][0] == {"pitch": 69, "onset": 0, "length": 1, "velocity": 90, "channel": 0, "voice": "1"}
    assert kj("abc", "notes", "-", input=b"z C3|").out.splitlines()[-1] == "-\t1\t0.5\t1.5\t60\t90\t0"


def test_a_bad_tune_fails_the_command_and_the_rest_are_still_given(kj):
    book = b"X:1\nCDE9999\nK:C\nC|\n\nX:2\nT:Fine\x1b[2J\nM:2/4\nL:1/4\nK:C\nCDE|"
    ran = kj("--json", "abc", "notes", "-", input=book)
    bad, good = json.loads(ran.out)
    assert ran.failed_with("1 of 2 tunes cannot be read")
    assert (bad["error"]["line"], bad["error"]["column"], bad["notes"], len(good["notes"])) == (2, 3, [], 3)
    assert kj("abc", "check", "-", input=book).out.splitlines() == [
        "X:1: unreadable",
        "  error: line 2, column 3: this lasts more than 1024 quarter notes",
        "X:2 Fine\\x1b[2J: 3 notes over 3 quarter notes",
        "  warning: line 11, column 4: this bar holds 3 quarter notes, and 2/4 has 2",
    ]
    assert kj("abc", "check", "-", "--tune", 2, input=book).code == 0


def test_music_cut_off_by_an_empty_line_is_not_dropped_in_silence(kj):
    assert "line 5, column 1: this is not played" in kj("abc", "notes", "-", input=b"X:1\nK:C\nC|\n\nD|").err


def test_midi_is_written_beside_the_tune_and_replaces_only_what_is_named(kj):
    assert kj("abc", "midi", "lantern.abc").failed_with("has 2 tunes", code=2)
    assert kj.json("abc", "midi", "lantern.abc", "--tune", 2)["path"] == "lantern-2.mid"
    assert {note.voice for note in read_midi(Path("lantern-2.mid").read_bytes()).notes} == {"tune", "low"}
    assert kj("abc", "midi", "lantern.abc", "--tune", 2).failed_with("already exists")
    kj.json("abc", "midi", "-", "--output", "lantern-2.mid", input=b"C|")
    assert len(read_midi(Path("lantern-2.mid").read_bytes()).notes) == 1
    assert kj("abc", "midi", "lantern.abc", "--tune", 1, "--output", "./lantern.abc").failed_with("itself", code=2)
    assert kj("abc", "notes", "lantern-2.mid").failed_with("is not text")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("notes nothing.abc", "cannot read"),
        ("check .", "cannot read"),
        ("check lantern.abc --tune 9", "no tune X:9"),
        ("midi lantern.abc --tune 1 --output no/where.mid", "cannot write"),
        ("midi - --output empty.mid", "no music"),
    ],
)
def test_a_refusal_has_a_way_out(kj, words, message):
    assert kj("abc", *words.split()).failed_with(message)
    assert not list(Path().glob("*.mid"))


def test_phrase_shows_how_a_reply_would_be_played_or_why_not(kj):
    Path("reply.txt").write_text("Here you go:\nkick: x.. x.. |")
    heard = kj.json("abc", "phrase", "reply.txt", "--player", "drums", "--meter", "6/8", "--bars", 2)
    assert [(note["onset"], note["channel"]) for note in heard["notes"]] == [(0, 9), (1.5, 9), (3, 9), (4.5, 9)]
    Path("reply.txt").write_text("F8 | C#7 z2 |")
    assert "mended: bar 10: " in kj("abc", "phrase", "reply.txt", "--first-bar", 9).out
    Path("reply.txt").write_text("I would rather not.")
    refused = kj("abc", "phrase", "reply.txt", "--json")
    assert refused.code == 1 and json.loads(refused.out)["error"]["message"] == "there is no music in it"
    assert "is not a key" in kj("abc", "phrase", "reply.txt", "--key", "H").err
