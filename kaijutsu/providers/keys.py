"""Finds a backend's API key at the moment of each call."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from kaijutsu.types.messages import ProviderFault
from kaijutsu.types.records import Backend
from kaijutsu.types.text import decode

_BORROWED: ContextVar[Mapping[str, str]] = ContextVar("borrowed")


@contextmanager
def borrowing(keys: Mapping[str, str]) -> Iterator[None]:
    """Give this task some variables' values for a while. They stay out of the environment, which children inherit."""
    token = _BORROWED.set(keys)
    try:
        yield
    finally:
        _BORROWED.reset(token)


def read_key(backend: Backend) -> str | None:
    """None means that the backend names no key, as a local server need not."""
    if backend.api_key_env:
        key = _BORROWED.get({}).get(backend.api_key_env) or os.environ.get(backend.api_key_env, "")
    elif backend.api_key_file:
        try:
            with Path(backend.api_key_file).open("rb") as file:
                key = decode(file.read(65536), "replace")
        except OSError as error:
            raise _fault(backend, f"cannot be read: {error.strerror}") from error
    else:
        return None
    key = key.strip()
    if not key:
        raise _fault(backend, "is not set" if backend.api_key_env else "is empty")
    # Checked here because an HTTP library would refuse it with a message that quotes the key.
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise _fault(backend, "holds more than a key")
    return key


def how_to_supply(backend: Backend) -> str:
    if backend.api_key_env:
        return f"export {backend.api_key_env} with a valid key; `kj run`, `kj drive` or `kj up` hands it to the workers"
    if backend.api_key_file:
        return f"put a valid key, and nothing else, in {backend.api_key_file}"
    return f"say where the key is: `kj backend set {backend.name}`, as before and with --api-key-env VARIABLE"


def _fault(backend: Backend, problem: str) -> ProviderFault:
    source = backend.api_key_env or backend.api_key_file
    return ProviderFault("permanent", f"backend {backend.name} has no key: {source} {problem}", how_to_supply(backend))
