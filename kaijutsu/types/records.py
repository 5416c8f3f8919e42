"""The rows of the SQL API. `\\d+ kj.*` in psql describes their columns."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from kaijutsu.types.plans import JudgedStatement, RuleOffer

TurnState = Literal["queued", "running", "waiting", "completed", "failed", "cancelled"]
LIVE_STATES = ("queued", "running", "waiting")


class Release(Struct, frozen=True):
    version: str
    migration: str
    digest: str


class Character(Struct, frozen=True):
    id: str
    name: str
    kind: str
    is_default_reviewer: bool
    created_at: datetime
    retired_at: datetime | None


class Credential(Struct, frozen=True):
    id: str
    kind: str
    character: str
    note: str | None
    created_at: datetime | None
    revoked_at: datetime | None
    expires_at: datetime | None = None


class NewKey(Struct, frozen=True):
    id: int
    character: str
    token: str


class Backend(Struct, frozen=True):
    name: str
    kind: str
    max_tokens: int
    base_url: str | None = None
    api_key_env: str | None = None
    api_key_file: str | None = None
    script: str | None = None
    default_model: str | None = None
    context_window: int | None = None
    spare_keys: list[str] = []
    fallback: str | None = None
    cooling_keys: list[str] = []


class Context(Struct, frozen=True):
    id: str
    label: str
    version: int
    type: str
    parent: str | None
    performer: str
    creator: str
    model: str | None
    scripted: bool
    cwd: str | None
    turn_state: TurnState | None
    created_at: datetime
    active_at: datetime
    parent_id: str | None
    state: str
    placement: str
    seat: int | None
    window_prefix: int | None
    window_last: int | None
    sandbox: bool
    bindings: list[str]
    explicit_reviewer: str | None
    workspace: str | None
    planning: bool
    janitor: bool
    gist: str | None = None
    keywords: list[str] = []


class NamedWorkspace(Struct, frozen=True):
    name: str
    host: str
    writable: list[str]
    read_only: list[str]


class Block(Struct, frozen=True, gc=False):
    id: int
    role: str
    kind: str
    status: str
    content: str
    content_type: str
    author: str
    parent_id: int | None
    excluded: bool
    position: str
    version: int
    detail: dict[str, Any] | None
    created_at: datetime
    content_hash: str | None


class Revised(Struct, frozen=True):
    id: int
    version: int
    waits_for_boundary: bool


class Revision(Struct, frozen=True):
    version: int
    change: str
    editor: str
    status: str
    excluded: bool
    content: str
    created_at: datetime


class Task(Struct, frozen=True):
    id: int
    title: str
    status: str
    parent_id: int | None
    depth: int
    author: str
    version: int


class Drift(Struct, frozen=True):
    id: int
    kind: str
    source: str
    source_id: str
    source_version: int
    target: str
    target_id: str
    author: str
    state: str
    block_id: int | None
    source_blocks: list[int] | None
    staged_content: str | None
    summary_id: str | None
    error: str | None
    created_at: datetime
    delivered_at: datetime | None


class Summary(Struct, frozen=True):
    id: str
    state: str
    blocks_left_out: int
    child_id: str | None
    error: str | None
    hint: str | None


class Preset(Struct, frozen=True):
    verb: str
    name: str
    arguments: dict[str, Any]


class StoredObject(Struct, frozen=True):
    hash: str
    size: int
    content_type: str
    blocks: int
    touched_at: datetime


class Collected(Struct, frozen=True):
    objects: int
    bytes: int


class Change(Struct, frozen=True):
    version: int
    change: str
    block_id: int | None
    text: str | None
    role: str | None
    kind: str | None
    status: str | None
    content_type: str | None
    author: str | None
    parent_id: int | None
    excluded: bool | None
    position: str | None
    detail: dict[str, Any] | None
    created_at: datetime | None
    content_hash: str | None = None


class _WithChanges(Struct, frozen=True, kw_only=True):
    """It goes by keyword, so that the fields of a turn's subclasses keep their places."""

    # The line on its files with which a turn ended.
    changed: str | None = None


class Turn(_WithChanges, frozen=True):
    id: int
    context: str
    context_id: str
    state: TurnState
    requester: str
    performer: str
    ask_id: str | None
    error: str | None
    hint: str | None
    start_version: int
    end_version: int | None
    created_at: datetime
    ended_at: datetime | None
    is_over_budget: bool = False


class TurnChanges(Struct, frozen=True):
    """The line with which a turn ended, and its place in the history."""

    turn: int
    version: int
    # The one that it comes after.
    block: int
    changed: str


class Referral(Struct, frozen=True):
    kind: str
    referred_by: str
    reviewer: str
    reason: str | None
    created_at: datetime


class ShownMerge(Struct, frozen=True):
    # As the command names it.
    context: str
    fingerprint: str


class Preview(Struct, frozen=True):
    """What a call would do to files, as they were when it asked."""

    summary: str
    diff: str = ""
    # Whether the diff holds all of the change.
    is_whole: bool = True
    is_destructive: bool = False
    merge: ShownMerge | None = None


class Ask(Struct, frozen=True):
    id: str
    context: str
    context_id: str
    turn_id: int
    tool: str
    source: str
    cwd: str
    requester: str
    performer: str
    reviewer: str | None
    state: str
    decided_by: str | None
    reason: str | None
    outcome: str | None
    exit_code: int | None
    call_block_id: int
    result_block_id: int | None
    created_at: datetime
    decided_at: datetime | None
    redeemed_at: datetime | None
    effect: str
    statements: list[JudgedStatement]
    variables: dict[str, str | None]
    options: dict[str, Any]
    sandboxed: bool
    rule: str
    routing: str | None
    # From hooks and the risk scorer.
    warnings: list[str] = []
    # Set once a pending ask has outlived the prompt cache. The cost may still be unknown.
    resume_tokens: int | None = None
    resume_cost: float | None = None
    can_remember: bool = True
    referrals: list[Referral] = []
    previews: list[Preview] = []
    # Empty unless it is pending and can be remembered.
    offers: list[RuleOffer] = []

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def is_question(self) -> bool:
        """Then `source` is the question with its choices, and once it is allowed, `reason` is the answer."""
        return self.tool == "ask"

    @property
    def choices(self) -> list[str]:
        return list(self.options.get("choices", ())) if self.is_question else []


class FileChange(Struct, frozen=True):
    turn_id: int
    path: str
    before_hash: str | None
    after_hash: str


class Routing(Struct, frozen=True):
    reviewer: str | None
    routing: str


class Rule(Struct, frozen=True):
    id: int
    scope: str
    context: str | None
    cwd: str | None
    tool: str
    source: str | None
    prefix: list[str] | None
    ask_id: str
    learned_by: str
    created_at: datetime
    forgotten_by: str | None
    forgotten_at: datetime | None
    allows: str = ""


class Delegation(Struct, frozen=True):
    id: int
    director: str
    reviewer: str | None
    granted_by: str
    in_force: bool
    created_at: datetime


class Worker(Struct, frozen=True):
    id: str
    host: str
    pid: int
    started_at: datetime
    jobs: int
