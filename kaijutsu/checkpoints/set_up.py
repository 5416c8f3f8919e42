"""Runs the command that checkpoints.toml gives for a project, in a new copy of it."""

import asyncio
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from kaijutsu.checkpoints.cache import project_of
from kaijutsu.checkpoints.settings import Settings
from kaijutsu.cluster.home import expanded
from kaijutsu.host import bash, sandbox
from kaijutsu.host.environment import command_environment
from kaijutsu.host.output import Output
from kaijutsu.types.errors import KjError

SECONDS = 600
_LINES_TOLD = 20


def command_for(settings: Settings, folder: Path) -> str | None:
    project = project_of(str(folder))
    return next((run for named, run in settings.setup.items() if os.path.realpath(expanded(named)) == project), None)


async def run(command: str, folder: Path, toolchain: Mapping[str, str], hidden: Collection[str] | None) -> None:
    """With `hidden`, it runs in the sandbox, which does not show those paths."""
    environment = command_environment(os.environ, toolchain)
    way_out = "no fork was made; --no-setup leaves the command out"
    prefix: list[str] = []
    if hidden is not None:
        try:
            prefix = await asyncio.to_thread(sandbox.command_prefix, str(folder), environment, list(hidden), {})
        except KjError as error:
            raise KjError(f"the set-up command must be confined for this fork, but {error.message}", way_out) from error
    output = Output(lambda _: None)
    async with bash.standing_by(str(folder), environment, prefix) as shell:
        code = await shell.run(command, output.write, SECONDS)
    if code != 0:
        ending = f"was stopped after {SECONDS} seconds" if code is None else f"exited with {code}"
        where = " in the sandbox, which has no network" if prefix else ""
        last = output.text().splitlines()[-_LINES_TOLD:]
        raise KjError("\n".join([f"the set-up command `{command}` {ending}{where}", *last]), way_out)
