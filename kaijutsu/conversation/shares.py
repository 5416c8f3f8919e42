"""What a conversation is made of, by size."""

from collections import Counter

import msgspec

from kaijutsu.types.messages import Conversation, Entry

_PARTS = {"tool_call": "tool calls", "tool_result": "tool results", "thinking": "thinking", "drift": "summaries"}
# As much text as a picture of a screen is worth in tokens.
_IMAGE_BYTES = 5000


def shares_of(conversation: Conversation) -> dict[str, float]:
    """Each part's fraction of the whole, the largest first. Bytes stand in for tokens."""
    sizes = Counter(instructions=len(conversation.instructions.encode()))
    sizes["tool definitions"] = sum(len(msgspec.json.encode(tool)) for tool in conversation.tools)
    for entry in conversation.entries:
        sizes[_part(entry)] += len(entry.content.encode())
        sizes["images"] += _IMAGE_BYTES if entry.image else 0
    return {part: round(size / sizes.total(), 4) for part, size in sizes.most_common() if size}


def _part(entry: Entry) -> str:
    if entry.kind == "text":
        return "replies" if entry.role == "model" else "prompts"
    return _PARTS.get(entry.kind, "notes")
