"""One fault run: set the stage, work and strike until both counts are reached, let it settle, and check."""

import asyncio
import itertools
import json
import random
import re
import shutil
import signal
import socket
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from kaijutsu import verbs
from kaijutsu.client.http import HttpClient
from kaijutsu.cluster import rc, schema
from kaijutsu.cluster.binaries import postgres_bin
from kaijutsu.cluster.home import Home
from kaijutsu.kernel import contexts
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import Unreachable
from kaijutsu.verbs.caller import Caller
from tests.faults import checker, sabotage, services
from tests.faults.clients import TYPE, HttpSeat, Journal, Onlooker, Person, SqlSeat, Trier
from tests.faults.databases import LAYOUTS
from tests.faults.injector import WEIGHTS, Injector
from tests.faults.model import Model
from tests.support.kernel import Kernel

WORKERS = 3
APIS = 2
LEASE_SECONDS = 2
# These only turn a hang into a violation.
_PATIENCE_SECONDS = 180
_KEYS = {"FIRST_KEY": "first", "SECOND_KEY": "second"}
# Reads that a hook applies to would not run together.
_HOOKS = """
[before.script]
tool = ["shell", "mcp__*", "delegate"]
source = 'action-[0-9]*00 '
run = "true"

[after.held]
tool = ["shell", "mcp__*", "delegate"]
output = 'secret'
action = "ask"
"""
_TOOLS = "select kj.bind('.', tool) from unnest(array['shell', 'mcp', 'delegate', 'read']) tool;"
# A parent keeps its job while it waits for a child whose ask is left pending.
_BUSY = """select 1 from kj.jobs where context_id not in (select context_id from kj.turns where ask_id is not null)
    union all select 1 from kj.attempts where state = 'checking' or (start_digest is null and ended_at is null)
    union all select 1 from kj.schedule_runs where ended_at is null"""
_WORK = {
    "approved actions": "select count(*) from kj.asks where state = 'allowed' and tool ~ '^shell|^mcp'",
    "of which through an MCP server": "select count(*) from kj.asks where state = 'allowed' and tool like 'mcp%'",
    "of which outcome unknown": "select count(*) from kj.asks where outcome = 'unknown'",
    # One transaction allows them all.
    "reads that ran together": """select coalesce(sum(reads), 0)::bigint from (
          select count(*) as reads from kernel.ask where tool = 'read' group by turn_id, xmin::text having count(*) > 1
        ) together""",
    "file changes recorded": "select count(*) from kj.file_changes",
    "of which by an MCP server": """select count(*) from kj.file_changes f
        join kj.asks a on a.id = f.ask_id and a.tool like 'mcp%' and strpos(a.source, f.path || '"') > 0""",
    "of which with a sure author": "select count(*) from kj.file_changes where ask_id is not null and not is_unsure",
    "checkpoints that failed": "select count(problem) from kj.checkpoints",
    "results held by a hook": "select count(*) from kj.asks where tool = 'result'",
    "asks denied": "select count(*) from kj.asks where state = 'denied'",
    "asks left pending": "select count(*) from kj.asks where state = 'pending'",
    "turns": "select count(*) from kj.turns",
    "of which failed": "select count(*) from kj.turns where state = 'failed'",
    "contexts": "select count(*) from kj.contexts",
    "of which forks": "select count(*) from kj.contexts where label like 'fork-%'",
    "of which children with a job": "select count(*) from kernel.assignment",
    "attempts checked": "select count(*) from kj.attempts where state in ('passed', 'failed')",
    "scheduled runs": "select count(*) from kj.schedule_runs where state = 'completed'",
    "due times skipped": "select count(*) from kj.schedule_runs where state = 'skipped'",
    "model calls abandoned": "select count(*) from kj.model_calls where state = 'abandoned'",
    "phrases played": "select count(*) from kj.cells",
}


async def fault_run(options):
    services.do_imports()
    folder = Path(tempfile.mkdtemp(prefix="kj-faults-"))
    with LAYOUTS[options.layout](options.postgres or await postgres_bin(), folder) as layout:
        report = await _Run(options, folder, layout).play()
    if report["violations"]:
        return report | {"kept": str(folder)}
    shutil.rmtree(folder)
    return report


