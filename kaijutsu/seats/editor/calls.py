"""How a tool call and its result look in an editor."""

import json
import shlex
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from acp import schema

from kaijutsu.conversation.aliases import as_shown
from kaijutsu.seats.editor.diffs import Diffs
from kaijutsu.seats.transcript import SUBJECTS
from kaijutsu.types.text import fence, one_line, visible

Content = (
    schema.ContentToolCallContent
    | schema.FileEditToolCallContent
    | schema.TerminalToolCallContent
    | schema.ToolCallContentSession
)

_KINDS: dict[str, schema.ToolKind] = {"shell": "execute", "read": "read", "write": "edit", "edit": "edit"}
_KINDS |= {"apply_patch": "edit", "web_search": "fetch", "tasks": "think"}
_KINDS |= {"glob": "search", "grep": "search", "find_tools": "search", "fetch": "fetch"}


def fenced(text: str) -> schema.ContentToolCallContent:
    """Editors render content as Markdown, and a command's output is not that."""
    ticks = fence(text)
    return schema.ContentToolCallContent(content=schema.TextContentBlock(text=f"{ticks}\n{text.rstrip()}\n{ticks}"))


def content_of(diffs: Diffs) -> list[Content]:
    return [*diffs.hunks, *[fenced(visible("\n".join(diffs.remarks)))] * bool(diffs.remarks)]


class Call:
    def __init__(self, id: int, tool: str, arguments: str, cwd: str | None) -> None:
        self.id = str(id)
        self._tool = tool
        self.kind = _KINDS.get(tool, "other")
        gist = "name" if tool == "use_tool" else SUBJECTS.get(tool, "")
        try:
            self._input: Any = json.loads(arguments)
        except (ValueError, RecursionError):
            self._input = arguments
        self._arguments = as_shown(tool, self._input) if isinstance(self._input, dict) else {}
        about = self._argument(gist)
        if about and (folder := self._argument("workdir")):
            about = f"cd {shlex.quote(folder)} && {about}"
        self._path = str(PurePosixPath(cwd or "/", about)) if about and gist == "path" else None
        self._patch = Diffs()
        if tool == "apply_patch":
            # Models give its one argument several names, or none. The call itself reports a patch that is malformed.
            with suppress(ValueError):
                text = next(iter(self._arguments.values()), self._input)
                self._patch = Diffs.of_patch(cwd or "/", str(text))
                about = ", ".join(PurePosixPath(each.path).name for each in self._patch.locations)
        # The session of the child that has its job, once the editor knows of one.
        self.child: str | None = None
        self.title = visible(one_line(about if tool == "shell" and about else f"{tool} {about or ''}", 200))

    def started(self, status: schema.ToolCallStatus) -> schema.ToolCallStart:
        return schema.ToolCallStart(
            tool_call_id=self.id,
            title=self.title,
            name=self._tool,
            kind=self.kind,
            status=status,
            content=self.proposal() or None,
            locations=[schema.ToolCallLocation(path=self._path)] if self._path else self._patch.locations or None,
            raw_input=self._input,
        )

    def proposal(self) -> list[Content]:
        """The change to a file, as far as the arguments tell it."""
        if self._patch.locations:
            return content_of(self._patch)
        old, new = self._argument("old_string"), self._argument("content" if self._tool == "write" else "new_string")
        if self._path is None or new is None or not (self._tool == "write" or (self._tool == "edit" and old)):
            return []
        return [schema.FileEditToolCallContent(path=self._path, old_text=old, new_text=new)]

    def progress(self, output: str, has_succeeded: bool) -> schema.ToolCallProgress:
        if has_succeeded and self._patch.locations:
            return schema.ToolCallProgress(tool_call_id=self.id, content=self.proposal())
        if not (has_succeeded and self.kind == "edit" and self._path):
            link: list[Content] = [schema.ToolCallContentSession(session_id=self.child)] if self.child else []
            return schema.ToolCallProgress(tool_call_id=self.id, content=link + [fenced(output)] * bool(output.strip()))
        if not output.startswith("--- "):
            return schema.ToolCallProgress(tool_call_id=self.id, content=[*self.proposal(), fenced(output)])
        diffs = Diffs.of_report(self._path, output)
        return schema.ToolCallProgress(tool_call_id=self.id, content=content_of(diffs), locations=diffs.locations)

    def _argument(self, name: str) -> str | None:
        value = self._arguments.get(name)
        return value if isinstance(value, str) else None
