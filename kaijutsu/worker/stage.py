from collections.abc import Callable

from msgspec import Struct

from kaijutsu.cluster.home import Home
from kaijutsu.kernel.database import Database
from kaijutsu.worker.conversations import Conversations
from kaijutsu.worker.deltas import DeltaWriter


class Stage(Struct, frozen=True):
    """What all the turns of one worker share."""

    home: Home
    db: Database
    deltas: DeltaWriter
    conversations: Conversations
    wake_in: Callable[[float], object]
