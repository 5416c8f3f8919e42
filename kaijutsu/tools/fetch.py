import asyncio
import codecs
from contextlib import suppress
from typing import Any

import httpx2
import msgspec
from bs4.dammit import EncodingDetector
from markdownify import markdownify
from msgspec import Struct

from kaijutsu import __version__
from kaijutsu.host import child, documents
from kaijutsu.tools.overflow import fitted, store_in
from kaijutsu.tools.tool import Begin, Intent, Result, Site, Tool, define
from kaijutsu.types.errors import KjError
from kaijutsu.types.plans import Plan, Statement
from kaijutsu.types.text import recognise_any
from kaijutsu.types.work import RunStep

_SECONDS = 30
_LARGEST = 2 * 1024 * 1024
_MOST_REDIRECTS = 5
# The web's names that Python lacks, and the wider character sets that pages mean by the standard ones.
_LABELS = {"windows-31j": "cp932", "x-sjis": "cp932", "x-gbk": "gbk", "x-euc-jp": "euc_jp", "windows-874": "cp874"}
_WIDER = {"shift_jis": "cp932", "gb2312": "gb18030", "gbk": "gb18030", "euc_kr": "cp949", "iso8859-1": "cp1252"}

_DEFINITION = define("fetch", "Get a web page, PDF or other text. It may wait for a reviewer.", ["url"], url="string")


class _Arguments(Struct):
    url: str


def _intent(arguments: dict[str, Any], _: Site) -> Intent:
    try:
        url = httpx2.URL(msgspec.convert(arguments, _Arguments).url)
    except httpx2.InvalidURL as error:
        raise ValueError(str(error)) from error
    # A name before "@" is a way to make one host read like another.
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or (url.port or 0) > 65535:
        raise ValueError("the url is not a plain http or https address")
    return Intent(f"fetch {url}", {"url": str(url), "host": url.netloc.decode()})


def _plan(intent: Intent, _: Site) -> Plan:
    host, url = intent.options["host"], intent.options["url"]
    return Plan([Statement(intent.source, f"sends a request to {host}", "read", ["fetch", host, url], ["fetch", host])])


async def _run(step: RunStep, site: Site, begin: Begin) -> Result:
    await begin()
    try:
        async with asyncio.timeout(_SECONDS):
            response, body = await _get(httpx2.URL(step.options["url"]))
    except (httpx2.HTTPError, TimeoutError) as error:
        raise KjError(f"{step.options['host']} did not answer: {str(error) or 'it took too long'}") from error

    kind = response.headers.get("content-type", "text/plain").partition(";")[0].strip()
    if documents.is_pdf(body):
        text: str | None = await child.run(
            "reading the PDF", documents.pages, body, 1, _LARGEST, _LARGEST, seconds=_SECONDS
        )
    else:
        text = await asyncio.to_thread(_decoded, body, response.charset_encoding, kind)
    if text is None:
        return Result(f"[It is binary: {kind}, {len(body)} bytes]")
    if "html" in kind:
        text = await child.run("converting the page", _as_markdown, text, seconds=_SECONDS)
    text = await fitted(text, store_in(site.db))
    return Result(text) if response.is_success else Result(f"[Status {response.status_code}]\n{text}", 1)


def _decoded(body: bytes, charset: str | None, kind: str) -> str | None:
    """As a browser does: by a byte order mark, else the header, else the page's own word, else a guess."""
    body, marked = EncodingDetector.strip_byte_order_mark(body)
    declared = EncodingDetector.find_declared_encoding(body, is_html="html" in kind) if "ml" in kind else None
    # A page whose declaration could be read as ASCII is not in UTF-16, whatever it says.
    for label in filter(None, [marked, charset, declared and declared.replace("utf-16", "utf-8")]):
        # It may name something such as "hex", which is no character set.
        with suppress(LookupError, ValueError):
            name = codecs.lookup(_LABELS.get(label.lower(), label)).name
            text = body.decode(_WIDER.get(name, name), "replace")
            return None if "\0" in text[:8192] else text
    if b"\0" in body[:8192]:
        return None
    return found.text if (found := recognise_any(body)) else body.decode(errors="replace")


async def _get(url: httpx2.URL) -> tuple[httpx2.Response, bytes]:
    # Uncompressed, so that the limit on size is a limit on memory.
    headers = {"user-agent": f"kaijutsu/{__version__}", "accept-encoding": "identity"}
    async with httpx2.AsyncClient(headers=headers, timeout=_SECONDS) as client:
        for _ in range(_MOST_REDIRECTS + 1):
            async with client.stream("GET", url) as response:
                if response.next_request is None:
                    body = b""
                    async for chunk in response.aiter_raw():
                        if len(body := body + chunk) > _LARGEST:
                            raise KjError("it is over 2 MiB", "download it with a command")
                    return response, body
                # What was allowed is this host.
                if response.next_request.url.netloc != url.netloc:
                    raise KjError(
                        f"it redirects to another host: {response.next_request.url}", "fetch that if you need it"
                    )
                url = response.next_request.url
    raise KjError("it redirects too many times")


def _as_markdown(html: str) -> str:
    try:
        return markdownify(html, heading_style="ATX").strip()
    except RecursionError:
        raise KjError("the page is nested too deeply to read") from None


TOOL = Tool(_DEFINITION, _intent, _plan, _run)
