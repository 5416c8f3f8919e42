"""Notices, who listens for them, and their posts to webhooks."""

from datetime import datetime
from typing import Any

from msgspec import Struct


class Notice(Struct, frozen=True):
    id: int
    sound: str
    text: str
    context: str | None
    webhooks: int
    created_at: datetime


class Listener(Struct, frozen=True):
    character: str
    webhook_host: str | None
    webhook_error: str | None
    since: datetime


class Post(Struct, frozen=True):
    listener: int
    notice: int
    url: str
    body: dict[str, Any]
