"""What a path held, and how that changed. docs/checkpoints.md explains the record that these make up."""

import stat
from datetime import datetime
from typing import Literal

from msgspec import Struct

# The SQL leaves files that were skipped for this reason out of what it tells.
IGNORED = "it is ignored"
# The record has such a name only in an escaped form, under which the file cannot be found.
NOT_UTF8 = "its name is not UTF-8"
MOVED = "it may be the only copy of a file that was moved"

RestoreCause = Literal["undo", "rewind", "take_back", "apply"]
ChangeKind = Literal["added", "modified", "deleted"]


class State(Struct, frozen=True, omit_defaults=True):
    """With no field set, nothing was there. A folder has only a mode."""

    # As in stat(2). An edit from before modes were recorded has none.
    mode: int | None = None
    # Of a file's bytes, or of a link's target.
    hash: str | None = None
    # Why it was not saved.
    skipped: str | None = None

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode or 0) and not self.skipped

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode or 0)

    def holds_same(self, other: "State") -> bool:
        """Whether the two are alike but for their permissions. Nothing is known to be like what was skipped."""
        is_alike = (self.hash, self.is_folder, self.is_link) == (other.hash, other.is_folder, other.is_link)
        return is_alike and not (self.skipped or other.skipped)


ABSENT = State()


class Change(Struct, frozen=True):
    # From the root.
    path: str
    before: State = ABSENT
    after: State = ABSENT


class Recorded(Change, frozen=True, kw_only=True):
    """A row of the record."""

    id: int
    # That of the context which made it.
    folder: str
    cause: str
    turn: int | None = None
    # Someone else was at work in the folder at the time.
    is_unsure: bool = False
    # False if it was made by a context that this one was forked from.
    is_own: bool = True
    is_undone: bool = False
    # It came in an export, and was made to files elsewhere.
    is_imported: bool = False


class History(Struct, frozen=True):
    changes: list[Recorded]
    # Each is a sentence on something that is missing from the changes.
    problems: list[str] = []
    is_being_recorded: bool = False
    has_commands: bool = False
    is_expired: bool = False


class Opening(Struct, frozen=True, omit_defaults=True):
    """A call that may write, as it starts."""

    # Real paths. The context's own comes first.
    folders: list[str]
    # Only a file tool knows them beforehand.
    changes: list[Change] | None = None


class Capture(Struct, frozen=True):
    """What a call was seen to change."""

    changes: list[Change] = []
    problem: str | None = None


class Circumstances(Struct, frozen=True, omit_defaults=True):
    """When changes were found outside any call. The kernel decides from this whose they are."""

    is_first: bool = False
    before_turn: int | None = None
    was_idle: bool = False
    # A walk at the end of this turn found them, and the watcher had not.
    missed_in_turn: int | None = None


class Unclosed(Struct, frozen=True):
    """A call whose worker stopped before it had recorded what the call changed."""

    ask: str
    folders: list[str]


class Unconfirmed(Struct, frozen=True):
    """A change that a file tool recorded, and may have been cut off before making."""

    id: int
    path: str
    before: State


class TurnFiles(Struct, frozen=True):
    # Its workspace's, each with whether it is writable.
    folders: dict[str, bool]
    key_files: list[str]
    is_new_turn: bool
    unclosed: list[Unclosed]
    unconfirmed: list[Unconfirmed] = []


class Restore(Struct, frozen=True):
    id: int
    # It takes the place of one that was cut off.
    is_resumed: bool
    # What that one meant to write.
    cut_off: list[Change]


class LastRestore(Struct, frozen=True):
    id: int
    context: str
    changes: list[Recorded]


class Prompt(Struct, frozen=True):
    block: int
    # None for one that joined a turn under way.
    turn: int | None
    # The context's, just before it.
    version: int
    created_at: datetime
    content: str
    # What was changed in answer to it.
    files: list[str]


class FileVersion(Struct, frozen=True):
    """One change to a file, with who made it."""

    before_hash: str | None
    after_hash: str | None
    cause: str
    is_unsure: bool
    context: str | None
    model: str | None
    prompt_block: int | None
    # The same file in the worktree that this change was brought from.
    applied_from: str | None
    changed_at: datetime | None


class FileDiff(Struct, frozen=True):
    path: str
    change: ChangeKind
    # As `git apply` takes it. Empty where the file was not saved.
    patch: str
    added: int = 0
    removed: int = 0
    skipped: str | None = None
    is_unsure: bool = False


class CheckpointUsage(Struct, frozen=True):
    changes: int
    bytes: int
    oldest: datetime | None
