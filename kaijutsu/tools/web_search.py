"""Searches the web through the provider that the user has set. Its query leaves the machine, so it asks."""

import asyncio
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from kaijutsu.kernel import backends
from kaijutsu.providers import web_search
from kaijutsu.tools.overflow import fitted, store_in
from kaijutsu.tools.tool import Begin, Intent, Result, Site, Tool, define
from kaijutsu.types.errors import KjError
from kaijutsu.types.plans import Plan, Statement
from kaijutsu.types.text import one_line
from kaijutsu.types.work import RunStep

_MOST_PAGES = 10
_OFF = "web search is off; a person can turn it on with `kj backend search`"

_DEFINITION = define("web_search", "Search the web.", ["query"], query="string")


class _Arguments(Struct):
    query: Annotated[str, Meta(pattern=r"\S", max_length=1000)]


def _intent(arguments: dict[str, Any], _: Site) -> Intent:
    query = " ".join(msgspec.convert(arguments, _Arguments).query.split())
    return Intent(f"web_search {query}", {"query": query})


async def _vet(_: Intent, site: Site) -> str | None:
    return None if await backends.web_search(site.db) else _OFF


def _plan(intent: Intent, _: Site) -> Plan:
    words: list[str | None] = ["web_search", intent.options["query"]]
    return Plan([Statement(intent.source, "sends the query to the search provider", "read", words, ["web_search"])])


async def _run(step: RunStep, site: Site, begin: Begin) -> Result:
    if (chosen := await backends.web_search(site.db)) is None:
        raise KjError(_OFF)
    backend = next((each for each in await backends.every(site.db) if each.name == chosen.backend), None)
    await begin()
    try:
        async with asyncio.timeout(web_search.SECONDS):
            if backend and chosen.model:
                found = await web_search.by_model(backend, chosen.model, step.options["query"])
            else:
                found = await web_search.by_searxng(chosen.provider, step.options["query"])
    except TimeoutError as error:
        raise KjError(f"{chosen.provider} did not answer in {web_search.SECONDS} seconds") from error
    return Result(await fitted(_listed(found), store_in(site.db)))


def _listed(found: web_search.Found) -> str:
    pages = list({page.url: page for page in found.pages if page.url}.values())
    entries = [
        "\n".join(one_line(" ".join(part.split()), 500) for part in (page.title, page.content) if part)
        + f"\n{page.url}"
        for page in pages[:_MOST_PAGES]
    ]
    more = f"[{len(pages) - _MOST_PAGES} more were found; narrow the query]" if len(pages) > _MOST_PAGES else ""
    parts = [found.remark, *(entries or ["[No page was found.]"]), more]
    return "\n\n".join(part.strip() for part in parts if part.strip())


TOOL = Tool(_DEFINITION, _intent, _plan, _run, vet=_vet, changes_files=False)
