"""Runs one step of a context's rc. A file that fails leaves an error block, and the rest still run."""

import asyncio
import itertools
import secrets
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path

from kaijutsu.cluster import rc
from kaijutsu.cluster.home import Home
from kaijutsu.gate.rc_sql import check_rc_sql
from kaijutsu.host import bash, briefing
from kaijutsu.host.output import Output
from kaijutsu.kernel.work import Holder, is_beyond_us
from kaijutsu.types.errors import KjError
from kaijutsu.types.guides import Briefing
from kaijutsu.types.work import RcJob
from kaijutsu.worker.desk import Desk

LIMIT_SECONDS = 30
_SHOWN_CHARACTERS = 2000


async def run_rc(home: Home, holder: Holder, job: RcJob) -> None:
    # No model plays an outside agent's context, so it has no instructions to lose, and no folder ships for it.
    if job.step == "create" and job.context.type != "mcp" and not (home.rc / job.context.type).is_dir():
        # Failing the job, instead of finishing it with no files, keeps the instructions that it already has.
        raise KjError(f"there is no rc folder {home.rc / job.context.type}", "restore it, then `kj context rebind`")
    files = [file for file in rc.files(home.rc / job.context.type / job.step) if file.name not in job.done]
    early = _brief_early(home, job, files)
    try:
        for ending, alike in itertools.groupby(files, lambda file: file.suffix.lower()):
            run = list(alike)
            is_last = run[-1] == files[-1]
            if ending in (".md", ".sql") and await _run_together(holder, job, run, is_last):
                if is_last:
                    return
                continue
            for file in run:
                await _run_alone(home, holder, job, file, early.get(file))
    finally:
        for gathering in early.values():
            gathering.cancel()
    await holder.finish_rc()


def _brief_early(home: Home, job: RcJob, files: list[Path]) -> dict[Path, asyncio.Task[Briefing]]:
    """Every coder's first request waits for git here. Only an earlier script could change what it finds."""
    script = next((file for file in files if file.suffix.lower() == ".sh"), None)
    with suppress(KjError):
        if script and _is_briefing(rc.read(script)):
            return {script: asyncio.create_task(asyncio.to_thread(briefing.gather, home, job.context.cwd))}
    return {}


def _is_briefing(script: str) -> bool:
    """Bash and kj would take far longer than the work does, so the worker does it itself."""
    return rc.commands(script) == [briefing.COMMAND]


async def _run_together(holder: Holder, job: RcJob, files: list[Path], is_last: bool) -> bool:
    """Neighbours of one kind share a commit. False if any is at fault, and then none has taken effect."""
    try:
        texts = {file.name: rc.read(file) for file in files}
        if files[0].suffix.lower() == ".md":
            await holder.finish_rc_instructions({name: text.strip() for name, text in texts.items()}, is_last)
        elif all(map(check_rc_sql, texts.values())):
            await holder.run_rc_sql_files(job.context, texts, LIMIT_SECONDS, is_last)
        else:
            return False
    except KjError as error:
        if is_beyond_us(error):
            raise
        return False
    return True


async def _run_alone(home: Home, holder: Holder, job: RcJob, file: Path, early: Awaitable[Briefing] | None) -> None:
    try:
        text, ending = rc.read(file), file.suffix.lower()
        if ending == ".md":
            await holder.finish_rc_file(file.name, instruction=text.strip())
        elif ending == ".sql" and check_rc_sql(text):
            await holder.run_rc_sql(job.context, file.name, text, LIMIT_SECONDS)
        elif ending == ".sh" and _is_briefing(text):
            gathering = early or asyncio.to_thread(briefing.gather, home, job.context.cwd)
            await holder.finish_rc_guides(file.name, await gathering)
        else:
            if ending == ".sh":
                await _run_script(home, job, text, file.parent)
            await holder.finish_rc_file(file.name)
    except KjError as error:
        if is_beyond_us(error):
            raise
        await holder.finish_rc_file(file.name, error=error.message + (f" ({error.hint})" if error.hint else ""))


async def _run_script(home: Home, job: RcJob, script: str, own_folder: Path) -> None:
    output, desk = Output(lambda _: None), Desk(home, job.context, f"rc {secrets.token_hex()}")
    facts = {"KJ_STEP": job.step, "KJ_TYPE": job.context.type}
    try:
        async with (
            desk.serving(),
            bash.standing_by(job.context.cwd or str(own_folder), desk.environment | facts) as shell,
        ):
            code = await shell.run(script, output.write, LIMIT_SECONDS)
    except OSError as error:
        raise KjError(f"bash could not start: {error.filename}: {error.strerror}") from error
    if code != 0:
        ending = f"it was stopped after {LIMIT_SECONDS} seconds" if code is None else f"it exited with {code}"
        raise KjError(f"{ending}\n{output.text()[-_SHOWN_CHARACTERS:]}".strip())
