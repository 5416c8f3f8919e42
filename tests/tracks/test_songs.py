"""Songs through the verbs."""

import re

import pexpect
import pytest

SONG = "tempo: 400\nfeel: 75%\nplayers: drums, bass\n[intro] 1 bar\nplayers: drums\n[verse] I IV V\nkey: D\n"


def test_a_chart_seats_its_band_and_the_leader_calls_its_sections(kj):
    band = kj.json("track", "seat", "gig", "--create", "--scripted", "--chart", "blues", "--key", "Bb", "--tempo", 90)
    track = band["track"]
    assert (track["key"], track["bpm"], track["swing"], track["players"][-1]) == ("Bb", 90, 0.64, "sax")
    assert band["form"][1]["chords"][:2] == ["Bb7", "Eb7"]
    assert "[intro at 1], head at 3, solo at 15, head at 27, outro at 39" in kj("track", "show", "gig").out
    assert kj("track", "call", "gig", "solo").out == "solo from bar 1\n"
    assert kj("track", "call", "gig", "hold").out == "solo holds from bar 1, until the next call\n"
    assert kj("track", "call", "gig", "chorus").failed_with("head, intro, outro, solo")
    assert kj("track", "set", "gig", "--chart", "waltz").failed_with("the chart is in 3/4")
    assert kj("track", "set", "gig", "--chart", "song.chart").failed_with("--chart - < FILE")
    assert "guitar, flute" in kj("track", "set", "gig", "--chart", "bossa").err
    assert "leaves the song" in kj("track", "set", "gig", "--chords", "ii V | I", "--swing", "shuffle").err
    assert "Em A | D; swing 66.7%" in kj("track", "show", "gig").out
    assert kj.json("track", "direct", "gig", "sax", "--fallback", "silence")["fallback"] == "silence"


def test_the_players_that_are_named_are_seated_in_place_of_the_charts(kj):
    band = kj.json("track", "seat", "duo", "--create", "--scripted", "--chart", "blues", "--players", "drums,bass")
    assert band["track"]["players"] == ["drums", "bass"]


def test_a_part_of_your_own_is_cut_where_the_sections_are(kj):
    kj.json("track", "seat", "gig", "--create", "--scripted", "--chart", SONG)
    cells = kj.json("track", "add", "gig", "C8 | F8 | !ped!G8 |", "--phrase", 0, "--as", "me")
    assert [(cell["first_bar"], cell["bars"], cell["key"], cell["abc"]) for cell in cells] == [
        (0, 1, "C", "C8 |"),
        (1, 3, "D", "=F8 | G8 | z8 |"),
    ]
    assert cells[1]["controls"][0]["onset"] == 4
    early, _ = kj.json("track", "add", "gig", "A | F8 |", "--phrase", 1, "--as", "you")
    assert (early["first_bar"], early["notes"][0]["onset"]) == (0, 3.5)


def test_a_part_of_your_own_is_read_in_its_sections_key_and_can_be_locked(kj):
    kj.json("track", "seat", "gig", "--create", "--scripted", "--chart", SONG)
    [cell] = kj.json("track", "add", "gig", "FF", "--phrase", 1, "--as", "me")
    assert (cell["beat"], cell["key"], cell["played"][1]["pitch"], cell["played"][1]["onset"]) == (4, "D", 66, 0.75)
    assert "returns at bar 1 of verse" in kj("track", "lock", "gig", "me").out
    assert kj.json("track", "lock", "gig", "me", "--off", "--section", "verse") == []


def test_a_chart_is_checked_with_its_file_and_line(kj, tmp_path):
    (file := tmp_path / "song.chart").write_text(SONG.replace("IV", "B♭"), "utf-16")
    assert "| D | Bb | A |" in kj("track", "chart", file).out
    file.write_text(SONG + "| X |")
    assert kj("track", "chart", file).failed_with("song.chart: line 8")
    assert kj("track", "chart", "polka").failed_with("blues, bossa, waltz")


@pytest.mark.slow
def test_a_jam_plays_its_chart_to_the_ending_and_exits(installed, project):
    """In real time, a busy machine may miss any one phrase, or stop a phrase late. test_form.py has the exact times."""
    (project / "My Song.txt").write_text("order: intro, verse x5\n" + SONG)
    ran = installed("jam", "--chart", "My Song.txt", "--no-audio")
    assert ran.code == 0 and "[verse] D | G | A" in ran.err and "drums (scripted)   kick" in ran.err, ran
    assert int(re.search(r"my-song is stopped at bar (\d+)", ran.out)[1]) >= 18
    cells = installed.json("track", "score", "my-song")["cells"]
    verses = [(bar, 3) for bar in range(1, 16, 3)]
    parts = {(player, *bars) for player in ("drums", "bass") for bars in [*verses, (16, 1)]} | {("drums", 0, 1)}
    assert {(cell["player"], cell["first_bar"], cell["bars"]) for cell in cells} <= parts
    in_verses = {cell["player"]: cell for cell in cells if cell["bars"] == 3}
    assert in_verses.keys() == {"drums", "bass"}
    assert {note["onset"] % 1 for note in in_verses["drums"]["played"]} == {0, 0.75}
    again = installed("jam", "--chart", "My Song.txt", "--no-audio", "--phrases", 1)
    assert "--first" not in ran.err and int(re.search(r"add --first (\d+)", again.err)[1]) >= 7


@pytest.mark.slow
def test_the_keys_of_a_jam_hold_a_section_and_end_the_song(installed, project):
    (project / "loop.chart").write_text("tempo: 400\nplayers: bass\n[a] C F\n[b] G\norder: a x99, b")
    words = ["jam", "--chart", "loop.chart", "--no-audio"]
    screen = pexpect.spawn(str(installed.program), words, cwd=project, env=installed.environment(), timeout=90)
    try:
        screen.expect_exact("[a] C | F")
        screen.send("h")
        screen.expect_exact("a holds from bar")
        screen.send("e")
        screen.expect(r"the song stops after bar (\d+)\D")
        last_bar = int(screen.match[1])
        screen.expect(r"loop is stopped at bar (\d+)\D")
        assert int(screen.match[1]) > last_bar
        screen.expect(pexpect.EOF)
    finally:
        screen.close()
    assert screen.exitstatus == 0
