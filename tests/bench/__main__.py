"""make bench, or python -m tests.bench NAME for one. A benchmark is a module here with a `measure`."""

import subprocess
import sys
from pathlib import Path

KNOWN = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py") if "def measure(" in path.read_text())
_ONE = "import asyncio, sys; from tests.bench.{} import measure; sys.exit(not asyncio.run(measure()))"

names = sys.argv[1:] or KNOWN
if unknown := sorted(set(names) - set(KNOWN)):
    sys.exit(f"there is no benchmark {unknown[0]}: choose from {', '.join(KNOWN)}")
short = []
for name in names:
    print(f"\n{name}", flush=True)
    # A process each, so that none inherits another's heap, and one that breaks does not take the rest with it.
    if subprocess.run([sys.executable, "-c", _ONE.format(name)]).returncode != 0:
        short.append(name)
sys.exit(f"\nMissed a target, or did not finish: {', '.join(short)}" if short else 0)
