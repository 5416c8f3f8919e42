from typing import Annotated

from kaijutsu.client.races import first_of
from kaijutsu.seats.mcp.line import Line
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, NoSandbox, Sandbox, Side, verb


@verb("mcp", Effect.WRITE, side=Side.CALLER, show=lambda _: "")
async def mcp(
    caller: Caller,
    *,
    character: Annotated[
        str | None, Arg("the agent's name, made if need be; mcp unless given", "NAME", also=("--as",))
    ] = None,
    cwd: Annotated[str | None, Arg("the folder that its commands run in, on the kernel's machine", "DIR")] = None,
    sandbox: Sandbox = False,
    no_sandbox: NoSandbox = False,
) -> None:
    """Serve this kernel to an outside agent, over MCP on standard input and output.

    The agent acts as a character of its own and never as you, and its commands pass the gate.
    """
    line = Line()
    # This takes over a second, in which the line answers the handshake and lists the tools.
    from kaijutsu.seats.mcp.entry import serve

    await first_of(serve(caller, line, character, cwd or None, sandbox, no_sandbox), line.is_cut.wait())
