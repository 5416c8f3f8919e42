"""Seeded. MUSIC_EXAMPLES=20000 makes a longer hunt of the same."""

import io
import os
from contextlib import suppress
from xml.etree.ElementTree import fromstring

import mido
from hypothesis import given, settings
from hypothesis import strategies as st

from kaijutsu.music.abc import decode_abc, read_book, read_phrase
from kaijutsu.music.check import warnings
from kaijutsu.music.engrave import engrave
from kaijutsu.music.errors import AbcError
from kaijutsu.music.midi import read_midi, write_midi
from kaijutsu.music.perform import perform
from kaijutsu.music.score import Note, Score
from kaijutsu.music.transcribe import quantise, write_abc
from kaijutsu.music.written import Tune
from kaijutsu.types.errors import KjError

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=int(os.getenv("MUSIC_EXAMPLES", 120)))

MUSIC = [
    *"C D2 ^F _B, c'/ e3/2 G5 A2/3 C- E>F [CEG] [C-c2]3 [CC] z z/3 x2 Z2 X {g}A {/ab}c/8 (3 (5:4:2 ( ) & y".split(),  # noqa: SIM905
    *'| | | || |] |: :| :: |1 :|2 [3 [1-3 .| [|] . T H L !p! !f! !<(! !<)! !>(! !>)! !segno! "Am" "^up"'.split(),  # noqa: SIM905
    *"[K:Eb] [K:bass] [K:treble-8] [M:6/8] [M:none] [L:1/16] [Q:1/4=90] [V:1] [V:2] [P:A] [P:B]".split(),  # noqa: SIM905
    *[" ", "\n", "[K:D phr ^f]", "[I:MIDI channel 1]", "[I:MIDI program 9]", "\nw:la-la * _ | lo\n"],
    *[
        "[K:perc]",
        "[I:MIDI channel 10]",
        "[I:percmap C cowbell]",
        "{[ce]g}",
        "!ped!",
        "!ped-up!",
        "[I:MIDI control 7 9]",
    ],
]
DEBRIS = [
    *"[]{}()|:\"!+-<>^_=,'/\\%0199",
    "\nX:",
    "\nK:",
    "\nL:",
    "\nM:",
    "\nQ:",
    "\nP:",
    "\nV:",
    "\nU:",
    "\n%%MIDI ",
    "```",
]
HEADERS = ["", "K:G\n", "X:1\nT:t\nM:3/4\nP:A2B\nK:Dm\n[P:A]C[P:B]D"]


def joined(pieces):
    return st.builds(lambda head, body: head + "".join(body), st.sampled_from(HEADERS), st.lists(pieces, max_size=40))


music = joined(st.sampled_from(MUSIC))
damaged = joined(st.sampled_from(MUSIC) | st.sampled_from(DEBRIS) | st.text(max_size=2))


@seeded
@given(damaged | st.text() | st.binary().map(decode_abc))
def test_the_reader_plays_or_says_where_it_stopped(text):
    for tune in read_book(text):
        if isinstance(tune, Tune):
            warnings(tune)
            with suppress(AbcError):
                perform(tune)
    try:
        score = read_phrase(text)
    except AbcError as error:
        assert 1 <= error.line <= text.count("\n") + text.count("\r") + 1 and 1 <= error.column <= len(text) + 1
    else:
        assert all(0 <= n.pitch < 128 and 0 < n.velocity < 128 and n.onset >= 0 and n.length > 0 for n in score.notes)


@seeded
@given(music)
def test_every_note_on_has_its_note_off(text):
    with suppress(AbcError):
        score = read_phrase(text)
        struck = set()
        for track in mido.MidiFile(file=io.BytesIO(write_midi(score))).tracks:
            down = set()
            for message in track:
                if message.type == "note_on":
                    assert (message.channel, message.note) not in down and message.velocity
                    down.add((message.channel, message.note))
                    struck.add(message.note)
                elif message.type == "note_off":
                    down.remove((message.channel, message.note))
            assert not down
        assert struck == {note.pitch for note in score.notes}


@seeded
@given(music)
def test_whatever_is_read_can_be_engraved(text):
    with suppress(AbcError):
        assert all(len(fromstring(svg)) for svg in engrave(text))


@seeded
@given(
    st.lists(
        st.builds(
            Note,
            st.integers(0, 127) | st.integers(59, 62),
            st.floats(0, 12),
            st.floats(0, 6),
            voice=st.sampled_from("ab"),
        ),
        max_size=16,
    ),
    st.sampled_from([0.25, 1 / 3, 1 / 12, 0.2, 1 / 7]),
    st.sampled_from(["C", "F#", "Cb", "Gm", "G#", "D phr ^f"]),
    st.sampled_from(["4/4", "6/8", "7/8", "none"]),
    st.booleans(),
)
def test_notes_written_as_abc_read_back_the_same(live, grid, key, meter, header):
    def spans(score):
        return sorted((note.onset, note.pitch, note.length) for note in score.notes)

    score = Score(quantise(live, grid), 20, key=key, meter=meter)
    back = read_phrase(write_abc(score, header=header), key=key, meter=meter)
    assert (spans(back), back.length) == (spans(score), 20)


@seeded
@given(st.lists(st.tuples(st.integers(0, 150), st.integers(0, 255)), max_size=4))
def test_a_damaged_midi_file_is_read_or_refused(damage):
    raw = bytearray(write_midi(read_phrase("T:t\nK:G\n%%MIDI program 3\nCDEF [GB]4|")))
    for index, byte in damage:
        raw[index % len(raw)] = byte
    with suppress(KjError):
        assert all(note.length > 0 for note in read_midi(bytes(raw)).notes)
