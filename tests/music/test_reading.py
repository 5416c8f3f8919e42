"""Expected values follow the ABC 2.1 standard. test_against_abc2midi.py checks them against another reader."""

import pickle

import pytest

from kaijutsu.music.abc import choose, decode_abc, read_book, read_phrase
from kaijutsu.music.check import warnings
from kaijutsu.music.errors import AbcError
from kaijutsu.music.fields import bar_length, check_key
from kaijutsu.music.perform import perform
from kaijutsu.music.score import Note, Program, Tempo
from kaijutsu.music.written import Unreadable
from kaijutsu.types.errors import KjError

NAMES = dict(zip([60, 62, 64, 65, 67, 69, 71, 72], "CDEFGABc", strict=True))


def notes(text, **defaults):
    return read_phrase(text, **{"unit": "1/4"} | defaults).notes


def pitches(text):
    return [note.pitch for note in notes(text)]


def timing(text):
    return " ".join(f"{note.pitch}@{note.onset:.3g}+{note.length:.3g}" for note in notes(text))


def refusal(text):
    with pytest.raises(AbcError) as caught:
        read_phrase(text)
    assert caught.value.hint
    return caught.value


@pytest.mark.parametrize(
    ("key", "scale"),
    [
        ("", "C D E F G A B"),
        ("none", "C D E F G A B"),
        ("D", "^C D E ^F G A B"),
        ("Bb", "C D _E F G A _B"),
        ("Bbm", "C _D _E F _G _A _B"),
        ("F# minor", "^C D E ^F ^G A B"),
        ("F♯m", "^C D E ^F ^G A B"),
        ("C#", "^C ^D ^E ^F ^G ^A ^B"),
        ("G#", "^C ^D ^E ^^F ^G ^A ^B"),
        ("Cb", "_C _D _E _F _G _A _B"),
        ("ADor", "C D E ^F G A B"),
        ("A MIXOLYDIAN", "^C D E ^F G A B"),
        ("Clyd", "C D E ^F G A B"),
        ("Aloc", "C D _E F G A _B"),
        ("D Phr ^f", "C D _E ^F G A _B"),
        ("D =c", "C D E ^F G A B"),
        ("D exp _b _e", "C D _E F G A _B"),
        ("Hp", "^C D E ^F G A B"),
        ("G middle=d bass", "C D E ^F G A B"),
        ("Dm clef=treble-8", "C, D, E, F, G, A, _B,"),
        ("C octave=1", "c d e f g a b"),
        ("C transpose=2", "D E ^F G A B ^c"),
    ],
)
def test_keys_and_modes(key, scale):
    assert pitches(f"K:{key}\nCDEFGAB|") == pitches(scale)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C,, C c c'' C', ^^C __D", [36, 60, 72, 96, 60, 62, 60]),
        ("^F F f|F", [66, 66, 78, 65]),
        ("^F =F F", [66, 65, 65]),
        ("[^FA] F {^c}d c", [66, 69, 66, 73, 74, 73]),
        ("%%propagate-accidentals octave\n^F F f", [66, 66, 77]),
        ("I:propagate-accidentals not\n^F F", [66, 65]),
        ("K:G\nF [K:F] F B [K:bass] B|", [66, 65, 70, 70]),
        ("^F\\\nF\nF|F", [66, 66, 66, 65]),
        ("%%MIDI transpose -12\nC", [48]),
    ],
)
def test_octaves_and_accidentals(text, expected):
    assert pitches(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C2 C/ C// C3/2 C/4 C3/", "60@0+2 60@2+0.5 60@2.5+0.25 60@2.75+1.5 60@4.25+0.25 60@4.5+1.5"),
        ("C>D E<<F", "60@0+1.5 62@1.5+0.5 64@2+0.25 65@2.25+1.75"),
        ("[CE]>z D", "60@0+1.5 64@0+1.5 62@2+1"),
        ("z x2 y C [L:1/8] D", "60@3+1 62@4+0.5"),
        ("M:3/4\nZ2|X|C", "60@9+1"),
        ("C-C-|C D-E", "60@0+3 62@3+1 64@4+1"),
        ("C-z C", "60@0+1 60@2+1"),
        ("^C-|C C", "61@0+2 60@2+1"),
        ("^C-|=C", "61@0+1 60@1+1"),
        ("(CC)", "60@0+1 60@1+1"),
        ("[C-E][CE] [CE]-[CG]", "60@0+2 64@0+1 64@1+1 60@2+2 64@2+1 67@3+1"),
        ("|:D ^C-|1C:|2C|", "62@0+1 61@1+2 62@3+1 61@4+2"),
        ("[C2E2]3/2 [CE2] G", "60@0+3 64@0+3 60@3+1 64@3+2 67@4+1"),
        ("(3CDE F", "60@0+0.667 62@0.667+0.667 64@1.33+0.667 65@2+1"),
        ("(3:2:2C2z (2DE", "60@0+1.33 62@2+1.5 64@3.5+1.5"),
        ("(5zzzzC [M:6/8](5zzzzC", "60@1.6+0.4 60@4.4+0.6"),
        ("(3:2:4zz(3::2z2C D", "60@2.22+0.444 62@2.67+1"),
        ("{g}C {/ag}D", "79@0+0.125 60@0.125+0.875 81@1+0.125 79@1.12+0.125 62@1.25+0.75"),
        ("{ga}C//", "79@0+0.0625 81@0.0625+0.0625 60@0.125+0.125"),
        ("C{g}<D", "60@0+0.5 79@0.5+0.125 62@0.625+1.38"),
        ("+CE+2 +^F/ A/+ +ff+c", "60@0+2 64@0+2 66@2+0.5 69@2+0.5 72@2.5+1"),
        (".C D", "60@0+0.5 62@1+1"),
        ("C D & E2|F", "60@0+1 64@0+2 62@1+1 65@2+1"),
        ('"Am"~C "^bad egg"!unknown!TD`+fermata+E [r:a remark] % F', "60@0+1 62@1+1 64@2+1"),
        ("U:W=!staccato!\nWC|", "60@0+0.5"),
        ("C\nw:a bad\n+:egg\nJ:unknown\n%%begintext\nfed\n%%endtext\n%%unknown 3\nD", "60@0+1 62@1+1"),
    ],
)
def test_lengths_ties_chords_tuplets_and_graces(text, expected):
    assert timing(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C|:D:|E", "CDDE"),
        ("C|D:|E:|", "CDCDEE"),
        ("|:C::D:|:E:||:F:|", "CCDDEEFF"),
        ("|::C::|D", "CCCD"),
        ("|:C|1D:|2E||F:|", "CDCEFF"),
        ("|:C:|2D|]", "CCD"),
        ('C"&#1;"|D', "CD"),
        ("|:C [1D:|\n[2E|]", "CDCE"),
        ("|:C||[1D:|[2E|:F:|", "CDCEFF"),
        ("|:C|[1,3D:|[2E:|[4F|]", "CDCECDCF"),
        ("|:C|[1-2D:|E", "CDCDCE"),
        ("|:C||D:|", "CDCD"),
        ("C||D:|", "CDCD"),
        ("C|]D:|", "CDD"),
        ("C:|D||E:|", "CCDEE"),
        ("C\nG:|", "CGCG"),
        ("K:C\nP:A\nC|\nP:B\nD:|", "CDD"),
        ("P:(AB)2.A2\nK:C\nG|\nP:A\nC|\nP:B\nD:|", "GCDDCDDCC"),
        ("P:A2\nK:C\nP:A\nC|[1D||[2E||", "CDCE"),
        ("P:AB\nK:C\nC|D|", "CD"),
    ],
)
def test_repeats_endings_and_parts(text, expected):
    assert "".join(NAMES[pitch] for pitch in pitches(text)) == expected


