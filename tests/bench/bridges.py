"""Times the start of `kj mcp`, and an outside agent's calls from the official client over stdio."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.bench.harness import medians, report
from tests.support.command import Installed
from tests.support.guest import handshake, over_stdio, request, use


def start(kj):
    """Seconds from starting the process until it has listed its tools, and until it has answered a call."""
    call = request("tools/call", name="look", arguments={"command": "whoami"})
    began, times = time.perf_counter(), []
    with kj.start("mcp", stdin=subprocess.PIPE) as process:
        for asked in (handshake(), request("tools/list"), call):
            print(json.dumps(asked), file=process.stdin, flush=True)
            assert not json.loads(process.stdout.readline())["result"].get("isError")
            times.append(time.perf_counter() - began)
        process.communicate()
    return times[1:]


async def measure():
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "project")
        project.mkdir()
        kj = Installed(Path(folder, "home"), project)
        assert kj("up", "--detach", "--no-api").code == 0
        try:
            listed, called = map(statistics.median, zip(*(start(kj) for _ in range(5)), strict=True))
            holds = report("MCP: from the start to the handshake and the tool list", f"{listed:.2f} s", listed, 0.5)
            print(f"{'MCP: from the start to the first result':62}{called:.2f} s")
            async with over_stdio("--cwd", str(project), env=kj.environment()) as agent:

                def timed(tool, **arguments):
                    async def work(_):
                        assert not (await use(agent, tool, **arguments))["is_error"]

                    return work

                works = {
                    "a verb that reads": timed("kj", command="whoami"),
                    "a gated verb, allowed unasked": timed("say", context=".", text="hello"),
                    "a gated command, allowed unasked": timed("shell", command="ls"),
                }
                for what, taken in zip(works, await medians(*works.values(), rounds=30), strict=True):
                    print(f"{'MCP: ' + what:62}{taken:.1f} ms")
        finally:
            kj("down")
    return holds
