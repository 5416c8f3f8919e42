"""A command that outlives its call. It lasts as long as its worker, and its model is told when it ends."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager

from kaijutsu.host.bash import Bash
from kaijutsu.kernel import background
from kaijutsu.tools.tool import Begin, Result, Site
from kaijutsu.types.errors import KjError
from kaijutsu.types.work import RunStep

log = logging.getLogger(__name__)

_LONGEST_LOG = 64 * 1024 * 1024
_TOLD_BYTES = 2000


# Given a command's output, it returns what else the model should hear.
Notes = Callable[[str], list[str]]


def no_notes(_output: str) -> list[str]:
    return []


async def start(
    standing_by: AbstractAsyncContextManager[Bash],
    step: RunStep,
    site: Site,
    begin: Begin,
    seconds: float,
    notes_on: Notes = no_notes,
) -> Result:
    started = asyncio.Event()

    async def redeem(shell: Bash) -> None:
        await begin(shell.group)
        await background.start(site.db, step.ask, shell.group)
        started.set()

    job = site.detach(_run(standing_by, redeem, step, site, seconds, notes_on))
    starting = asyncio.create_task(started.wait())
    try:
        await asyncio.wait([job, starting], return_when=asyncio.FIRST_COMPLETED)
    finally:
        starting.cancel()
        if not started.is_set():
            job.cancel()
    if not started.is_set():
        job.result()
    told = f"Started job {step.block}. Use `kj job output . {step.block}` and `kj job stop . {step.block}`."
    return Result(_with_notes(told, notes_on))


def _with_notes(text: str, notes_on: Notes) -> str:
    return "\n".join([text.rstrip("\n"), *(f"[{note}]" for note in notes_on(text))])


async def _run(
    standing_by: AbstractAsyncContextManager[Bash],
    redeem: Callable[[Bash], Awaitable[None]],
    step: RunStep,
    site: Site,
    seconds: float,
    notes_on: Notes,
) -> None:
    path, tail, code = site.home.job_log(step.block), b"", None
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with path.open("wb", buffering=0) as file:

        def write(chunk: bytes) -> None:
            nonlocal tail
            tail = (tail + chunk)[-_TOLD_BYTES:]
            if file.tell() > _LONGEST_LOG:
                file.truncate(file.seek(0))
            file.write(chunk)
            for listener in site.listeners:
                listener(chunk)

        try:
            async with standing_by as shell:
                await redeem(shell)
                code = await shell.run(step.source, write, seconds)
        finally:
            ending = "was stopped" if code is None else f"exited with {code}"
            try:
                for conclude in site.job_endings:
                    await conclude()
                report = _with_notes(f"Job {step.block} {ending}.\n{tail.decode(errors='replace')}", notes_on)
                await background.finish(site.db, step.ask, code, report)
            except KjError as error:
                log.warning("the end of job %d was not recorded: %s", step.block, error)
