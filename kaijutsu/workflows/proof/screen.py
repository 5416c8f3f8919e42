"""A private X display, and the recording of it. Its processes outlive the command that starts them."""

import math
import os
import re
import secrets
import shutil
import signal
import socket
import struct
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.host.bash import end_stray
from kaijutsu.host.environment import command_environment, system_program
from kaijutsu.types.errors import KjError
from kaijutsu.types.work import ProcessGroup
from kaijutsu.workflows.proof import keyboard
from kaijutsu.workflows.proof.processes import alive, announced, end_gently
from kaijutsu.workflows.proof.processes import spawn as spawn

LONGEST_SECONDS = 3600
_PACKAGES = {
    "Xvfb": "xvfb",
    "ffmpeg": "ffmpeg",
    "ffprobe": "ffmpeg",
    "xdotool": "xdotool",
    "xkbcomp": "x11-xkb-utils",
    "timeout": "coreutils",
}
_ENCODING = ("-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-pix_fmt", "yuv420p", "-r", "10")
# Short clusters, written at once, so that a recorder that is killed loses about a second.
_CONTAINER = ("-cluster_time_limit", "1000", "-flush_packets", "1")


def _program(name: str) -> str:
    if found := system_program(name):
        return found
    package = _PACKAGES[name]
    raise KjError(f"a desktop needs {name}, which is not installed", f"install {package}: `apt install {package}`")


