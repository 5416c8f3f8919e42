"""`kj evidence`: commands on record. A model's `evidence log` is run by `commands/log.py` instead."""

import asyncio
import os
import shlex
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct

from kaijutsu.cluster.home import expanded
from kaijutsu.host import bash
from kaijutsu.host.meter import Meter
from kaijutsu.host.output import Output
from kaijutsu.kernel import contexts, evidence, metrics
from kaijutsu.kernel.database import Database
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import Code, Exit, KjError, Refusal, UsageError
from kaijutsu.types.metrics import Point
from kaijutsu.types.text import storable, uncoloured
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, Arg, Effect, Side, Unfinished, verb
from kaijutsu.verbs.display import table
from kaijutsu.workflows import git
from kaijutsu.workflows.proof import records
from kaijutsu.workflows.proof.folder import write_folder
from kaijutsu.workflows.proof.records import Evidence, Name, Where
from kaijutsu.workflows.proof.transcript import Transcript

_RENEWAL_SECONDS = 10


class Begin(Struct, tag="begin"):
    context: str
    name: str
    command: str
    commit: str | None = None
    is_dirty: bool | None = None
    # Whether the context is the folder's own, which is made when it is first needed.
    makes_context: bool = False


class Measure(Struct, tag="measure"):
    log: Annotated[int, msgspec.Meta(ge=0, le=LARGEST_ID)]
    points: list[Point]


class Renew(Struct, tag="renew"):
    log: Annotated[int, msgspec.Meta(ge=0, le=LARGEST_ID)]


class End(Struct, tag="end"):
    log: Annotated[int, msgspec.Meta(ge=0, le=LARGEST_ID)]
    exit_code: Annotated[int, msgspec.Meta(ge=0, le=255)] | None
    hash: str
    excerpt: str


class Exported(Struct, frozen=True):
    folder: str


def _judge(piece: Evidence) -> Unfinished | None:
    if piece.exit_code == 0:
        return None
    return Unfinished(Exit.FAILED, f"{piece.name} did not succeed: {piece.outcome}", "that is on record; run it again")


