"""The rows of kj.evidence and kj.desktop_actions."""

from datetime import datetime

from msgspec import Struct


class Action(Struct, frozen=True):
    performer: str
    action: str
    detail: str
    seconds: float


class Evidence(Struct):
    id: int
    context: str
    name: str
    kind: str
    attempt: int
    performer: str
    model: str | None
    commit: str | None
    is_dirty: bool | None
    command: str | None
    ask_id: str | None
    block_id: int | None
    started_at: datetime
    ended_at: datetime | None
    exit_code: int | None
    hash: str | None
    seconds: float | None
    actions: list[Action] = []

    @property
    def outcome(self) -> str:
        if self.ended_at is None:
            return "not ended"
        if self.kind == "desktop":
            return f"{self.seconds:.1f} s of video" if self.seconds else "no video"
        return "stopped" if self.exit_code is None else f"exit code {self.exit_code}"

    @property
    def chapters(self) -> list[Action]:
        return [action for action in self.actions if action.action == "chapter"]
