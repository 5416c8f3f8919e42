import asyncio
import os
import sys

import msgspec

from kaijutsu import __version__, verbs
from kaijutsu.cli import console
from kaijutsu.types.errors import Exit, KjError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.parse import Help, Invocation, parse, split_json_flag

NOUNS = {
    "run": "kaijutsu.cli.run",
    "tour": "kaijutsu.cli.tour",
    "up": "kaijutsu.cli.lifecycle",
    "down": "kaijutsu.cli.lifecycle",
    "status": "kaijutsu.cli.lifecycle",
    "psql": "kaijutsu.cli.psql",
    **verbs.NOUNS,
}


def main() -> int:
    words, wants_json = split_json_flag(sys.argv[1:])
    console.prepare()
    try:
        parsed = Help(f"kj {__version__}") if words == ["--version"] else parse(NOUNS, words)
        if isinstance(parsed, Help):
            console.show(parsed.text)
        else:
            asyncio.run(_invoke(parsed, wants_json))
    except KjError as error:
        console.complain(error)
        return error.exit
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        console.complain(KjError(str(error), "check that file's permissions and the free space on its disk"))
        return Exit.FAILED
    return Exit.DONE


async def _invoke(invocation: Invocation, wants_json: bool) -> None:
    async with Caller(os.environ, console.notify, console.read_input, wants_json) as caller:
        result = await invocation.run(caller)
    if wants_json:
        sys.stdout.buffer.write(msgspec.json.encode(result) + b"\n")
        sys.stdout.flush()
    else:
        console.show(invocation.verb.show(result))
    if unfinished := invocation.verb.judge(result):
        raise unfinished
