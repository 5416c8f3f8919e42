"""A model's `kj evidence desktop launch`: a background shell call that is given the desktop's display."""

import shlex
from typing import Any

from msgspec.structs import replace

from kaijutsu.kernel.database import Database
from kaijutsu.tools.commands import Run, ShellWrapper
from kaijutsu.tools.tool import Begin, Result, Show, Site
from kaijutsu.types.work import PlannedChanges, ProcessGroup, RunStep
from kaijutsu.workflows import desktop
from kaijutsu.workflows.proof.screen import LONGEST_SECONDS

VERB = "evidence desktop launch"


def call(given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    command = f"# on the desktop {given['name']!r}\n{shlex.join(given['command'])}"
    # No display can be reached from a sandbox, and leaving one always asks.
    shell = {"command": command, "background": True, "outside_sandbox": True, "timeout": LONGEST_SECONDS}
    return shell, {"desktop": given["name"], "launches": shlex.join(given["command"])}


async def around(run: Run, step: RunStep, site: Site, begin: Begin) -> Result:
    if (name := step.options.get("desktop")) is None:
        return await run(step, site, begin)
    async with Database(site.db.url, acting=site.setting) as db:
        screen = await desktop.live_screen(db, name)

        async def begin_launch(process: ProcessGroup | None = None, change: PlannedChanges | None = None) -> Show:
            show = await begin(process, change)
            await desktop.note(db, name, "launch", step.options["launches"], process)
            return show

        step = replace(step, options=step.options | {"timeout": screen.seconds_left})
        return await run(step, replace(site, environment=site.environment | screen.variables), begin_launch)


WRAPPER = ShellWrapper(VERB, call, "desktop", around)
