"""The menu that a slash opens: the chat's own commands, then those that the kernel lists."""

import re
from collections.abc import Awaitable, Callable

from msgspec.structs import replace
from prompt_toolkit.completion import Completion

from kaijutsu.types.commands import OF_THE_CHAT, Command, invocation_in
from kaijutsu.types.text import one_line, visible

# All that is in the draft while a name is being typed.
UNFINISHED = re.compile(r"/[\w.:+-]*")

OWN = [
    Command(name, description, hint, "chat", "")
    for name, hint, description in (
        ("help", "", "Name these commands"),
        ("model", "[MODEL]", "Choose the model"),
        ("new", "", "Start a new context"),
        ("clear", "", "The same as /new; the old context is kept"),
        ("resume", "[CONTEXT]", "Go back to another context of this folder"),
        ("compact", "[FOCUS]", "Go on from a summary, to free the window"),
        ("diff", "", "Show what this context has changed"),
        ("rewind", "", "Go back to before a prompt, files and all"),
        ("undo", "", "Put back the files of the last turn"),
        ("fork", "[LABEL]", "Go on in a copy of this conversation"),
        ("try", "JOB --check CMD", "Try a job several ways, and rank them"),
        ("plan", "[JOB]", "Turn plan mode on or off, or plan a job"),
        ("review", "[RANGE]", "Review the uncommitted work, or a range"),
        ("cost", "", "Show the tokens and the cost so far"),
        ("context", "", "Show what fills the window"),
        ("copy", "", "Copy the last reply"),
        ("quit", "", "Leave; turns go on without you"),
    )
]


class SlashMenu:
    def __init__(self, list_commands: Callable[[], Awaitable[list[Command]]] | None = None) -> None:
        self._list_commands = list_commands
        self._listed: list[Command] | None = None

    def forget(self) -> None:
        self._listed = None

    def matching(self, typed: str) -> list[Command]:
        """Of those last listed: the one that is named, then those that start so, then those that hold it."""
        part = typed[1:].lower()
        found = [each for each in (*OWN, *(self._listed or ())) if part in each.name.lower()]
        return sorted(found, key=lambda each: (each.name.lower() != part, not each.name.lower().startswith(part)))

    def finish(self, typed: str, is_picked: bool) -> str | None:
        """What Enter makes of a name that is not ready to send: the rest of it, or room for its arguments."""
        first = next(iter(self.matching(typed)), None)
        if first is None or not first.name.lower().startswith(typed[1:].lower()):
            return None
        if first.name.lower() != typed[1:].lower():
            return None if is_own_command(typed) else f"/{first.name}" + " " * bool(first.hint)
        needs_more = first.hint and (first.source != "chat" or first.hint[0] != "[")
        return f"{typed} " if needs_more and is_picked else None

    async def completions(self, typed: str) -> list[Completion]:
        """The files are read again each time that the menu opens."""
        if self._list_commands and (typed == "/" or self._listed is None):
            self._listed = [
                replace(each, name=f"{each.source}:{each.name}") if each.name.lower() in OF_THE_CHAT else each
                for each in await self._list_commands()
            ]
        return [
            Completion(f"/{each.name}", -len(typed), visible(one_line(usage(each), 30)), visible(_about(each)))
            for each in self.matching(typed)
        ]


def is_own_command(text: str) -> bool:
    called = invocation_in(text)
    return called is not None and called.name.lower() in OF_THE_CHAT


def usage(command: Command) -> str:
    return f"/{command.name} {command.hint}".rstrip()


def _about(command: Command) -> str:
    about = one_line(command.description, 200)
    return about if command.source in ("chat", "shipped") else f"({command.source}) {about}"
