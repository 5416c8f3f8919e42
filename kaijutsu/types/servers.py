"""MCP servers: how one is configured, and what the kernel knows of it."""

import hashlib
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from kaijutsu.types.plans import Consequence

Transport = Literal["stdio", "http", "sse"]


class OAuthClient(Struct, frozen=True, rename="camel"):
    """What a sign-in needs, where the server cannot be left to say."""

    client_id: str = ""
    client_secret: str = ""
    issuer: str = ""
    callback_port: Annotated[int, Meta(ge=0, le=65535)] = 0
    scopes: str | list[str] = ""


class Launch(Struct, frozen=True):
    """How to reach a server. Any of it may be a secret, so none of it goes to the database."""

    transport: Transport
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str = ""
    headers: dict[str, str] = {}
    oauth: OAuthClient = OAuthClient()


class ServerConfig(Struct, frozen=True):
    name: str
    launch: Launch
    disabled: bool = False
    seconds: float = 120
    startup_seconds: float = 60
    trusts_reads: bool = False
    # Settings that only other clients understand.
    ignored: list[str] = []
    # Whether it is told the context's folder. None leaves that to its arguments.
    roots: bool | None = None

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:16]


class ListedTool(Struct, frozen=True):
    name: str
    own_name: str
    effect: Consequence
    definition: str
    is_portable: bool


class PromptArgument(Struct, frozen=True):
    name: str
    description: str
    required: bool


class ServerPrompt(Struct, frozen=True):
    server: str
    name: str
    description: str
    arguments: list[PromptArgument]


class PromptRequest(Struct, frozen=True):
    id: str
    server: str
    prompt: str
    arguments: dict[str, str]
    folder: str | None


class PromptReply(Struct, frozen=True):
    text: str = ""
    caveats: list[str] = []
    error: str | None = None


class Server(Struct, frozen=True):
    name: str
    transport: str
    state: str
    tools: int
    error: str | None
    changed_at: datetime | None
    digest: str
    restarts: int
    is_legacy: bool = False
    prompts: int = 0


class ServerTool(Struct, frozen=True):
    name: str
    server: str
    own_name: str
    effect: Consequence
    description: str
    schema: dict[str, Any]
    # Whether a connected client lends it.
    is_peer: bool = False