class Screen(Struct, frozen=True):
    folder: str
    width: int
    height: int
    number: int = 0
    server: ProcessGroup | None = None
    recorder: ProcessGroup | None = None
    # When the first frame was taken, by this machine's clock.
    began: float = 0

    @classmethod
    def start(cls, parent: Path, width: int, height: int) -> Self:
        for name in _PACKAGES:
            _program(name)
        folder = parent / secrets.token_hex(4)
        folder.mkdir(mode=0o700, parents=True)
        # One cookie, for any address and display. Without it, every user of the machine could watch and type.
        fields = (b"", b"", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16))
        (folder / "cookie").write_bytes(b"\xff\xff" + b"".join(struct.pack(">H", len(f)) + f for f in fields))
        screen = cls(str(folder), width, height)
        try:
            screen = screen._served()
            log = folder / "recorder.log"
            command = [*screen._grab(), "-t", str(LONGEST_SECONDS), *_ENCODING, *_CONTAINER, str(folder / "raw.mkv")]
            screen = replace(screen, recorder=(recorder := spawn(command, screen._environment(), log)))
            if not (began := announced(recorder, log, r"(?s)start: (\d+\.\d+).*^Output #0")):
                raise _failed("ffmpeg", log.read_text(errors="replace"))
        except BaseException:
            screen.discard()
            raise
        return replace(screen, began=float(began))

    def _served(self) -> Self:
        """Far above the numbers that people's displays have. Xvfb refuses one that is taken."""
        for _ in range(3):
            screen = replace(self, number=1000 + secrets.randbelow(9000))
            log = Path(self.folder, f"server-{screen.number}.log")
            command = [
                *(_program("timeout"), str(LONGEST_SECONDS + 5), _program("Xvfb"), f":{screen.number}"),
                *("-screen", "0", f"{self.width}x{self.height}x24", "-auth", f"{self.folder}/cookie"),
                *("-nolisten", "tcp", "-noreset", "-s", "0", "-displayfd", "1"),
            ]
            server = spawn(command, screen._environment(), log)
            if announced(server, log, r"^(\d+)$"):
                return replace(screen, server=server)
            end_stray(server)
        raise _failed("Xvfb", log.read_text(errors="replace"))

    @property
    def variables(self) -> dict[str, str]:
        """These keep a program off the user's own display, bus and running browser."""
        return {
            "DISPLAY": f":{self.number}",
            "XAUTHORITY": f"{self.folder}/cookie",
            "XDG_RUNTIME_DIR": self.folder,
            "XDG_CONFIG_HOME": f"{self.folder}/config",
            "XDG_SESSION_TYPE": "x11",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "MOZ_NO_REMOTE": "1",
        }

    @property
    def seconds_left(self) -> int:
        return max(1, math.ceil(self.began + LONGEST_SECONDS - time.time()))

    def _environment(self) -> dict[str, str]:
        return command_environment(os.environ) | self.variables

    def require_here(self) -> None:
        if self.server and self.server.host != socket.gethostname():
            raise KjError(f"that desktop is on {self.server.host}", "run this there")

    def require_live(self) -> None:
        """Nothing is done unrecorded, or to a display whose number may have gone to someone else."""
        self.require_here()
        if not (alive(self.server) and alive(self.recorder)):
            raise KjError("that desktop has ended", "keep what was recorded with `kj evidence desktop stop NAME`")

    def _grab(self) -> list[str]:
        source = ("-f", "x11grab", "-probesize", "32", "-framerate", "10", "-video_size", f"{self.width}x{self.height}")
        return [_program("ffmpeg"), "-nostdin", "-nostats", "-hide_banner", *source, "-i", f":{self.number}"]

    def _run(self, *command: str, input: bytes = b"") -> bytes:
        name, environment = Path(command[0]).name, self._environment() | {"LC_ALL": "C.UTF-8"}
        try:
            done = subprocess.run(command, env=environment, input=input, capture_output=True, timeout=300)
        except subprocess.TimeoutExpired:
            raise _failed(name, "it took over five minutes") from None
        # xdotool only warns of a key that it does not know.
        if done.returncode or b"No such key name" in done.stderr:
            raise _failed(name, done.stderr.decode(errors="replace"))
        return done.stdout

    def drive(self, *words: str, text: str = "") -> None:
        self._run(_program("xdotool"), *words, input=text.encode())

    def type(self, text: str) -> None:
        record = Path(self.folder, "keys")
        had = record.read_bytes().decode() if record.exists() else ""
        for stretch, held in keyboard.stretches(text, had):
            if not held.startswith(had):
                # Keys are about to change their meaning, and the program may not have read them all yet.
                time.sleep(1)
            if held != had:
                self._run(_program("xkbcomp"), "-w0", "-", f":{self.number}", input=keyboard.keymap(held).encode())
                record.write_bytes((had := held).encode())
            self.drive("type", "--file", "-", text=stretch)

    def launch(self, command: Sequence[str], cwd: str, log: Path, on_exit: Callable[[int], object]) -> ProcessGroup:
        """It ends with the display, even if it opens no window there."""
        return spawn([_program("timeout"), str(self.seconds_left), *command], self._environment(), log, cwd, on_exit)

    def photograph(self) -> bytes:
        return self._run(*self._grab(), "-frames:v", "1", "-c:v", "png", "-f", "image2pipe", "-")

    def _seconds(self, video: Path) -> float:
        probe = ("-v", "error", "-show_entries", "format=duration", "-of", "csv=p=0")
        return float(self._run(_program("ffprobe"), *probe, str(video)))

    def finish(self, chapters: Sequence[tuple[float, str]]) -> tuple[Path, float]:
        """Stop recording, and give an MP4 that holds the chapters, with its duration."""
        end_gently(self.recorder, signal.SIGINT)
        plain, marks, video = (Path(self.folder, name) for name in ("plain.mp4", "chapters", "video.mp4"))
        ffmpeg = (_program("ffmpeg"), "-nostdin", "-y", "-v", "error")
        self._run(*ffmpeg, "-i", f"{self.folder}/raw.mkv", "-c", "copy", str(plain))
        last = math.floor(self._seconds(plain) * 1000)
        # The first chapter of an MP4 always begins with the file.
        chapters = [(0, "Start"), *chapters] if chapters else []
        starts = [min(round(seconds * 1000), last) for seconds, _ in chapters]
        entries = [
            f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={end}\ntitle={_escaped(title)}\n"
            for start, end, (_, title) in zip(starts, [*starts[1:], last], chapters, strict=False)
        ]
        marks.write_text("".join([";FFMETADATA1\n", *entries]), "utf-8")
        joined = ("-i", str(plain), "-f", "ffmetadata", "-i", str(marks), "-map_chapters", "1", "-c", "copy")
        self._run(*ffmpeg, *joined, "-movflags", "+faststart", str(video))
        return video, self._seconds(video)

    def end(self, launched: Sequence[ProcessGroup] = ()) -> None:
        for group in (*launched, self.recorder):
            if group:
                end_stray(group)
        end_gently(self.server, signal.SIGTERM)

    def discard(self) -> None:
        self.end()
        shutil.rmtree(self.folder, ignore_errors=True)


def _escaped(title: str) -> str:
    return re.sub(r"[=;#]", r"\\\g<0>", " ".join(title.replace("\\", "/").split()))


def _failed(name: str, said: str) -> KjError:
    return KjError(f"{name} failed: {said.strip()[-400:]}", f"check the arguments, and that {name} works here")
