"""The local model's server. The supervisor runs this for as long as a home has a local model.

It runs llama-server until that exits, the supervisor goes, or `kj backend local` chooses something else.
"""

import ctypes
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import msgspec
from msgspec import Struct

from kaijutsu.cluster import config
from kaijutsu.cluster.home import Home

# An idle server gives its memory back, and loads the model again for the next call.
_IDLE_SECONDS = 900
_WATCH_SECONDS = 0.25
# The last words of the log of a server that ended by itself.
EXITED = "llama-server exited with"
_SET_PARENT_DEATH_SIGNAL = 1


class LocalModel(Struct, frozen=True):
    program: str
    name: str
    weights: str
    projector: str | None
    window: int
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def choice_path(home: Home) -> Path:
    return home.config / "local" / "model.json"


def key_path(home: Home) -> Path:
    return choice_path(home).with_name("key")


def log_path(home: Home) -> Path:
    return home.logs / "llama.log"


def chosen(home: Home) -> LocalModel | None:
    try:
        return msgspec.json.decode(choice_path(home).read_bytes(), type=LocalModel)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def choose(home: Home, model: LocalModel | None) -> None:
    path = choice_path(home)
    if model is None:
        path.unlink(missing_ok=True)
    else:
        config.write(path, msgspec.json.encode(model).decode())


def _command(home: Home, model: LocalModel) -> list[str]:
    # It has a key because any web page may reach a loopback port.
    return [
        *(model.program, "--model", model.weights, "--alias", model.name, "--ctx-size", str(model.window)),
        *("--host", "127.0.0.1", "--port", str(model.port), "--api-key-file", str(key_path(home))),
        *("--jinja", "--offline", "--no-ui", "--sleep-idle-seconds", str(_IDLE_SECONDS)),
        *(("--mmproj", model.projector) if model.projector else ()),
    ]


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def _serve(home: Home, model: LocalModel) -> int:
    with log_path(home).open("wb") as log:
        server = subprocess.Popen(
            _command(home, model), stdin=subprocess.DEVNULL, stdout=log, stderr=log, preexec_fn=_die_with_parent
        )
    try:
        while server.poll() is None:
            is_orphaned = select.select([0], [], [], _WATCH_SECONDS)[0] and not os.read(0, 65536)
            if is_orphaned or chosen(home) != model:
                return 0
        with log_path(home).open("a") as ending:
            print(f"{EXITED} {server.returncode}", file=ending)
        return 1
    finally:
        server.kill()
        server.wait()


if __name__ == "__main__":
    _home = Home.from_environment(os.environ)
    if _model := chosen(_home):
        sys.exit(_serve(_home, _model))
