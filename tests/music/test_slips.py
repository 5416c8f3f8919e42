"""A tune in a file plays in spite of its slips, and each is warned of."""

import pytest

from kaijutsu.music.abc import choose, read_book, read_phrase
from kaijutsu.music.errors import AbcError
from kaijutsu.music.midi import read_midi, write_midi
from kaijutsu.music.perform import perform
from kaijutsu.music.score import BEND, SUSTAIN, Control


def tune(text):
    return choose(read_book(f"X:1\nL:1/4\nK:C\n{text}"))


@pytest.mark.parametrize(
    ("slip", "meant", "column"),
    [
        ("C kD k[EG] aek(F)|", "C D [EG] ae(F)|", 3),
        ("C D : E F|", "C D E F|", 5),
        ("C| :D E: |F|", "C|:D E:|F|", 4),
        ("|:C| 1 D:| 2 E|", "|:C|1 D:|2 E|", 6),
        ("C 2 D-/D|", "C2 D/-D|", 3),
        ("C F#2 G|", "C F2 G|", 4),
        ("C [EG A|", "C [EG] A|", 3),
        ("C {g A|", "C {g}A|", 3),
        ('C "Am D|', "C D|", 3),
        ("C [] [+GB]|", "C [GB]|", 3),
        ("C D>||", "C D||", 4),
        (">C -D|", "C-D|", 1),
        ("C D0 E|", "C D E|", 3),
        ("C c'''''' E|", "C z E|", 3),
        ("C _/E ^2/3F|", "C E F|", 3),
        ("^F=3DF|=20", "^F=F|", 3),
        ("CD Fine|EF| and so on", "CD|EF|", 4),
        ("Played by a friend in a cafe\nC|", "C|", 1),
        ("A bad cafe.\nC|", "C|", 1),
        ("C \x1b[31mD\x1b[0m|", "C D|", 3),
        ("K:cm\nE|", "K:Cm\nE|", 3),
        ("K:Es\nA|", "K:Eb\nA|", 3),
        ("K:D harmonic minor\nFB|", "K:Dm\nFB|", 3),
        ("K:?\nF|", "K:none\nF|", 3),
        ("M:2\nZ|C|", "M:2/2\nZ|C|", 3),
        ("M:2/4 3/4\nZ|C|", "M:2/4\nZ|C|", 3),
        ("L:8\nC|", "L:1/8\nC|", 3),
        ("L:1/0\nC|", "C|", 3),
        ("Q:3/8=ca. 80\nC|", "Q:3/8=80\nC|", 3),
        ("Q:1/4=999999\nC|", "C|", 3),
        ("%%MIDI program 200\nC|", "C|", 3),
        ("%%MIDI control 7\nC|", "C|", 3),
    ],
)
def test_a_slip_is_played_as_meant_with_a_warning(slip, meant, column):
    assert perform(tune(slip)) == perform(tune(meant))
    assert (tune(slip).warnings[0][0], tune(meant).warnings) == ((4, column), [])
    with pytest.raises(AbcError):
        read_phrase(slip)


def test_a_letter_is_warned_of_once():
    assert [message for _, message in tune("kC kD JE|").warnings] == [
        f'no U: field says what "{letter}" stands for, so it is passed over, here and after' for letter in "kJ"
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [("C ] " * 1001, "over 1,000 marks"), ("C " * 5001 + "]", "not ABC"), ("C99999", "more than 1024")],
    ids=lambda text: text[:9],
)
def test_noise_and_excess_are_still_refused(text, message):
    with pytest.raises(AbcError, match=message):
        tune(text)


def test_a_chord_may_be_a_grace_note():
    assert [(n.pitch, n.onset) for n in read_phrase("{[ce]d}G2").notes] == [(72, 0), (76, 0), (74, 0.125), (67, 0.25)]


def test_pedals_controllers_and_bends_are_played_and_survive_a_midi_file():
    score = perform(tune("!ped!C [I:MIDI control 7 50]D !ped-up!|\n%%MIDI pitchbend 1 80\n%%MIDI control bass 7 1\nE|"))
    moves = [(0, SUSTAIN, 127), (1, 7, 50), (2, SUSTAIN, 0), (2, BEND, 2049)]
    assert score.controls == [Control(onset, 0, controller, value) for onset, controller, value in moves]
    assert read_midi(write_midi(score)).controls == score.controls
