"""Answers the file tools from a lent folder."""

import asyncio
from collections.abc import Callable

from kaijutsu.client.peer import Answerer
from kaijutsu.host.lent import LentFolder
from kaijutsu.tools import search
from kaijutsu.types.errors import KjError
from kaijutsu.types.peers import Errand, Find, Load, Replace, Reply


def answerer(folder: LentFolder, mount: str, notify: Callable[[str], None]) -> Answerer:
    """`notify` hears of each use, so that the lender sees what is being done."""
    # Two writes that expect the same bytes must not both find them.
    writing = asyncio.Lock()

    async def answer(errand: Errand) -> Reply:
        match errand:
            case Load():
                data = await asyncio.to_thread(folder.load, errand.path)
                if data is not None:
                    notify(f"read {errand.path}")
                return Reply(data=data)
            case Replace():
                async with writing:
                    await asyncio.to_thread(folder.replace, errand.path, errand.expected, errand.data)
                notify(f"wrote {errand.path}")
                return Reply()
            case Find():
                text = await search.in_share(errand, folder, mount)
                notify(f"searched {errand.path or '.'}")
                return Reply(text)
        raise KjError("a shared folder has no tools")

    return answer
