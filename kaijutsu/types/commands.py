"""Commands that begin with a slash, and stand for a prompt."""

import re
from typing import NamedTuple

from msgspec import Struct

# No name holds a second slash, so "/usr/bin/env is missing" names no command.
_INVOCATION = re.compile(r"/(\w[\w.:+-]*)(?:\s+(.*))?", re.S)

# What the chat does itself, with no file behind it. Elsewhere each is refused, and does not reach a model.
OF_THE_CHAT = frozenset(
    {"help", "model", "new", "clear", "resume", "compact", "diff", "rewind", "undo", "fork", "try", "plan", "review"}
    | {"cost", "context", "copy", "quit", "exit"}
)


class Command(Struct, frozen=True):
    # Without its slash. It may also be called as SOURCE:NAME.
    name: str
    description: str
    # What to type after the name, such as "[file]".
    hint: str
    # "project", "user", "skill", "shipped" or "mcp".
    source: str
    # Empty for a server's prompt.
    path: str
    # Why it cannot be used.
    problem: str | None = None


class Expansion(Struct, frozen=True):
    prompt: str
    # None if the text named no command, and so is its own prompt.
    command: str | None = None
    # What the command's file asks for that was not done.
    caveats: list[str] = []


class Invocation(NamedTuple):
    name: str
    arguments: str


def invocation_in(text: str) -> Invocation | None:
    found = _INVOCATION.fullmatch(text)
    return Invocation(found[1], (found[2] or "").strip()) if found else None
