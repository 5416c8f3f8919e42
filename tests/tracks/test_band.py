import uuid

import pytest
from psycopg.types.json import Jsonb

from kaijutsu.types.cues import NOTES, STOP
from tests.support.kernel import refused, text

pytestmark = pytest.mark.slow

E = Jsonb([{"pitch": 64, "onset": 0, "length": 1}])


def test_each_phrase_is_cued_a_second_ahead_and_written_to_the_score(playing):
    playing.play_until(15)
    assert playing.cells() == [(0, "reply", 60), (1, "reply", 61), (2, "reply", 62)]
    sql = "select beat, kj.time_at(track, beat) - emitted_at, payload from kj.cues where mime = %s order by id"
    cues = playing.kernel.rows(sql, NOTES)
    assert [(beat, lead.total_seconds()) for beat, lead, _ in cues] == [(0, 1), (4, 1), (8, 1)]
    assert cues[0].payload == {"notes": [{"pitch": 60, "onset": 0, "length": 1, "channel": 1, "program": 33}]}
    assert playing.kernel.contents("jam")[1].endswith("T:bass, bars 2-2\nM:4/4\nL:1/8\nK:C\npitch 61")
    assert playing.errors() == []


def test_a_track_played_for_two_phrases_asks_for_no_third_and_stops(playing):
    playing.do("play_track", "0", 2)
    playing.play_until(15)
    assert playing.conduct() == pytest.approx(0.85)
    playing.at(15.85).conduct()
    assert (playing.at(20).do("track").state, playing.do("track").playhead) == ("stopped", 8)
    assert len(playing.cells()) == len(playing.kernel.rows("select * from kj.bookings")) == 2
    playing.do("play_track", "2 s")
    assert playing.tick()["bass"].phrase == 2


def test_a_stopped_track_counts_its_players_in_and_a_paused_one_does_not(band):
    band.seat("bass")
    band.do("play_track")
    assert band.time_at(0) == 9
    band.play_until(10)
    assert band.cells() == [(0, "reply", 60)]
    band.do("pause_track")
    band.at(20).do("play_track")
    assert band.time_at(2) == pytest.approx(21.2)


def test_a_band_that_is_paid_for_does_not_strike_up_after_a_long_absence(playing):
    assert playing.at(601).tick() == {} and playing.do("track").state == "stopped"
    playing.at(2000).do("play_track")
    assert list(playing.at(2001).tick()) == ["bass"]


def test_a_band_stops_when_its_listener_is_no_longer_on_the_roster(band):
    def attach():
        return band.kernel.value("select id from kj.attach('00000000-0000-0000-0000-000000000001', 'jam')")

    def state_at(seconds):
        band.at(seconds).conduct()
        return band.do("track").state

    band.do("play_track", None, None, listener := attach())
    band.at(20), attach(), band.do("pause_track"), band.do("play_track")
    assert [state_at(49), state_at(51)] == ["playing", "stopped"]
    with refused("KJM19"):
        band.do("play_track", None, None, listener)

    band.do("play_track", None, None, attach()), band.do("pause_track")
    band.at(100).do("play_track")
    assert state_at(200) == "playing"


def test_ps_and_status_name_a_band_that_is_paid_for_and_not_its_phrases(kj, playing):
    assert kj.json("ps") == []
    assert "kj transport stop jam" in kj("ps").err and "kj transport stop jam" in kj("status").err
    playing.do("stop_track")
    assert "jam" not in kj("ps").err


def test_search_finds_what_was_played_and_said_but_not_the_prompts(playing):
    playing.kernel.run("select kj.say('jam/bass', 'play it again')")
    playing.kernel.run("select kj.update_index()")
    assert playing.kernel.column("select snippet from kj.search('play')") == ["play it again"]
    assert playing.kernel.column("select snippet from kj.search('music')") == ["music"]


def test_a_slow_tick_does_not_hold_up_the_conductor(playing):
    with playing.kernel.another().connection.transaction() as other:
        other.connection.execute("select kj.book_phrase('jam/bass')")
        playing.at(7).conduct()
        assert len(playing.cells()) == 1


def test_a_stopped_track_prompts_nobody(band):
    band.seat("bass")
    band.kernel.run("select kj.run_rc('jam/bass', 'tick')")
    assert band.at(100).tick() == {} and band.kernel.rows("select * from kj.turns") == []


def test_a_wake_up_is_set_from_the_deadline_however_late_the_last_was(band):
    band.do("play_track", "8 s")
    assert [band.at(now).conduct() for now in (6.25, 7.3, 10.75, 4002.5)] == pytest.approx([0.75, 1, 0.25, 0.5])


