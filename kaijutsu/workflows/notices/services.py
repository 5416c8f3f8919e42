"""Reaches ntfy, Slack, Discord, Telegram, mail and the rest through Apprise.

These functions block, and are run in a child process. That keeps Apprise's plugins out of a worker's memory, and its
log, which quotes parts of a URL, out of the kernel's.
"""

import re
from typing import TYPE_CHECKING

from kaijutsu.types.errors import UsageError

if TYPE_CHECKING:
    from apprise import NotifyBase

SECONDS = 10

_EXAMPLES = "ntfys://TOPIC, tgram://BOT_TOKEN/CHAT_ID, mailtos://USER:PASSWORD@DOMAIN, or a Slack or Discord webhook's"
_TYPES = {"success": "success", "attention": "warning", "warning": "warning", "blocked": "warning", "error": "failure"}


def name_of(url: str) -> str:
    """What to call the service at a URL, such as "discord". Nothing is sent."""
    if (service := _load(url)) is None:
        raise UsageError("that is not the URL of a service that Apprise can reach", f"give one like {_EXAMPLES}")
    return "-".join(re.findall(r"[a-z0-9]+", str(service.service_name).lower().replace("e-mail", "mail")))[:40]


def send(url: str, sound: str, title: str, body: str, link: str | None) -> str | None:
    """What went wrong, in words that have nothing of the URL."""
    import apprise
    from apprise.plugins.ntfy import NotifyNtfy

    if (service := _load(url)) is None:
        return "Apprise cannot read its URL"
    if isinstance(service, NotifyNtfy) and link:
        service.click = link
    result = apprise.Apprise(service).notify(body, title, _TYPES.get(sound, "info"), "text", timeout=SECONDS)
    if result:
        return None
    said = "\n".join(entry.message for entry in result.logs())
    if result.timeout_count:
        return f"it did not answer in {SECONDS} seconds"
    if status := re.search(r"error=(\d{3,5})\.?$", said, re.M):
        return f"it answered {status[1]}"
    return "it could not be reached, or refused the login" if "connection error" in said.lower() else "it was refused"


def _load(url: str) -> "NotifyBase | None":
    import apprise

    # A redirect would take the credential elsewhere, and an image would be Apprise's own logo.
    asset = apprise.AppriseAsset(
        app_id="Kaijutsu", app_desc="Kaijutsu", app_url="", image_url_mask="", image_url_logo="", http_redirects=False
    )
    try:
        return apprise.Apprise.instantiate(url, asset)
    except ValueError:
        return None
