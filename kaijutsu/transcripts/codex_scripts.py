"""Codex's newer models call tools from scripts, and a rollout records both the script and each call that it made.

A hook is told only of the calls, under their own ids. So those are what is imported, and a script is kept only where
it has more to say.
"""

import re
import shlex
from typing import Any

import msgspec
from msgspec import Struct

from kaijutsu.transcripts.hooks import text_of
from kaijutsu.transcripts.reading import CallId, Outsider, Record
from kaijutsu.types.transcripts import Passage

_TOOL_NAMED = re.compile(r"\btools\b(?:\.(\w+))?")
# The tools whose calls a rollout records.
_RECORDED = re.compile(r"exec_command|write_stdin|apply_patch|mcp__\w+")


class Ended(Struct):
    """A call as an `item_completed` event has it."""

    type: str
    id: CallId
    status: str | None = None
    command: list[str] = []
    aggregated_output: str | None = None
    changes: Record = {}
    stdout: str | None = None
    stderr: str | None = None
    server: str = ""
    tool: str = ""
    arguments: Any = None
    result: Any = None
    error: Any = None

    @property
    def has_failed(self) -> bool:
        return self.status in ("failed", "declined")

    def as_a_hook_has_it(self) -> tuple[str, object, str]:
        """Its tool, input and output."""
        if self.type == "McpToolCall":
            return f"mcp__{self.server}__{self.tool}", self.arguments or {}, text_of(self.result or self.error)
        if self.type == "FileChange":
            return "apply_patch", {"changes": self.changes}, (self.stdout or "") + (self.stderr or "")
        match self.command:
            case [_, "-c" | "-lc", command]:
                return "Bash", {"command": command}, self.aggregated_output or ""
        return "Bash", {"command": shlex.join(self.command)}, self.aggregated_output or ""


class _Script(Struct):
    source: str
    call: Passage
    result: Passage | None = None
    # Whether a call was recorded after it, in its turn. A slow command is recorded long after its script has ended.
    is_followed: bool = False

    @property
    def says_no_more(self) -> bool:
        tools = _TOOL_NAMED.findall(self.source)
        has_more = self.result and (self.result.status == "error" or self.result.content_hash)
        return self.is_followed and not has_more and bool(tools) and all(map(_RECORDED.fullmatch, tools))


class Scripts:
    """An earlier kj imported only the scripts, as `call:ID` and `result:ID`. Each block here is `same_as` those."""

    def __init__(self, talk: Outsider) -> None:
        self._talk = talk
        self._scripts: dict[str, _Script] = {}
        self._unfollowed: dict[str | None, list[_Script]] = {}

    def __contains__(self, id: object) -> bool:
        return id in self._scripts

    def begin(self, id: str, source: str, turn: str | None) -> None:
        call = self._talk.call(id, "exec", msgspec.json.encode({"input": source}).decode())
        call.key, call.same_as = f"script:{id}", call.key
        self._scripts[id] = script = _Script(source, call)
        self._unfollowed.setdefault(turn, []).append(script)

    def end(self, id: str, result: Passage) -> None:
        result.key, result.same_as, result.parent = f"printed:{id}", result.key, f"script:{id}"
        self._scripts[id].result = result

    def take_call(self, ended: Ended, turn: str | None) -> None:
        if (latest := next(reversed(self._scripts), None)) is None:
            return
        tool, arguments, output = ended.as_a_hook_has_it()
        self._talk.call(ended.id, tool, msgspec.json.encode(arguments).decode()).same_as = f"call:{latest}"
        self._talk.result(ended.id, output, ended.has_failed, []).same_as = f"result:{latest}"
        for script in self._unfollowed.pop(turn, []):
            script.is_followed = True

    def drop_repeats(self) -> None:
        said = [script for script in self._scripts.values() if script.says_no_more]
        dropped = {block.key for script in said for block in (script.call, script.result) if block}
        kept: list[Passage] = []
        for block in self._talk.transcript.blocks:
            if block.covers in dropped:
                block.covers = kept[-1].key if kept else None
            if block.key not in dropped:
                kept.append(block)
        self._talk.transcript.blocks = kept
