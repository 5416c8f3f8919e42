"""What the sandbox adds to a command's start, and how much its proxy carries."""

import socketserver
import statistics
import subprocess
import threading
from itertools import pairwise

from kaijutsu.cluster import config
from tests.bench.checkpoints import CALLS, TURNS, coder, fill, moments
from tests.bench.harness import fresh_kernel, report
from tests.bench.stagehand import real_worker

MEGABYTES = 1000


class Source(socketserver.StreamRequestHandler):
    def handle(self):
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % (MEGABYTES * 10**6))
        megabyte = bytes(10**6)
        for _ in range(MEGABYTES):
            self.wfile.write(megabyte)


async def confine(db, context):
    await db.values("select label from kj.set_context($1, sandbox => true)", context)


async def starts(home, db, play):
    """A whole step of a turn, from one model call to the next, in a repository of 1,000 files."""
    fill(project := home.path.parent / "project", 1000, 1000)
    for words in (["init", "-q"], ["add", "-A"], ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-qm", "a"]):
        subprocess.run(["git", *words], cwd=project, check=True)
    commands = [f"sleep 0.0000{n}" for n in range(CALLS)]
    ids = {label: await coder(home, db, label, project, commands) for label in ("bare", "confined")}
    await confine(db, ids["confined"])
    steps = {label: [] for label in ids}
    for _ in range(2 * TURNS + 1):
        for label, context in ids.items():
            await play(context, "go")
            steps[label] += [later - earlier for earlier, later in pairwise((await moments(db, label))[:-1])]
    print(f"  the first, which starts the sandbox: {steps['confined'][0]:.0f} ms")
    bare, confined = (statistics.median(steps[label][CALLS:]) for label in ids)
    figure = f"{confined:.1f} - {bare:.1f} = {confined - bare:.1f} ms"
    return report("a confined command, less a bare one", figure, confined - bare, 5)


async def carries(home, db, play, port):
    (project := home.path.parent / "fetching").mkdir()
    curl = f'curl -s --noproxy "" -o /dev/null -w "%{{speed_download}}\\n" http://127.0.0.1:{port}'
    await confine(db, context := await coder(home, db, "fetching", project, [f"{curl} -p > tunnel; {curl} > plain"]))
    await play(context, "go")
    speeds = {way: float((project / way).read_text()) / 1e6 for way in ("tunnel", "plain")}
    figure = ", ".join(f"{way} {speed:,.0f} MB/s" for way, speed in speeds.items())
    return report("the proxy's seconds for 100 MB", figure, 100 / min(speeds.values()), 1)


async def measure():
    with socketserver.TCPServer(("127.0.0.1", 0), Source) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        port = server.server_address[1]
        async with fresh_kernel() as (home, db):
            config.write(home.policy, f'allow = ["sleep", "connect 127.0.0.1:{port}"]')
            async with real_worker(home, db) as (_, play):
                return all([await starts(home, db, play), await carries(home, db, play, port)])
