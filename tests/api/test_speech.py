import asyncio
import subprocess

import httpx2
import psutil
import pytest

from kaijutsu.cli.supervisor import _Supervisor
from kaijutsu.cluster import control
from kaijutsu.cluster.control import Settings
from kaijutsu.providers import transcription
from kaijutsu_api.routes import speech
from tests.support.nowhere import NOWHERE
from tests.support.whisper import Whisper, tone

SPEECH = tone(0.5)


@pytest.fixture
def whisper():
    with Whisper() as server:
        yield server


def speak(client, wav=SPEECH, **headers):
    return client.post("/v1/transcriptions", content=wav, headers={"content-type": "audio/wav", **headers})


def test_only_the_model_that_is_cast_hears_speech_and_only_a_persons(api, kernel, whisper):
    client = api.http()
    kernel.run("select kj.set_backend('chat', 'openai', %s), kj.set_default_model('chat/big')", whisper.url)
    kernel.run("""select kj.set_cast('transcriber', extra => '{"language": "en"}')""")
    assert kernel.value("select model from kj.casts where role = 'transcriber'") is None
    assert client.get("/v1/transcriber").json() == {"model": None, "max_seconds": 300}
    assert (speak(client).status_code, speak(client).json()["code"]) == (409, "KJA20")

    kernel.run("select kj.set_backend('claude', 'anthropic', %s), kj.set_cast('transcriber', 'claude/x')", whisper.url)
    assert speak(client).json()["code"] == "KJA21"

    kernel.run("select kj.set_alias('ears', 'chat/small'), kj.set_cast('transcriber', 'ears')")
    assert speak(api.http(None)).status_code == 401
    assert speak(api.http("coder")).json()["code"] == "KJC13"
    assert whisper.heard == []
    assert client.get("/v1/transcriber").json()["model"] == "chat/small"
    assert speak(api.http("guest")).json() == {"text": "hello", "model": "chat/small", "seconds": 0.5}


def test_the_backend_gets_the_sound_the_settings_and_the_key_and_nothing_is_kept(
    api, kernel, whisper, monkeypatch, caplog
):
    monkeypatch.setenv("EARS_KEY", "sesame")
    whisper.url += "/v1/audio/transcriptions"
    whisper.cast(kernel, "EARS_KEY", {"prompt": "会術", "temperature": 0, "response_format": None})
    whisper.replies = [" Unrepeat\nable words.\n [BLANK_AUDIO]\n", "One.\n\nTwo.", " [BLANK_AUDIO]\n"]
    client = api.http()
    texts = [speak(client, **{"idempotency-key": "k"}).json()["text"] for _ in range(3)]
    assert texts == ["Unrepeatable words.", "One.\n\nTwo.", ""]
    heard = whisper.heard[0]
    assert (heard["fields"], heard["key"]) == ({"model": "base", "prompt": "会術", "temperature": "0"}, "sesame")
    assert len(heard["samples"]) == 8000 and max(heard["samples"]) > 16_000
    assert kernel.rows("select 1 from kernel.keyed_request union all select 1 from kernel.object") == []
    assert "Unrepeat" not in caplog.text


def test_a_recording_is_measured_by_its_samples_and_any_other_form_is_refused(api, kernel, whisper, monkeypatch):
    monkeypatch.setattr(speech, "MAX_SECONDS", 1)
    whisper.cast(kernel)
    client = api.http()
    refusals = [(413, tone(1.001)), (422, tone(0)), (415, tone(1, rate=8000)), (415, tone(1, channels=2))]
    refusals += [
        (415, body) for body in (b"", b"\x1aE\xdf\xa3webm", SPEECH[:30], SPEECH[:12] + b"junk\xff\xff\xff\x7f")
    ]
    assert [speak(client, body).status_code for _, body in refusals] == [status for status, _ in refusals]
    assert whisper.heard == []
    # As ffmpeg writes to a pipe, with no lengths.
    piped = b"RIFF\xff\xff\xff\xff" + SPEECH[8:40] + b"\xff\xff\xff\xff" + SPEECH[44:]
    assert [speak(client, body).json()["seconds"] for body in (tone(1), piped, SPEECH[:3245])] == [1, 0.5, 0.1]


