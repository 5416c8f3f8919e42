from contextlib import AsyncExitStack
from typing import Any

from kaijutsu.host import bash, sandbox
from kaijutsu.host.output import Output
from kaijutsu.tools.tool import Begin, Intent, Result, Site, Tool
from kaijutsu.types.errors import KjError
from kaijutsu.types.messages import ToolDefinition
from kaijutsu.types.plans import Plan
from kaijutsu.types.work import RunStep
from kaijutsu.verbs.planner import plan_command

LIMIT_SECONDS = 30 * 60

_DEFINITION = ToolDefinition(
    "shell",
    "Run a bash command in the project's folder and get its output. Each call is a new shell with no input. "
    "Long output is cut to its start and end. Plain reads inside the project run at once; anything else may wait "
    "for a reviewer.",
    {
        "type": "object",
        "properties": {
            "command": {"type": "string"},
            "outside_sandbox": {
                "type": "boolean",
                "description": "Ask to run unconfined, if a sandbox kept it from the network or a path that it needs.",
            },
        },
        "required": ["command"],
    },
)


def _intent(arguments: dict[str, Any]) -> Intent:
    command, outside = arguments.get("command"), arguments.get("outside_sandbox")
    if not isinstance(command, str) or not command.strip():
        raise ValueError('it needs "command", a string that is not empty')
    if not isinstance(outside, bool | None):
        raise ValueError('"outside_sandbox" is true or false')
    return Intent(command, {"outside_sandbox": True} if outside else {})


def _plan(intent: Intent, site: Site) -> Plan:
    if site.is_sandboxed and not intent.options.get("outside_sandbox"):
        sandbox.require_confinement(site.cwd, site.environment)
    return plan_command(site.home, intent.source, site.cwd, site.environment)


async def _run(step: RunStep, site: Site, begin: Begin) -> Result:
    environment = {name: value for name, value in (site.environment | step.variables).items() if value is not None}
    async with AsyncExitStack() as stack:
        try:
            hidden = [*site.home.private, *step.key_files]
            prefix = sandbox.command_prefix(site.cwd, environment, hidden) if site.is_sandboxed else []
            shell = await stack.enter_async_context(bash.standing_by(site.cwd, environment, prefix))
        except (OSError, KjError) as error:
            await begin(None)
            return Result(f"[Nothing ran: bash could not start: {error}]", None)
        output = Output(await begin(shell.group))
        code = await shell.run(step.source, output.write, LIMIT_SECONDS)
    text = output.text()
    if code != 0:
        ending = f"Stopped after {LIMIT_SECONDS} seconds" if code is None else f"Exit code {code}"
        where = ", in a sandbox with no network and only this folder writable" if site.is_sandboxed else ""
        text += ("\n" if text and not text.endswith("\n") else "") + f"[{ending}{where}]"
    return Result(text, code)


TOOL = Tool(_DEFINITION, _intent, _plan, _run)
