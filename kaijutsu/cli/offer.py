"""The one question about the sandbox, before the first context in a folder."""

import os
import shlex
import shutil
import sys
import textwrap

from kaijutsu.seats.keyboard import Keyboard
from kaijutsu.types.text import one_line
from kaijutsu.types.trust import Standing
from kaijutsu.verbs import trust
from kaijutsu.verbs.caller import Caller

_ANSWERS = {"y": True, "yes": True, "n": False, "no": False}


async def offer_sandbox(caller: Caller, cwd: str) -> None:
    """Asks only a person at a terminal, about a folder that has no answer and could be trusted."""
    if caller.wants_json or caller.is_aside or not _is_attended():
        return
    client = await caller.client()
    standing = await client.call(trust.answer, cwd, show=True)
    if not isinstance(standing, Standing) or standing.question is None:
        return

    is_trusted = await _ask(caller, standing.question)
    if is_trusted is None:
        caller.notify("Nothing is remembered, and this context asks before risky commands.")
        return
    await client.call(trust.answer, standing.folder, decline=not is_trusted)
    caller.notify(f"Remembered. To change that: kj trust {'--withdraw ' * is_trusted}{shlex.quote(standing.folder)}")


def _is_attended() -> bool:
    if not (os.isatty(0) and sys.stderr.isatty()):
        return False
    try:
        # A background job that reads its terminal is suspended.
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return True  # It is not the controlling terminal, so there is no job control.


async def _ask(caller: Caller, question: str) -> bool | None:
    """Only a whole line, typed after the question, answers it. None is the end of input."""
    keyboard = Keyboard(0)
    earlier = keyboard.typed_ahead()
    if earlier.strip():
        caller.notify(f'\n"{one_line(earlier, 1000)}" was typed before the question, so it answers nothing.')
    width = min(shutil.get_terminal_size().columns, 100)
    caller.notify(textwrap.fill(question, width, break_long_words=False, break_on_hyphens=False))

    # What comes next finishes a line that was begun earlier: "read", then "y".
    begun = earlier.rpartition("\n")[2].strip()
    while (line := await keyboard.read_on("Trust it? [y]es, [n]o: ")).endswith("\n"):
        # The rest of a paste belongs to its first line, which is then no answer by itself.
        rest = keyboard.typed_ahead()
        if not begun and (answer := _ANSWERS.get((line + rest).strip().lower())) is not None:
            return answer
        begun = rest.rpartition("\n")[2].strip()
        caller.notify("Answer with y or n alone.")
    return None
