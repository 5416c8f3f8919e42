"""Looks at everything that a kernel needs, and changes nothing. One failed check never hides another."""

import asyncio
import ctypes.util
import os
import shutil
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from kaijutsu.checkpoints import cache, settings
from kaijutsu.cluster import control, hooks, rc, servers
from kaijutsu.cluster.home import Home
from kaijutsu.cluster.optional import lack_of_midi
from kaijutsu.cluster.server import reason_to_restart
from kaijutsu.host import ripgrep_program
from kaijutsu.host.planner import load_policy
from kaijutsu.host.sandbox import has_proc, require_confinement
from kaijutsu.kernel import backends, checkpoints, health, nodes, postgres, release, room, search, turns
from kaijutsu.kernel import servers as kernel_servers
from kaijutsu.kernel.database import MAKE_ROOM, Database, without_password
from kaijutsu.providers.keys import how_to_supply, read_key
from kaijutsu.providers.scripted import read_script
from kaijutsu.sandbox import settings as sandbox_settings
from kaijutsu.types.errors import Exit, KjError
from kaijutsu.types.messages import ProviderFault
from kaijutsu.types.operations import Finding
from kaijutsu.types.records import Backend
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Effect, Side, Unfinished, verb
from kaijutsu.verbs.first_run import NO_MODEL_HINT

Findings = AsyncIterator[Finding]
Check = Callable[[Home, Database], Findings]

_PATIENCE_SECONDS = 15
_LEAST_FREE = 1024**3
_SETTINGS = {
    "fsync": "a power cut can corrupt the database",
    "full_page_writes": "a power cut can corrupt the database",
    "autovacuum": "pruned rows are never reclaimed",
}


def _show(findings: list[Finding]) -> str:
    return "\n".join(
        (f"{f.state:9}{f.check:12}{f.message}" + f"\ncure: {f.cure}" * bool(f.cure)).replace("\n", f"\n{'':21}")
        for f in findings
    )


def _judge(findings: list[Finding]) -> Unfinished | None:
    failed = dict.fromkeys(finding.check for finding in findings if finding.state == "failed")
    return Unfinished(Exit.FAILED, f"failed: {', '.join(failed)}", "each is listed with its cure") if failed else None


@verb("doctor", Effect.READ, side=Side.CALLER, show=_show, judge=_judge)
async def doctor(caller: Caller) -> list[Finding]:
    """Check the database, schema, workers, backends, servers, sandbox, audio and rc, and name each cure.

    It changes nothing and calls no model: `kj backend check` does that. It exits with 1 if a check failed.
    """
    home = caller.home
    async with Database(home.database_url) as db:
        found = await _run("database", _database, home, db)
        if found[0].state != "failed":
            found += await _run("schema", _schema, home, db)
        checks: list[Check] = [_disk, _rc, _policy, _config, _sandbox, _ripgrep, _audio]
        if found[-1].check == "schema" and found[-1].state != "failed":
            checks[:0] = [_workers, _chores, _backends, _servers, _search, _checkpoints, _nodes]
        for check in checks:
            found += await _run(check.__name__[1:], check, home, db)
    return found


async def _run(name: str, check: Check, home: Home, db: Database) -> list[Finding]:
    found = []
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            async for finding in check(home, db):
                found.append(finding)
    except KjError as error:
        found.append(Finding(name, "failed", error.message, error.hint or "see `kj status` and its log"))
    except TimeoutError:
        found.append(Finding(name, "failed", f"no answer in {_PATIENCE_SECONDS} s", "look for a lock in pg_locks"))
    except OSError as error:
        found.append(Finding(name, "failed", str(error), "check that path and its permissions"))
    return found


async def _database(home: Home, db: Database) -> Findings:
    before = time.time()
    ahead = await postgres.clock(db)
    skew = max(ahead - time.time(), before - ahead)
    version = await postgres.version(db)
    if await postgres.is_on(db, "transaction_read_only"):
        raise KjError("it is read-only, as a standby is", "point KJ_DATABASE_URL at the primary")
    yield Finding("database", "ok", f"Postgres {version} at {without_password(db.url)}")
    if home.external_url is None and (flaw := reason_to_restart(home)):
        yield Finding("database", "failed", flaw, "`kj up` mends that and restarts it")
    if (left := await room.left(db)).is_short:
        message = f"{left.used} of its {left.most} connections are in use, so clients that wait hear late"
        yield Finding("database", "warning", message, MAKE_ROOM)
    for setting, harm in _SETTINGS.items():
        if not await postgres.is_on(db, setting):
            yield Finding("database", "warning", f"{setting} is off, so {harm}", f"set {setting} = on")
    if skew > 2:
        yield Finding("database", "warning", f"its clock is {skew:.0f} s from this machine's", "run NTP on both")
    for pid in await postgres.idle_in_transaction(db):
        cure = f"commit it, or `select pg_terminate_backend({pid})`"
        yield Finding("database", "warning", f"session {pid} has left a transaction open, and may hold a context", cure)


