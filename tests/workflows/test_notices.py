import asyncio
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from psycopg.types.json import Jsonb

from kaijutsu.kernel import cues
from kaijutsu.kernel.database import Database
from kaijutsu.types.cues import SPEECH, Cue
from kaijutsu.types.errors import KjError
from kaijutsu.verbs.effects import kj_verb
from kaijutsu_audio import kinds
from kaijutsu_audio.agenda import Tone
from kaijutsu_audio.mixer import Mixer, StartClip
from kaijutsu_audio.studio import Studio
from kaijutsu_audio.synth import open_synth
from tests.audio.listening import sound_file, span, tone
from tests.support.kernel import refused, shell_call
from tests.support.waiting import eventually
from tests.support.worker import Worker

RATE = 22050
SOUNDS = ["success", "neutral", "fyi", "attention", "warning", "blocked", "error"]

SPEAKABLE = [
    "All 12 tests pass. Version 1.2 is ready! Shall I ship it?",
    "It's 3/4 done, e.g. the parser and/or the lexer, for $4.50.",
    "The facade took 1200000 steps.",
    "テストが終わりました。",
]
TURNED_BACK = {
    "": ("KJW11", "what you need"),
    "One. Two. Three. Four.": ("KJW11", "what you need"),
    "word " * 70: ("KJW11", "what you need"),
    "See src/parser now.": ("KJW12", "what the file is"),
    "I fixed parser.py today.": ("KJW12", "what the file is"),
    "It is in C:\\work.": ("KJW12", "what the file is"),
    "See https://example.com.": ("KJW12", "name the site"),
    "Commit 3f2a9c1 is bad.": ("KJW12", "latest commit"),
    "It is **done**.": ("KJW12", "plain words"),
    "Look <!channel>": ("KJW12", "plain words"),
    "Raise max_retries.": ("KJW12", "in words"),
    "Wait. [pause 5.1] Go.": ("KJW13", "pause 2"),
    "Wait. [pause 3] [pause 3] Go.": ("KJW13", "pause 2"),
}


def test_what_is_no_use_aloud_is_turned_back_with_advice(kernel):
    for words in SPEAKABLE:
        assert kernel.value("select text from kj.notify(%s)", words) == words
    for words, (code, advice) in TURNED_BACK.items():
        with refused(code) as caught:
            kernel.run("select kj.notify(%s)", words)
        assert advice in caught.value.diag.message_hint, words
    with refused("KJW10"):
        kernel.run("select kj.notify('Hello.', 'loud')")
    tunes = [[note["pitch"] for note in kernel.value("select kernel.motif(%s)", sound)] for sound in SOUNDS]
    assert len({tuple(np.diff(tune)) for tune in tunes}) == 7
    assert kj_verb(["notify", "Hello."]).is_teamwork and not kj_verb(["notify", "on"]).is_teamwork


async def rendered(url, seconds):
    """What a node's speakers would make of the cues so far."""
    studio, actions = Studio(None, RATE), []
    async with Database(url) as db:
        for cue in await cues.read(db, {"-": 0}):
            for event in await kinds.prepare(cue, studio):
                if isinstance(event, Tone):
                    actions.append((event.beat, bytes([0x90 | event.channel, event.pitch, event.velocity])))
                    actions.append((event.beat + event.length, bytes([0x80 | event.channel, event.pitch, 0])))
                else:
                    actions.append((event.beat, StartClip(None, event.frames)))
    return Mixer(open_synth("builtin", RATE), RATE).mix(seconds * RATE, sorted(actions, key=lambda timed: timed[0]))


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs Debian's espeak-ng")
def test_a_notice_is_a_sound_then_words_with_their_pause(kj, kernel):
    assert kj("notify", "Done. [pause 3] Come and look.", "--sound", "success").failed_with(
        "no audio node is listening"
    )
    frames = asyncio.run(rendered(kernel.url, 7))
    chime, word, pause, more = (abs(span(frames, RATE, *part)).max() for part in [(0, 0.7), (1, 0.4), (3, 1), (4.4, 1)])
    assert min(chime, word, more) > 0.02 and pause < 0.001


def test_a_voice_may_be_configured_and_a_missing_one_is_named(monkeypatch, tmp_path):
    async def twice():
        studio, cue = Studio(None, RATE), Cue(1, "-", None, None, SPEECH, {"text": "-v $(x)"}, None, None, 0, 0)
        return [*await kinds.prepare(cue, studio), *await kinds.prepare(cue, studio)]

    (tmp_path / "voice.wav").write_bytes(sound_file(tone(69, 50, 8000), 8000))
    monkeypatch.setenv("KJ_VOICE", f"cat > {tmp_path}/heard; cat {tmp_path}/voice.wav")
    first, second = asyncio.run(twice())
    assert (tmp_path / "heard").read_text() == "-v $(x)\n" and first.beat == 0 < second.beat <= first.seconds
    monkeypatch.delenv("KJ_VOICE")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(KjError, match="install espeak-ng"):
        asyncio.run(twice())


def announced(kernel):
    kernel.run("select kj_worker.announce() first, kj_worker.announce() again")
    return kernel.rows("select sound, text from kj.notices order by id")


def test_whoever_opts_in_is_called_once_in_words(kernel):
    kernel.asking(context=kernel.create("shop_api-3f2a"))
    assert announced(kernel) == []
    with refused("KJ319"), kernel.acting("shop_api-3f2a"):
        kernel.run("select kj.set_listening()")
    kernel.run("select kj.set_listening()")
    kernel.run("""select kj.start_loop('shop-loop-00b1', '[{"title": "x", "done": true}]', 'true', '/project')""")
    assert announced(kernel) == [
        ("blocked", "shop api is waiting for your approval."),
        ("success", "shop loop has finished, with 1 of 1 tasks done."),
    ]
    assert kernel.value("select count(*) from kj.cues") == 4


def test_a_question_is_announced_as_one(kernel):
    held = kernel.calling(context=kernel.create("shop"))
    kernel.run("update kernel.context set bindings = '{ask}'")
    held.finish_call(shell_call("Which?"))
    step, plan = held.next_step(), {"statements": [{"words": ["ask"], "effect": "read"}], "variables": {}}
    held.call("review_call", step["block"], "ask", "Which?", step["cwd"], Jsonb({}), Jsonb(plan), Jsonb([]), None)
    kernel.run("select kj.set_listening()")
    assert announced(kernel) == [("blocked", "shop has a question for you.")]


def test_a_webhook_is_tried_until_it_answers(kj, kernel, home):
    bodies = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response_only(503 if len(bodies) == 1 else 204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server, Worker(home):
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        assert "secret" not in kj("notify", "on", "--webhook", f"http://127.0.0.1:{server.server_port}/secret").out
        assert kj("notify", "Tea is ready.").out == "sent to a webhook\n"
        eventually(lambda: kernel.value("select webhook_error from kj.listeners") == "it answered 503")
        kernel.run("update kernel.notice_post set due_at = now()")
        eventually(lambda: kernel.value("select due_at is null and error is null from kernel.notice_post"))
        server.shutdown()
    assert [(body["id"], body["sound"], body["text"]) for body in bodies] == [(1, "neutral", "Tea is ready.")] * 2
