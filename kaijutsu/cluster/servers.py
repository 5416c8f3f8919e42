"""Reads mcp.json, in the form that other MCP clients use. docs/mcp-servers.md describes it."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from kaijutsu.cluster import config
from kaijutsu.cluster.home import Home
from kaijutsu.conversation.arguments import read_arguments
from kaijutsu.types.errors import KjError
from kaijutsu.types.servers import Launch, OAuthClient, ServerConfig, Transport

FOLDER = "workspaceFolder"

_FORM = 'write it like {"mcpServers": {"NAME": {"command": "npx", "args": ["-y", "PACKAGE"]}}}, or give a "url"'
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.S)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_TOKEN = re.compile(rf"({_STRING})(\s*:)?|[{{}}\[\]]")
_VARIABLE = re.compile(r"\$\{(?:env:)?([^}:]+|input:[^}]*)(?::-([^}]*))?\}")
_TRANSPORTS: dict[str, Transport] = {
    "stdio": "stdio",
    "local": "stdio",
    "sse": "sse",
    "http": "http",
    "streamablehttp": "http",
    "remote": "http",
}
_LONGEST_NAME = 32
_LONGEST_SECONDS = 3600

_Seconds = Annotated[float, Meta(gt=0, le=_LONGEST_SECONDS * 1000)]
_Word = str | int | float | bool


class _Entry(Struct, rename="camel"):
    type: str | None = None
    command: str | None = None
    args: list[_Word] | None = None
    env: dict[str, _Word] | None = None
    cwd: str | None = None
    url: str | None = None
    server_url: str | None = None
    http_url: str | None = None
    headers: dict[str, _Word] | None = None
    disabled: bool = False
    enabled: bool = True
    timeout: _Seconds = 120
    startup_timeout: _Seconds = 60
    trust_read_only: bool = False
    roots: bool | None = None
    # Other clients also write true, false and null here.
    oauth: OAuthClient | bool | None = None


def path(home: Home) -> Path:
    return home.config / "mcp.json"


def load(home: Home) -> config.InForce[ServerConfig]:
    return config.load(home, path(home), parse)


def seed(home: Home) -> None:
    """Never over a file that appears meanwhile. A config folder that is read-only does without one."""
    with suppress(OSError):
        path(home).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with os.fdopen(os.open(path(home), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write('{\n  "mcpServers": {}\n}\n')


@lru_cache(maxsize=4)
def parse(text: str, file: str) -> list[ServerConfig]:
    return list(Document(text, file).servers().values())


def slug(name: str) -> str:
    """A server's name as it stands in those of its tools, where two underscores end it."""
    return re.sub(r"[^A-Za-z0-9-]+", "_", name)[:_LONGEST_NAME].strip("_")


class Source:
    """JSON, with the comments and closing commas that editors allow, and the line of each key."""

    def __init__(self, text: str, file: str) -> None:
        self._file = file
        bare = _blanked(_COMMENT, text)
        self.has_comments = bare != text
        bare = _blanked(_LAST_COMMA, bare)
        try:
            self.whole = json.loads(bare)
        except json.JSONDecodeError as error:
            problem = f"it is not valid JSON: {error.msg.lower().removesuffix(' at')} at column {error.colno}"
            raise KjError(f"{file} line {error.lineno}: {problem}", _FORM) from error
        except (RecursionError, ValueError) as error:
            raise KjError(f"{file} line 1: it is too deep, or holds too long a number", _FORM) from error
        self._lines: dict[tuple[str, ...], int] = {}
        self._find_keys(bare)

    def _find_keys(self, bare: str) -> None:
        keys: list[str] = []
        line, counted = 1, 0
        for token in _TOKEN.finditer(bare):
            if token[0] in "{[":
                keys.append("")
            elif token[0] in "}]":
                keys.pop()
            elif token[2]:
                line, counted = line + bare.count("\n", counted, token.start()), token.start()
                keys[-1] = json.loads(token[1])
                is_repeated = tuple(keys) in self._lines and "" not in keys
                self._lines[tuple(keys)] = line
                if is_repeated:
                    raise self._problem(tuple(keys), f"{token[1]} is given twice")

    def server(self, at: tuple[str, ...], written: object) -> ServerConfig:
        """The entry that is found by following the keys `at`, the last of which is its name."""
        name = at[-1]
        if not slug(name):
            raise self._problem(at, f'"{name}" needs a letter or digit from ASCII in its name')
        if not _is_clean({name: written}):
            raise self._problem(at, f"{json.dumps(name)} holds a NUL, half a character or a number that JSON cannot")
        try:
            entry = msgspec.convert(written, _Entry)
        except msgspec.ValidationError as error:
            problem, _, where = str(error).partition(" - at `$.")
            key = re.match(r"\w*", where)
            place = (*at, key[0]) if key and key[0] else at
            named = ".".join(place[len(at) - 1 :])
            raise self._problem(place, f"{named}: {problem[0].lower()}{problem[1:]}") from error
        assert isinstance(written, dict)
        return ServerConfig(
            slug(name),
            self._launch(at, entry),
            entry.disabled or not entry.enabled,
            _seconds(entry.timeout),
            _seconds(entry.startup_timeout),
            entry.trust_read_only,
            [key for key in written if key not in _Entry.__struct_encode_fields__],
            entry.roots,
        )

    def _launch(self, at: tuple[str, ...], entry: _Entry) -> Launch:
        url = entry.url or entry.server_url or entry.http_url
        if bool(url) == bool(entry.command):
            raise self._problem(at, f'"{at[-1]}" needs either a "command" or a "url"')
        usual = "stdio" if not url else "sse" if url.partition("?")[0].rstrip("/").endswith("/sse") else "http"
        transport = _TRANSPORTS.get(re.sub(r"[-_]", "", entry.type or usual).lower())
        if transport is None or (transport == "stdio") == bool(url):
            raise self._problem((*at, "type"), 'the type is "stdio" for a command, and "http" or "sse" for a url')
        if not url:
            args = [_text(word) for word in entry.args or []]
            return Launch(transport, entry.command or "", args, _texts(entry.env), entry.cwd)
        if not re.match(r"(?i)https?://[^/\s]|\$\{", url):
            raise self._problem((*at, "url"), "the url does not begin with http:// or https:// and a host")
        oauth = entry.oauth if isinstance(entry.oauth, OAuthClient) else OAuthClient()
        return Launch(transport, url=url, headers=_texts(entry.headers), oauth=oauth)

    def _problem(self, at: tuple[str, ...], problem: str) -> KjError:
        line = self._lines.get(at) or self._lines.get(at[:-1], 1)
        return KjError(f"{self._file} line {line}: {problem}", _FORM)


