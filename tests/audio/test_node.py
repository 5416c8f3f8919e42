"""A node and a kernel together. What happens at which instant is in test_programme.py, and needs no waiting."""

import asyncio
import io
import time

import mido
import psycopg
import pytest
from psycopg.types.json import Jsonb

from kaijutsu.types.cues import NOTES, Placing
from kaijutsu.types.errors import KjError
from kaijutsu.types.nodes import Fetch, Join
from kaijutsu_audio import midi
from kaijutsu_audio.link import open_link
from kaijutsu_audio.studio import Studio
from tests.audio.listening import pitch_of, sound_file, tone
from tests.audio.rig import ago
from tests.support.kernel import refused
from tests.support.waiting import eventually


def hold(kernel, pitch, track=None, player=None):
    """A note that lasts until something silences it."""
    notes = Jsonb({"notes": [{"pitch": pitch, "onset": 0, "length": 600, "velocity": 100}]})
    kernel.run("select kj.send_cue(%s, %s, track => %s, player => %s)", NOTES, notes, track, player)


def receives(instruments, port, *messages):
    eventually(lambda: len(instruments.received[port]) >= len(messages))
    assert instruments.received.pop(port) == list(messages)


def state(kernel, port):
    return kernel.value("select state from kj.ports where name = %s", port)


@pytest.fixture(params=["narrow role", "api"])
def way_in(request, kernel):
    if request.param == "api":
        api = request.getfixturevalue("api")
        return {"KJ_URL": api.url, "KJ_TOKEN": api.token()}
    kernel.run("select kj.admit_node('guest', 'hajime')")
    return {"KJ_DATABASE_URL": kernel.url.replace("owner@", "guest@")}


def test_a_node_plays_and_keeps_by_either_way_in_until_its_credential_ends(kj, kernel, way_in, instruments, start_node):
    node = start_node(way_in)
    hold(kernel, 60)
    receives(instruments, "synth", "903c64")

    node.rack.tapes["keys"].mark_gap(ago(100), "it was opened")
    instruments.play((ago(50), "903000"), (ago(2), "904050"), (ago(1.5), "b0407f"), (ago(1), "804000"), (ago(0), "f8"))
    kept = kj.json("audio", "keep", "--seconds", 40)
    file = mido.MidiFile(file=io.BytesIO(kernel.value("select kj.get_object(%s)", kept["hash"])))
    messages = [message for message in file if not message.is_meta]
    assert [message.hex() for message in messages] == ["90 40 50", "B0 40 7F", "80 40 00", "B0 40 00"]
    assert [m.time for m in messages[1:3]] == pytest.approx([0.5, 0.5], abs=0.05) and file.length == pytest.approx(40)

    kernel.run("select kj.revoke_key(id) from kj.credentials where note is distinct from 'service login'")
    assert isinstance(node.failure(), KjError)
    receives(instruments, "synth", "803c00")


def test_a_clip_of_several_chunks_is_fetched_once_by_either_way_in(kernel, way_in):
    stored = kernel.value("select hash from kj.put_object(%s)", sound_file(tone(69, 12)))
    kernel.run("select kj.send_cue('audio/wav', content_hash => %s)", stored)
    fetched = []

    async def fetch():
        async with open_link(way_in, lambda: None) as link:
            session = await link(Join("den", "host", 1))

            async def chunk(whole_hash, ordinal):
                fetched.append(ordinal)
                return await link(Fetch(session, whole_hash, ordinal))

            studio = Studio(chunk, 48000)
            return await asyncio.gather(*(studio.clip(stored, Placing(offset=11.5)) for _ in range(3)))

    for frames in asyncio.run(fetch()):
        assert len(frames) == 24000 and pitch_of(frames, 48000) == 69
    assert fetched == [0, 1, 2]


def test_a_route_moves_a_player_and_waits_out_unplugging_and_a_restart(kj, kernel, instruments, start_node):
    node = start_node()
    kernel.run("select kj.create_track('jam')")
    assert kj("audio", "route", "jam", "hajime", "--port", "DRUM", "--channel", 3, "--latency", 8).out == (
        'jam/hajime plays on "drum machine" of den, channel 3, latency 8 ms\n'
    )
    hold(kernel, 60, "jam", "hajime")
    hold(kernel, 62, "jam", "other")
    receives(instruments, "drum machine", "923c64")
    receives(instruments, "synth", "903e64")
    eventually(lambda: "jam/hajime on channel 3" in kj("audio", "devices").out)

    instruments.plugged_out.remove("drum machine")
    eventually(lambda: state(kernel, "drum machine") == "unplugged")
    assert kj("midi", "send", "f8", "--port", "drum").failed_with("unplugged")
    node.stop()
    receives(instruments, "synth", "803e00")
    assert [route["state"] for route in kj.json("audio", "routes", "jam")] == ["node down"]

    kernel.run("select kj.send_cue('application/vnd.kaijutsu.stop+json', '{}', track => 'jam')")
    start_node()
    instruments.plugged_out.add("drum machine")
    eventually(lambda: state(kernel, "drum machine") == "ready")
    hold(kernel, 64, "jam", "hajime")
    receives(instruments, "drum machine", "924064")
    assert not instruments.received["synth"]


