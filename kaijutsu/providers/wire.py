"""What the bodies of all protocols have in common."""

import hashlib
import re
from collections.abc import Callable
from typing import Any

from kaijutsu.types.messages import Image, Message, Part, Request, Text, Thinking

Item = dict[str, Any]

BREAKPOINT = {"type": "ephemeral"}
# OpenAI's models that reason.
REASONS = re.compile(r"(o\d|gpt-([5-9]|\d\d))(?!.*-chat)")
# The levels to try, least first, for models known to refuse "none". Each one refused costs a call.
_LEAST_EFFORTS = {
    r"gpt-[34]|gpt-.*-chat|gpt-5-pro": [],
    r"gpt-.*-pro\b": ["medium"],
    r"o\d|.*codex|gpt-oss|gpt-.*-astra|gpt-6\.\d+-sol|gemini-.*-pro": ["low"],
    r"gpt-5(?![.\d])|gemini-[3-9]": ["minimal", "low"],
}
_LONGEST_OPENAI_ID = 40


def effort_of(request: Request) -> str | None:
    """In OpenAI's protocols. A level that we chose, unlike one that was cast, gives way to the next if refused."""
    if not request.options.is_hurried:
        return request.options.effort
    model = request.model.rpartition("/")[2]
    levels = next((levels for models, levels in _LEAST_EFFORTS.items() if re.match(models, model)), ["none", "low"])
    return next((level for level in levels if effort_field(level) not in request.options.omitted), None)


def effort_field(level: str) -> str:
    """How a refused level is listed among a request's omissions."""
    return f"reasoning_effort={level}"


def in_dialect(dialect: str, message: Message) -> list[Part]:
    return [part for part in message.parts if not isinstance(part, Thinking) or part.dialect == dialect]


def translated(request: Request, translate: Callable[[Message, str], list[Item]]) -> list[Item]:
    """Each message is translated once for a model. The items are shared between requests, so never change one."""
    key, items = (translate, request.model), []
    for message in request.messages:
        if (known := message.translations.get(key)) is None:
            known = message.translations[key] = translate(message, request.model)
        items += known
    return items


def with_breakpoint(message: Item) -> Item:
    *content, last = message["content"]
    return message | {"content": [*content, last | {"cache_control": BREAKPOINT}]}


def with_extra(body: dict[str, Any], request: Request) -> dict[str, Any]:
    """A cast's own fields come last. An object joins ours of that name, and null takes ours away."""
    for name, value in request.options.extra.items():
        if value is None:
            body.pop(name, None)
        else:
            body[name] = body[name] | value if isinstance(value, dict) and isinstance(body.get(name), dict) else value
    return body


def cache_key(request: Request) -> str:
    """OpenAI sends requests with one key to one cache. It is the same for a whole conversation, and for its forks."""
    opening = [part.text for message in request.messages[:1] for part in message.parts if isinstance(part, Text)]
    return hashlib.sha256(repr((request.instructions, opening)).encode()).hexdigest()[:32]


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.data}"


def short_id(call_id: str) -> str:
    """An id that OpenAI takes, made the same way every time."""
    return call_id if len(call_id) <= _LONGEST_OPENAI_ID else hashlib.sha256(call_id.encode()).hexdigest()[:32]
