import time
from types import SimpleNamespace

import pytest

from kaijutsu.types.cues import Segment, Transport
from kaijutsu.types.errors import KjError
from kaijutsu.types.nodes import Route
from kaijutsu.types.tracks import Phrase
from kaijutsu_audio.ports import Input, lasting_names
from kaijutsu_audio.take import Take
from kaijutsu_audio.tape import Heard, Played, Tape, notes_in

NOTE = b"\x90\x3c\x64"


def test_a_port_keeps_its_name_whatever_numbers_alsa_gives_it():
    listed = [
        "Midi Through:Midi Through Port-0 14:0",
        "kaijutsu:out 129:0",
        None,
        "Keys:Keys 1 20:0",
        "Keys:Keys 1 24:0",
    ]
    assert lasting_names(listed) == {"Midi Through:Midi Through Port-0": 0, "Keys:Keys 1": 3, "Keys:Keys 1 #2": 4}
    assert lasting_names(["Keys:Keys 1 28:0", "system:midi_playback_1"]) == {
        "Keys:Keys 1": 0,
        "system:midi_playback_1": 1,
    }


def test_a_tape_holds_a_minute_and_nothing_much_older():
    tape = Tape(0)
    for second in range(1000):
        tape.record(Heard(second, NOTE))
        tape.record(Heard(second, b"\xf0" + bytes(1000) + b"\xf7"))
    assert tape.whole(939, 999) == [Heard(second, NOTE) for second in range(939, 1000)]
    assert len(tape.whole(0, 999)) < 75


def test_a_flood_is_bounded_and_leaves_a_gap_that_is_refused():
    tape = Tape(-100)
    for number in range(100_000):
        tape.record(Heard(number / 10_000, NOTE))
    with pytest.raises(KjError, match="have a gap: it sent more than can be kept") as caught:
        tape.whole(2, 10)
    assert caught.value.hint == "keep 6.5 seconds or fewer" and len(tape.whole(10 - 6.5, 10)) == 65_000


def test_polled_messages_keep_the_drivers_intervals_and_a_full_queue_is_noticed(monkeypatch):
    now, waiting = [10], []
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    port = Input(SimpleNamespace(get_message=lambda: waiting.pop(0) if waiting else None))
    now[0], waiting[:] = (
        13,
        [(NOTE, 0), (NOTE, 0.5), (NOTE[:2], 1), (b"\x90\x80\x01", 0), (b"\x3c\x01\x01", 0), (NOTE, 1)],
    )
    assert port.poll() == ([Heard(10, NOTE), Heard(10.5, NOTE), Heard(12.5, NOTE)], False)
    now[0], waiting[:] = 14, [(NOTE, 0.001)] * 4095
    heard, has_overflowed = port.poll()
    assert has_overflowed and 13 <= heard[0].time < heard[-1].time <= 14


def test_every_note_on_gets_an_end():
    heard = [
        Heard(at, bytes.fromhex(m)) for at, m in enumerate(["803000", "903c64", "903c50", "913c64", "903c00", "b0407f"])
    ]
    assert notes_in(heard, 9) == [Played(1, 2, 0, 60, 100), Played(2, 4, 0, 60, 80), Played(3, 9, 1, 60, 100)]


def test_a_take_keeps_the_pedal_and_the_bend_and_each_phrase_opens_as_they_stood():
    transport = Transport("playing", "4/4", 4, 4, False, "internal", None, None, [Segment(10, 0, 60)])
    route, take = Route("jam", "me", "in", "den", "keys", channel=1), Take()

    def controls(until, *played):
        for at, message in played:
            take.hear(bytes.fromhex(message), at, route, transport)
        return [(c.onset, c.controller, c.value) for c in take.finished(until, route, transport, "C").controls]

    early = [(5 + n / 100, f"b00b{n:02x}") for n in range(100)]
    # The pedal is lifted just after a chord, and pressed again just before its keys come up.
    played = [(9, "b0407f"), (11, "903c64"), (11.03, "b04000"), (11.45, "b0407f"), (11.55, "803c00"), (12.1, "e00060")]
    assert controls(14, *early, *played, (12.2, "b1407f"), (12.3, "b07b00")) == [
        *[(0, 11, 99), (0, 64, 127)],
        *[(1, 64, 0), (1.25, 64, 127), (2.1, 128, 4096)],
    ]
    assert controls(22, (15, "e00040"), (19, "903c64")) == [(0, 11, 99), (0, 64, 127)]


def test_a_take_is_cut_at_phrases_and_an_early_note_belongs_to_the_next():
    transport = Transport("playing", "4/4", 4, 4, False, "internal", None, None, [Segment(10, 0, 60)])
    route, take = Route("jam", "me", "in", "den", "keys", channel=1, latency_ms=100), Take()
    played = [(8, "903064"), (10.1, "904264"), (11.1, "804200"), (12.1, "914064"), (13.1, "903e64"), (14.05, "904364")]
    for at, message in played:
        take.hear(bytes.fromhex(message), at, route, transport)
    assert take.finished(14.05, route, transport, "D") is None
    first = take.finished(14.2, route, transport, "D")
    assert [(note.pitch, note.onset, note.length) for note in first.notes] == [(66, 0, 1), (62, 3, 1)]
    assert first.number == 0 and "F2" in first.abc and "^" not in first.abc
    assert take.finished(14.2, route, transport, "D") is None
    second = take.finished(18.2, route, transport, "D")
    assert (second.number, second.notes[0].pitch, second.notes[0].onset) == (1, 67, 0)


def test_a_take_is_cut_where_a_songs_sections_are_and_written_in_their_keys():
    transport = Transport("playing", "4/4", 4, 16, False, "internal", None, None, [Segment(0, 0, 60)])
    route, take = Route("jam", "me", "in", "den", "keys"), Take()
    take.form = [Phrase(0, 0, 2, 0, 8, "C", "intro"), Phrase(1, 2, 4, 8, 16, "D", "verse")]
    for at in (7, 7.95, 23, 33):
        take.hear(bytes.fromhex("904264"), at, route, transport)
    intro, verse, beyond = (take.finished(now, route, transport, "C") for now in (8, 24, 48))
    assert [(p.number, p.in_form, [note.onset for note in p.notes]) for p in (intro, verse, beyond)] == [
        (0, True, [7]),
        (1, True, [0, 15]),
        (2, False, [1]),
    ]
    assert (intro.abc.count("|"), "^F" in intro.abc, "^F" in verse.abc) == (2, True, False)