class Document(Source):
    """A file in the form of mcp.json."""

    def __init__(self, text: str, file: str) -> None:
        super().__init__(text, file)
        keys = [key for key in ("mcpServers", "servers") if isinstance(self.whole, dict) and key in self.whole]
        if len(keys) != 1 or not isinstance(self.whole[keys[0]], dict):
            raise self._problem(tuple(keys[-1:]), 'it must hold one "mcpServers" object')
        self._key = keys[0]
        self.entries: dict[str, Any] = self.whole[self._key]

    def servers(self) -> dict[str, ServerConfig]:
        """By the name that each is written under."""
        found: dict[str, ServerConfig] = {}
        for name, entry in self.entries.items():
            if twin := next((other for other in found if slug(other) == slug(name)), None):
                raise self._problem((self._key, name), f'"{name}" and "{twin}" would give their tools the same names')
            found[name] = self.server((self._key, name), entry)
        return found


def _is_clean(value: dict[str, object]) -> bool:
    try:
        return read_arguments(json.dumps(value)) == value
    except ValueError:
        return False


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Without what the pattern finds outside strings. All else keeps its line and column."""
    return pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def _text(word: _Word) -> str:
    return word if isinstance(word, str) else json.dumps(word)


def _texts(words: dict[str, _Word] | None) -> dict[str, str]:
    return {key: _text(word) for key, word in (words or {}).items()}


def _seconds(given: float) -> float:
    """Some clients write milliseconds, and none that writes seconds allows more than an hour."""
    return given / 1000 if given > _LONGEST_SECONDS else given


def variables(launches: Iterable[Launch]) -> set[str]:
    return {found[1] for launch in launches for found in _VARIABLE.finditer(msgspec.json.encode(launch).decode())}


def filled(launch: Launch, environ: Mapping[str, str], folder: str) -> Launch:
    """With each ${VARIABLE} replaced by its value."""
    values = {**environ, FOLDER: folder, "userHome": environ.get("HOME", "")}

    def value(found: re.Match[str]) -> str:
        if values.get(found[1]) or found[2] is not None:
            return values.get(found[1]) or found[2]
        if found[1].startswith("input:"):
            raise KjError(f"{found[0]} would need a prompt", "name an environment variable instead, as ${NAME}")
        raise KjError(f"{found[1]} is not set", "export it; `kj run`, `kj drive` or `kj up` hands it to the workers")

    def fill(text: str) -> str:
        return _VARIABLE.sub(value, text)

    return Launch(
        launch.transport,
        fill(launch.command),
        [fill(word) for word in launch.args],
        {name: fill(text) for name, text in launch.env.items()},
        launch.cwd and fill(launch.cwd),
        fill(launch.url),
        {name: fill(text) for name, text in launch.headers.items()},
        msgspec.structs.replace(
            launch.oauth, client_id=fill(launch.oauth.client_id), client_secret=fill(launch.oauth.client_secret)
        ),
    )