def test_each_fault_of_the_backend_is_named_with_a_way_out(api, kernel, whisper, monkeypatch):
    def fault():
        reply = speak(client)
        assert reply.status_code == 502
        return "{detail}; {hint}".format(**reply.json())

    client = api.http()
    whisper.cast(kernel, "EARS_KEY")
    assert "EARS_KEY is not set; export EARS_KEY" in fault()
    monkeypatch.setenv("EARS_KEY", "sesame")
    for reply, words in [
        ((401, {"error": {"message": "sesame is wrong"}}), "rejected its key: *** is wrong; export EARS_KEY"),
        ((404, "File Not Found"), "answers at /v1/audio/transcriptions"),
        ((429, {"error": {"message": "slow down"}}), "slow down; try again in a while"),
        ((200, {"error": "failed to read audio data"}), "failed to read audio data"),
        ((200, "<title>Log in</title>"), "ears/base did not answer with a transcript"),
        ((200, {"text": None}), "ears/base did not answer with a transcript"),
    ]:
        whisper.replies = [reply]
        assert words in fault()
    whisper.may_answer.clear()
    with monkeypatch.context() as patched:
        patched.setattr(transcription, "PATIENCE_SECONDS", 0.01)
        assert "did not answer within 0.01 seconds" in fault()
    kernel.run("select kj.set_backend('ears', 'openai', %s)", NOWHERE)
    assert "cannot reach backend ears" in fault()


def test_the_supervisor_lends_only_the_transcribers_key_and_only_for_the_ticket(home, kernel, whisper):
    home.create()
    supervisor = _Supervisor(home, Settings(0, 15, None), {"EARS_KEY": "ears", "CHAT_KEY": "chat"})

    async def borrow(ticket):
        async with await asyncio.start_unix_server(supervisor._answer, control.socket_path(home)):
            return await control.transcribers_key(home, ticket)

    assert asyncio.run(borrow(supervisor._ticket)) == {}
    whisper.cast(kernel, "EARS_KEY")
    assert asyncio.run(borrow(supervisor._ticket)) == {"EARS_KEY": "ears"}
    assert [asyncio.run(borrow(ticket)) for ticket in ("", "é", "0" * 64)] == [{}] * 3


@pytest.mark.slow
def test_the_api_borrows_the_transcribers_key_and_inherits_none(installed, kernel, postgres, whisper, monkeypatch):
    kj = installed
    monkeypatch.setenv("KJ_DATABASE_URL", kernel.url)
    kj("up", "--detach", "--port", "0", env={"EARS_KEY": "first-key"})
    whisper.cast(kernel, "EARS_KEY")
    kj("up", "--detach", env={"EARS_KEY": "first-key"})
    status, token = kj.json("status"), kj.json("key", "add", "--as", "hajime")["token"]
    headers = {"authorization": f"Bearer {token}"}
    with httpx2.Client(base_url=status["api_url"], headers=headers, trust_env=False, timeout=60) as client:
        assert speak(client).json()["text"] == "hello" and whisper.heard[0]["key"] == "first-key"
        kj("up", "--detach", env={"EARS_KEY": "second-key"})
        assert speak(client).json()["text"] == "hello" and whisper.heard[1]["key"] == "second-key"
        client.post("/v1/console/highlight", json={"text": "x", "language": "python"})
    family = psutil.Process(status["supervisor_pid"]).children(recursive=True)
    [press] = [process for process in family if "kaijutsu_api.console.typeset" in process.cmdline()]
    assert "EARS_KEY" not in press.environ() | press.parent().environ()
    kept = [path.read_bytes() for path in kj.home.rglob("*") if path.is_file()]
    kept.append(subprocess.check_output([postgres.programs / "pg_dump", kernel.url]))
    assert not any(b"second-key" in each or SPEECH[44:200] in each for each in kept)
