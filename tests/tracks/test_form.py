"""Charts, the leader's calls, swing and takes, in SQL."""

import pytest
from psycopg.types.json import Jsonb

from kaijutsu.types.cues import NOTES
from tests.support.kernel import refused

SECTIONS = [
    {"name": "intro", "chords": ["G7", "G7"], "players": ["drums"]},
    {"name": "verse", "bars": 6, "chords": ["C", "F", "G"]},
    {"name": "bridge", "key": "Am", "chords": ["Am", "E7", "Am"], "direction": "hushed", "swing": 0.5},
    {"name": "spare", "bars": 1},
]
ORDER = [{"section": "intro"}, {"section": "verse", "times": 2}, {"section": "bridge"}, {"section": "verse"}]


@pytest.fixture
def song(band):
    """Phrases of four bars, and a bar to a second."""
    band.kernel.run("update kernel.track set bars = 4; update kernel.stretch set bars = 4")
    chart(band)
    return band


def chart(band, **changes):
    written = {"tempo": 240, "key": "C", "sections": SECTIONS, "order": ORDER} | changes
    return band.kernel.rows("select * from kj.set_chart('jam', %s)", Jsonb(written))[0]


def form(band):
    rows = band.kernel.rows("select section, first_bar, held from kj.form order by position")
    return " ".join(f"{name}@{'?' if bar is None else bar}{'*' * held}" for name, bar, held in rows)


def reach(band, bar):
    """With no players, bar N begins at 1 + N seconds."""
    if band.do("track").state == "stopped":
        band.do("play_track", "1 s")
    band.at(1 + bar).conduct()


def eighths(*onsets, length=0.5):
    return Jsonb([{"pitch": 60, "onset": onset, "length": length} for onset in onsets])


def test_a_chart_is_laid_out_in_phrases_that_stop_at_each_section_and_gains_an_ending(song):
    assert form(song) == "intro@0 verse@2 verse@8 bridge@14 verse@17 ending@23"
    phrases = song.kernel.rows("select first_bar, bars from kj.phrases('jam', 0, 9)")
    assert [tuple(row) for row in phrases] == [
        *[(0, 2), (2, 4), (6, 2), (8, 4), (12, 2), (14, 3), (17, 4), (21, 2), (23, 1), (24, 4)]
    ]
    bars = song.kernel.rows("select phrase, key, chords, section_bar from kj.bars('jam', 13, 15)")
    assert [tuple(row) for row in bars] == [(4, "C", "G", 5), (5, "Am", "Am", 0), (5, "Am", "E7", 1)]
    assert song.kernel.value("select kj.chords_at('jam', 23)") == "C"


def test_a_song_stops_after_its_ending_and_vamps_if_played_again(song):
    reach(song, 23.8)
    assert song.do("track").state == "playing"
    reach(song, 23.9)
    assert (song.at(30).do("track").state, song.do("track").playhead) == ("stopped", 96)
    song.do("play_track", "0")
    song.at(40).conduct()
    assert song.do("track").state == "playing"
    song.do("stop_track")
    assert chart(song.at(41)).first_bar == 36


@pytest.mark.parametrize(
    ("bar", "calls", "planned"),
    [
        (3, ["next"], "verse@2 bridge@8 verse@11 ending@17"),
        (3, ["next!"], "verse@2 bridge@6 verse@9 ending@15"),
        (3, ["end"], "verse@2 ending@8"),
        (3, ["hold"], "verse@2* bridge@? verse@? ending@?"),
        (3, ["end", "hold", "intro"], "verse@2 intro@8 verse@10 verse@16 bridge@22 verse@25 ending@31"),
        (3, ["Spare"], "verse@2 spare@8 bridge@9 verse@12 ending@18"),
        # The second verse is cued already.
        (7.2, ["end"], "verse@2 verse@8 ending@14"),
        # So is the bridge, which is not skipped for being called late.
        (13.2, ["next"], "verse@2 verse@8 bridge@14 verse@17 ending@23"),
    ],
)
def test_a_call_takes_effect_where_the_band_is_free_to_follow_it(song, bar, calls, planned):
    reach(song, bar)
    for call in calls:
        song.do("call_section", call.rstrip("!"), call.endswith("!"))
    assert form(song) == f"intro@0 {planned}"


def test_a_held_section_goes_round_until_the_next_call(song):
    chart(song, order=[{"section": "bridge", "hold": True}, {"section": "verse"}])
    reach(song, 7)
    assert form(song) == "bridge@0 bridge@3 bridge@6* verse@? ending@?"
    assert song.do("call_section", "next").first_bar == 9
    reach(song, 14.5)
    assert song.do("call_section", "end").first_bar == 15
    with refused("KJM34"):
        song.do("call_section", "verse")
    with refused("KJM31"):
        song.do("set_track", "D")


def test_new_chords_start_at_their_own_first_bar_and_a_vamp_can_be_ended(song):
    reach(song, 3)
    with refused("KJM31"):
        song.do("set_track", "D")
    song.do("set_track", "Ddor", ["Dm"] * 4 + ["G6/9"] * 4)
    assert song.kernel.column("select chords from kj.bars('jam', 5, 10)") == ["C", *["Dm"] * 4, "G6/9"]
    with refused("KJM35"):
        song.do("call_section", "hold")
    reach(song, 7)
    ending = song.do("call_section", "end")
    assert (ending.first_bar, ending.chords) == (14, ["Dm"])


