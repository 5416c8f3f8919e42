import shutil
import subprocess
from xml.etree.ElementTree import fromstring

import pytest

from kaijutsu.music.abc import choose, read_book, read_phrase
from kaijutsu.music.check import warnings
from kaijutsu.music.engrave import engrave
from kaijutsu.music.errors import AbcError
from kaijutsu.music.mei import write_mei
from kaijutsu.music.midi import read_midi
from kaijutsu.music.percussion import NAMES
from kaijutsu.music.score import Note, Score
from kaijutsu.music.transcribe import write_abc

TEN = "%%MIDI channel 10\n"


def struck(score):
    """A drum by its number, and any other note by its pitch below zero."""
    return [note.pitch if note.channel == 9 else -note.pitch for note in score.notes]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("K:perc\nF c g ^g g a|", [36, 38, 42, 46, 42, 49]),
        ("K:D clef=perc transpose=3\n^C, C,, F,, ^F,, F,,|", [49, 36, 41, 42, 41]),
        (f"K:perc\n{TEN}F c|", [65, 72]),
        (f"K:C\n{TEN}%%MIDI drummap g 42\n%%MIDI drummap ^g 46\n^g g =g G|", [46, 42, 42, 67]),
        (
            "%%percmap =g 51\n%%percmap g c-h-h x\n%%percmap A D,,\n%%percmap B Low-Tom\nK:C\n=g g A B|",
            [51, 42, 38, 45],
        ),
        ("%%percmap F cowbell\nV:a\nV:b perc\nK:C\n[V:a]F|[V:b]F|", [-65, 56]),
        ("K:C\nV:a\nF|\nV:b\n%%percmap F cowbell\nF|", [-65, 56]),
        ("K:C\nF [K:perc] F [K:treble] F|", [-65, 36, -65]),
        ("K:perc\n{c}c g-^g|", [38, 38, 42, 46]),
    ],
)
def test_a_note_is_the_drum_that_was_meant(text, expected):
    assert struck(read_phrase(text)) == expected


def test_every_drum_can_be_named():
    text = "".join(f"%%percmap c {name}\nc|\n" for name in NAMES.values())
    assert struck(read_phrase(text)) == list(range(35, 82))


@pytest.mark.parametrize("mapping", ["percmap g", "percmap q 42", "percmap g kazoo", "percmap g l-t", "percmap g 128"])
def test_a_bad_map_is_refused_in_a_phrase(mapping):
    with pytest.raises(AbcError, match="line 1, column 3"):
        read_phrase(f"%%{mapping}\ng|")


def test_a_map_that_no_voice_uses_is_warned_of():
    assert warnings(choose(read_book("X:1\nK:C\n%%MIDI drummap F 36\nF|"))) == [
        "line 3, column 3: no voice has clef=perc or channel 10, so drum maps are ignored"
    ]


@pytest.mark.skipif(not shutil.which("abc2midi"), reason="needs abc2midi, from Debian's abcmidi")
def test_a_drum_map_plays_as_in_abc2midi(tmp_path):
    maps = "".join(f"%%MIDI drummap {pair}\n" for pair in ("E 36", "G 38", "_e 42", "^F 45"))
    tune = f"X:1\nT:t\nM:4/4\nL:1/4\nK:G transpose=2\n{TEN}{maps}E G _e e|e ^d F C,,|\n"
    (tmp_path / "tune.abc").write_text(tune)
    subprocess.run(["abc2midi", "tune.abc", "-o", "tune.mid"], cwd=tmp_path, capture_output=True, check=True)
    assert struck(read_phrase(tune)) == struck(read_midi((tmp_path / "tune.mid").read_bytes()))


@pytest.mark.parametrize("text", ["K:perc\nF c g|", f"K:D\n{TEN}=C,, D,, F,,|"])
def test_drums_are_drawn_on_their_lines_under_their_clef(text):
    drawn = fromstring(write_mei(choose(read_book(text))))
    assert (drawn.find(".//{*}clef").get("shape"), drawn.find(".//{*}keySig").get("sig")) == ("perc", "0")
    heads = [(note.get("loc"), note.get("head.shape"), note.get("accid")) for note in drawn.findall(".//{*}note")]
    assert heads == [("1", None, None), ("5", None, None), ("9", "x", None)]


def test_each_shape_of_head_is_in_the_picture():
    [svg] = engrave("%%percmap e cowbell\nK:perc\nc g ^g ^f e|")
    assert all(f'href="#{glyph}' in svg for glyph in ("E0A4", "E0A9", "E0B3", "E0DB", "E0B9"))


def test_drums_that_were_written_to_be_played_are_drawn_to_be_read():
    drawn = fromstring(write_mei(choose(read_book(f"{TEN}!ff!C,,/z/ !mp!C,,/z5/ D,,/z7/|"))))
    lengths = [f"{it.tag.rpartition('}')[2]} {it.get('dur')}" for it in drawn.iter() if it.get("dur")]
    assert lengths == ["note 8", "note 8", "rest 4", "note 4", "rest 4"]
    assert (len(drawn.findall(".//{*}artic")), drawn.findall(".//{*}dynam")) == (1, [])


def test_drums_are_written_on_their_lines_with_accents():
    hits = [
        Note(pitch, beat, 1, loud, 9) for beat, (pitch, loud) in enumerate([(36, 90), (38, 110), (42, 85), (46, 90)])
    ]
    assert write_abc(Score(hits, 4)).splitlines()[-1] == "F2 !>!c2 =g2 ^g2 |"
