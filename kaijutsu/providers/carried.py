"""Carries back the fields of a reply that we do not read, such as Gemini's signatures and OpenAI's `phase`.

Each protocol names only the fields that it reads. The rest are stored with the block, and come back as the part's
`fields` in a request to the same model at the same backend.
"""

import json
from collections.abc import Collection, Mapping
from typing import Any

from kaijutsu.types.messages import PartGrew

# Chat Completions has fields on a whole message too. One of its parts holds them, with this before their names.
OF_MESSAGE = "message."


def unread(sent: Mapping[str, Any], read: Collection[str]) -> dict[str, Any]:
    """Servers pad their events with nulls and empty values, which say nothing."""
    return {name: value for name, value in sent.items() if name not in read and value not in (None, "", [], {})}


def joined(earlier: Any, later: Any) -> Any:
    """A value that is streamed in pieces, so far. One that is only repeated stays as it is."""
    if later is None or later == earlier:
        return earlier
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {name: joined(earlier.get(name), value) for name, value in later.items()}
    return earlier + later if type(earlier) is type(later) and type(later) in (str, list) else later


def carry(index: int, fields: Mapping[str, Any]) -> list[PartGrew]:
    """As text, since jsonb would reorder the keys and refuse some strings."""
    return [PartGrew(index, detail={"fields": json.dumps(fields)})] if fields else []
