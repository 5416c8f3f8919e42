"""How a tool call and its result look in an editor."""

import json
import re
import shlex
from pathlib import PurePosixPath
from typing import Any

from acp import schema

from kaijutsu.conversation.aliases import as_shown
from kaijutsu.seats.transcript import SUBJECTS
from kaijutsu.types.text import fence, one_line, visible

Content = (
    schema.ContentToolCallContent
    | schema.FileEditToolCallContent
    | schema.TerminalToolCallContent
    | schema.ToolCallContentSession
)

_KINDS: dict[str, schema.ToolKind] = {"shell": "execute", "read": "read", "write": "edit", "edit": "edit"}
_KINDS |= {"apply_patch": "edit", "web_search": "fetch"}
_KINDS |= {"glob": "search", "grep": "search", "find_tools": "search", "fetch": "fetch"}
_HUNK = re.compile(r"@@ -\d+,\d+ \+(\d+),\d+ @@")


def fenced(text: str) -> schema.ContentToolCallContent:
    """Editors render content as Markdown, and a command's output is not that."""
    ticks = fence(text)
    return schema.ContentToolCallContent(content=schema.TextContentBlock(text=f"{ticks}\n{text.rstrip()}\n{ticks}"))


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
        self.title = visible(one_line(about if tool == "shell" and about else f"{tool} {about or ''}", 200))

    def started(self, status: schema.ToolCallStatus) -> schema.ToolCallStart:
        return schema.ToolCallStart(
            tool_call_id=self.id,
            title=self.title,
            name=self._tool,
            kind=self.kind,
            status=status,
            content=self.proposal() or None,
            locations=[schema.ToolCallLocation(path=self._path)] if self._path else None,
            raw_input=self._input,
        )

    def proposal(self) -> list[Content]:
        """The change to a file, as far as the arguments tell it."""
        old, new = self._argument("old_string"), self._argument("content" if self._tool == "write" else "new_string")
        if self._path is None or new is None or not (self._tool == "write" or (self._tool == "edit" and old)):
            return []
        return [schema.FileEditToolCallContent(path=self._path, old_text=old, new_text=new)]

    def progress(self, output: str, has_succeeded: bool) -> schema.ToolCallProgress:
        if not (has_succeeded and self.kind == "edit" and self._path):
            return schema.ToolCallProgress(tool_call_id=self.id, content=[fenced(output)] if output.strip() else [])
        if not output.startswith("--- "):
            return schema.ToolCallProgress(tool_call_id=self.id, content=[*self.proposal(), fenced(output)])
        content, locations = _hunks(self._path, output)
        return schema.ToolCallProgress(tool_call_id=self.id, content=content, locations=locations)

    def _argument(self, name: str) -> str | None:
        value = self._arguments.get(name)
        return value if isinstance(value, str) else None


def _hunks(path: str, diff: str) -> tuple[list[Content], list[schema.ToolCallLocation]]:
    """A tool's unified diff as one diff for each hunk, and then whatever it remarked."""
    hunks: list[tuple[int, list[str]]] = []
    remarks = []
    for line in diff.split("\n")[2:]:
        if heading := _HUNK.fullmatch(line):
            hunks.append((int(heading[1]), []))
        elif hunks and line.startswith((" ", "-", "+")):
            hunks[-1][1].append(line)
        elif line:
            remarks.append(line)

    def side(lines: list[str], sign: str) -> str:
        return "".join(line[1:] + "\n" for line in lines if line[0] in (" ", sign))

    content: list[Content] = [
        schema.FileEditToolCallContent(path=path, old_text=side(lines, "-"), new_text=side(lines, "+"))
        for _, lines in hunks
    ]
    locations = [schema.ToolCallLocation(path=path, line=line) for line, _ in hunks]
    return content + [fenced("\n".join(remarks))] * bool(remarks), locations