async def _schema(_home: Home, db: Database) -> Findings:
    await release.require_match(db)
    yield Finding("schema", "ok", f"release {release.ours().version}, migration {release.ours().migration}")


async def _workers(home: Home, db: Database) -> Findings:
    if not (workers := await turns.workers(db)):
        raise KjError("none is running, so no turn can start", "start them with `kj up`, or one with `kj worker`")
    yield Finding("workers", "ok", f"{len(workers)} running, with {sum(worker.jobs for worker in workers)} jobs")
    for name in await health.workspaces_elsewhere(db, [worker.host for worker in workers]):
        cure = "run `kj worker` there, or move it here with `kj workspace set`"
        yield Finding("workers", "warning", f"none is on the host of workspace {name}", cure)
    if control.supervisor_pid(home) and not await control.greet(home):
        raise KjError("the supervisor does not answer", "restart it with `kj down` and `kj up`")


async def _chores(_home: Home, db: Database) -> Findings:
    if not (failing := await health.failing_chores(db)):
        yield Finding("chores", "ok", "none is failing")
    for each in failing:
        message = (
            f"{each.chore}, in worker {each.pid} on {each.host}, has been failing since "
            f"{each.since.astimezone():%F %T} (attempts: {each.failures}): {each.error}"
        )
        yield Finding("chores", "failed", message, each.hint or "see the log that `kj status` names")


async def _backends(_home: Home, db: Database) -> Findings:
    if await backends.default_model(db) is None:
        yield Finding("backends", "warning", "there is no default model", NO_MODEL_HINT)
    for backend in await backends.every(db):
        yield _backend(backend)


def _backend(backend: Backend) -> Finding:
    try:
        if backend.script:
            read_script(Path(backend.script))
        read_key(backend)
    except ProviderFault as fault:
        if backend.api_key_env and not os.environ.get(backend.api_key_env):
            message = f"{backend.name}: {backend.api_key_env} is not set here, though the workers may have it"
            return Finding("backends", "warning", message, how_to_supply(backend))
        return Finding("backends", "failed", fault.message, fault.hint)
    if backend.cooling_keys:
        return Finding(
            "backends", "warning", f"{backend.name} was refused, and is resting", "see why with `kj backend check`"
        )
    return Finding("backends", "ok", f"{backend.name} ({backend.kind})")


async def _servers(_home: Home, db: Database) -> Findings:
    for server in await kernel_servers.every(db):
        if server.state == "failing":
            cure = f"mend it in mcp.json, or try `kj server restart {server.name}`"
            yield Finding("servers", "failed", f"{server.name}: {server.error}", cure)
        else:
            yield Finding("servers", "ok", f"{server.name} is {server.state}")


async def _search(_home: Home, db: Database) -> Findings:
    status = await search.status(db, with_counts=False)
    if status.meaning == "failing":
        yield Finding("search", "warning", f"by meaning: {status.problem}", status.hint)
    else:
        yield Finding("search", "ok", f"by meaning: {status.meaning}")


async def _checkpoints(home: Home, db: Database) -> Findings:
    if complaint := settings.load(home).complaint():
        yield Finding("checkpoints", "failed", complaint.message, complaint.hint)
    kept, used, cached = settings.in_force(home), await checkpoints.usage(db), cache.bytes_used(home)
    message = (
        f"{used.changes:,} changes take {used.bytes / 2**20:,.1f} MiB, and are kept for {kept.keep_days} days; "
        f"the cache has {cached / 2**20:,.1f} of its {kept.cache_mib:,} MiB"
    )
    if cached > kept.cache_mib << 20:
        yield Finding("checkpoints", "warning", message, f"raise cache_mib in {settings.path(home)}")
    else:
        yield Finding("checkpoints", "ok", message)


