"""What a worker does beside its jobs. Each module's `run` is a chore, as `chore_runner` describes them."""

from kaijutsu.worker.chore_runner import Chore
from kaijutsu.worker.chores import (
    conductor,
    context_types,
    embedding,
    hooks,
    housekeeping,
    peers,
    retention,
    servers,
    word_index,
)

# `kaijutsu.cli.chores` adds those of the layers above.
CORE: dict[str, Chore] = {
    "conductor": conductor.run,
    "context_types": context_types.run,
    "embedding": embedding.run,
    "hooks": hooks.run,
    "housekeeping": housekeeping.run,
    "peers": peers.run,
    "retention": retention.run,
    "servers": servers.run,
    "word_index": word_index.run,
}


def every() -> list[Chore]:
    return list(CORE.values())
