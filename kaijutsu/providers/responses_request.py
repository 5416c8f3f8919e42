"""A neutral request in the words of OpenAI's Responses API. The server is asked to store nothing."""

import json
from typing import Any

from kaijutsu.providers.wire import (
    REASONS,
    Item,
    cache_key,
    data_url,
    effort_of,
    in_dialect,
    short_id,
    translated,
    with_extra,
)
from kaijutsu.types.messages import Image, Message, Part, Request, Text, Thinking, ToolCall, ToolResult


def wire_request(request: Request, max_tokens: int) -> dict[str, Any]:
    items = translated(request, _items)
    body: dict[str, Any] = {"model": request.model, "max_output_tokens": max_tokens, "input": items, "store": False}
    body["prompt_cache_key"] = cache_key(request)
    if request.instructions.strip():
        body["instructions"] = request.instructions
    if request.tools:
        body["tools"] = [
            {"type": "function", "name": t.name, "description": t.description, "parameters": t.schema, "strict": False}
            for t in request.tools
        ]
    if effort := effort_of(request):
        body["reasoning"] = {"effort": effort}
    # Models that do not reason refuse a request for their reasoning.
    if request.options.effort or REASONS.match(request.model):
        body["include"] = ["reasoning.encrypted_content"]
    return with_extra(body, request)


def _items(message: Message, _model: str) -> list[Item]:
    parts = in_dialect("responses", message)
    said = [_content(part) for part in parts if message.role == "user" and isinstance(part, Text | Image)]
    items = [_item(part) for part in parts if message.role == "assistant" or isinstance(part, ToolResult)]
    return [*items, {"type": "message", "role": "user", "content": said}] if said else items


def _item(part: Part) -> dict[str, Any]:
    match part:
        case Text():
            content = [{"type": "output_text", "text": part.text}]
            return {"type": "message", "role": "assistant", "content": content, **part.fields}
        case Thinking():
            # The signature of an item of an unknown kind holds its own type.
            return {"type": "reasoning", **json.loads(part.signature), **part.fields}
        case ToolCall():
            arguments = json.dumps(part.input, ensure_ascii=False)
            call = {"type": "function_call", "call_id": short_id(part.id), "name": part.name, "arguments": arguments}
            return call | part.fields
        case ToolResult():
            text = "[error]\n" * part.is_error + part.text
            output = [_content(Text(text)), _content(part.image)] if part.image else text
            return {"type": "function_call_output", "call_id": short_id(part.call_id), "output": output}
        case Image():
            return _content(part)


def _content(part: Text | Image) -> dict[str, Any]:
    if isinstance(part, Text):
        return {"type": "input_text", "text": part.text}
    return {"type": "input_image", "image_url": data_url(part), "detail": "auto"}