@verb("evidence log", Effect.WRITE, side=Side.CALLER, show=lambda _: "", judge=_judge)
async def log(
    caller: Caller,
    name: Name,
    command: Annotated[Sequence[str], Arg("after --, a program and its arguments", "CMD")],
    *,
    context: Where = None,
    timeout: Annotated[int | None, Arg("stop it after this long", "SECONDS", least=1)] = None,
) -> Evidence:
    """Run a command, and record its output and exit code with the commit that it ran at.

    Lines like {"step": 1, "metrics": {"loss": 0.5}} become a live chart. A model gives this verb to its kj tool, not
    to its shell, and the command then passes the gate as any other.
    """
    client, folder, source = await caller.client(), caller.folder(), shlex.join(command)

    async def tell(event: Begin | Measure | Renew | End) -> Evidence:
        return await client.call(report, msgspec.json.encode(event).decode())

    async def renew() -> None:
        while True:
            await asyncio.sleep(_RENEWAL_SECONDS)
            # The command goes on without the kernel, and its end says if that is still away.
            with suppress(KjError):
                await tell(Renew(begun.id))

    named, standing = records.named_context(caller, context), await asyncio.to_thread(git.standing, folder)
    where = storable(named or records.folders_context(caller))
    begun = await tell(Begin(where, storable(name), storable(source), *standing, makes_context=not named))
    await tell(Renew(begun.id))
    meter, excerpt, code = Meter(lambda points: tell(Measure(begun.id, points))), Output(lambda _: None), None
    shown = (sys.stderr if caller.wants_json else sys.stdout).buffer
    stop = asyncio.Event()
    with Transcript() as whole, nullcontext() if caller.is_aside else _signals_setting(stop):

        def write(chunk: bytes) -> None:
            whole.write(chunk)
            excerpt.write(chunk)
            meter.hear(chunk)
            with suppress(OSError):  # The reader or the terminal has gone.
                shown.write(chunk)
                shown.flush()

        async def run() -> None:
            nonlocal code
            async with bash.standing_by(folder, {"PYTHONUNBUFFERED": "1", **os.environ}) as shell:
                code = await shell.run(storable(source), write, timeout or float("inf"))

        tasks: list[asyncio.Task[object]] = [asyncio.create_task(each) for each in (run(), renew(), stop.wait())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await meter.finish()
            stored = await client.put(whole.reader(), "text/plain")
            ended = await tell(End(begun.id, code, stored.hash, storable(uncoloured(excerpt.text()))))
    if meter.problem:
        caller.notify(f"Some metrics were not kept: {meter.problem}")
    caller.notify(f"Recorded {name} in {ended.context}: {ended.outcome}.")
    return ended


@contextmanager
def _signals_setting(stop: asyncio.Event) -> Iterator[None]:
    """A closed terminal or a `kill` would end this process before the log. Under nohup, SIGHUP stays ignored."""
    loop = asyncio.get_running_loop()
    endings = (signal.SIGHUP, signal.SIGTERM, signal.SIGQUIT)
    fatal = [number for number in endings if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        loop.add_signal_handler(number, stop.set)
    try:
        yield
    finally:
        for number in fatal:
            loop.remove_signal_handler(number)


@verb("evidence report", Effect.WRITE)
async def report(caller: Caller, event: Annotated[str, Arg('JSON; "-" reads it', reads_input=True)]) -> Evidence:
    """Begin, measure, renew or end a log. This is how `kj evidence log` tells the kernel, and no model may use it."""
    try:
        given = msgspec.json.decode(storable(event), type=Begin | Measure | Renew | End)
    except msgspec.DecodeError as error:
        raise UsageError(f"that is not an event of a log: {error}", "use `kj evidence log`") from error
    db = await caller.db()
    if isinstance(given, Begin):
        id = await db.atomically(partial(_begin, caller, given))
    elif isinstance(given, Measure):
        await metrics.measure_log(db, id := given.log, given.points)
    elif isinstance(given, Renew):
        await evidence.renew_log(db, id := given.log)
    else:
        await evidence.end_log(db, id := given.log, given.exit_code, given.hash, given.excerpt)
    return (await evidence.read(db, id=id))[0]


async def _begin(caller: Caller, given: Begin, db: Database) -> int:
    if given.makes_context:
        await records.make_folders_context(caller, db, given.context)
    return await evidence.begin_log(db, given.context, given.name, given.command, given.commit, given.is_dirty)


def _table(pieces: list[Evidence]) -> Table:
    rows = [(p.context, p.name, p.outcome, p.performer, p.commit and p.commit[:12], p.started_at) for p in pieces]
    return table(["context", "name", "outcome", "by", "commit", "started"], rows, "`kj evidence log` records some.")


@verb("evidence list", Effect.READ, show=_table)
async def list_evidence(
    caller: Caller, context: Annotated[str | None, Arg("only this context's", "CONTEXT", is_context=True)] = None
) -> list[Evidence]:
    """List the evidence, oldest first. With --json, this is the manifest."""
    db = await caller.db()
    return await evidence.read(db, context_id=None if context is None else (await contexts.find(db, context)).id)


@verb("evidence export", Effect.READ, side=Side.CALLER, show=lambda done: f"wrote {done.folder}/README.md")
async def export(
    caller: Caller, folder: Annotated[str, Arg("a new or empty folder", "DIR")] = "evidence", *, context: Where = None
) -> Exported:
    """Write a context's evidence to a folder, with Markdown that is ready for a pull request."""
    client, target = await caller.client(), expanded(folder).absolute()
    if target.is_file() or (target.exists() and any(target.iterdir())):
        raise KjError(f"{folder} is {'a file' if target.is_file() else 'not empty'}", "name a new or empty folder")
    named = records.named_context(caller, context)
    try:
        pieces = await client.call(list_evidence, named or records.folders_context(caller))
    except Refusal as refusal:
        if named or refusal.code != Code.NO_SUCH_CONTEXT:
            raise
        pieces = []
    if not pieces:
        hint = "record some with `kj evidence log`; or see `kj evidence list`, and choose with --context"
        raise KjError(f"{named or 'this folder'} has no evidence", hint)
    target.parent.mkdir(parents=True, exist_ok=True)
    # Whole or not at all.
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        await write_folder(client, pieces, draft)
        draft.replace(target)
    return Exported(storable(str(target)))
