from typing import Annotated

from kaijutsu.kernel import contexts
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, ContextRef, Effect, verb

Binding = Annotated[str, Arg("a tool such as shell, or shell:read for its reads alone", "TOOL")]


def _loadout(bindings: list[str]) -> str:
    return "\n".join(bindings) or "no tools"


@verb("binding list", Effect.READ, show=_loadout)
async def list_bindings(caller: Caller, context: ContextRef) -> list[str]:
    """List the tools that a context's model is offered."""
    return (await contexts.find(await caller.db(), context)).bindings


@verb("binding add", Effect.WRITE, show=_loadout)
async def add(caller: Caller, context: ContextRef, binding: Binding) -> list[str]:
    """Offer a context's model a tool. Its calls still pass the gate."""
    return await contexts.bind(await caller.db(), context, binding)


@verb("binding remove", Effect.WRITE, show=_loadout)
async def remove(caller: Caller, context: ContextRef, binding: Binding) -> list[str]:
    """Take a tool from a context's model."""
    return await contexts.unbind(await caller.db(), context, binding)
