"""A neutral request in the words of Anthropic's Messages API."""

import json
import re
from typing import Any

from kaijutsu.providers.wire import BREAKPOINT, Item, in_dialect, translated, with_breakpoint, with_extra
from kaijutsu.types.messages import Image, Message, Part, Request, Text, Thinking, ToolCall, ToolResult

# Begins the signature of a thought that stands for a block of an unknown kind. The block follows, as JSON.
WHOLE_BLOCK = "block:"
# Before 4.6, Claude knows only thinking with a budget. From 4.7 on it knows only adaptive thinking.
_BUDGETED = re.compile(r"claude-(3-7-|(opus|sonnet|haiku)-4(-[015])?(-\d{8})?$)")
_SMALLEST_BUDGET = 1024
# These refuse a level of effort, so it sets what share of the reply they may think for.
_EFFORTLESS = re.compile(rf"claude-3|{_BUDGETED.pattern}")
_BUDGET_DIVISORS: dict[str | None, int] = {"minimal": 16, "low": 8, "medium": 4}
# These always think, and write what they say between tool calls as thinking blocks too.
_WRITES_UPDATES = re.compile(r"claude-((sonnet|opus)-(5[-.][5-9]|[6-9])(?!\d)|fable-|mythos-(5[-.]|[6-9]))")
# It alone can be told to write those and no other thinking.
_THINKS_BETWEEN_TOOLS = re.compile(r"claude-sonnet-5[-.]5(?!\d)")
_THINKS_UNASKED = re.compile(r"claude-(sonnet|opus|haiku)-5")


def wire_request(request: Request, max_tokens: int) -> dict[str, Any]:
    messages = translated(request, _message)
    # The end of this request, and the end of the last: a breakpoint looks back only 20 blocks,
    # which a reply with many tool calls can exceed.
    ends = slice(-3, None, 2) if len(messages) > 1 else slice(None)
    messages[ends] = map(with_breakpoint, messages[ends])

    body: dict[str, Any] = {"model": request.model, "max_tokens": max_tokens, "messages": messages}
    if request.tools:
        body["tools"] = [
            {"name": t.name, "description": t.description, "input_schema": t.schema} for t in request.tools
        ]
    if request.instructions.strip():
        body["system"] = [{"type": "text", "text": request.instructions}]
    # Shared by every context of a type.
    if preamble := body.get("system") or body.get("tools"):
        preamble[-1]["cache_control"] = BREAKPOINT
    effort = "none" if request.options.is_hurried else request.options.effort
    if effort == "none" and _WRITES_UPDATES.search(request.model) and not _THINKS_BETWEEN_TOOLS.search(request.model):
        effort = "low"
    if thinking := _thinking(request.model, max_tokens, effort):
        body["thinking"] = thinking
    if effort not in (None, "none") and not _EFFORTLESS.match(request.model):
        body["output_config"] = {"effort": "low" if effort == "minimal" else effort}
    return with_extra(body, request)


def _thinking(model: str, max_tokens: int, effort: str | None) -> dict[str, Any] | None:
    if effort == "none":
        if _THINKS_BETWEEN_TOOLS.search(model):
            return {"type": "between_tools"}
        return {"type": "disabled"} if _THINKS_UNASKED.match(model) else None
    if _WRITES_UPDATES.search(model):
        # Under any other display, what it says cannot be told from its reasoning.
        return {"type": "adaptive", "display": "updates"}
    if _BUDGETED.match(model):
        budget = max_tokens // _BUDGET_DIVISORS.get(effort, 2)
        return {"type": "enabled", "budget_tokens": budget} if budget >= _SMALLEST_BUDGET else None
    if model.startswith("claude-") and not model.startswith("claude-3"):
        return {"type": "adaptive", "display": "summarized"}
    return None


def _message(message: Message, _model: str) -> list[Item]:
    return [{"role": message.role, "content": [_block(part) for part in in_dialect("anthropic", message)]}]


def _block(part: Part) -> dict[str, Any]:
    match part:
        case Text():
            return {"type": "text", "text": part.text, **part.fields}
        case Thinking() if part.signature.startswith(WHOLE_BLOCK):
            return dict(json.loads(part.signature.removeprefix(WHOLE_BLOCK)))
        case Thinking(redacted=True):
            return {"type": "redacted_thinking", "data": part.signature, **part.fields}
        case Thinking():
            return {"type": "thinking", "thinking": part.text, "signature": part.signature, **part.fields}
        case ToolCall():
            return {"type": "tool_use", "id": part.id, "name": part.name, "input": part.input, **part.fields}
        case Image():
            return {"type": "image", "source": {"type": "base64", "media_type": part.media_type, "data": part.data}}
        case ToolResult():
            content = [_block(Text(part.text)), _block(part.image)] if part.image else part.text
            return {"type": "tool_result", "tool_use_id": part.call_id, "content": content, "is_error": part.is_error}
