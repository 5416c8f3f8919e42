"""Who is here, what they have typed, and the state of the whole kernel."""

from datetime import datetime

from msgspec import Struct

from kaijutsu.types.records import Ask, Block, Context


class Attachment(Struct, frozen=True):
    id: str
    character: str
    seat: str
    context: str | None
    context_id: str | None
    attached_at: datetime


class Writer(Struct, frozen=True):
    character: str
    context: str
    context_id: str
    wrote_at: datetime


class Roster(Struct, frozen=True):
    attached: list[Attachment]
    wrote: list[Writer]


class Draft(Struct, frozen=True):
    context: str
    context_id: str
    content: str
    version: int
    updated_at: datetime | None


class SentDraft(Struct, frozen=True):
    turn_id: int | None
    block_id: int | None
    draft: Draft


class Snapshot(Struct, frozen=True):
    """A context's blocks as of a version. In a feed it replaces all that came before."""

    version: int
    blocks: list[Block]


class News(Struct, frozen=True):
    """What changed anywhere in the kernel. If `whole`, it replaces all that came before."""

    version: int
    whole: bool
    contexts: list[Context]
    # Each is all there is, or None if it did not change.
    asks: list[Ask] | None
    roster: Roster | None
    # How many contexts are beyond the horizon, whether or not they were sent.
    beyond: int = 0


class Forest(Struct, frozen=True):
    """The first contexts of the tree, each after its parent."""

    contexts: list[Context]
    # For each, how many of its ancestors are listed.
    depths: list[int]
    total: int
