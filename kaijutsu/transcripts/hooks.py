"""The JSON that Claude Code and Codex give a hook, and take from it. The two agree in all that is used here."""

from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from kaijutsu.transcripts import claude
from kaijutsu.transcripts.reading import CallId, Outsider, Reading, heading_of, parse
from kaijutsu.types.records import Block
from kaijutsu.types.transcripts import Transcript

# Claude Code shows its model only the start of anything over 10,000 characters.
_MOST_HANDED = 9000
_MOST_KEPT = 1_000_000
_TAKE_CONTEXT = ("UserPromptSubmit", "PostToolUse", "PostToolUseFailure")


class Hook(Struct, frozen=True):
    hook_event_name: str
    session_id: Annotated[str, Meta(min_length=1)]
    cwd: str | None = None
    model: Any = None
    agent_id: str | None = None
    prompt: str = ""
    tool_name: str = ""
    tool_use_id: CallId | None = None
    tool_input: Any = None
    tool_response: Any = None
    error: Any = None
    last_assistant_message: str | None = None
    agent_type: str | None = None

    @property
    def takes_context(self) -> bool:
        """At a stop, more context would start the model again."""
        return self.hook_event_name in _TAKE_CONTEXT


def read(raw: bytes) -> Hook:
    """Raises ValueError."""
    return msgspec.convert(parse(raw.removeprefix(b"\xef\xbb\xbf")), Hook)


def transcript_of(tool: str, hook: Hook, now: datetime) -> Transcript:
    """What the event adds to its conversation, named as the readers of transcripts name it. Raises ValueError."""
    parent = hook.session_id if hook.agent_id else None
    own = f"{parent}/{hook.agent_id}" if parent and tool == "claude" else hook.agent_id or hook.session_id
    talk = Outsider(Reading("the hook"), tool, heading_of(tool, own, parent, hook.cwd, now))
    talk.moment, talk.model = now, hook.model if isinstance(hook.model, str) else None
    match hook.hook_event_name:
        case _ if hook.agent_id and hook.agent_type == "":
            pass  # One of Claude Code's own agents, such as the one that suggests the next prompt.
        case "UserPromptSubmit" if tool == "claude" and claude.is_relayed(hook.prompt):
            talk.relay(hook.prompt)
        case "UserPromptSubmit":
            talk.prompt(hook.prompt)
        case "Stop" | "SubagentStop":
            talk.say("model", "text", hook.last_assistant_message or "")
        case "PreToolUse" | "PostToolUse" | "PostToolUseFailure" as name:
            if not (hook.tool_name and hook.tool_use_id):
                raise ValueError("it has no tool_name or no tool_use_id")
            talk.call(hook.tool_use_id, hook.tool_name, msgspec.json.encode(hook.tool_input or {}).decode())
            if name != "PreToolUse":
                failed = name == "PostToolUseFailure"
                talk.result(hook.tool_use_id, text_of(hook.error if failed else hook.tool_response), failed, [])
    for block in talk.transcript.blocks:
        # A hook has no time to upload, so nothing goes to the content store.
        block.content_hash = None
        if len(block.content) > _MOST_KEPT:
            block.content = f"{block.content[:_MOST_KEPT]}\n[Cut at {_MOST_KEPT:,} characters.]"
    return talk.transcript


def text_of(response: object) -> str:
    """A hook is given a tool's own structure, not the text that the model was sent."""
    match response:
        case None:
            return ""
        case str(text) | {"type": "text", "text": str(text)} | {"file": {"content": str(text)}}:
            return text
        case {"stdout": str(out), "stderr": str(err)}:
            return "\n".join(filter(None, [out, err]))
        case {"type": "image" | "audio" | "pdf" as kind}:
            return f"[{kind}]"
        case [{"type": _}, *_] as parts:
            return "\n".join(map(text_of, parts))
        case {"content": [{"type": _}, *_] as parts}:
            return text_of(parts)
    return msgspec.json.encode(response).decode()


def handover(hook: Hook, context: str, drift: list[Block]) -> tuple[dict[str, Any], int]:
    """The hook's output, with as much of the drift as fits, and the last block in it."""
    text, last = f"Messages have drifted to this conversation, which Kaijutsu knows as {context}.", 0
    for block in drift:
        heading = f"\n\n[From {block.author}, in {(block.detail or {}).get('from')}]\n"
        room = _MOST_HANDED - len(text) - len(heading)
        if len(block.content) > room and last:
            break
        rest = f"\n[Cut short. `kj block cat {context} {block.id}` has it all.]" * (len(block.content) > room)
        text, last = text + heading + block.content[:room] + rest, block.id
    return {"hookSpecificOutput": {"hookEventName": hook.hook_event_name, "additionalContext": text}}, last
