"""Runs a check for a worker, which may lose it to another at any time."""

import asyncio
import logging
import os
import subprocess
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from typing import Any

from kaijutsu.host import bash, sandbox
from kaijutsu.host.environment import command_environment, system_program
from kaijutsu.host.output import Output
from kaijutsu.kernel.doorbell import POLL_SECONDS
from kaijutsu.types.checks import Command
from kaijutsu.types.errors import Code, Refusal, UsageError
from kaijutsu.types.text import storable, uncoloured
from kaijutsu.types.work import ProcessGroup
from kaijutsu.worker.stage import Stage
from kaijutsu.workflows.checks import protect

# Records the check's process, and returns whether the check is still this worker's.
Hold = Callable[[ProcessGroup | None], Awaitable[bool]]


class NoLongerOurs(Exception):
    pass


def require_readable(command: str) -> None:
    """Before any model is paid for work that could never pass."""
    if not command.strip():
        raise UsageError(
            "the check is empty", 'give a command that exits with 0 once the job is done: --check "make test"'
        )
    reading = [system_program("bash") or "bash", "-O", "extglob", "-n"]
    done = subprocess.run(reading, input=storable(command).encode(), capture_output=True, env={})
    if done.returncode:
        why = done.stderr.decode(errors="replace").strip().partition("\n")[0].partition(": ")[2]
        raise UsageError(f"the check cannot start, since bash cannot read it: {why}", "mend it, and try it in a shell")


def keep_in_step(stage: Stage, prefix: str, held: Mapping[str, Callable[[], Coroutine[Any, Any, None]]]) -> None:
    """Have a task running for each piece of work that this worker holds, and for no other."""
    wanted = {prefix + name: work for name, work in held.items()}
    # Found by name, since they go on when their chore is started afresh.
    running = {task.get_name(): task for task in stage.detached if task.get_name().startswith(prefix)}
    for name in running.keys() - wanted.keys():
        if not running[name].cancelling():
            running[name].cancel()
    for name, work in wanted.items():
        if name not in running and not stage.draining.is_set():
            stage.detach(work()).set_name(name)


async def require(hold: Hold, group: ProcessGroup | None = None) -> None:
    if not await hold(group):
        raise NoLongerOurs


async def prepare(stage: Stage, check: Command, hold: Hold, name: str) -> list[str]:
    """Returns a sentence on any protected files that were put back. What they held is set aside under `name`."""
    if check.stray:
        bash.end_stray(check.stray)
    if check.originals is None:
        return []
    await require(hold)
    return await protect.put_back(stage.db, check.cwd, check.originals, stage.home.path / "set-aside" / name)


async def run(
    stage: Stage, check: Command, hold: Hold, facts: dict[str, str], hear: Callable[[bytes], None] = lambda _: None
) -> tuple[int | None, str]:
    """Its exit code, which is None if it ran out of time or changed a protected file, and its output.

    That may be cut, but `hear` is given all of it as it comes.
    """
    environment = command_environment(os.environ, check.environment) | facts
    hidden = [*stage.home.private, *check.key_files]
    prefix = sandbox.command_prefix(check.cwd, environment, hidden, check.folders) if check.sandbox else []
    output = Output(lambda _: None)

    def write(chunk: bytes) -> None:
        output.write(chunk)
        hear(chunk)

    async with bash.standing_by(check.cwd, environment, prefix) as shell:
        await require(hold, shell.group)
        code = await shell.run(check.command, write, check.seconds)
    ending = f"stopped after {check.seconds} seconds" if code is None else f"exit code {code}"
    # The check runs the model's code, and a command that the model left running can still write there.
    if (
        code == 0
        and check.originals
        and (names := await asyncio.to_thread(protect.altered, check.cwd, check.originals))
    ):
        code, ending = None, f"exit code 0 does not count, since protected files changed while it ran: {names}"
    return code, f"{uncoloured(output.text()).rstrip()}\n[{ending}]".lstrip("\n")


async def record(log: logging.Logger, what: str, finish: Callable[[], Awaitable[None]]) -> None:
    """A result is tried until the kernel takes it."""
    while True:
        try:
            return await finish()
        except Refusal as refusal:
            if refusal.code != Code.LOCK_TIMEOUT:
                log.warning("could not record %s: %s", what, refusal)
            await asyncio.sleep(POLL_SECONDS)
