"""The pedal, controllers and bend in a track's cells."""

import mido
import pytest
from psycopg.types.json import Jsonb

from kaijutsu.types.cues import NOTES
from tests.support.kernel import refused, text
from tests.support.waiting import eventually


def pedal(onset, value):
    return {"controller": 64, "onset": onset, "value": value}


def notes(*onsets):
    return Jsonb([{"pitch": 60, "onset": onset, "length": 0.25} for onset in onsets])


def test_a_replys_controls_take_its_chairs_channel_and_return_with_a_repeat_or_a_take(band):
    band.seat("piano", "bass")
    band.do("play_track", "20 s")
    while "bass" not in band.tick():
        band.at(band.now + 1)
    band.waiting.pop("bass").finish_call(text("music"))
    band.kernel.claim().call("finish_phrase", notes(0), 4, "C8", [], Jsonb([]), Jsonb([pedal(1, 127)]))
    band.at(19.5).conduct()
    band.at(23.5).conduct()
    band.do("lock_take", "bass")
    band.at(27.5).conduct()
    moved = [pedal(1, 127) | {"channel": band.kernel.value("select channel from kj.players where name = %s", "bass")}]
    cells = band.kernel.rows("select source, controls from kj.cells order by id")
    assert cells == [("reply", moved), ("repeat", moved), ("take", moved)]
    cued = band.kernel.rows(
        "select payload -> 'controls' as c, payload -> 'length' from kj.cues where mime = %s", NOTES
    )
    assert cued == [(moved, 4)] * 3


def test_controls_swing_with_their_notes_and_stay_with_triplets(band):
    band.kernel.run("select kj.set_track('jam', swing => 0.7)")
    adding = "select * from kj.add_phrase('jam', %s, 'C', 1, controls => %s)"
    with refused("KJN16"):
        band.kernel.run(adding, notes(0), Jsonb([pedal(0, 128)]))
    cell = band.kernel.row(adding, notes(0.5, 1.5, 5 / 3), Jsonb([pedal(0.5, 127), pedal(1.5, 0)]))
    assert [note["onset"] for note in cell.played][:2] == [0.7, 1.5]
    assert cell.played_controls == [pedal(0.7, 127), pedal(1.5, 0)]
    assert band.kernel.value("select payload from kj.cues where mime = %s", NOTES)["controls"] == cell.played_controls


def test_a_written_part_keeps_its_pedal_across_phrases_and_in_an_export(kj, kernel, project):
    kj.json("track", "create", "jam", "--bars", 1)
    kj.json("track", "add", "jam", "C8 |", "--as", "first", "--phrase", 0)
    part = "C4 !ped!E4 | G2 [I:MIDI pitchbend 0 96] G6 |"
    cells = kj.json("track", "add", "jam", part, "--phrase", 0)
    assert [[(c["onset"], c["controller"], c["value"], c["channel"]) for c in cell["controls"]] for cell in cells] == [
        [(2, 64, 127, 1)],
        [(0, 64, 127, 1), (1, 128, 4096, 1)],
    ]
    kj.json("track", "add", "jam", "C8 |", "--phrase", 3)
    kj.json("track", "export", "jam", "jam.mid")
    now, moves = 0, []
    for message in mido.MidiFile(project / "jam.mid"):
        now += message.time
        if message.type in ("control_change", "pitchwheel"):
            moves.append((round(now * 2, 3), message.hex()))
    assert moves == [(2, "B1 40 7F"), (4, "B1 40 7F"), (5, "E1 00 60"), (8, "B1 40 00"), (12, "E1 00 40")]


@pytest.mark.slow
def test_the_pedal_that_a_musician_writes_is_played(kj, kernel, worker, tmp_path):
    script = tmp_path / "piano.toml"
    script.write_text('[[reply]]\ntext = "!ped!C2 E2 !ped-up!G4 |"\n' * 8)
    kernel.run("select kj.set_backend('pianist', 'scripted', script => %s)", str(script))
    kj.json("track", "create", "jam", "--bars", 1)
    kj.json("transport", "attach", "jam", "piano", "--model", "pianist/script")
    kj.json("transport", "play", "jam")
    cell = eventually(lambda: kernel.rows("select * from kj.cells"))[0]
    channel = {"channel": cell.notes[0]["channel"]}
    assert cell.controls == [pedal(0, 127) | channel, pedal(2, 0) | channel]
