"""Times `grep` with no match over 100,000 files, beside the same ripgrep run by itself."""

import asyncio
import tempfile
from pathlib import Path

from kaijutsu.host import ripgrep_program
from kaijutsu.tools import search
from kaijutsu.types.peers import Find
from tests.bench.harness import medians, report

PATTERNS = ("no_such_word", r"(?i)class \w+Missing\(")


def fill(project):
    (project / ".git").mkdir()
    (project / ".gitignore").write_text("*.pyc\nbuild/\nnode_modules/\n")
    for number in range(100_000):
        folder = project / f"package{number // 1000}" / f"part{number // 20}"
        if number % 20 == 0:
            folder.mkdir(parents=True)
        (folder / f"module{number}.py").write_text(f"def function_{number}(value):\n    return value + 1\n\n" * 20)


async def compare(program, project, pattern):
    async def ours(_):
        assert await search.in_project(Find(project, None, pattern), project, [], []) == "[Nothing matches.]"

    async def alone(_):
        process = await asyncio.create_subprocess_exec(program, "--no-config", "--regexp", pattern, project)
        assert await process.wait() == 1

    taken, least = await medians(ours, alone, rounds=10)
    return report(f"grep {pattern} / ripgrep", f"{taken:.0f} / {least:.0f} ms: {taken / least:.2f}x", taken / least, 2)


async def measure():
    program = await ripgrep_program.obtained()
    assert program, "there is no ripgrep to compare with"
    with tempfile.TemporaryDirectory() as folder:
        fill(project := Path(folder).resolve())
        held = [await compare(program, str(project), pattern) for pattern in PATTERNS]
    return all(held)
