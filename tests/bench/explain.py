"""Rendering an explainer of 100 beats with the real command and voice, and then again with one beat changed."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.bench.harness import report
from tests.support.command import KJ

BEATS = 100


def script(edit):
    def beat(n):
        code = f"```python\ndef step(ask):\n    return ledger.redeem(ask, {n})\n```"
        visual = code if n % 3 else f"## Part {n}\n\n> # Step {n}\n> - An ask is a **row**\n> - It is redeemed once"
        return f"{visual}\n\nStep {n} runs once{edit if n == BEATS // 2 else ''}.\n\n"

    return "".join(map(beat, range(BEATS)))


def render(folder, edit):
    Path(folder, "talk.md").write_text(script(edit))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("KJ_")}
    began = time.perf_counter()
    done = subprocess.run([KJ, "explain", "talk.md", "--json"], cwd=folder, env=environment, capture_output=True)
    assert done.returncode == 0, (done.stdout, done.stderr)
    return time.perf_counter() - began, json.loads(done.stdout)


async def measure():
    with tempfile.TemporaryDirectory() as folder:
        whole, made = render(folder, "")
        again = [render(folder, edit) for edit in (", and no more", ", whatever happens", ", even after a crash")]
    assert [each["rendered"] for _, each in [(whole, made), *again]] == [BEATS, 1, 1, 1]
    one = statistics.median(taken for taken, _ in again)
    what = f"render one beat of {BEATS} again, in {made['seconds']:.0f} s of 720p video"
    return report(what, f"{one:.2f} s of {whole:.1f} s, {one / whole:.3f}", one / whole, 0.1)
