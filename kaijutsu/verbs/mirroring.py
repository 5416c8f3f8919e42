from typing import Annotated

from kaijutsu.kernel import mirrors
from kaijutsu.types.mirrors import Event, Mirrored
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.reading import read_json


@verb("mirror-event", Effect.WRITE, show=lambda done: f"added {done.added} blocks to {done.context}")
async def mirror_event(
    caller: Caller, event: Annotated[str, Arg('{id, transcript, handed}; "-" reads input', "JSON", reads_input=True)]
) -> Mirrored:
    """Record one event of another program's conversation, and give its pending drift. `kj mirror` calls this."""
    given = read_json(event, Event, "that is not an event", "docs/editors.md describes one")
    return await mirrors.record(await caller.db(), given)
