"""What a model is sent and what it sends back, in no provider's dialect."""

from functools import cached_property
from typing import Any, Literal

from msgspec import Struct

from kaijutsu.types.errors import KjError

PartKind = Literal["text", "thinking", "tool_call"]

SHRINK = (
    "to cut a block out, use `kj stage exclude` and then `kj context hydrate`; "
    "to send less, use `kj context window` or `kj fork --compact`"
)


class ToolDefinition(Struct, frozen=True):
    name: str
    description: str
    schema: dict[str, Any]


class Image(Struct, frozen=True, tag="image"):
    media_type: str
    # In base64.
    data: str


class Entry(Struct, frozen=True):
    """One revision of a block, as a stored conversation names it."""

    block: int
    role: str
    kind: str
    status: str
    content: str
    author: int
    speaker: str | None = None
    parent: int | None = None
    call: int | None = None
    detail: dict[str, Any] = {}
    image: Image | None = None


class Conversation(Struct, frozen=True):
    model: str
    instructions: str
    tools: list[ToolDefinition]
    entries: list[Entry]
    # Stands for this model at its backend's address.
    maker: str | None = None


class Options(Struct, frozen=True, omit_defaults=True):
    """How a cast has a model play."""

    effort: str | None = None
    # More fields for the request's body, in the provider's own words.
    extra: dict[str, Any] = {}
    images: bool = True
    # Optional fields that the server has refused by name.
    omitted: list[str] = []
    # With no effort given, the least that the model is known to take.
    is_hurried: bool = False


class StoredRequest(Struct, frozen=True):
    """The backend's part is missing where a context has no model yet."""

    backend_kind: str | None
    max_tokens: int | None
    conversation: Conversation
    options: Options = Options()


# Defaults are left out, since a text is hashed into the seals that are already stored.
class Text(Struct, frozen=True, tag="text", omit_defaults=True):
    text: str
    # Here and below: what the model's provider sent with the part that we do not read, to be sent back to it.
    fields: dict[str, Any] = {}


class Thinking(Struct, frozen=True, tag="thinking"):
    text: str
    signature: str
    # Redacted thinking has no text; its signature is the provider's encrypted copy.
    redacted: bool = False
    # The kind of backend that can read the signature. To any other the thought is not sent.
    dialect: str = "anthropic"
    fields: dict[str, Any] = {}


class ToolCall(Struct, frozen=True, tag="tool_call"):
    id: str
    name: str
    input: dict[str, Any]
    fields: dict[str, Any] = {}


class ToolResult(Struct, frozen=True, tag="tool_result"):
    call_id: str
    text: str
    is_error: bool
    image: Image | None = None


Part = Text | Image | Thinking | ToolCall | ToolResult


class Message(Struct, frozen=True, dict=True):
    role: Literal["user", "assistant"]
    parts: list[Part]

    @cached_property
    def translations(self) -> dict[object, list[dict[str, Any]]]:
        """What providers have made of it. A conversation sends each message again with every later one."""
        return {}


class Request(Struct, frozen=True):
    model: str
    instructions: str
    tools: list[ToolDefinition]
    messages: list[Message]
    # A hash of all the above, from which the reply's thinking is sealed.
    digest: str
    options: Options = Options()
    maker: str | None = None

    @property
    def has_images(self) -> bool:
        parts = (part for message in self.messages for part in message.parts)
        return any(isinstance(part, Image) or (isinstance(part, ToolResult) and part.image) for part in parts)


class PartStarted(Struct, frozen=True):
    index: int
    kind: PartKind


class PartGrew(Struct, frozen=True):
    index: int
    text: str = ""
    detail: dict[str, Any] = {}


class Usage(Struct, frozen=True, omit_defaults=True):
    input: int | None = None
    cache_write: int | None = None
    cache_read: int | None = None
    output: int | None = None
    # The model has written something, so the call is billed even if no count ever comes.
    has_begun: bool = False


class Stopped(Struct, frozen=True):
    """The reply arrived whole. Reasons have Anthropic's names."""

    reason: str
    explanation: str | None = None


StreamEvent = PartStarted | PartGrew | Usage | Stopped


Fault = Literal["transient", "limited", "unreachable", "too_large", "permanent"]


class ProviderFault(KjError):
    """A model call failed. The kernel decides from `fault` whether and when to try again."""

    def __init__(self, fault: Fault, message: str, hint: str, retry_after: float | None = None) -> None:
        super().__init__(message, hint)
        self.fault = fault
        self.retry_after = retry_after
        # A part of the request that the provider objected to, and that the conversation can do without.
        self.blames: Literal["image", "signature"] | None = None


class Excess(Struct, frozen=True):
    """What a request held too much of, with whichever figures the provider gave."""

    of: Literal["tokens", "reply", "bytes", "images"]
    limit: int | None = None
    # The tokens of its input.
    counted: int | None = None


class HungUp(ProviderFault):
    """A server closed the connection on a large request without answering, as some proxies do past their limit."""


class TooLarge(ProviderFault):
    """A provider refused a request that it would take if it were smaller."""

    def __init__(self, message: str, excess: Excess, otherwise: ProviderFault) -> None:
        super().__init__("too_large", message, "send less at once")
        self.excess = excess
        # What it is if the request held none of what it seems to blame.
        self.otherwise = otherwise
