import asyncio
import os
import sys
from pathlib import Path

from kaijutsu import __version__, verbs
from kaijutsu.cli import console
from kaijutsu.client import socket
from kaijutsu.cluster.home import Home
from kaijutsu.types.calls import Answer, Call
from kaijutsu.types.errors import Exit, KjError
from kaijutsu.types.text import storable
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.dispatch import as_json, dispatch, failure, needs_own_machine, refusal_of, wants_input
from kaijutsu.verbs.nouns import nouns_in
from kaijutsu.verbs.parse import take_flag, take_presets

NOUNS = nouns_in("kaijutsu.cli", __file__, verbs.NOUNS)


def main() -> int:
    console.prepare()
    try:
        answer = _answer(sys.argv[1:])
        console.show(answer.display)
    except KjError as error:
        answer = Answer(failure=failure(error))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        answer = Answer(failure=failure(refusal_of(error)))
    if answer.failure is None:
        return Exit.DONE
    console.complain(answer.failure)
    return answer.failure.exit


def _answer(argv: list[str]) -> Answer:
    words, wants_json = take_flag(argv, "--json")
    if words == ["--version"]:
        return Answer(as_json({"version": __version__}) if wants_json else f"kj {__version__}")
    if (path := os.environ.get(socket.VARIABLE)) and not _is_program(words):
        if words and words[0] in NOUNS.keys() - verbs.NOUNS.keys():
            raise needs_own_machine(words[0])
        piped = storable(console.read_input()) if wants_input(words) else ""
        answer = socket.ask(path, Call([storable(word) for word in argv], storable(str(Path.cwd())), piped))
    else:
        answer = asyncio.run(_answer_here(["chat"] if not argv and console.is_interactive() else words, wants_json))
    for notice in answer.notices:
        console.notify(notice)
    return answer


def _is_program(words: list[str]) -> bool:
    """A preset is kept in the kernel, which a model's command reaches only through its worker."""
    return bool(words) and words[0] in verbs.PROGRAMS and not take_presets(words)[1]


async def _answer_here(words: list[str], wants_json: bool) -> Answer:
    home = Home.from_environment(os.environ)
    async with Caller(home, NOUNS, os.environ, console.notify, console.read_input, wants_json=wants_json) as caller:
        answer = await dispatch(words, caller)
        if answer.media:
            if sys.stdout.isatty():
                raise KjError("stored bytes are not written to a terminal", "send them to a file, or use --json")
            await (await caller.client()).get(answer.media, sys.stdout.buffer.write)
        return answer
