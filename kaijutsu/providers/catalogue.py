"""Looks a hosted model up in the prices that come with the genai-prices package. Nothing is fetched."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from msgspec.structs import replace

from kaijutsu.providers.addresses import address_of
from kaijutsu.types.casts import Listing
from kaijutsu.types.records import Backend

_PRICES = ("input", "output", "cache_write", "cache_read")
# Newer than the package, and sold at the prices of the models before them.
_PRICED_AS = {"claude-opus-5-6": "claude-opus-5-5", "claude-sonnet-5-6": "claude-sonnet-5-5"}
# The package has no limits on replies. These models refuse the usual one, wherever they are served.
_SHORT_REPLIES = {
    r"gpt-4o-2024-05-13|gpt-4-turbo|gpt-3\.5|claude-3-(haiku|opus)": 4096,
    r"claude-3[-.]5": 8192,
    r"(chat)?gpt-4o|gpt-[\d.]+-chat": 16384,
}


def look_up(backend: Backend, model: str) -> Listing:
    address, name = address_of(backend).base, model.rpartition("/")[2]
    listing = _priced(address, model) if address.startswith("https:") else Listing()
    return replace(listing, max_tokens=next((n for names, n in _SHORT_REPLIES.items() if re.match(names, name)), None))


def _priced(address: str, model: str) -> Listing:
    """By the backend's address, never by the model's name alone: a reseller or a proxy has prices of its own."""
    from genai_prices.data_snapshot import get_snapshot
    from genai_prices.types import TieredPrices

    try:
        _, listed = get_snapshot().find_provider_model(model, None, None, address)
    except LookupError:
        return _priced(address, _PRICED_AS[model]) if model in _PRICED_AS else Listing()
    windows = [listed.context_window] if listed.context_window else []
    dearest: dict[str, Decimal] = {}
    # Where the price goes by the hour, a budget has to reckon with the dearest.
    for hour in range(24):
        prices = listed.get_prices(datetime.now(UTC) + timedelta(hours=hour))
        for name in _PRICES:
            price = getattr(prices, f"{name}_mtok", None)
            if isinstance(price, TieredPrices):
                # A window that ends where the dearer tier begins keeps the one price true.
                windows += [tier.start for tier in price.tiers]
                price = price.base
            if price is not None:
                dearest[name] = max(price, dearest.get(name, price))
    if not {"input", "output"} <= dearest.keys():
        dearest = {}
    return replace(Listing(min(windows, default=None)), **{f"{name}_price": dearest[name] for name in dearest})
