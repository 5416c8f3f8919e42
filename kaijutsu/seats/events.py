"""Prints a turn as JSON Lines, for a script to read. What is only for a person still goes to standard error."""

import json
import sys
from contextlib import suppress
from typing import Any

import msgspec

from kaijutsu.client.base import Client
from kaijutsu.conversation.arguments import read_arguments
from kaijutsu.seats.transcript import Lines, Transcript, remark
from kaijutsu.types.records import Change, Context, Turn
from kaijutsu.types.text import escape_json
from kaijutsu.verbs import file_history, money
from kaijutsu.verbs.turn import Outcome, judge

_COUNTS = ("calls", "input_tokens", "cache_write_tokens", "cache_read_tokens", "output_tokens")


def emit(type: str, **fields: object) -> None:
    print(escape_json(json.dumps({"type": type, **msgspec.to_builtins(fields)}, ensure_ascii=False)), flush=True)


def begin(turn: Turn, context: Context) -> None:
    emit("start", context=turn.context, context_id=turn.context_id, turn=turn.id, model=context.model, cwd=context.cwd)


async def end(client: Client, outcome: Outcome) -> None:
    spent = await client.call(money.usage, outcome.context_id, by="total", since=outcome.created_at.isoformat())
    changed = await client.call(file_history.diff, outcome.context_id, turn=outcome.id, stat=True)
    unfinished = judge(outcome)
    emit(
        "result",
        context=outcome.context,
        turn=outcome.id,
        state=outcome.state,
        exit_code=unfinished.exit if unfinished else 0,
        reply=outcome.reply,
        error=outcome.error,
        ask=outcome.ask and {"id": outcome.ask.id, "tool": outcome.ask.tool, "source": outcome.ask.source},
        usage={count: sum(getattr(row, count) for row in spent) for count in _COUNTS},
        cost=spent[0].cost if spent else 0,
        files=[file.path for file in changed],
    )


class Events(Transcript):
    """Each block is one event, once it is whole."""

    def __init__(self) -> None:
        super().__init__(sys.stderr, "")
        self._growing: dict[int, str] = {}

    def announce(self, call: int, lines: Lines) -> None:
        self.note_call(call, lines)

    def show(self, change: Change) -> None:
        if (block := change.block_id) is None:
            if said := remark(change):
                emit("notice", text=said)
            return
        if change.change in ("created", "replaced"):
            self._growing[block] = change.text or ""
        elif block in self._growing:
            self._growing[block] += change.text or ""
        is_whole = change.status in ("done", "error") or (change.kind, change.status) == ("tool_call", "pending")
        if is_whole and block in self._growing:
            _emit_block(change, self._growing.pop(block))


def _emit_block(change: Change, text: str) -> None:
    detail, block = change.detail or {}, change.block_id
    if change.kind == "tool_call":
        emit("tool_call", id=block, tool=detail.get("tool"), input=_arguments(text))
    elif change.kind == "tool_result":
        emit("tool_result", id=block, call=change.parent_id, is_error=change.status == "error", output=text)
    # A reply that broke off is not one that the model will see again.
    elif change.role == "model" and change.kind in ("text", "thinking") and change.status == "done":
        emit(change.kind, id=block, text=text)
    elif change.role == "user" and change.kind == "text":
        emit("prompt", id=block, author=change.author, text=text)
    elif change.kind == "error" or "aside" in detail:
        emit("notice", text=text)


def _arguments(text: str) -> dict[str, Any] | str:
    with suppress(ValueError):
        return read_arguments(text)
    return text