def test_voices_start_together_and_keep_their_own_settings():
    score = read_phrase("V:top\nV:low octave=-1\nK:G\n[V:top] F2 [K:F]F2|\n[V:low] [L:1/4]F|\n[V:top]z2|\n[V:low]F|")
    assert score.notes == [
        Note(66, 0, 1, 90, 0, "top"),
        Note(54, 0, 1, 90, 1, "low"),
        Note(65, 1, 1, 90, 0, "top"),
        Note(54, 1, 1, 90, 1, "low"),
    ]
    assert score.length == 3


@pytest.mark.parametrize(
    "body", ["P:A\nV:1\nC2|\nV:2\nE|\nP:B\nV:1\nD|\nV:2\nF|", "V:1\n[P:A]C2|[P:B]D|\nV:2\n[P:A]E|[P:B]F|"]
)
def test_voices_come_to_each_part_together(body):
    assert timing(f"P:BAB\nK:C\n{body}") == "62@0+1 65@0+1 60@1+2 64@1+1 62@3+1 65@3+1"


def test_only_a_voice_that_asks_gets_the_drums_and_no_two_share_by_accident():
    band = "".join(f"V:{number}\nC|\n" for number in range(11)) + "V:x\n%%MIDI channel 2\nC|"
    assert [note.channel for note in notes(band)] == [0, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 1]


def test_programs_follow_their_voice():
    score = read_phrase("%%MIDI program 33\n%%MIDI channel 3\nK:C\nC2 [I:MIDI program 5] D2\n%%MIDI program 10 8\nE2")
    assert score.programs == [Program(0, 2, 33), Program(1, 2, 5), Program(2, 9, 8)]
    score = read_phrase("V:a\nV:b\n%%MIDI voice b instrument=59\n%%MIDI voice a mute\nK:C\n[V:a]C|[V:b]D|")
    assert (score.programs, [note.voice for note in score.notes]) == ([Program(0, 1, 58, "b")], ["b"])


