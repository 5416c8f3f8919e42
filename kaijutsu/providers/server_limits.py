"""Asks a model's server for its window and longest reply. Many tell nothing, and that is no fault."""

import asyncio
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

import httpx2
import msgspec
from msgspec.structs import replace

from kaijutsu.providers.addresses import Address, address_of, key_headers
from kaijutsu.providers.keys import read_key
from kaijutsu.providers.proxies import route_to
from kaijutsu.types.casts import Listing
from kaijutsu.types.messages import ProviderFault
from kaijutsu.types.records import Backend

ANSWER_SECONDS = 4.0
_LOADING_SECONDS = 300
_LONGEST_ANSWER = 16 * 1024 * 1024
_OLLAMAS_LEAST_WINDOW = 4096
# In an entry of /models. vLLM's and llama.cpp's come first, then OpenRouter's, then those of other services.
_OWN_WINDOWS = ("max_model_len", "meta.n_ctx")
_WINDOWS = ("top_provider.context_length", "context_length", "context_window", "max_context_length", "max_input_tokens")
_REPLIES = ("top_provider.max_completion_tokens", "max_completion_tokens", "max_output_tokens")
_PRICES = {
    "prompt": "input_price",
    "completion": "output_price",
    "input_cache_write": "cache_write_price",
    "input_cache_read": "cache_read_price",
}
_SILENT, _DOWN = Listing(server="silent"), Listing(server="down")


class _NotReadyError(Exception):
    """The server is still loading, or has not been given the right key."""


async def ask_server(backend: Backend, model: str) -> Listing:
    address = address_of(backend)
    if address.is_makers_own:
        # The catalogue knows these.
        return Listing(server="hosted")
    try:
        key = read_key(backend)
        headers = key_headers(backend, key) | ({"authorization": f"Bearer {key}"} if key else {})
        async with httpx2.AsyncClient(headers=headers, timeout=None, **route_to(address)) as client:
            return await _Server(client, address, model).listing()
    except (httpx2.ConnectError, ProviderFault, _NotReadyError):
        # The call that follows meets the same fault, and reports it.
        return _DOWN
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError):
        return _SILENT


class _Server:
    def __init__(self, client: httpx2.AsyncClient, address: Address, model: str) -> None:
        self._client, self._address, self._model = client, address, model

    async def listing(self) -> Listing:
        root = self._address.root
        async with asyncio.timeout(ANSWER_SECONDS):
            entry = self._entry_in(_at(await self._json(f"{self._address.base}/models"), "data"))
            if window := _window(entry, *_OWN_WINDOWS):
                return self._own(window)
            if window := _window(entry, *_WINDOWS):
                return _hosted(entry, window)
            running = await self._json(f"{root}/api/ps")
            if not isinstance(_at(running, "models"), list):
                # An older llama.cpp lists only the window that its model was trained for.
                window = _window(await self._json(f"{root}/props"), "default_generation_settings.n_ctx")
                return self._own(window) if window else _SILENT
        try:
            async with asyncio.timeout(_LOADING_SECONDS):
                return await self._ollama(running)
        except (httpx2.HTTPError, TimeoutError):
            # Taken for silent, it would be sent too much for an hour.
            return _DOWN

    def _entry_in(self, entries: object) -> object:
        if not isinstance(entries, list):
            return None
        # llama.cpp answers to any name with its one model.
        if len(entries) == 1 and _at(entries[0], "owned_by") == "llamacpp":
            return entries[0]
        # OpenRouter takes a way of routing after a colon, as in :nitro.
        names = (self._model, self._model.partition(":")[0])
        return next((entry for name in names for entry in entries if _at(entry, "id") == name), None)

    async def _ollama(self, running: object) -> Listing:
        """It chooses a window as it loads a model, so this has it load the one that is about to be called."""
        root, named = self._address.root, {"model": self._model}
        if not (window := self._loaded_window(running)):
            shown = await self._json(f"{root}/api/show", named)
            if _at(shown, "remote_host"):
                # One of Ollama's cloud, which gives a model its whole window and is not free.
                facts = _at(shown, "model_info")
                by_last_word = {name.rpartition(".")[2]: facts[name] for name in facts} if type(facts) is dict else {}
                return Listing(_window(by_last_word, "context_length"), server="hosted")
            await self._json(f"{root}/api/generate", named)
            window = self._loaded_window(await self._json(f"{root}/api/ps"))
            if not (window or shown):
                # It has not been pulled yet.
                return _DOWN
            given = re.search(r"^num_ctx +(\d{4,8})$", str(_at(shown, "parameters")), re.MULTILINE)
            window = window or (int(given[1]) if given else _OLLAMAS_LEAST_WINDOW)
        return replace(self._own(window), truncates=True)

    def _loaded_window(self, running: object) -> int | None:
        names, models = (self._model.lower(), f"{self._model}:latest".lower()), _at(running, "models")
        for loaded in models if isinstance(models, list) else []:
            if str(_at(loaded, "name") or _at(loaded, "model")).lower() in names:
                return _window(loaded, "context_length")
        return None

    def _own(self, window: int) -> Listing:
        # Elsewhere the same programs may be somebody's paid service.
        price = Decimal(0) if self._address.is_loopback else None
        return Listing(window, price, price, server="own")

    async def _json(self, url: str, posted: dict[str, str] | None = None) -> object:
        """None where the server has no such route, or does not answer it with JSON."""
        body = bytearray()
        query = self._address.query
        async with self._client.stream("POST" if posted else "GET", url, json=posted, params=query) as answer:
            if answer.status_code in (401, 503):
                raise _NotReadyError
            if not answer.is_success:
                return None
            async for piece in answer.aiter_bytes():
                body += piece
                if len(body) > _LONGEST_ANSWER:
                    return None
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(body)
        return None


def _hosted(entry: object, window: int) -> Listing:
    inputs = _at(entry, "architecture.input_modalities")
    sees_images = "image" in inputs if isinstance(inputs, list) else None
    listing = Listing(window, max_tokens=_number(entry, _REPLIES, least=1), sees_images=sees_images, server="hosted")
    return replace(listing, **_prices(entry))


def _prices(entry: object) -> dict[str, Decimal]:
    """OpenRouter's are for one token. One that varies with the prompt or the hour is left unknown."""
    given = {ours: str(_at(entry, f"pricing.{theirs}")) for theirs, ours in _PRICES.items()}
    prices = {
        name: Decimal(each) * 1_000_000 for name, each in given.items() if re.fullmatch(r"0(\.[0-9]{1,30})?", each)
    }
    is_whole = {"input_price", "output_price"} <= prices.keys()
    return prices if is_whole and _at(entry, "top_provider") and not _at(entry, "pricing.overrides") else {}


def _window(value: object, *paths: str) -> int | None:
    return _number(value, paths, least=256)


def _number(value: object, paths: tuple[str, ...], least: int) -> int | None:
    found = (_at(value, path) for path in paths)
    return next((number for number in found if type(number) is int and least <= number <= 100_000_000), None)


def _at(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value
