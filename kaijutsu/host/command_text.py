"""Makes a prompt from a command's file and its arguments. It runs nothing, and reads no other file."""

import re
from collections.abc import Mapping
from pathlib import Path

from kaijutsu.host import front_matter
from kaijutsu.host.front_matter import Document
from kaijutsu.host.prose import Unreadable
from kaijutsu.types.commands import Command, Expansion
from kaijutsu.types.errors import KjError

_PLACEHOLDER = re.compile(
    r"(?P<escape>\\)?\$(?:ARGUMENTS\[(?P<index>\d{1,3})\]|(?P<number>\d{1,2})(?!\w|[.,]\d)|\{(?P<place>\w+)\}"
    r"|(?P<name>[A-Za-z_]\w*))",
    re.A,
)
# Quotes group words only where they stand around them, so "don't" is a word like any other.
_WORD = re.compile(r""""([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S+)""")
_SHELL = re.compile(r"(?<!\S)!`[^`\n]+`|^```!", re.M)
_NOT_RUN = "The shell commands that are marked with ! above have not been run. Run those that you need."
# Each would have a file decide what the gate allows, or who is paid.
_UNHEEDED = ("allowed-tools", "disallowed-tools", "hooks", "model", "agent", "context")


def expand(command: Command, arguments: str, places: Mapping[str, str]) -> Expansion:
    """`places` has the values of ${NAME}."""
    try:
        if command.problem:
            raise Unreadable(command.problem)
        document = front_matter.read(Path(command.path))
    except Unreadable as error:
        raise KjError(f"/{command.name} cannot be used: {error.in_one_line}", f"see {command.path}") from error
    home = str(Path(command.path).parent)
    text, has_all = _filled(document, arguments, {**places, "CLAUDE_SKILL_DIR": home})
    parts = [text]
    if not has_all:
        parts.append(f"ARGUMENTS: {arguments}")
    if command.source == "skill":
        parts.append(f"This skill's files are in {home}.")
    if _SHELL.search(document.body):
        parts.append(_NOT_RUN)
    unheeded = ", ".join(filter(document.has, _UNHEEDED))
    caveats = [f"/{command.name} is only text for the model, so this is not applied: {unheeded}."] if unheeded else []
    return Expansion("\n\n".join(parts), command.name, caveats)


def _filled(document: Document, arguments: str, places: Mapping[str, str]) -> tuple[str, bool]:
    """The body with its placeholders replaced, and whether every argument is in it."""
    words = ["".join(groups) for groups in _WORD.findall(arguments)]
    names = re.findall(r"\w+", document.text("arguments"))
    # Claude Code now counts from $0. It once counted from $1, as Codex, opencode and pi do, and such files have no $0.
    found = [each for each in _PLACEHOLDER.finditer(document.body) if not each["escape"]]
    first = 0 if any(each["index"] or each["number"] == "0" for each in found) else 1
    unused = set(range(len(words)))

    def value(placeholder: re.Match[str]) -> str:
        written, name = placeholder[0], placeholder["name"]
        if placeholder["place"] or (name and name != "ARGUMENTS" and name not in names):
            return written if placeholder["escape"] else places.get(placeholder["place"], written)
        if placeholder["escape"]:
            return written[1:]
        if name == "ARGUMENTS":
            unused.clear()
            return arguments
        at = names.index(name) if name else int(placeholder["index"] or int(placeholder["number"]) - first)
        unused.discard(at)
        return words[at] if 0 <= at < len(words) else "" if name else written

    return _PLACEHOLDER.sub(value, document.body), not unused
