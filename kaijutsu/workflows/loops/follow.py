"""Tells a person at a terminal how a loop is going."""

import asyncio
import textwrap
from collections.abc import Callable

from kaijutsu.client.base import Client
from kaijutsu.types.errors import Unreachable
from kaijutsu.types.loops import Pass, Progress
from kaijutsu.types.text import one_line
from kaijutsu.verbs import ledger as ledger_verbs
from kaijutsu.verbs import stakes
from kaijutsu.verbs.ledger import consequences
from kaijutsu.workflows.loop import verdict

_POLL_SECONDS = 0.5
_OUTPUT_LINES = 6


async def follow(client: Client, loop_id: str, say: Callable[[str], None]) -> Progress:
    """Returns once the loop has ended. It waits out a kernel that is restarting."""
    told: dict[int, Pass] = {}
    is_lost = False
    while True:
        try:
            progress = await client.run(Progress, "loop", "show", loop_id)
            for made in progress.passes:
                if made != told.get(made.number):
                    for line in await _news(client, progress, made, made.number not in told):
                        say(line)
                    told[made.number] = made
            if progress.loop.ended_at:
                return progress
            is_lost = False
        except Unreachable as error:
            if not is_lost:
                say(f"Waiting for the kernel: {error.message}")
            is_lost = True
        await asyncio.sleep(_POLL_SECONDS)


async def _news(client: Client, progress: Progress, made: Pass, is_new: bool) -> list[str]:
    title = one_line(progress.tasks[made.task - 1].title, 100)
    lines = [f"pass {made.number}, task {made.task} of {progress.loop.tasks}: {title}"] * is_new
    if made.state == "asking" and made.ask_id:
        ask = await client.call(ledger_verbs.show, made.ask_id)
        lines += [f"  waiting for {ask.reviewer} to approve:", textwrap.indent(stakes.plain(ask), "    ")]
        lines += [f"    {line}" for line in consequences(ask)]
        lines.append(f"  answer in the console, or with `kj ledger allow {ask.short_id}` or `kj ledger deny`")
    elif made.state not in ("working", "checking"):
        lines.append(f"  {verdict(made, progress.loop.commits)}")
    if made.state == "failed":
        lines += [f"    {line}" for line in (made.output or "").splitlines()[-_OUTPUT_LINES:]]
    return lines
