import pytest

from kaijutsu.music.charts.read import read_chart
from kaijutsu.music.charts.write import in_key, write_chart
from kaijutsu.music.chords import read_chords, sounding
from kaijutsu.types.errors import KjError
from kaijutsu.types.songs import ChartSection, Step
from kaijutsu.verbs.song_charts import SHIPPED, chart_from


@pytest.mark.parametrize(
    ("key", "written", "bars"),
    [
        ("C", "C6/9 % Cm69 C/G n.c.", "C6/9|C6/9|Cm6/9|C/G|N.C."),
        (
            "C",
            "B♭Δ E♭△9 F♯ø Bø7 C°7 Co G7(♭9,♯11) Dmi7 CMaj7 C⁷",
            "Bbmaj7|Ebmaj9|F#m7b5|Bm7b5|Cdim7|Cdim|G7(b9,#11)|Dm7|Cmaj7|C7",
        ),
        ("C", "am - f - c - g", "Am|F|C|G"),
        ("C", "Am, F, C-7", "Am|F|C-7"),
        ("Bb", "ii V I", "Cm|F|Bb"),
        ("E", "ii7-V7-IΔ bVII V7/V", "F#m7|B7|Emaj7|D|F#7"),
        ("Am", "i VI bVI VII iiø vii°7 V", "Am|F|F|G|Bm7b5|G#dim7|E"),
        ("C", "| C / / G | F / G / | / | %% |", "C C C G|F G|G|F G|G"),
        ("C", "C |: F | G :| x3 Am ||", "C|F|G|F|G|F|G|Am"),
        ("C", "Am | | F |  | C G", "Am|F|C G"),
        (
            "C",
            "C7/9 Cm/maj7 C7(b9/#11) C7b9,b13 CSUS4 C7alt. C7/b9/E",
            "C7(9)|Cm(maj7)|C7(b9,#11)|C7b9,b13|Csus4|C7alt|C7(b9)/E",
        ),
        ("C", "| (G7) | (Dm7 G7(b9)) | 𝄎 |", "G7|Dm7 G7(b9)|Dm7 G7(b9)"),
        ("G", "I/3 IV/V I/b7 ii7/V", "G/B|C/D|G/F|Em7"),
        ("C", "D\n| C | F | x2\nG A (2x)", "D|C|F|C|F|G|A|G|A"),
        ("C", "|: C :|| x3\n|: F :| (3x)", "C|C|C|F|F|F"),
        ("C", "D |: C |1. F :|2. G |: A |1 B :|\n|[2 E |", "D|C|F|C|G|A|B|A|E"),
        ("C", "|: C |1. F :| x3 |2. G |", "C|F|C|F|C|G"),
        ("C", "|: C | F |\n| G :|: D :|", "C|F|G|C|F|G|D|D"),
    ],
)
def test_chords_are_read_as_people_write_them(key, written, bars):
    assert "|".join(read_chords(written, key)) == bars


def test_a_chord_has_the_notes_that_its_name_says():
    tones = {"Cm7b5": (0, 3, 6, 10), "C6/9": (0, 4, 7, 9, 2), "Cmaj7": (0, 4, 7, 11), "C7b9": (0, 4, 7, 10, 1)}
    tones |= {"C7-9": (0, 4, 7, 10, 1), "C7+9": (0, 4, 7, 10, 3), "C-9": (0, 3, 7, 10, 2), "Cmb6": (0, 3, 7, 8)}
    tones |= {"C4": (0, 5, 7), "C2": (0, 4, 7, 2)}
    assert {name: sounding(name).tones for name in tones} == tones
    assert (sounding("C/E").bass, sounding("N.C.")) == (4, None)


