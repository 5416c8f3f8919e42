"""Someone who types a page's examples into one bash, and checks what comes back."""

import os
import re
import select
import signal
import subprocess
from pathlib import Path

# What differs from one kernel to the next. A name is one that the reader goes on to type.
_NAME = r"(?<=block )\d+\b|(?<=[a-z]-)[0-9a-f]{4}\b|\b[0-9a-f]{8}\b"
_VARIES = rf"(?P<name>{_NAME})|(?P<other>(?<=\bat )\d+\b|\d{{4}}-\d\d-\d\d \d\d:\d\d(?::\d\d)?)|(?P<any>\.\.\.)|\s+|."


class Reader:
    def __init__(self, folder, environ):
        self.folder, self.environ = folder, environ
        self._printed = Path(environ["HOME"], ".printed")
        self._names = {}

    def __enter__(self):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = ["bash", "-o", "pipefail"]
        self._bash = subprocess.Popen(command, cwd=self.folder, env=self.environ, start_new_session=True, **streams)
        return self

    def __exit__(self, *_):
        os.killpg(self._bash.pid, signal.SIGKILL)
        self._bash.communicate()

    def type(self, command, exit_code=0, where=""):
        """What it printed, on both streams."""
        print(f"{{ {command}\n}} </dev/null >'{self._printed}' 2>&1; echo $?", file=self._bash.stdin, flush=True)
        code = self._bash.stdout.readline() if select.select([self._bash.stdout], [], [], 120)[0] else "no end"
        printed = self._printed.read_text(errors="replace")
        assert code == f"{exit_code}\n", f"{where}\n$ {command}\n{printed}"
        return printed

    def run(self, example, command=None):
        command = self._renamed(command or example.text)
        printed = self.type(command, example.exit_code, example.where)
        lines = iter(printed.splitlines())
        for shown in filter(str.strip, example.output):
            parts = list(re.finditer(_VARIES, self._renamed(shown.strip())))
            pattern = re.compile("".join(map(_pattern, parts)))
            found = next(filter(None, (pattern.fullmatch(line.strip()) for line in lines)), None)
            assert found, f"{example.where}\n$ {command}\n{printed}\ndoes not go on with: {shown}"
            self._names |= zip((part[0] for part in parts if part["name"]), found.groups(), strict=True)

    def save(self, example):
        path = self.folder / example.path.replace("KJ_HOME", self.environ.get("KJ_HOME", "KJ_HOME"))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(example.text)

    def _renamed(self, text):
        """An id that the page showed earlier stands for the one that this kernel gave."""
        return re.sub(r"\b[0-9a-f]+\b", lambda word: self._names.get(word[0], word[0]), text)


def _pattern(part):
    kinds = {"name": "([0-9a-f]+)", "other": r"\d[\d :-]*", "any": ".*"}
    return kinds.get(part.lastgroup) or (r"\s+" if part[0].isspace() else re.escape(part[0]))
