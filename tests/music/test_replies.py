"""A reply is played as it was meant, or refused. The replies are model-written."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kaijutsu.music.abc import read_phrase
from kaijutsu.music.reply.asked import Asked, Misfit
from kaijutsu.music.reply.read import read_reply
from kaijutsu.types.errors import KjError

A, B, C, D = BARS = ["D2 FA d2 cA", "G2 Bd g2 fd", "A2 ^ce g2 e2", "d6 z2"]
LINE = " | ".join(BARS) + " |"
OTHER = "F4 A4 | G4 B4 | E4 A4 | D8 |"
NUMBERED = list(zip(range(5, 9), ["Dm7", "G7", "A7", "Dm"], BARS, strict=True))


def ask(**changes):
    return Asked(**{"player": "sax", "key": "Dm", "bars": 4, "first_bar": 5, "others": ("bass", "drums")} | changes)


def struck(notes):
    return sorted((round(note.onset, 6), note.pitch) for note in notes)


def assert_meant(reply, meant, before=0, **changes):
    asked = ask(**changes)
    phrase, written = read_reply(reply, asked), read_phrase(meant, key=asked.key, meter=asked.meter)
    assert struck(phrase.notes) == [(round(onset - before, 6), pitch) for onset, pitch in struck(written.notes)]
    assert phrase.length == asked.bars * asked.bar
    assert all(note.length > 0 and note.onset + note.length <= phrase.length + 1e-6 for note in phrase.notes)
    return phrase


def each_bar(form, between="\n"):
    return between.join(form.format(n=n, own=n - 4, chord=chord, bar=bar) for n, chord, bar in NUMBERED)


@pytest.mark.parametrize(
    "reply",
    [
        LINE,
        LINE[:-2],
        f"| {LINE}]",
        f"```abc\n{LINE}\n```",
        f"```{LINE}```",
        f"```abc {LINE}\n```",
        f"```\n{LINE}",
        f"`{LINE}`",
        f'"{LINE}"',
        f"**{LINE}**",
        f"> {LINE}",
        f"<abc>{LINE}</abc><|im_end|>",
        f"sax: {LINE}",
        f"**Tenor sax:** {LINE}",
        f"[sax] {LINE}",
        f"bars 5-8, sax: {LINE}",
        f"Bars 5\u20138 (sax) \u2014 {LINE}",
        f"A: {LINE}",
        f"X:1\nT:A bad cafe | take 2\nM:4/4\nL:1/8\nQ:1/4=96\nK:Dm\n\n{LINE}",
        f"X:1 T:Solo M:4/4 L:1/8 K:Dm {LINE}",
        f"X: 1\nM: C\nL: 1/8\nK: D minor\n%%MIDI program 66\nV:1 clef=treble\n{LINE}\nw: la la | la",
        f"[M:4/4][L:1/8][K:Dm] {LINE}",
        f"M:4/4, L:1/8, K:Dm\n{LINE}",
        f"K:Dm | {LINE}",
        f"K:dm\n{LINE}",
        f"K:D harmonic minor\n{LINE}",
        f"K:Dm7\n{LINE}",
        f"Here is a line: {LINE}",
        f"Sure! Here we go. {LINE} A nice fade at the end.",
        f"Here is a phrase over Dm | G7 | A7 | Dm:\n\n{LINE}\n\nI add a C# in bar 7, and `d6 z2 |` ends it.",
        f"## Sax solo\n\n### Bars 5-8\n\n{LINE}\n\n---\n*A bad cafe*",
        f"You are: sax\nKey: Dm\nMeter: 4/4\nChords: C | F | G7 | C\nPlay bars 5-8: exactly 4 bars\n{LINE}",
        f"Dm7 | G7 | A7 | Dm |\n{LINE}",
        f"<think>\nMaybe {OTHER}\n</think>\n\n{LINE}",
        f"Maybe {OTHER}\n</think>\n{LINE}",
        f"<think>\nFour bars. Try {OTHER} Too plain.\n\n{LINE}",
        f"<thinking>hm</thinking><answer>{LINE}</answer>",
        f'{{"abc": "{LINE}"}}',
        f'```json\n{{"player": "sax", "key": "Dm", "bars": ["{A}", "{B}", "{C}", "{D}"]}}\n```',
        f"{A} | {B} |\\n{C} | {D} |",
        f"{A} | {B} |\n\n{C} | {D} |",
        f"{A} | {B} | \\\n{C} | {D} ||",
        f"Bars 5-6: {A} | {B} |\nBars 7-8: {C} | {D} |",
        f"First the call:\n{A} | {B} |\nThen the answer:\n{C} | {D} |",
        f"{LINE} % resolves | home",
        f"{LINE} (leaves room for the bass)",
        f"{LINE} // 32 eighths",
        f"{LINE} \U0001f3b7",
        LINE.replace("|", "\u2502").replace(" ", "\u00a0"),
        each_bar("{bar}"),
        each_bar("{bar} |"),
        each_bar("| {bar} |"),
        each_bar("Bar {n}: {bar} |"),
        each_bar("Bar {own} ({chord}): {bar}"),
        each_bar("**Bar {n}** - {bar} |"),
        each_bar("{own}. {bar} |"),
        each_bar("{n}: {bar} |"),
        each_bar("{n} | {bar} |"),
        each_bar("m{n} {bar} |"),
        each_bar("- `{bar} |` over {chord}"),
        each_bar("% bar {n}, {chord}\n{bar} |"),
        each_bar("{bar} | % {chord}"),
        each_bar("{bar} | {chord}"),
        each_bar("{bar} |  # bar {n}"),
        each_bar("{bar} | (2+1+1+2+2 = 8)"),
        each_bar("{bar} = 8 \u2713"),
        each_bar("Bar {n}:\n{bar} |\nThis outlines {chord}.\n"),
        each_bar("{chord}: {bar} |"),
        each_bar("Bar {n}: {bar} |", " "),
        each_bar("[{n}] {bar} |", " "),
        each_bar("({n}) {bar} |", " "),
        each_bar('"{chord}" {bar} |', " "),
        each_bar("\u201c{chord}\u201d{bar} |", " "),
        each_bar("[{chord}] {bar} |", " "),
        each_bar("({chord}) {bar} |", " "),
        each_bar("{chord} {bar} |", " "),
        "| Bar | Chord | Notes |\n|---|---|---|\n" + each_bar("| {n} | {chord} | {bar} |"),
        f"{A} | {B} (softly) | {C} | {D} |",
        f"mf {A} | {B} | cresc. {C} | {D} |",
        f"{LINE}\n\n" + each_bar("- Bar {n}: F4 A4 is the idea"),
        f"{OTHER}\n\nWait, that is too plain. Corrected:\n\n{LINE}",
        f"Draft:\n```\n{OTHER}\n```\nFinal:\n{LINE}",
        f"Option 1:\n{LINE}\n\nOption 2:\n{OTHER}",
        f"{LINE}\n\nOr, if you want it calmer:\n{OTHER}",
        f"{LINE}\n\n{OTHER}",
        f"bars 1-4, sax: {OTHER}\nbars 5-8, sax: {LINE}\nbars 9-12, sax: {OTHER}",
        f"The band so far:\nbars 1-4, bass: {OTHER}\nbars 1-4, drums:\nhat: x.x. x.x. x.x. x.x. |\n\n{LINE}",
        f"bars 1-4, bass: {OTHER}\n{LINE}",
        f"sax: {LINE}\nbass: {OTHER}\npiano: {OTHER}",
        f"**Bass**\n{OTHER}\n\n**Sax**\n{LINE}",
        f"The bass played `{OTHER}`, so I answer:\n{LINE}",
        f"V:bass\n{OTHER}\nV:sax\n{LINE}",
        f"{A} | G2 Bd | {C} | {D} |\n\nWait, bar 6 is short. It should be: {B} |",
        f"F4 A4 | G4 B | ... no, let me redo that.\n{LINE}",
        f"F4 A4 | G4 B4 |\nHmm, too plain.\n{A} | {B} |\n{C} | {D} |",
        f"Option 1: {OTHER}\nOption 2: {LINE}\n\nI'll go with option 2.",
        f"Assistant: {LINE}\nUser: Play bars 9-12\nAssistant: {OTHER}",
        f"[Verse]\n{LINE} [End]",
        " / ".join(BARS),
        "; ".join(BARS),
        f"M: 4/4 | L: 1/8 | K: Dm\n{LINE}",
        f"Key: D | Tempo: 90\n{LINE}",
        f"K:D blues\n{LINE}",
        f"C: {A}\nG: {B}\nA: {C}\nD: {D}",
        each_bar("'{chord}' {bar} |", " "),
        f"{LINE}\n\nA simpler version if needed:\n{OTHER}",
        f"{LINE}\n\nPrevious phrase for reference: {OTHER}",
        "Building on what the bass played:\n" + each_bar("Bar {n}: {bar} |"),
        f"{A} | {B} |\nbuilding up\n{C} | {D} |",
        f"{A} | {B} |\nFinal two bars:\n{C} | {D} |",
        f"{A} | {B} | (C | G)\n{C} | {D} | (Am7 | F)",
        f"[{LINE[:-2]}]",
        f"\\boxed{{{LINE}}}",
        f"_{LINE}_",
        f"bars 5-8, trumpet: {LINE}",
        f"|: {LINE[:-1]}:|",
        f"{LINE} D8 |",
        f"{LINE}\n{OTHER}",
        " ".join(BARS),
        f"{A} {B} | {C} {D} |",
        f"D2 FA | d2 cA | G2 Bd | g2 fd | A2 ^ce | g2 e2 | {D} |",
        "L:1/4\nD F/A/ d c/A/ | G B/d/ g f/d/ | A ^c/e/ g e | d3 z |",
        "D F/A/ d c/A/ | G B/d/ g f/d/ | A ^c/e/ g e | d3 z |",
        f"L:1/4\n{LINE}",
        "D4 F2A2 d4 c2A2 | G4 B2d2 g4 f2d2 | A4 ^c2e2 g4 e4 | d12 z4 |",
    ],
)
def test_the_phrase_is_found(reply):
    assert_meant(reply, LINE)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("C#2 F#,2 G,#2 c\u266f2", "^C2 ^F,2 ^G,2 ^c2"),
        ("F#2 F2 E4", "^F2 =F2 E4"),
        ("Bb2 Eb2 Ab4", "_B2 _E2 _A4"),
        ("Bb,,2 E,b2 A\u266d2 B\u266e2", "_B,,2 _E,2 _A2 =B2"),
        ("eb2 d2 ab g Bb2", "_e2 d2 _a g _B2"),
        ("Bb ag Bb2 d", "Bb ag Bb2 d"),
        ("[GBbd]4 [C Eb G]4", "[G_Bd]4 [C_EG]4"),
        ("[F#Ac]4 [CEG]4,", "[^FAc]4 [C,E,G,]4"),
        ("D2, F2,, c2' A,2", "D,2 F,,2 c'2 A,2"),
        ("F^2 B=2 ^F#2 E_2", "^F2 =B2 ^F2 _E2"),
        ("c\u20192 d\u20322 e4", "c'2 d'2 e4"),
        ("D2. E F1.5 G0.5 r2", "D3 E F3/2 G/ z2"),
        ("D2 Z2 F4", "D2 z2 F4"),
        ("3(DEF) (GAB) c4", "(3DEF (3GAB c4"),
        ("(3DEF (3 G A B (3:2:2c2d (3[CE][DF][EG]", "(3DEF (3GAB (3:2:2c2d (3[CE][DF][EG]"),
        ("(D F A)4 C+E+G4", "[DFA]4 [CEG]4"),
        ("(DEFG) (A2 c2)", "DEFG A2 c2"),
        ("!mf!.D2 ~E2 {g}F>G TA2", "D2 E2 {g}F>G A2"),
        ("D2-D2 F2--F2", "D4 F4"),
        ("C/E2 G/ D/F/ A4", "C/E2 G/ D/F/ A4"),
        ("C/E D/F G/A z/ B3", "C/E D/F G/A z/ B3"),
        ("G7 A", "G7 A"),
        ("D4 G7 B4", "D4 B4"),
        ("D2 F2 & A8", "D2 F2 z4 & A8"),
        ("Z", "z8"),
        ("z4", "z8"),
        ("D2 F2 A3", "D2 F2 A4"),
        ("D2 F2 A2 c2 d", "D2 F2 A2 c2"),
        ("D2 F2 A2 c4", "D2 F2 A2 c2"),
        ("gab ag fe dc", "gab ag fe d"),
        ("C D2 F2 A2 c2", "C D2 F2 A2 c"),
        ("%", A),
        ("", "z8"),
        ("(rest)", "z8"),
    ],
)
def test_a_bar_is_mended_and_the_others_stay_where_they_are(written, meant):
    assert_meant(f"{A} | {written} | {C} | {D} |", f"{A} | {meant} | {C} | {D} |")


@pytest.mark.parametrize(
    ("reply", "meant", "changes"),
    [
        (f"{A} |", f"{A} |" * 4, {}),
        (f"{A} | {B} |", f"{A} | {B} |" * 2, {}),
        (f"|: {A} | {B} :|", f"{A} | {B} |" * 2, {}),
        (f"{A} | {B} | (x2)", f"{A} | {B} |" * 2, {}),
        (f"|: {A} :| x3\n{D} |", f"{A} |" * 3 + D, {}),
        (f"Bars 5-7: {A} |\nBar 8: {D} |", f"{A} |" * 3 + D, {}),
        (f"|: {A} |1 {B} :|2 {D} |]", f"{A} | {B} | {A} | {D} |", {}),
        (f"{A} | {B} | {C} |", f"{A} | {B} | {C} |", {}),
        ("D2, F2, A2, c2 | G2, B2, d4 |", "D2 F2 A2 c2 | G2 B2 d4 |" * 2, {}),
        ("D2, F2, A2, C2, | G2, B2, D4 |", "D,2 F,2 A,2 C,2 | G,2 B,2 D4 |" * 2, {}),
        ("C C4 E4 | F F4 A4 |", "C4 E4 | F4 A4 |" * 2, {}),
        (f"{A} | {B} | repeat", f"{A} | {B} |" * 2, {}),
        (f"{A} | {B} |\n\nNotes: D F A d, then G B d g", f"{A} | {B} |" * 2, {}),
        (f"{A} |\nRepeat 3 times, then:\n{D} |", f"{A} |" * 3 + D, {}),
        (f"Bar 5: {A}\nBar 6: {B}\nBar 7: same as bar 5\nBar 8: {D}", f"{A} | {B} | {A} | {D}", {}),
        (f"Bar 5: {A} |\nBar 6: listen to the bass\nBar 7: {C} |\nBar 8: {D} |", f"{A} | Z | {C} | {D}", {}),
        (f"Melody: {LINE}\nChords: {OTHER}", f"V:1\n{LINE}\nV:2\n{OTHER}", {"player": "piano"}),
        (f"Treble: {LINE}\nBass: {OTHER}", f"V:1\n{LINE}\nV:2\n{OTHER}", {"player": "piano"}),
        (f"RH: {A} |\nLH: D,8 |\n\nRH: {B} |\nLH: G,8 |", f"V:1\n{A}|{B}|\nV:2\nD,8|G,8|", {"bars": 2}),
        ("F7 F4 A4 | Bb7 B,4 D4 |", "F4 A4 | B,4 D4 |", {"bars": 2}),
        (f"For example, two bars:\nF8 | G8 |\nMy phrase:\n{A} | {B} |", f"{A} | {B} |" * 2, {}),
        ("C8 | F8 | G8 | C8 |", "C8 | F8 | G8 | C8 |", {}),
        ("C6 | F6 | G6 | C6 |", "C6 | F6 | G6 | C6 |", {"meter": "3/4"}),
        ("E7 | A7 |", "E7 | A7 |", {"meter": "7/8", "bars": 2}),
        ("dB AG | FA d2 |", "dB AG | FA d2 |", {"meter": "2/4", "bars": 2}),
        ("GAB cde | fed cBA\nGAB cde | d3 d3 |", "GAB cde | fed cBA | GAB cde | d3 d3 |", {"meter": "6/8"}),
        ("M:12/8\nD2F A2c d3 z3 | G3 B3 d6 |", "(3:2:2D2F (3:2:2A2c d2 z2 | G2 B2 d4 |", {"bars": 2}),
        ("K:D\nF8 |", "^F8 |", {"bars": 1}),
        ("D2 F2 A2 c", "D2 F2 A2 c2", {"bars": 1}),
        ("z8 | z8 | z8 | z4 D4 |", "Z3 | z4 D4 |", {}),
        ("Z3 | D8 |", "Z3 | D8 |", {}),
        ("(tacet)", "Z4", {}),
        ("(the same again)", OTHER, {"previous": OTHER}),
        (f"RH: {LINE}\nLH: {OTHER}", f"V:1\n{LINE}\nV:2\n{OTHER}", {"player": "piano"}),
        (f"Right hand:\n{A} | {B} |\n{C} | {D} |\n\nLeft hand:\n{OTHER}", f"V:1\n{LINE}\nV:2\n{OTHER}", {}),
        (f"[V:1] {LINE} [V:2] {OTHER}", f"V:1\n{LINE}\nV:2\n{OTHER}", {}),
        (f"V:1 {LINE} V:2 clef=bass {OTHER}", f"V:1\n{LINE}\nV:2\n{OTHER}", {}),
        (
            f"V:treble\nV:bass clef=bass\nK:Dm\n[V:treble] {LINE}\n[V:bass] D,8 |",
            f"V:1\n{LINE}\nV:2\n" + "D,8|" * 4,
            {},
        ),
        (f"piano: {LINE}", LINE, {"player": "rhodes"}),
    ],
)
def test_a_phrase_is_fitted_to_its_bars(reply, meant, changes):
    assert_meant(reply, meant, **changes)


@pytest.mark.parametrize(
    ("reply", "meant", "before"),
    [
        (f"A | {LINE}", f"A | {LINE}", 0.5),
        (f"A,C | {A} | {B} | {C} | d6 |", f"A,C | {LINE}", 1),
        (f"z6 FE | {LINE}", f"FE | {LINE}", 1),
        (f"Pickup: (3ABc |\n{LINE}", f"(3ABc | {LINE}", 1),
        (f"A2 |: {A} | d6 :|", f"A2 | {A} | d6 z2 | {A} | d6 |", 1),
        (f"|: A2 | {A} | d6 :|", f"A2 | {A} | d6 A2 | {A} | d6 |", 1),
    ],
)
def test_a_pickup_comes_before_the_beat(reply, meant, before):
    assert any("pickup" in repair for repair in assert_meant(reply, meant, before).repairs)


def test_each_repair_is_told_by_the_bar_that_the_prompt_named():
    phrase = read_reply(f"A | D2 F2 A3 | C#8 | {C} f | C#8 | D8 |", ask())
    assert phrase.repairs == [
        "bar 5: it was an eighth short, so its last note or rest was held",
        "bar 5: what came before the first bar line was played as a pickup, before the beat",
        "bars 6, 8: C# was read as ^C",
        "bar 7: it was an eighth long, so its last note was left out",
        "bar 8: the phrase ends here, so 1 bar after it went unplayed",
    ]
    assert [(note.onset, note.length) for note in phrase.notes[:4]] == [(-0.5, 0.5), (0, 1), (1, 1), (2, 2)]


def test_a_pedal_moves_with_its_bar():
    phrase = read_reply("!ped!D7 | !ped-up!F8 |", ask())
    assert [(control.onset, control.value) for control in phrase.controls] == [(0, 127), (4, 0), (8, 127), (12, 0)]


def test_a_sound_reply_needs_no_repair_and_keeps_its_ties_and_dynamics():
    reply = "!p!D4 ^F4- | F2 .G2 !f![Ac]4 |"
    phrase = read_reply(f"```abc\nX:1\nL:1/8\nK:Dm\n{reply}\n```", ask(bars=2))
    assert (phrase.notes, phrase.repairs) == (read_phrase(reply, key="Dm").notes, [])


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("", "no music"),
        ("Sure! Here is my phrase.", "no music"),
        ("A bad cafe", "no music"),
        ("I would play a D, then an A, and fade.", "no music"),
        ("Dm7 | G7 | A7 | Dm |", "no music"),
        ("C | F | G7 | C |", "no music"),
        (f"<think>{LINE}</think>", "no music"),
        (f"<think>Bar one could be\n{A} |\nand then", "no music"),
        ("(the same again)", "no music"),
        (f"bars 1-4, bass: {OTHER}", "what bass played"),
        (f"{A} | G2 H2 J4 | {C} | {D} |", 'bar 6, "G2 H2 J4"'),
        (f"Q2 W2 D4 | {B} | {C} | {D} |", "bar 5"),
        (f"{A} | something bluesy | {C} | {D} |", "bar 6"),
        (f"{A} | [Gm7]4 [C7]4 | {C} | {D} |", "bar 6"),
        ("D" * 20_001, "over 20000 characters"),
        ("[DFAcegb]/64" * 1024 + "|", "over 4096 notes"),
    ],
)
def test_what_has_no_plain_meaning_is_refused(reply, words):
    with pytest.raises(KjError, match=words):
        read_reply(reply, ask())


@pytest.mark.parametrize(
    ("reply", "bars", "words"),
    [
        ("DEF | GABc defg abag | DE | FGABc defg ab |", 4, "bar 5 lasts 12 eighth notes"),
        ("D2 F2 A2 | G2 B2 d2 | A2 c2 e2 | d6 |", 4, "bar 5 lasts 6 eighth notes, and a bar of 4/4 needs 8"),
        ("C4 E4 G4 C5 | D4 F4 A4 D5 | E4 G4 B4 E5 | C5 |", 4, "lasts 17"),
        ("D2 F2 |", 4, "lasts 4"),
        (f"{A} | {B} | {C} |", 8, "3 bars, and 8"),
    ],
)
def test_bars_that_are_far_off_are_refused_for_their_length(reply, bars, words):
    with pytest.raises(Misfit, match=words):
        read_reply(reply, ask(bars=bars))


HIGH, LOW = ["[FAd]4 [FAd]4 | [GBd]8 |", "e2 g2 a4 | d8 |"], ["D,4 A,,4 | G,,8 |", "A,,8 | D,8 |"]


@pytest.mark.parametrize(
    "lines",
    [
        [" ".join(HIGH), " ".join(LOW)],
        [HIGH[0], LOW[0], "", HIGH[1], LOW[1]],
        ["Here you go:", "```", *LOW, "", *HIGH, "```"],
    ],
)
def test_a_keyboards_high_and_low_lines_are_its_hands(lines):
    phrase = assert_meant("\n".join(lines), f"V:1\n{' '.join(HIGH)}\nV:2\n{' '.join(LOW)}", player="piano")
    assert "its high and low lines were played together, as two hands" in phrase.repairs


def test_other_lines_are_not_taken_for_hands():
    high, low = " ".join(HIGH), " ".join(LOW)
    assert_meant(f"{high}\n{low}", high)
    assert_meant(f"{high}\n{OTHER}", high, player="piano")
    assert_meant(f"{high}\nOr lower:\n{low}", high, player="piano")
    assert_meant(f"{HIGH[0]}\n{LOW[0]}", f"{HIGH[0]} {LOW[0]}", player="piano")


@pytest.mark.parametrize(
    ("reply", "meant", "before"),
    [
        ("D - F - A - - - | G2 - - B - d - |", "D2 F2 A4 | G4 B2 d2 |", 0),
        ("D . F . A . . . | G . B . d2 . . |", "Dz Fz Az z2 | Gz Bz d2 z2 |", 0),
        ("D2 F2 A4 - | A2 Bn2 d4 |", "D2 F2 A4- | A2 =B2 d4 |", 0),
        ("Pickup: E F |\nD2 F2 A4 | G2 B2 d4 |", "E F | D2 F2 A4 | G2 B2 d4 |", 1),
        (
            "Let me think about what would suit the band here.\n" * 50 + "D2. F A4 | G2 Bb2 d4 |",
            "D3 F A4 | G2 B2 d4 |",
            0,
        ),
    ],
    ids=["dashes", "dots", "natural", "pickup", "long"],
)
def test_notations_of_a_models_own(reply, meant, before):
    assert_meant(reply, meant, before, bars=2)


@pytest.mark.parametrize(
    ("reply", "sides"), [("D2 F2 A4 |", ["above"]), ("D,,,4 C,,,4 |", ["below"]), ("E,,,2 G,2 A4 |", [])]
)
def test_a_player_is_told_of_a_phrase_in_the_wrong_octave(reply, sides):
    phrase = assert_meant(reply, reply, bars=1, compass=("E,,,", "G,"))
    assert re.findall(r"lay (\w+) your range", " ".join(phrase.repairs)) == sides


PIECES = [
    *BARS,
    *"|\n:[]()\"%`,'#b.-x&>{}0234/ ",
    "|:",
    ":|",
    "kick: ",
    "x...",
    "Bar 2",
    "V:2",
    "K:G",
    "L:1/4",
    "x2",
    "Z9",
]


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30), st.booleans(), st.sampled_from([1, 4, None]))
def test_anything_is_refused_or_lies_within_its_phrase(pieces, is_drums, bars):
    try:
        phrase = read_reply("".join(pieces), ask(is_drums=is_drums, bars=bars))
    except KjError:
        return
    assert all(-4 <= note.onset < note.onset + note.length <= phrase.length + 1e-6 for note in phrase.notes)
    assert not any(re.search("\0", repair) for repair in phrase.repairs)
