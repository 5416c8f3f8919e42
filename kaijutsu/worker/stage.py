import asyncio
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from msgspec import Struct, field

from kaijutsu.checkpoints.recorder import Trackers
from kaijutsu.cluster.home import Home
from kaijutsu.kernel.database import Database
from kaijutsu.tools.broker import Broker
from kaijutsu.tools.commands import ShellWrapper
from kaijutsu.worker.conversations import Conversations
from kaijutsu.worker.deltas import DeltaWriter


class Stage(Struct, frozen=True):
    """What all the turns of one worker share."""

    home: Home
    db: Database
    deltas: DeltaWriter
    conversations: Conversations
    wake_in: Callable[[float], object]
    broker: Broker
    worker_id: str
    detached: set[asyncio.Task[None]] = set()
    # Once this is set, no job is claimed and no turn begins another step.
    draining: asyncio.Event = field(default_factory=asyncio.Event)
    shell_wrappers: Sequence[ShellWrapper] = ()
    trackers: Trackers = field(default_factory=Trackers)
    # Set when the kernel has something for a chore that should not wait for the next poll.
    chores_due: asyncio.Event = field(default_factory=asyncio.Event)
    schedules_due: asyncio.Event = field(default_factory=asyncio.Event)

    def detach(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self.detached.add(task := asyncio.create_task(work))
        task.add_done_callback(self.detached.discard)
        return task
