"""What a worker does beside its jobs. Each module's `rounds` is a chore, as `chore_runner` describes them."""

from collections.abc import Callable, Coroutine
from typing import Any

from kaijutsu.worker.chore_runner import Chore, as_task
from kaijutsu.worker.chores import (
    conductor,
    context_types,
    embedding,
    hooks,
    housekeeping,
    peers,
    retention,
    sandboxes,
    servers,
    word_index,
)
from kaijutsu.worker.stage import Stage

# `kaijutsu.cli.worker_parts` adds those of the layers above.
CORE: dict[str, Chore] = {
    "conductor": conductor.rounds,
    "context_types": context_types.rounds,
    "embedding": embedding.rounds,
    "hooks": hooks.rounds,
    "housekeeping": housekeeping.rounds,
    "peers": peers.rounds,
    "retention": retention.rounds,
    "sandboxes": sandboxes.rounds,
    "servers": servers.rounds,
    "word_index": word_index.rounds,
}


def every() -> list[Callable[[Stage], Coroutine[Any, Any, None]]]:
    return [as_task(name, chore) for name, chore in CORE.items()]
