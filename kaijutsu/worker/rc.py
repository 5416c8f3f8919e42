"""Runs one step of a context's rc. A file that fails leaves an error block, and the rest still run."""

import asyncio
import secrets
from pathlib import Path

from kaijutsu.cluster import rc
from kaijutsu.cluster.home import Home
from kaijutsu.gate.rc_sql import check_rc_sql
from kaijutsu.host import bash, briefing
from kaijutsu.host.output import Output
from kaijutsu.kernel.work import Holder, is_beyond_us
from kaijutsu.types.errors import KjError
from kaijutsu.types.work import RcJob
from kaijutsu.worker.desk import Desk

LIMIT_SECONDS = 30
_SHOWN_CHARACTERS = 2000


async def run_rc(home: Home, holder: Holder, job: RcJob) -> None:
    if job.step == "create" and not (home.rc / job.context.type).is_dir():
        # Failing the job, instead of finishing it with no files, keeps the instructions that it already has.
        raise KjError(f"there is no rc folder {home.rc / job.context.type}", "restore it, then `kj context rebind`")
    for file in rc.files(home.rc / job.context.type / job.step):
        if file.name in job.done:
            continue
        try:
            await _run_file(home, holder, job, file)
        except KjError as error:
            if is_beyond_us(error):
                raise
            await holder.finish_rc_file(file.name, error=error.message + (f" ({error.hint})" if error.hint else ""))
    await holder.finish_rc()


async def _run_file(home: Home, holder: Holder, job: RcJob, file: Path) -> None:
    text, ending = rc.read(file), file.suffix.lower()
    if ending == ".md":
        await holder.finish_rc_file(file.name, instruction=text.strip())
    elif ending == ".sql" and check_rc_sql(text):
        await holder.run_rc_sql(job.context, file.name, text, LIMIT_SECONDS)
    elif ending == ".sh" and rc.commands(text) == [briefing.COMMAND]:
        # Every coder's first request waits for this, and bash and kj would take far longer than the work does.
        await holder.finish_rc_guides(file.name, await asyncio.to_thread(briefing.gather, home, job.context.cwd))
    else:
        if ending == ".sh":
            await _run_script(home, job, text, file.parent)
        await holder.finish_rc_file(file.name)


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
