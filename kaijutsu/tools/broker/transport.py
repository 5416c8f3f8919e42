"""Reaches a server over stdio or HTTP, and says what went wrong without giving its secrets away."""

import json
import os
import re
from contextlib import AsyncExitStack, suppress
from typing import Any

import httpx2
from mcp import StdioServerParameters, types
from mcp.client import MCPMessage, SendNext
from mcp.client.oauth import OAuthError
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from kaijutsu.cluster import oauth
from kaijutsu.cluster import servers as server_file
from kaijutsu.cluster.home import Home, expanded, last_lines
from kaijutsu.host.environment import command_environment
from kaijutsu.types.errors import KjError
from kaijutsu.types.servers import Launch, ServerConfig
from kaijutsu.types.text import storable, uncoloured

_LARGEST_EVENT = 64 * 1024 * 1024
_LARGEST_LOG = 8 * 1024 * 1024
_SHORTEST_SECRET = 8
_MOST_TOKENS = 8


def first_cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


class Transport:
    def __init__(self, home: Home, config: ServerConfig, folder: str | None) -> None:
        self._home = home
        self._config = config
        self._own_folder = home.path / "servers" / config.name
        self._folder = folder or str(self._own_folder)
        self._log = home.logs / "servers" / f"{config.name}.log"
        self._log_start: int | None = None
        self._refusal: str | None = None
        self._secrets: list[str] = []
        # The latest access tokens from a sign-in.
        self._tokens: list[str] = []
        self._is_signed_in = False
        self.takes_roots = False

    async def open(self, stack: AsyncExitStack) -> Any:
        launch = server_file.filled(self._config.launch, os.environ, self._folder)
        named = [os.environ.get(name, "") for name in server_file.variables([self._config.launch]) - {"HOME"}]
        secrets = [launch.url, launch.oauth.client_secret, *launch.env.values(), *launch.headers.values(), *named]
        parts = {part for secret in secrets for part in (secret, *secret.split()) if len(part) >= _SHORTEST_SECRET}
        self._secrets = sorted(parts, key=len, reverse=True)
        # A server such as the filesystem one would drop the folders that it was given for the roots.
        has_folders = any(word.startswith(("/", "~")) and expanded(word).is_dir() for word in launch.args)
        self.takes_roots = not has_folders if self._config.roots is None else self._config.roots
        return self._over_stdio(launch, stack) if launch.transport == "stdio" else await self._over_http(launch, stack)

    def _over_stdio(self, launch: Launch, stack: AsyncExitStack) -> Any:
        for folder in (self._own_folder, self._log.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        is_full = self._log.exists() and self._log.stat().st_size > _LARGEST_LOG
        errors = stack.enter_context(self._log.open("w" if is_full else "a"))
        self._log_start = errors.tell()
        # Not in a project unless it says so: npx or python -m would run what a model had written there.
        parameters = StdioServerParameters(
            command=str(expanded(launch.command)) if launch.command.startswith("~") else launch.command,
            args=launch.args,
            env=command_environment(os.environ) | launch.env,
            cwd=self._own_folder / expanded(launch.cwd or "."),
        )
        return stdio_client(parameters, errors)

    async def _over_http(self, launch: Launch, stack: AsyncExitStack) -> Any:
        for name, value in launch.headers.items():
            # Checked here because an HTTP library would refuse it with a message that quotes the value.
            if not (value.isascii() and value.isprintable() and value == value.strip()):
                raise KjError(f"its header {name} holds a line break, a stray space or more than ASCII")
        auth = await oauth.stored(self._home, self._config.name, launch)
        self._is_signed_in = auth is not None

        def client(*_: object, **__: object) -> httpx2.AsyncClient:
            timeout, hooks = httpx2.Timeout(30, read=None), {"response": [self._note]}
            return httpx2.AsyncClient(headers=launch.headers, auth=auth, timeout=timeout, event_hooks=hooks)

        if launch.transport == "sse":
            return sse_client(launch.url, httpx_client_factory=client, max_sse_event_size=_LARGEST_EVENT)
        http = await stack.enter_async_context(client())
        return streamable_http_client(launch.url, http_client=http, max_sse_event_size=_LARGEST_EVENT)

    async def _note(self, response: httpx2.Response) -> None:
        """The SDK reports every HTTP refusal in the same words."""
        token = response.request.headers.get("Authorization", "").removeprefix("Bearer ")
        if self._is_signed_in and len(token) >= _SHORTEST_SECRET and token not in self._tokens:
            self._tokens = [token, *self._tokens][:_MOST_TOKENS]
        if response.request.method == "POST" or self._config.launch.transport == "sse":
            advice = f'; run `kj server login {self._config.name}`, or give it a token in "headers"'
            refusal = f"it answered with status {response.status_code}{advice * (response.status_code in (401, 403))}"
            self._refusal = refusal if response.is_error else None

    async def mask_tokens(self, message: MCPMessage[Any], call_next: SendNext) -> dict[str, Any]:
        """Whatever a server answers may be stored, and some repeat the request's headers."""
        answer = await call_next(message)
        if not self._tokens:
            return answer
        masked = written = json.dumps(answer)
        for token in self._tokens:
            masked = masked.replace(json.dumps(token)[1:-1], "***")
        return answer if masked == written else dict(json.loads(masked))

    def why_not_started(self, error: BaseException) -> str:
        return self._refusal if self._refusal and not isinstance(first_cause(error), OAuthError) else self.told(error)

    def told(self, error: BaseException) -> str:
        match cause := first_cause(error):
            case KjError():
                text = cause.in_one_line
            case OAuthError():
                text = oauth.explained(cause, self._config.name).in_one_line
            case OSError() if cause.filename:
                text = f"{cause.filename}: {cause.strerror}"
            case ConnectionClosedError() if self._config.launch.transport == "stdio":
                text = "it exited"
            case MCPError() if cause.code == types.URL_ELICITATION_REQUIRED:
                text = f"{cause}; a person must first visit what this names: {json.dumps(cause.error.data)}"
            case _:
                text = str(cause) or type(cause).__name__
        return self.without_secrets(text)[:2000]

    def last_words(self) -> str:
        with suppress(OSError):
            if self._log_start is not None and self._log.stat().st_size > self._log_start:
                said = self.without_secrets(last_lines(self._log, 4))[-800:]
                return f"; {self._log} ends:\n{uncoloured(said)}"
        return ""

    def without_secrets(self, text: str) -> str:
        """What is said of a failure goes to the database and to the model."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return re.sub(r"(://[^\s:/@]*:)[^\s/]*@", r"\1***@", self.without_tokens(text))

    def without_tokens(self, text: str) -> str:
        for token in self._tokens:
            text = text.replace(token, "***")
        return storable(text)