def test_swing_is_applied_to_the_cue_once_and_not_to_triplets_or_to_what_was_played_by_hand(song):
    song.do("set_track", None, None, None, 0.75)
    cell = song.do("add_phrase", eighths(0, 0.5, 1, 4 / 3, 5 / 3), "C", 1)
    assert (cell.beat, cell.swing, cell.notes[1]["onset"]) == (8, 0.75, 0.5)
    assert [note["onset"] for note in cell.played] == pytest.approx([0, 0.75, 1, 4 / 3, 5 / 3])
    assert [note["length"] for note in cell.played[:2]] == [0.75, 0.25]
    assert song.kernel.value("select payload -> 'notes' from kj.cues where mime = %s", NOTES) == cell.played
    assert song.do("add_phrase", eighths(0.5), "C", 5).swing == 0.5
    assert song.do("add_phrase", eighths(0.7), "C", 2, "keys", False).played[0]["onset"] == 0.7
    song.do("lock_take", "keys")
    reach(song, 11.5)
    reach(song, 12.5)
    again = song.kernel.row("select * from kj.cells where source = 'take'")
    assert (again.first_bar, again.played[0]["onset"]) == (12, 0.7)


def test_bad_charts_and_calls_are_refused_and_change_nothing(song):
    before = form(song)
    for code, changes in [
        ("KJM32", {"sections": None}),
        ("KJM32", {"sections": [{"name": "end", "bars": 1}]}),
        ("KJM32", {"sections": [{"name": "a", "bars": 1.5}]}),
        ("KJM32", {"sections": [{"name": "a", "bars": 1, "chords": ["C", "F"]}]}),
        ("KJM32", {"sections": [*SECTIONS, {"name": "Verse", "bars": 1}]}),
        ("KJM32", {"order": [{"section": "chorus"}]}),
        ("KJM32", {"order": ["verse"]}),
        ("KJM32", {"bpm": 100}),
        ("KJM02", {"order": []}),
        ("KJM02", {"swing": 66}),
        ("KJM18", {"sections": [{"name": "a", "chords": ["H"]}]}),
    ]:
        with refused(code):
            chart(song, **changes)
    song.kernel.run("select kj.create_track('jig', meter => '6/8')")
    song.seat("bass")
    for code, call in {
        "KJM30": "set_track('jig', swing => 0.6)",
        "KJM33": "call_section('jam', 'chorus')",
        "KJM36": "lock_take('jam', 'bass')",
        "KJM37": "unlock_take('jam', 'bass')",
        "KJM38": "set_player('jam', 'bass', fallback => 'hum')",
    }.items():
        with refused(code):
            song.kernel.run(f"select kj.{call}")
    assert form(song) == before


def perform(band, until, fails=()):
    """Each player answers at once with 60 plus the phrase's number, except in the phrases that it fails."""
    briefs = []
    while band.now < until:
        for player, brief in band.at(band.now + 1).tick().items():
            briefs.append(brief)
            band.reply(player, None if brief.phrase in fails else 60 + brief.phrase, brief.bars * 4)
    return briefs


@pytest.mark.slow
def test_a_player_is_told_the_form_and_is_not_asked_for_what_it_sits_out_or_has_locked(song):
    song.seat("bass")
    song.do("play_track", "8 s")
    briefs = perform(song, 15)
    assert [take.section_bar for take in song.kernel.rows("select * from kj.lock_take('jam', 'bass')")] == [0, 4]
    briefs += perform(song, 33)
    assert [(b.first_bar, b.bars, b.key, b.place, b.coming, b.is_last) for b in briefs if b.phrase not in (3, 4)] == [
        (3, 4, "C", "bars 1-4 of 6, time 1 of 2", "bridge, 8 bars after this phrase, in Am, starting on Am", False),
        (7, 2, "C", "bars 5-6 of 6, time 1 of 2", "bridge, 6 bars after this phrase, in Am, starting on Am", False),
        (15, 3, "Am", "bars 1-3 of 3", "verse, right after this phrase, in C, starting on C", False),
        (24, 1, "C", "bars 1-1 of 1", None, True),
    ]
    assert (briefs[-2].chords, briefs[-2].section_direction) == ("Am | E7 | Am", "hushed")
    assert song.cells()[-4:] == [(5, "reply", 65), (6, "take", 61), (7, "take", 62), (8, "reply", 68)]
    assert song.do("track").state == "stopped"


@pytest.mark.slow
def test_a_call_leaves_alone_the_phrases_that_are_booked(song):
    song.seat("bass")
    song.do("play_track", "8 s")
    assert perform(song, 13)[-1].first_bar == 9
    assert song.do("call_section", "bridge", True).first_bar == 12
    assert (perform(song, 18)[0].first_bar, song.cells()[-1]) == (13, (3, "reply", 63))


@pytest.mark.slow
@pytest.mark.parametrize(("fallback", "played"), [("repeat", [(3, "repeat", 61), (4, "repeat", 62)]), ("silence", [])])
def test_a_fallback_fits_its_phrase_or_is_silent(song, fallback, played):
    song.seat("bass")
    assert song.do("set_player", "bass", None, None, fallback).fallback == fallback
    song.do("play_track", "8 s")
    perform(song, 23, fails=(3, 4, 5))
    assert song.cells()[2:] == played


@pytest.mark.slow
def test_a_locked_phrase_repeats_with_no_model_call_until_it_is_let_go(playing):
    playing.play_until(9)
    playing.do("lock_take", "bass")
    calls = playing.kernel.value("select count(*) from kj.model_calls")
    playing.play_until(20)
    assert playing.cells()[1:] == [(n, "take", 60) for n in (1, 2, 3)]
    assert playing.kernel.value("select count(*) from kj.model_calls") == calls
    playing.kernel.run("select kj.unlock_take('jam', 'bass')")
    playing.play_until(24)
    assert playing.cells()[-1] == (4, "reply", 64)
    playing.do("lock_take", "bass")
    playing.do("detach_player", "bass")
    playing.play_until(32)
    assert playing.cells()[-1] == (4, "reply", 64)
