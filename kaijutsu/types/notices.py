"""Notices, who listens for them, and their posts to webhooks and services."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct


class Delivery(Struct, frozen=True):
    character: str
    destination: str
    state: Literal["sending", "retrying", "delivered", "failed", "withdrawn"]
    attempts: int
    error: str | None
    retry_at: datetime | None


class Notice(Struct, frozen=True):
    id: int
    sound: str
    text: str
    context: str | None
    webhooks: int
    created_at: datetime
    deliveries: list[Delivery] = []


class Destination(Struct, frozen=True):
    name: str
    latest: Delivery | None


class Listener(Struct, frozen=True):
    character: str
    webhook_host: str | None
    webhook_error: str | None
    since: datetime
    console: str | None = None
    shows_commands: bool = False
    destinations: list[Destination] = []


class Post(Struct, frozen=True):
    listener: int
    notice: int
    url: str
    body: dict[str, Any]
    # None for a webhook.
    service: str | None = None
    console: str | None = None
    # Of the ask, if the listener has chosen to be sent that.
    source: str | None = None
