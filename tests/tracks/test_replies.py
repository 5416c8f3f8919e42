"""What a musician is told, and what becomes of its reply in a track."""

import re
from pathlib import Path

import pytest
from psycopg.types.json import Jsonb

from kaijutsu.music import fields, instruments
from kaijutsu.music.abc import read_phrase
from kaijutsu.music.reply.asked import Asked
from kaijutsu.music.reply.read import read_reply
from kaijutsu.music.written import LETTERS
from kaijutsu.types.cues import NOTES
from kaijutsu.types.errors import UsageError
from tests.support.kernel import text

RC = Path(__file__).parents[2] / "rc/musician"
E = [{"pitch": 64, "onset": 0, "length": 1}]


def answer(band, repairs=(), pickup=()):
    band.waiting.pop("bass").finish_call(text("music"))
    lead = Jsonb([{"pitch": 50, "onset": onset, "length": 0.5} for onset in pickup])
    band.kernel.claim().call("finish_phrase", Jsonb(E), 4, "E8 |", list(repairs), lead)


def pickups(band):
    sql = "select beat, payload -> 'notes' from kj.cues where mime = %s and payload @> '{\"notes\": [{\"pitch\": 50}]}'"
    return [(beat, [(n["onset"], n["program"]) for n in notes]) for beat, notes in band.kernel.rows(sql, NOTES)]


def prompt_for(band, player):
    """From the tick that ships."""
    band.kernel.run(
        (RC / "tick/S10-phrase.sql")
        .read_text()
        .replace("%", "%%")
        .replace("'.'", "%s", 1)
        .replace("book_phrase('.')", "book_phrase(%s)"),
        f"jam/{player}",
        f"jam/{player}",
    )
    return band.kernel.contents(f"jam/{player}")[-1]


def struck(notes):
    return sorted((round(note.onset, 6), note.pitch, note.velocity) for note in notes)


def test_a_pickup_is_cued_before_its_phrase_is_committed_and_repairs_reach_the_next_prompt(playing):
    playing.at(9).tick()
    answer(playing, ["bar 2: it was mended"], [-1, -0.5])
    assert pickups(playing) == [(3, [(0, 33), (0.5, 33)])] and len(playing.cells()) == 1
    assert playing.kernel.value("select repairs from kj.bookings where phrase = 1") == ["bar 2: it was mended"]
    assert "had to be mended:\nbar 2: it was mended\n" in prompt_for(playing.at(12), "bass")


def test_what_there_is_no_time_for_is_left_out_of_a_pickup_and_its_player_told(playing):
    playing.at(9).tick()
    answer(playing.at(10.5), pickup=[-1.5, -1])
    assert pickups(playing) == [(3, [(0, 33)])]
    assert "1 of the pickup's 2 notes" in playing.at(11).tick()["bass"].repairs


def test_no_pickup_sounds_before_the_track_begins_or_from_a_muted_player(band):
    band.seat("bass")
    band.do("play_track", "8 s")
    band.tick()
    answer(band, pickup=[-1])
    band.at(9).tick()
    band.do("set_player", "bass", None, True)
    answer(band, pickup=[-1])
    assert pickups(band) == []


def test_a_slow_first_reply_is_played_once_it_comes_and_the_next_is_not_booked_far_off(band):
    band.seat("bass")
    band.do("play_track", "8 s")
    band.tick()
    for now in range(7, 30, 4):
        band.at(now).tick()
    band.at(30).reply("bass", 70)
    assert (band.player().outcome, band.player().lead_seconds) == ("late", 11.5)
    band.play_until(43)
    assert band.cells() == [(6, "repeat", 70), (7, "repeat", 70), (8, "repeat", 70), (9, "reply", 69)]


def test_one_stalled_reply_in_mid_song_does_not_put_the_next_far_off(playing):
    playing.at(7).tick()
    for now in range(9, 100, 4):
        playing.at(now).tick()
    playing.at(100).reply("bass", 70)
    assert (playing.player().outcome, playing.player().lead_seconds) == ("late", 16.5)