async def _nodes(_home: Home, db: Database) -> Findings:
    for node in await nodes.every(db):
        if not node.is_up:
            cure = f"start it with `kj audio node`, or drop it with `kj audio forget {node.name}`"
            yield Finding("audio", "warning", f"node {node.name} is down", cure)
        for warning in node.warnings if node.is_up else ():
            yield Finding("audio", "warning", f"node {node.name}: {warning}", "see `kj audio devices`")


async def _disk(home: Home, _db: Database) -> Findings:
    folder = next(path for path in (home.path, *home.path.parents) if path.exists())
    if not os.access(folder, os.W_OK):
        raise KjError(f"{folder} cannot be written to", "set KJ_HOME to a folder of your own")
    free = shutil.disk_usage(folder).free
    message, cure = f"{free / 1024**3:.2f} GiB free in {folder}", "free some space there; `kj cas gc` may help"
    if free < _LEAST_FREE:
        yield Finding("disk", "failed" if free < _LEAST_FREE / 32 else "warning", message, cure)
    else:
        yield Finding("disk", "ok", message)


async def _rc(home: Home, _db: Database) -> Findings:
    if not home.rc.exists():
        yield Finding("rc", "warning", f"{home.rc} does not exist yet", "`kj up` makes it")
        return
    files = rc.survey(home.rc)
    for file in files:
        if file.problem:
            cure = "mend or remove it" + f", or `kj rc reseed {file.path}`" * (file.status != "local")
            yield Finding("rc", "failed", f"{file.path}: {file.problem}", cure)
    if missing := [file.path for file in files if file.status == "not installed"]:
        message = f"{len(missing)} shipped files are not installed, such as {missing[0]}"
        yield Finding("rc", "warning", message, "if you did not remove them, see `kj rc list` and `kj rc reseed PATH`")
    elif not any(file.problem for file in files):
        yield Finding("rc", "ok", f"{len(files)} files")


async def _policy(home: Home, _db: Database) -> Findings:
    yield Finding("policy", "ok", f"{len(load_policy(home))} rules")


async def _config(home: Home, _db: Database) -> Findings:
    for name, in_force in (("mcp.json", servers.load(home)), ("hooks.toml", hooks.load(home))):
        if complaint := in_force.complaint():
            yield Finding("config", "failed", complaint.message, complaint.hint or f"mend {name}")
        else:
            yield Finding("config", "ok", f"{name}: {len(in_force.entries)} entries")


async def _sandbox(home: Home, _db: Database) -> Findings:
    if complaint := sandbox_settings.load(home).complaint():
        yield Finding("sandbox", "failed", complaint.message, complaint.hint)
    try:
        limits = sandbox_settings.in_force(home)
        if has_proc(program := require_confinement("/usr", os.environ)):
            most = f"{limits.memory_mib:,} MiB and {limits.processes:,} processes"
            yield Finding("sandbox", "ok", f"{program}; each sandbox may use {most}")
        else:
            message = "it cannot mount a /proc here and goes without, which breaks ps, <(...) and /dev/stdout"
            yield Finding("sandbox", "warning", message, "in Docker, add --security-opt systempaths=unconfined")
    except KjError as error:
        yield Finding("sandbox", "warning", error.message, error.hint)


async def _ripgrep(_home: Home, _db: Database) -> Findings:
    if program := ripgrep_program.installed():
        yield Finding("ripgrep", "ok", program)
    else:
        message = "none is on PATH or has been fetched, so glob and grep are slow in large projects"
        yield Finding(
            "ripgrep", "warning", message, "install ripgrep, or let the next search fetch it from conda-forge"
        )


async def _audio(_home: Home, _db: Database) -> Findings:
    libraries = {
        "portaudio": ("a node cannot play through speakers", "libportaudio2"),
        "fluidsynth": ("only the built-in synth plays", "fluidsynth and a soundfont, such as timgm6mb-soundfont"),
    }
    for library, (loss, package) in libraries.items():
        if ctypes.util.find_library(library):
            yield Finding("audio", "ok", f"{library} is installed")
        else:
            yield Finding("audio", "warning", f"without {library}, {loss}", f"install {package}")
    if lack := lack_of_midi():
        yield Finding("audio", "warning", lack.message, lack.hint)
