"""A drummer's rows of steps, however they are laid out. The replies are model-written."""

import pytest

from kaijutsu.music.reply.asked import Asked
from kaijutsu.music.reply.kit import drum_named
from kaijutsu.music.reply.read import read_reply
from kaijutsu.types.errors import KjError

KICK, SNARE, HAT = "x... .... x.x. ....", ".... x... .... x...", "x.x. x.x. x.x. x.x."
ROCK = f"kick: {KICK} |\nsnare: {SNARE} |\nhat: {HAT} |"
BAR = {36: [0, 2, 2.5], 38: [1, 3], 42: [n / 2 for n in range(8)]}
FILL = "snare: xxxx xxxx .... .... |\nlow-tom: .... .... x.x. x... |"


def read(reply, **changes):
    return read_reply(reply, Asked(**{"player": "drums", "is_drums": True, "bars": 4, "first_bar": 5} | changes))


def hits(reply, **changes):
    found = {}
    for note in read(reply, **changes).notes:
        found.setdefault(note.pitch, []).append(round(note.onset, 3))
    return found


def in_bars(bar, *numbers):
    return {pitch: [4 * number + onset for number in numbers for onset in onsets] for pitch, onsets in bar.items()}


def rows(form, names=("kick", "snare", "hat"), change=lambda steps: steps, between="\n"):
    return between.join(form.format(n=n, s=change(s)) for n, s in zip(names, (KICK, SNARE, HAT), strict=True))


def tight(steps):
    return steps.replace(" ", "")


@pytest.mark.parametrize(
    "reply",
    [
        ROCK,
        rows("{n}: {s} | {s} | {s} | {s} |"),
        rows("{n}: {s} | {s} |"),
        rows("{n}: {s} | % | % | % |"),
        rows("{n}: {s} | x4"),
        rows("{n}: |: {s} :|"),
        rows("{n:8}{s}"),
        rows("{n}: [{s}] |", change=lambda s: s.replace(" ", "] [")),
        rows("{n}: {s} |", change=lambda s: s.replace(" ", ", ")),
        ROCK.replace("\nhat", "\nWait, I forgot the hat:\nhat"),
        f"snare: .... x... .... .... |\nkick: {KICK} |\nhat: {HAT} |\nsnare: .... .... .... x... |",
        rows("{n} \u2013 {s} | \u2713"),
        rows("{n}:\n{s} |"),
        rows("{n}: {s} |", change=lambda s: s.replace("x.x. ....", "x.m. ....")),
        rows("{n}: {s} | {s} |") + f" {HAT} | {HAT} | {HAT} |",
        f"<think>Busy first.\n{FILL}\nNo, simpler.\n\n{ROCK}",
        rows("{n}: {s} | {s} |\n      {s} | {s} |"),
        rows("{n}: {s} | {s} |\n{n}: {s} | {s} |"),
        rows("{n}: {s} {s} {s} {s}"),
        rows("{n}: {s}{s}", change=tight),
        rows("{n}: {s} |", between=" "),
        rows("{n}: {s}", between=", "),
        rows("{n}: {s} |", between="\n\n"),
        rows("- **{n}:** `{s} |` (steady)"),
        rows("{n} = {s}  % as before"),
        rows("{n}: {s} | keeps the time"),
        rows("{n}|{s}|", ("BD", "SD", "HH"), lambda s: tight(s).replace(".", "-").replace("x", "o")),
        rows("{n} |{s}|", ("B", "S", "H"), lambda s: s.replace(" ", "|")),
        rows("{n}: {s}", ("Bass Drum", "Snare drum", "Hi-Hat (closed)"), lambda s: " ".join(tight(s))),
        rows("{n}: {s} |", ("36", "D,,", "closed_hihats"), lambda s: tight(s)[::2]),
        rows("{n}: {s}", change=lambda s: s.replace("x", "1").replace(".", "0")),
        rows("{n}: {s}", change=lambda s: s.replace(".", "o")),
        rows("{n}: {s}", change=lambda s: s.replace("x", "\u25cf").replace(".", "\u00b7")),
        rows("{n}: {s}", change=lambda s: s.replace("...", "\u2026")),
        rows("{n}: {s}", change=lambda s: s.replace("x", "*")),
        "| Drum | Bar 1 |\n|---|---|\n" + rows("| {n} | {s} |"),
        rows("| {n} | {s} |", change=lambda s: " | ".join(tight(s))),
        "{" + rows('"{n}": "{s}"', between=", ") + "}",
        f"Here is a rock beat.\n```\ncount: 1e&a 2e&a 3e&a 4e&a\n{ROCK}\n```\nThe kick: tight and dry.",
        f"drums:\n{ROCK}",
        "\n\n".join(f"Bar {n}:\n{ROCK}" for n in range(5, 9)),
        "\n".join([ROCK] * 4),
        f"bars 1-4, bass: D,,8 |\nbars 1-4, drums:\n{FILL}\nbars 5-8, drums:\n{ROCK}",
        f"{FILL}\nWait, it should be a groove:\n{ROCK}",
        f"Option 1:\n{ROCK}\nOption 2:\n{FILL}",
        "[C,,^F,,] ^F,, [D,,^F,,] ^F,, [C,,^F,,] [C,,^F,,] [D,,^F,,] ^F,, |",
        "K:Dm\n[C,,F#,,] F#,, [D,,F#,,] F#,, [C,,F#,,] [C,,F#,,] [D,,F#,,] F#,, |",
        "X:1\nK:perc\n[Fg] g [cg] g [Fg] [Fg] [cg] g |",
        "%%MIDI channel 10\n%%MIDI drummap C 36\n%%MIDI drummap D 38\n%%MIDI drummap G 42\n[CG]G[DG]G [CG][CG][DG]G |",
        "%%percmap C bass-drum-1\n%%percmap D acoustic-snare\n%%percmap G closed-hi-hat x\n[CG]G[DG]G [CG][CG][DG]G |",
    ],
)
def test_a_rock_beat_is_a_rock_beat(reply):
    assert hits(reply) == in_bars(BAR, 0, 1, 2, 3)