def test_one_worker_conducts_and_another_takes_over_before_the_phrase_begins(playing):
    rival = uuid.uuid4()
    playing.at(6.5).conduct()
    assert playing.at(7.2).conduct(rival) == pytest.approx(0.2)
    assert (playing.cells(), playing.do("track").conductor_id) == ([], playing.worker)
    playing.at(7.4).conduct(rival)
    assert (playing.cells(), playing.do("track").conductor_id) == ([(0, "reply", 60)], rival)
    playing.conduct()
    assert playing.do("track").conductor_id == rival


def test_phrases_that_passed_with_no_conductor_stay_missed(playing):
    assert playing.at(409).tick()["bass"].phrase == 101
    assert playing.cells() == [(100, "repeat", 60)]


@pytest.mark.parametrize(
    ("reply", "outcome", "words"),
    [({"pitch": None}, "invalid", "pitch None"), ({"beats": 3.5}, "wrong length", "lasts 7 eighth notes")],
)
def test_a_bad_reply_earns_an_error_and_the_last_good_phrase_plays(playing, reply, outcome, words):
    playing.at(7).tick()
    playing.at(9).tick()
    playing.reply("bass", **{"pitch": 70} | reply)
    assert playing.player().outcome == outcome
    playing.at(11).tick()
    assert words in playing.at(13).tick()["bass"].problem
    assert playing.cells() == [(0, "reply", 60), (1, "repeat", 60)]
    assert [words in error for error in playing.errors()] == [True]


def test_with_no_good_phrase_yet_there_is_silence(band):
    band.seat("bass")
    band.do("play_track", "8 s")
    band.tick()
    band.reply("bass", None)
    band.at(7).conduct()
    assert band.cells() == [] and len(band.errors()) == 1


def test_a_late_player_is_told_once_and_then_booked_far_enough_ahead(playing):
    playing.at(7).tick()
    assert playing.at(9).tick()["bass"].phrase == 1
    playing.at(11).tick()
    assert len(playing.errors()) == 1
    playing.at(15).tick()
    playing.at(19).reply("bass", 70)
    assert (len(playing.errors()), playing.player().lead_seconds) == (1, 14)
    playing.tick()
    assert playing.at(20).tick()["bass"].phrase == 7
    for now in (23, 27, 30):
        playing.at(now).tick()
    playing.reply("bass", 77)
    for now in (31, 35):
        playing.at(now).conduct()
    assert playing.cells() == [(0, "reply", 60), *[(n, "repeat", 60) for n in range(1, 7)], (7, "reply", 77)]
    assert len(playing.errors()) == 1


def test_a_reply_that_races_the_commit_is_late(playing):
    playing.at(9).tick()
    playing.waiting["bass"].finish_call(text("music"))
    held = playing.kernel.claim()
    with playing.kernel.another().connection.transaction() as other:
        other.connection.execute("select kj.say('jam/bass', 'in the way')")
        playing.at(11).conduct()
    held.call("finish_phrase", E, 4, "E")
    assert (playing.player().outcome, playing.cells()[-1]) == ("late", (1, "repeat", 60))


def test_a_player_that_never_answers_is_given_up_on(playing):
    playing.at(9).tick()
    playing.at(11).tick()
    playing.at(140).conduct()
    assert playing.kernel.turn("jam/bass").state == "cancelled"
    playing.judge()
    assert playing.at(141).tick()["bass"].phrase == 34


def test_a_player_that_rambles_is_not_paid_to_go_on(playing):
    playing.at(9).tick()
    assert playing.waiting["bass"].call("finish_call", Jsonb([text("Well, ")]), "max_tokens", Jsonb({}), None, None)
    playing.conduct()
    assert (playing.kernel.turn("jam/bass").state, playing.player().outcome) == ("cancelled", "invalid")


def test_a_tick_that_books_nothing_or_asks_for_nothing_is_not_run_in_a_loop(playing):
    playing.at(9).conduct()
    playing.kernel.skip_rc()
    playing.conduct()
    assert playing.kernel.claims() == []
    playing.kernel.run("select kj.book_phrase('jam/bass')")
    playing.conduct()
    assert (playing.player().outcome, playing.at(13).tick()["bass"].phrase) == ("failed", 2)


def test_an_open_transaction_on_the_score_does_not_stop_the_music(playing):
    with playing.kernel.another().connection.transaction() as other:
        other.connection.execute("select kj.say('jam', 'listening')")
        playing.play_until(11)
        assert len(playing.cells()) == 2
    playing.do("stop_track")
    assert playing.kernel.column("select kj_worker.due_tracks()")
    playing.at(20).conduct()
    assert len(playing.kernel.contents("jam")) == 3 and not playing.kernel.column("select kj_worker.due_tracks()")