def test_dynamics_accents_and_hairpins():
    assert [note.velocity for note in notes("C !pp!C LC C !f!|C !fff!!>!C")] == [90, 45, 60, 45, 105, 127]
    assert [note.velocity for note in notes("!p!!<(!C C C !f!!<)!C !>(!C !>)!C")] == [60, 75, 90, 105, 105, 90]


@pytest.mark.parametrize(
    ("field", "bpm"),
    [("1/4=96", 96), ("3/8 = 60", 90), ('"Slow" 1/2=40', 80), ("1/4 3/8=40", 100), ("100", 100), ("C2=70", 35)],
)
def test_tempo_is_in_quarter_notes(field, bpm):
    assert read_phrase(f"Q:{field}\nL:1/16\nK:C\nC").tempos == [Tempo(0, bpm)]


def test_a_tempo_change_is_repeated_with_its_bars():
    tempos = read_phrase('Q:"Freely"\nK:C\n|:C2 [Q:1/4=60]D2:|').tempos
    assert tempos == [Tempo(1, 60), Tempo(3, 60)]


def test_a_phrase_takes_the_given_defaults_and_its_length_is_exact():
    score = read_phrase("(3FFF (7:4FFFFFFF z2|Z|", key="D", meter="3/4", unit="1/8")
    assert (score.length, score.notes[0].pitch, score.key, score.meter) == (7, 66, "D", "3/4")
    assert read_phrase("(3CCC" * 3000).length == 3000
    assert read_phrase("z8|").length == 4
    assert notes("L:1/2\nK:C\nF", key="D") == [Note(65, 0, 2)]


@pytest.mark.parametrize(
    "reply",
    [
        "```abc\nCD|\n```",
        "\n```\nX:1\nT:t\nK:C\n\nCD|\n```\n",
        "~~~text\nCD|\n~~~",
        "```abc CD|```",
        "```CD|```",
        "`CD|`",
        "```abc\nCD|",
        "\ufeff  \u201cAm\u201dC\u00a0D|",
    ],
)
def test_a_reply_may_be_fenced(reply):
    assert pitches(reply) == [60, 62]


@pytest.mark.parametrize(
    ("reply", "line", "column"),
    [
        ("Here is a phrase in C:\nCDEF|", 1, 1),
        ("CDEF|\n\nA good line, I think.", 3, 1),
        ("CDEF| and so on", 1, 7),
        ("Sure!\n```abc\nCDEF|\n```", 1, 1),
        ("```abc\nCDEF|\n```\nAdd a bed", 4, 1),
        ("```abc\nCDEF|\n  sorry\n```", 3, 3),
        ("X:1\nK:C\nCDEF|\n\nEnjoy", 5, 1),
        ("X:1\nK:C\nCDEF|\nBad face.", 4, 1),
        ("I cannot do that.", 1, 1),
        ("Maybe", 1, 1),
        ("PASS", 1, 1),
        ("B.", 1, 1),
        ("**ABC**\nCDEF|", 1, 1),
        ("# A\nCDEF|", 1, 1),
        (" A bad cafe", 1, 2),
        ("CDEF|\nSad, faded.", 2, 1),
        ("Note: CDEF|", 1, 1),
        ("- CDEF|", 1, 1),
        ('{"abc": "CDEF|"}', 1, 2),
        ("音楽", 1, 1),
        ("A: a reply that looks like a field", 1, 1),
        ("", 1, 1),
    ],
)
def test_prose_is_never_played(reply, line, column):
    error = refusal(reply)
    assert (error.line, error.column) == (line, column)


