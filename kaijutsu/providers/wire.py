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
# The least effort of those that refuse "none". The pro models have only one level.
_LEAST_EFFORTS = {
    r".*-pro\b": None,
    r"o\d|.*codex|gpt-oss": "low",
    r"gpt-5(?![.\d])": "minimal",
    r"gpt-[34]|.*-chat": None,
}
_LONGEST_OPENAI_ID = 40


def effort_of(request: Request) -> str | None:
    """In OpenAI's protocols. A level that we chose, unlike one that was cast, is given up if the server refuses it."""
    if not request.options.is_hurried or "reasoning_effort" in request.options.omitted:
        return request.options.effort
    model = request.model.removeprefix("openai/")
    return next((effort for models, effort in _LEAST_EFFORTS.items() if re.match(models, model)), "none")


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
