"""Measures what used to slow down or swell as a kernel aged. BENCH_PARTS names some of the parts, with commas."""

import os

from tests.bench.aged import feed, filtered_search, storage, usage

PARTS = {"feed": feed.follow, "usage": usage.add_up, "storage": storage.weigh, "search": filtered_search.sift}


async def measure():
    names = os.environ.get("BENCH_PARTS", ",".join(PARTS)).split(",")
    if unknown := set(names) - set(PARTS):
        raise SystemExit(f"there is no part {unknown.pop()}: choose from {', '.join(PARTS)}")
    return all([await PARTS[name]() for name in names])
