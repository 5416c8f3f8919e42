"""Times a metronome at three nodes and at a MIDI receiver, while 16 turns stream. BENCH_SECONDS is how long.

It needs jackd2, libportaudio2 and faketime.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil

from kaijutsu.cluster.home import Home
from kaijutsu.kernel import backends, nodes, tracks, turns
from kaijutsu.kernel.database import Database
from tests.bench.harness import report
from tests.support.command import Installed
from tests.support.jack import Jack, Listener

_SECONDS = int(os.environ.get("BENCH_SECONDS", 600))
_TURNS = 16
_BPM = 120
_PERIOD = 128
# Fifty words a second, for about ten seconds a turn.
_SCRIPT = f'pace = 0.02\nrepeat = true\n[[reply]]\ntext = "{"word " * 500}"\n'
_NODES = {"direct": "in Postgres", "wrong": "wall clock 100 s wrong", "remote": "through the API"}


def _wrong_clock():
    """The environment in which a process's wall clock, and only that, is 100 seconds fast."""
    preload = subprocess.check_output(["faketime", "-f", "+0", "printenv", "LD_PRELOAD"], text=True).strip()
    wrong = {"LD_PRELOAD": preload, "FAKETIME": "+100", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    told = subprocess.check_output([sys.executable, "-c", "import time; print(time.time())"], env=os.environ | wrong)
    assert 95 < float(told) - time.time() <= 100
    return wrong


async def _stream(db, folder):
    """Keep the turns going. Returns how many were running at each look."""
    Path(folder, "script.toml").write_text(_SCRIPT)
    await backends.store(db, "talk", "scripted", script=f"{folder}/script.toml")
    labels, running = [f"talker-{number}" for number in range(_TURNS)], []
    for label in labels:
        await turns.drive_new(db, label, "default", "talk/script", folder, False, "go")
    while len(running) < 8 or running[-1] < _TURNS:
        running.append(await db.value(int, "select count(*) from kj.turns where state = 'running'"))
        await asyncio.sleep(0.25)
    running, end = [], (await tracks.play(db, "click", 1), time.monotonic() + 1 + _SECONDS)[1]
    while time.monotonic() < end:
        await asyncio.sleep(0.25)
        live = await db.values("select context from kj.turns where state in ('queued', 'running')")
        running.append(len(live))
        for label in set(labels) - set(live):
            await db.values("select kj.drive($1, 'again')", label)
    await tracks.stop(db, "click")
    return running


def _start_node(kj, stack, name, folder, environment):
    # The first also renders its clicks to speakers, so that its threads contend as they do in use.
    flags = ("--name", name, "--midi", "jack", "--output", f"listener-{name}", "--trace", f"{folder}/{name}")
    node = kj.start("audio", "node", *flags, "--device", "system" if name == "direct" else "none", env=environment)
    stack.callback(node.communicate)
    stack.callback(node.terminate)
    while "is up" not in (line := node.stderr.readline()):
        assert line, f"the node {name} did not start"
        print(f"{name}: {line}", end="")


def _judge(folder, listener):
    held, sent, interval = [], {}, 60 / _BPM
    for name, what in _NODES.items():
        lines = map(json.loads, Path(folder, name).read_text().splitlines())
        clicks = sent[name] = {line["due"]: line["sent"] for line in lines if line["message"].startswith("99")}
        times = np.array(list(clicks.values()))
        missing = max(round(_SECONDS / interval) - len(times), round(np.ptp(times) / interval) + 1 - len(times))
        held.append(report(f"{what}: clicks sent, and missing", f"{len(times)}, {missing}", missing, 0))
        off = (np.diff(times) - interval) * 1000
        figure = f"{off.std():.3f} / {np.abs(off).max():.3f} ms"
        held.append(report("  intervals at the send: deviation / worst", figure, off.std(), 0.7))
        print(f"{'  the same: median / 99%':62}{np.median(np.abs(off)):.3f} / {np.percentile(np.abs(off), 99):.3f} ms")
        errors, tenth = (times - times[0] + interval / 2) % interval * 1000, len(times) // 10
        drift = np.median(errors[-tenth:]) - np.median(errors[:tenth])
        held.append(report(f"  drift over {_SECONDS} s: last tenth less first", f"{drift:+.3f} ms", abs(drift), 0.7))
        heard = [at for at, message in listener.messages(name) if message[0] == 0x99]
        off = (np.diff(heard) - interval) * 1000
        figure = f"{off.std():.3f} / {np.median(np.abs(off)):.3f} / {np.abs(off).max():.3f} ms"
        print(f"{f'  at a JACK receiver, period {_PERIOD}: deviation / median / worst':62}{figure}")
        if name != "direct":
            apart = np.abs([at - sent["direct"][due] for due, at in clicks.items() if due in sent["direct"]]) * 1000
            most = np.percentile(apart, 99)
            figure = f"{np.median(apart):.3f} / {most:.3f} / {apart.max():.3f} ms"
            held.append(report("  apart from the first node: median / 99% / worst", figure, most, 2))
    return all(held)


async def measure():
    with tempfile.TemporaryDirectory() as folder:
        kj = Installed(Path(folder, "home"), folder)
        with ExitStack() as stack:
            jack = stack.enter_context(Jack(_PERIOD))
            listener = stack.enter_context(Listener(jack, folder, *_NODES))
            stack.callback(kj, "down")
            api = {"KJ_URL": kj.json("up", "--detach", "--port", 0)["api_url"]}
            api["KJ_TOKEN"] = kj.json("key", "add", "--as", "hajime")["token"]
            for name, more in zip(_NODES, ({}, _wrong_clock(), api), strict=True):
                _start_node(kj, stack, name, folder, jack.environment | more)
            async with Database(Home(kj.home.resolve()).database_url) as db:
                await tracks.create(db, "click", _BPM)
                await db.values("select name from kj.set_clock('click', metronome => true)")
                for node, port in [*((name, f"listener-{name}") for name in _NODES), ("direct", "speakers")]:
                    await nodes.set_route(db, "click", None, port, node, None, 0, replace=False)
                stolen = -getattr(psutil.cpu_times(), "steal", 0)
                running = await _stream(db, folder)
                stolen += getattr(psutil.cpu_times(), "steal", 0)
                realtime = all(node.is_realtime for node in await nodes.every(db))
        print(f"{np.mean(running):.1f} turns were live on average. Realtime priority: {'yes' if realtime else 'no'}")
        print(f"The host of this machine, if it is a virtual one, held its cores back for {stolen:.1f} s")
        return _judge(folder, listener)