def test_all_that_a_prompt_shows_can_be_read(band):
    band.seat("rhodes")
    band.kernel.run("select kj.attach_player('jam', 'kit', model => 'fake/model', drums => true)")
    band.kernel.skip_rc()
    voices = "V:1\nF4 A4 | % tune\nV:2\nD,8 |"
    rows = "kick: X... ..x. xxx x...\nopen-hat: .... g... .... .x..\nride: x.x x.x x.x x.x"
    rows += "\nmidi27: .x...... .... .... ...."
    drums = read_reply(rows, Asked(is_drums=True, bars=1)).notes
    notes = [
        {"pitch": n.pitch, "onset": n.onset, "length": n.length, "velocity": n.velocity, "channel": 9} for n in drums
    ]
    band.do("set_track", "D")
    band.do("add_phrase", Jsonb(E), voices, 0, "ada", False)
    band.do("add_phrase", Jsonb(notes), "z8 |", 0, "pads", False)
    band.do("set_track", "Bb")
    band.do("play_track", "8 s")

    prompt = prompt_for(band, "rhodes")
    assert "The key signature applies: unmarked, B E are flat." in prompt
    assert "Instrument: electric bass, whose range is `E,,,` to `G,`" in prompt
    ada, pads = re.findall(r"^bars 1-1, \w+:(.*?)(?=^bars|\n\n)", prompt, re.M | re.S)
    assert struck(read_phrase(ada, key="Bb").notes) == struck(read_phrase(voices, key="D").notes)
    for shown, asked, meant in [
        (ada, Asked(key="Bb", bars=1), read_phrase(voices, key="D").notes),
        (pads, Asked(is_drums=True, bars=1), drums),
    ]:
        assert struck(read_reply(shown, asked).notes) == struck(meant)

    jobs = "select argument -> 'compass' from kernel.job where argument ->> 'player' = 'rhodes'"
    assert band.kernel.value(jobs) == ["E,,,", "G,"]
    prompt = prompt_for(band, "kit")
    assert "Key:" not in prompt
    example, legend = re.search(r"like this bar:\n(.*?)\nx is a hit.*The drums are (.*?)\.", prompt, re.S).groups()
    assert len(read_reply(example, Asked(is_drums=True, bars=1)).notes) == 10
    named = re.split(", | and ", legend)
    played = read_reply("\n".join(f"{name}: x... |" for name in named), Asked(is_drums=True, bars=1))
    assert (len(played.notes), played.repairs) == (len(named), [])
    [stance] = [line for line in (RC / "create/S10-stance.md").read_text().splitlines() if line.endswith("|")]
    assert read_reply(stance, Asked(bars=2)).repairs == []


def test_every_drum_is_shown_as_it_is_read_in_every_meter(kernel):
    for number, meter in enumerate(["4/4", "3/4", "2/2", "5/4", "6/8", "7/8", "3/8", "12/8", "7/16", "2/4", "1/4"]):
        kernel.run("select kj.create_track(%s, 60, %s, 2)", f"t{number}", meter)
        steps = int(fields.bar_length(meter) * 8)
        onsets = {pitch: pitch * 5 % steps / 4 for pitch in range(34, 83)}
        notes = Jsonb([{"pitch": pitch, "onset": onset} for pitch, onset in onsets.items()])
        sql = "select kernel.drum_rows(%s, 2, t), kernel.drum_bar(t) from kernel.track t where name = %s"
        rows, example = kernel.row(sql, notes, f"t{number}")
        phrase = read_reply(rows, Asked(is_drums=True, meter=meter, bars=2))
        assert ({note.pitch: note.onset for note in phrase.notes}, phrase.repairs) == (onsets, []), meter
        assert read_reply(example, Asked(is_drums=True, meter=meter, bars=4)).repairs == []


def test_ranges_and_key_signatures_are_told_as_the_reader_has_them(kernel):
    for name, lowest, highest in kernel.rows("select name, lowest, highest from kernel.instrument"):
        low, high = read_phrase(f"{lowest} {highest} |").notes
        assert 21 <= low.pitch <= high.pitch - 12 <= 96, name
    for key in ["C", "Am", "G", "F#m", "Bb", "Ebm", "Ddor", "A mixolydian", "C#", "Cb"]:
        said = kernel.value("select kernel.signature(%s)", key)
        sign = 1 if said.endswith("sharp") else -1
        assert tuple(sign * (f" {letter} " in said) for letter in LETTERS) == fields.read_key(key).key.signature