def test_a_node_that_loses_the_kernel_falls_silent_and_comes_back(postgres, kernel, instruments, start_node):
    kernel.run("select kj.admit_node('guest', 'hajime')")
    node = start_node({"KJ_DATABASE_URL": kernel.url.replace("owner@", "guest@")})
    hold(kernel, 60)
    receives(instruments, "synth", "903c64")
    kernel.run("select kj.send_cue('text/x-unknown', '{}')")
    eventually(lambda: node.has_said("cannot play text/x-unknown"))

    postgres.admin.execute("alter role guest nologin")
    try:
        postgres.admin.execute("select pg_terminate_backend(pid) from pg_stat_activity where usename = 'guest'")
        receives(instruments, "synth", "803c00")
        kernel.run("select kj.send_cue('application/vnd.kaijutsu.stop+json', '{}')")
        # While its first reading is held up, it must not play from what it knew before the stop.
        with kernel.connection.transaction():
            kernel.run("lock table kernel.cue")
            postgres.admin.execute("alter role guest login")
            waiting = "select pid from pg_locks where relation = 'kernel.cue'::regclass and not granted"
            eventually(lambda: kernel.rows(waiting))
            checks = instruments.checks
            eventually(lambda: instruments.checks > checks + 1)
    finally:
        postgres.admin.execute("alter role guest login")
    eventually(lambda: node.has_said("The kernel is back"))
    hold(kernel, 62)
    receives(instruments, "synth", "903e64")


def test_a_second_node_of_a_name_replaces_the_first_so_nothing_sounds_twice(kernel, instruments, start_node):
    first = start_node()
    start_node()
    assert first.failure().code == "KJN02"
    hold(kernel, 60)
    receives(instruments, "synth", "903c64")


def test_messages_are_sent_and_a_panic_reaches_every_output(kj, kernel, instruments, start_node):
    start_node()
    kj.json("midi", "send", "note_on note=60 velocity=1 channel=2", "F0 7e 7f 09 01 f7", "--port", "drum")
    receives(instruments, "drum machine", "923c01", "f07e7f0901f7")
    assert kj("midi", "panic").out == "silenced den\n"
    for port in instruments.plugged_out:
        receives(instruments, port, *(message.hex() for message in midi.PANIC))

    errand = kernel.value("select id from kj.send_midi(array['\\x903c'::bytea], 'synth')")
    error = eventually(lambda: kernel.value("select error from kj.errands where id = %s", errand))
    assert error == "903c is not one whole MIDI message" and not instruments.received["synth"]


@pytest.mark.parametrize(
    "text", ["", "90 3c", "90 3c 64 00", "e0 00 00 00", "3c", "9", "note_on note=300", "hello", "note_on x"]
)
def test_what_is_not_one_midi_message_is_refused(kj, text):
    assert kj("midi", "send", text, "--port", "synth").failed_with("is not a MIDI message", code=2)


def test_a_port_that_will_not_open_is_an_error(kj, kernel, instruments, start_node):
    instruments.busy.add("drum machine")
    for output, words in [("drum", "will not open"), ("tuba", "no single output"), ("n", "no single output")]:
        with pytest.raises(KjError, match=words):
            start_node(output=output)
    start_node()
    assert kj("midi", "send", "f8", "--port", "drum").failed_with("will not open: busy")
    eventually(lambda: state(kernel, "drum machine") == "failed")


def test_keeping_refuses_a_window_with_a_gap_or_no_notes(kj, instruments, start_node):
    node = start_node()
    instruments.play((ago(0), "903c64"))
    assert kj("audio", "keep", "--seconds", 60).failed_with("have a gap: it was opened")
    instruments.plugged_in.clear()
    eventually(lambda: not node.rack.tapes)
    instruments.plugged_in.add("keys")
    eventually(lambda: node.rack.tapes and "ready" in kj("audio", "devices").out.splitlines()[-1])
    node.rack.tapes["keys"].mark_gap(ago(100), "it was opened")
    assert kj("audio", "keep", "--seconds", 60).failed_with("nothing was played")


