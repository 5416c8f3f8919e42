"""Whole coding agents beside one another, each against a model that answers at once."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import psutil

from tests.bench.harness import report
from tests.bench.instant_model import MODEL, InstantModel

CHECKOUT = Path(__file__).parents[2]
MODULES = Path(sys.prefix, "agents", "node_modules")
KJ = Path(sys.prefix, "bin", "kj")
PASSES = 3
ROUNDS = 40
READS = [f"grep -rniE --exclude-dir=.git 'no{n}[a-z]+such[0-9]+word' . | wc -l" for n in range(8)]


class Agent:
    """It has an empty environment, a home that is not the user's, and a clone of its own."""

    def __init__(self, model, home, name, command, **variables):
        self.model, self.command, self.folder = model, command, home.with_name(name)
        path = os.pathsep.join(["/usr/bin", "/bin", str(Path(shutil.which("node")).parent)])
        self.environment = {"HOME": str(home), "PATH": path, "PWD": str(self.folder), **variables}
        self.times = {"start": [], "round": [], "reads": []}
        subprocess.run(["git", "clone", "-q", CHECKOUT, self.folder], check=True)

    def run(self, *words):
        place = {"env": self.environment, "cwd": self.folder, "stdin": subprocess.DEVNULL}
        return subprocess.run(words, **place, capture_output=True, text=True, timeout=300)

    def play(self, replies):
        """The milliseconds before each request, from the one before it or from the start."""
        self.model.will(replies)
        began = time.perf_counter()
        ran = self.run(*self.command)
        assert len(self.model.arrivals) == len(replies) + 1, ran.stderr[-800:]
        return [1000 * (after - before) for before, after in pairwise([began, *self.model.arrivals])]

    def take_pass(self):
        self.times["start"] += [self.play([])[0] for _ in range(3)]
        (self.folder / "log").write_text("")
        gaps = self.play([*appending(ROUNDS), READS, READS, READS])
        assert (self.folder / "log").read_text().split() == list(map(str, range(ROUNDS)))
        self.times["round"] += gaps[1 : ROUNDS + 1]
        self.times["reads"] += gaps[-3:]
        self.first_bytes = self.model.sizes[0]

    def median(self, work):
        return statistics.median(self.times[work])


def appending(rounds):
    return [[f"echo {n} >> log"] for n in range(rounds)]


def settle(home, url):
    provider = {"baseUrl": url, "api": "anthropic-messages", "apiKey": "none", "models": [{"id": MODEL}]}
    options = {"options": {"baseURL": f"{url}/v1", "apiKey": "none"}}
    files = {
        ".pi/agent/models.json": json.dumps({"providers": {"instant": provider}}),
        ".config/opencode/opencode.json": json.dumps({"autoupdate": False, "provider": {"anthropic": options}}),
        ".codex/config.toml": f"""model = "instant"
            model_provider = "instant"
            check_for_update_on_startup = false
            analytics.enabled = false
            model_providers.instant = {{ name = "instant", base_url = "{url}/v1", wire_api = "responses" }}""",
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text(text)


def cast(model, home):
    cache = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    ours = {"XDG_CACHE_HOME": cache, "ANTHROPIC_API_KEY": "none", "ANTHROPIC_BASE_URL": model.url}
    offline = {f"OPENCODE_DISABLE_{part}": "1" for part in ("MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")}
    [codex] = MODULES.glob("@openai/codex-linux-*/vendor/*/bin/codex")
    opencode = min(MODULES.glob("opencode-linux-*/bin/opencode"), key=lambda path: len(str(path)))
    commands = {
        "kj": ([KJ, "run", "--sandbox", "--model", f"anthropic/{MODEL}"], ours | {"KJ_HOME": str(home / "kj")}),
        "pi": ([MODULES / ".bin/pi", "--offline", "-p", "--provider", "instant", "--model", MODEL], {}),
        "Codex": ([codex, "exec", "--sandbox", "workspace-write"], {}),
        "opencode": ([opencode, "run", "-m", f"anthropic/{MODEL}"], offline),
    }
    return {name: Agent(model, home, name, [*words, "go"], **more) for name, (words, more) in commands.items()}


def long_turn(model, ours):
    """The worker's processor time for a round, in milliseconds: the mean of 50 around the 50th and the 1,000th."""
    assert ours.run(KJ, "cast", "set", "coder", "--max-steps", "2000").returncode == 0
    worker = psutil.Process(json.loads(ours.run(KJ, "status", "--json").stdout)["workers"][0]["pid"])
    used = []
    model.on_request = lambda: used.append(sum(worker.cpu_times()[:2]))
    ours.play(appending(1025))
    return [1000 * (used[middle + 25] - used[middle - 25]) / 50 for middle in (50, 1000)]


def compare():
    with InstantModel() as model, tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        Path(scratch).chmod(0o755)
        settle(home := Path(scratch, "home"), model.url)
        agents = cast(model, home)
        try:
            for agent in agents.values():
                agent.play([["echo warm"]])
            # They take turns, since the machine's speed changes by the second. One pass of opencode takes a minute.
            for number in range(PASSES):
                for name in list(agents)[: None if number == 0 else -1]:
                    agents[name].take_pass()
            early, late = long_turn(model, agents["kj"])
        finally:
            agents["kj"].run(KJ, "down")
    for name, agent in agents.items():
        figures = ", ".join(f"{work} {agent.median(work):.1f} ms" for work in agent.times)
        print(f"  {name}: {figures}, first request {agent.first_bytes} bytes")

    def beside(what, work, other, limit):
        us, them = agents["kj"].median(work), agents[other].median(work)
        return report(f"{what}, ours / {other}'s", f"{us:.1f} / {them:.1f} ms: {us / them:.2f}x", us / them, limit)

    held = [
        beside("From the start to the first request", "start", "Codex", 1),
        beside("A tool round", "round", "pi", 2),
        beside("Eight reads in one reply", "reads", "pi", 1.3),
        report("The worker's time for round 1,000 / round 50", f"{late:.1f} / {early:.1f} ms", late / early, 1.5),
    ]
    return all(held)


async def measure():
    """The others would call home, so all run where there is only loopback."""
    assert MODULES.exists(), "`make bench` installs the other agents"
    assert os.geteuid() == 0, "this one makes a network namespace, which needs root"
    script = 'ip link set lo up && exec "$0" -m tests.bench.agents'
    return subprocess.run(["unshare", "--net", "sh", "-c", script, sys.executable]).returncode == 0


if __name__ == "__main__":
    sys.exit(not compare())