@pytest.mark.parametrize(
    "reply",
    [f"Bars 5-7:\n{ROCK}\n\nBar 8 (fill):\n{FILL}", f"Groove:\n{ROCK}\nFill:\n{FILL}", f"{ROCK}\nBar 4:\n{FILL}"],
)
def test_a_fill_takes_its_own_bar(reply):
    groove = in_bars(BAR, 0, 1, 2)
    assert hits(reply) == groove | {38: groove[38] + [12 + n / 4 for n in range(8)], 45: [14, 14.5, 15]}


@pytest.mark.parametrize(
    ("row", "meter", "onsets"),
    [
        ("x.x x.x xxx x...", "4/4", [0, 0.667, 1, 1.667, 2, 2.333, 2.667, 3]),
        ("x..x.xx..x.x", "4/4", [0, 1, 1.667, 2, 3, 3.667]),
        ("x... xxx .....x .......x", "4/4", [0, 1, 1.333, 1.667, 2.833, 3.875]),
        ("x..x..x. ..x..x..", "4/4", [0, 0.75, 1.5, 2.5, 3.25]),
        ("x.. x.. x.. x......", "4/4", [0, 0.75, 1.5, 2.25]),
        ("x... ..x. x...", "3/4", [0, 1.5, 2]),
        ("x..... ..x.x.", "6/8", [0, 2, 2.5]),
        ("x.. x.x", "6/8", [0, 1.5, 2.5]),
        ("x... x... x.....", "7/8", [0, 1, 2]),
        ("x. .. x. .. x. .. .x", "7/8", [0, 1, 2, 3.25]),
        ("x.x.x.x", "7/8", [0, 1, 2, 3]),
        ("x... .... .... x... ..x.", "5/4", [0, 3, 4.5]),
        ("x.x x.. x.x x..", "12/8", [0, 1, 1.5, 3, 4, 4.5]),
    ],
)
def test_steps_share_their_beat_or_their_bar_evenly(row, meter, onsets):
    assert (hits(f"ride: {row} |", meter=meter, bars=1), read(f"ride: {row} |", meter=meter, bars=1).repairs) == (
        {51: onsets},
        [],
    )


