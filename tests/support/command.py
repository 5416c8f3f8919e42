import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from kaijutsu.cli.main import main

KJ = Path(sys.executable).with_name("kj")


@dataclass
class Ran:
    code: int
    out: str
    err: str

    def failed_with(self, words, code=1):
        """One clear message with a way out."""
        assert self.code == code, self
        assert words in self.err and "\nhint: " in self.err and "Traceback" not in self.err, self.err
        return True


class Command:
    def json(self, *words, **options):
        ran = self("--json", *words, **options)
        assert ran.code == 0, ran
        return json.loads(ran.out)

    def turn(self, prompt, context="main"):
        self.json("drive", context, "--prompt", prompt)
        return self.wait(context)

    def wait(self, context="main"):
        return self("wait", context, "--timeout", 60)

    def allow(self, context="main"):
        [ask] = [ask for ask in self.json("ledger", "list") if ask["context"] == context]
        self.json("ledger", "allow", ask["id"])


class InProcess(Command):
    def __init__(self, monkeypatch, capfd):
        self._monkeypatch, self._capfd = monkeypatch, capfd

    def __call__(self, *words, input=b""):
        self._capfd.readouterr()
        self._monkeypatch.setattr(sys, "argv", ["kj", *map(str, words)])
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(input)))
        return Ran(main(), *self._capfd.readouterr())


class Installed(Command):
    def __init__(self, home, cwd, program=KJ):
        self.home, self.cwd, self.program = home, cwd, program

    def environment(self, **more):
        return {**os.environ, "KJ_HOME": str(self.home), **more}

    def start(self, *words, env=None, **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = [self.program, *map(str, words)]
        return subprocess.Popen(command, cwd=self.cwd, env=self.environment(**env or {}), text=True, **streams)

    def __call__(self, *words, env=None, input=""):
        with self.start(*words, env=env, stdin=subprocess.PIPE) as process:
            try:
                out, err = process.communicate(input, timeout=180)
            finally:
                process.kill()
        return Ran(process.returncode, out, err)
