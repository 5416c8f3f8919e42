import pytest

from tests.support.waiting import eventually

FAST = ("--tempo", 400, "--bars", 1, "--no-audio")


@pytest.mark.slow
def test_one_command_plays_a_scripted_jam_and_a_signal_stops_it(installed, project):
    ran = installed("jam", *FAST, "--chords", "Am", "--phrases", 2, "--players", "bass")
    assert ran.code == 0 and "no model is called" in ran.err and "jam is stopped" in ran.out, ran

    with installed.start("jam", "--no-audio", "--players", "drums") as process:
        try:
            eventually(lambda: "drums (scripted)" in process.stderr.readline())
        finally:
            process.terminate()
        assert process.wait() == 0
    [track] = installed.json("transport", "list")
    assert (track["state"], track["players"]) == ("stopped", ["bass", "drums"])
    assert installed.json("track", "export", "jam", "jam.abc")["notes"] > 0
    assert "V:bass" in (project / "jam.abc").read_text()
    assert installed("jam", "--bars", 2).failed_with("never changes")


def test_a_jam_that_is_killed_outright_does_not_play_on(kernel, installed, monkeypatch):
    monkeypatch.setenv("KJ_DATABASE_URL", kernel.url)
    with installed.start("jam", *FAST, "--players", "drums") as process:
        try:
            eventually(lambda: kernel.rows("select from kj.tracks where state = 'playing'"))
        finally:
            process.kill()
    kernel.run("update kernel.attachment set alive_until = kernel.now() where seat = 'jam'")
    eventually(lambda: kernel.value("select state from kj.tracks") == "stopped")
