"""A model's `kj evidence log`: a shell call whose output is kept, and whose facts come from the ledger."""

import asyncio
import shlex
from typing import Any

from msgspec.structs import replace

from kaijutsu.kernel import evidence, objects
from kaijutsu.tools.commands import Run, ShellWrapper
from kaijutsu.tools.tool import Begin, Result, Show, Site
from kaijutsu.types.errors import KjError
from kaijutsu.types.work import PlannedChanges, ProcessGroup, RunStep
from kaijutsu.workflows import git
from kaijutsu.workflows.proof.transcript import Transcript

VERB = "evidence log"


def call(given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    if given["context"] not in (None, "."):
        raise ValueError("your evidence goes to your own context; leave out --context")
    return {"command": shlex.join(given["command"]), "timeout": given["timeout"]}, {"evidence": given["name"]}


async def around(run: Run, step: RunStep, site: Site, begin: Begin) -> Result:
    if (name := step.options.get("evidence")) is None:
        return await run(step, site, begin)
    standing, log = await asyncio.to_thread(git.standing, site.cwd), None

    async def begin_log(process: ProcessGroup | None = None, change: PlannedChanges | None = None) -> Show:
        nonlocal log
        show = await begin(process, change)
        log = await evidence.begin_gated_log(site.db, step.ask, name, *standing)
        return show

    with Transcript() as whole:
        result = await run(step, replace(site, listeners=(*site.listeners, whole.write)), begin_log)
        try:
            stored = await objects.put(site.db, whole.reader(), "text/plain")
            await evidence.end_gated_log(site.db, log, result.exit_code, stored.hash)
            # Naming the hash keeps the output from being collected.
            said = f"Kept as the evidence {name}: /v/cas/{stored.hash}"
        except KjError as error:
            # The command cannot be run again, so its result must not be lost with the copy.
            said = f"It could not be kept as evidence: {error.message}"
    return replace(result, output=f"{result.output.rstrip()}\n[{said}]".lstrip("\n"))


WRAPPER = ShellWrapper(VERB, call, "evidence", around)
