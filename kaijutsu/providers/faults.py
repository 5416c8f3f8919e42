"""Sorts what went wrong with a call into the kinds of fault that the kernel acts on."""

import time
from email.utils import parsedate_to_datetime

from kaijutsu.providers.keys import how_to_supply, read_key
from kaijutsu.providers.sizes import excess_in
from kaijutsu.types.messages import SHRINK, ProviderFault, TooLarge
from kaijutsu.types.records import Backend
from kaijutsu.types.text import one_line

_BAD_KEY = {"authentication_error", "permission_error", "invalid_api_key"}
_NO_MODEL = {"not_found_error", "model_not_found"}
_LIMITED = {"rate_limit_error", "rate_limit_exceeded"}
_BUSY = {"overloaded_error", "api_error", "timeout_error", "server_error", "server_is_overloaded"}
_TRY_LATER = "prompt again in a while; the context is intact"
_SECONDS_WITHOUT_CREDIT = 3600


def refused(
    backend: Backend, model: str, status: int, kind: str | None, said: str, retry_after: str | None = None
) -> ProviderFault:
    """An error inside a stream arrives under status 200, so its kind counts as much as the status."""
    if key := read_key(backend):
        said = said.replace(key, "***")
    fault = _sorted(backend, model, status, kind, one_line(said, 500), retry_after)
    if excess := excess_in(status, kind, said.replace(model, "") if len(model) > 3 else said):
        return TooLarge(f"backend {backend.name} refused the request: {one_line(said, 500)}", excess, fault)
    return fault


def _sorted(
    backend: Backend, model: str, status: int, kind: str | None, said: str, retry_after: str | None
) -> ProviderFault:
    name = f"backend {backend.name}"
    if status in (401, 403) or kind in _BAD_KEY:
        return ProviderFault("permanent", f"{name} rejected its key: {said}", how_to_supply(backend))
    if status == 404 or kind in _NO_MODEL:
        return ProviderFault(
            "permanent",
            f"{name} does not know the model {model}: {said}",
            "choose another with `kj context set CONTEXT --model` or `kj backend default`, or check its address",
        )
    if status == 402 or kind == "insufficient_quota":
        hint = "add credit with the provider, or use another key"
        return ProviderFault("limited", f"{name} is out of credit: {said}", hint, _SECONDS_WITHOUT_CREDIT)
    if status == 429 or kind in _LIMITED:
        return ProviderFault("limited", f"{name} is rate limited: {said}", _TRY_LATER, _seconds(retry_after))
    if status in (408, 409) or status >= 500 or kind in _BUSY:
        return ProviderFault("transient", f"{name} is busy or failing: {said}", _TRY_LATER, _seconds(retry_after))
    return ProviderFault("permanent", f"{name} refused the request: {said}", SHRINK)


def unreachable(backend: Backend, base_url: str, error: Exception) -> ProviderFault:
    """The SDKs raise one error for a connection that was never made and for one that broke, which earns more tries."""
    import httpx2

    cause = error.__cause__ if isinstance(error.__cause__, Exception) else error
    if isinstance(cause, httpx2.ReadError | httpx2.ReadTimeout | httpx2.WriteError | httpx2.RemoteProtocolError):
        return broke_off(backend, cause)
    message = f"cannot reach backend {backend.name} at {base_url}: {str(cause) or type(cause).__name__}"
    hint = "check the network, and the address in `kj backend list`"
    if backend.name == "local":
        hint = "if it was stopped, start it with `kj backend local`, or choose another model with `kj backend default`"
    return ProviderFault("unreachable", message, hint)


def broke_off(backend: Backend, error: Exception) -> ProviderFault:
    message = f"the reply from backend {backend.name} broke off: {one_line(str(error), 500) or type(error).__name__}"
    return ProviderFault("transient", message, _TRY_LATER)


def _seconds(retry_after: str | None) -> float | None:
    """The header holds either seconds or a date."""
    if retry_after is None:
        return None
    try:
        is_date = retry_after[:1].isalpha()
        seconds = parsedate_to_datetime(retry_after).timestamp() - time.time() if is_date else float(retry_after)
    except ValueError:
        return None
    return min(max(0, seconds), 86400)
