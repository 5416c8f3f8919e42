import io
import itertools
import math
import re
import wave

import pytest
from playwright.sync_api import expect
from psycopg.types.json import Jsonb

from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

# Notes what Web Audio is told to start, and what it is told to stop at once.
SPY = """
window.started = []; window.silenced = [];
const about = (node) => node.frequency ? Math.round(69 + 12 * Math.log2(node.frequency.value / 440)) : "clip";
for (const { prototype } of [OscillatorNode, AudioBufferSourceNode]) {
  const { start, stop } = prototype;
  prototype.start = function (...given) { started.push([about(this), ...given]); start.apply(this, given); };
  prototype.stop = function (...given) { given.length || silenced.push(about(this)); stop.apply(this, given); };
}"""
RENDER = """async (note) => {
  const { playNote } = await import("/console/music/synth.js");
  const context = new OfflineAudioContext(1, 44100 * 2, 44100);
  playNote(context.destination, note, 0.25, 1.25);
  const samples = (await context.startRendering()).getChannelData(0);
  const peak = (from, to) => samples.slice(from * 44100, to * 44100).reduce((a, b) => Math.max(a, Math.abs(b)), 0);
  const rises = samples.slice(22050, 44100).filter((sample, n, all) => all[n - 1] < 0 && sample >= 0).length;
  return { before: peak(0, 0.24), during: peak(0.25, 1), after: peak(1.7, 2), hertz: rises * 2 };
}"""


RENDER_CUE = """async (controls) => {
  const { playNote } = await import("/console/music/synth.js");
  const { Controls } = await import("/console/music/controls.js");
  const context = new OfflineAudioContext(2, 44100 * 2, 44100);
  const note = { pitch: 57, program: 73, onset: 0, length: 0.25 };
  const { end, settings } = new Controls({ notes: [note], controls, length: 1.5 }).shape(note);
  playNote(context.destination, note, 0, end, settings.map((setting) => ({ ...setting, time: setting.onset })));
  const rendered = await context.startRendering();
  const [left, right] = [0, 1].map((side) => rendered.getChannelData(side).slice(22050, 44100));
  const hertz = 2 * left.filter((sample, n) => left[n - 1] < 0 && sample >= 0).length;
  return { end, hertz, left: Math.max(...left), right: Math.max(...right) };
}"""


def add_phrase(kernel, track, phrase, *notes):
    played = [{"pitch": pitch, "onset": onset, "length": length} for pitch, onset, length in notes]
    kernel.run("select kj.add_phrase(%s, %s, 'CDEF GABc|', %s)", track, Jsonb(played), phrase)


def test_tracks_pass_one_playhead_at_their_own_tempos_and_pins_route_them(kernel, visit):
    kernel.run("select kj.create_track('fast', 240, '4/4', 1); select kj.create_track('slow', 60, '3/4', 1)")
    add_phrase(kernel, "fast", 0, (60, 0, 1), (66, 1, 1), (69, 1, 1))
    page = visit("tracker")
    fast, slow = page.get_by_role("region", name="fast"), page.get_by_role("region", name="slow")
    expect(fast.locator(".lane span")).to_have_text(["C-4", "F#4+"])
    assert fast.locator(".window").bounding_box()["y"] == slow.locator(".window").bounding_box()["y"]

    page.keyboard.press(" ")
    slow.get_by_role("button", name="Play").click()
    for column in (fast, slow):
        expect(column.locator("output")).not_to_have_text("1.1")
    tops = "[...document.querySelectorAll('.bar:first-child')].map(bar => bar.getBoundingClientRect().top)"
    counted = f"[{tops}, [...document.querySelectorAll('.bar:first-child small')].map(n => n.textContent - 1)]"

    def beats():
        [tops, bars] = page.evaluate(counted)
        return [bar * length - top / 56 for top, bar, length in zip(tops, bars, (4, 3), strict=True)]

    first = beats()
    later = eventually(lambda: (now := beats())[1] > first[1] + 0.5 and now)
    assert (later[0] - first[0]) / (later[1] - first[1]) == pytest.approx(4, rel=0.05)

    slow.get_by_title("Lead the band").click()
    page.get_by_label("chords").fill("Dm | Bb C")
    page.keyboard.press("Enter")
    expect(slow.locator(".bar b").last).to_have_text(re.compile("Dm|Bb C"))
    expect(slow.locator(".bar b").first).to_have_text("")
    fast.get_by_role("link", name="fast").click()
    expect(page.locator(".staff > svg use").first).to_be_attached()

    session = kernel.value("select kj.node_join('den', 'host', 1)")
    ports = [{"direction": "out", "name": "<synth>", "wiring": []}, {"direction": "in", "name": "keys", "wiring": []}]
    page.keyboard.type("gp")

    def routes():
        kernel.run("select kj.node_report(%s, %s)", session, Jsonb({"dropped": 0, "warnings": [], "ports": ports}))
        return kernel.rows("select track, player, direction, port, channel from kj.routes order by direction")

    assert routes() == []
    page.get_by_role("button", name="slow from den keys").click()
    expect(page.get_by_role("button", name="slow from den keys")).to_have_attribute("aria-pressed", "true")
    pin = page.get_by_role("button", name="fast metronome to den <synth>")
    pin.click()
    expect(pin).to_have_attribute("aria-pressed", "true")
    pin.click()
    page.get_by_label("MIDI channel").fill("10")
    page.keyboard.press("Enter")
    expect(pin).to_have_text("10")
    assert routes() == [("slow", "hajime", "in", "keys", None), ("fast", "metronome", "out", "<synth>", 10)]
    pin.click()
    page.get_by_role("button", name="Pull the pin").click()
    expect(pin).to_have_attribute("aria-pressed", "false")
    assert len(routes()) == 1