def test_notes_that_spell_a_word_are_notes_in_a_bar():
    assert pitches("face|") == [77, 81, 72, 76]
    assert len(pitches("cdef gabc")) == 8
    assert len(pitches("K:C\ncd|\nface\n|")) == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("L:1/0\nC", 'line 1, column 3: "1/0" is not a note length'),
        ("C [L:0/8]", "column 6"),
        ("M:4/0\nC", "not a meter"),
        ("K:H\nC", "not a key"),
        ("K:D harmonic minor\nC", "not a key"),
        ("Q:1/4=0\nC", "line 1, column 3: the tempo"),
        ("Q:1/0=90\nC", "not a note length"),
        ("C D/0", "column 3"),
        ("C0", "not a length"),
        ("C99999", "more than 1024 quarter notes"),
        ("[C999]999", "more than 1024 quarter notes"),
        ("C" + "9" * 5000, "not a length"),
        ("C" + "/" * 5000, "not a length"),
        ("C/999983 C/999979", "too finely"),
        ("Z999999999", "not a number of bars"),
        ("Z9999|Z9999|Z9999|", "lasts more than 100,000"),
        ("M:none\nZ", "needs a meter"),
        ("(0CDE", "not a tuplet"),
        ("(3:0CDE", "tuplet's time"),
        ("(3" * 9 + "C", "nest"),
        ("|:C" + ":" * 999 + "|", "more than 64 times"),
        ("|:C|[1-999999999 D:|", "ending"),
        ("P:((((A99)99)99)99)\nK:C\nP:A\nC|", "more than 1000 parts"),
        ("P:A999\nK:C\nP:A\n|:C/8D/8E/8F/8|[64 G/8:|", "with its repeats"),
        ("c" + "'" * 9, "outside MIDI's range"),
        ("C [EG", "column 3: this [ is not closed"),
        ('C "Am D', 'this " is not closed'),
        ("C {g D", "this { is not closed"),
        ("C [] D", "holds 0 notes"),
        ("C ^ D", "before no note"),
        ("D F# A|", 'column 4: "#" is not ABC music'),
        (">C", "between two notes"),
        ("C D>", "column 4: this broken rhythm has no second note"),
        ("%%MIDI program 128\nC", "not a MIDI program"),
        ("%%MIDI channel 0\nC", "not a MIDI channel"),
        ("V:\nC", "names no voice"),
        ("".join(f"[V:{number}]C" for number in range(200)), "more than 128 voices"),
        ("C|" * 500_001, "longer than 1,000,000 characters"),
        ("X:1\nK:C\nC|\n\nX:2\nK:C\nD|", "line 5, column 1: a second tune"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_input_is_refused_with_its_place(text, message):
    assert message in refusal(text).message


def test_an_error_crosses_from_a_child_process():
    error = pickle.loads(pickle.dumps(refusal("CD\n E?q|")))
    assert (error.line, error.column, error.message) == (2, 4, 'line 2, column 4: "q" is not ABC music')


def test_one_bad_tune_does_not_spoil_a_book():
    first, bad, last = read_book(
        "%abc-2.1\nL:1/2\n\nWords\n\nX:1\nT:One\nK:C\nC|\n\nMore words\nX:2\nT:Two\nK:C\nC99999|\nX:3\nL:1/4\nK:C\nD|"
    )
    assert (perform(first).notes, perform(last).notes) == ([Note(60, 0, 2)], [Note(62, 0, 1)])
    assert isinstance(bad, Unreadable) and (bad.number, bad.title, bad.error.line) == (2, "Two", 15)


@pytest.mark.parametrize(("header", "length"), [("M:2/4\nK:C", 0.25), ("M:3/4\nK:C", 0.5), ("K:C\nM:2/4", 0.5)])
def test_the_headers_meter_gives_the_unit(header, length):
    assert perform(choose(read_book(f"X:1\n{header}\nC"))).length == length


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_as_people_save_it(encoding, newline):
    saved = 'X:1\nT:Sí \\"u &eacute; \\u00e5 100\\% % remark\nL:1/4\nK:D\nF|\n'.replace("\n", newline).encode(encoding)
    score = perform(choose(read_book(decode_abc(saved))))
    assert (score.title, score.notes) == ("Sí ü é å 100%", [Note(66, 0, 1)])


def test_slips_are_warned_of_and_pickups_are_not():
    def doubts(body):
        return warnings(choose(read_book(f"X:1\nM:2/4\nL:1/4\nP:\nK:C\n{body}")))

    assert doubts("C|:DE|(3FGA|B:|\n|:c|Z2|DE & FG|1A-A:|2B|]") == []
    assert doubts("CD|E|FGA|B-c|:DE|\n\nFG|") == [
        "line 6, column 5: this bar holds 1 quarter notes, and 2/4 has 2",
        "line 6, column 9: this bar holds 3 quarter notes, and 2/4 has 2",
        "line 6, column 10: this note is tied to a different pitch, so both are played",
        "line 6, column 13: this repeat is never closed, so it is played once",
        "line 8, column 1: this is not played: the tune ended at line 7",
    ]


def test_a_key_field_in_lower_case_is_not_ignored_in_silence():
    [warning] = warnings(choose(read_book("X:1\nk:G\nK:C\nF8|")))
    assert warning == "line 2, column 3: k: is no field, and is ignored; write K:"


def test_a_tracks_settings_can_be_checked():
    check_key("F#m")
    assert [bar_length(meter) for meter in ("6/8", "C|", "(2+3)/8")] == [3, 4, 2.5]
    for bad in (lambda: check_key("H"), lambda: check_key("bass"), lambda: check_key("C\n^f"), lambda: bar_length("")):
        with pytest.raises(KjError):
            bad()
