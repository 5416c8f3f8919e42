"""A JACK server on its dummy driver, and something to listen to it with."""

import os
import shutil
import subprocess
import sys
import uuid
from ctypes.util import find_library
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from tests.support.waiting import eventually

IS_INSTALLED = bool(shutil.which("jackd") and find_library("portaudio") and find_spec("rtmidi"))


class Jack:
    def __init__(self, period):
        self._name, self._period = f"kj-{uuid.uuid4().hex[:8]}", period
        self.environment = {
            "JACK_DEFAULT_SERVER": self._name,
            "JACK_NO_START_SERVER": "1",
            "JACK_NO_AUDIO_RESERVATION": "1",
        }

    def __enter__(self):
        # Synchronous, so a cycle waits for a client that a busy machine has held up, and loses nothing.
        command = ["jackd", "-n", self._name, "-S", "-d", "dummy", "-r", "48000", "-p", str(self._period)]
        quiet = {"env": os.environ | self.environment, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, **quiet)
        eventually(lambda: self.process.poll() is not None or subprocess.run(["jack_lsp"], **quiet).returncode == 0)
        assert self.process.poll() is None, "jackd did not start"
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()


class Listener:
    """A process with a MIDI input "listener-NAME:in" for each name. Its times are monotonic."""

    def __init__(self, jack, folder, *names):
        self._file = Path(folder, "heard.npz")
        self._process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("jack_listener.py"), self._file, *names],
            env=os.environ | jack.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        assert self._process.stdout.readline() == "listening\n"
        return self

    def __exit__(self, *_):
        self._process.communicate(timeout=60)

    def record_speakers(self):
        """Once a node has opened them."""
        print(file=self._process.stdin, flush=True)
        assert self._process.stdout.readline() == "recording\n"

    def messages(self, name):
        with np.load(self._file) as heard:
            return [(time, bytes.fromhex(m)) for time, m in zip(heard[f"{name} times"], heard[name], strict=True)]

    def sound(self):
        """The frames, and when each was played."""
        with np.load(self._file) as heard:
            return heard["frames"], heard["frame times"]