def test_instruments_are_known_by_the_names_that_people_give_them(kernel):
    players = {
        "Rhodes": "Rhodes electric piano",
        "upright": "upright bass",
        "tenor2": "tenor sax",
        "b3": "Hammond organ",
    }
    players |= {"tenor-sax": "tenor sax", "lead-guitar": "jazz guitar", "bassoon": "bassoon", "mybass": "electric bass"}
    told = dict(kernel.rows("select program, name from kernel.instrument"))
    assert {name: told[instruments.PROGRAMS[instruments.suggested_by(name)]] for name in players} == players
    assert [instruments.suggested_by(name) for name in ("drummer", "nikita", "walton")] == ["drums", None, None]
    assert instruments.program_of("Double Bass") == 32 and not instruments.is_drums("steel drums")
    with pytest.raises(UsageError) as refusal:
        instruments.program_of("roads")
    assert "rhodes" in refusal.value.hint


def test_a_musician_thinks_little_and_answers_briefly_unless_its_cast_says_otherwise(band):
    def cast(**settings):
        for name, value in settings.items():
            band.kernel.run(f"select kj.set_cast('musician', {name} => %s)", value)
        sql = "select max_tokens, options ? 'is_hurried' from kernel.casting where context_id = kernel.find_context(%s)"
        return tuple(band.kernel.row(sql, "jam/bass"))

    band.seat("bass")
    assert cast() == (2048, True)
    assert tuple(band.kernel.row("select effort, max_tokens from kj.casts where role = 'musician'")) == ("none", 2048)
    assert cast(effort="high") == (32000, False)
    band.kernel.run("select kj.clear_cast('musician')")
    assert cast(max_tokens=4000) == (4000, True)
    assert cast(extra=Jsonb({"thinking": {"type": "adaptive"}})) == (4000, False)


def test_a_player_of_another_type_is_hurried_while_it_is_seated_and_the_rest_of_its_type_never(band):
    def hurried():
        sql = "select c.label from kernel.casting m join kernel.context c on c.id = m.context_id"
        return [label for (label,) in band.kernel.rows(f"{sql} where m.max_tokens = 2048 and options ? 'is_hurried'")]

    band.kernel.run("select kj.register_types('{soloist}')")
    for label in ("jam/sax", "idle"):
        band.kernel.run("select kj.create_context(%s, 'soloist', model => 'fake/model')", label)
    band.do("attach_player", "sax", "soloist")
    band.kernel.skip_rc()
    band.do("play_track", "8 s")
    prompt_for(band, "sax")
    assert hurried() == ["jam/sax"]
    band.do("detach_player", "sax")
    assert hurried() == []


def test_a_persons_part_is_mended_too(kj, kernel):
    kj.json("track", "create", "jam", "--bars", 1)

    def added(part, *flags):
        done = kj("track", "add", "jam", part, "--json", *flags)
        sql = "select phrase, notes from kj.cells where player = %s order by phrase"
        cells = kernel.rows(sql, flags[1])
        return [(phrase, n["onset"], n["pitch"], n["channel"] == 9) for phrase, notes in cells for n in notes], done.err

    notes, said = added("A | C#4 Bb4 | D8 |", "--as", "horn", "--phrase", 3)
    assert notes == [(2, 3.5, 69, False), (3, 0, 61, False), (3, 2, 70, False), (4, 0, 62, False)]
    assert "Bar 1: C# was read as ^C." in said
    assert added("kick: x... .... x... .... |", "--as", "pads", "--phrase", 1)[0] == [
        (1, 0, 36, True),
        (1, 2, 36, True),
    ]
    assert added("C2 D", "--as", "short", "--phrase", 1) == ([(1, 0, 60, False), (1, 1, 62, False)], "")
    assert "no room for a pickup" in kj("track", "add", "jam", "A | C8 |", "--phrase", 0).err
