import pytest

from kaijutsu.music.accompany import accompany
from kaijutsu.music.reply.asked import Asked
from kaijutsu.music.reply.read import read_reply

BAND = ("bass", "piano", "flute", "drums")
CRASH = 49


def play(player, key="C", meter="4/4", eighths=8, more="", first=5):
    prompt = (
        f"bars 1-2, x: C\n\nYou are: {player}\n{'Drums: steps' if player == 'drums' else ''}\n{more}Key: {key}\n"
        f"Meter: {meter}\nPlay bars {first}-{first + 1}: exactly 2 bars of {eighths} eighth"
    )
    phrase = read_reply(accompany(prompt), Asked(player, player == "drums", key, meter, bars=2))
    assert (phrase.length, phrase.repairs) == (eighths, []) and phrase.notes
    return phrase.notes


@pytest.mark.parametrize(
    ("meter", "eighths"), [("4/4", 8), ("3/4", 6), ("2/2", 8), ("6/8", 6), ("7/8", 7), ("5/16", 2.5), ("1/16", 0.5)]
)
def test_every_part_fills_its_bars_with_nothing_to_mend(meter, eighths):
    section = "Section: a, bars 1-2 of 2\nChords: F#m | D E7 A\n"
    for player in BAND:
        for more in (
            "",
            "Feel: swung\n",
            "Style: bossa\n",
            "Style: funk\n",
            "The chart says: solo\n",
            "Ending: here\n",
        ):
            notes = play(player, "F#m", meter, eighths, section + more)
            assert max(note.onset for note in notes) < eighths


@pytest.mark.parametrize("player", BAND[:3])
def test_a_part_keeps_to_the_chords_or_else_to_the_key(player):
    notes = play(player, "E", more="Chords: Bbm7 F#dim | N.C.\n")
    assert {note.pitch % 12 for note in notes if note.onset in (0, 1)} <= {10, 1, 5, 8}
    assert {note.pitch % 12 for note in notes if note.onset in (2, 3)} <= {6, 9, 0}
    assert max(note.onset + note.length for note in notes) <= 4
    assert {note.pitch % 12 for note in play(player, "Ebm")} <= {3, 5, 6, 8, 10, 11, 1}


def test_the_band_lands_on_the_last_bar_together():
    for player in BAND:
        last = [note for note in play(player, more="Chords: G7 | C\nEnding: here\n") if note.onset >= 4]
        assert {note.onset for note in last} == {4}
        if player == "drums":
            assert CRASH in [note.pitch for note in last]
        else:
            assert {note.length for note in last} == {4} and min(note.pitch for note in last) % 12 == 0


def test_a_tune_returns_with_its_section_and_a_swung_bass_walks():
    def tune(section, first):
        return play("flute", more=f"Chords: C | F\nSection: {section}, bars 1-2 of 8\n", first=first)

    assert tune("verse", 1) == tune("verse", 17) != tune("bridge", 17)
    walk = play("bass", more="Chords: C7 | F7\nFeel: swung\n")
    assert [note.onset for note in walk] == list(range(8)) and walk[3].pitch % 12 in (4, 6)
