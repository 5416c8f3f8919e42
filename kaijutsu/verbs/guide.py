import asyncio

from kaijutsu.host import briefing
from kaijutsu.kernel import contexts, guides
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import ContextRef, Effect, verb


@verb("context guide", Effect.WRITE, show=lambda files: "\n".join(files) or "There is no AGENTS.md or CLAUDE.md.")
async def guide(caller: Caller, context: ContextRef) -> list[str]:
    """Give a context its project's guides, agents and skills afresh, and list the guides.

    A coder's rc does this as it starts, and when you return to it.
    """
    db = await caller.db()
    found = await contexts.find(db, context)
    gathered = await asyncio.to_thread(briefing.gather, caller.home, found.cwd)
    await guides.store(db, found.id, gathered)
    for problem in gathered.problems:
        caller.notify(problem)
    return gathered.files
