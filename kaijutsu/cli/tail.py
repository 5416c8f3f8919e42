import os
import shutil
import sys
from contextlib import aclosing
from typing import Annotated

from kaijutsu.types.records import Change
from kaijutsu.verbs import context as context_verbs
from kaijutsu.verbs import recent as recent_verbs
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, ContextRef, Effect, Side, verb
from kaijutsu.verbs.dispatch import as_json
from kaijutsu.verbs.recent import Recent

# In a pipe nothing is wrapped, so that grep finds whole lines.
_UNWRAPPED = 50_000


@verb("tail", Effect.READ, side=Side.CALLER, show=lambda _: "")
async def tail(
    caller: Caller,
    context: ContextRef = ".",
    *,
    last: Annotated[int, Arg("how many blocks to begin with", "N", most=1_000_000, also=("-n", "--limit"))] = 20,
    follow: Annotated[bool, Arg("go on printing as it grows, until Ctrl+C", also=("-f",))] = False,
    whole: Annotated[bool, Arg("shorten no thought or output, as in a pipe")] = False,
) -> Recent:
    """Print the end of a context as a transcript.

    With -f and --json, it prints a line for the last blocks, and then one for each change.
    """
    client = await caller.client()
    info = await client.call(context_verbs.info, context)
    if caller.wants_json:
        recent = await client.call(recent_verbs.recent, info.id, last=last)
        if follow:
            _print_json(recent)
            async with client.attached("tail", info.id), aclosing(client.follow(info.id, recent.version)) as changes:
                async for change in changes:
                    _print_json(change)
        return recent

    # Imported late, since listing the verbs imports this module.
    from kaijutsu.seats.terminal.ink import ansi
    from kaijutsu.seats.terminal.scroll import Scroll
    from kaijutsu.seats.terminal.visit import Visit

    is_terminal = sys.stdout.isatty()

    def width() -> int:
        return shutil.get_terminal_size().columns - 1 if is_terminal else _UNWRAPPED

    def show(change: Change | None = None) -> None:
        # Nothing settles in the middle of a line.
        if change is None or change.status or "\n" in (change.text or "\n"):
            styled = is_terminal and os.environ.get("TERM") != "dumb"
            print(ansi(visit.scroll.take(is_last=not follow), styled), end="", flush=True)

    # With no name of its own, it signs every prompt.
    visit = Visit(client, info, Scroll("", width, whole or not is_terminal))
    recent = await visit.catch_up(last, says_more=False)
    show()
    if follow:
        async with client.attached("tail", info.id):
            await visit.follow(show)
    return recent


def _print_json(value: object) -> None:
    print(as_json(value).text, end="", flush=True)
