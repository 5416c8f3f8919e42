"""What a peer offers, and what workers and peers say to each other."""

from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct

from kaijutsu.types.plans import Consequence

# It travels whole, in one row and one JSON body.
LARGEST_FILE = 8 * 1024 * 1024


class Offer(Struct, frozen=True):
    name: str
    kind: str
    character: str
    is_writable: bool
    is_connected: bool
    offered_at: datetime


class OfferedTool(Struct, frozen=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(pattern=r"\A[a-zA-Z0-9_-]{1,56}\Z")]
    description: Annotated[str, Meta(max_length=4000)]
    schema: dict[str, Any] = {}
    effect: Consequence = "unknown"


class PeerRequest(Struct, frozen=True):
    id: int
    offer: str
    # JSON, or None if the peer has it in hand.
    body: str | None


class CallTool(Struct, frozen=True, tag="call"):
    tool: str
    input: dict[str, Any]
    context_id: str


class Load(Struct, frozen=True, tag="load"):
    path: str


class Replace(Struct, frozen=True, tag="replace"):
    path: str
    # The hash of what the file must now hold, or None if it must not exist.
    expected: str | None
    data: bytes


class Find(Struct, frozen=True, tag="find"):
    """Lists files, or with a regular expression, their lines."""

    path: str
    glob: str | None
    expression: str | None
    # Lines to show around each match.
    before: int = 0
    after: int = 0
    files_only: bool = False
    # How many lines of each file match, in place of the lines.
    count: bool = False


Errand = CallTool | Load | Replace | Find


class Reply(Struct, frozen=True, omit_defaults=True):
    text: str = ""
    is_error: bool = False
    # A loaded file's bytes.
    data: bytes | None = None
