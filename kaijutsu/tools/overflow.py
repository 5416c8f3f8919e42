"""Keeps a result to what a model should be sent at once. The whole goes to the content store."""

from kaijutsu.kernel import objects
from kaijutsu.kernel.database import Database
from kaijutsu.tools.tool import Store
from kaijutsu.types.errors import KjError

_MOST_CHARACTERS = 30_000


def store_in(db: Database) -> Store:
    async def store(raw: bytes, content_type: str) -> str:
        return (await objects.put_bytes(db, raw, content_type)).hash

    return store


async def fitted(text: str, store: Store, remark: str = "") -> str:
    """The call cannot be repeated, so a store that refuses costs only the part that was cut."""
    if len(text) <= _MOST_CHARACTERS:
        return text
    try:
        rest = f"the whole is at /v/cas/{await store(text.encode(errors='replace'), 'text/plain')}"
    except KjError as error:
        rest = f"the whole could not be stored: {error.message}"
    return f"{text[:_MOST_CHARACTERS]}\n[Cut at {_MOST_CHARACTERS} of {len(text)} characters; {rest}{remark}]"
