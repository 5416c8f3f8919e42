from contextlib import AsyncExitStack
from typing import Any

from kaijutsu.host import bash
from kaijutsu.host.output import Output
from kaijutsu.tools.tool import Begin, Result, Tool
from kaijutsu.types.messages import ToolDefinition
from kaijutsu.types.work import RunStep

LIMIT_SECONDS = 30 * 60

_DEFINITION = ToolDefinition(
    "shell",
    "Run a bash command in the project's folder and get its output. Each call is a new shell with no input. "
    "Long output is cut to its start and end.",
    {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
)


def _source(arguments: dict[str, Any]) -> str:
    command = arguments.get("command")
    if not isinstance(command, str) or not command.strip():
        raise ValueError('it needs "command", a string that is not empty')
    return command


async def _run(step: RunStep, environment: dict[str, str], begin: Begin) -> Result:
    async with AsyncExitStack() as stack:
        try:
            shell = await stack.enter_async_context(bash.standing_by(step.cwd, environment))
        except OSError as error:
            await begin(None)
            return Result(f"[Nothing ran: bash could not start: {error.filename}: {error.strerror}]", None)
        output = Output(await begin(shell.group))
        code = await shell.run(step.source, output.write, LIMIT_SECONDS)
    text = output.text()
    if code != 0:
        ending = f"Stopped after {LIMIT_SECONDS} seconds" if code is None else f"Exit code {code}"
        text += ("\n" if text and not text.endswith("\n") else "") + f"[{ending}]"
    return Result(text, code)


TOOL = Tool(_DEFINITION, _source, _run)
