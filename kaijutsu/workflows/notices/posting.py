"""What a post says, and one try at sending it."""

import asyncio
import re

from kaijutsu.cluster import control
from kaijutsu.cluster.home import Home
from kaijutsu.host import child
from kaijutsu.types.notices import Post
from kaijutsu.workflows.notices import services

_LONGEST_SOURCE = 500
# What would call a Discord channel's members.
_MENTION = re.compile(r"@(?=everyone|here)|(?<=<)@")


async def own_console(home: Home) -> str | None:
    """Where this machine's kernel serves the console, if it does."""
    running = await control.greet(home)
    return running.settings.api_url if running else None


async def send(post: Post, home: Home) -> str | None:
    """What went wrong, in words that leave out the address, which may be a secret."""
    console = post.console or await own_console(home)
    link = _link(post, console) if console else None
    if post.service is None:
        more = {"link": link, "source": post.source}
        return await _to_webhook(post.url, post.body | {name: value for name, value in more.items() if value})
    message = (post.body["sound"], "Kaijutsu", text_of(post, link), link)
    try:
        return await child.run("sending it", services.send, post.url, *message, seconds=2 * services.SECONDS)
    except child.TooCostly as error:
        return error.message


def _link(post: Post, console: str) -> str:
    if ask := post.body["ask_id"]:
        return f"{console}/#/ask/{ask}"
    return f"{console}/#/context/{context}" if (context := post.body["context_id"]) else f"{console}/"


def text_of(post: Post, link: str | None) -> str:
    """The link comes before the source, so that nothing in that can pass for it."""
    source = post.source or ""
    if (left_out := len(source) - _LONGEST_SOURCE) > 0:
        source = f"{source[:_LONGEST_SOURCE]}\n… and {left_out:,} more characters"
    return "\n".join(filter(None, [post.body["text"], link, _MENTION.sub("@\u200b", source)]))


async def _to_webhook(url: str, body: dict[str, object]) -> str | None:
    import httpx2

    try:
        async with (
            asyncio.timeout(services.SECONDS),
            httpx2.AsyncClient(timeout=None) as client,
            client.stream("POST", url, json=body) as response,
        ):
            return None if response.is_success else f"it answered {response.status_code}"
    except TimeoutError:
        return f"it did not answer in {services.SECONDS} seconds"
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, OverflowError, ExceptionGroup) as error:
        return f"it could not be reached ({type(error).__name__})"
