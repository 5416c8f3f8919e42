"""Finds the tool behind a name. Whether a context may use it is for the gate to say."""

from collections.abc import Sequence

from kaijutsu.conversation.aliases import tool_meant
from kaijutsu.kernel import servers
from kaijutsu.kernel.database import Database
from kaijutsu.tools import TOOLS, commands, external
from kaijutsu.tools.broker import Broker
from kaijutsu.tools.tool import Tool
from kaijutsu.types.servers import ServerTool
from kaijutsu.types.work import RunStep

_BUILT_IN = TOOLS | {external.SEARCH.definition.name: external.SEARCH}


async def named(db: Database, broker: Broker, name: str) -> Tool | None:
    """Raises ValueError for another program's name of a built-in tool, with the name that it has here."""
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    offered = await servers.tool(db, name)
    if offered is None and (meant := tool_meant(name)):
        raise ValueError(f"there is no tool named {name!r}; use {meant}")
    return external.served(offered, broker) if offered else None


def allowed(broker: Broker, step: RunStep, wrappers: Sequence[commands.ShellWrapper] = ()) -> Tool:
    """An allowed call runs from what its ask holds, whatever its server has listed since."""
    if step.tool == "shell":
        return commands.wrapped_shell(wrappers)
    return _BUILT_IN.get(step.tool) or external.served(
        ServerTool(step.tool, step.options["server"], step.options["tool"], "unknown", "", {}, "peer" in step.options),
        broker,
    )