class _Run:
    def __init__(self, options, folder, layout):
        self._options, self._folder, self._layout = options, folder, layout
        self._home, self._actions = Home(folder / "home", layout.url), folder / "actions"
        self._projects = [folder.resolve() / f"folder-{n}" for n in range(max(1, options.clients * 2 // 3))]
        self._tried = folder.resolve() / "tried"
        self._journal, self._onlooker = Journal(), Onlooker()
        self._model = Model(self._rng("model"), self._actions)
        self._violations, self._began = defaultdict(list), time.monotonic()
        self._is_cut_short = False

    def _rng(self, name):
        return random.Random(f"{self._options.seed} {name}")

    async def play(self):
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, setattr, self, "_is_cut_short", True)
        async with AsyncExitStack() as stack:
            server = await asyncio.start_server(self._model.serve, "127.0.0.1")
            stack.callback(server.close)
            self._db = await stack.enter_async_context(Database(self._layout.url))
            token = await self._install(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}")
            near = [await self._sql_seat(stack) for _ in range(APIS)]
            workers, apis, urls = self._start_services(stack)
            clients = [await stack.enter_async_context(HttpClient(url, token, patience=2)) for url in urls]
            people = self._people(near, clients)
            injector = Injector(self._rng("faults"), self._layout, self._db, workers, apis, LEASE_SECONDS)
            async with asyncio.TaskGroup() as tasks:
                looking = tasks.create_task(self._onlooker.follow(clients[0]))
                working = [tasks.create_task(person.work()) for person in people]
                striking = tasks.create_task(
                    injector.run(self._options.only or WEIGHTS, self._options.faults, self._share)
                )
                await self._until_reached(injector, striking)
                for task in (striking, *working):
                    task.cancel()
                async with injector.disturbing_postgres:
                    await self._settle()
                looking.cancel()
        for service in (*workers, *apis):
            self._journal.surprises += service.surprises
        return self._report(injector)

    async def _install(self, model_url):
        home, recorder = self._home, Path(__file__).with_name("recorder.py")
        home.create()
        rc.seed(home.rc)
        (home.rc / TYPE / "create").mkdir(parents=True)
        (home.rc / TYPE / "create" / "S10-tools.sql").write_text(_TOOLS)
        launch = {"command": sys.executable, "args": ["-IS", str(recorder), str(self._actions)]}
        home.policy.with_name("mcp.json").write_text(json.dumps({"mcpServers": {"recorder": launch}}))
        home.policy.with_name("hooks.toml").write_text(_HOOKS)
        for folder in self._projects:
            folder.mkdir()
        self._tried.mkdir()
        for number in range(200):
            (self._tried / f"seed-{number}").write_text(str(number))
        self._actions.touch()
        await schema.migrate(self._db)
        await contexts.register_types(self._db, rc.types(home.rc))
        with Kernel(self._layout.primary.url()) as kernel:
            key, *spares = _KEYS
            kernel.run("select kj.set_backend('fake', 'anthropic', %s, %s, spare_keys => %s)", model_url, key, spares)
            script = Path(verbs.__file__).with_name("seating.toml")
            kernel.run("select kj.set_backend('band', 'scripted', script => %s)", str(script))
            kernel.run("select kj.create_track('jam', 120, '4/4', 2)")
            kernel.run("select kj.attach_player('jam', 'bass', model => 'band/model')")
            kernel.run("select kj.play_track('jam')")
            self._add_schedules(kernel)
            if self._options.without:
                sabotage.remove(kernel, self._options.without)
            return kernel.value("select token from kj.add_key('hajime')")

    def _add_schedules(self, kernel):
        """The one with files of its own takes longer than its interval, so some of its due times are skipped."""
        script, folder = self._folder / "quiet.toml", self._folder.resolve() / "scheduled"
        script.write_text('repeat = true\n[[reply]]\ntext = "Nothing to report."')
        folder.mkdir()
        (folder / "seed").touch()
        kernel.run("select kj.set_backend('quiet', 'scripted', script => %s)", str(script))
        sql = "select kj.add_schedule(%s, %s, 'Look.', every => %s, own_files => %s, model => 'quiet/model')"
        kernel.run(sql, "in-place", str(folder), "5 seconds", False)
        kernel.run(sql, "copied", str(folder), "1 second", True)

    def _start_services(self, stack):
        def start(name, program, *arguments):
            environment = {"KJ_HOME": str(self._home.path), "KJ_DATABASE_URL": self._layout.url, **_KEYS}
            service = services.Service(name, program, arguments, environment, self._folder / "services.log")
            stack.push_async_callback(service.end)
            return service

        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(APIS)]
        return (
            [start(f"worker {n}", services.worker, LEASE_SECONDS) for n in range(WORKERS)],
            [start(f"api {n}", services.api, listener) for n, listener in enumerate(listeners)],
            [f"http://127.0.0.1:{listener.getsockname()[1]}" for listener in listeners],
        )

    async def _sql_seat(self, stack):
        caller = await stack.enter_async_context(Caller(self._home, verbs.NOUNS, {}, print, str))
        return SqlSeat(await caller.db(), await caller.client())

    def _people(self, near, clients):
        """Half of them use SQL, and half the API. A third of them have a folder to themselves, and the rest share."""
        seats, cwds = [*near, *map(HttpSeat, clients)], itertools.cycle(map(str, self._projects))
        return [
            Person(self._rng(n), self._journal, seats[n % len(seats)], near[(n + 1) % len(near)], next(cwds))
            for n in range(self._options.clients)
        ] + [Trier(self._rng("tries"), self._journal, near[0], near[1], str(self._tried))]

    def _share(self):
        return self._journal.approvals / self._options.approvals

    async def _until_reached(self, injector, striking):
        reached, moved_at, told_at = None, time.monotonic(), time.monotonic()
        while not (self._is_cut_short or (striking.done() and self._share() >= 1)):
            await asyncio.sleep(0.2)
            now = time.monotonic()
            if reached != self._journal.approvals:
                reached, moved_at = self._journal.approvals, now
            elif now - moved_at > _PATIENCE_SECONDS:
                self._violations[checker.TURNS].append("the work came to a stop")
                return
            if now - told_at > 30:
                told_at = now
                print(
                    f"{now - self._began:.0f} s: {injector.counts.total()} faults, {reached} approvals", file=sys.stderr
                )

    async def _settle(self):
        """Until no job is left, and the kernel-wide feed has come to what the database says."""
        deadline, is_playing, is_told = time.monotonic() + _PATIENCE_SECONDS, True, False
        while time.monotonic() < deadline:
            await asyncio.sleep(1)
            with suppress(Unreachable):
                if is_playing:
                    await self._db.values("select (kj.stop_track(name)).name from kj.tracks where state = 'playing'")
                    await self._db.values("select (kj.pause_schedule(name)).name from kj.schedules")
                    is_playing = False
                sql = "select json_object_agg(id, version) from kj.contexts where state <> 'archived'"
                is_told = self._onlooker.versions == await self._db.value(dict, sql)
                is_told &= self._onlooker.asks == set(await self._db.values("select id from kj.pending_asks()"))
                if is_told and not await self._db.values(_BUSY):
                    return
        self._violations[checker.TURNS if is_told else checker.REPLAYS].append("the kernel never came to rest")

    def _report(self, injector):
        journal, violations, started = self._journal, self._violations, self._actions.read_text().split()
        log = (self._folder / "services.log").read_text(errors="replace")
        journal.surprises += re.findall(r"(?m)^(.*)\n.*Traceback \(most recent", log)
        with Kernel(self._layout.primary.url()) as kernel:
            kernel.run("analyze")
            written = [file for folder in self._projects for file in folder.iterdir()]
            for promise, evidence in checker.check(kernel, journal, started, written):
                violations[promise].append(evidence)
            work = {name: kernel.value(sql) for name, sql in _WORK.items()}
            version = kernel.value("show server_version")
        for promise, found in ((checker.REQUESTS, self._model.invalid), (checker.CALM, journal.surprises)):
            if found:
                violations[promise] += found
        run = {"seed": self._options.seed, "layout": self._options.layout, "postgres": version}
        return {
            "run": run | {"seconds": round(time.monotonic() - self._began)},
            "faults": {"all": injector.counts.total(), **dict(sorted(injector.counts.items()))},
            "work": {
                **work,
                **self._model.counts,
                "actions started": len(started),
                "texts acknowledged": len({text for texts in journal.texts.values() for _, text in texts}),
                "writes that got no answer": journal.unanswered,
                "changes followed": sum(follower.version for follower in journal.followers),
            },
            "violations": violations,
        }