def test_committed_cells_never_change(playing):
    playing.play_until(7)
    for statement in ("update kernel.cell set abc = ''", "delete from kernel.cell"):
        with refused("KJ901"):
            playing.kernel.run(statement)
    playing.do("add_phrase", E, "E", 3)
    for player in (None, "bass"):
        with refused("KJM14"):
            playing.do("add_phrase", E, "E", 3, player)


def test_the_brief_has_the_arithmetic_the_leaders_wishes_and_the_last_eight_phrases(playing):
    playing.do("set_track", "Dm", ["Dm", "Bb C", "F"], "slow")
    playing.do("set_player", "bass", "walk")
    playing.play_until(48)
    playing.do("add_phrase", E, "E8 |", 9, None, False)
    brief = playing.at(49).tick()["bass"]
    assert (brief.phrase, brief.first_bar, brief.eighths_per_bar, brief.bpm) == (11, 12, 8, 60)
    assert (brief.key, brief.chords, brief.style, brief.direction) == ("Dm", "Bb C", "slow", "walk")
    lines = [f"bars {n + 1}-{n + 1}, bass: pitch {60 + n}" for n in range(3, 11)]
    assert brief.heard.splitlines() == [*lines[:7], "bars 10-10, hajime: E8 |", lines[7]]


def test_a_muted_player_is_silenced_at_once_and_not_prompted(playing):
    playing.seat("piano")
    playing.play_until(8)
    playing.do("set_player", "bass", None, True)
    assert playing.kernel.column("select player from kj.cues where mime = %s", STOP) == ["bass"]
    playing.play_until(16)
    playing.do("set_player", "bass", None, False)
    playing.play_until(19)
    assert playing.cells() == [(0, "reply", 60), (3, "reply", 63)]
    assert playing.kernel.column("select phrase from kj.bookings where player = 'bass' order by 1") == [0, 3]
    assert len(playing.cells("piano")) == 4


def test_rotation_leaves_no_gap_and_no_double(playing):
    playing.kernel.run("select kj.set_instruction('jam/bass', 'stance', 'Stay low.')")
    playing.do("rotate_player", "bass")
    assert playing.kernel.contents("jam/bass") == ["Stay low."]
    playing.play_until(8)
    playing.at(9).tick()
    writing = playing.player().context_id
    assert playing.do("rotate_player", "bass").context_id == writing
    playing.reply("bass", 61)
    assert playing.player().context_id != writing
    playing.do("rotate_player", "bass", 2)
    playing.play_until(27)
    assert playing.cells() == [(n, "reply", 60 + n) for n in range(6)]
    by_context = "select array_agg(phrase order by phrase) from kj.bookings group by context_id order by 1"
    assert playing.kernel.column(by_context) == [[0], [1], [2, 3], [4, 5]]
    assert playing.kernel.column("select state from kj.contexts where label = 'jam/bass' order by state desc") == [
        "open",
        *["archived"] * 4,
    ]


def test_the_score_outlives_its_players_and_its_track(playing):
    playing.seat("piano")
    playing.play_until(12)
    playing.at(13).tick()
    playing.do("detach_player", "bass")
    assert playing.kernel.turn("jam/bass").state == "cancelled"
    playing.kernel.run("select kj.archive_context('jam/piano')")
    playing.conduct()
    playing.at(15).conduct()
    assert (playing.do("track").players, len(playing.cells())) == ([], 2)
    score = playing.do("track").score_id
    playing.do("delete_track")
    assert len(playing.kernel.contents(str(score))) == 4
    assert playing.do("create_track").playhead == 0 and playing.cells() == []


def test_a_musician_made_by_hand_is_seated_by_its_label_under_the_score(band):
    band.kernel.run("select kj.register_types('{musician}'), kj.create_context('miles', 'musician')")
    assert band.do("attach_player", "miles").context == "miles"
    assert band.kernel.value("select parent from kj.context('miles')") == "jam"
    band.kernel.run("select kj.create_track('other')")
    second = band.kernel.row("select * from kj.attach_player('other', 'miles')")
    assert (second.context, second.channel) == ("other/miles", 2)


def test_a_budget_on_the_track_caps_its_players_and_their_successors(playing):
    playing.kernel.run("select kj.set_budget('jam', tokens => 10)")
    playing.do("rotate_player", "bass")
    playing.at(9).tick()
    assert playing.kernel.turn("jam/bass").is_over_budget
    playing.at(11).conduct()
    assert (playing.player().outcome, playing.cells()[-1]) == ("failed", (1, "repeat", 60))
    assert "budget" in playing.errors()[0] and playing.kernel.value("select count(*) from kj.model_calls") == 1