def test_listening_plays_cues_drops_late_notes_and_stops_with_the_track(kernel, visit):
    page = visit(prepare=lambda page: page.add_init_script(SPY))
    expect(page.locator(".dial")).to_be_visible()
    for note in ({"pitch": 57}, {"pitch": 57, "program": 73}):
        heard = page.evaluate(RENDER, note)
        assert heard["before"] == heard["after"] == 0 and heard["during"] > 0.05 and abs(heard["hertz"] - 220) <= 2
    assert page.evaluate(RENDER, {"pitch": 38, "channel": 9})["during"] > 0.05
    page.evaluate("started.length = 0")

    # Its first note has gone by before anyone listens. The others go on for long enough that a slow page hears some.
    kernel.run("select kj.create_track('jam', 240, '4/4', 32); select kj.create_track('other', 240, '4/4', 32)")
    add_phrase(kernel, "jam", 0, (30, 0, 100), *((60 + n % 12, n, 60) for n in range(1, 120, 2)))
    add_phrase(kernel, "other", 0, *((90, n, 60) for n in range(1, 120, 2)))
    kernel.run("select kj.play_track('jam'); select kj.play_track('other')")
    eventually(lambda: kernel.value("select playhead > 0.5 from kj.track('jam')"))
    page.get_by_role("button", name="Listen").click()

    def started(wanted):
        return [sound for sound in page.evaluate("started") if wanted(sound[0])]

    notes = eventually(lambda: len(found := started(lambda pitch: pitch < 90)) >= 3 and found)
    assert notes[0][0] != 30
    # Two beats, and two semitones, apart. A starved audio clock may slip between them, but never bunches them.
    for (pitch, time), (next_pitch, next_time) in itertools.pairwise(notes):
        assert (next_pitch - pitch) % 2 == 0 and next_pitch != pitch and next_time > time

    kernel.run("select kj.pause_track('jam')")
    eventually(lambda: notes[-1][0] in page.evaluate("silenced"))
    assert 90 not in page.evaluate("silenced")

    sample = io.BytesIO()
    with wave.open(sample, "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(bytes(int(128 + 100 * math.sin(n / 3)) for n in range(8000)))
    stored = kernel.value("select hash from kj.put_object(%s, 'audio/wav')", sample.getvalue())
    kernel.run("""select kj.send_cue('audio/wav', '{"offset": 0.25}', %s)""", stored)
    [(_, _, offset, _)] = eventually(lambda: started(lambda what: what == "clip"))
    assert offset >= 0.25

    page.get_by_role("button", name="Listen").click()
    eventually(lambda: 90 in page.evaluate("silenced"))


def test_the_browsers_synth_follows_the_pedal_the_bend_and_the_faders(visit):
    page = visit()

    def heard(*moves):
        return page.evaluate(RENDER_CUE, [dict(zip(("controller", "onset", "value"), m, strict=True)) for m in moves])

    down = (64, 0, 127)
    assert heard()["left"] == heard((64, 0.25, 127))["left"] == 0
    assert [heard(down, (64, 0.1, 0))["end"], heard(down, (7, 0.5, 9), (64, 1.25, 0))["end"]] == [0.25, 1.25]
    held = heard(down)
    assert held["end"] == 1.5 and held["left"] == held["right"] > 0.05
    assert heard(down, (128, 0.3, 8191))["hertz"] == pytest.approx(247, abs=2)
    assert heard(down, (101, 0, 0), (100, 0, 0), (6, 0, 12), (128, 0.3, -8192))["hertz"] == pytest.approx(110, abs=2)
    assert heard(down, (7, 0.3, 50))["left"] == pytest.approx(held["left"] / 2, rel=0.01)
    assert heard(down, (10, 0, 0))["right"] < 0.001


def test_the_lead_form_changes_all_that_it_was_given_or_nothing(kernel, visit):
    kernel.run("select kj.create_track('band')")
    page = visit("tracker")
    page.get_by_title("Lead the band").click()
    page.get_by_label("key", exact=True).fill("Dm")
    page.get_by_label("tempo").fill("9000")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("400")
    assert kernel.row("select key, bpm from kj.tracks") == ("C", 120)
    page.get_by_label("tempo").fill("90")
    page.keyboard.press("Enter")
    eventually(lambda: kernel.row("select key, bpm from kj.tracks") == ("Dm", 90))