def test_a_chart_is_read_however_it_was_typed():
    chart = read_chart(
        "\ufeffMy Song\r\nBPM = 96,5 bpm  # slowish\r\nKey: f sharp minor\r\nFeel: lazy shuffle\r\n"
        "Band: Drums, Bass and lead guitar\r\n\r\n[Intro, 2 bars]\r\nwho: no drums\r\n"
        "A:\t| i | V # turn\r\nlead guitar: sparse\r\nB: 4 bars ii V\r\nkey: A\r\nfeel: straight\r\n"
        "Form: intro -> AAB, a \u00d72; B (hold)\r\n"
    )
    assert (chart.title, chart.tempo, chart.key) == ("My Song", 96.5, "F#m")
    assert (chart.swing, chart.style, chart.players) == (0.667, "lazy shuffle", ["drums", "bass", "lead-guitar"])
    assert chart.sections == [
        ChartSection("Intro", 2, [], players=["bass", "lead-guitar"]),
        ChartSection("A", 2, ["F#m", "C#"], directions={"lead-guitar": "sparse"}),
        ChartSection("B", 4, ["Bm", "E"], "A", 0.5),
    ]
    assert chart.order == [*map(Step, ["Intro", "A", "A", "B"]), Step("A", 2), Step("B", hold=True)]
    assert read_chart(write_chart(chart)) == chart
    assert read_chart("C | F G | |").sections == [ChartSection("tune", 3, ["C", "F G", "G"])]


def test_headings_may_be_bare_and_have_their_repeats():
    chart = read_chart("Intro\nC\n# verse\n## Verse 1\nF\nChorus (x2)\nG\n[riff x3] A\n[out] 4x\nD")
    assert chart.order == [Step("Intro"), Step("Verse 1"), Step("Chorus", 2), Step("riff", 3), Step("out", 4)]
    assert (chart.title, [section.chords for section in chart.sections]) == (None, [[name] for name in "CFGAD"])


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "no sections"),
        pytest.param("[a] C" + " ," * 30_000, "line 1: .* characters long", id="long"),
        ("[a]\nC\n| F | H7 |", 'line 3: "H7" is not a chord'),
        ("[a]\nC/b7", 'line 2: "C/b7" is not a chord'),
        ("[a]\n% C", "line 2: % has nothing before it"),
        ("tempo: fast\n[a] C", "line 1: .* not a tempo"),
        ("key: C\nkye: G\n[a] C", "line 2: .* neither a setting"),
        ("key: C\nkey: G\n[a] C", "line 2: .* already, on line 1"),
        ("[a] C\ntempo: 90", "line 2: a section cannot have its own tempo"),
        ("[a]\nbars: 4\nC F G", "line 2: a has 4 bars, but chords for 3"),
        ("[a]\n[b] C", "line 1: a has no chords"),
        ("[a] C\n[A] F", "line 2: there is already"),
        ("[end] C", "line 1: .* is a call"),
        ("[verse] C\norder: verse, vrese", 'line 2: there is no section "vrese"'),
        ("[a x2] C\norder: a", "line 1: a has a repeat of its own"),
        ("[a]\n| C |2. F |", "line 2: a second ending follows no repeat"),
        ("[a] C\norder: a x0", "line 2: a cannot be played 0 times"),
        ("players: bass\n[a] C\nplayers: bas", "line 3: bas is not one of"),
        ("meter: 6/8\nfeel: swing\n[a] C", "line 2: 6/8 cannot swing"),
        ("swing: 95%\n[a] C", "line 1: .* not a swing"),
        ("| C |\n[a] C", "line 1: these chords are in no section"),
        ("[a]\n|: C C C F | G | F :| x99", "line 2: there are more than 256 bars"),
    ],
)
def test_a_slip_is_reported_by_its_line(text, problem):
    with pytest.raises(KjError, match=problem) as caught:
        read_chart(text)
    assert caught.value.hint


@pytest.mark.parametrize("name", SHIPPED)
def test_a_chart_that_ships_is_written_out_as_it_was_read(name):
    assert read_chart(write_chart(chart_from(name))) == chart_from(name)


def test_a_chart_is_transposed_with_its_sections_and_keeps_its_mode():
    chart = in_key(read_chart("key: Am\n[a] | Am C/G | N.C. | Bb7b9 |\n[b] F\nkey: C"), "C")
    assert (chart.key, chart.sections[1].key) == ("Cm", "Eb")
    assert chart.sections[0].chords == ["Cm Eb/Bb", "N.C.", "Db7b9"]
    with pytest.raises(KjError, match="cannot be moved"):
        in_key(chart, "D major")
