"""Which model plays, and what that costs. Money is in US dollars, and a price is for a million tokens."""

from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct


class Listing(Struct, frozen=True):
    """What the price catalogue says of a model, or else what its server does."""

    context_window: int | None = None
    input_price: Decimal | None = None
    output_price: Decimal | None = None
    cache_write_price: Decimal | None = None
    cache_read_price: Decimal | None = None
    max_tokens: int | None = None
    sees_images: bool | None = None
    # It drops part of a request that is too long, where others refuse it.
    truncates: bool = False
    # How the server answered, from which the kernel knows when to ask again. None for the catalogue.
    server: Literal["own", "hosted", "silent", "down"] | None = None


class Model(Struct, frozen=True):
    name: str
    context_window: int
    max_tokens: int
    sees_images: bool
    input_price: float | None
    cache_write_price: float | None
    cache_read_price: float | None
    output_price: float | None
    priced_by: str | None


class Alias(Struct, frozen=True):
    name: str
    model: str


class Cast(Struct, frozen=True):
    role: str
    model: str | None
    source: str | None
    alias: str | None
    effort: str | None
    max_tokens: int | None
    max_steps: int
    extra: dict[str, Any] | None
    line_tags: bool = False


class WebSearch(Struct, frozen=True):
    """It has either a SearXNG server's address, or a backend and its model."""

    searxng_url: str | None
    backend: str | None
    model: str | None

    @property
    def provider(self) -> str:
        return self.searxng_url or f"{self.backend}/{self.model}"


class Check(Struct, frozen=True):
    key: str
    turn_id: int


class Spending(Struct, frozen=True):
    name: str | None
    context_id: str | None
    calls: int
    input_tokens: int
    cache_write_tokens: int
    cache_read_tokens: int
    output_tokens: int
    tokens: int
    cache_share: float | None
    cost: float | None
    known_cost: float
    unpriced_calls: int


class Readout(Struct, frozen=True):
    model_source: str | None
    alias: str | None
    context_window: int | None
    window_used: int | None
    tokens: int
    cache_share: float | None
    cost: float | None
    known_cost: float
    unpriced_calls: int


class Budget(Struct, frozen=True):
    context: str
    context_id: str
    tokens: int | None
    money: float | None
    spent_tokens: int
    spent_money: float
    held_tokens: int
    held_money: float
    set_by: str
    since: datetime
