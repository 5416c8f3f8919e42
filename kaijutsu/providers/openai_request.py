"""A neutral request in the words of OpenAI's Chat Completions API."""

import hashlib
import json
import re
from typing import Any

from kaijutsu.providers.carried import OF_MESSAGE
from kaijutsu.providers.wire import (
    REASONS,
    Item,
    cache_key,
    data_url,
    effort_of,
    in_dialect,
    short_id,
    translated,
    with_breakpoint,
    with_extra,
)
from kaijutsu.types.messages import Image, Message, Part, Request, Text, Thinking, ToolCall, ToolResult

# These refuse a past reply that comes with no reasoning, as one made by another model does.
_DEMANDS_REASONING = re.compile("deepseek|kimi", re.IGNORECASE)
# From Gemini 3 on, a reply's first call must be signed. Google names this signature for one that another model made.
_DEMANDS_SIGNATURE = re.compile(r"gemini(?!-[12]\.)", re.IGNORECASE)
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_MISTRAL = re.compile("(mis|mix|magis|devs|codes|minis|pix)tral", re.IGNORECASE)


def wire_request(request: Request, max_tokens: int) -> dict[str, Any]:
    messages: list[Item] = [{"role": "system", "content": request.instructions}] if request.instructions.strip() else []
    if "claude" in request.model.lower() and "cache_control" not in request.options.extra:
        messages = [*map(_in_parts, messages), *translated(request, _markable)]
        _mark_breakpoints(messages)
    else:
        messages += translated(request, _messages)
    if _MISTRAL.search(request.model):
        messages = _for_mistral(messages)

    body: dict[str, Any] = {
        "model": request.model,
        "max_completion_tokens" if REASONS.match(request.model) else "max_tokens": max_tokens,
        "messages": messages,
        "stream_options": {"include_usage": True},
    }
    if REASONS.match(request.model.removeprefix("openai/")):
        body["prompt_cache_key"] = cache_key(request)
    if request.tools:
        body["tools"] = [
            {"type": "function", "function": {"name": t.name, "description": t.description, "parameters": t.schema}}
            for t in request.tools
        ]
    if effort := effort_of(request):
        body["reasoning_effort"] = effort
    return with_extra(body, request)


def _messages(message: Message, model: str) -> list[Item]:
    parts = in_dialect("openai", message)
    messages = [_reply(parts, model)] if message.role == "assistant" else _inbound(parts)
    for each in messages if _MISTRAL.search(model) else ():
        for call in each.get("tool_calls", []):
            call["id"] = _mistrals_id(call["id"])
        if each["role"] == "tool":
            each["tool_call_id"] = _mistrals_id(each["tool_call_id"])
    return messages


def _markable(message: Message, model: str) -> list[Item]:
    return list(map(_in_parts, _messages(message, model)))


def _reply(parts: list[Part], model: str) -> dict[str, Any]:
    said = "".join(part.text for part in parts if isinstance(part, Text))
    reply: dict[str, Any] = {"role": "assistant", "content": said}
    for part in parts:
        if isinstance(part, Thinking):
            reply |= _thought(part, said)
        elif isinstance(part, ToolCall):
            reply.setdefault("tool_calls", []).append(_call(part))
        if isinstance(part, Text | Thinking | ToolCall):
            reply |= {
                name.removeprefix(OF_MESSAGE): v for name, v in part.fields.items() if name.startswith(OF_MESSAGE)
            }
    if "reasoning" not in reply and _DEMANDS_REASONING.search(model):
        reply.setdefault("reasoning_content", "")
    if "tool_calls" in reply and _DEMANDS_SIGNATURE.search(model):
        first = reply["tool_calls"][0]
        # A router carries the signature in a field of its own.
        if "reasoning_details" not in reply and first.keys() == {"id", "type", "function"}:
            first["extra_content"] = _UNSIGNED
    return reply


def _thought(thought: Thinking, said: str) -> dict[str, Any]:
    """It goes back in the field that it came in, with whatever came beside it."""
    beside: dict[str, Any] = json.loads(thought.signature)
    if (field := beside.pop("field")) != "content":
        return {field: thought.text, **beside}
    content = [{"type": "thinking", "thinking": [_content(Text(thought.text))]}]
    return {"content": [*content, _content(Text(said))] if said else content, **beside}


def _call(call: ToolCall) -> dict[str, Any]:
    fields = {name: value for name, value in call.fields.items() if not name.startswith(OF_MESSAGE)}
    function = {"name": call.name, "arguments": json.dumps(call.input, ensure_ascii=False)}
    return {"id": short_id(call.id), "type": "function", "function": function | fields.pop("function", {}), **fields}


def _mark_breakpoints(messages: list[Item]) -> None:
    """A router has Claude cache only what is marked: here the instructions, the last request and this one."""
    places = range(len(messages) - 1, 0, -1)
    answered = next((place - 1 for place in places if messages[place]["role"] == "assistant"), -1)
    for place in {0 if messages[0]["role"] == "system" else -1, answered, -1}:
        messages[place] = with_breakpoint(messages[place])


def _in_parts(message: Item) -> Item:
    """Only a part can be marked, and a message must not change its form once it is."""
    is_plain = message["role"] != "assistant" and isinstance(message["content"], str)
    return message | {"content": [_content(Text(message["content"]))]} if is_plain else message


def _for_mistral(messages: list[Item]) -> list[Item]:
    """It takes no user's message straight after a tool's."""
    taken: list[Item] = []
    for message in messages:
        if message["role"] == "user" and taken and taken[-1]["role"] == "tool":
            taken.append({"role": "assistant", "content": "I have the results."})
        taken.append(message)
    return taken


def _mistrals_id(call_id: str) -> str:
    return call_id if len(call_id) == 9 and call_id.isalnum() else hashlib.sha256(call_id.encode()).hexdigest()[:9]


def _inbound(parts: list[Part]) -> list[dict[str, Any]]:
    """A tool's message holds only text, so its image follows as the user's."""
    messages: list[dict[str, Any]] = []
    said: list[Text | Image] = []
    for part in parts:
        if isinstance(part, ToolResult):
            text = "[error]\n" * part.is_error + part.text
            messages.append({"role": "tool", "tool_call_id": short_id(part.call_id), "content": text})
            said += [Text(f"[the image from call {short_id(part.call_id)}]"), part.image] if part.image else []
        elif isinstance(part, Text | Image):
            said.append(part)
    if any(isinstance(part, Image) for part in said):
        messages.append({"role": "user", "content": [_content(part) for part in said]})
    elif said:
        messages.append({"role": "user", "content": "\n\n".join(p.text for p in said if isinstance(p, Text))})
    return messages


def _content(part: Text | Image) -> dict[str, Any]:
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    return {"type": "image_url", "image_url": {"url": data_url(part)}}
