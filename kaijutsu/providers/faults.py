"""Sorts what went wrong with a call into the kinds of fault that the kernel acts on."""

import re
import time
from email.utils import parsedate_to_datetime

from kaijutsu.providers.addresses import address_of
from kaijutsu.providers.hints import hint_for, hint_for_denial
from kaijutsu.providers.keys import how_to_supply, read_key
from kaijutsu.providers.sizes import blames_an_image, excess_in
from kaijutsu.types.messages import HungUp, ProviderFault, TooLarge
from kaijutsu.types.records import Backend
from kaijutsu.types.text import one_line

_BAD_KEY = {"authentication_error", "permission_error", "invalid_api_key"}
_NO_MODEL = {"not_found_error", "model_not_found"}
_LIMITED = {"rate_limit_error", "rate_limit_exceeded"}
_BUSY = {"overloaded_error", "api_error", "timeout_error", "server_error", "server_is_overloaded"}
# Anthropic, Gemini and others report these three under status 400, with no kind of their own.
_SAYS_NO_CREDIT = re.compile(
    r"credit balance|insufficient (balance|credit|funds)|reached your specified .*usage limit", re.IGNORECASE
)
_SAYS_BAD_KEY = re.compile(r"(invalid|incorrect) api.key|api.key (not valid|expired|is invalid)", re.IGNORECASE)
_SAYS_NO_MODEL = re.compile(r"(invalid|unknown) model|not a valid model|model (does )?not exist", re.IGNORECASE)
_SAYS_BAD_SIGNATURE = re.compile(
    r"(invalid|corrupt)\w* \W?(thought.)?signature|thought.signature is (not |in)valid|blocks?\b.* cannot be modified"
    r"|encrypted.content.{0,80}(not be|invalid)|invalid.encrypted.content",
    re.IGNORECASE,
)
# The lowest limit on a body that is common: nginx's.
_LARGE_REQUEST = 1_000_000
_TRY_LATER = "prompt again in a while; the context is intact"
_CHECK_ADDRESS = "check its address and kind in `kj backend list`, and correct them with `kj backend set`"
_SECONDS_WITHOUT_CREDIT = 3600


def refused(
    backend: Backend, model: str, status: int, kind: str | None, said: str, retry_after: str | None = None
) -> ProviderFault:
    """An error inside a stream arrives under status 200, so its kind counts as much as the status."""
    if key := read_key(backend):
        said = said.replace(key, "***")
    fault = _sorted(backend, model, status, kind, one_line(said, 500), retry_after)
    words = said.replace(model, "") if len(model) > 3 else said
    if excess := excess_in(status, kind, words):
        return TooLarge(f"backend {backend.name} refused the request: {one_line(said, 500)}", excess, fault)
    if status in (200, 400, 415, 422, 500) and fault.fault != "limited":
        if _SAYS_BAD_SIGNATURE.search(words):
            fault.blames = "signature"
        elif blames_an_image(words, is_certain=fault.fault == "permanent"):
            fault.blames = "image"
    return fault


def _sorted(
    backend: Backend, model: str, status: int, kind: str | None, said: str, retry_after: str | None
) -> ProviderFault:
    name = f"backend {backend.name}"
    has_no_credit = status == 402 or kind in ("insufficient_quota", "billing_error") or _SAYS_NO_CREDIT.search(said)
    # Statuses 403 and 404 are also given for a region, a moderated prompt or a model that lacks tools.
    if status in (403, 404) and not has_no_credit and (hint := hint_for_denial(said)):
        return ProviderFault("permanent", f"{name} refused the request: {said}", hint)
    if not has_no_credit and (status in (401, 403) or kind in _BAD_KEY or _SAYS_BAD_KEY.search(said)):
        return ProviderFault("permanent", f"{name} rejected its key: {said}", how_to_supply(backend))
    if status in (404, 405) and kind not in _NO_MODEL and not re.search("model|deployment", said, re.IGNORECASE):
        return ProviderFault("permanent", f"{name} has nothing at its address: {said}", _CHECK_ADDRESS)
    if status == 404 or kind in _NO_MODEL or _SAYS_NO_MODEL.search(said):
        return ProviderFault(
            "permanent",
            f"{name} does not know the model {model}: {said}",
            "choose another with `kj context set CONTEXT --model` or `kj backend default`, or check its address",
        )
    if has_no_credit:
        hint = "add credit with the provider, or use another key"
        return ProviderFault("limited", f"{name} is out of credit: {said}", hint, _SECONDS_WITHOUT_CREDIT)
    if status == 429 or kind in _LIMITED:
        return ProviderFault("limited", f"{name} is rate limited: {said}", _TRY_LATER, _seconds(retry_after))
    if status in (408, 409) or status >= 500 or kind in _BUSY:
        return ProviderFault("transient", f"{name} is busy or failing: {said}", _TRY_LATER, _seconds(retry_after))
    return ProviderFault("permanent", f"{name} refused the request: {said}", hint_for(said))


def require_api(backend: Backend, content_type: str | None) -> None:
    """For an answer that held no event. A site's front page and a proxy's login page both have status 200."""
    if (content_type or "").startswith("text/html"):
        raise ProviderFault("permanent", f"backend {backend.name} answered with a web page", _CHECK_ADDRESS)


def unreachable(backend: Backend, base_url: str, error: Exception) -> ProviderFault:
    """The SDKs raise one error for a connection that was never made and for one that broke, which earns more tries."""
    import httpx2

    from kaijutsu.providers.proxies import proxies

    cause = error.__cause__ if isinstance(error.__cause__, Exception) else error
    if isinstance(cause, httpx2.ReadError | httpx2.ReadTimeout | httpx2.WriteError | httpx2.RemoteProtocolError):
        fault = broke_off(backend, cause)
        request = getattr(error, "request", None)
        if request and int(request.headers.get("content-length", 0)) > _LARGE_REQUEST:
            return HungUp(fault.fault, f"backend {backend.name} hung up on a large request", _TRY_LATER)
        return fault
    message = f"cannot reach backend {backend.name} at {base_url}: {str(cause) or type(cause).__name__}"
    hint = "check the network, and the address in `kj backend list`"
    if "CERTIFICATE_VERIFY_FAILED" in message:
        hint = "if its certificate is a private one, name its authority's file in SSL_CERT_FILE; then restart kj"
    elif proxies() and not address_of(backend).is_loopback:
        hint += "; also the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY, which NO_PROXY can exempt this host from"
    elif backend.name == "local":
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