@pytest.mark.parametrize(
    "slip", ["x.x. x.x. x.x. x.x", "x.x. x.x.. x.x. x.x.", "x.x.x.x.x.x.x.x", "x.x.x.x.x.x.x.x.x", f"{HAT} x.x."]
)
def test_a_miscounted_bar_is_mended_alone(slip):
    reply = f"hat: {HAT} | {slip} | {HAT} | {HAT} |"
    assert hits(reply) == {42: [n / 2 for n in range(32)]}
    assert [repair[:21] for repair in read(reply).repairs] == ["bar 6: in the hat row"]


def test_marks_say_how_hard_and_where():
    notes = read("hat: X.x. g.o. .... ....\nsnare: .... .... (x)..o ....", bars=1).notes
    assert [(note.pitch, note.velocity) for note in notes] == [
        (42, 115),
        (42, 90),
        (42, 45),
        (46, 90),
        (38, 45),
        (38, 90),
    ]


def test_a_row_may_name_its_bars_or_lead_in():
    assert hits(f"{ROCK}\ncrash (bar 5): x... .... .... .... |") == in_bars(BAR, 0, 1, 2, 3) | {49: [0]}
    assert hits(f"kick+crash: {KICK} | (bar 6 only)\nrim: (rest) | {SNARE} |", bars=2) == in_bars(
        {36: BAR[36], 49: BAR[36], 37: BAR[38]}, 1
    )
    assert hits(f"{ROCK}\n\nIn bar 8, add:\nclap: xx.. .... .... .... |") == in_bars(BAR, 0, 1, 2, 3) | {
        39: [12, 12.25]
    }
    assert hits(f"snare: ..xx | {SNARE} | {SNARE} |", bars=2) == {38: [-0.5, -0.25, 1, 3, 5, 7]}


def test_an_unknown_drum_is_left_out_and_its_player_told():
    phrase = read(f"{ROCK}\ngong: x... .... .... .... |")
    assert phrase.repairs == ['there is no drum called "gong", so its row was left out']


def test_an_accidental_does_not_carry_from_one_drum_to_another():
    assert hits("[C,,^C,]2 C,,2 ^F,,2 F,,2 |", bars=1) == {36: [0, 1], 49: [0], 42: [2], 41: [3]}


@pytest.mark.parametrize(
    ("reply", "meter"),
    [
        (ROCK, "3/4"),
        ("kick: x.x..x.xx.x |", "4/4"),
        (f"{KICK} |", "4/4"),
        ("boom tss boom boom tss", "4/4"),
        ("Kick on one, snare on two.", "4/4"),
    ],
)
def test_steps_that_fit_no_bar_are_refused(reply, meter):
    with pytest.raises(KjError):
        read(reply, meter=meter)


def test_drums_are_known_by_the_names_that_people_give_them():
    names = {
        "Open Hi-Hat": 46,
        "hihat_open": 46,
        "openhat": 46,
        "HH foot": 44,
        "Ride Cymbal": 51,
        "ride bell": 53,
        "Toms": 47,
    }
    names |= {"Hi Tom": 50, "floortom": 43, "tom1": 50, "cross-stick": 37, "Kick (BD)": 36, "congas": 63, "sax": None}
    assert {name: drum_named(name) for name in names} == names


def test_a_row_that_says_the_same_again_keeps_that_drum():
    reply = f"kick: {KICK} |\nsnare: (same as before)\nhat: {HAT} |"
    assert hits(reply, bars=1, previous="C,,2 D,,2 C,,2 D,,2 |") == BAR
    assert read(reply).repairs == ["the snare row had no steps, and was silent"]


def test_a_reply_with_only_unknown_drums_is_told_so():
    with pytest.raises(KjError, match='no drum called "bodhran"'):
        read(f"bodhran: {KICK} |")