def test_what_a_person_plays_joins_the_score_live_and_kept(kj, kernel, way_in, instruments, start_node):
    node = start_node(way_in)
    node.rack.tapes["keys"].mark_gap(ago(100), "it was opened")
    kernel.run("select kj.create_track('jam', 400, '2/4', 1)")
    kj.json("audio", "join", "jam")
    kernel.run("select kj.play_track('jam')")
    hold(kernel, 20)
    receives(instruments, "synth", "901464")

    start = node.monotonic(kernel.value("select extract(epoch from kj.time_at('jam', 2))::float8"))
    eventually(lambda: time.monotonic() > start + 0.3)
    played = [(-0.05, "903c64"), (0.95, "803c00"), (1.1, "b0407f"), (1.52, "904364"), (1.95, "904300")]
    instruments.play(*((start + beat * 0.15, message) for beat, message in played))
    [cell] = eventually(lambda: kernel.rows("select * from kj.cells"))
    assert (cell.phrase, cell.player, cell.source) == (1, "hajime", "person")
    assert [(note["pitch"], note["onset"], note["length"]) for note in cell.notes] == [(60, 0, 1), (67, 1.5, 0.5)]
    assert cell.controls == [{"controller": 64, "onset": 1, "value": 127, "channel": 0}]
    assert "C2" in cell.abc and not instruments.received["synth"]

    kj.json("audio", "leave", "jam")
    [again] = kj.json("audio", "keep", "--seconds", 60, "--track", "jam")["cells"]
    assert again["phrase"] > 2 and again["notes"] == cell.notes and again["controls"][:1] == cell.controls
    eventually(lambda: {"b0407f", "904364", "b04000"} <= {*instruments.received["synth"]})


def test_what_is_played_live_after_a_short_intro_joins_its_own_section(kj, kernel, instruments, start_node):
    node = start_node()
    kj.json("track", "create", "jam", "--meter", "2/4")
    chart = "tempo: 400\nmeter: 2/4\norder: intro, verse hold\n[intro] C\n[verse] D G A\nkey: D"
    kj.json("track", "set", "jam", "--chart", chart)
    # A node knows only the phrases near the playhead, so after this verse the track crawls, for a slow machine's sake.
    kj.json("transport", "tempo", "jam", 20, "--beat", 8)
    kj.json("audio", "join", "jam")
    kernel.run("select kj.play_track('jam')")
    hold(kernel, 20)
    receives(instruments, "synth", "901464")
    start = node.monotonic(kernel.value("select extract(epoch from kj.time_at('jam', 6))::float8"))
    eventually(lambda: time.monotonic() > start + 0.15)
    instruments.play((start, "904264"), (start + 0.15, "804200"))
    [cell] = eventually(lambda: kernel.rows("select * from kj.cells"))
    assert (cell.phrase, cell.first_bar, cell.bars, cell.key, cell.notes[0]["onset"]) == (1, 1, 3, "D", 4)


def test_a_track_follows_a_clock_and_comes_in_with_its_bars_in_line(kernel, instruments, start_node):
    node = start_node()
    kernel.run("select kj.create_track('jam'), kj.set_clock('jam', 'follow', 'KEY')")
    eventually(lambda: kernel.value("select wiring from kj.ports where name = 'keys'") == ["the clock of jam"])
    began = ago(1)
    instruments.play((began, "fa"), *((began + pulse / 40, "f8") for pulse in range(24)))
    eventually(lambda: kernel.value("select state from kj.track('jam')") == "playing")
    assert kernel.value("select bpm from kj.track('jam')") == pytest.approx(100)
    comes_in = node.monotonic(kernel.value("select extract(epoch from kj.time_at('jam', 0))::float8"))
    bars = (comes_in - began) / 2.4
    assert bars == pytest.approx(round(bars), abs=0.05) and bars > 0.5

    instruments.play((ago(0), "fc"))
    eventually(lambda: kernel.value("select state from kj.track('jam')") == "paused")


def test_the_narrow_role_can_run_a_node_and_nothing_else(kj, kernel):
    kernel.run("select kj.bind_role('guest', 'hajime'), kj.create_track('jam')")
    assert kj("audio", "admit", "guest", "--as", "hajime").code == 0
    assert kj("audio", "admit", "owner", "--as", "hajime").failed_with("the kernel's own role")
    allowed = """select array(
        select proname::text from pg_proc where pronamespace = 'kj'::regnamespace and proname not like 'node\\_%'
          and has_function_privilege('guest', oid, 'execute')
        union all
        select relname::text from pg_class where relnamespace = 'kj'::regnamespace and relkind = 'v'
          and has_table_privilege('guest', oid, 'select'))"""
    assert kernel.value(allowed) == ["database_time", "release"]
    kernel.run("update kernel.release set digest = 'older'")
    assert kj.json("db", "migrate")["functions_reloaded"]
    assert kernel.value(allowed) == ["database_time", "release"]

    guest = kernel.another(kernel.url.replace("owner@", "guest@"))
    session = guest.value("select kj.node_join('den', 'host', 1)")
    private, cued = (kernel.value("select hash from kj.put_object(%s)", data) for data in (b"private", b"cued"))
    kernel.run("select kj.send_cue('audio/wav', content_hash => %s)", cued)
    assert guest.value("select kj.node_chunk(%s, %s, 0)", session, cued) == b"cued"
    with refused("KJN04"):
        guest.run("select kj.node_chunk(%s, %s, 0)", session, private)
    with refused("KJN05"):
        guest.run("select kj.node_follow(%s, 'jam', 'stop')", session)
    with refused("KJN06"):
        guest.run("select kj.node_add_phrase(%s, 'jam', 'bass', 0, '[]', 'z')", session)
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        guest.run("select * from kj.contexts")
    kernel.run("select kj.bind_role('guest', 'hajime')")
    assert guest.value("select count(*) from kj.tracks") == 1
